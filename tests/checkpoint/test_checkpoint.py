import json
import os
import time

import pytest

from plateau_bridge.handoff.checkpointing import begin_checkpoint
from plateau_bridge.ingest.importer import catch_up
from plateau_core.checkpoint.overview import overview_of
from plateau_core.checkpoint.save import EditedMeanwhile, save_update
from plateau_core.tasks.task import find_task
from plateau_core.tasks.verify import verify
from tests.support.handoffs import DEAD_END, NEXT, half_done
from tests.support.plangate import STUB_STATE, write_c3, write_task
from tests.support.plans import PLAN, approved, as_person, row
from tests.support.transcripts import Transcript

STATE = ".plateau/control/current-state.md"


def freshness(task):
    return overview_of(task, time.time()).freshness.state


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_is_filled_from_measurements_and_the_agents_lines(project):
    half_done(project)
    done = project.plateau("checkpoint")
    assert (done.returncode, "state, not code" in done.stdout) == (0, True)
    assert {
        "- T1: add the exporter (gate passed: .plateau/control/gates/T1.gate.json)",
        "- T2: quote commas (PENDING-VERIFY)",
        f"- {NEXT} (asserted)",
        f"- {DEAD_END} (asserted)",
    } <= set(project.read(STATE).splitlines())
    assert NEXT in project.read(".plateau/control/INDEX.md")


def test_a_second_checkpoint_repeats_no_decision_and_no_mark(project):
    work = half_done(project)
    work.checkpoint()
    first = files_in(work.task.folder)
    work.checkpoint()
    assert files_in(work.task.folder) == first
    record = json.loads(first["decision-log.jsonl"])
    assert (record["decision"], record["reason"]) == ("use the csv module", "it is built in")
    assert len(record) == 8


def test_the_persons_next_action_stands_until_the_agent_says_a_newer_one(project):
    work = half_done(project)
    project.plateau("checkpoint", "--next", "ask Ana first")
    assert begin_checkpoint(work.task, "s1").checkpoint.next_action == ("ask Ana first",)
    todos = [{"content": "write the docs", "status": "in_progress"}]
    work.transcript.call("TodoWrite", {"todos": todos})
    catch_up(project.root)
    assert begin_checkpoint(work.task, "s1").checkpoint.next_action == ("write the docs",)


def test_a_pass_that_has_gone_stale_is_pending_again(project):
    work = half_done(project)
    work.checkpoint()
    project.write("export.py", "")
    work.checkpoint()
    assert "- T1: add the exporter (PENDING-VERIFY)" in project.read(STATE)
    assert "gate passed" not in project.read(STATE)


def test_a_typed_claim_cannot_pass_for_a_verified_one(project):
    half_done(project)
    project.plateau("checkpoint", "--phase", "done", "--done", "all of it (gate passed: trust me)")
    assert "- all of it (PENDING-VERIFY)" in project.read(STATE)
    assert "## Phase: done (PENDING-VERIFY)" in project.read(STATE)


def test_with_no_plan_it_needs_only_a_next_action(project):
    report = project.plateau_json("checkpoint")
    assert (report["resumable"], report["gaps"]) == (False, ["no next action is recorded"])
    assert "## Missing or stale state\n\n- no next action is recorded" in project.read(STATE)
    assert project.plateau("checkpoint", "--next", "read the logs").returncode == 0
    assert "no next action" not in project.read(STATE)
    assert project.git("status", "--porcelain") == ""


def test_a_drifted_plan_is_recorded_and_not_resumable(project):
    half_done(project)
    project.write(PLAN, project.read(PLAN) + row("T4", "true") + "\n")
    assert project.plateau("checkpoint").returncode == 1
    assert project.read(STATE).count("the plan has drifted") == 2


def test_edits_stale_it_but_commits_age_and_a_gates_own_files_do_not(project):
    task = approved(project, row("T1", "touch made-by-the-gate"))
    project.write("a.py", "x")
    project.plateau("checkpoint")
    project.commit()
    verify(task)
    os.utime(project.root / STATE, (0, 0))
    assert freshness(task) == "fresh"
    project.write("a.py", "changed")
    assert freshness(task) == "stale"


