"""Codex's hook payloads as our events, and our replies as its JSON. On the hook path."""

from __future__ import annotations

import json
import os

from plateau_bridge.hosts.codex import NAME
from plateau_bridge.hosts.codex.log_ends import is_headless, latest_payloads
from plateau_bridge.model import hook_events as kinds
from plateau_bridge.model.hook_events import PERMISSION, HookEvent, HookReply, HostEvent, ToolInput
from plateau_core.loose import name_of, object_of, system_text, text_of
from plateau_core.root import find_root, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from plateau_bridge.model.events import Event

_INPUTS = {
    "Bash": ToolInput("command", kinds.A_COMMAND),
    "apply_patch": ToolInput("command", kinds.A_PATCH),
}
# A person trusts each entry as it stands, so a change to one here silences it until they do again.
EVENTS = {
    "SessionStart": HostEvent(kinds.SESSION_START, 30),
    "UserPromptSubmit": HostEvent(kinds.PROMPT, 30),
    "PreToolUse": HostEvent(kinds.BEFORE_CALL, 10, tools=tuple(_INPUTS), inputs=_INPUTS),
    "PermissionRequest": HostEvent(kinds.ASKING, 10),
    "PostToolUse": HostEvent(kinds.AFTER_CALL, 10),
    "PreCompact": HostEvent(kinds.BEFORE_COMPACTION, 30),
    "Stop": HostEvent(kinds.TURN_END, 900),
    "Interrupt": HostEvent(kinds.INTERRUPT, 3),  # Codex allows no more, here or at the end
    "SubagentStop": HostEvent(kinds.SUBAGENT_END, 30),
    "SessionEnd": HostEvent(kinds.SESSION_END, 3),
}
_CALLS = (kinds.BEFORE_CALL, kinds.ASKING, kinds.AFTER_CALL)
_TAKES_CONTEXT = (kinds.SESSION_START, kinds.PROMPT, kinds.AFTER_CALL)
_MOST_SHELLS = 5  # between Codex and a hook, our quick program's among them
_SCRIPTED = "exec-"  # begins the id of a call that the model made from JavaScript


def read_event(payload: dict[str, Any], environ: Mapping[str, str], assumed: str = "") -> HookEvent:
    name, cwd = system_text(payload, "hook_event_name") or assumed, system_text(payload, "cwd")
    kind = EVENTS[name].kind if name in EVENTS else ""
    # The shared daemon keeps its first launch's environment, so its pane may be another session's.
    environ = {key: value for key, value in environ.items() if not key.startswith("TMUX")}
    event = HookEvent(NAME, payload, environ, _sessions_folder(cwd) if kind in _CALLS else cwd)
    event.name, event.kind, event.cwd = name, kind, cwd
    event.session, event.model = name_of(payload, "session_id"), name_of(payload, "model")
    event.agent_id, event.agent_type = name_of(payload, "agent_id"), name_of(payload, "agent_type")
    # A subagent's other events name its own log.
    if not event.agent_id or kind == kinds.SUBAGENT_END:
        event.transcript = system_text(payload, "transcript_path")
    if kind in _CALLS:
        _read_call(event, payload)
    else:
        _read_turn(event, payload)
    if kind not in (kinds.BEFORE_CALL, kinds.AFTER_CALL):
        event.headless = is_headless(system_text(payload, "transcript_path"))
    return event


def _sessions_folder(cwd: str) -> str:
    """A call's `cwd` is wherever the model runs it, but the hook starts in the session's folder."""
    try:
        here = os.getcwd()
    except OSError:
        return cwd
    return here if here != cwd and os.path.isdir(state_path(find_root(here))) else cwd


