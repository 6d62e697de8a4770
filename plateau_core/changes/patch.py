"""One file's diff, and git's patch format both ways."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from plateau_core.text import counted

ADDED, DELETED, MODIFIED, RENAMED = "added", "deleted", "modified", "renamed"
LETTERS = {ADDED: "A", DELETED: "D", MODIFIED: "M", RENAMED: "R"}
NO_NEWLINE = "\\"

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@ ?(.*)")
_ESCAPED = re.compile(r'["\\\x00-\x1f\x7f]')
_NOTE = "note: "


class DiffLine(NamedTuple):
    """`old` and `new` are its numbers: 0 on the side that lacks it, or where none is known."""

    sign: str  # " ", "+", "-" or NO_NEWLINE
    text: str
    old: int = 0
    new: int = 0


@dataclass(frozen=True)
class Hunk:
    heading: str
    lines: tuple[DiffLine, ...]


@dataclass(frozen=True)
class FileDiff:
    path: str
    status: str = MODIFIED
    hunks: tuple[Hunk, ...] = ()
    old_path: str = ""  # if it was renamed
    binary: bool = False
    note: str = ""  # what the lines cannot say
    # Each names one version of the file, and is empty if there is none or it is unknown.
    old_digest: str = ""
    new_digest: str = ""
    # Whole, so that a string or comment that begins above a hunk is highlighted as one.
    old_text: str = field(default="", compare=False, repr=False)
    new_text: str = field(default="", compare=False, repr=False)

    @cached_property
    def added(self) -> int:
        return sum(line.sign == "+" for hunk in self.hunks for line in hunk.lines)

    @cached_property
    def removed(self) -> int:
        return sum(line.sign == "-" for hunk in self.hunks for line in hunk.lines)

    def as_json(self) -> dict[str, object]:
        return {
            "file": self.path,
            "added": self.added,
            "removed": self.removed,
            "status": self.status,
            "from": self.old_path or None,
            "binary": self.binary,
            "note": self.note,
        }


def totals(files: Sequence[FileDiff]) -> str:
    """`3 files, +12 −3`."""
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{counted(len(files), 'file')}, +{added:,} −{removed:,}"


def parse_patch(patch: str) -> list[FileDiff]:
    """It goes by each line's sign and not by a hunk's counts, which masking a secret may upset."""
    return [_file(part) for part in f"\n{patch}".split("\ndiff --git ")[1:]]


def _file(part: str) -> FileDiff:
    head, *hunks = re.split(r"\n(?=@@ -)", part)
    names, *facts = head.split("\n")

    def stated(start: str) -> str:
        return next((fact[len(start) :] for fact in facts if fact.startswith(start)), "")

    old_path = _unquoted(stated("rename from "))
    # Without a rename, the two names are as long as each other.
    second = stated("+++ ").replace("/dev/null", "") or names[len(names) // 2 + 1 :]
    path = _unquoted(stated("rename to ")) or _unquoted(second.rstrip("\t"))[2:]
    status = ADDED if stated("new file") else DELETED if stated("deleted file") else MODIFIED
    modes = {"100755": "made executable", "100644": "no longer executable"}
    return FileDiff(
        path,
        RENAMED if old_path else status,
        tuple(filter(None, map(_hunk, hunks))),
        old_path,
        binary=bool(stated("Binary files ")),
        note=stated(_NOTE) or modes.get(stated("new mode "), ""),
    )


def _hunk(part: str) -> Hunk | None:
    first, *rows = part.split("\n")
    if not (match := _HUNK.match(first)):
        return None
    old, new, lines = int(match[1]), int(match[2]), []
    for row in filter(None, rows):
        sign = row[0]
        in_old, in_new = sign in " -", sign in " +"
        if in_old or in_new or sign == NO_NEWLINE:
            lines.append(DiffLine(sign, row[1:], old * in_old, new * in_new))
            old, new = old + in_old, new + in_new
    return Hunk(match[3].rstrip("\r"), tuple(lines))


def patch_text(files: Iterable[FileDiff]) -> str:
    return "".join(f"{row}\n" for file in files for row in _rows(file))


def _rows(file: FileDiff) -> Iterator[str]:
    old, new = _quoted(f"a/{file.old_path or file.path}"), _quoted(f"b/{file.path}")
    yield f"diff --git {old} {new}"
    if file.status == ADDED:
        old = "/dev/null"
        yield "new file mode 100644"
    elif file.status == DELETED:
        new = "/dev/null"
        yield "deleted file mode 100644"
    elif file.status == RENAMED:
        yield from (f"rename from {_quoted(file.old_path)}", f"rename to {_quoted(file.path)}")
    if file.binary:
        yield f"Binary files {old} and {new} differ"
    if file.hunks:
        yield from (f"--- {old}", f"+++ {new}")
    if file.note:
        yield _NOTE + file.note
    for hunk in file.hunks:
        yield f"{hunk_range(hunk)} {hunk.heading}".rstrip()
        yield from (line.sign + line.text for line in hunk.lines)


def hunk_range(hunk: Hunk) -> str:
    """`@@ -3,7 +3,8 @@`."""
    old = [line.old for line in hunk.lines if line.sign in " -"]
    new = [line.new for line in hunk.lines if line.sign in " +"]
    return f"@@ -{old[0] if old else 0},{len(old)} +{new[0] if new else 0},{len(new)} @@"


def _quoted(name: str) -> str:
    escaped = _ESCAPED.sub(lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def _unquoted(name: str) -> str:
    if len(name) < 2 or name[0] != '"':
        return name
    raw = codecs.decode(os.fsencode(name[1:-1]), "unicode_escape", "replace")
    return os.fsdecode(raw.encode("latin-1", "replace"))
