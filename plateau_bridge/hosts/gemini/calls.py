"""A finished tool call as events: what its arguments and its result mean. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.hosts.gemini.messages import (
    DELEGATORS,
    EDITORS,
    SHELL,
    folder_of,
    likeness,
    path_in,
    without_context,
)
from plateau_bridge.model.call_details import (
    IN_BACKGROUND,
    NO_RESULT,
    describe_failure,
    describe_file,
    describe_shell,
    line_count,
    match_count,
)
from plateau_bridge.model.events import AGENT, EDIT, READ, SEARCH, Call, Origin, Todo, TodoChange
from plateau_core.loose import objects_in, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CANCELLED = "[Operation Cancelled]"
_GREPS = ("grep_search", "search_file_content")
_SUBJECTS = ("url", "query", "title", "name", "fact", "file_path", "plan_filename", "prompt")
# How the result begins of a call that the host did not let run, or finish.
_STOPPED = (
    *(NO_RESULT, CANCELLED, "Tool execution blocked", "Tool execution denied", "User denied"),
    *("Tool execution for ", "Command was cancelled", "Command was automatically cancelled"),
    *("Command rejected", "Agent execution stopped", "Command injection detected"),
)
_IN_BACKGROUND = ("Command moved to background", "Command is running in background")
# The last lines of a command's result, from the end. Newer releases leave out the empty ones.
_TRAILERS = ("Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: ")
_NONE = "(none)"
_UNTRUSTED = "<untrusted_context>\n", "\n</untrusted_context>"
_CUT_FILE = "--- FILE CONTENT (truncated) ---\n"
_MAX_FILES = 12


def describe_call(
    origin: Origin,
    time: float,
    call_id: str,
    tool: str,
    arguments: dict[str, Any],
    result: str,
    failed: bool,
    shown: object = None,
) -> Call:
    """`result` is what the model was told, and `shown` what the person was."""
    call = Call(origin, time, call_id, tool)
    call.likeness = likeness(origin.session, tool, arguments)
    call.output, call.description = _unwrapped(result), text_of(arguments, "description")
    call.was_stopped = (failed or tool == SHELL) and call.output.startswith(_STOPPED)
    call.failed = failed or call.was_stopped
    if tool == SHELL:
        _describe_command(call, arguments, shown)
    elif tool in EDITORS:
        call.written = text_of(arguments, "new_string", "content")
        call.replaced = text_of(arguments, "old_string")
        call.description = text_of(arguments, "instruction")
        describe_file(call, EDIT, path_in(arguments))
    elif tool == "read_file":
        if call.output.lstrip().startswith("IMPORTANT: The file content has been truncated"):
            call.output = call.output.partition(_CUT_FILE)[2]
        describe_file(call, READ, path_in(arguments))
    elif tool == "read_many_files":
        _describe_many_reads(call)
    elif tool in (*_GREPS, "glob", "list_directory"):
        _describe_search(call, arguments)
    elif tool in DELEGATORS:
        task = text_of(arguments, "prompt", "objective", "request").strip().partition("\n")[0]
        call.kind, call.target = AGENT, task or text_of(arguments, "agent_name") or tool
    else:
        _describe_other(call, arguments)
    if call.failed:
        describe_failure(call)
    return call


def _unwrapped(result: str) -> str:
    text = without_context(result)
    opening, closing = _UNTRUSTED
    return text.removesuffix(closing).replace(opening, "", 1) if text.endswith(closing) else text


def _describe_command(call: Call, arguments: dict[str, Any], shown: object) -> None:
    call.command = text_of(arguments, "command")
    is_left_running = call.output.startswith(_IN_BACKGROUND)
    is_finished = bool(call.output) and not (call.was_stopped or is_left_running)
    if is_finished:
        _read_status(call, shown if isinstance(shown, str) else "")
    session_folder, call.cwd = call.cwd, folder_of(call.cwd, SHELL, arguments)
    describe_shell(call, is_finished=is_finished)
    call.cwd = session_folder
    if is_left_running:
        call.detail = IN_BACKGROUND


def _read_status(call: Call, shown: str) -> None:
    """A command that fails is a tool call that succeeded: only a line near the end tells."""
    text = call.output.rstrip("\n")
    stated: dict[str, str] = {}
    own_last_line = shown.rstrip("\n").rpartition("\n")[2]
    for label in _TRAILERS:
        before, _, line = text.rpartition("\n")
        # The command may itself have printed such a line, and then the person was shown it.
        is_output = stated and line == own_last_line and not before.rstrip("\n").endswith(line)
        if line.startswith(label) and not is_output:
            text, stated[label] = before, line.removeprefix(label).strip()
    status, signal = stated.get("Exit Code: ", ""), stated.get("Signal: ", _NONE)
    was_killed = signal not in (_NONE, "0")
    if status.lstrip("-").isdecimal() and len(status) < 12:
        call.exit_status = int(status)
    elif not (call.failed or was_killed) and (stated or text.startswith("Output: ")):
        call.exit_status = 0
    call.failed = call.failed or was_killed or bool(call.exit_status)
    error = stated.get("Error: ", _NONE)
    call.output = "\n".join(filter(None, (_output_in(text), f"Error: {error}" * (error != _NONE))))


def _output_in(text: str) -> str:
    if text.startswith("Command: "):  # as releases of 2025 begin it
        text = text.partition("\nDirectory: ")[2].partition("\n")[2] or text
    if text.startswith("Stdout: "):
        streams = text.removeprefix("Stdout: ").split("\nStderr: ", 1)
    else:
        streams = [text.removeprefix("Output: ")]
    return "\n".join(stream for stream in streams if stream != "(empty)")


def _describe_many_reads(call: Call) -> None:
    headings = (line for line in call.output.split("\n") if line.startswith("--- "))
    names = [line[4:-4] for line in headings if line.endswith(" ---") and "End of " not in line]
    paths = [os.path.join(call.cwd, name) for name in names[:_MAX_FILES] if "\0" not in name]
    call.kind, call.files = READ, tuple(paths)
    call.target = paths[0] if paths else call.tool
    call.detail = line_count(call.output) if call.output else ""


def _describe_search(call: Call, arguments: dict[str, Any]) -> None:
    """Its output becomes what grep or find would print."""
    call.within, pattern = text_of(arguments, "dir_path", "path"), text_of(arguments, "pattern")
    call.kind, call.target = SEARCH, pattern or call.within or call.tool
    call.pattern, call.glob = (pattern, "") if call.tool in _GREPS else ("", pattern)
    heading, *lines = call.output.split("\n")
    if call.failed:
        return
    if call.tool in _GREPS:
        call.output = "\n".join(_hits(lines, call.within)) or "\n".join(lines)
    elif heading.startswith("Directory listing for "):
        names = (line.removeprefix("[DIR] ").rpartition(" (")[0] or line for line in lines if line)
        paths = (os.path.join(call.within, name.removeprefix("[DIR] ")) for name in names)
        call.output = "\n".join(map(os.path.normpath, paths))
    elif heading.startswith("Found "):
        call.output = "\n".join(lines)
    call.detail = match_count(call.output)


def _hits(lines: list[str], within: str) -> list[str]:
    hits, file = [], ""
    for line in lines:
        if line.startswith("File: "):
            name = line.removeprefix("File: ")
            is_the_file = os.path.basename(within) == name or name == "."
            file = within if is_the_file else os.path.normpath(os.path.join(within, name))
        elif (number := line.partition(": ")[0])[1:].isdecimal() and number[0] == "L":
            hits.append(f"{file}:{number[1:]}:{line[len(number) + 2 :]}")
    return hits


def _describe_other(call: Call, arguments: dict[str, Any]) -> None:
    if call.tool == "ask_user":
        call.question = next(iter(questions_in(arguments)), "")
    elif call.tool == "exit_plan_mode":
        call.question = "Go ahead with the plan?"
    elif call.tool == "write_todos" and isinstance(arguments.get("todos"), list):
        items = [
            Todo(f"todo {position}", text_of(todo, "description"), _todo_status(todo))
            for position, todo in enumerate(objects_in(arguments["todos"]))
            if todo.get("status") != "cancelled"
        ]
        call.todos = TodoChange(TodoChange.REPLACE, items)
    call.target = text_of(arguments, *_SUBJECTS) or call.question or call.tool


def _todo_status(todo: dict[str, Any]) -> str:
    status = text_of(todo, "status")
    return status if status in ("in_progress", "completed") else "pending"


def questions_in(arguments: dict[str, Any]) -> list[str]:
    return [text_of(each, "question") for each in objects_in(arguments.get("questions"))]
