"""A finished tool call as events: what its tool's input and response mean. On the hook path."""

from __future__ import annotations

from plateau_bridge.model.call_details import (
    IN_BACKGROUND,
    describe_file,
    describe_shell,
    match_count,
)
from plateau_bridge.model.call_details import NO_RESULT as NO_RESULT
from plateau_bridge.model.events import (
    AGENT,
    EDIT,
    READ,
    SEARCH,
    Call,
    Event,
    Origin,
    PlanAccepted,
    Spawn,
    Todo,
    TodoChange,
)
from plateau_core.loose import count_of, name_of, object_of, objects_in, text_of
from plateau_core.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FILE_TOOLS = {
    **dict.fromkeys(("Read", "NotebookRead"), READ),
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), EDIT),
}
_SHELLS = ("Bash", "PowerShell")
# How the host begins and ends the error of a call that it did not let run, or finish.
_INTERRUPTED = "[Request interrupted"
_STOPPED = (
    *(NO_RESULT, _INTERRUPTED, "<tool_use_error>", "PreToolUse:", "Hook PreToolUse:"),
    *("The user doesn't want", "User rejected", "Permission to use", "Permission for this"),
    *("Claude requested permissions", "This Bash command contains"),
)
_NOT_ALLOWED = ("requires approval", "requires approval.")
_SUBJECTS = ("url", "query", "skill", "subject", "file_path", "path", "command", "description")


def call_events(
    origin: Origin,
    time: float,
    call_id: str,
    tool: str,
    tool_input: dict[str, Any],
    response: object,
    failed: bool = False,
    shown: str = "",
) -> list[Event]:
    """The `Call`, then whatever else it tells us.

    `response` is the tool's structured response, or the error's text. `shown` is what the model
    saw, for the transcripts that hold nothing else.
    """
    fields = response if isinstance(response, dict) else {}
    call = Call(origin, time, call_id, tool)
    _read_input(call, tool_input)
    call.output = _output(fields) or content_text(response) or shown
    call.failed = failed or fields.get("success") is False or fields.get("isError") is True
    call.description = text_of(tool_input, "description")
    events: list[Event] = [call]
    if tool in _FILE_TOOLS:
        _describe_file(call, tool_input, numbered=not object_of(fields, "file"))
    elif tool in _SHELLS:
        _describe_command(call, fields)
    elif tool in ("Grep", "Glob"):
        call.kind, call.target = SEARCH, text_of(tool_input, "pattern") or tool
        call.detail = match_count(call.output)
    elif tool in ("Agent", "Task"):
        child_type = name_of(fields, "agentType") or name_of(tool_input, "subagent_type")
        call.kind, call.target = AGENT, call.description or child_type or tool
        if child := name_of(fields, "agentId"):
            events.append(Spawn(origin, time, call_id, child, child_type or "general-purpose"))
    else:
        plan = text_of(fields, "plan") or call.plan
        call.target = _subject(tool_input, plan) or tool
        call.question = _question(tool_input) if tool == "AskUserQuestion" else ""
        if tool == "ExitPlanMode" and not plan:
            call.question = "Go ahead with the plan?"
        call.todos = _todo_change(call, tool_input)
        if tool == "ExitPlanMode" and plan and not call.failed and not origin.agent_id:
            events.append(PlanAccepted(origin, time, plan))
    if call.failed:
        call.detail = _failure(call)
        call.was_stopped = fields.get("interrupted") is True or _was_stopped(call.output)
    return events


