from plateau_bridge.memory import notes
from plateau_bridge.store.connection import reading
from tests.support.work import Work


def states(work):
    return [node.state for node in work.nodes("error")]


def test_nodes_of_different_kinds_files_and_sessions_never_merge(work, project):
    work.read("a.py", "def parse(): ...\n")
    work.read("b.py", "def parse(): ...\n")
    work.grep("parse", "a.py:1:def parse(): ...")
    work.read("a.py")
    Work(project, "s2").read("a.py")

    rows = work.rows("SELECT session, kind, path, uses FROM knowledge ORDER BY id")
    assert rows == [
        ("s1", "symbol", "a.py", 2),
        ("s1", "symbol", "b.py", 1),
        ("s1", "fact", "a.py", 1),
        ("s2", "symbol", "a.py", 1),
    ]


def test_reads_and_searches_through_the_shell_reveal_the_same(work, project):
    project.write("lib/cart.rb", "def add_item\nend\n")
    project.write("lib/tax.rb", "def tax_for\nend\n")
    work.bash("cat lib/cart.rb lib/tax.rb", "def add_item\nend\ndef tax_for\nend\n")
    work.bash("cd lib && grep -rn 'add_item' .", "./cart.rb:1:def add_item")

    assert [(each.file, each.name) for each in work.nodes("symbol")] == [
        ("lib/cart.rb", "add_item"),
        ("lib/tax.rb", "tax_for"),
    ]
    assert [each.label for each in work.nodes("fact")] == ["lib/cart.rb: 1: def add_item"]


def test_an_error_is_open_until_its_command_passes_and_can_reopen(work):
    work.bash("cd . && pytest -q tests/test_a.py | tail -5", "KeyError: 'sku'", failed=True)
    work.bash("pytest tests/test_b.py", "1 passed")
    work.bash("ls", "a.py")
    assert states(work) == ["open"]

    work.bash("python -m pytest -x tests/", "2 passed")
    assert states(work) == ["resolved"]

    work.bash("pytest tests/test_a.py", "KeyError: 'sku'", failed=True)
    assert states(work) == ["open"]


def test_a_narrower_run_or_another_session_resolves_nothing(work, project):
    work.bash("pytest", "KeyError: 'sku'", failed=True)
    work.bash("pytest -k other", "1 passed")
    work.bash("pytest --collect-only", "3 collected")
    Work(project, "s2").bash("pytest", "3 passed")

    assert states(work) == ["open"]


def test_each_failing_test_is_an_error_and_one_that_stops_failing_is_superseded(work, project):
    first, second = "FAILED t.py::test_a - KeyError", "FAILED t.py::test_b - ValueError"
    work.bash("pytest", f"{first}\n{second}\n2 failed", failed=True)
    work.bash("pytest", f"{second}\n1 failed", failed=True)

    assert states(work) == ["superseded", "open"]
    with reading(project.root) as db:
        assert [each.error.text for each in notes.open_errors(db, "s1")] == [second]
        assert notes.failing_tests(db, "s1") == ["pytest"]


def test_a_refusal_an_interruption_and_our_own_no_are_not_errors(work):
    work.bash("plateau lookup zebra", "No match for: zebra", failed=True)
    work.bash("cd . && uv run plateau status", "EXECUTE", failed=True)
    work.bash("pytest", "[Request interrupted by user for tool use]", failed=True)
    work.call("Bash", {"command": "make"}, None, error="The user doesn't want to proceed")

    assert states(work) == []


def test_an_error_closes_when_its_command_passes_inside_a_compound_one(work):
    work.bash("npx tsc --noEmit | tail", "a.ts(1,2): error TS2304: no x")
    work.bash("./seed.sh orders", "Error: no table", failed=True)
    assert states(work) == ["open", "open"]

    work.bash("pnpm exec tsc 2>&1 | tail; eslint . | tail", "✖ 1 problem (1 error, 0 warnings)")
    work.bash("./migrate.sh && ./seed.sh orders && git status", "done")

    assert states(work) == ["resolved", "resolved", "open"]


def test_a_pass_in_another_package_closes_nothing(work):
    work.bash("cd api && npm test", "1 failed", failed=True)
    work.bash("cd web && npm test", "3 passed")

    assert states(work) == ["open"]


