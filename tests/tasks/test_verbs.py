"""The verbs, run as a person, an agent and CI run them."""

import json

import pytest

from plateau_core.root import authority_dir
from tests.support.plans import PLAN, approved, armed, as_person, row, write_plan

CHECK = row("T1", "grep -q ready app.txt")


def test_a_day_from_plan_to_close(project):
    project.write("app.txt", "draft\n")
    write_plan(project, CHECK)
    assert project.plateau_json("status")["task"]["state"] == "PLAN"

    shown = as_person(project, "approve")
    assert shown.returncode == 0 and "$ grep -q ready app.txt" in shown.output
    failed = project.plateau("verify")
    assert failed.returncode == 1 and "✘ T1 fail" in failed.stdout

    project.write("app.txt", "ready\n")
    assert project.plateau("verify").returncode == 0
    report = project.plateau_json("status")
    assert (report["task"]["state"], report["task"]["binding"]) == ("DONE", "bound")
    assert report["signal"] == {"live": ["T1 done"], "stale": []}
    assert report["gates"][0]["ticked"] is False

    project.write("app.txt", "ready, and more\n")
    stale = project.plateau("status")
    assert stale.returncode == 1 and "VERIFY" in stale.stdout and "app.txt changed" in stale.stdout
    assert project.plateau_json("status")["signal"] == {"live": [], "stale": ["T1 done"]}

    assert as_person(project, "close", reply=lambda _: "n").returncode == 1
    assert as_person(project, "close").returncode == 0
    assert project.plateau_json("status")["task"]["state"] == "NO_PLAN"


def test_looking_leaves_nothing_behind(project, home):
    assert project.plateau("status").stdout == "control NO_PLAN: there is no plan\n"
    assert not (project.root / ".plateau").exists() and not (home / ".local").exists()


@pytest.mark.parametrize("flag", ["--reject", "--conditional"])
def test_sending_a_plan_back_allows_nothing_so_it_asks_for_no_code(project, flag):
    write_plan(project, row("T1", "touch ran"))
    assert as_person(project, "approve", flag, "too vague", reply=lambda _: "n").returncode == 1
    shown = as_person(project, "approve", flag, "too vague", reply=lambda _: "y")
    assert shown.returncode == 0 and "[y/N]" in shown.output
    assert project.plateau("verify").returncode == 2


def test_an_unapproved_gate_never_runs(project):
    write_plan(project, row("T1", "touch ran"))
    project.plateau("status")
    refused = project.plateau("verify")
    assert as_person(project, "approve", reply=lambda _: "y").returncode == 1
    assert refused.returncode == 2 and f"{PLAN}: not approved" in refused.stderr
    assert project.plateau("verify").returncode == 2
    assert not (project.root / "ran").exists()


VERBS = [
    ["approve"],
    ["accept"],
    ["arm"],
    ["disarm"],
    ["block", "--class", "EXTERNAL", "why"],
    ["unblock"],
    ["close"],
]


@pytest.mark.parametrize("verb", VERBS, ids=lambda verb: verb[0])
def test_only_a_person_may(project, verb):
    armed(project, "s1", CHECK)
    actions = project.root / authority_dir(project.root) / "actions.jsonl"
    before = actions.read_text()
    piped = project.plateau(*verb, stdin="y\n")
    inside = as_person(project, *verb, env={"CLAUDECODE": "1"})
    assert piped.returncode == 2 and "not a terminal" in piped.stderr
    assert inside.returncode == 2 and "CLAUDECODE is set" in inside.output
    assert actions.read_text() == before


@pytest.mark.parametrize("variable", ["CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"])
def test_no_other_agents_shell_passes_for_a_person(project, variable):
    armed(project, "s1", CHECK)
    inside = as_person(project, "disarm", env={variable: "1"})
    assert inside.returncode == 2 and f"{variable} is set" in inside.output


