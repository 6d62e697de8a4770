"""The signal's parts, and its stored form (`plateau.signal.v1`, as the original writes it)."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import parse_json

SCHEMA = "plateau.signal.v1"


@dataclass(frozen=True)
class Measurement:
    """What a file's hash was. `test_result` and `exit_code` also need the file to report a pass."""

    source: str
    value: str
    kind: str = "file_hash"


@dataclass(frozen=True)
class Fact:
    """A claim and the measurement that it rests on. Without one it is only a claim."""

    claim: str
    grounding: Measurement | None = None

    @property
    def source(self) -> str:
        return self.grounding.source if self.grounding else ""


@dataclass(frozen=True)
class Signal:
    """Each tuple is oldest first."""

    open_goals: tuple[str, ...] = ()
    stance: str = ""
    lessons: tuple[str, ...] = ()
    pointers: tuple[str, ...] = ()
    verified_facts: tuple[Fact, ...] = ()

    @property
    def size(self) -> int:
        """Characters that carrying it costs, separators included."""
        texts = [*self.open_goals, self.stance, *self.lessons, *self.pointers]
        facts = [f"{fact.claim} ({fact.source})" for fact in self.verified_facts]
        return sum(len(text) + 2 for text in texts + facts if text)


def emit(signal: Signal) -> str:
    """The signal as one line of JSON."""
    return json.dumps({"schema": SCHEMA, **asdict(signal)}, sort_keys=True, separators=(",", ":"))


def parse_signal(blob: str, file: StrPath = "") -> Signal:
    """The signal in `blob`, unchecked. Anything that would be lost by reading it is an error."""
    stored = parse_json(blob, file) if blob.strip() else {}
    if not isinstance(stored, dict):
        raise PlateauError("the signal must be a JSON object", file=file)

    def items(key: str) -> list[object]:
        value = stored.get(key) or []
        return value if isinstance(value, list) else [value]

    def texts(key: str) -> tuple[str, ...]:
        values = items(key)
        if not all(isinstance(value, str) for value in values):
            raise PlateauError(f'"{key}" must hold only text', file=file)
        return tuple(map(str, values))

    facts: dict[str, Fact] = {}
    for number, entry in enumerate(items("verified_facts"), 1):
        try:
            fact = parse_fact(entry)
        except ValueError as error:
            raise PlateauError(f"fact {number} {error}", file=file) from error
        facts.setdefault(fact.claim, fact)
    return Signal(
        open_goals=texts("open_goals"),
        stance="; ".join(texts("stance")),
        lessons=texts("lessons"),
        pointers=texts("pointers"),
        verified_facts=tuple(facts.values()),
    )


def parse_fact(entry: object) -> Fact:
    """A fact as the signal stores it (nested) or as the queue does (flat)."""
    if not isinstance(entry, dict):
        raise ValueError("is not a JSON object")
    claim = entry.get("claim")
    if not isinstance(claim, str) or not claim.strip():
        raise ValueError('has no "claim" text')
    fields = entry.get("grounding") or entry
    if not isinstance(fields, dict):
        raise ValueError('has a "grounding" that is not a JSON object')
    source, value, kind = (fields.get(key) or "" for key in ("source", "value", "kind"))
    if not all(isinstance(field, str) for field in (source, value, kind)):
        raise ValueError('has a "source", "value" or "kind" that is not text')
    return Fact(claim, Measurement(source, value, kind or "file_hash") if source else None)
