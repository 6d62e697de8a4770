"""Where Claude Code compacts a context, by its settings and its environment."""

from __future__ import annotations

import os

from plateau_bridge.hosts.claude_code.settings import settings_files
from plateau_bridge.hosts.json_settings import read_settings
from plateau_bridge.model.gauges import CompactionPoint
from plateau_core.errors import PlateauError, StrPath
from plateau_core.loose import object_of

_FOR_THE_SUMMARY, _MARGIN = 20_000, 13_000  # tokens of the window that it keeps free


def compaction_point(root: StrPath, window: int) -> CompactionPoint | None:
    given = _given(root)
    is_off = given.get("autoCompactEnabled") is False or any(
        str(given.get(name)).lower() in ("1", "true")
        for name in ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT")
    )
    if is_off:
        return CompactionPoint(window, window, is_set=True) if window else None
    chosen = _number(given.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")) or _number(
        given.get("autoCompactWindow")
    )
    chosen = chosen if chosen > _FOR_THE_SUMMARY + _MARGIN else 0
    size = min(filter(None, (chosen, window)), default=0)
    usable = size - _FOR_THE_SUMMARY
    if usable <= _MARGIN:
        return CompactionPoint(size, size, is_set=False) if size else None
    percent = _number(given.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"))
    tokens = min(usable - _MARGIN, usable * (percent or 100) // 100)
    return CompactionPoint(tokens, size, is_set=size == chosen or tokens < usable - _MARGIN)


def _given(root: StrPath) -> dict[str, object]:
    """Our environment stands in for the host's, which its settings files then override."""
    given: dict[str, object] = dict(os.environ)
    for file in settings_files(root):
        try:
            settings = read_settings(file)
        except PlateauError:
            continue
        given |= {**settings, **object_of(settings, "env")}
    return given


def _number(value: object) -> int:
    digits = str(value).strip().partition(".")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0
