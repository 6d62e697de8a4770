"""What each line of a log means. Reasoning is never looked at."""

from __future__ import annotations

from plateau_bridge.hosts.codex.calls import DEFAULT_ROLE, content_text, tool_events, with_own_ids
from plateau_bridge.hosts.codex.log_files import read_thread
from plateau_bridge.hosts.codex.log_steps import Steps
from plateau_bridge.hosts.codex.open_calls import OpenCall, OpenCalls
from plateau_bridge.hosts.codex.patches import path_in
from plateau_bridge.hosts.json_lines import read_line
from plateau_bridge.hosts.line_reader import LineReader
from plateau_bridge.model import events as model
from plateau_bridge.model.events import TRANSCRIPT, Call, Event, Origin
from plateau_core.clock import parse_time
from plateau_core.loose import count_of, name_of, object_of, objects_in, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Fields = dict[str, Any]

_MAX_TIME = 32_503_680_000  # the year 3000
_COPYING_SECONDS = 1.0  # the longest pause between the lines that a fork copies
_REWINDABLE = 32
_NEARLY_FULL = 0.85  # of the window
_ACCEPTING = "Implement the plan."  # what Codex sends when the person accepts one
_IDE_REQUEST = "## My request for Codex:"
_NOT_TYPED = ("<", "# AGENTS.md instructions", "Warning: ")
_LIMITS = ("usage_limit_exceeded", "hit your usage limit")


class TurnState:
    """Plain JSON with no text of the session, since a bookmark holds it."""

    def __init__(self) -> None:
        self.id = ""
        self.is_work = False  # so not one that `/compact` began
        self.is_over = False
        self.is_copied = False  # from the parent, at the top of a fork's log
        self.has_messages = False  # as events, which leave out what Codex itself adds
        self.requests: list[str] = []
        # Where the lines are that still matter.
        self.context_line = self.said_line = self.prompt_line = self.plan_line = 0


