"""What a headless `claude` printed, as one typed result. Every field of its output is optional."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping
from typing import Any

from plateau_bridge.hosts.faults import (
    as_detail,
    fault_of,
    json_or_none,
    reset_time,
    without_result,
)
from plateau_bridge.model.headless import HeadlessResult
from plateau_core.agency.worker import Fault
from plateau_core.loose import as_list, as_mapping, as_number, as_text
from plateau_core.processes import Finished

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


def parse_result(finished: Finished) -> HeadlessResult:
    messages = _messages(finished.stdout)
    final = next((item for item in reversed(messages) if item.get("type") == "result"), None)
    if final is None:
        fault, detail = without_result("claude", finished)
        return HeadlessResult(fault=fault, detail=as_detail(detail))
    text = as_text(final.get("result"))
    failed, detail = _fault(final, text, finished.exit_code)
    structured = final.get("structured_output")
    if (finished.cancelled or finished.timed_out) and final.get("terminal_reason") != "completed":
        failed, detail = without_result("claude", finished)
    denials = map(as_mapping, as_list(final.get("permission_denials")))
    return HeadlessResult(
        text=text,
        structured=structured if isinstance(structured, dict) else None,
        fault=failed,
        detail=as_detail(detail),
        resets_at=reset_time(text, time.time()) if failed is Fault.USAGE_LIMIT else None,
        session=as_text(final.get("session_id")),
        cost_usd=as_number(final.get("total_cost_usd")),
        tokens=_tokens(final),
        usage=as_mapping(final.get("usage")),
        denied=tuple(as_text(denial.get("tool_name")) for denial in denials),
        transcript="\n".join(_conversation(messages)),
    )


def _messages(stdout: str) -> list[Mapping[str, Any]]:
    """One object, an array of them (`--verbose`) or one a line (`stream-json`)."""
    whole = json_or_none(stdout)
    values = map(json_or_none, stdout.split("\n")) if whole is None else as_list(whole) or [whole]
    return [as_mapping(value) for value in values]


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
    return fault_of(text, status), text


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
