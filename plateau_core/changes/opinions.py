"""What an independent review said of the work. It is a model's opinion: no verdict reads it.

The latest is kept in the authority record, where the implementer's edits cannot reach.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from plateau_core.authority.storage import (
    DamagedRecord,
    read_record,
    record_lock,
    record_path,
    write_record,
)
from plateau_core.errors import StrPath
from plateau_core.text import counted

THERE, PARTLY, MISSING, WRONG, UNSURE = "there", "partly there", "missing", "wrong", "unsure"
_FILE = "opinions.json"


@dataclass(frozen=True)
class Opinion:
    """A finding whose quote held. With no `file`, it quotes what was asked for."""

    row: str
    message: str
    quote: str
    file: str = ""
    line: int = 0
    removed: bool = False  # it quotes a line of the old version
    digest: str = ""  # of the file as the reviewer saw it

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}{' (removed)' * self.removed}" if self.file else ""

    def as_json(self) -> dict[str, object]:
        place = {"file": self.file or None, "line": self.line or None, "removed": self.removed}
        return {"row": self.row, "message": self.message, "quote": self.quote, **place}

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.row, self.place, self.message]))


@dataclass(frozen=True)
class IndependentReview:
    task: str
    run: str
    reviewer: str
    time: float
    content: str  # the id of the content that it read
    verdicts: Mapping[str, str]  # by row
    opinions: tuple[Opinion, ...]
    discarded: int  # quotes that did not hold

    @property
    def summary(self) -> str:
        verdicts = list(self.verdicts.values())
        parts = [f"{verdicts.count(THERE)} of {counted(len(verdicts), 'row')} there"]
        if len(verdicts) == 1:
            parts = [f"the work is {verdicts[0]}" if verdicts[0] != UNSURE else UNSURE]
        elif UNSURE in verdicts:
            parts.append(f"{verdicts.count(UNSURE)} unsure")
        parts.append(counted(len(self.opinions), "finding") if self.opinions else "no finding")
        if self.discarded:
            parts.append(f"{counted(self.discarded, 'false quote')} discarded")
        return ", ".join(parts)

    def as_json(self) -> dict[str, object]:
        return {
            "run": self.run,
            "reviewer": self.reviewer,
            "rows": [{"id": row, "verdict": said} for row, said in self.verdicts.items()],
            "opinions": [opinion.as_json() for opinion in self.opinions],
            "discarded": self.discarded,
        }


def read_review(root: StrPath) -> IndependentReview | None:
    with suppress(DamagedRecord):  # The next review replaces it.
        return read_record(record_path(root, _FILE), _review)
    return None


def keep_review(root: StrPath, review: IndependentReview) -> None:
    with record_lock(root, "review"):
        # As pairs, since the record sorts keys and the rows have an order.
        stored = asdict(review) | {"verdicts": list(review.verdicts.items())}
        write_record(record_path(root, _FILE), stored)


def _review(stored: dict[str, Any]) -> IndependentReview:
    stored["opinions"] = tuple(Opinion(**each) for each in stored["opinions"])
    stored["verdicts"] = dict(stored["verdicts"])
    return IndependentReview(**stored)
