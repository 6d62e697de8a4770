"""Everything that the mouse does."""

from textual import events

from plateau_tui.screens.context.pane import ContextPane
from plateau_tui.screens.gates.pane import GatesPane
from plateau_tui.screens.receipts.pane import ReceiptsPane
from tests.app.scenes import at_work, unapproved
from tests.support.app import LARGE, place_of, press, running, screen_text, see, settle, until
from tests.support.plans import approved, row
from tests.support.sessions import export_session, long_session


async def click_on(pilot, words, times=1):
    await pilot.click(offset=place_of(pilot.app, words), times=times)
    await settle(pilot)


async def turn_wheel(pilot, over, notches):
    kind = events.MouseScrollDown if notches > 0 else events.MouseScrollUp
    x, y = place_of(pilot.app, over)
    for _ in range(abs(notches)):
        pilot.app.post_message(kind(None, x, y, 0, 0, 0, False, False, False))
        await settle(pilot)


async def test_it_picks_panes_and_rows_and_presses_hints(project):
    approved(project, row("T1", "false"), row("T2", "test -f README.md"))
    async with running(project.root) as pilot:
        await click_on(pilot, "Nothing asked yet")
        assert pilot.app.main.current.place == "signal"
        await click_on(pilot, "T2")
        await click_on(pilot, "v verify")
        await see(pilot, "Gates 1/2")


async def test_a_tab_picks_its_pane(project):
    async with running(project.root, (60, 24)) as pilot:
        await click_on(pilot, "2 Signal")
        assert "Nothing asked yet" in screen_text(pilot.app)


async def test_a_double_click_opens_a_row_and_the_footer_backs_out(project):
    at_work(project)
    async with running(project.root) as pilot:
        await click_on(pilot, "quote commas", times=2)
        gates = GatesPane.of(pilot.app)
        assert gates.zoomed and gates.selected_gate.row.id == "T3"
        await click_on(pilot, "esc back")
        assert not gates.zoomed


async def test_the_keys_still_move_after_a_click_on_anything_else(project):
    at_work(project)
    async with running(project.root, LARGE) as pilot:
        for cursor, words in enumerate(("$ grep", "1 Gates", "plateau"), 1):
            await click_on(pilot, words)
            await press(pilot, "j")
            assert GatesPane.of(pilot.app).list.cursor == cursor


async def test_the_header_and_the_needs_line_open_what_they_name(project):
    unapproved(project)
    async with running(project.root, LARGE) as pilot:
        for words in ("plan unapproved", "Needs you"):
            await click_on(pilot, words)
            await see(pilot, "to approve")
            await click_on(pilot, "esc cancel")
            assert pilot.app.screen is pilot.app.main


async def test_a_dialog_keeps_its_typing_after_a_click_on_its_text(project):
    unapproved(project)
    async with running(project.root, LARGE) as pilot:
        await press(pilot, "a")
        await click_on(pilot, "$ grep -q writer")
        await press(pilot, *pilot.app.screen.code)
        await click_on(pilot, "enter approve")
        await until(pilot, lambda: GatesPane.of(pilot.app).view.runnable)


async def test_the_wheel_walks_the_receipts_and_follows_again_at_the_end(project):
    long_session(project, 200)
    async with running(project.root) as pilot:
        pane = ReceiptsPane.of(pilot.app)
        await press(pilot, "3", "l", "1")
        await turn_wheel(pilot, "call-199.", -24)
        assert "call-200." not in screen_text(pilot.app) and pane.asked.anchor is not None
        await turn_wheel(pilot, "echo call-", 24)
        assert "call-200." in screen_text(pilot.app) and pane.asked.anchor is None


async def test_the_wheel_scrolls_a_long_plan(project):
    approved(project, *(row(f"T{number}", "false") for number in range(1, 41)))
    async with running(project.root) as pilot:
        await turn_wheel(pilot, "T2 ", 20)
        await see(pilot, "T40")
        await click_on(pilot, "T40")
        assert GatesPane.of(pilot.app).selected_gate.row.id == "T40"


async def test_a_click_on_the_plot_picks_the_nearest_large_step(project):
    export_session(project)
    async with running(project.root, LARGE) as pilot:
        pane = ContextPane.of(pilot.app)
        plot, steps = pane.figures[0].plot, [jump.position for jump in pane.curve.largest]
        for column, step in ((plot.size.width - 1, max(steps)), (0, min(steps))):
            await pilot.click(plot, offset=(column, 2))
            await settle(pilot)
            assert plot.chart.cursor == step


async def test_a_double_click_chooses_in_a_picker(project):
    async with running(project.root, LARGE) as pilot:
        theme = pilot.app.theme
        await press(pilot, ":", *"dark")
        await click_on(pilot, "light", times=2)
        assert pilot.app.screen is pilot.app.main and pilot.app.theme != theme
