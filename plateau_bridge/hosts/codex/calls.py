"""A finished tool call as events, from a hook or from any layout of the log. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts.codex.patches import path_in, recorded_patch
from plateau_bridge.model.call_details import describe_failure, describe_file, describe_shell
from plateau_bridge.model.events import (
    AGENT,
    EDIT,
    READ,
    SEARCH,
    Answer,
    Call,
    Event,
    Origin,
    Spawn,
    Todo,
    TodoChange,
)
from plateau_core.loose import (
    as_list,
    as_text,
    json_object,
    name_of,
    object_of,
    objects_in,
    text_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from plateau_bridge.model.patches import PatchContents

# As hooks name them.
SHELL, PATCH, PLAN, QUESTION = "Bash", "apply_patch", "update_plan", "request_user_input"
DEFAULT_ROLE = "default"  # of a subagent
_UNIQUE_ID_CHARS = 20
_SHELL_FLAGS = ("-c", "-lc", "-command", "/c")
_SUBJECTS = ("query", "url", "task_name", "path", "uri", "target", "message")
_MAX_ANSWERS = 8


def command_call(
    origin: Origin, time: float, call_id: str, command: str, output: str, status: int | None
) -> Call:
    """With no `status`, only the output tells how its checks went."""
    call = Call(origin, time, call_id, SHELL)
    call.command, call.output, call.exit_status = command, output.replace("\r\n", "\n"), status
    call.failed = bool(status)
    has_status = status is not None
    describe_shell(call, is_finished=has_status or bool(output.strip()), has_status=has_status)
    # A search that finds nothing exits with 1.
    if call.kind == SEARCH and status == 1 and not output.strip():
        call.failed = False
    if call.failed:
        describe_failure(call)
    return call


def unended_call(
    origin: Origin, time: float, call_id: str, command: str, output: str, failed: bool = True
) -> Call:
    """A command that was refused, cut short or left running: its checks get no outcome."""
    call = Call(origin, time, call_id, SHELL)
    call.command, call.output, call.failed, call.was_stopped = command, output, failed, failed
    describe_shell(call, is_finished=False)
    call.detail = output.strip().partition("\n")[0]
    return call


def patch_call(
    origin: Origin, time: float, call_id: str, patch: PatchContents, error: str = ""
) -> Call:
    call = Call(origin, time, call_id, PATCH)
    call.written, call.replaced = patch.written, patch.replaced
    call.output, call.failed = error, bool(error)
    describe_file(call, EDIT, patch.files[0] if patch.files else "")
    call.files = tuple(patch.files)
    if error:
        describe_failure(call)
        call.was_stopped = "verification failed" not in error
    return call


def item_call(origin: Origin, time: float, call_id: str, item: dict[str, Any]) -> Call:
    """From the log's record of a command or an edit that has ended."""
    if "changes" in item:
        has_failed = item.get("status") in ("failed", "declined") or item.get("success") is False
        error = text_of(item, "stderr", "stdout", "status") or "failed"
        patch = recorded_patch(object_of(item, "changes"), origin.cwd)
        return patch_call(origin, time, call_id, patch, error if has_failed else "")
    origin = moved_to(origin, text_of(item, "cwd"))
    command, status = command_text(item.get("command")), item.get("exit_code")
    output = text_of(item, "aggregated_output") or text_of(item, "stdout") + text_of(item, "stderr")
    if item.get("status") == "declined" or type(status) is not int or status < 0:
        return unended_call(origin, time, call_id, command, output)
    return command_call(origin, time, call_id, command, output, status)


def moved_to(origin: Origin, folder: str) -> Origin:
    cwd = path_in(origin.cwd, folder)
    return Origin(origin.session, origin.source, cwd, origin.agent_id, origin.agent_type)


def command_text(given: object) -> str:
    """What the model wrote, without the shell that Codex wraps it in."""
    words = [text_of({"": word}, "") for word in as_list(given)]
    if not words:
        return text_of({"": given}, "")
    is_shell = os.path.basename(words[0]).lower().removesuffix(".exe").endswith(("sh", "shell"))
    if is_shell and len(words) > 2 and words[-2].lower() in _SHELL_FLAGS:
        return words[-1]
    import shlex

    return shlex.join(words)


def tool_events(
    origin: Origin, time: float, call_id: str, tool: str, given: dict[str, Any], response: object
) -> list[Event]:
    """The `Call` of any tool but the shell and the patch, then whatever else it tells."""
    call = Call(origin, time, call_id, tool)
    fields = response if isinstance(response, dict) else json_object(as_text(response))
    call.output = content_text(fields.get("content")) or content_text(response)
    call.failed = fields.get("isError") is True
    call.target = text_of(given, *_SUBJECTS).strip().partition("\n")[0] or tool
    events: list[Event] = [call]
    if tool == PLAN:
        call.todos = _todos(given)
    elif tool == "view_image":
        describe_file(call, READ, text_of(given, "path"))
    elif tool.endswith("spawn_agent"):
        call.kind = AGENT
        if child := name_of(fields, "agent_id"):
            role = name_of(given, "agent_type") or DEFAULT_ROLE
            events.append(Spawn(origin, time, call_id, child, role))
    elif tool == QUESTION and (questions := objects_in(given.get("questions"))[:_MAX_ANSWERS]):
        call.target = call.question = text_of(questions[0], "question")
        for each in questions:
            chosen = object_of(object_of(fields, "answers"), text_of(each, "id")).get("answers")
            if answer := content_text(chosen):
                events.append(Answer(origin, time, text_of(each, "question"), answer))
    if call.failed:
        describe_failure(call)
    return events


def _todos(given: dict[str, Any]) -> TodoChange | None:
    items = [
        Todo(f"todo {position}", text_of(step, "step"), text_of(step, "status"))
        for position, step in enumerate(objects_in(given.get("plan")))
    ]
    return TodoChange(TodoChange.REPLACE, items) if items else None


def content_text(content: object) -> str:
    """Of a text, or a list of texts or of blocks."""
    parts = content if isinstance(content, list) else [content]
    texts = (text_of(part if isinstance(part, dict) else {"text": part}, "text") for part in parts)
    return "\n".join(filter(None, texts))


def with_own_ids(events: list[Event]) -> list[Event]:
    """A gateway may number every thread's calls from 0, which would look like a fork's copies."""
    for event in events:
        if isinstance(event, (Call, Spawn)) and len(event.call_id) < _UNIQUE_ID_CHARS:
            event.call_id = f"{event.call_id}@{event.agent_id or event.session}"
    return events
