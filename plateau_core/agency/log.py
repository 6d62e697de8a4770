"""What makes a run survive a kill: `steps.jsonl`, and a file for each step under way.

A step is written down when it starts and again when its worker replies. One appended line then
finishes it. So a new driver repeats only a call that never returned.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from plateau_core.agency.findings import AuditFinding, QuotedLine
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.model import Item, Outcome, Verdict
from plateau_core.agency.progress import Event, Record, Spent, Started, Surveyed
from plateau_core.agency.worker import Fault, Reply
from plateau_core.errors import PlateauError
from plateau_core.files import (
    append_line,
    open_regular,
    parse_json,
    read_json,
    remove,
    write_atomic,
)
from plateau_core.signal.model import parse_fact

_DAMAGE = (KeyError, TypeError, ValueError, AttributeError)


@dataclass
class OpenStep:
    number: int
    item: Item
    reply: Reply | None = None
    prompt_tokens: int = 0
    retries: int = 0


class StepLog:
    def __init__(self, run: RunFolder) -> None:
        self._run = run
        self._path = run.writable("steps.jsonl")

    def events(self) -> Iterator[Event]:
        file = open_regular(self._path)
        if file is None:
            return
        with file:
            for number, line in enumerate(file, 1):
                try:
                    stored = parse_json(line.decode("utf-8", "replace"))
                except PlateauError:
                    continue  # cut short by a kill, so its step is still open
                try:
                    yield _event(stored)
                except _DAMAGE as error:
                    raise _damaged(self._path, error, number) from error

    def append(self, event: Event) -> None:
        append_line(self._path, _dump({"event": type(event).__name__.lower(), **asdict(event)}))

    def open_steps(self) -> list[OpenStep]:
        steps = []
        for path in (self._run.path / "open").glob("*.json"):
            stored = read_json(path)
            try:
                reply = stored["reply"] and _reply(stored["reply"])
                steps.append(OpenStep(**stored | {"item": Item(**stored["item"]), "reply": reply}))
            except _DAMAGE as error:
                raise _damaged(path, error) from error
        return sorted(steps, key=lambda step: step.number)

    def keep(self, step: OpenStep) -> None:
        # Owner-only: a reply has not been redacted yet, since its quotes must first be checked.
        write_atomic(self._open_path(step), _dump(asdict(step)), 0o600)

    def close(self, step: OpenStep) -> None:
        remove(self._open_path(step))

    def _open_path(self, step: OpenStep) -> Path:
        return self._run.writable("open", f"{step.number}.json")


def _dump(value: Mapping[str, Any]) -> str:
    return json.dumps(
        value, default=lambda part: part.value if isinstance(part, Enum) else str(part)
    )


def _damaged(path: Path, error: Exception, line: int | None = None) -> PlateauError:
    return PlateauError(f"damaged ({error!r:.80})", file=path, line=line, fix="start a new run")


def _event(stored: dict[str, Any]) -> Event:
    match stored.pop("event"):
        case "spent":
            return Spent(float(stored["usd"]))
        case "started":
            return Started(float(stored["time"]))
        case "surveyed":
            return Surveyed(str(stored["item"]), _verdict(stored["verdict"]))
        case "record":
            step, item = int(stored.pop("step")), Item(**stored.pop("item"))
            return Record(step, item, _verdict(stored.pop("verdict")), **stored)
        case other:
            raise ValueError(other)


def _verdict(stored: dict[str, Any]) -> Verdict:
    finding = stored["finding"]
    if finding:
        evidence = tuple(QuotedLine(**row) for row in finding["evidence"])
        finding = AuditFinding(**finding | {"evidence": evidence})
    parts = {
        "outcome": Outcome(stored["outcome"]),
        "facts": tuple(map(parse_fact, stored["facts"])),
        "lessons": tuple(stored["lessons"]),
        "finding": finding,
    }
    return Verdict(**stored | parts)


def _reply(stored: dict[str, Any]) -> Reply:
    fault, denied = stored.pop("fault"), tuple(stored.pop("denied"))
    return Reply(fault=fault and Fault(fault), denied=denied, **stored)
