"""Gemini CLI's hook payloads as our events, and our replies as its JSON. On the hook path."""

from __future__ import annotations

import json
import os

from plateau_bridge.hosts.gemini import NAME
from plateau_bridge.hosts.gemini.messages import (
    EDITORS,
    OUR_REFUSAL,
    SHELL,
    folder_of,
    likeness,
    path_in,
    prompt_in,
    words_in,
)
from plateau_bridge.model import hook_events as kinds
from plateau_bridge.model.hook_events import ANSWER, PERMISSION, HookEvent, HookReply, HostEvent
from plateau_core.loose import name_of, object_of, system_text, text_of
from plateau_core.own_hook import HOOK_SCRIPT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from plateau_bridge.model.events import Event

_INPUTS = {
    SHELL: kinds.ToolInput("command", kinds.A_COMMAND, folder_key="dir_path"),
    **dict.fromkeys(EDITORS, kinds.ToolInput("file_path", kinds.A_PATH)),
}
EVENTS = {
    "SessionStart": HostEvent(kinds.SESSION_START, 30),
    "BeforeAgent": HostEvent(kinds.PROMPT, 30),
    "BeforeTool": HostEvent(kinds.BEFORE_CALL, 10, tools=tuple(_INPUTS), inputs=_INPUTS),
    "Notification": HostEvent(kinds.ASKING, 10),
    "AfterTool": HostEvent(kinds.AFTER_CALL, 30, watch="state_snapshot"),
    # With the trigger `auto` it fires before every request, whether or not anything is compressed.
    "PreCompress": HostEvent(kinds.BEFORE_COMPACTION, 30, tools=("manual",)),
    "AfterAgent": HostEvent(kinds.TURN_END, 900),
    "SessionEnd": HostEvent(kinds.SESSION_END, 20),
}
_TAKES_CONTEXT = (kinds.SESSION_START, kinds.PROMPT, kinds.AFTER_CALL)
_QUESTIONS = ("ask_user", "exit_plan_mode")
_LAUNCHERS = ("sh", "bash", "dash", "zsh", "env")
_HEADLESS_FLAGS = ("-p", "--prompt")


def read_event(payload: dict[str, Any], environ: Mapping[str, str], assumed: str = "") -> HookEvent:
    cwd = system_text(payload, "cwd")
    event = HookEvent(NAME, payload, environ, environ.get("GEMINI_PROJECT_DIR") or cwd)
    event.name = system_text(payload, "hook_event_name") or assumed
    event.session, event.cwd = name_of(payload, "session_id"), cwd
    event.transcript = system_text(payload, "transcript_path")
    event.trigger = system_text(payload, "trigger")
    event.source, event.end_reason = system_text(payload, "source"), system_text(payload, "reason")
    if event.name in EVENTS and event.trigger != "auto":
        event.kind = EVENTS[event.name].kind
    if event.kind in (kinds.BEFORE_CALL, kinds.AFTER_CALL):
        _read_call(event, name_of(payload, "tool_name"), object_of(payload, "tool_input"))
    elif event.kind == kinds.ASKING:
        _read_question(event, object_of(payload, "details"))
    elif event.kind == kinds.SESSION_START:
        _read_process(event)
    elif event.kind in (kinds.PROMPT, kinds.TURN_END):
        _read_turn(event)
    if event.kind in _TAKES_CONTEXT:
        from plateau_bridge.hosts.gemini.log_watch import missed_start

        event.missed_start = missed_start
    return event


def _read_call(event: HookEvent, tool: str, arguments: dict[str, Any]) -> None:
    event.tool, event.call_id = tool, likeness(event.session, tool, arguments)
    if tool == SHELL:
        event.shell_command = system_text(arguments, "command")
        event.cwd = folder_of(event.cwd or event.root, tool, arguments)
    elif tool in EDITORS and (path := path_in(arguments)):
        event.edited_files = (os.path.join(event.cwd or event.root, os.path.expanduser(path)),)


def _read_question(event: HookEvent, details: dict[str, Any]) -> None:
    if event.payload.get("notification_type") != "ToolPermission":
        return
    kind = system_text(details, "type")
    event.awaits = ANSWER if kind in _QUESTIONS else PERMISSION
    event.shell_command = system_text(details, "command")
    event.tool = SHELL if event.shell_command else name_of(details, "toolName") or kind
    if path := system_text(details, "filePath"):
        event.edited_files = (os.path.join(event.cwd or event.root, path),)


def _is_launcher(name: str) -> bool:
    """A shell, which on Linux takes the name of our script that it runs, cut short."""
    return name in _LAUNCHERS or name.startswith(HOOK_SCRIPT)


def _read_process(event: HookEvent) -> None:
    """No field names the host's process. It is the one that started our shell."""
    import psutil

    try:
        host = next(each for each in psutil.Process().parents() if not _is_launcher(each.name()))
        event.host_pid, words = host.pid, host.cmdline()
        has_flag = any(word.partition("=")[0] in _HEADLESS_FLAGS for word in words)
        is_gemini = any(NAME in os.path.basename(word) for word in words[:8])
        event.headless = is_gemini and (has_flag or not host.terminal())
    except (psutil.Error, StopIteration):
        pass
    # After `/clear` the host drops a start's context. Without a terminal it pastes that into the
    # prompt, where `@path` would be expanded, and then leaves that prompt out when resuming.
    event.starts_late = event.source == "clear" or event.headless


def _read_turn(event: HookEvent) -> None:
    from plateau_bridge.hosts.gemini.log_watch import last_words, was_sent_back

    if event.kind == kinds.TURN_END:  # `prompt_response` holds all that was said since the prompt
        said = system_text(event.payload, "prompt_response")
        event.last_message = last_words(event.transcript) or said
    elif prompt := prompt_in(text_of(event.payload, "prompt")):
        event.prompt = prompt
        event.from_person = not (OUR_REFUSAL in prompt or was_sent_back(event.transcript, prompt))


def finished_call(event: HookEvent, now: float) -> list[Event]:
    from plateau_bridge.hosts.gemini.calls import describe_call
    from plateau_bridge.model.events import HOOK, Origin, stand_in_id
    from plateau_core.clock import parse_time

    response = object_of(event.payload, "tool_response")
    error = response.get("error")
    cause = text_of(error, "message") if isinstance(error, dict) else words_in(error)
    hooked_at = parse_time(event.payload.get("timestamp")) or now
    call = describe_call(
        Origin(event.session, HOOK, system_text(event.payload, "cwd")),
        now,
        stand_in_id(event.call_id, hooked_at),
        event.tool,
        object_of(event.payload, "tool_input"),
        cause or words_in(response.get("llmContent")),
        failed=bool(error),
        shown=response.get("returnDisplay"),
    )
    call.hooked_at = hooked_at
    return [call]


def format_reply(event: HookEvent, reply: HookReply) -> str:
    output: dict[str, object] = {"systemMessage": reply.message} if reply.message else {}
    if reply.refusal and event.kind == kinds.BEFORE_CALL:
        output |= {"decision": "deny", "reason": reply.refusal}
    elif reply.refusal and event.kind == kinds.TURN_END:
        output |= {"decision": "deny", "reason": OUR_REFUSAL + reply.refusal}
    if reply.context and event.kind in _TAKES_CONTEXT:
        specific = {"hookEventName": event.name, "additionalContext": reply.context}
        output["hookSpecificOutput"] = specific
    return json.dumps(output, ensure_ascii=False) if output else ""


def output_size(text: str) -> int:
    return len(text)
