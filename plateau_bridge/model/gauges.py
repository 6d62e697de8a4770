"""How full the context and the account's usage limits are. On the hook path."""

from __future__ import annotations

_NEAR_PERCENT = 75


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


class Gauges:
    """What a host tells a status line. 0 and "" mean that it did not say."""

    def __init__(self) -> None:
        self.folder = ""
        self.session = ""
        self.model = ""
        self.window = 0
        self.tokens = 0
        self.percent = 0
        self.limits: list[LimitUsage] = []


class CompactionPoint:
    """The context at which a host compacts, some way short of the window that it works in."""

    def __init__(self, tokens: int, window: int, is_set: bool) -> None:
        self.tokens = tokens
        self.window = window
        self.is_set = is_set  # by the person, in the host's settings
