"""Keeping the window and the usage limits, which reach only a status line. On the hook path."""

from __future__ import annotations

import time

from plateau_bridge.hosts.registry import DEFAULT_HOST, STATUS_LINE, USAGE_LIMITS, Host
from plateau_bridge.model.gauges import Gauges, LimitUsage
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import object_or_empty, write_json
from plateau_core.loose import count_of, name_of, object_of
from plateau_core.root import state_path, writable_state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILE = "usage.json"
_VERSION = 1
_SESSIONS_KEPT = 20


def note_gauges(root: str, gauges: Gauges) -> None:
    """Write only news. Before its first reply a session is not yet worth showing in the app."""
    stored = _stored(root)
    if not (gauges.session and gauges.tokens) or stored.get("version", _VERSION) != _VERSION:
        return
    windows, limits = dict(object_of(stored, "windows")), dict(object_of(stored, "limits"))
    for limit in gauges.limits:
        old = object_of(limits, limit.period)
        # An idle session goes on reporting what it last heard, and usage only rises in a period.
        if (limit.resets_at, limit.percent) > _progress(old) or not limit.resets_at:
            limits[limit.period] = {"percent": limit.percent, "resets_at": limit.resets_at}
    window = f"{gauges.window} {gauges.model}"
    try:
        if gauges.window and name_of(windows, gauges.session) != window:
            _record_window(root, gauges)
            windows[gauges.session] = window
        recent = dict(list(windows.items())[-_SESSIONS_KEPT:])
        if (new := {"version": _VERSION, "windows": recent, "limits": limits}) != stored:
            write_json(writable_state_path(root, _FILE), new)
    except PlateauError:
        return  # a read-only checkout still gets its line


def allowances(
    root: StrPath, now: float, host: Host = DEFAULT_HOST, session: str = ""
) -> tuple[LimitUsage, ...]:
    """The host's usage limits as last reported, less those whose period has ended since."""
    if not host.can(USAGE_LIMITS):
        return ()
    limits = _noted(root) if host.can(STATUS_LINE) else host.logged_limits.usage_limits(session)
    return tuple(limit for limit in limits if not 0 < limit.resets_at <= now)


def _noted(root: StrPath) -> list[LimitUsage]:
    stored = _stored(root)
    limits = object_of(stored, "limits") if stored.get("version") == _VERSION else {}
    known = ((period, *_progress(object_of(limits, period))) for period in limits)
    return [LimitUsage(period[:8], percent, resets_at) for period, resets_at, percent in known]


def _progress(limit: dict[str, Any]) -> tuple[int, int]:
    return count_of(limit, "resets_at"), count_of(limit, "percent")


def _stored(root: StrPath) -> dict[str, Any]:
    """The next report replaces a damaged file."""
    return object_or_empty(state_path(root, _FILE), 64 * 1024)


def _record_window(root: str, gauges: Gauges) -> None:
    from plateau_bridge.ingest.recorder import record_live
    from plateau_bridge.model.events import HOOK, Origin, Window

    origin = Origin(gauges.session, HOOK, gauges.folder)
    record_live(root, [Window(origin, time.time(), gauges.window, gauges.model)])
