"""What a headless `claude` printed, as one typed result. Every field of its output is optional."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from plateau_bridge.model.headless import HeadlessResult
from plateau_core.agency.worker import Fault
from plateau_core.errors import PlateauError
from plateau_core.files import parse_json
from plateau_core.loose import as_list, as_mapping, as_number, as_text
from plateau_core.processes import Finished
from plateau_core.redact import redact
from plateau_core.text import clip

_MAX_DETAIL_CHARS = 300
_TOKEN_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_USAGE_KEYS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_OWN_LIMITS = {
    "error_max_turns": (Fault.NO_ANSWER, "the worker ran out of turns"),
    "error_max_budget_usd": (Fault.OVER_BUDGET, "the worker reached its dollar limit"),
    "error_max_structured_output_retries": (Fault.NO_ANSWER, "the reply never fitted its schema"),
}
_USAGE_LIMIT = re.compile(
    r"(?i)usage limit|hit your (?:\w+ ){0,3}limit|(?:hour|weekly|session) limit"
    r"|out of (?:extra )?usage"
)
_LOGIN = re.compile(
    r"(?i)not logged in|/login\b|invalid api key|\bauthenticat(?:e|ion)\b|\bunauthori[sz]ed\b"
    r"|token (?:has )?expired|credit balance"
)
_PASSING = re.compile(r"(?i)rate.limit|overloaded|time(?:d )?out|connect|network|\bECONN")
_RESET_EPOCH = re.compile(r"\|(\d{10})\b")
_RESET_CLOCK = re.compile(
    r"(?i)resets? (?:at )?(?:(?P<day>[a-z]{3} \d{1,2}),? (?:at )?)?"
    r"(?P<hour>\d{1,2})(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)(?: \((?P<zone>[\w/+-]{1,60})\))?"
)


def parse_result(finished: Finished) -> HeadlessResult:
    messages = _messages(finished.stdout)
    final = next((item for item in reversed(messages) if item.get("type") == "result"), None)
    if final is None:
        fault, detail = _without_result(finished)
        return HeadlessResult(fault=fault, detail=_one_line(detail))
    text = as_text(final.get("result"))
    failed, detail = _fault(final, text, finished.exit_code)
    structured = final.get("structured_output")
    if (finished.cancelled or finished.timed_out) and final.get("terminal_reason") != "completed":
        failed, detail = _without_result(finished)
    denials = map(as_mapping, as_list(final.get("permission_denials")))
    return HeadlessResult(
        text=text,
        structured=structured if isinstance(structured, dict) else None,
        fault=failed,
        detail=_one_line(detail),
        resets_at=reset_time(text, time.time()) if failed is Fault.USAGE_LIMIT else None,
        session=as_text(final.get("session_id")),
        cost_usd=as_number(final.get("total_cost_usd")),
        tokens=_tokens(final),
        usage=as_mapping(final.get("usage")),
        denied=tuple(as_text(denial.get("tool_name")) for denial in denials),
        transcript="\n".join(_conversation(messages)),
    )


def reset_time(text: str, now: float) -> float | None:
    """When a usage limit lifts: `...|1767225600`, `resets 3pm (UTC)` or `resets Jan 3, 9:30am`."""
    if epoch := _RESET_EPOCH.search(text):
        return float(epoch[1])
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


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    return timezone.utc if name == "UTC" else ZoneInfo(name)


def _messages(stdout: str) -> list[Mapping[str, Any]]:
    """One object, an array of them (`--verbose`) or one a line (`stream-json`)."""
    whole = _json_or_none(stdout)
    values = map(_json_or_none, stdout.split("\n")) if whole is None else as_list(whole) or [whole]
    return [as_mapping(value) for value in values]


def _json_or_none(text: str) -> Any:
    try:
        return parse_json(text)
    except PlateauError:
        return None


def _without_result(finished: Finished) -> tuple[Fault, str]:
    if finished.cancelled:
        return Fault.CANCELLED, "stopped"
    if finished.timed_out:
        return Fault.NO_ANSWER, f"the worker was still going after {finished.seconds:.0f} s"
    if finished.exit_code < 0 or finished.exit_code > 128:
        return Fault.NO_ANSWER, f"claude was killed by signal {abs(finished.exit_code) % 128}"
    if finished.exit_code == 0 or finished.stdout.strip():
        return Fault.NO_ANSWER, f"claude printed no result: {finished.stdout[:2000] or 'nothing'}"
    return Fault.BROKEN, f"claude exited {finished.exit_code}: {finished.stderr[:2000]}"


def _fault(final: Mapping[str, Any], text: str, exit_code: int) -> tuple[Fault | None, str]:
    subtype = as_text(final.get("subtype"))
    if subtype in _OWN_LIMITS:
        return _OWN_LIMITS[subtype]
    # An API error still says `success`, so the subtype alone never means that it worked.
    if not (final.get("is_error") or exit_code or subtype.startswith("error")):
        return None, ""
    text = text or "; ".join(map(as_text, as_list(final.get("errors")))) or subtype
    status = as_number(final.get("api_error_status"))
    if final.get("api_error") == "usage_limit_reached":
        return Fault.USAGE_LIMIT, text
    # Older releases, and gateways, say it only in words.
    if status not in (401, 403) and _USAGE_LIMIT.search(text) and "not your usage" not in text:
        return Fault.USAGE_LIMIT, text
    if status in (408, 429) or status >= 500:
        return Fault.UNAVAILABLE, text
    if status in (401, 403) or _LOGIN.search(text):
        return Fault.LOGIN, text
    if status == 404:  # no such model or gateway: every later call would fail alike
        return Fault.BROKEN, text
    return Fault.UNAVAILABLE if not status and _PASSING.search(text) else Fault.NO_ANSWER, text


def _tokens(final: Mapping[str, Any]) -> int:
    """`modelUsage` covers the whole call; `usage`, the fallback, may cover its last turn only."""
    models = map(as_mapping, as_mapping(final.get("modelUsage")).values())
    total = sum(as_number(model.get(key)) for model in models for key in _TOKEN_KEYS)
    usage = as_mapping(final.get("usage"))
    return int(total or sum(as_number(usage.get(key)) for key in _USAGE_KEYS))


def _conversation(messages: list[Mapping[str, Any]]) -> Iterator[str]:
    for message in messages:
        for block in map(as_mapping, as_list(as_mapping(message.get("message")).get("content"))):
            if block.get("type") == "text":
                yield f"{message.get('type')}: {as_text(block.get('text'))}"
            elif block.get("type") == "tool_use":
                yield f"tool call: {block.get('name')} {json.dumps(block.get('input'))}"
            elif block.get("type") == "tool_result":
                content = block.get("content")
                parts = [as_text(as_mapping(part).get("text")) for part in as_list(content)]
                yield f"tool result: {as_text(content) or ' '.join(parts)}"


def _one_line(detail: str) -> str:
    return clip(redact(detail), _MAX_DETAIL_CHARS)
