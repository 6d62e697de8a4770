"""Looking at runs: ours, the original's, and those that a model wrote by following its prompts.

Looking writes nothing and runs nothing. A damaged file is one of the run's problems.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from plateau_core.agency.findings import AuditFinding, parse_findings
from plateau_core.agency.folder import DRIVER_LOCK, RUNS, RunFolder, is_locked
from plateau_core.agency.model import RunSpec, RunState
from plateau_core.agency.places import MISSIONS, installed_run_folders
from plateau_core.agency.rows import (
    Coverage,
    Point,
    PullRequest,
    Quarantined,
    read_coverage,
    read_points,
    read_pull_request,
    read_quarantined,
)
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import parse_json, read_json, read_text
from plateau_core.loose import as_list, as_mapping, as_number, as_text

ARMS = ("control", "plateau")
_MAX_BYTES = 256 * 1024 * 1024
_MAX_PROBLEMS = 5
_METERS = ("kpis.jsonl", "meter.jsonl")
_MARKS = (*_METERS, "run.json", "coverage.json", "signal.json", "PREFLIGHT-FAIL.txt")


@dataclass(frozen=True)
class Run:
    id: str
    folder: Path
    kind: str
    state: RunState
    detail: str = ""
    spec: RunSpec | None = None  # None when another program, or a model, wrote the run
    stub: bool = False
    updated: float = 0.0
    cost_usd: float | None = None
    points: tuple[Point, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    findings: tuple[AuditFinding, ...] = ()
    quarantined: tuple[Quarantined, ...] = ()
    pull_requests: tuple[PullRequest, ...] = ()
    arms: tuple[Run, ...] = ()  # of an A/B run
    problems: tuple[Problem, ...] = ()

    @property
    def key(self) -> tuple[Path, str]:
        """What tells it from any other: missions share a folder, and folders may share a name."""
        return self.folder, self.id

    @property
    def covered(self) -> int:
        return sum(tier.covered for tier in self.coverage)

    @property
    def total(self) -> int:
        return sum(tier.total for tier in self.coverage)

    @property
    def denied(self) -> list[str]:
        """The tools that any of its workers was refused."""
        return sorted({tool for point in self.points for tool in point.denied})

    @property
    def bypassed_tokens(self) -> int:
        return sum(point.worker_tokens for point in self.points)

    @property
    def ratio(self) -> float | None:
        """Worker tokens that were shed for each token of the signal that is carried now."""
        carried = self.points[-1].signal_tokens if self.points else 0
        return self.bypassed_tokens / carried if carried and self.bypassed_tokens else None

    @property
    def resumable(self) -> bool:
        return self.spec is not None and self.state.resumable


def list_runs(root: Path) -> list[Run]:
    """Every run of this project, the last to have changed first."""
    folders = [*_run_folders(root / RUNS), *_run_folders(root / "qa-artifacts/plateau")]
    folders += _installed_runs(root)
    missions = sorted((root / MISSIONS).glob("*.jsonl"))
    runs = [*map(read_run, folders), *map(_read_mission, missions)]
    return sorted(runs, key=lambda run: (run.updated, run.id), reverse=True)


def read_run(folder: Path) -> Run:
    alive = is_locked(folder / DRIVER_LOCK)  # first: a driver writes its end before it lets go
    run = _read_folder(folder, _stamps(folder))
    if run.state.live and not alive:
        run = replace(
            run, state=RunState.DIED, detail="its driver is gone; nothing finished is lost"
        )
    if run.kind != "ab":
        return run
    arms = tuple(read_run(folder / arm) for arm in ARMS if (folder / arm).is_dir())
    working = next((arm for arm in arms if arm.state.live and run.state.live), None)
    return replace(
        run,
        state=working.state if working else run.state,
        detail=f"{working.id} arm: {working.detail}" if working else run.detail,
        arms=arms,
        updated=max([run.updated, *(arm.updated for arm in arms)]),
        cost_usd=sum(arm.cost_usd or 0 for arm in arms),
        points=tuple(point for arm in arms for point in arm.points),
        coverage=tuple(Coverage(arm.id, arm.covered, arm.total) for arm in arms),
        quarantined=tuple(item for arm in arms for item in arm.quarantined),
    )


def covered_items(folder: Path) -> tuple[str, ...]:
    items = map(as_mapping, as_list(_Files(folder).value("coverage.json")))
    return tuple(as_text(item.get("id")) for item in items if item.get("status") == "covered")


def _run_folders(parent: Path) -> Iterator[Path]:
    with suppress(OSError):
        for folder in parent.iterdir():
            if any(os.path.lexists(folder / name) for name in _MARKS):
                yield folder


def _installed_runs(root: Path) -> Iterator[Path]:
    for place in installed_run_folders(root):
        for folder in _run_folders(place):
            pointers = as_mapping(_Files(folder).value("signal.json")).get("pointers")
            if as_mapping(pointers).get("repo", str(root)) == str(root):
                yield folder


def _stamps(folder: Path) -> tuple[tuple[float, int, int], ...]:
    stamps = []
    for name in (*_MARKS, "state.json", "ledger.jsonl", "quarantine.jsonl", "FINDINGS.md"):
        with suppress(OSError):
            status = (folder / name).stat()
            stamps.append((status.st_mtime, status.st_size, status.st_ino))
    return tuple(stamps)


@lru_cache(maxsize=256)
def _read_folder(folder: Path, stamps: tuple[tuple[float, int, int], ...]) -> Run:
    files = _Files(folder)
    rows = files.rows(_METERS[0]) or files.rows(_METERS[1])
    ledger = files.rows("ledger.jsonl")
    items = [as_mapping(item) for item in as_list(files.value("coverage.json"))]
    spec, status = files.spec(), as_mapping(files.value("state.json"))
    coverage = read_coverage(items, rows[-1] if rows else {})
    state, detail = _own_state(status) if spec else _foreign_state(files, items)
    stubbed = any(as_text(row.get("pattern_key")).startswith("stub:") for row in ledger)
    return Run(
        id=folder.name,
        folder=folder,
        kind=spec.kind if spec else as_text(rows[-1].get("mode") if rows else "") or "agency",
        state=state,
        detail=detail,
        spec=spec,
        stub=spec.stub if spec else stubbed,
        updated=max((stamp[0] for stamp in stamps), default=0.0),
        cost_usd=as_number(status.get("cost_usd")) if spec and not spec.command else None,
        points=read_points(rows, ledger),
        coverage=coverage,
        findings=parse_findings(files.text("FINDINGS.md")),
        quarantined=read_quarantined(items, files.rows("quarantine.jsonl")),
        pull_requests=tuple(read_pull_request(row) for row in ledger if as_mapping(row.get("pr"))),
        problems=tuple(files.problems[:_MAX_PROBLEMS]),
    )


def _read_mission(meter: Path) -> Run:
    files = _Files(meter.parent)
    points = read_points(files.rows(meter.name), [])
    updated = 0.0
    with suppress(OSError):
        updated = meter.stat().st_mtime
    return Run(
        id=meter.stem,
        folder=meter.parent,
        kind="agency",
        state=RunState.UNKNOWN,
        detail=files.text(f"{meter.stem}.status").strip()[:2000],
        updated=updated,
        points=points,
        problems=tuple(files.problems[:_MAX_PROBLEMS]),
    )


def _own_state(status: Mapping[str, Any]) -> tuple[RunState, str]:
    state = next(
        (state for state in RunState if state.value == status.get("state")), RunState.PAUSED
    )
    return state, as_text(status.get("detail")) if status else "not started"


def _foreign_state(files: _Files, items: list[Mapping[str, Any]]) -> tuple[RunState, str]:
    """Such a run holds no lock, so we never say that it is running."""
    if failure := files.text("PREFLIGHT-FAIL.txt").strip():
        return RunState.FAILED, failure[:2000]
    if items and all(item.get("status") in ("covered", "quarantined") for item in items):
        return RunState.FINISHED, "backlog drained"
    if files.value("RESUME.json"):
        return RunState.PAUSED, "it left a checkpoint"
    return RunState.UNKNOWN, "it does not record whether it is still going"


class _Files:
    """A folder's files, with every fault noted and none raised."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: list[Problem] = []

    def text(self, name: str) -> str:
        try:
            return read_text(self.folder / name, _MAX_BYTES) or ""
        except PlateauError as error:
            self.problems.append(error.problem)
            return ""

    def value(self, name: str) -> Any:
        try:
            return read_json(self.folder / name, _MAX_BYTES)
        except PlateauError as error:
            self.problems.append(error.problem)
            return None

    def rows(self, name: str) -> list[Mapping[str, Any]]:
        rows = []
        for number, line in enumerate(self.text(name).split("\n"), 1):
            try:
                rows.append(
                    as_mapping(parse_json(line.strip() or "{}", self.folder / name, number))
                )
            except PlateauError as error:
                self.problems.append(error.problem)
        return [row for row in rows if row]

    def spec(self) -> RunSpec | None:
        try:
            return RunFolder(self.folder).read_spec()
        except PlateauError as error:
            self.problems.append(error.problem)
            return None