class LogReader(LineReader):
    def resume(self, state: Fields) -> None:
        thread = self._thread = read_thread(self.path)
        self._agent = ("", "") if thread.is_session else (thread.id, thread.role)
        self._move(thread.cwd)
        self._time, self._said = state["time"], ""
        self._turn, self._steps, self._calls = TurnState(), Steps(), OpenCalls(thread.has_items)
        for offset in state.get("open", ()):
            if row := self._row_at(offset):
                self.read(row, offset)
        self._time, calls, steps = state["time"], self._calls, state.get("calls", {})
        vars(self._turn).update(state.get("turn", {}))
        vars(self._steps).update(state.get("steps", {}))
        self._said = self._said if self._turn.said_line else ""
        calls.itemised = state.get("itemised", {})
        for held in (calls.waiting, calls.running):
            for key, call in list(held.items()):
                call.step, has_reason = steps.get(call.id, ("", False))
                call.reason = call.reason if has_reason else ""
                if call.id not in steps:
                    del held[key]

    def state(self) -> Fields:
        turn, calls = self._turn, self._calls
        every = (*calls.waiting.values(), *calls.running.values())
        return {
            "time": self._time,
            "turn": vars(turn).copy(),
            "steps": vars(self._steps).copy(),
            "open": sorted({turn.context_line, turn.said_line, *calls.lines()} - {0}),
            "calls": {call.id: (call.step, bool(call.reason)) for call in every},
            "itemised": calls.itemised.copy(),
        }

    def unfinished(self) -> list[Call]:
        return self._calls.unfinished(self._origin, self._time)

    def read(self, row: Fields, offset: int) -> list[Event]:
        payload, before = object_of(row, "payload"), self._time
        time = parse_time(row.get("timestamp"))
        if time is not None and 0 < time < _MAX_TIME:
            self._time = time
        if self._is_copy(row, payload, self._time - before):
            if payload.get("type") == "token_count":  # its own totals carry on from these
                self._steps.counted(self._origin, 0, "", object_of(payload, "info"))
                self._steps.held = []
            return []
        self._offset, self._line_id = offset, f"{self._thread.id[-12:]}@{offset}"
        kind = name_of(row, "type")
        if kind in ("event_msg", "response_item"):
            kind = name_of(payload, "type") if kind == "event_msg" else f":{payload.get('type')}"
        if kind == "item_completed":
            self._turn.id = name_of(payload, "turn_id") or self._turn.id
            payload = object_of(payload, "item")
            kind = name_of(payload, "type")
        return with_own_ids(_MEANINGS[kind](self, payload)) if kind in _MEANINGS else []

    def _is_copy(self, row: Fields, payload: Fields, pause: float) -> bool:
        """An older fork, or a subagent, begins with its parent's lines, stamped anew."""
        thread, turn = self._thread, self._turn
        if thread.first_own and "ordinal" in row:
            return count_of(row, "ordinal") < thread.first_own
        if row.get("type") == "session_meta":
            turn.is_copied = name_of(payload, "id") != thread.id
        elif turn.is_copied:
            # These ids begin with the time at which they were made.
            begun = name_of(payload, "turn_id") if payload.get("type") == "task_started" else ""
            is_own = begun[14:15] == "7" and begun[:13] >= thread.id[:13]
            turn.is_copied = not is_own and pause <= _COPYING_SECONDS
        return turn.is_copied

    def _row_at(self, offset: int) -> Fields:
        line = read_line(self.path, offset)
        return line.row or {} if line else {}

    def _move(self, cwd: str) -> None:
        self._origin = Origin(self.session, TRANSCRIPT, path_in("", cwd), *self._agent)

    def _context(self, context: Fields) -> list[Event]:
        self._turn.context_line = self._offset
        self._move(text_of(context, "cwd") or self._origin.cwd)
        self._steps.model = name_of(context, "model") or self._steps.model
        return []

    def _turn_began(self, began: Fields) -> list[Event]:
        events = self._turn_ended({})
        self._turn.id, self._turn.is_work = name_of(began, "turn_id"), "turn_attribution" in began
        self._steps.window = count_of(began, "model_context_window") or self._steps.window
        return events

    def _turn_ended(self, ended: Fields) -> list[Event]:
        events = self._steps.release(self._origin, self._time)
        self._steps.is_counted = True
        self._turn.is_over = bool(ended)
        events += (left := self._calls.abandon(self._origin, self._time))
        events += self._error(object_of(ended, "error"))
        if ended.get("type") == "turn_aborted" or ended.get("error") or (ended and left):
            events.append(model.Interruption(self._origin, self._time))
        return events

    def _error(self, error: Fields) -> list[Event]:
        words = text_of(error, "codex_error_info") + text_of(error, "message")
        is_limit = any(each in words for each in _LIMITS)
        return [model.UsageLimit(self._origin, self._time)] if is_limit else []

    def _prompt(self, message: Fields) -> list[Event]:
        self._turn.has_messages, self._turn.prompt_line = True, 0
        return self._request(text_of(message, "message") or content_text(message.get("content")))

    def _request(self, text: str) -> list[Event]:
        turn, text = self._turn, text.rpartition(_IDE_REQUEST)[2].strip()
        if not text or self._origin.agent_id:
            return []
        request = model.Request(self._origin, self._time, text, turn.id, self._line_id)
        request.follows = self._line_id
        # The oldest logs mark no turns.
        events = [] if turn.id else self._calls.abandon(self._origin, self._time)
        events.append(request)
        if turn.plan_line and text == _ACCEPTING:
            plan = object_of(object_of(self._row_at(turn.plan_line), "payload"), "item")
            events.append(model.PlanAccepted(self._origin, self._time, text_of(plan, "text")))
        turn.requests = [*turn.requests, self._line_id][-_REWINDABLE:]
        turn.is_work, turn.plan_line, turn.said_line, self._said = True, 0, 0, ""
        return events

    def _spoke(self) -> list[Event]:
        turn, step = self._turn, self._steps.step
        events = self._steps.spoke(self._origin, self._time, self._line_id)
        if turn.prompt_line:  # no event has followed it, so this log has none
            row, turn.prompt_line = self._row_at(turn.prompt_line), 0
            asked = self._request(content_text(object_of(row, "payload").get("content")))
            for each in asked:
                each.time = parse_time(row.get("timestamp")) or each.time
            events = asked + events
        if self._steps.step != step:
            turn.said_line, self._said = 0, ""
        turn.is_work = True
        return events

    def _reply(self, message: Fields) -> list[Event]:
        self._turn.has_messages = True
        return self._say(text_of(message, "message") or content_text(message.get("content")))

    def _say(self, text: str) -> list[Event]:
        if not (text := text.strip()):
            return []
        events = self._spoke()
        self._turn.said_line, self._said = self._offset, text
        return [*events, model.Text(self._origin, self._time, text, self._steps.step)]

    def _message(self, message: Fields) -> list[Event]:
        """As the model was sent it, or wrote it."""
        if message.get("role") not in ("user", "assistant"):
            return []
        text = content_text(message.get("content"))
        if message["role"] == "assistant":
            return [] if self._turn.has_messages else self._say(text)
        if text.startswith("<hook_prompt") and not self._thread.has_items:
            reason = text.partition(">")[2].rpartition("</hook_prompt")[0]
            return self._refusal({"fragments": [{"text": reason}]})
        if not (self._turn.has_messages or text.lstrip().startswith(_NOT_TYPED)):
            self._turn.prompt_line = self._offset
        return []

    def _plan(self, plan: Fields) -> list[Event]:
        events = self._say(text_of(plan, "text"))
        self._turn.plan_line = self._offset
        return events

    def _refusal(self, prompt: Fields) -> list[Event]:
        if self._origin.agent_id:
            return []
        reason = content_text(objects_in(prompt.get("fragments")))
        return [model.RefusedStop(self._origin, self._time, self._line_id, reason)]

    def _open_call(self, payload: Fields) -> OpenCall:
        call_id = name_of(payload, "call_id", "id") or self._line_id
        lines = [self._turn.said_line, self._offset]
        return OpenCall(call_id, self._steps.step, self._said, lines)

    def _call(self, payload: Fields) -> list[Event]:
        events = self._spoke()
        self._calls.begin(self._open_call(payload), payload)
        return events

    def _output(self, payload: Fields) -> list[Event]:
        call_id, output = name_of(payload, "call_id"), payload.get("output")
        return self._calls.end(self._origin, self._time, call_id, output, self._offset)

    def _item(self, item: Fields) -> list[Event]:
        if item.get("source") == "user_shell":  # the person's own `!command`
            return []
        events = self._calls.item(self._origin, self._time, item, self._open_call(item))
        # A command that was left running ends while the agent is idle, and it stays so.
        return events + [model.Interruption(self._origin, self._time)] * self._turn.is_over

    def _search(self, search: Fields) -> list[Event]:
        events, call, action = self._spoke(), self._open_call(search), object_of(search, "action")
        found = tool_events(self._origin, self._time, call.id, "web_search", action, "")
        return events + call.stamped(found)

    def _activity(self, activity: Fields) -> list[Event]:
        call_id, child = name_of(activity, "id", "event_id"), name_of(activity, "agent_thread_id")
        if activity.get("kind") != "started" or not child:
            return []
        call = self._calls.waiting.get(call_id)
        role = name_of(call.invocations[0].given, "agent_type") if call and call.invocations else ""
        return [model.Spawn(self._origin, self._time, call_id, child, role or DEFAULT_ROLE)]

    def _record(self, record: Fields) -> list[Event]:
        return self._steps.recorded(self._origin, self._time, self._line_id, record)

    def _count(self, count: Fields) -> list[Event]:
        steps, origin = self._steps, self._origin
        events = steps.counted(origin, self._time, self._line_id, object_of(count, "info"))
        if self._thread.is_fork and not steps.context:
            steps.held = []  # the parent's last, repeated
        return events

    def _compacted(self, mark: Fields) -> list[Event]:
        steps, origin, time = self._steps, self._origin, self._time
        events = steps.release(origin, time, is_summary=True)
        if origin.agent_id:
            return events
        is_full = steps.context >= steps.window * _NEARLY_FULL > 0
        trigger = "auto" if self._turn.is_work or is_full else "manual"
        events.append(model.Compaction(origin, time, self._line_id, trigger))
        summary = text_of(mark, "message")  # none if the server made it
        return [*events, model.Summary(origin, time, summary)] if summary else events

    def _rolled_back(self, back: Fields) -> list[Event]:
        requests, count = self._turn.requests, count_of(back, "num_turns")
        if not (count and requests):
            return []
        self._turn.requests = requests[:-count]
        return [model.Rewind(self._origin, self._time, requests[-count:][0])]

    def _renamed(self, named: Fields) -> list[Event]:
        title = text_of(named, "thread_name") if not self._origin.agent_id else ""
        return [model.Title(self._origin, self._time, title)] if title else []


