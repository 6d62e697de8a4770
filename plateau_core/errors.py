"""What goes wrong, in the one shape that the command line and the app both show."""

from __future__ import annotations

import errno
import os

StrPath = str | os.PathLike[str]


class Problem:
    """A fault that is reported while everything else carries on.

    Not a dataclass: hooks import this module, and `dataclasses` doubles their start-up.
    """

    __slots__ = ("file", "line", "message")

    def __init__(self, file: StrPath, message: str, line: int | None = None) -> None:
        self.file = os.fspath(file)
        self.message = message
        self.line = line

    def as_json(self) -> dict[str, str | int | None]:
        return {"file": self.file, "line": self.line, "message": self.message}

    def relative_to(self, root: StrPath) -> Problem:
        file = self.file.removeprefix(os.fspath(root).rstrip(os.sep) + os.sep)
        return Problem(file, self.message, self.line)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message

    def __repr__(self) -> str:
        return f"Problem({self.file!r}, {self.message!r}, {self.line!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and self.as_json() == other.as_json()

    def __hash__(self) -> int:
        return hash((self.file, self.message, self.line))


class PlateauError(Exception):
    """Bad input or a refused action. Nothing was changed, and a command exits 2."""

    def __init__(
        self, cause: str, *, file: StrPath = "", line: int | None = None, fix: str = ""
    ) -> None:
        self.problem = Problem(file, f"{cause}; {fix}" if fix else cause, line)
        super().__init__(str(self.problem))


class NewerFormat(PlateauError):
    """A later release wrote this, so it is neither read nor replaced."""

    def __init__(self, file: StrPath, version: object) -> None:
        cause = f"written by a newer plateau-tui (format {version!s:.20})"
        super().__init__(cause, file=file, fix="upgrade plateau-tui")


def from_os_error(error: OSError, file: StrPath = "") -> PlateauError:
    """A full disk or a read-only checkout, worded for a person."""
    cause = error.strerror or str(error)
    fix = "free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    file = file or str(error.filename or "")
    return PlateauError(cause[:1].lower() + cause[1:], file=file, fix=fix)


def problem_of(error: BaseException) -> Problem:
    """Any failure as one line for a person."""
    if isinstance(error, OSError):
        error = from_os_error(error)
    if isinstance(error, PlateauError):
        return error.problem
    return Problem("", f"unexpected {type(error).__name__}: {error}")
