"""The yardstick of `plateau replay`: which names were dropped, sought again, and given back?

It reads calls for itself, whole, so that what the index failed to learn still counts against it.
"""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from plateau_bridge.memory.names import (
    file_names,
    is_compound,
    is_name,
    project_path,
    without_paths,
    words,
)
from plateau_bridge.model.events import EDIT, READ, SEARCH, Call
from plateau_core.redact import mask_personal
from plateau_core.text import holds_word

FILE, SEARCHED, REPLACED = "file", "searched", "replaced"
LONGEST_USABLE_LINE = 1000
_MAX_TEXT = 500_000
_NAMES_A_FILE = 24


@dataclass(frozen=True)
class Sought:
    name: str
    how: str  # a file that was opened, or an identifier that was searched for or edited
    files: frozenset[str]  # where it had been seen

    def is_in_summary(self, summary: str) -> bool:
        return holds_word(summary, os.path.basename(self.name))

    def is_placed(self, block: str) -> bool:
        """Whether one line holds it together with a file in which it had been seen."""
        name, files = mask_personal(self.name), [mask_personal(file) for file in self.files]
        lines = _with_folders(mask_personal(block))
        usable = (line for line in lines if len(line) <= LONGEST_USABLE_LINE)
        return any(
            holds_word(line, name) and any(holds_word(line, f) for f in files) for line in usable
        )


def _with_folders(block: str) -> Iterator[str]:
    """Each line, and an indented one as it reads under the `folder/` line above it."""
    folder = ""
    for line in block.splitlines():
        if folder and line.startswith(" "):
            yield folder + line[1:]
        else:
            folder = line if line.endswith("/") else ""
            yield line


def _identifiers(text: str) -> set[str]:
    return {word for word in set(words(text[:_MAX_TEXT])) if is_compound(word) and is_name(word)}


def _place(call: Call) -> str:
    return f"{call.command}\n{call.within}"


class Seen:
    """Every file and identifier met so far, with the number of the first call that met it."""

    def __init__(self, root: str) -> None:
        self.calls = 0
        self._root = root
        self._files: dict[str, int] = {}
        self._names: dict[str, dict[str, int]] = defaultdict(dict)
        self._uses: dict[str, Counter[str]] = {}  # in each opened file, the most recent last

    def add(self, call: Call) -> None:
        self.calls += 1
        if call.files:
            text = call.output if call.kind == READ else call.replaced + call.written
            text = text[:_MAX_TEXT] if len(call.files) == 1 else ""
            self._note(call.files[0], text)
            uses, names = self._uses.pop(call.files[0], Counter()), _identifiers(text)
            uses.update(word for word in words(text) if word in names)
            self._uses[call.files[0]] = uses
        for path in (*call.files, *self._paths(call, _place(call))):
            self._note(path, "")
        if call.kind not in (READ, EDIT):
            searched = self._paths(call, _place(call)) if call.kind == SEARCH else []
            for line in call.output[:_MAX_TEXT].splitlines():
                for path in self._paths(call, line[:400])[:1] or searched[:1]:
                    self._note(path, without_paths(line[:400]))

    def file_lines(self) -> Iterator[str]:
        """The crude rival: each file that was read or edited, newest first, with its top names."""
        for path, uses in reversed(self._uses.items()):
            yield " ".join([path, *(name for name, _ in uses.most_common(_NAMES_A_FILE))])

    def _note(self, path: str, text: str) -> None:
        self._files.setdefault(path, self.calls)
        for name in _identifiers(text):
            self._names[name].setdefault(path, self.calls)

    def _paths(self, call: Call, text: str) -> list[str]:
        return [project_path(self._root, call.cwd, name) for name in file_names(text, 50)]

    def sought_by(self, call: Call, known_after: int) -> list[Sought]:
        """What this call goes looking for, of the things that the first `known_after` calls met."""
        asked = f"{call.pattern or call.glob}\n{call.within}\n{call.command}"
        query = asked if call.kind in (READ, SEARCH) else ""
        found = [
            Sought(path, FILE, frozenset([path]))
            for path in (*call.files, *self._paths(call, query))
            if self._files.get(path, known_after + 1) <= known_after
        ]
        pattern = re.sub(r"\\[A-Za-z]", " ", without_paths(query))
        for how, text in ((SEARCHED, pattern), (REPLACED, call.replaced)):
            for name in sorted(_identifiers(text)):
                places = self._names.get(name, {})
                files = frozenset(path for path, first in places.items() if first <= known_after)
                found += [Sought(name, how, files)] if files else []
        return found
