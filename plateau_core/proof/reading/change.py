"""A change as the rules read it: its files as trees, sorted into code and tests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from plateau_core.content.kinds import BUILD_FOLDERS, VENDOR_FOLDERS, is_under
from plateau_core.proof.model import FileChange, Finding
from plateau_core.proof.source.assertions import assertions_in
from plateau_core.proof.source.functions import (
    Function,
    functions_in,
    is_rust_test_code,
    touched_functions,
)
from plateau_core.proof.source.tests import TestCase, tests_in
from plateau_core.protected.names import is_configuration, is_test, is_test_case
from plateau_core.syntax import RUST, Source, language_of, line_of, parse, text_of, tokens, walk
from plateau_core.text import holds_word

_NOT_THE_PRODUCT = BUILD_FOLDERS | VENDOR_FOLDERS | {"docs", "examples", "_examples", "benches"}
_NOT_THE_PRODUCT |= {"benchmarks", "bench", "scripts", "fuzz"}
_GENERATED = re.compile(r"DO NOT EDIT|@generated")


class File:
    def __init__(self, change: FileChange) -> None:
        self.path = change.path
        self.old_text = (change.old or "").removeprefix("\ufeff")
        self.new_text = (change.new or "").removeprefix("\ufeff")
        self.is_gone = change.new is None
        self.old, self.new = parse(self.path, self.old_text), parse(self.path, self.new_text)

    @cached_property
    def is_code(self) -> bool:
        """Source that the tests judge, written by hand."""
        return _is_code(self.path) and not _GENERATED.search((self.new_text or self.old_text)[:500])

    @cached_property
    def touched(self) -> list[Function]:
        return touched_functions(self.path, self.old_text, self.new_text)

    @cached_property
    def old_nodes(self) -> list[Node]:
        return _nodes_apart(self.old, self.new)

    @cached_property
    def new_nodes(self) -> list[Node]:
        return _nodes_apart(self.new, self.old)

    def old_function(self, function: Function) -> Function | None:
        return next((old for old in functions_in(self.old) if old.name == function.name), None)

    def finding(self, kind: str, node: Node, message: str) -> Finding:
        return Finding(kind, self.path, line_of(node), message)


class Change:
    def __init__(
        self,
        changes: Sequence[FileChange],
        plan: str,
        read: Callable[[str], str | None],
        paths: Collection[str],
    ) -> None:
        self.files = [File(change) for change in changes]
        self.code = [file for file in self.files if file.is_code]
        self.plan, self.read, self.paths = plan, read, paths
        self._test_files = [file for file in self.files if may_hold_tests(file.path)]

    def mentions(self, name: str) -> bool:
        return holds_word(self.plan, name)

    @cached_property
    def untouched_code(self) -> list[str]:
        changed = {file.path for file in self.files}
        return [path for path in self.paths if path not in changed and _is_code(path)]

    @cached_property
    def old_tests(self) -> list[tuple[File, TestCase]]:
        return [(f, test) for f in self._test_files for test in tests_in(f.path, f.old_text)]

    @cached_property
    def new_tests(self) -> list[tuple[File, TestCase]]:
        return [(f, test) for f in self._test_files for test in tests_in(f.path, f.new_text)]

    @cached_property
    def written_tests(self) -> list[tuple[File, TestCase]]:
        """Those that the change added or edited."""
        before = {test.code for _, test in self.old_tests}
        return [(file, test) for file, test in self.new_tests if test.code not in before]

    @cached_property
    def test_texts(self) -> dict[str, str]:
        """Every file that may hold tests, changed or not."""
        return {path: self.read(path) or "" for path in self.paths if may_hold_tests(path)}

    @cached_property
    def asserting_helpers(self) -> set[str]:
        """The functions beside the changed tests, and in shared test code, that assert."""
        shared = [path for path in self.paths if is_test(path) and not is_test_case(path)]
        sources = [file.new for file in self._test_files]
        sources += [parse(path, self.read(path) or "") for path in shared if language_of(path)]
        return {
            function.short_name
            for source in sources
            for function in functions_in(source)
            if (is_test(source.path) or is_rust_test_code(function.node))
            and assertions_in(function.body)
        }

    def added(self, kinds: Collection[str]) -> Iterator[tuple[File, Node]]:
        """The nodes of these kinds that the code gained, less any that only moved."""
        before = Counter(
            _identity(node) for file in self.code for node in file.old_nodes if node.type in kinds
        )
        for file in self.code:
            for node in (node for node in file.new_nodes if node.type in kinds):
                before[key := _identity(node)] -= 1
                if before[key] < 0 and not (file.new.language == RUST and is_rust_test_code(node)):
                    yield file, node


def _is_code(path: str) -> bool:
    return bool(language_of(path)) and not (
        is_test(path) or is_configuration(path) or is_under(path, _NOT_THE_PRODUCT)
    )


def may_hold_tests(path: str) -> bool:
    return language_of(path) == RUST or bool(language_of(path) and is_test(path))


def _nodes_apart(source: Source, other: Source) -> list[Node]:
    """The nodes outside the functions that both versions have, which is most of most files."""
    shared = {function.node.text for function in functions_in(other)}
    same = {function.node for function in functions_in(source) if function.node.text in shared}
    return [node for node in walk(source.root, same.__contains__) if node.is_named]


def _identity(node: Node) -> object:
    return tokens(node) or text_of(node)