def test_an_incidental_error_expires_and_a_failing_check_waits_for_the_code_to_move_on(work):
    def go_on(calls):
        for _ in range(calls):
            work.transcript.bash("true")
        work.stop()

    work.bash("gh pr diff --stat", "unknown flag: --stat", failed=True)
    work.bash("pytest", "KeyError: 'sku'", failed=True)
    go_on(70)
    assert states(work) == ["superseded", "open"]

    work.edit("a.py", "", "x")
    assert states(work) == ["superseded", "superseded"]


def test_statements_come_from_anywhere_in_the_turn_whole_and_once(work):
    long = "keep " + "every word " * 80 + "to the end"
    work.prompt("go")
    work.bash("true", reason=f"DECISION: {long}")
    work.say("FACT: the writer uses tabs")
    work.stop("DECISION: ship it")
    work.send("Stop", last_assistant_message="FACT: not in the transcript yet")

    assert [node.text for node in work.nodes("decision")] == [long, "ship it"]
    assert [node.text for node in work.nodes("claim")] == [
        "the writer uses tabs",
        "not in the transcript yet",
    ]


def test_the_to_do_list_is_as_the_agent_last_left_it(work, project):
    todos = [{"content": "parse", "status": "completed"}, {"content": "export"}]
    work.call("TodoWrite", {"todos": [{"content": "old"}]}, {})
    work.call("TodoWrite", {"todos": todos}, {})
    work.call("TaskCreate", {"subject": "document"}, "Task #7 created")
    work.call("TaskUpdate", {"taskId": "7", "status": "in_progress"}, {})

    with reading(project.root) as db:
        found = [(each.text, each.status) for each in notes.todos(db, "s1")]
    assert found == [("parse", "completed"), ("export", "pending"), ("document", "in_progress")]


def test_secrets_reach_no_file_and_no_block(work, project):
    key, password = "sk-ant-" + "apiKeyBody" * 3, "hunter" + "_twoSecret"
    work.prompt(f"use {key}")
    work.read("settings.py", f"API_KEY = '{key}'\nDB_PASSWORD = \"{password}\"\n")
    work.read(".env", f"ANYTHING={password}\n")
    work.edit("settings.py", f'DB_PASSWORD = "{password}"', f"TOKEN={password}", f"FACT: {key}")
    work.grep(key, f"settings.py:1:API_KEY = '{key}'")
    work.bash(f"deploy --password {password} a.py", f"a.py: error: bad {key}", failed=True)
    block = work.compact()
    looked_up = project.plateau("lookup", key).stdout

    stored = b"".join(p.read_bytes() for p in project.root.glob(".plateau/**/*") if p.is_file())
    assert "DB_PASSWORD" in "".join(node.text for node in work.nodes("fact"))
    for secret in ("apiKeyBody", "twoSecret"):
        assert secret.lower() not in (block + looked_up + stored.decode("latin-1")).lower()


def test_odd_input_is_recorded_without_a_failure(work):
    work.call("Edit", {"file_path": "a\udcff.py", "edits": 7, "old_string": None}, None)
    work.call("Grep", {"pattern": ["x"], "path": 3}, {"content": "a.py:1:\udcff\0\x1b[2J"})
    work.bash("", "\n\n")
    work.bash("cd", "", failed=True)
    work.stop("DECISION: \udcff\x1b[2J odd")

    assert "odd" in work.compact()


def test_a_missing_file_is_not_left_open_once_work_goes_on_and_a_denial_closes_nothing(work):
    work.bash("pytest", "KeyError: 'sku'", failed=True)
    work.call("Read", {"file_path": "/nowhere/a.py"}, None, error="File does not exist.")
    work.call("Bash", {"command": "pytest"}, None, error="The user doesn't want to proceed")
    assert states(work) == ["open", "open"]

    work.bash("ls", "a.py")
    assert states(work) == ["open", "superseded"]


def test_a_commit_that_goes_through_settles_one_that_was_refused(work):
    work.bash("git add -A && git commit -m 'first try'", "lint failed", failed=True)
    work.bash("git commit -m 'second try'", "[main 1a2b3c4] second try")
    assert states(work) == ["resolved"]
