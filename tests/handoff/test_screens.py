import json
import os
import time

import pytest

from plateau_bridge.handoff.stage import read_staging
from plateau_bridge.install.register import hooks_installed, install_hooks
from plateau_core.presence import Presence, prove_presence
from plateau_core.tasks.actions import arm
from plateau_core.tasks.task import current_task
from plateau_tui.widgets.text import text
from plateau_tui.widgets.wrapping import wrapped
from tests.support.app import (
    LARGE,
    look_again,
    press,
    running,
    screen_text,
    see,
    toasts,
    type_text,
)
from tests.support.handoffs import GOAL, NEXT, half_done
from tests.support.hooks import Agent
from tests.support.plangate import write_task
from tests.support.transcripts import Transcript

STATE = ".plateau/control/current-state.md"
HOST = {"CLAUDE_PID": str(os.getpid())}


@pytest.fixture
def work(project):
    install_hooks(project.root)
    return half_done(project)


@pytest.mark.parametrize("width", [10, 23, 60])
def test_wrapping_loses_nothing_and_fills_rows_with_japanese(width):
    words = "goal: 注文を CSV に書き出せるようにする（引用符つき）。 " * 3 + "x" * 70
    rows = wrapped(text(words), width)
    assert "".join(row.plain for row in rows).replace(" ", "") == words.replace(" ", "")
    assert width - 6 <= rows[0].cell_length <= max(row.cell_length for row in rows) <= width


async def test_the_loop_is_four_keys_and_clear(work):
    async with running(work.root) as pilot:
        await press(pilot, "c")
        assert NEXT in screen_text(pilot.app) and "state, not code" in screen_text(pilot.app)
        await press(pilot, "enter")
        assert f"+- {NEXT} (asserted)" in screen_text(pilot.app)
        assert not (work.root / STATE).exists()
        await press(pilot, "enter")
        await see(pilot, "in place of 142k")
        shown = pilot.app.screen.handoff.text
        await press(pilot, "s")
        await see(pilot, "handoff staged: type /clear in session s1")
        assert toasts(pilot.app) == []
        Agent(work.project, "s1", HOST).end("clear")
        assert Agent(work.project, "s2", HOST).start("clear").context.startswith(shown)
        await look_again(pilot)
        assert "Session s2 took the handoff" in toasts(pilot.app)[-1]


async def test_what_is_typed_survives_an_edit_made_meanwhile(project):
    async with running(project.root) as pilot:
        await press(pilot, "c")
        await type_text(pilot, "read [b]the[/] logs")
        await press(pilot, "shift+tab")
        await type_text(pilot, "find the leak")
        await press(pilot, "enter")
        project.write(STATE, "# mine\n\n## Notes\n\nkeep this\n")
        await press(pilot, "s")
        assert "edited while" in screen_text(pilot.app)
        await press(pilot, "enter", "s")
    assert "keep this" in project.read(STATE) and "read [b]the[/] logs" in project.read(STATE)
    assert json.loads(project.read(".plateau/signal.json"))["open_goals"] == ["find the leak"]


async def test_with_nothing_to_draft_from_the_form_offers_the_last_request(project):
    transcript = Transcript(project.root, "s1")
    transcript.prompt("fix the export")
    transcript.prompt("now quote the commas too")
    assert project.plateau("checkpoint", "--dry-run").returncode == 1
    async with running(project.root) as pilot:
        await press(pilot, "c")
        assert "only the last request" in screen_text(pilot.app)
        await press(pilot, "enter", "enter")
        assert "finish what is left of: now quote the commas too" in pilot.app.screen.handoff.text


async def test_the_form_questions_a_next_action_that_the_work_has_moved_past(work, project):
    work.checkpoint()
    project.write("export.py", "import csv\n")
    async with running(project.root) as pilot:
        await press(pilot, "c")
        assert "is it still next?" in screen_text(pilot.app)


async def test_h_and_s_hand_on_a_session_with_no_plan_and_no_checkpoint(project):
    install_hooks(project.root)
    transcript = Transcript(project.root, "s1")
    transcript.prompt("fix the export of orders")
    transcript.say("It drops the header. Shall I add it?")
    async with running(project.root) as pilot:
        assert "fix the export of" in screen_text(pilot.app).splitlines()[0]
        await press(pilot, "h")
        shown = screen_text(pilot.app)
        assert 'goal: "fix the export of orders"' in shown and "asserted" not in shown
        await press(pilot, "s")
    Agent(project, "s1", HOST).end("clear")
    assert "Shall I add it?" in Agent(project, "s2", HOST).start("clear").context


async def test_the_header_names_an_armed_session_that_the_panes_do_not_follow(work):
    arm(work.task, "s1", Presence("test"))
    Transcript(work.root, "s2").prompt("a side question")
    async with running(work.root) as pilot:
        await see(pilot, "▸ a side question")
        assert "armed   on “please get the" in screen_text(pilot.app).splitlines()[0]


