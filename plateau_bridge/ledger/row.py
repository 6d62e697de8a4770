"""A row of the ledger: one agent in one session. With no path, name or text, it may travel."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass, fields
from typing import Any, TypeVar

from plateau_bridge.ledger.notes import digest
from plateau_bridge.model.prices import PUBLIC_MODEL
from plateau_core.errors import NewerFormat, PlateauError, StrPath
from plateau_core.redact import redact

VERSION = 1

MAIN, SUBAGENT = "main", "subagent"
INCUMBENT, CANARY, UNHOOKED = "incumbent", "canary", "unhooked"
GIVEN, WITHHELD, NO_INDEX = "given", "withheld", "none"
EXACT, FUZZY, WRONG = "exact", "fuzzy", "wrong"
GRADES = {EXACT: 1.0, FUZZY: 0.5, WRONG: 0.0}
AGE_LIMITS = (20_000, 60_000)

_LABEL = r"[A-Za-z0-9][A-Za-z0-9._+\[\]-]{0,59}"
_TEXT_FIELDS = {
    "id": r"[0-9a-f]{16}",
    "session": r"[0-9a-f]{16}",
    "agent": f"{MAIN}|{SUBAGENT}",
    "model": _LABEL,
    "bridge_version": _LABEL,
    "role": f"{INCUMBENT}|{CANARY}|{UNHOOKED}",
    "index": f"{GIVEN}|{WITHHELD}|{NO_INDEX}",
    "kind": "read|exec|decided",
    "verdict": "|".join(GRADES),
}
_LARGEST = 10**15


@dataclass(frozen=True)
class AfterCompaction:
    """One compaction, and the calls that followed it."""

    index: str = NO_INDEX
    holdout_percent: int = 0  # its chance of getting no index
    calls: int = 0
    rederivations: int = 0

    @property
    def drawn(self) -> bool:
        """Chance decided `index`, and could have decided otherwise."""
        return 0 < self.holdout_percent < 100

    def chance_of(self, index: str) -> float:
        return (self.holdout_percent if index == WITHHELD else 100 - self.holdout_percent) / 100


@dataclass(frozen=True)
class Probe:
    """One graded question."""

    kind: str
    verdict: str
    age: int  # tokens since the fact was last seen
    crossed: int  # compactions since then
    index: str = NO_INDEX  # at the last of those

    @property
    def grade(self) -> float:
        return GRADES[self.verdict]

    @property
    def bucket(self) -> int:
        return age_bucket(self.age)


@dataclass(frozen=True)
class LedgerRow:
    id: str  # a digest of the session and the agent
    session: str  # a digest of the session
    agent: str = MAIN
    model: str = "unknown"
    bridge_version: str = "none"
    role: str = UNHOOKED
    started: int = 0
    ended: int = 0
    turns: int = 0
    steps: int = 0
    receipts: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    compaction_tokens: int = 0  # spent on writing summaries
    injections: int = 0
    injection_chars: int = 0
    rederivations: int = 0
    lookups: int = 0
    lookup_hits: int = 0  # lookups that found something
    tests_passed: int = 0
    tests_failed: int = 0
    stops_refused: int = 0
    stops_done: int = 0  # every gate passed
    stops_unfinished: int = 0  # let go as blocked, stalled, for review or unverified
    compactions: tuple[AfterCompaction, ...] = ()
    probes: tuple[Probe, ...] = ()

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out + self.compaction_tokens

    def as_json(self) -> dict[str, Any]:
        lists = {name: list(map(asdict, getattr(self, name))) for name in _LISTS}
        return {"version": VERSION, **vars(self), **lists}


_LISTS = {"compactions": AfterCompaction, "probes": Probe}
Record = TypeVar("Record")


def age_bucket(tokens: int) -> int:
    return sum(tokens >= limit for limit in AGE_LIMITS)


def version_label(version: str) -> str:
    """A short plain label as it is; anything else as a digest."""
    is_plain = re.fullmatch(_LABEL, version) and redact(version) == version
    return version if is_plain else f"other-{digest(version)[:8]}"


def model_label(model: str) -> str:
    """The public part of a model's id. A gateway's or a cloud's own name may name the account."""
    if public := re.search(PUBLIC_MODEL, model):
        return public[0]
    return f"other-{digest(model)[:8]}" if model else "unknown"


def parse_row(data: object, file: StrPath = "") -> LedgerRow:
    """The row in `data`, from anyone. Unknown keys are dropped, and free text is refused."""
    check_version(data, file)
    return parse_record(LedgerRow, data, file)


def check_version(data: object, file: StrPath) -> None:
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is not int:
        raise PlateauError("not part of a ledger", file=file, fix="delete it")
    if version > VERSION:
        raise NewerFormat(file, version)


def parse_record(kind: type[Record], data: Any, file: StrPath) -> Record:
    try:
        known = [field for field in fields(kind) if field.name in data]  # type: ignore[arg-type]
        return kind(**{f.name: _checked(f.name, f.type, data[f.name], file) for f in known})
    except TypeError as error:
        raise PlateauError("a ledger row is incomplete", file=file, fix="delete it") from error


def _checked(name: str, annotation: object, value: Any, file: StrPath) -> object:
    if name in _LISTS and isinstance(value, list):
        return tuple(parse_record(_LISTS[name], item, file) for item in value)
    if type(value).__name__ == annotation and (
        re.fullmatch(_TEXT_FIELDS[name], value) if annotation == "str" else 0 <= value < _LARGEST
    ):
        return value
    raise PlateauError(f"a ledger row has a bad `{name}`", file=file, fix="delete it")
