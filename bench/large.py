"""Hooks and the status line in a large repository, beside `git status` in the same one."""

from __future__ import annotations

import itertools
import json
import os
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from subprocess import check_output

from bench import large_repository
from bench.harness import BIN, Figure, scratch, seconds_of
from bench.hooks import fire
from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_bridge.model.hook_events import PROMPT, TURN_END
from plateau_bridge.sessions.hook_log import firing_paths
from plateau_core import progress
from plateau_core.authority.arming import is_armed
from plateau_core.authority.storage import record_path
from plateau_core.content.stamps import SETTLE_SECONDS
from plateau_core.presence import Presence
from plateau_core.tasks.actions import arm
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.quick_status_kept import CACHE, READING, seconds_between_looks
from plateau_core.tasks.task import control_task
from plateau_core.tasks.verify import verify

_FIRST_FILES, _FILES = 30_000, 50_000
_PLAN = "".join(f"- [ ] T{n} | hold | - | GATE: test {n} -gt 0 | EXPECT: exit0\n" for n in "1234")
_PERSON = Presence("bench")
_REFRESH_SECONDS = 3
_serial = itertools.count()


def measure(scale: int) -> Iterator[Figure]:
    first, files = _FIRST_FILES * scale, _FILES * scale
    with scratch() as folder:
        large_repository.build(root := folder / "large", first)
        (root / "bridge.toml").write_text("[proof]\nenabled = false\n")
        yield from _approval(root, first)
        yield from prompts(root, first)
        large_repository.grow(root, first, files - first)
        approve(request_approval(control_task(root)), _PERSON)
        yield from stops(root, files)
        yield from draws(root, files)
        yield from touched_assets(root)


def _approval(root: Path, files: int) -> Iterator[Figure]:
    heard = [time.perf_counter()]
    progress.listen(listener := lambda line: heard.append(time.perf_counter()))
    approve(request_approval(control_task(root), _PLAN), _PERSON)
    heard.append(time.perf_counter())
    progress.stop_listening(listener)
    yield Figure(f"first approval and its baseline, {files:,} files", heard[-1] - heard[0], "s")
    silence = max(later - earlier for earlier, later in itertools.pairwise(heard))
    yield Figure("the longest that its progress stands still", silence, "s")


def prompts(root: Path, files: int) -> Iterator[Figure]:
    prompt = partial(fire, DEFAULT_HOST, root, PROMPT, prompt="go on")
    yield _against_git(f"a prompt, {files:,} files: no gate has run", root, prompt, 3)
    verify(control_task(root))
    yield _against_git("a prompt: the gates pass", root, prompt, 3)
    yield _against_git("a prompt: after an edit", root, lambda: _edit(root) or prompt(), 3)


def stops(root: Path, files: int) -> Iterator[Figure]:
    stop = partial(fire, DEFAULT_HOST, root, TURN_END)

    def armed_stop() -> float:
        _edit(root)
        arm(control_task(root), DEFAULT_HOST.name, _PERSON)
        seconds = stop()
        if is_armed(root):
            raise AssertionError("the gates did not pass")
        return seconds

    yield _against_git(f"a Stop with four gates, {files:,} files", root, armed_stop, 6)
    yield _against_git("an unarmed Stop, with the turn's snapshot", root, stop, None)


def draws(root: Path, files: int) -> Iterator[Figure]:
    verify(control_task(root))
    rest = seconds_between_looks(files)
    yield _share_of_a_core("the status line: every gate passes", root, "4/4", rest)
    _edit(root)
    yield _share_of_a_core("the status line: after an edit", root, "4 stale")


def touched_assets(root: Path) -> Iterator[Figure]:
    verify(control_task(root))
    for asset in (root / "assets").iterdir():
        os.utime(asset)
    Path(firing_paths(root)[0]).touch()  # as the call that touched them would
    started = time.perf_counter()
    line = _draw(root)
    yield Figure("a draw after touching 2 GB of assets", time.perf_counter() - started, "s", 1)
    while READING in line:
        time.sleep(0.3)
        line = _draw(root)
    if "4/4" not in line:
        raise AssertionError(line)
    yield Figure("until the line shows that nothing changed", time.perf_counter() - started, "s")
    yield Figure("a prompt then", fire(DEFAULT_HOST, root, PROMPT, prompt="go on"), "s", 1)


def _edit(root: Path) -> None:
    (root / "src/area9/part450/module9000.py").write_text(f"value = -{next(_serial)}\n")
    time.sleep(SETTLE_SECONDS)


def _against_git(name: str, root: Path, run: Callable[[], float], target: float | None) -> Figure:
    status = partial(seconds_of, ["git", "status", "--porcelain"], cwd=root)
    timings = [(status(), run()) for _ in range(6)][1:]
    git, measured = (statistics.median(column) for column in zip(*timings, strict=True))
    detail = f"{measured * 1000:.0f} ms; git status = {git * 1000:.0f} ms"
    return Figure(name, measured / git, "x git", target, detail)


def _share_of_a_core(name: str, root: Path, expected: str, rest: float = 0) -> Figure:
    """While the agent is idle: every draw, a look at the files after each `rest`, and measuring."""

    def cpu_seconds(beforehand: Callable[[], object], draws: int) -> float:
        spent = []
        for _ in range(draws):
            beforehand()
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            if expected not in (line := _draw(root)):
                raise AssertionError(line)
            spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        return statistics.median(spent)

    draw = cpu_seconds(lambda: None, 15)
    share, detail = draw / _REFRESH_SECONDS, f"{draw * 1000:.0f} ms of CPU a draw"
    if rest:
        look = cpu_seconds(Path(firing_paths(root)[0]).touch, 5)
        share += (look - draw) / rest
        detail += f", {look * 1000:.0f} ms every {rest:.0f} s"
    kept = Path(record_path(root, f"{CACHE}.json"))
    measuring, fields = cpu_seconds(kept.unlink, 3), json.loads(kept.read_text())
    life = fields["expires_at"] - fields["measured_at"]
    share += (measuring - draw) / life
    detail += f", {measuring * 1000:.0f} ms every {life:.0f} s"
    return Figure(name, 100 * share, "%", 2, detail)


def _draw(root: Path) -> str:
    payload = json.dumps({"session_id": "s1", "cwd": str(root)})
    return check_output([BIN / "plateau-hook", "--statusline"], input=payload, text=True)