async def test_lines_are_dropped_restored_and_checked_again_live(work):
    async with running(work.root, LARGE) as pilot:
        await press(pilot, "h", "d", "d")
        assert GOAL not in screen_text(pilot.app) and NEXT not in screen_text(pilot.app)
        await press(pilot, "u")
        work.project.write("config.py", "changed")
        await look_again(pilot)
        await see(pilot, "◌ fact: the separator is a comma (config.py changed)")
        await press(pilot, "s")
    staged = read_staging(work.root).handoff.text
    assert GOAL not in staged and NEXT in staged


async def test_editing_scans_for_secrets_and_copying_names_its_route(work, monkeypatch, tmp_path):
    secret = "ghp_" + "a1" * 18
    editor = tmp_path / "editor"
    editor.write_text(f'#!/bin/sh\necho "note: the key is {secret}" >> "$1"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("EDITOR", str(editor))
    monkeypatch.setattr("plateau_tui.runtime.clipboard.copy_with_program", lambda text: None)
    async with running(work.root, LARGE) as pilot:
        await press(pilot, "h", "e")
        await see(pilot, "■ note: the key is [redacted]")
        await press(pilot, "y")
        (saved,) = work.root.glob(".plateau/handoff/*.txt")
        assert saved.read_text().strip() == pilot.app.clipboard == pilot.app.screen.handoff.text
        assert "OSC 52" in toasts(pilot.app)[-1] and saved.name in toasts(pilot.app)[-1]


async def test_an_older_handoff_opens_with_its_drift_and_can_be_compared(work):
    Agent(work.project).end()
    work.project.write("export.py", "")
    async with running(work.root, LARGE) as pilot:
        await press(pilot, "h", "p")
        assert "-gate T1 pass" in screen_text(pilot.app)
        await press(pilot, "escape", "o", "enter")
        await see(pilot, "was: gate T1 pass")


async def test_staging_needs_a_person_offers_hooks_and_can_be_withdrawn(project, monkeypatch):
    half_done(project)
    monkeypatch.setenv("CLAUDECODE", "1")
    async with running(project.root, presence=prove_presence) as pilot:
        await press(pilot, "h", "s")
        assert "only a person" in toasts(pilot.app)[-1] and read_staging(project.root) is None
    async with running(project.root) as pilot:
        await press(pilot, "h", "s", "y")
        assert hooks_installed(project.root) and read_staging(project.root).is_waiting(time.time())
        await press(pilot, "h", "W")
        assert read_staging(project.root) is None


async def test_a_due_checkpoint_needs_you_and_opens_the_form(work):
    work.checkpoint()
    work.transcript.model = "claude-other"
    work.transcript.say("hello")
    async with running(work.root, LARGE) as pilot:
        await press(pilot, "n")
        await see(pilot, "checkpoint required: the model changed")
        await press(pilot, "j", "enter")
        assert "is required: the model changed" in screen_text(pilot.app)


async def test_with_no_plan_a_filling_context_offers_the_handoff(project):
    transcript = Transcript(project.root, "s1")
    transcript.prompt("Add a CSV export of the orders.")
    transcript.say("working", tokens=160_000)
    transcript.compact()
    for tokens in (110_000, 120_000, 130_000):
        transcript.say("working", tokens=tokens)
    async with running(project.root) as pilot:
        await see(pilot, "time to hand off: about 3 steps")
        await press(pilot, "n")
        await see(pilot, 'goal: "Add a CSV export')


async def test_resume_names_what_is_stale_and_enter_does_not_launch(work):
    work.checkpoint()
    work.project.write("export.py", "")
    async with running(work.root) as pilot:
        await press(pilot, "r", "enter")
        shown = screen_text(pilot.app)
        assert "Not resumable" in shown and "files have changed" in shown and "L0" in shown
        await press(pilot, "c")
        assert "─ Checkpoint ─" in screen_text(pilot.app)


async def test_an_empty_task_list_says_what_fills_it_and_then_fills(project):
    async with running(project.root) as pilot:
        await press(pilot, "t", "enter")
        assert "No tasks yet" in screen_text(pilot.app)
        write_task(project)
        await look_again(pilot)
        await see(pilot, "TASK-0042")
        await press(pilot, "enter")
        assert pilot.app.scope.task_id == "TASK-0042"


async def test_a_task_is_filtered_picked_and_briefed(project):
    folder = write_task(project)
    write_task(project, "TASK-0043", approved=False)
    async with running(project.root) as pilot:
        await press(pilot, "t", "/", *"0042")
        assert "TASK-0043" not in screen_text(pilot.app)
        assert "contradiction  current-state.md:4 says" in screen_text(pilot.app)
        await press(pilot, "enter")
        assert current_task(project.root).id == pilot.app.scope.task_id == "TASK-0042"
        await press(pilot, "h", "f", "j", "enter", "j", "enter", "w", "y")
    assert "T-3: テストを足す" in (folder / "dispatch/task-003-brief.md").read_text()


async def test_a_plangate_plan_is_shown_before_it_is_approved(project):
    write_task(project, plan="# Plan\n\n## Goal\nship the export\n")
    async with running(project.root) as pilot:
        await press(pilot, "a")
        shown = screen_text(pilot.app)
        assert "## Goal" in shown and "this replaces: APPROVED" in shown
