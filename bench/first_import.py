"""A first import of real sessions, beside `agentsview sync`, and what the app shows meanwhile.

The sessions are `more-sessions/` under $PLATEAU_REFERENCE_DATA. agentsview is $AGENTSVIEW, or the
one on PATH. Without either, those figures are left out.
"""

from __future__ import annotations

import json
import lzma
import os
import re
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.app import first_frame, shop
from bench.harness import BIN, Figure, peak_megabytes, scratch
from bench.large_store import remove_store
from plateau_bridge.hosts.claude_code.transcript_files import folder_name, projects_dir
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import list_sessions
from plateau_core.clock import parse_time

_ROUNDS = 3
_IMPORT = (BIN / "plateau", "import")
_QUIETLY = {"AGENTSVIEW_NO_DAEMON": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0"}
_NO_NETWORK = ("unshare", "--map-root-user", "--net")


def measure(scale: int) -> Iterator[Figure]:
    data, peer = os.environ.get("PLATEAU_REFERENCE_DATA"), os.environ.get("AGENTSVIEW")
    peer = shutil.which(peer or "agentsview")
    packed = sorted(Path(data).glob("more-sessions/*/*.jsonl.xz")) if data else []
    if not packed:
        print("  skipped: PLATEAU_REFERENCE_DATA names no more-sessions/")
        return
    with scratch() as folder:
        root = shop(folder, 1000)[0].root
        copies = [_unpacked(each, root, copy) for copy in range(scale) for each in packed]
        yield from _import_figures(root, len(copies), peer and os.path.abspath(peer))
        name = "the newest session on screen, during it"
        yield first_frame(name, root, ("a step", " turn"), 2, is_fresh=True)


def _unpacked(packed: Path, root: Path, copy: int) -> Path:
    """As a session of this project, last written when it ended. A copy has ids of its own."""
    text, session = lzma.decompress(packed.read_bytes()).decode(), packed.name.partition(".")[0]
    began_in = json.loads(re.findall(r'"cwd": ?("(?:[^"\\]|\\.)*")', text)[0])
    text = text.replace(json.dumps(began_in)[1:-1], str(root))
    if copy:
        own = f"{copy:04x}{session[4:]}"
        text = re.sub(r'"(toolu|msg|req)_', rf'"\1_{copy}_', text.replace(session, own))
        session = own
    path = Path(projects_dir(), folder_name(root), f"{session}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    ended = parse_time(re.findall(r'"timestamp": ?"([^"]*)"', text)[-1]) or 0
    os.utime(path, (ended - copy, ended - copy))
    return path


def _import_figures(root: Path, sessions: int, peer: str | None) -> Iterator[Figure]:
    ours, theirs = [], []
    for number in range(_ROUNDS):
        remove_store(root)
        shutil.rmtree(root / ".plateau" / "lab", ignore_errors=True)
        ours.append(_timed(_IMPORT, root, dict(os.environ)))
        if peer:
            theirs.append(_peer_timed(peer, root.parent / f"peer-{number}"))
    with reading(root) as db:
        if len(list_sessions(db, sessions + 1)) != sessions:
            raise RuntimeError("not every session was imported, so the time means nothing")
    seconds, cpu = map(statistics.median, zip(*ours, strict=True))
    yield Figure(f"first import of {sessions} sessions", seconds, "s", None, f"{cpu:.1f} s of CPU")
    if theirs:
        their_seconds, cpu = map(statistics.median, zip(*theirs, strict=True))
        detail = f"it takes {their_seconds:.1f} s, and {cpu:.1f} s of CPU"
        yield Figure("against `agentsview sync`", seconds / their_seconds, "×", 1, detail)
    remove_store(root)
    yield Figure("memory of its larger process", peak_megabytes(_IMPORT, cwd=root), "MB", 100)


def _peer_timed(program: str, home: Path) -> tuple[float, float]:
    """In a home of its own, and off the network where the system lets a user arrange that."""
    shutil.copytree(projects_dir(), home / ".claude" / "projects")
    trial = shutil.which("unshare") and subprocess.run([*_NO_NETWORK, "true"], capture_output=True)
    prefix = _NO_NETWORK if trial and not trial.returncode else ()
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], **_QUIETLY}
    return _timed([*prefix, program, "sync"], home, environment)


def _timed(
    argv: Sequence[str | Path], cwd: Path, environment: dict[str, str]
) -> tuple[float, float]:
    """Its seconds, and the CPU seconds of all its processes."""
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(argv, cwd=cwd, env=environment, capture_output=True, check=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return time.perf_counter() - started, cpu