def blocks_of(content: object) -> list[dict[str, Any]]:
    """A message's content as blocks; bare text is one block."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else objects_in(content)


def content_text(content: object) -> str:
    if isinstance(content, str):
        return encodable(content)
    return "\n".join(text for block in objects_in(content) if (text := text_of(block, "text")))


def _read_input(call: Call, tool_input: dict[str, Any]) -> None:
    call.command, call.plan = text_of(tool_input, "command"), text_of(tool_input, "plan")
    call.within, pattern = text_of(tool_input, "path"), text_of(tool_input, "pattern")
    call.glob, call.pattern = (pattern, "") if call.tool == "Glob" else ("", pattern)
    olds = (text_of(part, "old_string") for part in _edits(tool_input))
    call.replaced = "\n".join(filter(None, olds))


def _edits(tool_input: dict[str, Any]) -> list[dict[str, Any]]:
    return [tool_input, *objects_in(tool_input.get("edits"))]


def _todo_change(call: Call, given: dict[str, Any]) -> TodoChange | None:
    if call.tool == "TodoWrite" and isinstance(given.get("todos"), list):
        items = [
            Todo(f"todo {position}", text_of(todo, "content"), text_of(todo, "status"))
            for position, todo in enumerate(objects_in(given["todos"]))
        ]
        return TodoChange(TodoChange.REPLACE, items)
    if call.tool == "TaskCreate":
        import re

        number = re.search(r"\d{1,9}", call.output[:80])
        item = Todo(number[0] if number else "", text_of(given, "subject"), "pending")
        return TodoChange(TodoChange.ADD, [item])
    if call.tool == "TaskUpdate":
        key = text_of(given, "taskId") or str(count_of(given, "taskId"))
        item = Todo(key, text_of(given, "subject"), text_of(given, "status"))
        return TodoChange(TodoChange.UPDATE, [item])
    return None


def _subject(tool_input: dict[str, Any], plan: str) -> str:
    """What a call is about: a named thing, the first question asked, or a plan's title."""
    title = plan.lstrip("# \t\r\n").partition("\n")[0].strip()
    return text_of(tool_input, *_SUBJECTS) or _question(tool_input) or title


def _question(tool_input: dict[str, Any]) -> str:
    questions = (text_of(each, "question") for each in objects_in(tool_input.get("questions")))
    return next(questions, "")


def _output(fields: dict[str, Any]) -> str:
    text = (
        text_of(object_of(fields, "file"), "content")
        or text_of(fields, "stdout", "output", "result")
        or content_text(fields.get("content"))
    )
    if not text and isinstance(names := fields.get("filenames"), list):
        text = "\n".join(name for name in names if isinstance(name, str))
    return "\n".join(filter(None, (text, text_of(fields, "stderr"))))


def _describe_file(call: Call, tool_input: dict[str, Any], numbered: bool) -> None:
    kind = _FILE_TOOLS[call.tool]
    if kind == EDIT:
        texts = (
            text_of(part, "new_string", "content", "new_source") for part in _edits(tool_input)
        )
        call.written = "\n".join(filter(None, texts))
    elif numbered and not call.failed:
        call.output = "\n".join(map(_unnumbered, call.output.split("\n")))
    describe_file(call, kind, text_of(tool_input, "file_path", "notebook_path"))


def _unnumbered(line: str) -> str:
    for mark in ("→", "\t"):
        number, found, rest = line.partition(mark)
        if found and number.strip().isdecimal():
            return rest
    return line


def _describe_command(call: Call, fields: dict[str, Any]) -> None:
    status = count_of(fields, "exitCode") or count_of(fields, "exit_code")
    call.exit_status = status or _stated_status(call, fields)
    is_stopped = fields.get("interrupted") is True or (call.failed and _was_stopped(call.output))
    call.failed = call.failed or is_stopped or bool(status or fields.get("hiddenRunFailure"))
    is_finished = not is_stopped and not fields.get("backgroundTaskId")
    describe_shell(call, is_finished=is_finished, is_test=fields.get("hiddenRunFailure") == "tests")
    if fields.get("backgroundTaskId"):
        call.detail = IN_BACKGROUND


def _stated_status(call: Call, fields: dict[str, Any]) -> int | None:
    """A failure states its status in its first line, and a plain success states none."""
    if call.failed:
        number = (
            call.output[:30].removeprefix("Error: ").partition("\n")[0].partition("Exit code ")[2]
        )
        return int(number) if number.isdecimal() else None
    unsure = ("backgroundTaskId", "interrupted", "returnCodeInterpretation")
    return 0 if fields and not any(fields.get(key) for key in unsure) else None


def _was_stopped(error: str) -> bool:
    status, _, rest = error.removeprefix("Error: ").partition("\n")
    if status.startswith("Exit code "):
        return rest.startswith(_INTERRUPTED)
    return status.startswith(_STOPPED) or status.endswith(_NOT_ALLOWED)


def _failure(call: Call) -> str:
    from plateau_bridge.model.outcomes import error_line

    text = call.output.removeprefix("Error: ").replace("<tool_use_error>", "")
    text = text.replace("</tool_use_error>", "")
    status, _, rest = text.partition("\n")
    if status.startswith("Exit code "):
        return error_line(rest) or status
    # Any other tool states its error first, and may go on to quote the agent's own text.
    return error_line(text if call.tool in _SHELLS else text.strip().partition("\n")[0]) or "failed"
