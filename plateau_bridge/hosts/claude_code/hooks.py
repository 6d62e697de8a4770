"""Claude Code's hook payloads as our events, and our replies as its JSON. On the hook path."""

from __future__ import annotations

import json
import os

from plateau_bridge.hosts.claude_code import NAME
from plateau_bridge.model import hook_events as kinds
from plateau_bridge.model.hook_events import (
    ANSWER,
    IDLE,
    PERMISSION,
    HookEvent,
    HookReply,
    HostEvent,
    ToolInput,
)
from plateau_core.loose import count_of, name_of, object_of, objects_in, system_text, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from plateau_bridge.model.events import Event

_EDIT_TARGETS = {
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "Write": "file_path",
    "NotebookEdit": "notebook_path",
}
_INPUTS = {
    "Bash": ToolInput("command", kinds.A_COMMAND),
    **{tool: ToolInput(key, kinds.A_PATH) for tool, key in _EDIT_TARGETS.items()},
}
EVENTS = {
    "SessionStart": HostEvent(kinds.SESSION_START, 30),
    "UserPromptSubmit": HostEvent(kinds.PROMPT, 30),
    "PreToolUse": HostEvent(kinds.BEFORE_CALL, 10, tools=tuple(_INPUTS), inputs=_INPUTS),
    "PermissionRequest": HostEvent(kinds.ASKING, 10),
    "Notification": HostEvent(kinds.REMINDER, 10),
    "PostToolUse": HostEvent(kinds.AFTER_CALL, 10),
    "PostToolUseFailure": HostEvent(kinds.AFTER_CALL, 10),
    "PreCompact": HostEvent(kinds.BEFORE_COMPACTION, 30),
    "Stop": HostEvent(kinds.TURN_END, 900),
    "StopFailure": HostEvent(kinds.TURN_FAILURE, 10),
    "Interrupt": HostEvent(kinds.INTERRUPT, 10),
    "SubagentStop": HostEvent(kinds.SUBAGENT_END, 30),
    "SessionEnd": HostEvent(kinds.SESSION_END, 20),
}
# The host sends these as prompts, though nobody typed them.
MACHINE_PROMPTS = (
    "<task-notification>",
    "<teammate-message",
    "<system-reminder>",
    "<cross-session-message",
    "<ci-monitor-event>",
    "<channel source=",
    "<scheduled-task",
    "Another Claude session sent a message",
)
_SERIAL_CHARS = 16
_QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_NOTIFICATIONS = {
    "permission_prompt": PERMISSION,
    "elicitation_dialog": ANSWER,
    "idle_prompt": IDLE,
}
# Context sent at any other event is dropped or, at a Stop, forces another turn.
_TAKES_CONTEXT = (kinds.SESSION_START, kinds.PROMPT, kinds.BEFORE_CALL, kinds.AFTER_CALL)


def read_event(payload: dict[str, Any], environ: Mapping[str, str], assumed: str = "") -> HookEvent:
    cwd = system_text(payload, "cwd")
    # `cwd` follows the agent's `cd`; the project's folder does not.
    event = HookEvent(NAME, payload, environ, environ.get("CLAUDE_PROJECT_DIR") or cwd)
    event.name = system_text(payload, "hook_event_name") or assumed
    event.kind = EVENTS[event.name].kind if event.name in EVENTS else ""
    event.session, event.cwd = name_of(payload, "session_id"), cwd
    event.transcript = system_text(payload, "transcript_path")
    event.agent_id, event.agent_type = name_of(payload, "agent_id"), name_of(payload, "agent_type")
    event.model = name_of(payload, "model")
    event.window = count_of(object_of(payload, "context_window"), "context_window_size")
    pid = environ.get("CLAUDE_PID", "")
    event.host_pid = int(pid) if pid.isdecimal() and len(pid) < 10 else 0
    event.headless = environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    event.channel = environ.get("CLAUDE_PLUGIN_ROOT", "")
    _read_call(event, payload)
    _read_turn(event, payload)
    _read_delegates(event, payload)
    return event


