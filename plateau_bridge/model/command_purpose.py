"""What a shell command is for: testing, reading, searching or editing. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.model.events import COMMAND, EDIT, READ, SEARCH, TEST
from plateau_core.shell.parser import Command, simple_commands
from plateau_core.shell.wrappers import layers, unwrapped

MAX_CHARS = 100_000
MAX_FILES = 12

_LAUNCHERS = frozenset(
    ("uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "npm", "pnpm", "yarn", "bun", "mise")
)
_RUNNERS = frozenset(
    ("pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "ava", "rspec")
) | {"phpunit", "pest", "ctest", "bats", "gotestsum", "prove"}
_BUILD_TOOLS = _LAUNCHERS | {
    *("go", "cargo", "mix", "make", "just", "deno", "dotnet", "swift", "zig", "dart", "flutter"),
    *("mvn", "mvnw", "gradle", "gradlew", "sbt", "bazel", "rake", "rails", "stack", "cabal"),
    *("composer", "playwright", "manage.py", "artisan"),
}
_PLACES = ("--filter", "-F", "--prefix", "-C", "--dir", "--cwd", "--workspace", "workspace")
_READERS = frozenset(("cat", "head", "tail", "less", "more", "nl", "bat", "sed", "awk"))
_SEARCHERS = frozenset(("grep", "egrep", "fgrep", "rg", "ag", "ack", "find", "fd", "ls", "tree"))
_INCIDENTAL = frozenset(
    ("cd", "echo", "printf", "pwd", "true", "set", "export", "sort", "uniq", "wc", "cut", "tr")
) | {"", "for", "env", "command", "basename", "dirname"}


class Purpose:
    def __init__(self, kind: str, files: tuple[str, ...] = (), masked: bool = False) -> None:
        self.kind = kind
        self.files = files
        self.masked = masked  # a test whose exit status is not the command's


def purpose_of(command: str, cwd: str) -> Purpose:
    commands = simple_commands(command[:MAX_CHARS], cwd, {})
    last = max((n for n, each in enumerate(commands) if each.words), default=0)
    for index, each in enumerate(commands):
        if each.words and any(_is_test(words) for words, _ in layers(each.words)):
            masked = any(later.then not in ("&&", ")", "") for later in commands[index:last])
            return Purpose(TEST, masked=masked or each.nested)
    files: dict[str, list[str]] = {EDIT: [], READ: [], SEARCH: [], COMMAND: []}
    kinds = set()
    for each in commands:
        if each.words and (found := _purpose_of_command(each)):
            kinds.add(found.kind)
            files[found.kind] += (os.path.join(each.cwd, name) for name in found.files)
    kind = next((kind for kind in (EDIT, COMMAND, READ, SEARCH) if kind in kinds), COMMAND)
    return Purpose(kind, tuple(dict.fromkeys(files[kind]))[:MAX_FILES])


def _is_test(words: list[str]) -> bool:
    program, arguments = os.path.basename(words[0]), words[1:]
    operands = [word for word in arguments if not word.startswith("-")]
    if program in _BUILD_TOOLS:
        operands = _goals(arguments)
    if "--version" in arguments or "--help" in arguments:
        return False
    if program in _RUNNERS or (program == "node" and "--test" in arguments):
        return True
    if program == "ruby":
        return any(word.endswith("_test.rb") for word in operands)
    if program.startswith(("python", "pypy")) or program in ("coverage", "php", "bash", "sh"):
        rest = operands[1:] if operands[:1] == ["run"] else operands
        return bool(rest) and _is_test(rest[:8])
    if program in _LAUNCHERS and operands:
        if operands[0] in ("run", "exec", "dlx"):
            return any(_names_tests(word) or word in _RUNNERS for word in operands[1:4])
        return _names_tests(operands[0]) or operands[0] in _RUNNERS
    if program in _BUILD_TOOLS:
        goals = (
            operands if program in ("make", "mvn", "mvnw", "gradle", "gradlew") else operands[:1]
        )
        return any(map(_names_tests, goals))
    return program.startswith(("test_", "run_tests", "run-tests", "test.", "runtests"))


def _goals(arguments: list[str]) -> list[str]:
    """Less what only says where or with what: `--filter web`, `-C api`, `+nightly`."""
    pairs = zip(["", *arguments], arguments, strict=False)
    words = (word for before, word in pairs if before not in _PLACES and word not in _PLACES)
    return [word for word in words if not word.startswith(("-", "+"))]


def _names_tests(goal: str) -> bool:
    is_task = goal.endswith(":test") or goal.startswith(("test:", "test-", "test."))
    return is_task or goal in ("test", "tests", "nextest")


def _purpose_of_command(command: Command) -> Purpose | None:
    """None for one that only shapes another's output."""
    words = unwrapped(command.words)
    program, arguments = os.path.basename(words[0]), words[1:]
    outputs = [name for name in command.outputs if not name.startswith("/dev/")]
    operands = [word for word in arguments if not word.startswith("-") and not word.isdecimal()]
    if program in ("sed", "awk"):
        operands = [word for word in operands if word][1:]  # the first is the script
    if outputs and program in ("cat", "echo", "printf"):
        return Purpose(EDIT, _literal(outputs))
    if program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments):
        return Purpose(EDIT, _literal(operands))
    if program in _READERS:
        return Purpose(READ, _literal(operands)) if operands else None
    if program in _SEARCHERS or words[:2] in (["git", "grep"], ["git", "ls-files"]):
        return Purpose(COMMAND if "-delete" in arguments else SEARCH)
    return None if program in _INCIDENTAL else Purpose(COMMAND)


def _literal(names: list[str]) -> tuple[str, ...]:
    """The names that need no shell to expand them."""
    return tuple(name for name in names if name and not set(name) & set("$*?`{(\n\0"))
