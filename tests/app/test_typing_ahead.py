"""Keys that arrive together, as over a slow link, do what they would do one by one."""

from textual import events

from plateau_tui.screens.gates.pane import GatesPane
from plateau_tui.screens.receipts.pane import ReceiptsPane
from tests.support.app import running, see, settle, until
from tests.support.plans import approved, row
from tests.support.sessions import export_session


def burst(pilot, *keys):
    for key in keys:
        pilot.app.post_message(events.Key(key, key if len(key) == 1 else None))


async def test_words_after_a_slash_are_searched_for_and_not_run(project):
    export_session(project)
    async with running(project.root) as pilot:
        burst(pilot, *"/pytest", "enter", "z")
        await until(pilot, lambda: ReceiptsPane.of(pilot.app).asked.words == "pytest")
        await see(pilot, "2 of 7")
        assert ReceiptsPane.of(pilot.app).zoomed


async def test_words_after_a_colon_choose_a_command(project):
    async with running(project.root) as pilot:
        theme = pilot.app.theme
        burst(pilot, *":light", "enter")
        await until(pilot, lambda: pilot.app.theme != theme)
        assert pilot.app.screen is pilot.app.main


async def test_an_action_applies_to_the_row_that_was_just_moved_to(project):
    approved(project, row("T1", "false"), row("T2", "test -f README.md"))
    async with running(project.root) as pilot:
        burst(pilot, *"jv")
        await see(pilot, "Gates 1/2")
        await settle(pilot)
        assert [gate.state.value for gate in GatesPane.of(pilot.app).view.gates] == [
            "unrun",
            "pass",
        ]
