"""`python -m tests.formats.freeze NAME` keeps what this release stores and answers.

Run it once for each release that changes a format. A released sample is never changed.
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from bench.harness import scratch
from plateau_bridge.hooks.table import MODES
from plateau_core import __all__ as public_names
from plateau_core.files import write_atomic
from plateau_core.root import authority_dir, writable_state_path
from scripts.write_commands import every_command, flags_of, programs
from tests.support.lived_in import live_in
from tests.support.project import Project

SAMPLES = Path(__file__).parent / "released"
QUESTIONS = (
    "status",
    "tasks",
    "signal",
    "receipts",
    "curve",
    "why r3",
    "lookup write_row",
    "handoff",
    "handoff --list",
    "run --list",
    "report",
)
_NOT_KEPT = (".git", ".gitignore", "cache", "*.lock", "*-wal", "*-shm", "hook-claims.json")
_FOR_EVER = "[retention]\ndays = 0\n\n[handoff]\nexpiry_hours = 876000\n"


def answers(project):
    return {question: project.plateau_json(*question.split()) for question in QUESTIONS}


def interface():
    commands = {name: flags_of(command) for name, command in every_command(programs())}
    return {"commands": commands, "hook modes": sorted(MODES), "python": public_names}


def _copy(source, target, old, new):
    """Text has `old` replaced by `new`, since records name their project by its path."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*_NOT_KEPT), dirs_exist_ok=True)
    for path in Path(target).rglob("*"):
        if path.is_file() and path.suffix != ".sqlite" and ".git" not in path.parts:
            path.write_bytes(path.read_bytes().replace(os.fsencode(old), os.fsencode(new)))


def thaw(sample, project):
    """Lay a sample out as the release left it, but for its transcripts, which have expired."""
    _copy(sample / "project", project.root, "{scratch}", project.root.parent)
    _copy(sample / "authority", authority_dir(project.root), "{scratch}", project.root.parent)
    (project.root / "dot-plateau").rename(project.root / ".plateau")
    for name in ("tests/test_export.py", "export.py"):
        (project.root / f"{name}.txt").rename(project.root / name)
    project.write(".plateau/.gitignore", "*\n")
    project.git("add", "export.py", "tests")
    project.git("commit", "-qm", "work")


def freeze(sample):
    sample.mkdir(parents=True)
    with scratch() as folder:
        os.environ["PATH"] = "/usr/bin:/bin"
        project = Project.create(folder / "shop")
        write_atomic(writable_state_path(project.root, "config.toml"), _FOR_EVER)
        live_in(project)
        released = {"answers": answers(project), "interface": interface()}
        for database in folder.rglob("*.sqlite"):
            with closing(sqlite3.connect(database)) as db:
                db.execute("VACUUM")
        _copy(project.root, sample / "project", folder, "{scratch}")
        _copy(authority_dir(project.root), sample / "authority", folder, "{scratch}")
    # Under their own names, our tools would take these for our own state, tests and source.
    (sample / "project/.plateau").rename(sample / "project/dot-plateau")
    for path in list(sample.rglob("*.py")):
        path.rename(f"{path}.txt")
    text = json.dumps(released, indent=1, ensure_ascii=False).replace(str(folder), "{scratch}")
    (sample / "released.json").write_text(text + "\n")


if __name__ == "__main__":
    freeze(SAMPLES / sys.argv[1])
