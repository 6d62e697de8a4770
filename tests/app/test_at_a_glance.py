"""What a person meets in the first minutes: the footer, fast typing, the mouse, others' runs."""

import asyncio
import subprocess
import sys
import threading

import pytest
from textual import events

from plateau_bridge.ingest.importer import catch_up
from plateau_core.errors import Problem
from plateau_core.gates.running import running_command
from plateau_core.signal.store import add_fact, set_goal
from plateau_core.tasks.verify import verify
from plateau_tui.screens.receipts.pane import ReceiptsPane
from tests.support.app import LARGE, place_of, press, running, screen_text, see, settle, until
from tests.support.plans import approved, row, write_plan
from tests.support.transcripts import Transcript


def record_calls(project, count):
    transcript = Transcript(project.root)
    transcript.prompt("look around")
    for number in range(count):
        transcript.bash(f"echo {number}", str(number))
    catch_up(project.root)


async def test_the_footer_is_the_same_in_every_pane(project):
    write_plan(project, row("T1", "true"))
    record_calls(project, 3)
    async with running(project.root) as pilot:
        footer = screen_text(pilot.app).splitlines()[-1]
        assert "a approve" in footer and "h handoff" in footer
        await press(pilot, "3")
        *_, lower_edge, footer_now = screen_text(pilot.app).splitlines()
        assert footer_now == footer
        assert "enter open" in lower_edge


@pytest.mark.parametrize("width", [80, 90, 100])
async def test_the_daily_keys_are_the_last_to_leave_the_footer(project, width):
    approved(project, row("T1", "true"))
    async with running(project.root, (width, 24)) as pilot:
        footer = screen_text(pilot.app).splitlines()[-1]
    for hint in ("v verify", "A arm", "d diff", "h handoff", "B board", "/ find", "? help"):
        assert hint in footer


async def test_enter_opens_a_new_need(project):
    write_plan(project, row("T1", "true"), row("T2", "false"))
    async with running(project.root) as pilot:
        assert screen_text(pilot.app).splitlines()[1].endswith("enter open")
        await press(pilot, "enter")
        await see(pilot, "to approve")
        assert not pilot.app.main.current.zoomed


@pytest.mark.parametrize("key", ["j", "2"])
async def test_enter_belongs_to_the_pane_once_the_person_has_moved(project, key):
    write_plan(project, row("T1", "true"), row("T2", "false"))
    set_goal(project.root, "ship it")
    async with running(project.root) as pilot:
        await press(pilot, key)
        assert screen_text(pilot.app).splitlines()[1].endswith("n open")
        await press(pilot, "enter")
        assert pilot.app.screen is pilot.app.main and pilot.app.main.current.zoomed


async def test_a_narrow_row_keeps_the_name_of_the_file_that_changed(project):
    project.write("src/shop/billing/money.py", "one")
    add_fact(project.root, "amounts are cents", "src/shop/billing/money.py")
    project.write("src/shop/billing/money.py", "two")
    async with running(project.root) as pilot:
        await see(pilot, "✘ amounts are cents money.py changed")
        await press(pilot, "2", "z")
        await see(pilot, "  src/shop/billing/money.py changed")


async def test_a_key_typed_straight_after_a_pane_number_reaches_that_pane(project):
    record_calls(project, 3)
    async with running(project.root) as pilot:
        for key in "3f":
            pilot.app.post_message(events.Key(key, key))
        await until(pilot, lambda: ReceiptsPane.of(pilot.app).asked.failures)


async def test_digits_can_be_searched_for(project):
    record_calls(project, 3)
    async with running(project.root) as pilot:
        await press(pilot, "/", "2")
        assert ReceiptsPane.of(pilot.app).asked.words == "2"


async def test_the_mouse_picks_scrolls_and_presses_keys(project):
    record_calls(project, 30)
    async with running(project.root) as pilot:
        app, receipts = pilot.app, ReceiptsPane.of(pilot.app)
        await press(pilot, "3", "l", "1")
        await pilot.click(offset=place_of(app, "echo 27"))
        await settle(pilot)
        assert app.main.current is receipts
        assert receipts.text_to_copy() == "echo 27"

        receipts.list.post_message(events.MouseScrollUp(None, 1, 1, 0, 0, 0, False, False, False))
        await until(pilot, lambda: receipts.text_to_copy() == "echo 26")

        await pilot.click(offset=place_of(app, "? help"))
        await see(pilot, "Every day")


async def test_the_help_opens_on_the_daily_keys_and_keeps_the_lab_apart(project):
    async with running(project.root) as pilot:
        await press(pilot, "?")
        first_screen = screen_text(pilot.app)
    assert first_screen.index("Every day") < first_screen.index("Holding an agent to a plan")
    for words in ("diff", "handoff", "board", "standing", "hooks", "Approve"):
        assert words in first_screen
    assert "the lab" not in first_screen.lower() and "shared memory" not in first_screen

    verbs = project.plateau("--help").stdout
    assert verbs.index("Every day") < verbs.index(" handoff ") < verbs.index("The lab")
    assert verbs.index("The lab") < min(map(verbs.index, (" seal ", " sync ", " learn ")))


async def test_moving_redraws_every_row_whose_lighting_changes(project):
    record_calls(project, 5)
    async with running(project.root, LARGE) as pilot:
        await press(pilot, "3", "l", *"kkkkk")
        drawn = screen_text(pilot.app)
        ReceiptsPane.of(pilot.app).list.refresh()
        await pilot.pause()
        assert screen_text(pilot.app) == drawn
        assert drawn.count("↓") == 5


async def test_a_long_path_stays_beside_its_glyph(project):
    async with running(project.root) as pilot:
        pilot.app.main.pane("signal").show_problems([Problem("folder/" * 7 + "a.json", "is torn")])
        await see(pilot, "/folder/a.json:")
        assert "▲ …" in screen_text(pilot.app) and "is torn" in screen_text(pilot.app)


async def test_a_gate_that_another_process_runs_shows_its_output_without_secrets(project):
    secret = "ghp_" + "a1B2" * 9
    project.write("talk.sh", f"echo half way; echo {secret}; exec sleep 120\n")
    task, cancel = approved(project, row("T1", "sh talk.sh")), threading.Event()
    run = asyncio.create_task(asyncio.to_thread(verify, task, cancel=cancel))
    try:
        async with running(project.root, watch=True) as pilot:
            await see(pilot, "half way")
            assert secret not in running_command(task.record_path())[2]
    finally:
        cancel.set()
        await run


def test_the_first_frame_does_not_load_what_it_does_not_show():
    code = "import sys, plateau_tui.app, plateau_tui.registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    late = {
        "plateau_bridge.handoff.story",
        "plateau_bridge.sessions.attention",
        "plateau_core.agency.runs",
        "plateau_core.checks.approval",
        "plateau_core.checks.turns",
        "plateau_core.content.scanner",
        "plateau_core.plan.parser",
        "plateau_core.protected.recipes",
        "plateau_core.tasks.status",
        "plateau_tui.screens.receipts.graph_list",
    }
    assert late.intersection(loaded) == set()
