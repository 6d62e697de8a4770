"""What Claude Code tells a status line. On the hook path."""

from __future__ import annotations

from plateau_bridge.hosts.claude_code.fields import count_of, name_of, object_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PERIODS = {"five_hour": "5h", "seven_day": "7d", "spend_limit": "spend"}
_NEAR_PERCENT = 75
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class LimitUsage:
    """How much of one of the account's usage limits is spent."""

    def __init__(self, period: str, percent: int, resets_at: int) -> None:
        self.period = period
        self.percent = percent
        self.resets_at = resets_at  # epoch seconds, or 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LimitUsage) and vars(self) == vars(other)

    @property
    def is_near(self) -> bool:
        return self.percent >= _NEAR_PERCENT

    @property
    def words(self) -> str:
        return f"{self.period} limit {self.percent}%"


def allowances_in(limits: dict[str, Any]) -> list[LimitUsage]:
    stated = ((period, object_of(limits, key)) for key, period in _PERIODS.items())
    return [
        LimitUsage(period, count_of(limit, "used_percentage"), count_of(limit, "resets_at"))
        for period, limit in stated
        if isinstance(limit.get("used_percentage"), (int, float))
    ]


class Gauges:
    """0 and "" mean that the host did not say."""

    def __init__(self, payload: dict[str, Any]) -> None:
        context = object_of(payload, "context_window")
        folder = text_of(object_of(payload, "workspace"), "project_dir") or text_of(payload, "cwd")
        self.folder = folder.replace("\0", "")
        self.session = name_of(payload, "session_id")
        self.model = name_of(object_of(payload, "model"), "id")
        self.window = count_of(context, "context_window_size")
        self.tokens = sum(count_of(object_of(context, "current_usage"), key) for key in _INPUTS)
        self.percent = count_of(context, "used_percentage")
        if self.percent and not self.tokens:
            self.tokens = count_of(context, "total_input_tokens")
        self.limits = allowances_in(object_of(payload, "rate_limits"))
