"""What a task's position files say, with the place where each says it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from plateau_core.errors import PlateauError, Problem
from plateau_core.files import read_text
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.phases import Phase, phase_of
from plateau_core.plangate.slots import find_slots

INDEX = "INDEX.md"
CURRENT_STATE = "current-state.md"
MAX_DOCUMENT_BYTES = 1024 * 1024
OUTDATED = "outdated"


@dataclass(frozen=True)
class Statement:
    field: PositionField
    file: str
    line: int
    items: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.items)


@dataclass(frozen=True)
class Position:
    """Statements in order of trust: current-state.md, then INDEX.md."""

    statements: tuple[Statement, ...] = ()
    files: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()

    def all_of(self, field: PositionField) -> list[Statement]:
        return [each for each in self.statements if each.field is field and each.items]

    def items(self, field: PositionField) -> tuple[str, ...]:
        """All that the most trusted file says, even if it says `none`, less outdated lines."""
        stated = [each for each in self.statements if each.field is field]
        trusted = (each for each in stated if each.file == stated[0].file)
        said = dict.fromkeys(item for each in trusted for item in each.items)
        return tuple(item for item in said if not item.endswith(f"({OUTDATED})"))

    def text(self, field: PositionField) -> str:
        return next((each.text for each in self.all_of(field)), "")

    @property
    def phase(self) -> Phase | None:
        return phase_of(self.text(PositionField.PHASE))

    @property
    def phases(self) -> list[Phase]:
        """Every phase that the files state. They often state more than one."""
        return [
            phase for each in self.all_of(PositionField.PHASE) if (phase := phase_of(each.text))
        ]

    @property
    def next_action(self) -> tuple[str, ...]:
        """A list of what remains stands in, until a checkpoint has weighed it."""
        remaining = (
            () if self.all_of(PositionField.MEASURED) else self.items(PositionField.REMAINING)
        )
        return self.items(PositionField.NEXT) or remaining


class Documents:
    """A task folder's files, each read once. One that cannot be read is a problem, and empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: list[Problem] = []
        self._texts: dict[str, str | None] = {}

    def read(self, name: str) -> str | None:
        if name not in self._texts:
            try:
                self._texts[name] = read_text(self.folder / name, MAX_DOCUMENT_BYTES)
            except PlateauError as error:
                self.problems.append(error.problem)
                self._texts[name] = None
        return self._texts[name]

    def text(self, name: str) -> str:
        return self.read(name) or ""


def read_position(folder: Path) -> Position:
    """Never raises. With neither L0 file, status.md stands in, as PlanGate says."""
    documents = Documents(folder)
    files = tuple(name for name in (CURRENT_STATE, INDEX) if documents.read(name) is not None)
    statements = tuple(
        Statement(slot.field, name, slot.line, slot.items)
        for name in files or ("status.md",)
        for slot in find_slots(documents.text(name))
    )
    return Position(statements, files, tuple(documents.problems))
