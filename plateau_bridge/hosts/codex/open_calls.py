"""Pairing the calls in a log with their results, in whichever of three ways it records them.

A newer log has an item for each command and edit. An older one has only what the model wrote and
saw, where a slow command ends in the result of a later poll. And a model may call its tools from a
script, so that only the script's text names a call that was refused.
"""

from __future__ import annotations

from plateau_bridge.hosts.codex import calls
from plateau_bridge.hosts.codex.calls import PATCH, SHELL
from plateau_bridge.hosts.codex.patches import parse_patch
from plateau_bridge.hosts.codex.tool_text import (
    POLL,
    Invocation,
    ToolOutput,
    invocations,
    is_script,
    outputs_of,
)
from plateau_bridge.model.call_details import IN_BACKGROUND, NO_RESULT
from plateau_bridge.model.events import AGENT, Call, Event, Origin
from plateau_core.loose import object_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_OPEN = 256
_MOST_LINES = 128  # kept for one command, however often it is polled
_MOST_OUTPUT_CHARS = 1_000_000
_MCP = "mcp__"
_WAITS = (POLL, "wait", "wait_agent", "sleep")


class OpenCall:
    """A call or a script whose result is still to come."""

    def __init__(self, call_id: str, step: str, reason: str, lines: list[int]) -> None:
        self.id, self.step, self.reason = call_id, step, reason
        self.lines = lines  # those that a later reader must read again to take it over
        self.invocations: list[Invocation] = []
        self.is_script = False
        self.output = ""

    def part(self, index: int) -> OpenCall:
        name = f"{self.id}#{index}" if self.is_script else self.id
        part = OpenCall(name, self.step, self.reason, list(self.lines))
        part.invocations = [self.invocations[index]]
        return part

    def stamped(self, events: list[Event]) -> list[Event]:
        if events and isinstance(call := events[0], Call):
            call.step, call.reason = self.step, self.reason
        return events


class OpenCalls:
    def __init__(self, has_items: bool) -> None:
        self._has_items = has_items
        self.waiting: dict[str, OpenCall] = {}
        self.running: dict[str, OpenCall] = {}  # by the id that the model polls
        self.itemised: dict[str, list[str]] = {}  # script -> the tool of each item that it has had

    def lines(self) -> set[int]:
        every = (*self.waiting.values(), *self.running.values())
        return {line for call in every for line in call.lines}

    def begin(self, call: OpenCall, payload: dict[str, Any]) -> None:
        call.invocations, call.is_script = invocations(payload), is_script(payload)
        self.waiting[call.id] = call
        if len(self.waiting) > _MOST_OPEN:
            self._take(next(iter(self.waiting)))

    def _take(self, call_id: str) -> OpenCall | None:
        self.itemised.pop(call_id, None)
        return self.waiting.pop(call_id, None)

    def item(
        self, origin: Origin, time: float, item: dict[str, Any], latest: OpenCall
    ) -> list[Event]:
        """`latest` stands in for the call that it belongs to, if that is not known."""
        if item.get("interaction_input") is not None or "interaction" in text_of(item, "source"):
            return []  # a poll
        if "server" in item or "invocation" in item:
            events = _mcp_events(origin, time, latest.id, item)
        else:
            events = [calls.item_call(origin, time, latest.id, item)]
        slow = next((key for key, call in self.running.items() if call.id == latest.id), "")
        owner = self._take(latest.id) or self.running.pop(slow, None)
        if owner is None and self.waiting and isinstance(call := events[0], Call):
            owner = next(reversed(self.waiting.values()))
            self.itemised[owner.id] = [*self.itemised.get(owner.id, []), call.tool][-_MOST_OPEN:]
        return (owner or latest).stamped(events)

    def end(
        self, origin: Origin, time: float, call_id: str, output: object, line: int
    ) -> list[Event]:
        itemised = list(self.itemised.get(call_id, ()))
        if (call := self._take(call_id)) is None:
            return []
        call.lines.append(line)
        outputs, error = outputs_of(output)
        events: list[Event] = []
        for index, result in _paired(call.invocations, outputs):
            tool = call.invocations[index].tool
            if tool in itemised and (call.is_script or tool == PATCH):
                itemised.remove(tool)
                continue
            if error and result is None and tool in (SHELL, PATCH):
                result, error = ToolOutput(error, is_refusal=True), ""
            elif result is None and (self._is_itemised(tool) or error):
                continue
            events += self._ended(origin, time, call.part(index), result or ToolOutput(""))
        return events

    def _is_itemised(self, tool: str) -> bool:
        return self._has_items and (tool in (SHELL, PATCH) or tool.startswith(_MCP))

    def _ended(
        self, origin: Origin, time: float, call: OpenCall, result: ToolOutput
    ) -> list[Event]:
        (given,) = call.invocations
        if given.tool == POLL:
            if (polled := self.running.pop(given.process, None)) is None:
                return []
            polled.lines = [*polled.lines, *call.lines][:_MOST_LINES]
            call = polled
        elif self._is_itemised(given.tool) and not result.is_refusal:
            is_direct = "#" not in call.id
            if result.process or not is_direct:
                return []  # its item comes when it ends
        call.output = (call.output + result.text)[-_MOST_OUTPUT_CHARS:]
        if result.process and call.invocations[0].tool == SHELL:
            self.running[result.process] = call
            return []
        return _events(origin, time, call, result)

    def abandon(self, origin: Origin, time: float) -> list[Event]:
        """At a turn's end: the calls that got no result, and the commands still running."""
        stopped = ToolOutput(NO_RESULT, is_refusal=True)
        events: list[Event] = []
        for call in self._unanswered():
            call.output = NO_RESULT
            if call.invocations[0].tool != POLL:
                events += _events(origin, time, call, stopped)
        for call in self.running.values():
            command = call.invocations[0].command
            left = calls.unended_call(origin, time, call.id, command, call.output, failed=False)
            left.detail = IN_BACKGROUND
            events += call.stamped([left])
        self.waiting, self.running, self.itemised = {}, {}, {}
        return events

    def unfinished(self, origin: Origin, time: float) -> list[Call]:
        events = (_events(origin, time, call, ToolOutput("")) for call in self._unanswered())
        found = [call for each in events for call in each if isinstance(call, Call)]
        for call in found:
            if call.tool in _WAITS:  # however long it takes, it is not for a person
                call.kind = AGENT
        return found

    def _unanswered(self) -> list[OpenCall]:
        """Of a script, only the first call that has had no item."""
        firsts = ((call, len(self.itemised.get(call.id, ()))) for call in self.waiting.values())
        return [call.part(index) for call, index in firsts if index < len(call.invocations)]


