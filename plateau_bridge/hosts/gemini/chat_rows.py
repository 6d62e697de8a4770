"""What each row of a chat log means. A message is written again each time that it changes."""

from __future__ import annotations

import os
import zlib

from plateau_bridge.hosts.gemini.calls import CANCELLED, describe_call, questions_in
from plateau_bridge.hosts.gemini.log_watch import SENT_BACK
from plateau_bridge.hosts.gemini.messages import (
    OPENING,
    OUR_REFUSAL,
    has_start_context,
    parts_of,
    prompt_in,
    summary_in,
    without_context,
    words_in,
)
from plateau_bridge.model.call_details import NO_RESULT
from plateau_bridge.model.events import (
    Answer,
    Call,
    Compaction,
    Event,
    Interruption,
    MachinePrompt,
    ModelStep,
    Origin,
    PlanAccepted,
    RefusedStop,
    Request,
    Rewind,
    Spawn,
    Summary,
    Text,
    Title,
    Usage,
    UsageLimit,
)
from plateau_core.clock import parse_time
from plateau_core.files import text_or_empty
from plateau_core.loose import count_of, json_object, name_of, object_of, objects_in, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ENDINGS = ("success", "error", "cancelled")
_LIMIT_WORDS = ("exhausted your", "usage limit", "quota exceeded", "exceeded your current quota")
_PLAN_AT, _FEEDBACK = "plan is stored at: ", "Plan rejected. User feedback: "
_MAX_TIME = 32_503_680_000  # the year 3000
_CALLS_REMEMBERED = 64
_UNIQUE_ID_CHARS = 20  # a gateway may number the calls of every session from 0
_MOMENT, _BURST_SECONDS = 0.001, 0.25
_CUT_SHORT = "[The previous response was interrupted"  # the host writes this as a reply


