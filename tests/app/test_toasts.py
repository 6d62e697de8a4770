"""A toast takes room from the panes, and gives it back."""

from tests.support.app import SMALL, make_app, press, screen_text, see, settle, until


async def test_toasts_that_a_dialog_cleared_leave_no_gap(project):
    async with make_app(project.root).run_test(size=SMALL, notifications=True) as pilot:
        await settle(pilot)
        app, before = pilot.app, screen_text(pilot.app)
        for words in ("the first", "the second"):
            app.tell(words)
        await see(pilot, "the second")
        await press(pilot, "?", "escape")
        app.tell("the third")
        await see(pilot, "the third")
        await pilot.click("Toast")
        await until(pilot, lambda: screen_text(app) == before)
