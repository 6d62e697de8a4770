"""Pipefail without its false alarm: a reader that leaves early must not fail its writer.

Forgiving exit code 141 afterwards would be wrong: in `a | grep -q x && b` the `b` was never run.
So each such pipeline is repaired in place. The reader drains what it left unread, which lets the
writer finish with its true status, and a writer that dies of SIGPIPE anyway counts as a success.
"""

from __future__ import annotations

import re

from plateau_core.shell.pipelines import Stage, pipelines

_EARLY_READERS = frozenset({"grep", "egrep", "fgrep", "rg", "head", "sed", "awk", "read", "cmp"})
_ENDLESS = re.compile(
    r"\b(?:yes|while|until)\b|\btail\b[^|]{0,200} -\w{0,8}[fF]|/dev/(?:u?random|zero)"
)
# Syntax in which `|` is not a pipe, or which `pipelines` does not follow.
_UNREADABLE = re.compile(r"\bcase\s.*\sin\s|\[\[[^\]]*[|&]|(?<!\$)\(\(|<<(?!<)(?<!<<<)|\(\s*\)")
_HELPERS = (
    "_plateau_wrote() { local s=$?; [ $s = 141 ] && s=0; return $s; }; "
    "_plateau_drain() { local s=$?; head -c 268435456 >/dev/null 2>&1; return $s; }; "
)


def tolerate_early_readers(command: str) -> str:
    if "|" not in command or _UNREADABLE.search(command):
        return command
    insertions = [
        insertion for pipeline in pipelines(command) for insertion in _repairs(command, pipeline)
    ]
    if not insertions:
        return command
    for position, text in sorted(insertions, reverse=True):
        command = command[:position] + text + command[position:]
    return _HELPERS + command


def _repairs(command: str, pipeline: list[Stage]) -> list[tuple[int, str]]:
    readers = [n for n, stage in enumerate(pipeline) if n and stage.program in _EARLY_READERS]
    if not readers:
        return []
    stages = pipeline[: readers[-1] + 1]
    endless = _ENDLESS.search(command, stages[0].start, stages[-1].start)
    insertions = []
    for number, stage in enumerate(stages):
        before = after = ""
        if number < readers[-1]:
            # In a subshell of its own, or a builtin's SIGPIPE would kill the wrapper too.
            before, after = "( ", " ); _plateau_wrote"
        if number in readers and not endless:
            after += "; _plateau_drain"
        if after:
            insertions += [(stage.start, "{ " + before), (stage.end, after + "; }")]
    return insertions
