"""The commits that a shell call made, by what git printed or else by what it was told."""

from __future__ import annotations

import re
from itertools import pairwise

from plateau_bridge.model.command_purpose import MAX_CHARS
from plateau_bridge.model.events import Call
from plateau_core.shell.parser import Command, simple_commands
from plateau_core.shell.wrappers import unwrapped

_ANNOUNCED = re.compile(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)$")
_REFUSED = re.compile(r"(?m)^(?:fatal|error):|nothing (?:added )?to commit|no changes added to")
_TAKE_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree")


def commits_of(call: Call) -> list[tuple[str, str]]:
    """Each as its hash, empty where git was quiet, and its subject."""
    commands = simple_commands(call.command[:MAX_CHARS], call.cwd, {})
    committing = [each for each in commands if each.words and _is_commit(unwrapped(each.words))]
    if not committing:
        return []
    if announced := _ANNOUNCED.findall(call.output):
        return announced
    if call.failed or call.exit_status is None or _REFUSED.search(call.output):
        return []
    # Behind a pipe the status is another's, so only git's own summary or its silence will do.
    has_summary = " changed, " in call.output or not call.output.strip()
    return [("", _subject(each)) for each in committing if each.then != "|" or has_summary]


def _is_commit(words: list[str]) -> bool:
    pairs = pairwise(words)
    verbs = (word for before, word in pairs if before not in _TAKE_A_VALUE and word[:1] != "-")
    return words[0] == "git" and next(verbs, "") == "commit" and "--dry-run" not in words


def _subject(command: Command) -> str:
    pairs = pairwise(command.words)
    given = (word for flag, word in pairs if re.fullmatch(r"-[a-z]*m|--message", flag))
    lines = next(given, command.stdin).strip().split("\n")
    return lines[1].strip() if lines[0].startswith("$(") and lines[1:] else lines[0]
