"""`plateau-hook --statusline`: the host's JSON in, one line out. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_bridge.ingest.usage import note_gauges
from plateau_bridge.model.gauges import Gauges
from plateau_bridge.model.hook_events import SWITCH
from plateau_bridge.sessions.hook_log import firing_paths
from plateau_core.authority.arming import read_arming
from plateau_core.errors import PlateauError
from plateau_core.files import decode, parse_json
from plateau_core.root import find_root
from plateau_core.tasks.quick_status import QuickStatus, quick_status
from plateau_core.text import clip, compact_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_GREEN, _YELLOW, _RED = 32, 33, 31
_COLOURS = {
    "DONE": _GREEN,
    "UNPROVEN": _YELLOW,
    "VERIFY": _YELLOW,
    "REVIEW": _YELLOW,
    "BLOCKED": _RED,
    "STALLED": _RED,
}
_PASSED = ("DONE", "UNPROVEN")
_GATE_WORDS = {"fail": "failing", "stale": "stale"}


def status_line(raw: bytes, arguments: Sequence[str]) -> str:
    """The user's own line, if they have one, and then ours. No fault of ours costs them theirs."""
    try:
        ours = _our_line(raw)
    except PlateauError as error:
        ours = f"plateau: {clip(error.problem.message, 70)}"
    except Exception as error:
        ours = f"plateau: {clip(repr(error), 70)}"
    theirs = DEFAULT_HOST.status_line.their_line(raw, arguments)
    return "".join(f"{line}\n" for line in (theirs, ours) if line)


def _our_line(raw: bytes) -> str:
    payload = parse_json(decode(raw, "stdin").strip() or "{}", "stdin")
    gauges = DEFAULT_HOST.status_line.read_gauges(payload if isinstance(payload, dict) else {})
    root = find_root(gauges.folder or ".")
    if os.environ.get(SWITCH) != "off" and os.path.isdir(root):
        note_gauges(root, gauges)
    arming = read_arming(root)
    parts = [
        *_task_words(quick_status(root, signs=firing_paths(root))),
        "armed" if arming and arming.session == gauges.session else "",
        _context_words(gauges),
        *(limit.words for limit in gauges.limits if limit.is_near),
    ]
    return "plateau " + " · ".join(filter(None, parts))


def _task_words(seen: QuickStatus) -> list[str]:
    if seen.state == "NO_PLAN":
        return ["no plan"]
    name = "" if seen.task in ("control", "") else f"{clip(seen.task, 20)} "
    if not seen.state:
        return [f"{name}gates running"]
    total = sum(seen.gates.values())
    tally = f"{seen.gates.get('pass', 0)}/{total} gates" if total else ""
    state = _coloured(seen.state)
    if seen.age:  # The files may have changed since, so nothing is said to pass now.
        tally += f" passed {seen.age:.0f}s ago" * bool(tally)
        state = f"was {seen.state}" if seen.state in _PASSED else state
    rest = [f"{seen.gates[key]} {word}" for key, word in _GATE_WORDS.items() if key in seen.gates]
    return [name + state, ", ".join(filter(None, [tally, *rest]))]


def _context_words(gauges: Gauges) -> str:
    if not gauges.tokens:
        return f"context {gauges.percent}%" if gauges.percent else ""
    share = f" ({gauges.percent}%)" if gauges.percent else ""
    return f"context {compact_number(gauges.tokens)}{share}"


def _coloured(state: str) -> str:
    if state not in _COLOURS or os.environ.get("NO_COLOR"):
        return clip(state, 20)
    return f"\x1b[{_COLOURS[state]}m{state}\x1b[0m"
