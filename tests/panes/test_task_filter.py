from tests.support.app import press, running, screen_text
from tests.support.plangate import write_task


async def test_a_filter_that_matches_nothing_shows_no_details(project):
    write_task(project)
    async with running(project.root) as pilot:
        await press(pilot, "t", "/", "9", "z")
        assert "TASK-0042" not in screen_text(pilot.app)
        await press(pilot, "backspace", "backspace")
        assert screen_text(pilot.app).count("TASK-0042") > 1
