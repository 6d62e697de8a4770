"""Whom a standing check holds, and how it lets go. The sessions are scripted."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from plateau_bridge.sessions.hook_log import hook_problems
from plateau_core.checks.calls import checks_path
from plateau_core.checks.status import checks_status
from tests.support.checks import Editor, prompted, standing
from tests.support.plans import armed, as_person, row
from tests.support.project import Project

CHECK = "! grep -l broken *.txt"
HELD = "A standing check of this repository fails"


@pytest.fixture
def shop(project):
    project.write("a.txt", "fine\n")
    project.write("b.txt", "fine\n")
    project.commit()
    standing(project, CHECK)
    yield project
    assert hook_problems(project.root) == []


@pytest.fixture
def breaker(shop):
    agent = prompted(shop)
    agent.write("a.txt", "broken\n")
    return agent


def test_a_session_is_held_until_it_mends_what_it_broke(shop, breaker):
    refusal = breaker.stop().refusal
    assert HELD in refusal and f"$ {CHECK}\n> a.txt" in refusal
    assert shop.plateau_json("checks")[0]["status"] == "fail"
    assert "session s1: held" in shop.plateau("checks").stdout

    breaker.write("a.txt", "mended\n")
    assert shop.plateau_json("checks")[0]["status"] == "stale"
    assert breaker.stop_again().output == {"systemMessage": "Plateau: the standing checks pass"}

    breaker.prompt()
    breaker.write("b.txt", "better\n")
    assert breaker.stop().stdout == ""


@pytest.mark.parametrize(
    "command",
    [
        "awk 'BEGIN { system(\"echo broken >> a.txt\") }' README.md; sh ./none",
        "echo broken > new.txt",
        "echo broken > a.txt && git checkout -qb side && git commit -qam work",
    ],
)
def test_a_change_by_a_command_is_the_sessions_too(shop, command):
    agent = prompted(shop)
    agent.shell(command)
    assert HELD in agent.stop().refusal


def test_a_persons_edit_holds_no_session_and_runs_nothing(shop):
    agent = prompted(shop)
    agent.shell("git status; cat a.txt", meanwhile=lambda: shop.write("a.txt", "broken\n"))
    time.sleep(0.05)
    agent.shell("uname")
    assert agent.stop().stdout == ""
    assert shop.plateau_json("checks")[0]["status"] == "unrun"


def test_an_older_failure_holds_nobody_and_is_told_once(shop):
    shop.write("a.txt", "broken\n")
    agent = prompted(shop)
    agent.write("b.txt", "better\n")
    answer = agent.stop()
    assert not answer.refusal and "fails without this turn's changes too" in answer.message

    agent.prompt()
    agent.write("b.txt", "best\n")
    assert agent.stop().stdout == ""


def test_what_another_branch_brings_is_not_the_turns_work(shop, monkeypatch):
    shop.git("checkout", "-qb", "theirs")
    shop.write("a.txt", "broken\n")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    shop.commit()
    shop.git("checkout", "-q", "main")
    agent = prompted(shop)
    agent.shell("git checkout -q theirs")
    agent.write("b.txt", "better\n")
    assert not agent.stop().refusal


def test_two_sessions_do_not_hold_each_other(shop):
    one, other = prompted(shop, "one"), prompted(shop, "other")
    shop.write(".git/break", "echo broken > a.txt")
    other.shell("uname", meanwhile=lambda: one.shell("sh .git/break"))
    other.write("b.txt", "better\n")
    assert not other.stop().refusal
    assert HELD in one.stop().refusal


@pytest.mark.parametrize("order", [1, -1])
def test_nor_do_they_within_one_file(project, order):
    project.write("cart.py", "top = 1\n\n\nbottom = 1\n")
    standing(project, "! grep broken cart.py")
    one, other = prompted(project, "one"), prompted(project, "other")
    edits = [(one, "top = 1", "top = broken"), (other, "bottom = 1", "bottom = 2")]
    for agent, old, new in edits[::order]:
        agent.replace("cart.py", old, new)
    assert not other.stop().refusal
    assert HELD in one.stop().refusal


def test_two_sessions_share_one_run(project, tmp_path):
    standing(project, f"echo run >> {tmp_path}/runs; sleep 0.5")
    agents = [prompted(project, name) for name in ("one", "other")]
    for agent in agents:
        agent.write(f"{agent.session}.txt", "fine\n")
    with ThreadPoolExecutor() as pool:
        assert [answer.stdout for answer in pool.map(Editor.stop, agents)] == ["", ""]
    assert (tmp_path / "runs").read_text() == "run\n"


def test_it_stalls_as_the_gatekeeper_does_and_then_rests(shop, breaker):
    assert all(breaker.stop().refusal for _ in range(3))
    assert "STALLED" in breaker.stop().message
    assert breaker.stop().stdout == ""
    assert checks_status(shop.root).turns[0].verdict == "ALLOW_STALLED"


def test_the_cap_is_the_one_at_approval(shop, breaker, monkeypatch):
    monkeypatch.setenv("GATEKEEPER_MAX_BLOCKS", "1")
    standing(shop, CHECK)
    monkeypatch.setenv("GATEKEEPER_MAX_BLOCKS", "9")
    assert breaker.stop().refusal
    breaker.write("a.txt", "still broken\n")
    assert "after 1 refused stop" in breaker.stop().message


def test_a_question_waits_and_its_edits_are_judged_with_the_next(shop, breaker):
    asking = {"last_assistant_message": "Shall I keep it?"}
    assert "You ended on a question" in breaker.stop(**asking).refusal
    assert breaker.stop(**asking).stdout == ""
    assert checks_status(shop.root).turns[0].question == "Shall I keep it?"

    breaker.prompt("what does it do?")
    breaker.shell("uname")
    assert breaker.stop().stdout == ""


def test_edits_before_an_interrupt_count_once_it_edits_again(breaker):
    breaker.prompt("also do b")
    breaker.write("b.txt", "better\n")
    assert HELD in breaker.stop().refusal


def test_it_waits_for_a_subagent_and_judges_afterwards(breaker):
    assert breaker.stop(background_tasks=[{"type": "subagent"}]).stdout == ""
    assert breaker.stop(permission_mode="plan").stdout == ""
    breaker.prompt("<task-notification>done")
    assert HELD in breaker.stop().refusal


def test_a_blockers_report_releases_only_its_writer(shop, breaker):
    other = prompted(shop, "other")
    other.write(".plateau/control/BLOCKED.md", "class: EXTERNAL\nThe server is down.\n")
    assert HELD in breaker.stop().refusal
    breaker.write(".plateau/control/BLOCKED.md", "class: AMBIGUITY\nTwo specs disagree.\n")
    assert breaker.stop().message == "Plateau: BLOCKED: AMBIGUITY: Two specs disagree."


def test_a_person_lets_one_stop_pass(shop, breaker):
    assert as_person(shop, "disarm", "--once").returncode == 0
    assert "a person let this stop pass" in breaker.stop().message


def test_the_workers_switch_frees_no_turn_that_has_begun(shop, breaker):
    breaker.env["PLATEAU_HOOKS"] = "off"
    assert HELD in breaker.stop().refusal


def test_it_holds_with_recording_off_and_when_added_in_mid_turn(project):
    project.write(".plateau/config.toml", "[bridge]\nenabled = false\n")
    agent = prompted(project)
    assert not os.path.exists(checks_path(project.root))
    standing(project, "test ! -e broken")
    agent.write("broken", "")
    assert HELD in agent.stop().refusal


def test_a_plans_done_does_not_excuse_a_check(shop, monkeypatch):
    armed(shop, "s1", row("T1", "test -e done.txt"))
    agent = prompted(shop)
    agent.write("a.txt", "broken\n")
    assert HELD not in agent.stop().refusal
    agent.write("done.txt", "yes\n")
    assert HELD in agent.stop().refusal


def test_a_check_that_cannot_run_in_a_copy_is_not_called_an_older_failure(project):
    project.write(".git/check", "test ! -e broken")
    standing(project, f"[ $PWD = $(cat {project.root}/.git/place) ] || exit 127; sh .git/check")
    project.write(".git/place", str(project.root))
    agent = prompted(project)
    agent.write("fine", "")
    assert agent.stop().stdout == ""
    agent.prompt()
    agent.write("broken", "")
    assert HELD in agent.stop().refusal


def test_a_service_that_went_down_since_the_last_pass_holds_nobody(project, tmp_path):
    (service := tmp_path / "up").touch()
    standing(project, f"test -e {service}")
    assert project.plateau("checks", "run").returncode == 0
    service.unlink()
    agent = prompted(project)
    agent.write("a.txt", "fine\n")
    assert not agent.stop().refusal


def test_a_worktree_inherits_the_checks_and_a_clone_does_not(shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    shop.git("clone", "-q", ".", tmp_path / "clone")
    for name, is_held in (("tree", True), ("clone", False)):
        agent = prompted(Project((tmp_path / name).resolve()))
        agent.write("a.txt", "broken\n")
        assert bool(agent.stop().refusal) is is_held
        assert len(agent.project.plateau_json("checks")) == is_held


def test_a_session_that_moves_into_a_worktree_is_held_there(shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    prompted(shop)
    moved = Editor(Project((tmp_path / "tree").resolve()))
    moved.env["CLAUDE_PROJECT_DIR"] = str(shop.root)
    moved.write("a.txt", "broken\n")
    assert HELD in moved.stop().refusal
