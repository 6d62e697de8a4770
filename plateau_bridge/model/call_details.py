"""A call's kind, and its result in a few words, under any host. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.model.events import EDIT, SEARCH, TEST, Call
from plateau_core.text import counted

NO_RESULT = "ended without a result"
IN_BACKGROUND = "left running in the background"


def describe_file(call: Call, kind: str, path: str) -> None:
    """A read or an edit. Its `output`, `written` and `failed` are already set."""
    call.kind = kind
    if path := path.replace("\0", ""):
        call.target = os.path.join(call.cwd, path)
        call.files = (call.target,)
    if kind == EDIT:
        call.detail = f"wrote {line_count(call.written)}" if call.written else ""
    elif call.output and not call.failed:
        call.detail = line_count(call.output)


def describe_shell(
    call: Call, *, is_finished: bool = True, is_test: bool = False, has_status: bool = True
) -> None:
    """Its `command`, `output` and `failed` are already set. `is_test` is the host's own word."""
    from plateau_bridge.model.command_purpose import describe_command
    from plateau_bridge.model.outcomes import tally_line

    call.target = call.command or call.tool
    describe_command(call, is_finished=is_finished, has_status=has_status)
    if is_test:
        call.kind = TEST
    if call.kind == TEST:
        call.detail = tally_line(call.output)
    elif call.kind == SEARCH:
        call.detail = match_count(call.output)
    elif call.kind == EDIT:
        call.written = call.command.partition("\n")[2] if "<<" in call.command else ""
    elif call.output:
        call.detail = line_count(call.output)


def describe_failure(call: Call) -> None:
    """A tool states its error first, and may go on to quote the agent's own text."""
    from plateau_bridge.model.outcomes import error_line

    text = call.output if call.command else call.output.strip().partition("\n")[0]
    status = f"Exit code {call.exit_status}" if call.exit_status else "failed"
    call.detail = error_line(text) or status


def line_count(text: str) -> str:
    return counted(text.rstrip("\n").count("\n") + 1, "line")


def match_count(output: str) -> str:
    nothing = not output.strip() or output.startswith(("No files found", "No matches found"))
    return "no match" if nothing else line_count(output)
