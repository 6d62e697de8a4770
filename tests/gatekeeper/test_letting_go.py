"""What the gatekeeper says when it blocks, and each way in which it lets go."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from plateau_bridge.sessions.hook_log import hook_problems
from plateau_core.authority.arming import last_arming
from plateau_core.gatekeeper.judge import judge
from plateau_core.gatekeeper.model import Stop
from plateau_core.root import authority_dir
from plateau_core.tasks.actions import arm, disarm
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.blocker import block, unblock
from plateau_core.tasks.review import accept_review, request_review
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.support.hooks import Agent
from tests.support.plans import PERSON, approved, armed, row, write_plan
from tests.support.shop import PLAN, REPORT, rewrite_plan
from tests.support.waiting import wait_for

SHIPPED = row("T1", "test -f shipped")
BLOCKED_MD = ".plateau/control/BLOCKED.md"


@pytest.fixture
def task(project):
    return armed(project, "s1", SHIPPED)


@pytest.fixture
def agent(project):
    return Agent(project)


def verdict(project):
    return last_arming(project.root).verdict


def runs(project):
    return (project.root.parent / "runs").read_text().split()


def test_a_block_names_the_gate_its_command_its_output_and_the_ways_out(project, agent):
    secret = "ghp_" + "a1" * 18
    project.write("out.txt", "".join(f"line {n}\n" for n in range(5000)) + f"\x1b[31m{secret}\n")
    armed(project, "s1", row("T1", "true"), row("T2", "cat out.txt; exit 3"))

    reason = agent.stop().refusal

    for part in ("T2", "exit 3", "$ cat out.txt", "> line 4999", "Fix the work", BLOCKED_MD):
        assert part in reason
    assert secret not in reason and "\x1b" not in reason and "line 100\n" not in reason
    assert len(reason) < 1500
    state = json.loads(project.read(".plateau/control/STATE.json"))
    assert (state["verdict"], state["unchecked"], state["blocks"]) == ("BLOCK", 1, 1)
    assert "gatekeeper: BLOCK" in project.read(".plateau/control/JOURNAL.md")


def test_the_cheapest_gate_goes_first_and_the_first_failure_ends_the_run(project, agent):
    slow, quick = "echo slow >> ../runs; sleep 0.5; false", "echo quick >> ../runs; false"
    verify(armed(project, "s1", row("T1", slow), row("T2", quick)))
    project.write("changed", "")

    assert "T2" in agent.stop().refusal
    assert runs(project) == ["slow", "quick", "quick"]


@pytest.mark.parametrize(("age", "expected"), [(9 * 60, 1), (11 * 60, 2)])
def test_our_own_result_is_fresh_for_ten_minutes(project, agent, monkeypatch, age, expected):
    task, now = armed(project, "s1", row("T1", "echo ran >> ../runs")), time.time()
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: now - age)
        verify(task)

    assert "The gates pass" in agent.stop().refusal
    assert len(runs(project)) == expected


def test_done_disarms(project, task, agent):
    project.write("shipped", "")
    assert "DONE" in agent.stop().message

    (project.root / "shipped").unlink()
    assert not agent.stop().refusal
    assert json.loads(project.read(".plateau/control/STATE.json"))["verdict"] == "ALLOW_DONE"


def test_a_gate_that_formats_a_file_still_reaches_done(project, agent):
    armed(project, "s1", row("T1", "echo formatted > README.md; test -f shipped"))
    project.write("shipped", "")

    assert "DONE" in agent.stop().message


def test_a_gate_that_changes_a_file_on_every_run_ends_unverified(project, agent):
    armed(project, "s1", row("T1", "echo more >> README.md"))

    assert "released unverified: files keep changing" in agent.stop().message


@pytest.mark.parametrize("session", ["another", "", "s", None])
def test_other_sessions_are_untouched(project, task, session):
    assert not Agent(project, session).stop().refusal
    assert verdict(project) == ""


def test_a_subagents_stop_is_not_judged(project, task, agent):
    assert not agent.send("SubagentStop", agent_id="a1", agent_type="Explore").refusal


@pytest.mark.parametrize("prepare", [write_plan, approved])
def test_a_plan_alone_arms_nothing_and_runs_nothing(project, agent, prepare):
    prepare(project, row("T1", "touch ran; false"))

    agent.start()

    assert not agent.stop().refusal
    assert not (project.root / "ran").exists()


def test_the_next_session_to_start_takes_a_waiting_arming(project):
    armed(project, "", SHIPPED)
    Agent(project, "running").start("compact")
    Agent(project, "worker", {"PLATEAU_HOOKS": "off"}).start()
    Agent(project, "").start()
    assert not Agent(project, "").stop().refusal

    assert "gatekeeper holds this session" in Agent(project, "first").start().message
    Agent(project, "second").start()

    names = ("running", "worker", "first", "second")
    assert [name for name in names if Agent(project, name).stop().refusal] == ["first"]


def test_clear_moves_the_arming_within_one_process_only(project, task):
    Agent(project, "s1", {"CLAUDE_PID": "11"}).end("clear")
    Agent(project, "side", {"CLAUDE_PID": "22"}).end("clear")
    Agent(project, "side-next", {"CLAUDE_PID": "22"}).start("clear")
    Agent(project, "new", {"CLAUDE_PID": "33"}).start()
    Agent(project, "s2", {"CLAUDE_PID": "11"}).start("clear")

    names = ("s1", "side-next", "new", "s2")
    assert [name for name in names if Agent(project, name).stop().refusal] == ["s2"]


@pytest.mark.parametrize("place", [".claude/worktrees/side", "../side"])
def test_a_session_in_another_worktree_is_released_unverified(project, task, agent, place):
    project.git("worktree", "add", "-q", place)

    answer = agent.stop(cwd=str((project.root / place).resolve()))

    assert not answer.refusal
    assert "released unverified: the session moved to another worktree" in answer.message
    assert verdict(project) == "ALLOW_UNVERIFIED"
    assert agent.stop().refusal  # back in this worktree, it is held again


def test_a_subfolder_or_a_nested_repository_is_not_another_worktree(project, task, agent):
    project.git("init", "-q", "vendor/library")

    for folder in ("vendor", "vendor/library", ".."):
        assert agent.stop(cwd=str(project.root / folder)).refusal


def test_the_person_can_talk_once_a_stop_has_been_judged(project, task, agent):
    agent.prompt("do the work")
    assert agent.stop().refusal

    project.write("edited-by-the-person.txt", "")
    for question in ("why does it fail?", "and then?"):
        agent.prompt(question)
        assert not agent.stop().refusal
        assert verdict(project) == "ALLOW_WAITING"

    agent.prompt("try again")
    project.write("attempt.py", "")
    assert agent.stop().refusal


def test_a_turn_that_the_host_began_is_judged(project, task, agent):
    agent.stop()

    agent.prompt("<task-notification>a command finished</task-notification>")

    assert agent.stop().refusal


def test_a_running_subagent_excuses_a_stop_and_a_background_shell_does_not(project, task, agent):
    def stop_with(kind, status="running"):
        return agent.stop(background_tasks=[{"id": "b1", "type": kind, "status": status}])

    assert not stop_with("subagent").refusal
    assert verdict(project) == "ALLOW_WAITING"
    assert stop_with("shell").refusal
    assert stop_with("subagent", "completed").refusal


def test_three_blocks_with_no_change_stall_until_the_content_changes(project, task, agent):
    for attempt in range(3):
        project.write(".plateau/control/JOURNAL.md", f"busy {attempt}\n")
        assert agent.stop_again().refusal

    assert "STALLED: T1 fails (exit 1) after 3 refused stops" in agent.stop_again().message
    agent.prompt("hello?")
    assert ["gatekeeper" in agent.stop().stdout for _ in range(2)] == [False, False]
    assert (task_status(task).state, task_status(task).armed) == ("STALLED", True)

    project.write("attempt.py", "")
    assert agent.stop().refusal
    assert task_status(task).state == "EXECUTE"


def test_blocks_are_capped_however_busy_the_agent_is(project, agent, monkeypatch):
    monkeypatch.setenv("GATEKEEPER_MAX_BLOCKS", "5")
    task = armed(project, "s1", SHIPPED)

    def work_and_stop(attempt):
        project.write("attempt.py", str(attempt))
        return bool(agent.stop_again().refusal)

    assert [work_and_stop(attempt) for attempt in range(7)] == [True] * 5 + [False] * 2
    assert task_status(task).state == "STALLED"
    project.write("shipped", "")
    assert "DONE" in agent.stop().message


def test_a_drifted_plan_blocks_once_and_then_waits_for_review(project, task, agent):
    rewrite_plan(project, "test -f shipped", "touch ran")

    reason = agent.stop().refusal
    assert "Restore it" in reason and "GATE: test -f shipped" in reason
    assert "REVIEW" in agent.stop_again().message
    assert "REVIEW" not in agent.stop().stdout
    assert not (project.root / "ran").exists()

    approve(request_approval(task), PERSON)
    assert "The gates pass" in agent.stop().refusal and (project.root / "ran").exists()


def test_a_restored_plan_is_judged_again(project, task, agent):
    plan = project.read(PLAN)
    project.write(PLAN, "")
    agent.stop(), agent.stop_again()

    project.write(PLAN, plan)

    assert "T1" in agent.stop().refusal


def test_accepting_a_review_ends_the_arming_in_done(project, agent):
    project.write("check.sh", "false\n")
    task = armed(project, "s1", row("T1", "sh check.sh"))
    project.write("check.sh", "true\n")
    assert "check.sh" in agent.stop().refusal
    assert "REVIEW" in agent.stop_again().message

    accept_review(request_review(task), PERSON)

    assert (verdict(project), task_status(task).armed) == ("ALLOW_DONE", False)


def test_an_agents_report_releases_until_the_content_changes(project, task, agent):
    project.write(BLOCKED_MD, REPORT)
    assert "BLOCKED: MISSING-INFO: Which currency" in agent.stop().message
    assert "BLOCKED" not in agent.stop().message

    project.write("attempt.py", "")
    assert "older than your last change" in agent.stop().refusal
    project.write(BLOCKED_MD, REPORT + "Tried euros.\n")
    assert "BLOCKED" in agent.stop_again().message

    unblock(task, PERSON)
    assert agent.stop().refusal


def test_an_agent_is_told_why_its_report_does_not_count(project, task, agent):
    project.write(BLOCKED_MD, "Which currency?\n")

    assert "does not count: it has no `class:` line" in agent.stop().refusal


def test_a_report_from_before_the_approval_releases_nothing(project, agent):
    project.write(BLOCKED_MD, REPORT)
    armed(project, "s1", SHIPPED)

    assert agent.stop().refusal


def test_a_persons_block_never_sends_the_agent_back(project, task, agent):
    block(task, PERSON, "EXTERNAL", "the API is down")

    for attempt in range(2):
        project.write("attempt.py", str(attempt))
        assert "BLOCKED" in agent.stop().message


def test_a_person_can_let_one_stop_pass(project, task, agent):
    disarm(project.root, PERSON, once=True)

    assert [bool(agent.stop().refusal) for _ in range(2)] == [False, True]


@pytest.mark.parametrize("action", ["disarm", "once", "arm another"])
def test_a_person_who_steps_in_while_the_gates_run_is_obeyed(project, agent, action):
    gate = "touch ../began; until test -f ../go; do sleep 0.02; done; false"
    task = armed(project, "s1", row("T1", gate))

    with ThreadPoolExecutor() as pool:
        answer = pool.submit(agent.stop)
        wait_for((project.root.parent / "began").exists)
        assert not agent.stop().refusal  # the same Stop again is left to the first
        if action == "arm another":
            arm(task, "s2", PERSON)
        else:
            disarm(project.root, PERSON, once=action == "once")
        project.write("../go", "")

    assert not answer.result().refusal


def test_two_registrations_make_one_block(project, task, agent):
    twin = Agent(project, command=("plateau-hook", "--global"))

    for _ in range(2):
        with ThreadPoolExecutor() as pool:
            answers = list(pool.map(Agent.stop_again, [agent, twin]))
        assert sum(bool(answer.refusal) for answer in answers) == 1

    assert json.loads(project.read(".plateau/control/STATE.json"))["total_blocks"] == 2


def test_gates_that_outlast_the_hook_end_unverified_with_no_process_left(project, agent):
    entry = {"type": "command", "command": "plateau-hook", "timeout": 8}
    project.write(".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [entry]}]}}))
    task = armed(project, "s1", row("T1", "sleep 300 & echo $! > ../pid; wait"))

    answer = agent.stop()

    assert "released unverified: the gates outlasted" in answer.message
    assert task_status(task).gates[0].state == "unrun"
    ps = ["ps", "-o", "stat=", "-p", project.read("../pid").strip()]
    assert subprocess.run(ps, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z")


def test_a_damaged_record_blocks_nothing_and_is_reported(project, task, agent):
    Path(authority_dir(project.root), "armed.json").write_text("{torn")

    assert not agent.stop().refusal
    assert "the authority record is damaged" in hook_problems(project.root)[0].message


def test_a_block_that_cannot_be_counted_is_not_given(project, task, agent):
    lock = Path(authority_dir(project.root), "arming.lock")
    lock.unlink()
    lock.mkdir()

    assert not agent.stop().refusal
    assert "arming.lock" in hook_problems(project.root)[0].message


def test_a_read_only_checkout_holds_nobody(project, task, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # file modes do not bind root

    decision = judge(project.root, Stop("s1", time_limit=60), pytest.fail)

    assert (decision.verdict, "read-only" in decision.reason) == ("ALLOW_UNVERIFIED", True)


def test_the_originals_gatekeeper_mode_holds_the_session_too(project, task):
    assert Agent(project, command=("plateau", "hook", "gatekeeper")).stop().refusal