def _read_call(event: HookEvent, payload: dict[str, Any]) -> None:
    event.tool = name_of(payload, "tool_name").removeprefix("collaboration")
    event.call_id = name_of(payload, "tool_use_id")
    given = system_text(object_of(payload, "tool_input"), "command")
    if event.tool == "Bash":
        event.shell_command = given
    elif event.tool == "apply_patch":
        from plateau_bridge.hosts.codex.patches import parse_patch

        event.edited_files = tuple(parse_patch(given, event.cwd or event.root).files)
    event.awaits = PERMISSION if event.kind == kinds.ASKING else ""


def _read_turn(event: HookEvent, payload: dict[str, Any]) -> None:
    event.source, event.trigger = system_text(payload, "source"), system_text(payload, "trigger")
    event.end_reason = system_text(payload, "reason")
    event.prompt, event.prompt_id = text_of(payload, "prompt"), name_of(payload, "turn_id")
    event.from_person = event.kind == kinds.PROMPT and not event.agent_id
    event.last_message = system_text(payload, "last_assistant_message")
    if event.kind == kinds.SESSION_START and event.source != "compact":
        event.host_pid = _host_pid()
    if event.kind == kinds.TURN_END:  # no payload tells of plan mode
        turn = next(latest_payloads(event.transcript, '"collaboration_mode_kind"'), {})
        event.planning = turn.get("collaboration_mode_kind") == "plan"


def _host_pid() -> int:
    """Nothing names it to a hook. It may be the daemon, which serves several sessions."""
    import psutil

    try:
        parents = psutil.Process().parents()[:_MOST_SHELLS]
        return next((parent.pid for parent in parents if parent.name().startswith(NAME)), 0)
    except psutil.Error:
        return 0


def finished_call(event: HookEvent, now: float) -> list[Event]:
    from plateau_bridge.hosts.codex.calls import with_own_ids

    return with_own_ids(_call_events(event, now))


def _call_events(event: HookEvent, now: float) -> list[Event]:
    """Nothing for a call that the log will tell better, when it is next read."""
    from plateau_bridge.hosts.codex import calls
    from plateau_bridge.hosts.codex.patches import parse_patch
    from plateau_bridge.model.events import origin_of

    origin, call_id = origin_of(event), event.call_id or f"hook-{os.urandom(12).hex()}"
    given, response = object_of(event.payload, "tool_input"), event.payload.get("tool_response")
    log = system_text(event.payload, "transcript_path")
    if event.tool in (calls.SHELL, calls.PATCH):
        # Only the log has the exit code: in the payload, a failure looks like a success.
        for record in latest_payloads(log, f'"id":{json.dumps(call_id)}'):
            if (item := object_of(record, "item")).get("id") == call_id:
                return [calls.item_call(origin, now, call_id, item)]
    is_better_logged = event.tool == calls.SHELL or call_id.startswith(_SCRIPTED)
    if is_better_logged and os.path.isfile(log):
        return []
    if event.tool == calls.SHELL:
        output = calls.content_text(response)
        return [calls.command_call(origin, now, call_id, event.shell_command, output, None)]
    if event.tool == calls.PATCH:
        patch = parse_patch(system_text(given, "command"), event.cwd or event.root)
        return [calls.patch_call(origin, now, call_id, patch)]
    return calls.tool_events(origin, now, call_id, event.tool, given, response)


def format_reply(event: HookEvent, reply: HookReply) -> str:
    """One key that the event's schema lacks would void the whole answer."""
    kind, context = event.kind, reply.context
    output: dict[str, object] = {}
    if reply.message and kind != kinds.SESSION_END:
        output["systemMessage"] = reply.message
    specific = {"additionalContext": context} if context and kind in _TAKES_CONTEXT else {}
    if reply.refusal and kind == kinds.BEFORE_CALL:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif reply.refusal and kind == kinds.TURN_END:
        output |= {"decision": "block", "reason": reply.refusal}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    return json.dumps(output, ensure_ascii=False) if output else ""


def output_size(text: str) -> int:
    """Codex cuts the middle out of anything over 10,000 bytes."""
    return len(text.encode("utf-8", "replace"))
