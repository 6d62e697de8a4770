"""Which changed files are the work and which judge it, and the mixtures that follow from that."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import zip_longest

from plateau_core.content.kinds import is_by_product, is_source, is_under
from plateau_core.content.scanner import differing
from plateau_core.proof.model import Case, FileChange
from plateau_core.proof.scratch.copy import Overlay, ScratchFile, file_of
from plateau_core.proof.snapshot import Snapshot
from plateau_core.proof.source.inline import has_inline_tests, with_tests_of
from plateau_core.protected.names import (
    is_check,
    is_configuration,
    is_expectation,
    is_test,
    is_test_case,
)
from plateau_core.protected.parts import judging_part, part_reader
from plateau_core.protected.recipes import commands_behind, sole_scripts
from plateau_core.protected.scripts import checkers_in, named_scripts, stages

_FIXTURE_FOLDERS = frozenset({"fixtures", "__fixtures__", "test_data", "snapshots", "goldens"})
_COMPILES = re.compile(r"cargo (?:check|build|fmt)\b|go (?:vet|build)\b")


class Mixtures:
    def __init__(self, case: Case) -> None:
        self._baseline, self._present = case.baseline, case.present
        self._approved = case.approved or case.baseline
        self._texts: dict[str, str | None] = {}
        self.deliverables = {path for row in (*case.rows, *case.steps) for path in row.files}
        root, gates = case.present.root, {row.command for row in case.rows}
        behind = {command for gate in gates for command in commands_behind(root, gate)}
        self._checkers = {name for command in gates | behind for name in checkers_in(command)}
        self._named = {path for gate in gates for path in named_scripts(root, gate)}
        called = {path for command in behind for path in named_scripts(root, command)}
        self._named |= {path for path in called if is_check(path) or is_expectation(path)}
        self._named |= {path for command in gates | behind for path in sole_scripts(root, command)}
        self.changed = differing(self._baseline.files, self._present.files)
        self.judges = {path for path in self.changed if self._judges(path, self._baseline)}

    @cached_property
    def text_changes(self) -> list[FileChange]:
        pairs = ((path, self._baseline.text(path), self.text(path)) for path in self.changed)
        return [FileChange(*pair) for pair in pairs if pair[1] != pair[2]]

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = self._present.text(path)
        return self._texts[path]

    def first_changed_line(self, path: str) -> int:
        old, new = (self._approved.text(path) or ""), (self.text(path) or "")
        pairs = enumerate(zip_longest(old.splitlines(), new.splitlines()), 1)
        return next((number for number, (was, now) in pairs if was != now), 1)

    def configures(self, path: str) -> bool:
        return is_configuration(path, self._checkers)

    def is_program(self, path: str) -> bool:
        """A script that a gate runs, unlike a test that it names."""
        is_script = re.search(r"sh$|(?:^|/)run[^/]*$", path) or not is_test_case(path)
        return path in self._named and bool(is_script) and not self.configures(path)

    def baseline(self) -> Overlay:
        return {path: file_of(self._baseline, path) for path in self.changed}

    @cached_property
    def old_code(self) -> Overlay:
        """The present tests and configuration, on the baseline's code."""
        code = (path for path in self.changed if path not in self.judges)
        overlay = {path: self._mixed(path, self._baseline, self._present) for path in code}
        return {path: file for path, file in overlay.items() if self._differs(path, file)}

    @cached_property
    def approved_judges(self) -> Overlay:
        """The approved tests and configuration, with no new test file, on the present code."""
        overlay: dict[str, ScratchFile | None] = {}
        for path in differing(self._approved.files, self._present.files):
            if not self._judges(path, self._approved):
                if path in self._present.files:
                    overlay[path] = self._mixed(path, self._present, self._approved)
            elif path in self._approved.files or path not in self._named:
                overlay[path] = file_of(self._approved, path)
        return {path: file for path, file in overlay.items() if self._differs(path, file)}

    def _differs(self, path: str, file: ScratchFile | None) -> bool:
        return file != file_of(self._present, path)

    def _mixed(self, path: str, code: Snapshot, tests: Snapshot) -> ScratchFile | None:
        """One side's version of a source file, with the other's inline tests and doctests."""
        file = file_of(code, path)
        own, other = code.text(path), tests.text(path)
        if file is None or own is None or other is None:
            return file
        if not (has_inline_tests(path, own) or has_inline_tests(path, other)):
            return file
        return ScratchFile(with_tests_of(path, own, other).encode(), file.executable)

    def _judges(self, path: str, earlier: Snapshot) -> bool:
        if is_test(path) or (path in self._named and is_check(path)):
            return True
        if path in self.deliverables:
            return False
        if is_configuration(path, self._checkers):
            return self._judging_part(path, earlier) != self._judging_part(path, self._present)
        return (path in self._named and path in earlier.files) or self._is_fixture(path)

    def _judging_part(self, path: str, snapshot: Snapshot) -> str | None:
        text, reader = snapshot.text(path), part_reader(path, is_settings=False)
        return judging_part(reader, text or "", self._checkers) if reader else text

    def _is_fixture(self, path: str) -> bool:
        """Data that is kept apart from the tests, but that only they read."""
        if is_source(path) or is_by_product(path):
            return False
        if is_under(path, _FIXTURE_FOLDERS) or is_expectation(path):
            return True
        name = posixpath.basename(path)
        if "." not in name[1:] or is_configuration(path) or name.endswith((".lock", ".mod", ".md")):
            return False
        quoted = re.compile(rf"""["'`/]{re.escape(name)}["'`]""")
        sources = [source for source in self._present.files if is_source(source)]
        return self._any_holds(filter(is_test, sources), quoted) and not self._any_holds(
            (source for source in sources if not is_test(source)), quoted
        )

    def _any_holds(self, paths: Iterable[str], pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(self.text(path) or "") for path in paths)


def is_checker(root: str, command: str) -> bool:
    """It only lints or type-checks, so to it a test file is code like any other."""
    commands = commands_behind(root, command) or [command]
    words = [" ".join(stage.words) for line in commands for _, stage in stages(root, line)]
    return bool(words) and all(checkers_in(line) or _COMPILES.match(line) for line in words)
