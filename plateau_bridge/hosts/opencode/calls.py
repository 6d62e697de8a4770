"""A finished tool call as events: what its tool's input and state mean. On the hook path."""

from __future__ import annotations

from plateau_bridge.hosts.opencode.tools import EDITORS, SHELL, files_of, texts_in, working_folder
from plateau_bridge.model import call_details as details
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
from plateau_bridge.model.windows_paths import portable
from plateau_core.loose import as_list, name_of, object_of, objects_in, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SUBJECTS = ("url", "query", "name", "filePath", "path", "command", "description")
# How the error of a call begins if the host or a plugin did not let it run, or finish.
_STOPPED = (
    *(details.NO_RESULT, "Tool execution aborted", "Cancelled", "The user ", "Plateau: "),
    "Model tried to call unavailable tool",
)
_SHELL_NOTES = ("\n\n<shell_metadata>", "\n\n<bash_metadata>")
_CUT_SHORT = ("terminated command after exceeding timeout", "User aborted the command")
_MAX_ANSWERS = 8


def call_events(
    origin: Origin, time: float, call_id: str, tool: str, state: dict[str, Any]
) -> list[Event]:
    """The `Call`, then whatever else it tells us. `state` is that of a tool part."""
    given, metadata = object_of(state, "input"), object_of(state, "metadata")
    call = Call(origin, time, call_id, tool)
    call.failed = state.get("status") == "error" or tool == "invalid"
    call.output = text_of(state, "error").removeprefix("Error: ") or text_of(state, "output")
    # A command that ran is `completed`, whatever its exit status.
    never_ran = tool in (SHELL, "invalid") or call.output.startswith(_STOPPED)
    call.was_stopped = call.failed and never_ran
    call.description = text_of(given, "description")
    events: list[Event] = [call]
    if tool == SHELL:
        _describe_command(call, given, metadata)
    elif tool == "read" or tool in EDITORS:
        _describe_files(call, given)
    elif tool in ("grep", "glob", "list"):
        _describe_search(call, given)
    elif tool == "task":
        child_type = name_of(given, "subagent_type") or "general"
        call.kind, call.target = AGENT, call.description or child_type
        if child := name_of(metadata, "sessionId"):
            events.append(Spawn(origin, time, call_id, child, child_type))
    elif tool == "question":
        events += _questions(call, origin, given, metadata)
    else:
        call.target = text_of(given, *_SUBJECTS) or tool
        call.question = "Go ahead with the plan?" if tool == "plan_exit" else ""
        call.todos = _todos(given) if tool == "todowrite" else None
    if call.failed and not call.detail.startswith("stopped"):
        details.describe_failure(call)
    return events


def _describe_command(call: Call, given: dict[str, Any], metadata: dict[str, Any]) -> None:
    call.command, call.cwd = text_of(given, "command"), portable(working_folder(call.cwd, given))
    notes = ""
    for mark in _SHELL_NOTES:
        if mark in call.output:
            call.output, _, notes = call.output.rpartition(mark)
    call.output = "" if call.output == "(no output)" else call.output
    status = metadata.get("exit")
    call.exit_status = status if type(status) is int and abs(status) < 2**32 else None
    is_cut_short = any(words in notes for words in _CUT_SHORT)
    call.was_stopped = call.was_stopped or is_cut_short
    # One that the person ran with `!` has no status. One that a signal ended has `null`.
    call.failed = call.failed or is_cut_short or ("exit" in metadata and status != 0)
    details.describe_shell(call, is_finished="exit" in metadata and not call.was_stopped)
    if is_cut_short:
        call.detail = "stopped at its time limit" if "timeout" in notes else "stopped by the person"


def _describe_files(call: Call, given: dict[str, Any]) -> None:
    kind, files = READ if call.tool == "read" else EDIT, files_of(call.cwd, given)
    if patch := text_of(given, "patchText"):
        from plateau_bridge.model.patches import read_patch

        changes = read_patch(patch)
        call.written, call.replaced = changes.written, changes.replaced
    elif kind == EDIT:
        edits = [given, *objects_in(given.get("edits"))]
        written = (text_of(edit, "newString", "content") for edit in edits)
        call.written = "\n".join(filter(None, written))
        call.replaced = "\n".join(filter(None, (text_of(edit, "oldString") for edit in edits)))
    elif not call.failed:
        call.output = _file_text(call.output)
    if "<type>directory</type>" in call.output[:4200] and kind == READ:
        call.kind, call.target = SEARCH, text_of(given, "filePath")
        call.within = files[0] if files else ""
        return
    details.describe_file(call, kind, portable(files[0]) if files else "")
    call.files = tuple(map(portable, files))


def _file_text(shown: str) -> str:
    """Lines are numbered `1: ` inside `<content>` or, by older releases, `00001| ` in `<file>`."""
    for tag, mark in (("content", ": "), ("file", "| ")):
        _, found, rest = shown.partition(f"<{tag}>")
        if found:
            lines = (line.partition(mark) for line in rest.partition(f"\n</{tag}>")[0].split("\n"))
            return "\n".join(text for number, _, text in lines if number.isdecimal())
    return shown


def _describe_search(call: Call, given: dict[str, Any]) -> None:
    pattern, call.within = text_of(given, "pattern"), portable(text_of(given, "path"))
    call.kind, call.target = SEARCH, pattern or call.within or call.tool
    if call.tool == "grep":
        call.pattern = pattern
        call.output = call.output if call.failed else _matches(call.output)
    else:
        call.glob = pattern
    call.detail = details.match_count(call.output)


def _matches(shown: str) -> str:
    """`FILE:` with `  Line N: text` under it, as grep's own `FILE:N:text`."""
    file, found = "", []
    for line in shown.split("\n"):
        if line.startswith("  Line "):
            number, _, text = line.removeprefix("  Line ").partition(": ")
            found.append(f"{file}:{number}:{text}")
        elif line.endswith(":"):
            file = portable(line[:-1])
    return "\n".join(found) or shown


def _questions(
    call: Call, origin: Origin, given: dict[str, Any], metadata: dict[str, Any]
) -> list[Event]:
    asked = [text_of(each, "question") for each in objects_in(given.get("questions"))]
    call.target = call.question = next(filter(None, asked), call.tool)
    chosen = (", ".join(texts_in(labels)) for labels in as_list(metadata.get("answers")))
    answers = list(zip(asked, chosen, strict=False))[: 0 if origin.agent_id else _MAX_ANSWERS]
    return [Answer(origin, call.time, question, text) for question, text in answers if text]


def _todos(given: dict[str, Any]) -> TodoChange | None:
    if not isinstance(given.get("todos"), list):
        return None
    items = [
        Todo(f"todo {position}", text_of(todo, "content"), text_of(todo, "status"))
        for position, todo in enumerate(objects_in(given["todos"]))
        if todo.get("status") != "cancelled"
    ]
    return TodoChange(TodoChange.REPLACE, items)