class Chat:
    """One file's rows, turned into events in order."""

    def __init__(self, origin: Origin, state: dict[str, Any]) -> None:
        self._origin = origin
        self.time: float = state["time"]
        self.open_at: int | None = state.get("open_at")  # the reply whose calls are not all over
        self.open_reply: dict[str, Any] = {}  # that reply, which whoever resumes reads again
        self._said: str = state.get("said", "")  # the last message whose words were reported
        self._step: str = state.get("step", "")
        self._over: list[str] = state.get("over", [])  # the last calls that were reported
        self._refusal: int | None = state.get("refusal")  # checksum of one that was just shown
        self._summary: int | None = state.get("summary")  # likewise, of the last compression's
        # After a compression or a cut, the host writes what it keeps again, under new ids.
        self._is_copying: bool = state.get("is_copying", False)
        self._is_headless: bool = state.get("is_headless", False)
        self._was_reopened: bool = state.get("was_reopened", False)
        self._has_begun: bool = state.get("has_begun", False)

    def state(self) -> dict[str, Any]:
        kept = ("time", "open_at", "_said", "_step", "_over", "_refusal", "_summary")
        flags = ("_is_copying", "_is_headless", "_was_reopened", "_has_begun")
        return {name.lstrip("_"): getattr(self, name) for name in (*kept, *flags)}

    def read(self, row: dict[str, Any], offset: int) -> list[Event]:
        if "type" in row:
            return self._message(row, offset)
        changes = object_of(row, "$set") or row
        self._is_copying &= set(changes) == {"lastUpdated"}
        self._was_reopened |= "sessionId" in changes
        events = self._history(objects_in(changes.get("messages")), offset)
        if self._origin.agent_id:
            return events
        if to := name_of(row, "$rewindTo"):
            events += [*self._abandon(), Rewind(self._origin, self.time + _MOMENT, to)]
        if title := text_of(changes, "summary"):
            events.append(Title(self._origin, self.time, title))
        return events

    def unfinished(self) -> list[Call]:
        return [self._call(record, self.open_reply, "", False) for record in self._open_calls()]

    def _history(self, messages: list[dict[str, Any]], offset: int) -> list[Event]:
        """Some releases write the whole history again. Only what is later than the rest is news."""
        if not messages:
            return []
        since = self.time if self._has_begun else -1
        news = [each for each in messages if (parse_time(each.get("timestamp")) or 0) > since]
        events = [event for each in news for event in self._message(each, offset)]
        self._is_copying = False
        return events

    def _message(self, message: dict[str, Any], offset: int) -> list[Event]:
        key, kind = name_of(message, "id") or f"@{offset}", message.get("type")
        if self._is_copy(message):
            return []
        if kind == "gemini":
            return self._reply(message, key, offset)
        if key == self._said or self._origin.agent_id:
            return []
        if kind == "user":
            return self._prompt(message, key)
        text = words_in(message.get("content"))
        if text.startswith(SENT_BACK):
            self._refusal = _checksum(text.removeprefix(SENT_BACK))
        if kind == "error" and any(words in text.lower() for words in _LIMIT_WORDS):
            return [UsageLimit(self._origin, self.time)]
        is_over = text.startswith(("Request cancelled", "[API Error"))
        return [Interruption(self._origin, self.time)] if is_over else []

    def _is_copy(self, message: dict[str, Any]) -> bool:
        """Copies come in a burst, which begins with a summary or with the history's opening."""
        before, had_begun, self._has_begun = self.time, self._has_begun, True
        self._note_time(message)
        if message.get("tokens") or self.time - before > _BURST_SECONDS:
            self._is_copying = False
        if message.get("type") == "user" and words_in(message.get("content")).startswith(OPENING):
            self._is_copying = had_begun
        summary = summary_in(message) if self._is_copying else ""
        return self._is_copying and (not summary or _checksum(summary) == self._summary)

    def _note_time(self, record: dict[str, Any]) -> None:
        time = parse_time(record.get("timestamp"))
        self.time = time if time is not None and 0 < time < _MAX_TIME else self.time

    def _prompt(self, message: dict[str, Any], key: str) -> list[Event]:
        origin, time = self._origin, self.time
        if summary := summary_in(message):
            self._is_copying, self._was_reopened, self._summary = True, False, _checksum(summary)
            return [Compaction(origin, time, key), Summary(origin, time, summary)]
        parts = parts_of(message.get("content"))
        sent = words_in(parts)
        text, typed = prompt_in(sent), prompt_in(words_in(message.get("displayContent")))
        if not text or any("functionResponse" in part for part in parts):
            return []
        # A run without a terminal has one prompt. A refusal on screen keeps the turn's display.
        is_second = self._is_headless and not self._was_reopened
        is_shown = self._refusal == _checksum(text) or (
            self._refusal is not None and "displayContent" in message and typed != text
        )
        self._said, self._refusal, self._was_reopened = key, None, False
        events = self._abandon()
        if OUR_REFUSAL in text or is_shown or (is_second and not has_start_context(sent)):
            reason = text.replace(OUR_REFUSAL, "")
            withdrawn = MachinePrompt(origin, time, text, line_id=key)
            return [*events, withdrawn, RefusedStop(origin, time, key, reason)]
        self._is_headless = has_start_context(sent)
        request = Request(origin, time, typed or text, line_id=key)
        request.follows = key  # a rewind names the first message that it removes
        # A hook sees what a custom command expands to, and the log has what was typed.
        withdrawn_too = [MachinePrompt(origin, time, text, line_id=f"{key}+")] * (
            request.text != text
        )
        return [*events, *withdrawn_too, request]

    def _reply(self, message: dict[str, Any], key: str, offset: int) -> list[Event]:
        events: list[Event] = []
        records, tokens = objects_in(message.get("toolCalls")), object_of(message, "tokens")
        if key != self._step and (context := count_of(tokens, "input")):
            if not records or name_of(self.open_reply, "id") == self._step:
                events += self._abandon(but=records)
            cached = min(count_of(tokens, "cached"), context)
            output = count_of(tokens, "output") + count_of(tokens, "thoughts")
            usage, self._step = Usage(context - cached, 0, cached, output), key
            events.append(ModelStep(self._origin, self.time, key, name_of(message, "model"), usage))
        text = words_in(message.get("content")).strip()
        if text and key != self._said and not text.startswith(_CUT_SHORT):
            events.append(Text(self._origin, self.time, text, key))
            self._said = key
        for position, record in enumerate(records):
            record["id"] = name_of(record, "id") or f"{key}#{position}"
            has_ended = record.get("status") in _ENDINGS or record.get("result")
            if has_ended and record["id"] not in self._over:
                events += self._finish(record, message)
        if any(record["id"] not in self._over for record in records):
            self.open_at, self.open_reply = offset, message
        elif not self._open_calls():
            self.open_at, self.open_reply = None, {}
        return events

    def _open_calls(self) -> list[dict[str, Any]]:
        records = objects_in(self.open_reply.get("toolCalls"))
        return [each for each in records if name_of(each, "id") not in self._over]

    def _abandon(self, but: list[dict[str, Any]] | None = None) -> list[Event]:
        """Calls that will never get a result, as when the host was killed."""
        going_on = [record.get("id") for record in but or ()]
        lost = [record for record in self._open_calls() if record.get("id") not in going_on]
        events: list[Event] = [self._call(each, self.open_reply, NO_RESULT, True) for each in lost]
        self.open_at, self.open_reply = None, {}
        return events

    def _finish(self, record: dict[str, Any], reply: dict[str, Any]) -> list[Event]:
        self._note_time(record)
        self._over = [*self._over, record["id"]][-_CALLS_REMEMBERED:]
        result, failed = _result_of(record)
        call = self._call(record, reply, result, failed)
        events: list[Event] = [call]
        arguments = object_of(record, "args")
        if child := name_of(record, "agentId"):
            child_type = name_of(arguments, "agent_name") or call.tool
            events.append(Spawn(self._origin, self.time, call.call_id, child, child_type))
        if call.question and not (call.failed or self._origin.agent_id):
            events += self._persons_words(call, arguments)
        return events

    def _call(
        self, record: dict[str, Any], reply: dict[str, Any], result: str, failed: bool
    ) -> Call:
        call_id, tool = name_of(record, "id"), name_of(record, "name")
        if len(call_id) < _UNIQUE_ID_CHARS:
            call_id = f"{name_of(reply, 'id')}:{call_id}"
        arguments, shown = object_of(record, "args"), record.get("resultDisplay")
        call = describe_call(
            self._origin, self.time, call_id, tool, arguments, result, failed, shown
        )
        call.step, call.reason = self._step or name_of(reply, "id"), words_in(reply.get("content"))
        return call

    def _persons_words(self, call: Call, arguments: dict[str, Any]) -> list[Event]:
        """Those that come as a call's result: answers, or a verdict on a plan."""
        origin, time, result = self._origin, self.time, call.output
        if result.startswith(_FEEDBACK):
            feedback = result.removeprefix(_FEEDBACK).rpartition("\n\nThe plan is")[0]
            return [Request(origin, time + _MOMENT, feedback, line_id=call.call_id)] * bool(
                feedback
            )
        if result.startswith("Plan approved"):
            path = result.partition(_PLAN_AT)[2].partition("\n")[0].replace("\0", "")
            is_plan = path.endswith(".md") and os.path.isabs(path)
            plan = text_or_empty(path) if is_plan else ""
            return [PlanAccepted(origin, time, plan)] if plan else []
        answers = object_of(json_object(result), "answers")
        given = (
            (asked, text_of(answers, str(n))) for n, asked in enumerate(questions_in(arguments))
        )
        return [Answer(origin, time, asked, text) for asked, text in given if text]


def _result_of(record: dict[str, Any]) -> tuple[str, bool]:
    """Its text, and whether it is an error. A record may hold its siblings' responses too."""
    parts = parts_of(record.get("result"))
    responses = [
        object_of(part, "functionResponse") for part in parts if "functionResponse" in part
    ]
    own = [each for each in responses if each.get("id") == record["id"]] or responses
    response = object_of(own[0], "response") if own else {}
    error, status = text_of(response, "error"), record.get("status")
    beside = words_in(parts) if len(responses) <= 1 else ""
    text = error or "\n".join(filter(None, (text_of(response, "output", "content"), beside)))
    if status == "cancelled" and not text.startswith(CANCELLED):
        text = f"{CANCELLED} {text}"
    shown = text_of(record, "resultDisplay")
    return without_context(text) or shown, bool(error) or status in ("error", "cancelled")


def _checksum(text: str) -> int:
    return zlib.crc32(text.strip().encode())
