"""What makes the first frame quick must not change what is shown."""

import subprocess
import sys

import psutil

from bench.fixtures import fill_store, session_name, write_transcript
from plateau_bridge.ingest.importer import Importer, catch_up
from plateau_bridge.model import price_list
from plateau_bridge.sessions.turns import all_turns, last_turns
from plateau_bridge.store.connection import reading
from plateau_tui.screens.receipts import turns_view
from tests.support.app import running, see
from tests.support.plans import approved, row
from tests.support.store import stored
from tests.support.waiting import wait_for

AHEAD = """
import os, sys, time
from pathlib import Path
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_tui.runtime.head_start import TASK, HeadStart, start_ahead

os.cpu_count, root = lambda: 2, Path(sys.argv[1])
assert start_ahead(root, None)[TASK].result() == task_status(current_task(root, None))
assert HeadStart(lambda: 1 / 0).result() is None
slow = HeadStart(lambda: time.sleep(600))
slow.stop()
assert slow.result() is None
"""
DATACLASSES = """
import inspect
from dataclasses import FrozenInstanceError, dataclass, field, replace
from plateau_tui.runtime.lazy_dataclasses import compile_dataclasses_lazily

compile_dataclasses_lazily()

@dataclass(frozen=True, order=True)
class Row:
    id: int
    notes: tuple = field(default_factory=tuple)

class Step(Row):
    def __init__(self):
        super().__init__(0)

@dataclass(slots=True)
class Cell:
    text: str = ""

assert Step().id == 0 and Row(1) == Row(1) != Row(2) and Row(1) < Row(2) and Cell() == Cell("")
assert len({Row(1), Row(1)}) == 1 and repr(replace(Row(1), id=2)) == "Row(id=2, notes=())"
assert list(inspect.signature(Row).parameters) == ["id", "notes"] and Cell.__hash__ is None
try:
    Row(1).id = 2
except FrozenInstanceError:
    print("frozen")
"""


def test_a_head_start_gives_what_the_app_would_have_measured(project):
    approved(project, row("T1", "true"))
    subprocess.run([sys.executable, "-c", AHEAD, project.root], check=True)


def test_dataclasses_that_are_compiled_late_behave_the_same():
    assert subprocess.check_output([sys.executable, "-c", DATACLASSES], text=True) == "frozen\n"


def test_an_import_that_begins_with_the_newest_session_ends_complete(project):
    logs = [write_transcript(project.root, 0.6, session_name(number)) for number in range(2)]
    with logs[1].open("a") as file:
        file.write("broken\n")
    (problem,) = Importer(project.root).begin_with_newest(600)
    assert problem.file == str(logs[1])
    assert {receipt.session for receipt in stored(project.root)} == {session_name(1)}
    catch_up(project.root)
    assert len(stored(project.root)) == sum(log.read_text().count('"tool_use"') for log in logs)


async def test_a_long_session_shows_its_end_and_then_the_whole(project, monkeypatch):
    monkeypatch.setattr(turns_view, "_CALLS_AT_FIRST", 60)
    (session,) = fill_store(project.root, 150)
    with reading(project.root) as db:
        assert last_turns(db, session, 60) == all_turns(db, session)[-2:]
        assert last_turns(db, session, 150) == []
    async with running(project.root) as pilot:
        await see(pilot, "6 turns")


def test_prices_from_another_process_are_the_same_and_it_ends(monkeypatch):
    monkeypatch.setattr(price_list, "_LINGER_SECONDS", 0.1)
    others, day = set(psutil.Process().children()), 20_400
    expected = price_list.PriceList().tiers("claude-sonnet-4-5", day)
    monkeypatch.setattr(price_list, "_listed", None)
    prices = price_list.PriceList()
    prices.is_kept_out = True
    assert prices.tiers("claude-sonnet-4-5", day) == expected
    assert [start for start, _ in expected] == [0, 200_000]
    wait_for(lambda: set(psutil.Process().children()) == others)
