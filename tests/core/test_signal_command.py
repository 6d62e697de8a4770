from tests.support.plans import approved, row


def test_a_day_with_the_signal(project):
    project.write("src/export.py", "COMMA = ','\n")
    for verb, text in [
        ("goal", "ship"),
        ("stance", "small"),
        ("lesson", "quote"),
        ("pointer", "a"),
    ]:
        assert project.plateau("signal", verb, text).returncode == 0
    added = project.plateau("signal", "add", "カンマ区切り", "--file", "export.py", cwd="src")
    assert added.stdout == "admitted: カンマ区切り (src/export.py)\n"
    shown = project.plateau_json("signal")
    assert [shown[key] for key in ("open_goals", "stance", "lessons", "pointers", "live")] == [
        ["ship"],
        "small",
        ["quote"],
        ["a"],
        ["カンマ区切り"],
    ]
    project.write("src/export.py", "")
    assert "カンマ区切り (src/export.py changed)" in project.plateau("signal").stdout
    assert project.plateau("signal", "drop", "--stale").stdout == "dropped fact: カンマ区切り\n"


def test_a_refusal_is_no_and_a_missing_file_is_bad_input(project):
    assert project.plateau("signal", "add", "T1 done", "--file", "README.md").returncode == 1
    done = project.plateau("signal", "add", "it works", "--file", "gone.py")
    assert (done.returncode, done.stderr) == (
        2,
        "plateau: gone.py: cannot be measured: it is missing\n",
    )


def test_root_may_come_before_the_verb(project):
    project.plateau("signal", "--root", project.root, "goal", "ship", cwd="..")
    assert project.plateau_json("signal")["open_goals"] == ["ship"]


def test_passing_gates_are_in_the_signal_until_the_content_changes(project):
    approved(project, row("T1", "test -f shipped"))
    project.write("shipped", "")
    project.plateau("verify")
    assert project.plateau_json("signal")["live"] == ["T1 done"]
    project.write("README.md", "changed")
    assert project.plateau_json("signal")["stale"] == ["T1 done"]
    assert "passed earlier, on other content: T1" in project.plateau("signal").stdout


def test_an_ascii_locale_is_no_fault(project):
    project.plateau("signal", "goal", "café")
    done = project.plateau("signal", env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "open goals: caf?")


def test_a_damaged_signal_is_kept_and_its_error_says_what_to_do(project):
    project.write(".plateau/signal.json", '{"open_')
    refused = project.plateau("signal", "goal", "ship")
    assert refused.returncode == 2 and refused.stderr.endswith("; repair or delete it\n")
    assert (project.root / ".plateau/signal.json").read_text() == '{"open_'