def test_trust_runs_once_and_records_nothing(project, home):
    project.write("ci.md", row("T1", "echo ran >> count") + "\n" + row("T2", "false"))
    ci = {"CI": "true"}
    assert project.plateau("verify", "T1", "--trust", "--plan", "ci.md", env=ci).returncode == 0
    report = project.plateau_json("verify", "--trust", "--plan", "ci.md", env=ci)
    assert [result["passed"] for result in report["results"]] == [True, False]
    inside = project.plateau("verify", "--trust", "--plan", "ci.md", env={"CLAUDECODE": "1"})
    assert inside.returncode == 2 and project.read("count") == "ran\nran\n"
    assert project.plateau("verify", "--plan", "ci.md").returncode == 2
    assert not (project.root / ".plateau").exists() and not (home / ".local").exists()


@pytest.mark.parametrize("text", ["# no rows\n", row("T1", "true") + "\n- [ ] T2 | GATE: false\n"])
def test_trust_fails_a_plan_that_it_cannot_wholly_run(project, text):
    project.write("ci.md", text)
    assert project.plateau("verify", "--trust", "--plan", "ci.md").returncode == 1


def test_verify_by_id(project):
    approved(project, row("T1", "true"), row("T10", "false"))
    assert project.plateau("verify", "t1").returncode == 0
    assert [gate["status"] for gate in project.plateau_json("status")["gates"]] == ["pass", "unrun"]
    unknown = project.plateau("verify", "T2")
    assert unknown.returncode == 2 and "its gates are T1, T10" in unknown.stderr


def test_approve_drafts_a_plan_from_the_test_command_or_a_checklist(project):
    project.write("Makefile", "test:\n\ttrue\n")
    project.write("TODO.md", "- [ ] export\n- [ ] import\n")
    assert "$ make test" in as_person(project, "approve", reply=lambda _: "").output
    assert not (project.root / PLAN).exists()
    assert as_person(project, "approve", "--from", "TODO.md").returncode == 0
    status = project.plateau_json("status")
    assert [step["action"] for step in status["steps"]] == ["export", "import"]
    assert [gate["command"] for gate in status["gates"]] == ["make test"]
    assert project.plateau("verify").returncode == 1


def test_accept_takes_one_file_or_all_that_is_left(project):
    project.write("tests/test_a.py", "assert 1 + 1 == 2\n")
    project.write("tests/test_b.py", "assert 2 + 2 == 4\n")
    approved(project, row("T1", "! grep -rq assert tests"))
    project.write("tests/test_a.py", "pass\n")
    project.write("tests/test_b.py", "pass\n")
    assert project.plateau("verify").returncode == 1
    one = as_person(project, "accept", "tests/test_b.py")
    assert "-assert 2 + 2 == 4\n+pass" in one.output and "REVIEW" in one.output
    assert "DONE" in as_person(project, "accept").output
    assert as_person(project, "accept").returncode == 2


def test_arm_disarm_block_and_unblock(project):
    approved(project, CHECK)
    assert "no hooks" in as_person(project, "arm").output
    assert project.plateau_json("status")["gatekeeper"]["session"] == "next"
    as_person(project, "arm", "--session", "s1")
    as_person(project, "disarm", "--once")
    keeper = project.plateau_json("status")["gatekeeper"]
    assert (keeper["armed"], keeper["session"], keeper["pass_once"]) == (True, "s1", True)

    assert as_person(project, "block", "--class", "LAZY", "no").returncode == 2
    as_person(project, "block", "--class", "external", "the API is down", "--action", "wait")
    assert "BLOCKED: EXTERNAL: the API is down" in project.plateau("status").stdout
    assert "EXECUTE" in as_person(project, "unblock").output

    as_person(project, "disarm")
    assert project.plateau_json("status")["gatekeeper"]["armed"] is False
    lines = (project.root / authority_dir(project.root) / "actions.jsonl").read_text().splitlines()
    done = ["approve", "arm", "arm", "disarm once", "block", "unblock", "disarm"]
    assert [json.loads(line)["action"] for line in lines] == done
    assert project.read(".plateau/control/JOURNAL.md").count("(by a person)") == len(done)


def test_an_agents_escape_sequences_stay_plain(project):
    write_plan(project, row("T1", "printf '\\033]0;x\\007'; false # \x1b[2K", action="\x1b[31mred"))
    shown = as_person(project, "approve").output
    assert "control characters" in shown
    assert "\x1b" not in shown + project.plateau("verify").stdout + project.plateau("status").stdout
