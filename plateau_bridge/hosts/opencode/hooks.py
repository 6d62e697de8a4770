"""What our plugin sends as our events, and our replies as what it reads. On the hook path."""

from __future__ import annotations

import json
import os

from plateau_bridge.hosts.opencode import NAME, tools
from plateau_bridge.model import hook_events as kinds
from plateau_bridge.model.hook_events import HookEvent, HookReply, HostEvent, ToolInput
from plateau_core.loose import count_of, name_of, object_of, objects_in, system_text, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from plateau_bridge.model.events import Event

_FAILED_CALL = "tool.failed"
_INPUTS = {
    tools.SHELL: ToolInput("command", kinds.A_COMMAND, folder_key="workdir"),
    **dict.fromkeys(("edit", "multiedit", "write"), ToolInput("filePath", kinds.A_PATH)),
    **dict.fromkeys(("apply_patch", "patch"), ToolInput("patchText", kinds.A_PATCH)),
}
# OpenCode has no event for a start, an end, a failed call, Esc, a wait or a subagent's stop: the
# plugin names those. It also keeps these timeouts, since OpenCode has none.
EVENTS = {
    "session.started": HostEvent(kinds.SESSION_START, 30),
    "chat.message": HostEvent(kinds.PROMPT, 30),
    "tool.execute.before": HostEvent(kinds.BEFORE_CALL, 10, tools=tuple(_INPUTS), inputs=_INPUTS),
    "permission.asked": HostEvent(kinds.ASKING, 10),
    "question.asked": HostEvent(kinds.ASKING, 10),
    "permission.replied": HostEvent(kinds.ANSWERED, 10),
    "tool.execute.after": HostEvent(kinds.AFTER_CALL, 10),
    _FAILED_CALL: HostEvent(kinds.AFTER_CALL, 10),
    "experimental.session.compacting": HostEvent(kinds.BEFORE_COMPACTION, 30),
    "session.compacted": HostEvent(kinds.SESSION_START, 30),
    "session.idle": HostEvent(kinds.TURN_END, 900),
    "session.waiting": HostEvent(kinds.REMINDER, 10),
    "session.error": HostEvent(kinds.TURN_FAILURE, 10),
    "session.aborted": HostEvent(kinds.INTERRUPT, 10),
    "subagent.idle": HostEvent(kinds.SUBAGENT_END, 30),
    "session.ended": HostEvent(kinds.SESSION_END, 20),
}
_AWAITED = {
    "permission.asked": kinds.PERMISSION,
    "question.asked": kinds.ANSWER,
    "session.waiting": kinds.IDLE,
}
_TAKES_CONTEXT = (kinds.SESSION_START, kinds.PROMPT, kinds.BEFORE_COMPACTION)
_TAKES_REFUSAL = (kinds.BEFORE_CALL, kinds.TURN_END)
# The most that OpenCode keeps free for a reply: of a whole window, and of a limit on input alone.
_FOR_A_REPLY, _UNDER_AN_INPUT_LIMIT = 32_000, 20_000


def read_event(payload: dict[str, Any], environ: Mapping[str, str], assumed: str = "") -> HookEvent:
    event = HookEvent(NAME, payload, environ, system_text(payload, "cwd"))
    event.name = name_of(payload, "hook_event_name") or assumed
    event.kind = EVENTS[event.name].kind if event.name in EVENTS else ""
    event.session, event.cwd = name_of(payload, "session_id"), system_text(payload, "cwd")
    event.agent_id, agent = name_of(payload, "agent_id"), name_of(payload, "agent")
    event.agent_type = (agent or "general") if event.agent_id else ""
    event.planning, event.headless = agent == "plan", payload.get("headless") is True
    pid = environ.get("OPENCODE_PID", "")
    event.host_pid = int(pid) if pid.isdecimal() and len(pid) < 10 else 0
    _read_model(event, payload)
    if event.kind in (kinds.BEFORE_CALL, kinds.AFTER_CALL):
        _read_call(event, payload)
    else:
        _read_turn(event, payload)
    return event


def _read_model(event: HookEvent, payload: dict[str, Any]) -> None:
    limit = object_of(payload, "limit")
    event.model, event.window = name_of(payload, "model"), count_of(limit, "context")
    reply = min(count_of(limit, "output") or _FOR_A_REPLY, _FOR_A_REPLY)
    if most_input := count_of(limit, "input"):
        event.compacts_at = max(most_input - min(reply, _UNDER_AN_INPUT_LIMIT), 0)
    else:
        event.compacts_at = max(event.window - reply, 0)


def _read_call(event: HookEvent, payload: dict[str, Any]) -> None:
    event.tool, given = name_of(payload, "tool_name"), object_of(payload, "tool_input")
    replied_at = tools.milliseconds(payload.get("replied_at"))
    event.call_id = tools.call_id(name_of(payload, "call_id"), replied_at)
    if event.tool == tools.SHELL:
        event.shell_command = system_text(given, "command")
        event.cwd = tools.working_folder(event.cwd, given)
    elif event.tool in tools.EDITORS:
        event.edited_files = tools.files_of(event.cwd or event.root, given)


def _read_turn(event: HookEvent, payload: dict[str, Any]) -> None:
    from plateau_bridge.hosts.opencode.places import database_in_use, session_path

    if event.session and (database := database_in_use()):
        event.transcript = session_path(database, event.session)
    event.source, event.trigger = name_of(payload, "source"), name_of(payload, "trigger")
    event.end_reason, event.last_message = name_of(payload, "reason"), text_of(payload, "said")
    event.subagent_running = payload.get("delegating") is True
    event.awaits, event.tool = _AWAITED.get(event.name, ""), name_of(payload, "permission")
    event.shell_command = "; ".join(tools.texts_in(payload.get("patterns")))  # what it asks for
    error = object_of(payload, "error")
    event.error = "rate_limit" if tools.is_usage_limit(error) else name_of(error, "name")
    event.prompt = tools.typed_in(objects_in(payload.get("parts")))
    event.prompt_id = name_of(payload, "message_id")
    event.from_person = bool(event.prompt) and not event.agent_id


def finished_call(event: HookEvent, now: float) -> list[Event]:
    from plateau_bridge.hosts.opencode.calls import call_events
    from plateau_bridge.model.events import origin_of

    origin, status = origin_of(event), "error" if event.name == _FAILED_CALL else "completed"
    origin.cwd = system_text(event.payload, "cwd")
    state = {**event.payload, "status": status, "input": event.payload.get("tool_input")}
    call_id = event.call_id or f"hook-{os.urandom(12).hex()}"
    return call_events(origin, now, call_id, event.tool, state)


def format_reply(event: HookEvent, reply: HookReply) -> str:
    fields = {
        "context": reply.context if event.kind in _TAKES_CONTEXT else "",
        "message": reply.message,
        "refusal": reply.refusal if event.kind in _TAKES_REFUSAL else "",
    }
    output = {name: text for name, text in fields.items() if text}
    return json.dumps(output, ensure_ascii=False) if output else ""


def output_size(text: str) -> int:
    """The host has no limit of its own."""
    return len(text)
