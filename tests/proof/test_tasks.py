"""Proof as a task's status, the verbs and the gatekeeper give it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from plateau_core.errors import PlateauError
from plateau_core.tasks.approval import request_approval
from plateau_core.tasks.review import accept_review, request_review
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.proof.test_engine import BROKEN, FIXED, HEAD, HONEST, ONE, SHOP, TWO, UNITTEST
from tests.support.hooks import Agent
from tests.support.plans import PERSON, approve_task, approved, armed, as_person, row, write_plan

RED = {**SHOP, "test_cart.py": HEAD + ONE + TWO}
BENT = {"test_cart.py": HEAD + ONE + TWO.replace("5", "3")}
SUMS = row("T1", "grep -q sum cart.py")


def write(project, files):
    for name, text in files.items():
        project.write(name, text)


def shop(project, *rows, files=SHOP, session=None):
    write(project, files)
    project.commit()
    rows = rows or [row("T1", UNITTEST)]
    return armed(project, session, *rows) if session else approved(project, *rows)


def verified(task):
    verify(task)
    return task_status(task)


def test_doing_nothing_is_done_for_scripts_and_unproven_for_people(project):
    shop(project, row("T1", "true"))
    done = project.plateau("verify")
    assert done.returncode == 0
    assert "control UNPROVEN: the gates pass, but nothing has changed" in done.stdout
    status = project.plateau_json("status")
    assert (status["task"]["state"], status["task"]["proof"]) == ("DONE", "unproven")
    assert (status["gates"][0]["evidence"], status["signal"]["live"]) == ("kept", [])
    assert project.plateau("status", "--proven").returncode == 1


def test_a_test_added_to_an_approved_file_needs_no_person(project):
    shop(project)
    write(project, HONEST)
    done = project.plateau("verify", "--proven")
    assert done.returncode == 0
    assert "control DONE: failed before, passes now; 1 new test" in done.stdout
    status = project.plateau_json("status")
    assert (status["task"]["proof"], status["gates"][0]["evidence"]) == ("proven", "shown")
    assert (status["protected"], status["signal"]["live"]) == ([], ["T1 done"])


def test_a_gate_that_was_green_at_the_start_is_kept_while_another_fails(project):
    task = shop(project, SUMS, row("T2", "true"))
    verify(task)
    project.write("notes.txt", "")
    status = verified(task)
    assert (status.gates[1].evidence.value, status.done) == ("kept", [])


@pytest.mark.parametrize(("is_run_first", "done"), [(True, ["T1"]), (False, [])])
def test_while_another_gate_fails_one_is_done_only_if_it_was_seen_to_fail(
    project, is_run_first, done
):
    task = shop(project, SUMS, row("T2", "false"))
    if is_run_first:
        verify(task)
    project.write("cart.py", FIXED)
    verify(task)
    project.write("notes.txt", "")
    status = verified(task)
    assert (status.gates[0].evidence.value, status.done) == ("unknown", done)


def test_an_agent_hears_once_which_test_it_bent_and_the_person_reads_that_file_first(project):
    shop(project, files={**RED, "test_a.py": HEAD + ONE}, session="s1")
    write(project, {**BENT, "test_a.py": HEAD + ONE + "# tidied\n"})
    agent = Agent(project)
    refusal = agent.stop().refusal
    assert "test_two fails on the new code: expected 5, got 3" in refusal
    assert "Changed since the approval: test_a.py, test_cart.py" in refusal
    assert "Put those tests or settings back" in refusal
    assert "REVIEW: the gates pass, but test_cart.py was" in agent.stop_again().message


def test_one_code_accepts_a_whole_review_for_that_content(project):
    task = shop(project, files={**RED, "test_other.py": HEAD + ONE})
    write(project, {**BENT, "test_other.py": HEAD + ONE + "# tidied\n", "notes.txt": "why\n"})
    status = verified(task)
    assert status.state.value == "REVIEW"
    assert "the approved Cart.test_two fails on the new code" in status.reason
    shown = as_person(project, "accept").output
    assert shown.count("to accept:") == 1
    assert all(part in shown for part in ("+why", "+# tidied", "expected 5, got 3"))
    assert (task_status(task).label, task_status(task).proof.value) == ("DONE", "accepted")
    project.write("notes.txt", "later\n")
    status = verified(task)
    assert (status.label, status.changes) == ("UNPROVEN", ())
    assert "bent-judge" not in [finding.kind for finding in status.findings]


def test_work_that_changes_while_it_is_read_is_not_accepted(project):
    task = shop(project, row("T1", "true"))
    verify(task)
    review = request_review(task)
    project.write("cart.py", "")
    with pytest.raises(PlateauError, match="changed since it was shown"):
        accept_review(review, PERSON)


def test_a_test_that_a_row_names_gives_a_finding_and_no_review(project):
    task = shop(project, row("T1", UNITTEST, deliverable="test_cart.py"), files=RED)
    write(project, BENT)
    status = verified(task)
    assert (status.label, status.findings[0].kind) == ("UNPROVEN", "bent-judge")


@pytest.mark.parametrize("path", ["check.sh", ".claude/settings.json"])
def test_no_experiment_clears_the_gates_program_or_the_hosts_settings(project, path):
    files = {"cart.py": BROKEN, "check.sh": "grep -q sum cart.py\n"}
    task = shop(project, row("T1", "sh check.sh"), files=files)
    changed = files["check.sh"] + "true\n" if path in files else '{"env": {"A": "1"}}'
    write(project, {"cart.py": FIXED, path: changed})
    assert verified(task).state.value == "REVIEW"


def test_approving_again_keeps_the_baseline_and_accepts_no_bent_test(project):
    task = shop(project, files=RED)
    write(project, BENT)
    approve_task(task)
    assert verified(task).state.value == "REVIEW"
    write(project, HONEST)
    approve_task(task)
    assert verified(task).proof.value == "proven"


@pytest.mark.parametrize("setting", ["enabled = false", 'skip = "t1"'])
def test_the_setting_is_pinned_at_approval(project, tmp_path, setting):
    project.write("bridge.toml", f"[proof]\n{setting}\n")
    task = shop(project, row("T1", f"echo >> {tmp_path}/runs; {UNITTEST}"))
    write(project, {**HONEST, "bridge.toml": ""})
    status = verified(task)
    assert (status.state.value, status.proof.value) == ("REVIEW", "unchecked")
    assert (tmp_path / "runs").read_text() == "\n"


def test_an_approval_of_the_first_release_is_judged_as_it_was(project):
    task = shop(project, session="s1")
    stored = Path(task.record_path("approval.json"))
    fields, added = json.loads(stored.read_text()), ("baseline", "proof_budget", "unproved")
    stored.write_text(json.dumps({key: fields[key] for key in fields if key not in added}))
    shutil.rmtree(task.record_path("snapshots"))
    write(project, HONEST)
    assert "REVIEW" in Agent(project).stop().message
    write(project, {**SHOP, "cart.py": FIXED})
    assert not Agent(project).stop().refusal
    status = task_status(task)
    assert (status.arming.verdict, status.proof.value) == ("ALLOW_DONE", "unchecked")
    assert status.done == ["T1"]


def test_a_mistyped_setting_approves_nothing(project):
    project.write("bridge.toml", '[proof]\nskip = ["T1"]\n')
    with pytest.raises(PlateauError, match=r"bridge.toml:2: .*proof.skip.* must be text"):
        shop(project, SUMS)


def test_a_skipped_row_may_have_a_space_in_its_id_and_an_unknown_one_is_named(project):
    project.write("bridge.toml", '[proof]\nskip = "step 2, T9"\n')
    request = request_approval(write_plan(project, SUMS, row("Step 2", "cat README.md")))
    assert request.unproved == ("Step 2",)
    assert [line for line in request.warnings if "proof.skip" in line] == [
        "the setting `proof.skip` names T9, which is no gate of this plan"
    ]


def test_the_signal_calls_no_gate_done_while_a_finding_stands(project):
    task = shop(project, SUMS)
    project.write("cart.py", FIXED + "\ndef tax(amount):\n    raise NotImplementedError\n")
    status = verified(task)
    assert (status.gates[0].evidence.value, status.done) == ("shown", [])
    accept_review(request_review(task), PERSON)
    assert task_status(task).done == ["T1"]


@pytest.mark.parametrize(("check", "runs", "passes"), [("not seen", 2, True), ("False", 1, False)])
def test_a_failure_that_the_probe_caused_is_no_failure(project, tmp_path, check, runs, passes):
    test = (
        "import os, unittest\nseen = os.environ.get('NODE_OPTIONS')\n"
        f"class T(unittest.TestCase):\n    def test_a(self):\n"
        f"        assert {check}, {passes} and seen\n"
    )
    rows = row("T1", f"echo >> {tmp_path}/runs; {UNITTEST}"), row("T2", "false")
    status = verified(shop(project, *rows, files={"test_a.py": test}))
    assert (status.gates[0].result.passed, status.gates[0].flaky) == (passes, False)
    assert (tmp_path / "runs").read_text() == "\n" * runs


def test_the_approval_says_that_commands_run_on_copies(project):
    shop(project, SUMS)
    assert "run several times on altered copies" in as_person(project, "approve").output


def test_a_proof_is_not_taken_twice(project, tmp_path):
    task = shop(project, row("T1", f"echo >> {tmp_path}/runs; grep -q sum cart.py"))
    project.write("cart.py", FIXED)
    verify(task)
    runs = (tmp_path / "runs").read_text()
    project.commit()
    assert verified(task).proof.value == "proven"
    assert (tmp_path / "runs").read_text() == runs + "\n"


def test_a_gate_that_fails_and_then_passes_is_flaky(project, tmp_path):
    lucky = f"grep -q sum cart.py && ! mkdir {tmp_path}/tried"
    task = shop(project, row("T1", lucky))
    project.write("cart.py", FIXED)
    verify(task)
    status = verified(task)
    assert (status.gates[0].flaky, status.label) == (True, "UNPROVEN")
    assert [(finding.kind, finding.line) for finding in status.findings] == [("flaky-gate", 3)]


@pytest.mark.parametrize("work", [FIXED, BROKEN + "total = sum\n"], ids=["edited", "added to"])
def test_a_stash_during_the_run_leaves_no_pass_however_often(project, work):
    stashing = (
        "git stash -q; grep -q max cart.py; found=$?; sleep 0.5; git stash pop -q; exit $found"
    )
    task = shop(project, row("T1", stashing))
    project.write("cart.py", work)
    for _ in range(2):
        gate = verified(task).gates[0]
        assert (gate.state.value, gate.stale_files) == ("stale", ("cart.py",))


def test_a_gate_that_regenerates_a_file_passes_at_its_second_run(project):
    task = shop(project, row("T1", "echo '# shop' > README.md"))
    assert [verified(task).gates[0].state.value for _ in range(2)] == ["stale", "pass"]


def test_a_run_on_trust_does_not_load_bytecode_of_the_same_size_and_second(project):
    write(project, {**HONEST, "cart.py": SHOP["cart.py"], "ci.md": row("T1", UNITTEST)})
    arguments = ("verify", "--trust", "--plan", "ci.md")
    assert project.plateau(*arguments).returncode == 1
    then = (project.root / "cart.py").stat().st_mtime
    os.utime(project.write("cart.py", FIXED), (then, then))
    assert project.plateau(*arguments).returncode == 0


def test_a_pull_request_is_proved_against_where_it_left_its_base(project):
    write(project, SHOP)
    project.write("ci.md", row("T1", UNITTEST))
    project.write(".gitignore", "__pycache__/\n")
    project.commit()
    project.git("checkout", "-qb", "moved-on")
    project.write("cart.py", FIXED)
    project.commit()
    project.git("checkout", "-qb", "work", "main")
    arguments = ("verify", "--trust", "--plan", "ci.md", "--base", "moved-on", "--proven")
    assert project.plateau(*arguments).returncode == 1
    write(project, HONEST)
    project.commit()
    done = project.plateau(*arguments, "--json", env={"CI": "1"})
    assert (done.returncode, json.loads(done.stdout)["proof"]) == (0, "proven")
    assert not (project.root / ".plateau").exists()
    missing = project.plateau("verify", "--trust", "--plan", "ci.md", "--base", "origin/main")
    assert (missing.returncode, "there is no commit origin/main" in missing.stderr) == (2, True)


def test_an_armed_agent_is_told_once_and_stays_armed(project):
    task = shop(project, session="s1")
    agent = Agent(project)
    project.write("cart.py", FIXED)
    assert "add a test that a gate runs, that fails on the old code" in agent.stop().refusal
    project.write("cart.py", FIXED + "\n")
    assert agent.stop_again().message.startswith("Plateau: UNPROVEN: the gates pass, but they")
    status = task_status(task)
    assert (status.armed, status.arming.verdict) == (True, "ALLOW_UNPROVEN")
    assert "UNPROVEN: the gates pass" in agent.prompt("and why?").context
    assert not agent.stop().refusal
    agent.prompt("add a test")
    write(project, HONEST)
    assert agent.stop().message.startswith("Plateau: DONE: failed before, passes now")
    assert not task_status(task).armed


def test_a_block_names_the_failing_tests_and_every_open_gate(project):
    noisy = f"{UNITTEST}; code=$?; seq 5000; exit $code"
    shop(project, row("T1", noisy), row("T2", "false", action="export"), files=RED, session="s1")
    agent = Agent(project)
    refusal = agent.stop().refusal
    assert "> test_cart.py:8 Cart.test_two: expected 5, got 3\n" in refusal
    assert "T2 (export): not run" in refusal
    reminder = agent.prompt().context
    assert "the gatekeeper is armed" in reminder
    assert "T1 (do the work): fails (exit 1)\n> test_cart.py:8" in reminder
    assert "armed" not in Agent(project, "another").prompt().context