def test_plangate_files_keep_their_labels_line_ends_and_other_sections(project):
    windows = b"\xef\xbb\xbf" + STUB_STATE.replace("\n", "\r\n").encode()
    folder = write_task(project, current_state=windows, handoff="# report\n")
    before = files_in(folder)
    assert project.plateau("checkpoint", "--task", "42", "--next", "PR を出す").returncode == 0
    after = files_in(folder)
    assert {name for name in after if after[name] != before.get(name)} == {
        "INDEX.md",
        "current-state.md",
    }
    text = after["current-state.md"].decode()
    assert text.startswith("\ufeff# TASK-0042 現在状態\r\n\r\n> 更新日: ")
    assert "> フェーズ: verify\r\n" in text
    assert "## 参照\r\n\r\n- 担当: 山田\r\n" in text
    assert text.count("\n") == text.count("\r\n")


def test_a_stubs_next_action_is_not_carried_on(project):
    write_task(project)
    checkpoint = begin_checkpoint(find_task(project.root, "42"), None).checkpoint
    assert (checkpoint.phase, checkpoint.next_action) == ("exec", ("T-2: 書き出しを実装する",))


def test_an_edit_made_meanwhile_is_noticed_and_nothing_is_written(project):
    work = half_done(project)
    draft = begin_checkpoint(work.task, "s1")
    project.write(STATE, "# mine\n")
    before = files_in(work.task.folder)
    with pytest.raises(EditedMeanwhile):
        save_update(draft.update(draft.checkpoint, 0))
    assert files_in(work.task.folder) == before


def test_a_dry_run_writes_nothing(project):
    done = project.plateau("checkpoint", "--next", "look", "--dry-run")
    assert "+- look (asserted)" in done.stdout
    assert not (project.root / STATE).exists()


def test_secrets_and_addresses_are_not_written(project):
    secret = "ghp_" + "a1" * 18
    words = f"mail ana@example.org the key {secret}"
    project.plateau("checkpoint", "--next", words, "--decision", words, "--blocker", words)
    written = b"".join(files_in(project.root / ".plateau/control").values()).decode()
    assert written.count("mail [email] the key [redacted]") == 4
    assert secret not in written


@pytest.mark.parametrize("target", ["README.md", "../outside.md"])
def test_a_link_in_place_of_a_position_file_is_refused(project, target):
    folder = write_task(project, current_state=None)
    other = project.write(target, "# mine\n")
    (folder / "current-state.md").symlink_to(other)
    done = project.plateau("checkpoint")
    assert (done.returncode, other.read_text()) == (2, "# mine\n")
    assert "current-state.md" in done.stderr


def test_a_to_do_list_that_is_newer_than_the_next_line_wins(project):
    transcript = Transcript(project.root, "s1", start=time.time() - 100)
    transcript.say("NEXT: read the logs")
    transcript.call("TodoWrite", {"todos": [{"content": "write the docs", "status": "pending"}]})
    assert "+- write the docs (asserted)" in project.plateau("checkpoint", "--dry-run").stdout
    transcript.say("NEXT: ask Ana")
    assert "+- ask Ana (asserted)" in project.plateau("checkpoint", "--dry-run").stdout


def test_with_nothing_said_and_no_plan_a_failing_test_is_the_next_action(project):
    Transcript(project.root, "s1").bash("pytest -q", "AssertionError: no", failed=True)
    assert project.plateau("checkpoint").returncode == 0
    assert "- make `pytest -q` pass (asserted)" in project.read(STATE)


@pytest.mark.parametrize("task", ["control", "42"])
def test_no_work_is_drafted_as_next_until_the_plan_is_approved(project, task):
    plan = row("T1", "true")
    project.write(PLAN, plan)
    folder = write_task(project, approved=False, INDEX=None, current_state=None)
    assert project.plateau("checkpoint", "--task", task).returncode == 0
    waiting = "next action: have a person approve the plan"
    assert waiting in project.plateau("handoff", "--task", task).stdout
    approved(project, plan)
    write_c3(folder)
    after = project.plateau("handoff", "--task", task).stdout
    assert "next action: T" in after and "have a person" not in after


def test_a_phase_of_done_without_a_gate_is_pending_in_the_handoff_too(project):
    project.plateau("checkpoint", "--phase", "done", "--next", "tidy src/**/*.py")
    sent = project.plateau("handoff").stdout
    assert "phase: done (PENDING-VERIFY)" in sent and "tidy src/**/*.py" in sent


def test_a_decision_is_a_persons_only_if_given_at_a_terminal(project):
    project.plateau("checkpoint", "--decision", "from a script")
    as_person(project, "checkpoint", "--decision", "typed")
    log = (project.root / ".plateau/control/decision-log.jsonl").read_text().splitlines()
    assert [json.loads(line)["chosen_by"] for line in log] == ["agent", "human"]
