"""One line out of a command's output: what went wrong, or how its tests came out."""

from __future__ import annotations

import re

from plateau_core.redact import redact
from plateau_core.text import without_colour

_EDGE_CHARS = 6000
# The most telling first.
_ERROR_STARTS = ("FAILED ", "** (", "E   ", "--- FAIL", "panic:", "fatal:", "error:", "error[")
_ERROR_WORDS = ("Error:", "Exception:", "error:", "error TS", "panicked", "FAIL", "Error", "ERROR")
_AT_A_PLACE = r"[^\s:]{1,200}\.\w{1,6}:\d+:\d+:? (?!warning|note)"  # a compiler's or a linter's
# A script runner's last word, or the agent's own `echo`: either says less than any other line.
_ASIDES = ("ELIFECYCLE", "error: script ", "npm error", "npm ERR!", "$ ", "> ", "=== ", "--- ")
_WEAK_WORDS = ("failed", "failure", "not found", "No such", "denied", "error")
_TALLY_WORDS = (" passed", " passing", " failures", "test result:", "Tests run:", "# pass", "Ran ")


def error_line(output: str) -> str:
    # Taken alone, one line of a key or a manifest would not be known for a secret.
    lines = _lines(redact(edges(output)))
    lines = [each for each in lines if not each.startswith(_ASIDES) or "FAIL" in each] or lines
    for start in _ERROR_STARTS:
        for line in lines:
            if line.startswith(start) and not line.startswith("FAILED ("):
                return line.removeprefix("E   ").strip()
    # A Python traceback ends with its cause; most other tools begin with it.
    ordered = lines[::-1] if "Traceback (most recent call last):" in lines else lines
    told = (line for word in _ERROR_WORDS for line in ordered if word in line)
    placed = (line for line in lines if re.match(_AT_A_PLACE, line))
    hinted = (line for word in _WEAK_WORDS for line in ordered if word in line)
    return next(told, "") or next(placed, "") or next(hinted, lines[0] if lines else "")


def tally_line(output: str) -> str:
    """`3 passed in 0.1s` and its like, or nothing."""
    for line in reversed(_lines(edges(output))[-12:]):
        if any(word in line for word in _TALLY_WORDS):
            return line.strip("= ")
    return ""


def _lines(output: str) -> list[str]:
    return [stripped for line in output.splitlines() if (stripped := line.strip())]


def edges(output: str) -> str:
    """The start and end of a long output, cut between words so that no secret is halved."""
    if len(output) > 2 * _EDGE_CHARS:
        head = output[:_EDGE_CHARS].rpartition(" ")[0]
        output = head + "\n" + output[-_EDGE_CHARS:].partition("\n")[2]
    return without_colour(output)