# Items are in camel case, and replace the events beside them. A `response_item` has a colon.
_MEANINGS: dict[str, Callable[[LogReader, Fields], list[Event]]] = {
    name: meaning
    for meaning, names in (
        (LogReader._context, "turn_context"),
        (LogReader._turn_began, "task_started turn_started"),
        (LogReader._turn_ended, "task_complete turn_complete turn_aborted"),
        (LogReader._error, "error"),
        (LogReader._prompt, "UserMessage user_message"),
        (LogReader._reply, "AgentMessage agent_message"),
        (LogReader._message, ":message"),
        (LogReader._plan, "Plan"),
        (LogReader._refusal, "HookPrompt"),
        (LogReader._call, ":function_call :custom_tool_call :local_shell_call"),
        (LogReader._output, ":function_call_output :custom_tool_call_output"),
        (LogReader._item, "CommandExecution FileChange McpToolCall"),
        (LogReader._item, "exec_command_end patch_apply_end mcp_tool_call_end"),
        (LogReader._search, ":web_search_call"),
        (LogReader._activity, "SubAgentActivity sub_agent_activity"),
        (LogReader._record, "token_usage_record"),
        (LogReader._count, "token_count"),
        (LogReader._compacted, "compacted"),
        (LogReader._rolled_back, "thread_rolled_back"),
        (LogReader._renamed, "thread_name_updated"),
    )
    for name in names.split()
}