def _paired(
    given: list[Invocation], outputs: list[ToolOutput]
) -> list[tuple[int, ToolOutput | None]]:
    """A script prints what it likes, so its calls get outputs only where the numbers agree."""
    commands = [index for index, each in enumerate(given) if each.tool in (SHELL, POLL)]
    results = [each for each in outputs if each.status is not None or each.process]
    if len(given) == len(outputs):
        return list(enumerate(outputs))
    if len(commands) == 1 and outputs and not results:
        results = [ToolOutput("\n".join(each.text for each in outputs))]
    known = dict(zip(commands, results, strict=False)) if len(results) <= len(commands) else {}
    return [(index, known.get(index)) for index in range(len(given))]


def _events(origin: Origin, time: float, call: OpenCall, result: ToolOutput) -> list[Event]:
    (given,) = call.invocations
    origin = calls.moved_to(origin, given.folder)
    if given.tool == PATCH:
        error = (call.output or "failed") if result.is_refusal or result.status else ""
        patch = parse_patch(given.patch, origin.cwd)
        ended = calls.patch_call(origin, time, call.id, patch, error)
    elif given.tool != SHELL:
        events = calls.tool_events(origin, time, call.id, given.tool, given.given, call.output)
        if call.output == NO_RESULT and isinstance(cut := events[0], Call):
            cut.failed, cut.was_stopped, cut.detail = True, True, NO_RESULT
        return call.stamped(events)
    elif not given.command:
        return []  # the script worked it out
    elif result.is_refusal:
        ended = calls.unended_call(origin, time, call.id, given.command, call.output)
    else:
        ended = calls.command_call(origin, time, call.id, given.command, call.output, result.status)
    return call.stamped([ended])


def _mcp_events(origin: Origin, time: float, call_id: str, item: dict[str, Any]) -> list[Event]:
    asked, result = object_of(item, "invocation") or item, object_of(item, "result")
    tool = f"{_MCP}{text_of(asked, 'server')}__{text_of(asked, 'tool')}"[:200]
    error = text_of(result, "Err") or text_of(object_of(item, "error"), "message")
    response = {"content": error, "isError": True} if error else object_of(result, "Ok") or result
    return calls.tool_events(origin, time, call_id, tool, object_of(asked, "arguments"), response)
