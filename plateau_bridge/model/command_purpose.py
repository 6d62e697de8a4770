"""What a shell command is for: testing, reading, searching or editing. On the hook path."""

from __future__ import annotations

import os
import re

from plateau_bridge.model.checks import checks_in
from plateau_bridge.model.events import COMMAND, EDIT, READ, SEARCH, TEST, Call
from plateau_core.shell.parser import Command, simple_commands
from plateau_core.shell.wrappers import unwrapped

MAX_CHARS = 100_000
MAX_FILES = 12
_LONGEST_SCRIPT = 20_000
_NAMED = r"""(\w{1,40}|['"][^'"\n]{1,300}['"])"""
_WRITES = (
    rf"""\bopen\({_NAMED}, ?['"][wa]|\bwriteFileSync\({_NAMED},"""
    rf"|(?:\bPath\({_NAMED}\)|\b(\w{{1,40}}))\.write_text\("
)

_READERS = frozenset(("cat", "head", "tail", "less", "more", "nl", "bat", "sed", "awk"))
_SEARCHERS = frozenset(("grep", "egrep", "fgrep", "rg", "ag", "ack", "find", "fd", "ls", "tree"))
_INCIDENTAL = frozenset(
    ("cd", "echo", "printf", "pwd", "true", "set", "export", "sort", "uniq", "wc", "cut", "tr")
) | {"", "for", "env", "command", "basename", "dirname"}
_GIT_READERS = frozenset(("status", "diff", "log", "show", "blame", "branch", "add", "commit"))
_WRITING_OPTIONS = ("--fix", "--write", "--update", "--snapshot-update", "-exec", "-u", "inplace")


class Purpose:
    def __init__(self, kind: str, files: tuple[str, ...] = ()) -> None:
        self.kind = kind
        self.files = files


def describe_command(call: Call, *, is_finished: bool = True, has_status: bool = True) -> None:
    """Fill in a shell call's kind, files and checks. It fails if one of its checks did.

    Its `command`, `output` and `failed` are already set. A command that was stopped, or left
    running, is not finished, and its checks get no outcome. Without a status, only its
    output can tell of a failure.
    """
    commands = simple_commands(call.command[:MAX_CHARS], call.cwd, {})
    call.checks = checks_in(commands)
    is_test = any(check.kind == TEST for check in call.checks)
    purpose = Purpose(TEST) if is_test else _purpose(commands)
    call.kind, call.files = purpose.kind, purpose.files
    if call.checks and is_finished:
        from plateau_bridge.model.verdicts import FAIL, judge

        for check in call.checks:
            check.is_masked |= not has_status
        acts = [each for each in commands if each.words and _purpose_of_command(each)]
        judge(call.checks, call.output, failed=call.failed, is_alone=len(acts) == 1)
        call.failed = call.failed or any(check.outcome == FAIL for check in call.checks)


def may_write(line: str, cwd: str) -> bool:
    """False if all that it does is to read, search and check."""
    commands = simple_commands(line[:MAX_CHARS], cwd, {})
    return not all(_only_looks(each) for each in commands if each.words)


def _only_looks(command: Command) -> bool:
    words = unwrapped(command.words)
    if any(word.startswith(_WRITING_OPTIONS) or word.endswith(":fix") for word in words[1:]):
        return False
    if words[0] == "sleep" or (words[0] == "git" and not _GIT_READERS.isdisjoint(words[1:2])):
        return True
    purpose = _purpose_of_command(command)
    return purpose is None or purpose.kind in (READ, SEARCH) or bool(checks_in([command]))


def _purpose(commands: list[Command]) -> Purpose:
    files: dict[str, list[str]] = {EDIT: [], READ: [], SEARCH: [], COMMAND: []}
    kinds = set()
    for each in commands:
        if each.words and (found := _purpose_of_command(each)):
            kinds.add(found.kind)
            files[found.kind] += (os.path.join(each.cwd, name) for name in found.files)
    kind = next((kind for kind in (EDIT, COMMAND, READ, SEARCH) if kind in kinds), COMMAND)
    return Purpose(kind, tuple(dict.fromkeys(files[kind]))[:MAX_FILES])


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
    if program == "perl" and any(re.match(r"-[0-9pnl]*i", word) for word in arguments):
        return Purpose(EDIT, _literal(operands[1:]))
    if program.startswith(("python", "node")) and (written := _written_by(command)):
        return Purpose(EDIT, _literal(written))
    if program in _READERS:
        return Purpose(READ, _literal(operands)) if operands else None
    if program in _SEARCHERS or words[:2] in (["git", "grep"], ["git", "ls-files"]):
        return Purpose(COMMAND if "-delete" in arguments else SEARCH)
    return None if program in _INCIDENTAL else Purpose(COMMAND)


def _written_by(command: Command) -> list[str]:
    """The files that an inline script writes, where it names them outright."""
    script = (command.stdin or command.words[-1])[:_LONGEST_SCRIPT]
    if "write" not in script:
        return []
    names = []
    for write in re.finditer(_WRITES, script):
        name = next(filter(None, write.groups()))
        if name.isidentifier():
            given = rf"""\b{name} ?= ?(?:(?:pathlib\.)?Path\()?(['"][^'"\n]+['"])\)?(?:;|$)"""
            name = "".join(re.findall(given, script[: write.start()], re.MULTILINE)[-1:])
        names.append(name[1:-1])
    return list(filter(None, names))


def _literal(names: list[str]) -> tuple[str, ...]:
    """The names that need no shell to expand them."""
    return tuple(name for name in names if name and not set(name) & set("$*?`{(\n\0"))
