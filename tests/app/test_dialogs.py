"""What every dialog owes its reader: nothing hidden, nothing said twice, and findable by name."""

import pytest

from plateau_core.signal.store import set_goal
from plateau_tui.registry import FEATURES
from plateau_tui.runtime.cockpit import MAIN
from plateau_tui.widgets.text import text
from plateau_tui.widgets.wrapping import hanging
from tests.support.app import press, running, screen_text, toasts
from tests.support.handoffs import half_done
from tests.support.plans import approved, row, write_plan

NARROW = (60, 24)


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("▲ one two three", ["▲ one two", "  three"]),
        ("▲ a/long/path/to", ["▲ a/long/pat", "  h/to"]),
        ("  $ make all now", ["  $ make all", "    now"]),
        ("+  added to a file", ["+  added to", "   a file"]),
        ("plain words go on", ["plain words", "go on"]),
        ("a\n\nb", ["a", "", "b"]),
    ],
)
def test_a_long_line_goes_on_under_its_own_words(line, rows):
    assert hanging(text(line), 12).plain.split("\n") == rows


@pytest.mark.parametrize("width", [2, 3, 12])
@pytest.mark.parametrize("line", [" " * 40, " " * 40 + "x", "+" + "注文" * 20, "$ " + "x" * 40])
def test_wrapping_loses_nothing(line, width):
    assert "".join(hanging(text(line), width).plain.split()) == "".join(line.split())


async def test_a_long_command_cannot_pass_for_the_next_row(project):
    write_plan(project, row("T1", f"grep {'x' * 44} T2 harmless; touch owned"))
    async with running(project.root, NARROW) as pilot:
        await press(pilot, "a")
        assert "│     harmless; touch owned" in screen_text(pilot.app)


async def test_a_bad_row_is_named_once(project):
    write_plan(project, row("T1", "false"), row("T1", "false"))
    async with running(project.root) as pilot:
        await press(pilot, "a")
        assert screen_text(pilot.app).count("duplicate id") == 1


async def test_a_choice_stays_with_its_mark(project):
    async with running(project.root, NARROW) as pilot:
        await press(pilot, "b")
        assert "○ AMBIGUITY  ○ EXTERNAL" in screen_text(pilot.app)


async def test_an_earlier_toast_does_not_cover_a_dialog(project):
    async with running(project.root) as pilot:
        pilot.app.tell("old news", seconds=600)
        await press(pilot, "j")
        assert toasts(pilot.app) == ["old news"]
        await press(pilot, "?")
        assert toasts(pilot.app) == []


async def test_unblocking_says_why_a_report_does_not_count(project):
    approved(project, row("T1", "false"))
    project.write(".plateau/control/BLOCKED.md", "Which currency?\n")
    async with running(project.root) as pilot:
        await press(pilot, "u")
        assert "has no `class:` line" in toasts(pilot.app)[-1]


async def test_the_key_that_the_empty_signal_shows_works_from_any_pane(project):
    async with running(project.root) as pilot:
        await press(pilot, ":", *"add a goal")
        assert screen_text(pilot.app).count("Add a goal") == 1
        await press(pilot, "escape", "+")
        assert "Add to the signal" in screen_text(pilot.app)


async def test_the_list_of_tasks_has_the_state_and_the_signals_goal(project):
    approved(project, row("T1", "false"))
    set_goal(project.root, "ship it")
    async with running(project.root) as pilot:
        await press(pilot, "t")
        (listed,) = (each for each in screen_text(pilot.app).split("\n") if "● control" in each)
        assert "EXECUTE" in listed and "ship it" in listed


async def test_a_failed_check_is_never_below_the_fold(project):
    project.write("bridge.toml", "[gate\n")
    async with running(project.root, NARROW) as pilot:
        await press(pilot, ":", *"doctor", "enter")
        shown = screen_text(pilot.app)
        assert shown.index("FAIL settings") < shown.index("PASS")


async def test_a_saved_handoff_that_cannot_be_read_is_named_above_the_others(project):
    half_done(project)
    async with running(project.root) as pilot:
        await press(pilot, "h", "y")
        project.write(".plateau/handoff/torn.json", "{")
        await press(pilot, "o")
        assert "Saved handoffs" in screen_text(pilot.app) and "torn.json" in screen_text(pilot.app)


def test_the_palette_finds_a_key_by_the_word_that_the_footer_gives_it():
    shown = [action for action in FEATURES.actions_at([MAIN]) if action.footer]
    assert [a.id for a in shown if a.label.split()[0].lower() not in a.help.lower()] == []
