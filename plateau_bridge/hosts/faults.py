"""Why a headless agent gave no answer, read from its words and its exit, whatever the host."""

from __future__ import annotations

import os
import re
import shutil
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from plateau_core.agency.worker import Fault
from plateau_core.errors import PlateauError
from plateau_core.files import parse_json
from plateau_core.processes import Finished
from plateau_core.redact import redact
from plateau_core.text import clip

_MAX_DETAIL_CHARS = 300
_USAGE_LIMIT = re.compile(
    r"(?i)usage limit|hit your (?:\w+ ){0,3}limit|(?:hour|weekly|session) limit"
    r"|out of (?:extra )?usage|exhausted your (?:daily quota|capacity)"
)
_LOGIN = re.compile(
    r"(?i)not logged in|/login\b|invalid api key|\bauthenticat(?:e|ion)\b|\bunauthori[sz]ed\b"
    r"|token (?:has )?expired|credit balance|api key (?:is )?not valid"
)
_PASSING = re.compile(r"(?i)rate.limit|overloaded|time(?:d )?out|connect|network|\bECONN")
_RESET_EPOCH = re.compile(r"\|(\d{10})\b")
_RESET_CLOCK = re.compile(
    r"(?i)(?:resets?|try again) (?:at )?"
    r"(?:(?P<day>[a-z]{3} \d{1,2})(?:st|nd|rd|th)?,? (?:\d{4} )?(?:at )?)?"
    r"(?P<hour>\d{1,2})(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)(?: \((?P<zone>[\w/+-]{1,60})\))?"
)
_SPAN = r"(\d{1,6}(?:\.\d{1,9})?) ?(d|h|m(?!s|o)|s)[a-z]{0,6}"
_RESET_AFTER = re.compile(rf"(?i)(?:resets?|try again|retry) (?:in|after) ((?:{_SPAN},? ?){{1,4}})")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def find_program(host: str) -> str:
    """A host's name is its program's."""
    if (found := shutil.which(host)) is None:
        raise PlateauError(f"`{host}` is not on PATH", fix="install it and log in")
    return os.path.abspath(found)


def fault_of(message: str, status: float = 0) -> Fault:
    """What an API's error means for a run. `status` is the HTTP status, if the host tells it."""
    is_refused = status in (401, 403)
    if not is_refused and _USAGE_LIMIT.search(message) and "not your usage" not in message:
        return Fault.USAGE_LIMIT
    if status in (408, 429) or status >= 500:
        return Fault.UNAVAILABLE
    if is_refused or _LOGIN.search(message):
        return Fault.LOGIN
    if status == 404:  # no such model or gateway: every later call would fail alike
        return Fault.BROKEN
    return Fault.UNAVAILABLE if not status and _PASSING.search(message) else Fault.NO_ANSWER


def without_result(program: str, finished: Finished) -> tuple[Fault, str]:
    """For a process that ended with neither an answer nor an error of its own."""
    if finished.cancelled:
        return Fault.CANCELLED, "stopped"
    if finished.timed_out:
        return Fault.NO_ANSWER, f"the worker was still going after {finished.seconds:.0f} s"
    if finished.exit_code < 0 or finished.exit_code > 128:
        return Fault.NO_ANSWER, f"{program} was killed by signal {abs(finished.exit_code) % 128}"
    if finished.exit_code == 0 or finished.stdout.strip():
        printed = finished.stdout[:2000] or "nothing"
        return Fault.NO_ANSWER, f"{program} printed no result: {printed}"
    return Fault.BROKEN, f"{program} exited {finished.exit_code}: {finished.stderr[:2000]}"


def reset_time(text: str, now: float) -> float | None:
    """When a limit lifts: `…|1767225600`, `resets 3pm (UTC)`, `try again in 2 hours 5 minutes`."""
    if epoch := _RESET_EPOCH.search(text):
        return float(epoch[1])
    if after := _RESET_AFTER.search(text):
        spans = re.findall(_SPAN, after[1].lower())
        return now + sum(float(count) * _SECONDS[unit] for count, unit in spans)
    match = _RESET_CLOCK.search(text)
    if match is None:
        return None
    hour = int(match["hour"]) % 12 + 12 * (match["half"].lower() == "pm")
    try:
        today = datetime.fromtimestamp(now, _zone(match["zone"]))
        moment = today.replace(hour=hour, minute=int(match["minute"] or 0), second=0, microsecond=0)
        if match["day"]:
            next_year = today.month == 12 and match["day"].lower().startswith("jan")
            day = datetime.strptime(f"{match['day']} {today.year + next_year}", "%b %d %Y")
            moment = moment.replace(day.year, day.month, day.day)
        elif moment < today - timedelta(hours=1):  # a time just gone is a slow clock, not tomorrow
            moment += timedelta(days=1)
    except (ValueError, KeyError, OSError):
        return None
    return moment.timestamp()


def as_detail(text: str) -> str:
    return clip(redact(text), _MAX_DETAIL_CHARS)


def json_or_none(text: str) -> Any:
    try:
        return parse_json(text)
    except PlateauError:
        return None


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    return timezone.utc if name == "UTC" else ZoneInfo(name)
