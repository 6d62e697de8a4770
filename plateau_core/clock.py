"""Times as files store them and as people read them."""

from __future__ import annotations

import time

DAY = 86_400


def iso_time(epoch: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch))


def parse_time(text: object) -> float | None:
    """Epoch seconds of an ISO 8601 time (UTC when it names no zone), or None."""
    import datetime

    if not isinstance(text, str):
        return None
    try:
        moment = datetime.datetime.fromisoformat(text.strip().replace("Z", "+00:00"))
        zoned = moment if moment.tzinfo else moment.replace(tzinfo=datetime.timezone.utc)
        return zoned.timestamp()
    except (ValueError, OverflowError):
        return None


def duration(seconds: float) -> str:
    """`0.4s`, `12s`, `3m`, `5h`, `2d`."""
    if seconds < 9.95:
        return f"{max(seconds, 0):.1f}s"
    for unit, size in (("d", DAY), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(int(seconds), 10)}s"


def ago(epoch: float, now: float) -> str:
    return "just now" if now - epoch < 10 else f"{duration(now - epoch)} ago"
