"""Handoffs on disk: the original's v=1 JSON, with ours under one further key."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plateau_bridge.handoff.header import header_lines
from plateau_bridge.handoff.model import Handoff, HandoffLine, Kind, Part, clean
from plateau_core.errors import NewerFormat, PlateauError, Problem, StrPath
from plateau_core.files import hash_bytes, modified_at, read_json, remove, write_atomic, write_json
from plateau_core.loose import as_text
from plateau_core.root import state_path, writable_state_path
from plateau_core.worktree_copies import copies_of_removed, keep_worktree_copies

FOLDER = "handoff"
_OURS = "plateau_tui"
_VERSION = 2
_MAX_BYTES = 256 * 1024
_KEPT = 200


@dataclass(frozen=True)
class Saved:
    path: Path
    handoff: Handoff


def as_json(handoff: Handoff) -> dict[str, object]:
    ours = {
        "version": _VERSION,
        "kind": handoff.kind.value,
        "task": handoff.task,
        "created": handoff.created,
        "row": handoff.row,
        "left_out": handoff.left_out,
        "lines": [
            {
                "part": each.part.value,
                "text": each.text,
                "key": each.key,
                "essential": each.essential,
            }
            for each in handoff.lines
        ],
    }
    return {**handoff.record, _OURS: ours}


def from_json(stored: object, path: StrPath, created: float = 0) -> Handoff:
    """Every line is cleaned again: the file may be anyone's."""
    if not isinstance(stored, dict) or "session" not in stored:
        raise PlateauError("not a handoff", file=path)
    record = {key: value for key, value in stored.items() if key != _OURS}
    session = as_text(record["session"])
    if _OURS not in stored:
        return Handoff(Kind.RESUME, "", session, created, tuple(header_lines(record)), record)
    try:
        return _ours(stored[_OURS], session, record, path)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise PlateauError("a damaged handoff", file=path, fix="delete it") from error


def _ours(ours: Any, session: str, record: Mapping[str, object], path: StrPath) -> Handoff:
    if ours["version"] > _VERSION:
        raise NewerFormat(path, ours["version"])
    lines = tuple(
        HandoffLine(
            Part(each["part"]),
            clean(each["text"]).replace("next action (asserted):", "next action:"),  # version 1
            clean(each["key"]),
            bool(each["essential"]),
        )
        for each in ours["lines"]
    )
    kind, task, row = Kind(ours["kind"]), clean(ours["task"]), clean(ours["row"])
    created, left_out = float(int(ours["created"] * 1000) / 1000), int(ours["left_out"])
    return Handoff(kind, task, session, created, lines, record, row, left_out)


def save_at_exit(root: Path, handoff: Handoff, agent_id: str = "") -> Path:
    """Under the original's names: one file for the session, and one for each subagent."""
    name = _safe(handoff.session) + (f".subagent-{_safe(agent_id)}" if agent_id else "")
    return _save(root, handoff, name)


def save_copy(root: Path, handoff: Handoff) -> Path:
    """What was sent, under a name that no other text takes. Returns the plain text's file."""
    digest = hash_bytes(handoff.text.encode())[-8:]
    name = f"{_safe(handoff.session or handoff.task)}.{handoff.kind.value}-{digest}"
    path = _save(root, handoff, name).with_suffix(".txt")
    write_atomic(path, handoff.text + "\n")
    return path


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:100].lstrip(".") or "unknown"


def _save(root: Path, handoff: Handoff, name: str) -> Path:
    path = Path(writable_state_path(root, FOLDER, f"{name}.json"))
    write_json(path, as_json(handoff))
    keep_worktree_copies(root, FOLDER, [path])
    for old in _files(root)[_KEPT:]:
        with suppress(PlateauError):
            if load(old).task:  # the original's are not ours to delete
                remove(old)
                remove(old.with_suffix(".txt"))
    return path


def load(path: Path) -> Handoff:
    stored = read_json(path, _MAX_BYTES)
    if stored is None:
        raise PlateauError("no such handoff", file=path)
    return from_json(stored, path, modified_at(path) or 0)


def list_saved(root: Path) -> tuple[list[Saved], list[Problem]]:
    """Newest first, and the files that could not be read."""
    saved, problems = [], []
    for path in _files(root):
        try:
            saved.append(Saved(path, load(path)))
        except PlateauError as error:
            problems.append(error.problem.relative_to(root))
    return saved, problems


def previous(root: Path, handoff: Handoff) -> Saved | None:
    """A main agent's newest earlier handoff of the same kind and task that reads otherwise."""
    for saved in list_saved(root)[0]:
        other = saved.handoff
        same_work = other.kind is handoff.kind and other.task in ("", handoff.task)
        is_earlier = other.created < handoff.created and other.text != handoff.text
        if same_work and is_earlier and not other.record.get("agent_id"):
            return saved
    return None


def _files(root: Path) -> list[Path]:
    folders = (Path(state_path(root, FOLDER)), *copies_of_removed(root, FOLDER))
    files = (file for folder in folders for file in folder.glob("*.json"))
    return sorted(files, key=lambda path: modified_at(path) or 0, reverse=True)
