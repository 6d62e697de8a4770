import json
from dataclasses import replace
from datetime import datetime

import pytest

from plateau_bridge.hosts.claude_code.cli import as_message, child_environment
from plateau_bridge.hosts.claude_code.results import parse_result
from plateau_bridge.hosts.faults import reset_time
from plateau_core.agency.worker import Fault
from plateau_core.processes import Finished


def result(exit_code=1, **fields):
    final = {"type": "result", "subtype": "success", "is_error": bool(exit_code), **fields}
    return Finished(exit_code, json.dumps(final), "", 1)


@pytest.mark.parametrize(
    ("finished", "fault"),
    [
        (result(0, result="401 rate limit, says the author"), None),
        (result(subtype="error_max_turns"), Fault.NO_ANSWER),
        (result(subtype="error_max_budget_usd"), Fault.OVER_BUDGET),
        (result(subtype="error_max_structured_output_retries"), Fault.NO_ANSWER),
        (result(api_error_status=400, result="the author is missing"), Fault.NO_ANSWER),
        (result(api_error_status=400, terminal_reason="prompt_too_long"), Fault.NO_ANSWER),
        (result(api_error_status=401), Fault.LOGIN),
        (result(api_error_status=404), Fault.BROKEN),
        (result(api_error_status=429), Fault.UNAVAILABLE),
        (result(api_error_status=500), Fault.UNAVAILABLE),
        (result(api_error_status=529), Fault.UNAVAILABLE),
        (result(api_error_status=None, result="Not logged in"), Fault.LOGIN),
        (result(result="API Error: Unable to connect"), Fault.UNAVAILABLE),
        (result(api_error_status=429, result="You've hit your weekly limit"), Fault.USAGE_LIMIT),
        (result(api_error_status=429, result="You're out of usage credits"), Fault.USAGE_LIMIT),
        (result(api_error_status=429, api_error="usage_limit_reached"), Fault.USAGE_LIMIT),
        (result(api_error_status=429, result="limiting (not your usage limit)"), Fault.UNAVAILABLE),
        (Finished(1, "", "unknown option", 1), Fault.BROKEN),
        (Finished(143, "", "", 1), Fault.NO_ANSWER),
        (Finished(0, "{not json", "", 1), Fault.NO_ANSWER),
        (Finished(-15, "", "", 1, timed_out=True), Fault.NO_ANSWER),
        (Finished(-15, "", "", 1, cancelled=True), Fault.CANCELLED),
    ],
)
def test_every_way_that_a_call_ends(finished, fault):
    assert parse_result(finished).fault is fault


def test_a_worker_that_timed_out_says_so_and_is_charged():
    interrupted = result(0, terminal_reason="aborted_tools", total_cost_usd=0.5)
    parsed = parse_result(replace(interrupted, timed_out=True))
    assert (parsed.fault, parsed.cost_usd) == (Fault.NO_ANSWER, 0.5)
    assert "still going" in parsed.detail


@pytest.mark.parametrize("shape", ["{}", "[{{}}, {}]", "a warning\n{{}}\n{}\n"])
def test_an_object_an_array_or_a_stream(shape):
    models = {"a": {"inputTokens": 5, "outputTokens": 2}, "b": {"cacheReadInputTokens": 10}}
    final = result(0, structured_output={"a": 1}, total_cost_usd=0.5, modelUsage=models).stdout
    parsed = parse_result(Finished(0, shape.format(final), "", 1))
    assert (parsed.structured, parsed.cost_usd, parsed.tokens) == ({"a": 1}, 0.5, 17)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("usage limit reached|1798761600", "2027-01-01T00:00+00:00"),
        ("resets 3pm (UTC)", "2026-12-30T15:00+00:00"),
        ("resets 12:30am (UTC)", "2026-12-31T00:30+00:00"),
        ("resets 11pm (Asia/Tokyo)", "2026-12-30T23:00+09:00"),
        ("resets Jan 3, 9am (UTC)", "2027-01-03T09:00+00:00"),
        ("resets 3pm (No/Where)", None),
        ("resets soon", None),
    ],
)
def test_when_a_usage_limit_lifts(text, expected):
    now = datetime.fromisoformat("2026-12-30T12:00+00:00").timestamp()
    assert reset_time(text, now) == (expected and datetime.fromisoformat(expected).timestamp())


def test_a_child_keeps_the_login_and_loses_the_session():
    kept = {"ANTHROPIC_BASE_URL": "a", "ANTHROPIC_MODEL": "b", "CLAUDE_CODE_OAUTH_TOKEN": "c"}
    assert child_environment(kept | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s"}) == kept
    assert not as_message("/clear").startswith("/")
