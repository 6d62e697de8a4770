from pathlib import Path

import pytest

from plateau_core.errors import PlateauError
from tests.support.app import (
    LARGE,
    NOW,
    SMALL,
    make_app,
    press,
    running,
    screen_text,
    see,
    snapshot,
    toasts,
    type_text,
)
from tests.support.ring import promoted, synced, worked


@pytest.fixture
def full(ada, bob):
    promoted(ada, "use tabs in the export file", now=NOW - 7200, files=["export.py"])
    promoted(ada, "prices are whole cents, [b]never[/b] floats", now=NOW - 9000)
    promoted(ada, "the README is the manual", now=NOW - 9900, files=["README.md"])
    promoted(bob, "use commas in the export file", now=NOW - 3600)
    synced(ada, NOW - 600), synced(bob, NOW - 300)
    worked(bob)
    return bob


async def test_a_contradiction_needs_you_until_it_is_settled(full):
    async with running(full.root, now=NOW) as pilot:
        await see(pilot, "2 shared entries disagree")
        await press(pilot, "M")
        await see(pilot, "Ada: use tabs in the export file")
        assert "[b]never[/b]" in screen_text(pilot.app)
        await press(pilot, "enter", "t")
        await see(pilot, "Ada · overruled")
        await press(pilot, "escape")
        assert "disagree" not in screen_text(pilot.app)


async def test_promote_then_a_first_sync_with_its_dry_run(team):
    ada = team.member("Ada", vouched=False)
    worked(ada)
    async with running(ada.root) as pilot:
        await press(pilot, "M", "j", "p", "ctrl+s")
        await see(pilot, "The next sync sends it")
        await press(pilot, "y", "s")
        await see(pilot, "Sends 1 ledger row, 1 entry")
        await press(pilot, "r")
        await see(pilot, '"receipts": 9')
        await press(pilot, "escape", "escape")
        assert team.everything() == ""
        await press(pilot, "s", "y")
        await see(pilot, "you · unchanged")
        assert "csv module" in team.everything()
        await press(pilot, "g", "x", "y")
        await see(pilot, "0 entries")


async def test_a_refused_entry_returns_to_the_form_with_its_text(ada):
    async with running(ada.root) as pilot:
        await press(pilot, "M", "n")
        await type_text(pilot, "the export is done")
        await press(pilot, "ctrl+s")
        await see(pilot, "needs a passed gate")
        assert "the export is done" in screen_text(pilot.app)


async def test_without_a_person_nothing_is_promoted_or_first_synced(team):
    def nobody():
        raise PlateauError("only a person may do this")

    ada = team.member("Ada", vouched=False)
    async with running(ada.root, presence=nobody) as pilot:
        await press(pilot, "M", "n", "s")
        assert toasts(pilot.app) == ["only a person may do this"] * 2


async def test_the_filter_narrows_and_escape_clears_it(full):
    async with running(full.root, now=NOW) as pilot:
        await press(pilot, "M", "/", *"cents", "enter")
        assert "candidate " not in screen_text(pilot.app) and not toasts(pilot.app)
        await press(pilot, "escape")
        await see(pilot, "run make fixtures")


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "140x40"])
def test_snapshot_when_empty(snap_compare, project, size):
    assert snapshot(snap_compare, make_app(project.root, now=NOW), size, "M")


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "140x40"])
def test_snapshot_when_full(snap_compare, full, size):
    # With the ring off again, no temporary path is on the screen.
    Path(full.root, ".plateau/config.toml").unlink()
    assert snapshot(snap_compare, make_app(full.root, now=NOW), size, "M")
