"""What must hold of a project's files after any mishap."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from plateau_core.agency.runs import list_runs
from plateau_core.root import authority_dir
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task

# Written in place, and read as empty when torn: it only spares a repeated event for five seconds.
_MAY_BE_TORN = "hook-claims.json"


def assert_sound(root):
    for folder in (root, Path(authority_dir(root))):
        for path in folder.rglob("*.json"):
            assert path.name == _MAY_BE_TORN or json.loads(path.read_text()) is not None, path
        for path in folder.rglob("*.sqlite"):
            with closing(sqlite3.connect(path)) as db:
                assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path
        assert not list(folder.rglob("*.damaged"))
    assert not task_status(control_task(root)).problems
    assert not inspect_signal(root).problems
    assert not [problem for run in list_runs(root) for problem in run.problems]
