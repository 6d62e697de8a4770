"""Calls and results as the model wrote and saw them, for when the log has no better record."""

from __future__ import annotations

import json
import re

from plateau_bridge.hosts.codex.calls import PATCH, PLAN, SHELL, command_text
from plateau_bridge.hosts.codex.patches import BEGIN
from plateau_core.loose import json_object, name_of, object_of, objects_in, text_of
from plateau_core.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

POLL = "write_stdin"
_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_MOST_SCRIPT_CHARS, _MOST_CALLS = 400_000, 64
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
# A script's strings, each with the key that it is given to, its numbers, and its calls of tools.
_TOKENS = re.compile(
    rf"""\btools\.(?P<tool>\w+)\(|(?:["']?\b(?P<key>\w{{1,40}})["']?\s?:\s{{0,80}})?"""
    rf"(?:(?P<text>{_STRING})|(?<![\w.])(?P<number>\d{{1,12}}))",
    re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_HEADINGS = ("Exit code: ", "Chunk ID: ", "Wall time", "Script ", "Process ", "Command: ")
_STATUS = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,12})$", re.MULTILINE)
_RUNNING = re.compile(r"running with (?:session|cell) ID (\w{1,40})")
_REFUSALS = re.compile(
    r"(?i)(?:(?:Wall time[^\n]{0,40}\n)?aborted|Command blocked by"
    r"|apply_patch verification failed|failed in sandbox"
    r"|execution error|failed to parse function|\w+ failed[: ]|[^\n]{0,80}\brejected\b)"
)


class Invocation:
    """One call of a tool, by the name that hooks give it."""

    def __init__(self, tool: str, given: dict[str, Any]) -> None:
        self.tool, self.given = SHELL if tool in _SHELLS else tool, given
        self.command = command_text(given.get("cmd") or given.get("command"))
        self.folder = text_of(given, "workdir", "working_directory")
        self.patch = text_of(given, "input")
        self.process = str(given.get("session_id") or given.get("cell_id") or "")[:40]
        if tool == "wait" and "cell_id" in given:
            self.tool = POLL
        elif self.tool == SHELL and BEGIN in self.command:
            self._unwrap_patch()

    def _unwrap_patch(self) -> None:
        """Codex applies it by itself when it is all that the shell is given."""
        if re.match(r"\s*apply_?patch\b", self.command):
            words = self.given.get("command")
            text = str(words[-1]) if isinstance(words, list) else self.command
            self.tool, self.patch = PATCH, text


def invocations(payload: dict[str, Any]) -> list[Invocation]:
    """What a `response_item` calls: one tool, or all that a script names."""
    tool, namespace = name_of(payload, "name"), name_of(payload, "namespace")
    if payload.get("type") == "local_shell_call":
        return [Invocation("shell", object_of(payload, "action"))]
    if is_script(payload):
        return _scripted(text_of(payload, "input"))
    if namespace.startswith("mcp__"):
        tool = f"{namespace.rstrip('_')}__{tool}"
    given = json_object(text_of(payload, "arguments").strip()) or object_of(payload, "arguments")
    return [Invocation(tool, given or {"input": payload.get("input")})]


def is_script(payload: dict[str, Any]) -> bool:
    return payload.get("type") == "custom_tool_call" and payload.get("name") == "exec"


def _scripted(script: str) -> list[Invocation]:
    """Only arguments that are written out: the JavaScript is never run."""
    found: list[tuple[str, dict[str, Any]]] = []
    patches = []
    for token in _TOKENS.finditer(script[:_MOST_SCRIPT_CHARS]):
        value, key = _unquoted(token["text"]) if token["text"] else token["number"], token["key"]
        if token["tool"]:
            found.append((token["tool"], {}))
        elif not key and value.lstrip().startswith(BEGIN):
            patches.append(value)
        elif key and found and found[-1][0] == PLAN:
            steps = found[-1][1].setdefault("plan", [])
            if key in ("step", "status"):
                steps += [{}] if not steps or key in steps[-1] else []
                steps[-1][key] = value
        elif key and found:
            found[-1][1].setdefault(key, value)
    for given, patch in zip(
        (given for tool, given in found if tool == PATCH), patches, strict=False
    ):
        given["input"] = patch
    return [Invocation(tool, given) for tool, given in found[:_MOST_CALLS]]


def _unquoted(literal: str) -> str:
    try:
        return encodable(json.loads(literal, strict=False))
    except ValueError:
        return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), literal[1:-1])


class ToolOutput:
    """What a call gave back, less the heading that Codex puts on it."""

    def __init__(self, text: str, is_refusal: bool = False) -> None:
        self.text = text
        self.status: int | None = None
        self.process = ""  # by which the model polls a command that is still running
        self.is_refusal = is_refusal  # the call did not run, or did not finish
        fields = json_object(text)
        heading, has_heading, rest = text.partition("\nOutput:")
        if isinstance(fields.get("output"), str):
            status = {**fields, **object_of(fields, "metadata")}.get("exit_code")
            self.text = text_of(fields, "output")
            self.status = status if type(status) is int else None
            self.process = str(fields.get("session_id") or "") if self.status is None else ""
        elif has_heading and text.startswith(_HEADINGS):
            self.text = rest.removeprefix("\n")
            self.status = int(found[1]) if (found := _STATUS.search(heading)) else None
            self.process = found[1] if (found := _RUNNING.search(heading)) else ""
            self.is_refusal = heading.startswith("Script terminated")


def outputs_of(output: object) -> tuple[list[ToolOutput], str]:
    """Each thing that a call gave back or a script printed, and the error that ended a script."""
    parts = [text_of(part, "text") for part in objects_in(output)]
    whole = text_of(output, "content") if isinstance(output, dict) else text_of({"": output}, "")
    heading, *printed = parts or [whole]
    if not heading.startswith("Script "):
        text = "\n".join(filter(None, parts)) or whole
        is_refusal = not text.startswith("{") and bool(_REFUSALS.match(text))
        return [ToolOutput(text, is_refusal)], ""
    top = ToolOutput(heading)
    if top.process or top.is_refusal:
        top.text += "\n".join(printed)
        return [top], ""
    printed = [top.text, *printed] if top.text else printed
    error = printed.pop() if heading.startswith("Script failed") and printed else ""
    return [ToolOutput(each) for each in printed], error.rpartition("Script error:")[2].strip()
