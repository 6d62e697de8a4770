"""Which Claude Code wrote a transcript at a given moment. A resumed session can change it."""

from __future__ import annotations

import os
from itertools import islice

from plateau_bridge.hosts.claude_code.fields import name_of
from plateau_bridge.hosts.claude_code.transcript_lines import read_lines
from plateau_core.clock import parse_time

_LINES_TRIED = 50  # bookkeeping rows name no version


def version_at(path: str, moment: float) -> str:
    """That of the last row up to `moment`, else of the first. It bisects, so size costs little."""
    low, high, version = 0, os.path.getsize(path), ""
    while low < high:
        middle = (low + high) // 2 if version else 0
        found = _next_dated_row(path, middle)
        if found is None or found[0] > moment:
            high, version = middle, version or (found[1] if found else "")
        else:
            _, version, low = found
    return version


def _next_dated_row(path: str, offset: int) -> tuple[float, str, int] | None:
    """Its time, its version and where it ends. A line entered half way is not a row."""
    for line in islice(read_lines(path, offset, ahead=1), _LINES_TRIED):
        row = line.row or {}
        if (version := name_of(row, "version")) and (time := parse_time(row.get("timestamp"))):
            return time, version, line.end
    return None
