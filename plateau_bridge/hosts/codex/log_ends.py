"""A glance at either end of a log, for what no payload tells. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.model.gauges import LimitUsage
from plateau_core.errors import PlateauError
from plateau_core.files import open_regular
from plateau_core.loose import count_of, json_object, object_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_HEAD_BYTES = 4096
_TAIL_BYTES = (64 * 1024, 8 * 1024 * 1024)  # what is looked for is nearly always in the first


def is_headless(log: str) -> bool:
    return b'"originator":"codex_exec"' in _bytes_of(log, _HEAD_BYTES)


def latest_payloads(log: str, mark: str) -> Iterator[dict[str, Any]]:
    """Those of the last lines that hold `mark`, newest first. Some may come twice."""
    for size in _TAIL_BYTES:
        tail = _bytes_of(log, -size)
        end = len(tail)
        while (found := tail.rfind(mark.encode(), 0, end)) >= 0:
            end = tail.rfind(b"\n", 0, found) + 1
            line = tail[end : tail.find(b"\n", found)].decode("utf-8", "replace")
            if payload := object_of(json_object(line), "payload"):
                yield payload
        if len(tail) < size:
            return


def last_limits(log: str) -> list[LimitUsage]:
    """Those of the whole account. A single model may have limits of its own."""
    for count in latest_payloads(log, '"used_percent"'):
        stated = object_of(count, "rate_limits")
        if stated and stated.get("limit_id") in (None, "codex"):
            limits = (object_of(stated, "primary"), object_of(stated, "secondary"))
            return [_limit(limit) for limit in limits if count_of(limit, "resets_at")]
    return []


def _limit(limit: dict[str, Any]) -> LimitUsage:
    hours = round(count_of(limit, "window_minutes") / 60)
    period = f"{hours // 24}d" if hours >= 24 else f"{hours}h"
    return LimitUsage(period, count_of(limit, "used_percent"), count_of(limit, "resets_at"))


def _bytes_of(log: str, count: int) -> bytes:
    """From its start or, if negative, its end. An ephemeral session has no log."""
    try:
        file = open_regular(log) if log else None
        if file is None:
            return b""
        with file:
            file.seek(max(os.fstat(file.fileno()).st_size + count, 0) if count < 0 else 0)
            return file.read(abs(count))
    except (OSError, PlateauError):
        return b""
