import pytest

from plateau_bridge.ingest.importer import catch_up
from tests.support.app import (
    LARGE,
    NOW,
    SMALL,
    look_again,
    make_app,
    press,
    running,
    screen_text,
    see,
    snapshot,
    toasts,
)
from tests.support.ledgers import trial


async def test_the_header_shows_experiments_only_while_they_are_on(project):
    async with running(project.root, LARGE) as pilot:
        assert "holdout" not in screen_text(pilot.app)
        trial(project)
        await look_again(pilot)
        assert "holdout 50%, canary 20%" in screen_text(pilot.app).split("\n")[0]
        await pilot.resize_terminal(50, 24)
        await see(pilot, "2 experiments", seconds=10)


async def test_the_answer_comes_first_and_follows_the_ledger(project, request):
    async with running(project.root) as pilot:
        await press(pilot, "L")
        assert "Not enough data" in screen_text(pilot.app).split("\n")[2]
        request.getfixturevalue("worked")
        catch_up(project.root)
        await look_again(pilot)
        assert "went back 2 times" in screen_text(pilot.app)
        trial(project)
        await look_again(pilot)
        assert "Yes: with the index" in screen_text(pilot.app)
        await press(pilot, "m")
        assert "Not yet" in screen_text(pilot.app)


async def test_a_promotion_is_confirmed_with_its_diff(project):
    trial(project)
    async with running(project.root, LARGE) as pilot:
        await press(pilot, "L", "l")
        assert "+tau_turns = 6" in screen_text(pilot.app)
        await press(pilot, "n")
        assert "3.0" in project.read("bridge.toml")
        await press(pilot, "l", "y")
        assert "3.1" in project.read("bridge.toml")
        await press(pilot, "l")
        assert "nothing to judge" in toasts(pilot.app)[-1]


async def test_fit_and_propose_have_keys(project, worked):
    trial(project)
    async with running(project.root) as pilot:
        await press(pilot, "L", "f")
        assert "Wrote 2 cells" in screen_text(pilot.app)
        await press(pilot, "escape", "p")
        assert "In 1 compaction" in screen_text(pilot.app)


async def test_bad_settings_and_a_bad_ledger_are_shown_with_their_place(project):
    project.write("bridge.toml", "[lab]\nholdout_rate = 7\n")
    project.write(".plateau/lab/team.json", "{\n")
    async with running(project.root, LARGE) as pilot:
        await press(pilot, "!")
        assert "bridge.toml:2" in screen_text(pilot.app)
        await press(pilot, "escape", "L")
        assert ".plateau/lab/team.json:2: not valid JSON" in screen_text(pilot.app)


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("full", [False, True], ids=["empty", "full"])
def test_lab_snapshot(snap_compare, project, size, full):
    if full:
        trial(project)
    assert snapshot(snap_compare, make_app(project.root, now=NOW), size, "L")
