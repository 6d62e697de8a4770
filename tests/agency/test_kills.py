"""A driver killed before each of its writes in turn, and then resumed."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

from plateau_core.agency.folder import RunFolder
from plateau_core.agency.loop import serve_forever
from plateau_core.agency.model import RunState
from plateau_core.agency.runs import read_run
from tests.support.agency import Chores, Scripted, rows

# A child for each write, forked so that the imports are paid for once.
KILLER = """
import itertools, os, signal, sys
from pathlib import Path
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.loop import serve_forever
from plateau_core.agency.worker import Reply
from tests.support.agency import Chores, Scripted

def die_at(limit):
    writes = itertools.count()
    def hook(event, args):
        appends = event == "open" and args[2] & os.O_APPEND
        if (appends or event in ("os.rename", "os.remove")) and next(writes) == limit:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

root = Path(sys.argv[1])
for limit in itertools.count():
    run = RunFolder.create(root, run_id=str(limit))
    if not (child := os.fork()):
        die_at(limit)
        serve_forever(Chores(root, 2), Scripted(lambda task: Reply({"carry": task.file})), run)
        os._exit(0)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        break
"""


def test_nothing_is_lost_or_done_twice_wherever_the_driver_is_killed(tmp_path):
    subprocess.run(
        [sys.executable, "-c", KILLER, tmp_path], cwd=Path(__file__).parents[2], check=True
    )
    states = Counter()
    for folder in (tmp_path / "qa-artifacts/orch").iterdir():
        before = read_run(folder)
        states[before.state] += 1
        assert not before.problems
        replied = {
            step["item"]["id"]
            for path in folder.glob("open/*.json")
            for step in rows(path.parent, path.name)
            if step["reply"]
        }
        worker = Scripted(lambda task: {"carry": task.file})
        serve_forever(Chores(tmp_path, 2), worker, RunFolder(folder))
        asked_again = {assignment.file for assignment in worker.assignments}
        assert not asked_again & (replied | {point.item for point in before.points})
        for name, key in (("kpis.jsonl", "picked_item"), ("ledger.jsonl", "id")):
            assert [(row["step"], row[key]) for row in rows(folder, name)] == [(1, "c0"), (2, "c1")]
    assert states[RunState.DIED] > 30
    assert not states[RunState.RUNNING]


def test_a_line_cut_short_by_a_kill_is_not_a_step(tmp_path):
    run = RunFolder.create(tmp_path)
    serve_forever(Chores(tmp_path, 1), Scripted(), run)
    for name in ("steps.jsonl", "kpis.jsonl"):
        with (run.path / name).open("a") as file:
            file.write('{"event": "record", "step": 2, "it')
    serve_forever(Chores(tmp_path, 2), Scripted(), run)
    assert [row["step"] for row in rows(run, "kpis.jsonl")] == [1, 2]
