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
from plateau_core.changes.comments import add_comment
from plateau_core.files import write_atomic
from plateau_core.root import authority_dir, writable_state_path
from scripts.write_commands import every_command, flags_of, programs
from tests.support.lived_in import SESSION, live_in, succeed
from tests.support.project import Project
from tests.support.ring import point_at, promoted, synced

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
    "turns",
    "checks",
    "changes --since approval",
    "sync list",
)
_NOT_KEPT = (".git", ".gitignore", "cache", "*.lock", "*-wal", "*-shm", "hook-claims.json", "*.git")
RING_KEY = "shop"
_FOR_EVER = "[retention]\ndays = 0\n\n[handoff]\nexpiry_hours = 876000\n"


def answers(project, questions=QUESTIONS):
    return {question: project.plateau_json(*question.split()) for question in questions}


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
    if (sample / "history.bundle").exists():  # since 0.2.0, whose records name commits
        project.git("fetch", "-q", sample / "history.bundle", "HEAD")
        project.git("reset", "-q", "FETCH_HEAD")
        project.git("clone", "-q", "--bare", sample / "ring.bundle", "../ring.git")
    else:
        project.git("add", "export.py", "tests")
        project.git("commit", "-qm", "work")


def _use_the_rest(project):
    """What the scripted day leaves unwritten."""
    succeed(project, "checks", "add", "test -f export.py")
    succeed(project, "checks", "run")
    succeed(project, "signal", "request", "pin", "Quote the commas", "--session", SESSION)
    add_comment(project.root, SESSION, "export.py", None, "Name the separator.")
    project.git("init", "-q", "--bare", "../ring.git")
    point_at(project, project.root.parent / "ring.git", RING_KEY)
    project.write(".plateau/config.toml", _FOR_EVER + project.read(".plateau/config.toml"))
    promoted(project, "open the export with newline set to nothing")
    synced(project)


def freeze(sample):
    sample.mkdir(parents=True)
    with scratch() as folder:
        os.environ["PATH"] = "/usr/bin:/bin"
        project = Project.create(folder / "shop")
        write_atomic(writable_state_path(project.root, "config.toml"), _FOR_EVER)
        live_in(project)
        _use_the_rest(project)
        project.git("bundle", "create", "-q", sample / "history.bundle", "HEAD")
        project.git("-C", "../ring.git", "bundle", "create", "-q", sample / "ring.bundle", "--all")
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
