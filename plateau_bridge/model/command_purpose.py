"""What a shell command is for: testing, reading, searching or editing. On the hook path.

This reads the commands that agents write. It is no shell parser, and nothing is enforced by it.
"""

from __future__ import annotations

import os
import re

from plateau_bridge.model.events import COMMAND, EDIT, READ, SEARCH, TEST

MAX_CHARS = 20_000
MAX_FILES = 12

_TOKEN = r"""\d?>>?&?|<<?-?|&&|\|\||[|&;\n()]|(?:[^\s|&;<>()'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""
_SEPARATORS = frozenset(("&&", "||", "|", "&", ";", "\n", "(", ")"))
_WRAPPERS = frozenset(
    ("sudo", "time", "env", "nice", "nohup", "timeout", "command", "exec", "xvfb-run", "npx")
) | {"bunx", "uvx", "do", "then", "else", "if", "{", "!"}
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
) | {"", "}", "done", "fi", "for"}


class Purpose:
    def __init__(self, kind: str, files: tuple[str, ...] = (), masked: bool = False) -> None:
        self.kind = kind
        self.files = files
        self.masked = masked  # a test whose exit status is not the command's


class _Stage:
    """One simple command: its words, the files it writes, and the operator after it."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []
        self.then = ""

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""


def purpose_of(command: str, cwd: str) -> Purpose:
    stages = _stages(_without_heredocs(command)[:MAX_CHARS])
    for index, stage in enumerate(stages):
        if _is_test(stage.words):
            masked = any(later.then not in ("&&", ")") for later in stages[index:-1])
            return Purpose(TEST, masked=masked)
    files: dict[str, list[str]] = {EDIT: [], READ: [], SEARCH: [], COMMAND: []}
    kinds = set()
    for stage in stages:
        if stage.program == "cd" and len(stage.words) > 1:
            cwd = os.path.join(cwd, os.path.expanduser(stage.words[1]))
        elif found := _purpose_of_stage(stage):
            kinds.add(found.kind)
            files[found.kind] += (os.path.join(cwd, name) for name in found.files)
    kind = next((kind for kind in (EDIT, COMMAND, READ, SEARCH) if kind in kinds), COMMAND)
    return Purpose(kind, tuple(dict.fromkeys(files[kind]))[:MAX_FILES])


def _without_heredocs(command: str) -> str:
    if "<<" not in command:
        return command
    kept, end = [], ""
    for line in command.split("\n"):
        if not end:
            kept.append(line)
            opened = re.search(r"""(?<!<)<<-? ?["'\\]?([A-Za-z_]\w*)""", line)
            end = opened[1] if opened else ""
        elif line.strip() == end:
            end = ""
    return "\n".join(kept)


def _stages(command: str) -> list[_Stage]:
    stages, redirect = [_Stage()], ""
    for token in re.findall(_TOKEN, command.replace("\\\n", " ")):
        stage = stages[-1]
        if token in _SEPARATORS:
            stage.then = token
            stages.append(_Stage())
        elif token.lstrip("012")[:1] in ("<", ">"):
            redirect = token
        elif redirect:
            if redirect in (">", ">>") and not token.startswith("/dev/"):
                stage.outputs.append(_unquoted(token))
            redirect = ""
        elif stage.words or not _is_prefix(token):
            stage.words.append(_unquoted(token))
    return [stage for stage in stages if stage.words]


def _unquoted(token: str) -> str:
    if token[0] in "\"'" and token[-1] == token[0]:
        return token[1:-1]
    return token.replace("\\ ", " ")


def _is_prefix(word: str) -> bool:
    """A word before the program: `sudo`, `FOO=1`, the `60` of `timeout 60`."""
    is_assignment = "=" in word and word.partition("=")[0].isidentifier()
    return word in _WRAPPERS or is_assignment or word[0] == "-" or word.rstrip("smh").isdecimal()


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


def _purpose_of_stage(stage: _Stage) -> Purpose | None:
    """None for a stage that only shapes another's output."""
    program, arguments = stage.program, stage.words[1:]
    operands = [word for word in arguments if not word.startswith("-") and not word.isdecimal()]
    if program in ("sed", "awk"):
        operands = [word for word in operands if word][1:]  # the first is the script
    if stage.outputs and program in ("cat", "echo", "printf"):
        return Purpose(EDIT, _literal(stage.outputs))
    if program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments):
        return Purpose(EDIT, _literal(operands))
    if program in _READERS:
        return Purpose(READ, _literal(operands)) if operands else None
    if program in _SEARCHERS or stage.words[:2] in (["git", "grep"], ["git", "ls-files"]):
        return Purpose(COMMAND if "-delete" in arguments else SEARCH)
    if program == "xargs" and _SEARCHERS.intersection(arguments):
        return Purpose(SEARCH)
    return None if program in _INCIDENTAL else Purpose(COMMAND)


def _literal(names: list[str]) -> tuple[str, ...]:
    """The names that need no shell to expand them."""
    return tuple(
        os.path.expanduser(name) for name in names if name and not set(name) & set("$*?`{\n\0")
    )
