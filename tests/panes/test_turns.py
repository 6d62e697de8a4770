"""A session with no plan, as the Receipts and Gates panes show it."""

from plateau_tui.screens.receipts.pane import ReceiptsPane
from tests.support.app import look_again, press, running, screen_text
from tests.support.hooks import Agent
from tests.support.transcripts import Transcript


def row_with(pilot, words):
    return next(row for row in screen_text(pilot.app).split("\n") if words in row)


async def test_turns_unfold_and_gates_shows_the_checks_that_were_seen(project):
    log = Transcript(project.root, model="claude-haiku-4-5")
    log.prompt("Fix the tax")
    log.bash("pytest -q", "3 passed in 0.1s")
    for _ in range(3):
        log.edit("tax.py")
    log.say("Done. It rounds half up.")
    async with running(project.root) as pilot:
        await press(pilot, "3")
        assert "Done. It rounds" in row_with(pilot, "↳")
        assert "1 file · ✔1 · edited since" in row_with(pilot, "1 file")
        assert "1 turn · ~$0.01 est." in row_with(pilot, "3 Receipts")
        assert "run by the agent" in row_with(pilot, "1 Gates")
        assert "edited since" in row_with(pilot, "◌ pytest -q")
        assert screen_text(pilot.app).count("said “done”") == 1
        assert "Ask it to run the tests" in screen_text(pilot.app)
        assert "Nothing needs you" in screen_text(pilot.app)

        await press(pilot, "enter")
        assert "×3" in row_with(pilot, "edit tax.py")
        await press(pilot, "j", "enter")
        assert "why r1" in screen_text(pilot.app)
        await press(pilot, "escape", "left")
        assert "edit tax.py" not in screen_text(pilot.app)

        log.prompt("Check it")
        log.bash("pytest -q", "3 passed in 0.1s")
        await look_again(pilot)
        assert ReceiptsPane.of(pilot.app).turns.selected.turn.text == "Check it"
        assert "said “done”" not in screen_text(pilot.app)
        assert "passed" in row_with(pilot, "✔ pytest -q")


async def test_only_the_last_edit_of_a_file_can_be_stale_and_empty_gates_takes_a_line(project):
    for number in (1, 2):
        path = project.write("tax.py", f"x = {number}\n")
        call = {"tool_name": "Write", "tool_input": {"file_path": str(path)}}
        Agent(project).send("PostToolUse", tool_response={}, tool_use_id=f"t{number}", **call)
    project.write("tax.py", "x = 3\n")
    async with running(project.root) as pilot:
        await press(pilot, "3", "l")
        assert "stale" not in row_with(pilot, "r1 edit")
        assert "stale" in row_with(pilot, "r2 edit")
        assert pilot.app.main.pane("gates").outer_size.height == 1
