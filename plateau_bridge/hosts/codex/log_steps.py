"""The model's replies in a log, each with its usage, and the compactions between them."""

from __future__ import annotations

from plateau_bridge.model.events import ASIDE, Event, ModelStep, Origin, Usage, Window
from plateau_core.loose import count_of, name_of, object_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Steps:
    """Its attributes are plain JSON with no text of the session, since a bookmark holds them."""

    def __init__(self) -> None:
        self.step = ""  # the reply being read
        self.is_counted = True  # its usage has come, so what the model says next is another reply
        self.model = ""
        self.window = 0
        self.told_window = ""
        self.context = 0
        self.total = 0  # Codex repeats a count, and only this tells
        self.has_records = False  # of each reply's usage, which make the counts redundant
        # Usage that came with nothing said or called: a summary's, if a compaction follows.
        self.held: list[int] = []

    def spoke(self, origin: Origin, time: float, line_id: str) -> list[Event]:
        """The model said or called something. An old log has the usage first."""
        if self.held:
            return self.release(origin, time)
        if self.is_counted:
            self.step, self.is_counted = line_id, False
        return []

    def recorded(
        self, origin: Origin, time: float, line_id: str, record: dict[str, Any]
    ) -> list[Event]:
        self.has_records, self.model = True, name_of(record, "model") or self.model
        return self._used(origin, time, line_id, object_of(record, "usage"))

    def counted(
        self, origin: Origin, time: float, line_id: str, info: dict[str, Any]
    ) -> list[Event]:
        self.window = count_of(info, "model_context_window") or self.window
        last = object_of(info, "last_token_usage")
        total = sum(_numbers(object_of(info, "total_token_usage") or last))
        is_repeat, self.total = total == self.total, total or self.total
        if is_repeat or self.has_records:
            return []
        return self._used(origin, time, line_id, last)

    def _used(
        self, origin: Origin, time: float, line_id: str, counts: dict[str, Any]
    ) -> list[Event]:
        if not count_of(counts, "input_tokens"):
            return []
        events = self.release(origin, time)
        self.held = _numbers(counts)
        if self.is_counted:
            self.step = line_id
            return events
        return events + self.release(origin, time)

    def release(self, origin: Origin, time: float, is_summary: bool = False) -> list[Event]:
        if not self.held:
            return []
        usage, self.held, self.is_counted = Usage(*self.held), [], True
        if is_summary:
            aside = Origin(origin.session, origin.source, origin.cwd, ASIDE)
            return [ModelStep(aside, time, self.step, self.model, usage)]
        self.context = usage.context
        events: list[Event] = [ModelStep(origin, time, self.step, self.model, usage)]
        stated = f"{self.window} {self.model}"
        if self.window and stated != self.told_window and not origin.agent_id:
            self.told_window = stated
            events.append(Window(origin, time, self.window, self.model))
        return events


def usage_of(counts: dict[str, Any]) -> Usage:
    return Usage(*_numbers(counts))


def _numbers(counts: dict[str, Any]) -> list[int]:
    """The input includes what was cached, and the output includes reasoning."""
    whole = count_of(counts, "input_tokens")
    read = min(count_of(counts, "cached_input_tokens"), whole)
    written = min(count_of(counts, "cache_write_input_tokens"), whole - read)
    return [whole - read - written, written, read, count_of(counts, "output_tokens")]
