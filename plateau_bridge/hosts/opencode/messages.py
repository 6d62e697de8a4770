"""What each message of a session means. Reasoning is never looked at."""

from __future__ import annotations

from plateau_bridge.hosts.opencode.calls import call_events
from plateau_bridge.hosts.opencode.database import SessionRow
from plateau_bridge.hosts.opencode.tools import call_id, is_usage_limit, milliseconds, typed_in
from plateau_bridge.model.call_details import NO_RESULT
from plateau_bridge.model.events import (
    ASIDE,
    TRANSCRIPT,
    Call,
    Compaction,
    Event,
    ModelStep,
    Origin,
    RefusedStop,
    Request,
    Rewind,
    Summary,
    Text,
    Usage,
    UsageLimit,
)
from plateau_bridge.model.windows_paths import portable
from plateau_core.loose import as_number, count_of, name_of, object_of, system_text, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ENDED = ("completed", "error")
_FEEDBACK = "with the following feedback: "


class Message:
    """A prompt, or one step of the model, with its parts."""

    def __init__(self, name: str, created: int, data: dict[str, Any]) -> None:
        self.id, self.created, self.data = name, created, data
        self.parts: list[dict[str, Any]] = []
        self.is_reply = data.get("role") == "assistant"
        self.completed = milliseconds(object_of(data, "time").get("completed"))

    def parts_of(self, kind: str) -> list[dict[str, Any]]:
        return [part for part in self.parts if part.get("type") == kind]


class MessageMeaning:
    """For the messages of `row`, which is the session `session` or one of its subagents."""

    def __init__(self, session: str, row: SessionRow, is_subagent: bool) -> None:
        self._session, self._row = session, row
        self._agent_id = row.id if is_subagent else ""

    def prompt(self, message: Message, follows: str) -> list[Event]:
        if self._agent_id or message.data.get("role") != "user":
            return []
        origin, time = self._origin(message), message.created / 1000
        for part in message.parts_of("text"):
            if object_of(part, "metadata").get("plateau"):
                return [RefusedStop(origin, time, message.id, text_of(part, "text"))]
        if not (typed := typed_in(message.parts)):
            return []
        # `/undo` deletes what it takes back, so a prompt then follows what an earlier one did.
        request = Request(origin, time, typed, message.id, message.id)
        request.follows = follows
        return [Rewind(origin, time, follows), request]

    def reply(self, message: Message, trigger: str) -> list[Event]:
        """One that is over. `trigger` is that of the compaction that it may answer."""
        origin, error = self._origin(message), object_of(message.data, "error")
        ended = (message.completed or message.created) / 1000
        events = self._step(message)
        if message.data.get("summary") is not True:
            events += self.work(message, is_over=True)
        elif not (error or self._agent_id) and message.completed:
            summary = "\n".join(text_of(part, "text") for part in message.parts_of("text"))
            events += [Compaction(origin, ended, message.id, trigger)]
            events += [Summary(origin, ended, summary)]
        return [*events, UsageLimit(origin, ended)] if is_usage_limit(error) else events

    def _step(self, message: Message) -> list[Event]:
        usage = usage_of(object_of(message.data, "tokens"))
        # A fork's copies were paid for once. A subscription's steps are recorded as free.
        is_copy = message.created < self._row.created
        usage.cost = 0.0 if is_copy else float(as_number(message.data.get("cost"))) or None
        origin, model = self._origin(message), name_of(message.data, "modelID")
        if message.data.get("summary") is True:
            origin.agent_id = ASIDE
        step = ModelStep(origin, message.created / 1000, message.id, model, usage)
        return [step] if usage.context else []

    def work(self, message: Message, is_over: bool) -> list[Event]:
        """Its words and calls. Until it is over, only the calls that are."""
        origin, events, said, has_acted = self._origin(message), list[Event](), "", False
        for part in message.parts:
            if part.get("type") == "text" and (text := _words(part)):
                said, has_acted = text if has_acted else f"{said}\n{text}".lstrip(), False
                time = milliseconds(object_of(part, "time").get("start")) or message.created
                events += [Text(origin, time / 1000, text, message.id)] * is_over
            elif part.get("type") == "tool":
                state, has_acted = object_of(part, "state"), True
                if state.get("status") not in _ENDED:
                    state = {**state, "status": "error", "error": NO_RESULT} if is_over else {}
                events += self._call(message, part, state, said) if state else ()
        return events

    def open_calls(self, message: Message) -> list[Call]:
        states = ((part, object_of(part, "state")) for part in message.parts_of("tool"))
        running = ((part, state) for part, state in states if state.get("status") == "running")
        events = (self._call(message, part, state, "")[0] for part, state in running)
        return [event for event in events if isinstance(event, Call)]

    def _call(
        self, message: Message, part: dict[str, Any], state: dict[str, Any], reason: str
    ) -> list[Event]:
        origin, times = self._origin(message), object_of(state, "time")
        time = (
            milliseconds(times.get("end")) or milliseconds(times.get("start")) or message.created
        ) / 1e3
        name = call_id(name_of(part, "callID"), message.created) or name_of(part, "id")
        events = call_events(origin, time, name, name_of(part, "tool"), state)
        if isinstance(call := events[0], Call):
            call.step, call.reason = message.id, reason
            feedback = call.output.partition(_FEEDBACK)[2].strip() if call.was_stopped else ""
            if feedback and call.output.startswith("The user rejected") and not self._agent_id:
                # Just after the call, which belongs to the turn that it ends.
                events.append(Request(origin, time + 0.001, feedback, line_id=name))
        return events

    def _origin(self, message: Message) -> Origin:
        cwd = system_text(object_of(message.data, "path"), "cwd")
        agent = name_of(message.data, "agent", "mode") if self._agent_id else ""
        folder = portable(cwd or self._row.directory)
        return Origin(self._session, TRANSCRIPT, folder, self._agent_id, agent)


def _words(part: dict[str, Any]) -> str:
    return "" if part.get("synthetic") or part.get("ignored") else text_of(part, "text").strip()


def usage_of(tokens: dict[str, Any]) -> Usage:
    """Its `input` leaves out the cache, and its `output` the reasoning."""
    cache, output = object_of(tokens, "cache"), count_of(tokens, "output")
    written, read = count_of(cache, "write"), count_of(cache, "read")
    return Usage(count_of(tokens, "input"), written, read, output + count_of(tokens, "reasoning"))