def _read_call(event: HookEvent, payload: dict[str, Any]) -> None:
    event.tool, event.call_id = name_of(payload, "tool_name"), name_of(payload, "tool_use_id")
    tool_input = object_of(payload, "tool_input")
    if event.tool == "Bash":
        event.shell_command = system_text(tool_input, "command")
    elif path := system_text(tool_input, _EDIT_TARGETS.get(event.tool, "")):
        event.edited_files = (os.path.join(event.cwd or event.root, os.path.expanduser(path)),)
    if event.kind == kinds.ASKING:
        event.awaits = ANSWER if event.tool in _QUESTION_TOOLS else PERMISSION
    else:
        event.awaits = _NOTIFICATIONS.get(system_text(payload, "notification_type"), "")


def _read_turn(event: HookEvent, payload: dict[str, Any]) -> None:
    event.source, event.trigger = system_text(payload, "source"), system_text(payload, "trigger")
    event.end_reason, event.error = system_text(payload, "reason"), system_text(payload, "error")
    event.prompt, event.prompt_id = text_of(payload, "prompt"), name_of(payload, "prompt_id")
    is_typed = not event.prompt.lstrip().startswith(MACHINE_PROMPTS)
    event.from_person = event.kind == kinds.PROMPT and is_typed
    event.last_message = system_text(payload, "last_assistant_message")
    event.planning = payload.get("permission_mode") == "plan"
    # A compaction ends with the SubagentStop of an agent that has no type or transcript.
    event.is_summariser = event.kind == kinds.SUBAGENT_END and not event.agent_type
    if event.is_summariser:  # the session gets what follows the notes that it made first
        event.summary = event.last_message.partition("</analysis>")[2] or event.last_message


def _read_delegates(event: HookEvent, payload: dict[str, Any]) -> None:
    running = [
        task
        for task in objects_in(payload.get("background_tasks"))
        if task.get("status", "running") in ("running", "pending")
    ]
    event.subagent_running = any(task.get("type") in ("subagent", "workflow") for task in running)
    teammates = [task.get("id") for task in running if task.get("type") == "teammate"]
    event.teammates = len(teammates)
    # A teammate's id is `a<name>-<hex>`, and a subagent's `a<hex>`.
    name, _, serial = event.agent_id.rpartition("-")
    if name.startswith("a") and len(serial) == _SERIAL_CHARS:
        event.teammate = name[1:]
    elif event.agent_id in teammates:
        event.teammate = event.agent_type
    if event.tool == "SendMessage":
        event.messaged = system_text(object_of(payload, "tool_input"), "to").partition("@")[0]


def finished_call(event: HookEvent, now: float) -> list[Event]:
    from plateau_bridge.hosts.claude_code.calls import call_events
    from plateau_bridge.model.events import origin_of

    failed = event.name == "PostToolUseFailure"
    response = event.error if failed else event.payload.get("tool_response")
    call_id = event.call_id or f"hook-{os.urandom(12).hex()}"
    tool_input = object_of(event.payload, "tool_input")
    return call_events(origin_of(event), now, call_id, event.tool, tool_input, response, failed)


def format_reply(event: HookEvent, reply: HookReply) -> str:
    kind, context = event.kind, reply.context
    if kind == kinds.BEFORE_COMPACTION and context:
        # Only plain text reaches the summariser, and the host shows that text to the person.
        return f"{context}\n{reply.message}".strip()
    output: dict[str, object] = {"systemMessage": reply.message} if reply.message else {}
    specific = {"additionalContext": context} if context and kind in _TAKES_CONTEXT else {}
    if reply.refusal and kind == kinds.BEFORE_CALL:
        specific |= {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif reply.refusal and kind == kinds.TURN_END:
        output |= {"decision": "block", "reason": reply.refusal}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    return json.dumps(output, ensure_ascii=False) if output else ""


def output_size(text: str) -> int:
    """The host swaps anything over 10,000 characters for a short preview."""
    return len(text)
