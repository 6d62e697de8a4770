"""The words in Gemini CLI's messages, less what the host wraps them in. On the hook path."""

from __future__ import annotations

import os

from plateau_core.loose import objects_in, system_text, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SHELL = "run_shell_command"
EDITORS = ("replace", "write_file")
DELEGATORS = ("invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist")
# The host sends a refused stop back as if the person had typed it, so ours say who speaks.
OUR_REFUSAL = "[From Plateau's stop hook, not from the user]\n"
OPENING, SNAPSHOT = "<session_context>", "<state_snapshot>"
_CONTEXT, _CONTEXT_END = "<hook_context>", "</hook_context>"
_ATTACHMENTS = "--- Content from referenced "
_HOSTS_OWN = (
    *(OPENING, "This is the Gemini CLI. We are setting up", "System: "),
    *("Here is the user's editor context", "Here is a summary of changes in the user's editor"),
    *("I ran the following shell command", "<system_note>", "[System", "Please continue.\0"),
)


def parts_of(content: object) -> list[dict[str, Any]]:
    """Content is a text, one part, or a list of either."""
    items = content if isinstance(content, list) else [content]
    return objects_in([{"text": item} if isinstance(item, str) else item for item in items])


def words_in(content: object) -> str:
    """Thinking is never looked at."""
    return "".join(text_of(part, "text") for part in parts_of(content) if not part.get("thought"))


def without_context(text: str) -> str:
    """Less what hooks put before or after it. The host escapes `<` in that, so it never nests."""
    if text.startswith(_CONTEXT) and _CONTEXT_END in text:
        text = text.partition(_CONTEXT_END)[2].lstrip("\n")
    if text.endswith(_CONTEXT_END) and _CONTEXT in text:
        text = text.rpartition(_CONTEXT)[0].rstrip("\n")
    return text


def has_start_context(text: str) -> bool:
    """Only a run without a terminal puts a start hook's context in front of its prompt."""
    return text.startswith(_CONTEXT) and f"{_CONTEXT_END}\n\n" in text


def prompt_in(text: str) -> str:
    """Without the files that `@path` brought in. Nothing if the host itself is speaking."""
    text = without_context(text).partition(_ATTACHMENTS)[0].strip()
    if text.startswith("User steering update:"):  # typed while the agent worked
        return text.partition("<user_input>")[2].rpartition("</user_input>")[0].strip()
    return "" if f"{text}\0".startswith(_HOSTS_OWN) else text


def summary_in(message: dict[str, Any]) -> str:
    """What a compression kept, if this is its mark: a message of the user's that nobody typed."""
    if message.get("type") != "user" or "displayContent" in message:
        return ""
    text = words_in(message.get("content"))
    is_whole = text.rstrip("` \n").endswith("</state_snapshot>") or text.startswith(SNAPSHOT)
    return text.rpartition(SNAPSHOT)[2] if is_whole and SNAPSHOT in text else ""


def path_in(arguments: dict[str, Any]) -> str:
    return system_text(arguments, "file_path", "absolute_path")


def folder_of(cwd: str, tool: str, arguments: dict[str, Any]) -> str:
    """Where a call runs: a command may name a folder of its own."""
    given = system_text(arguments, "dir_path", "directory") if tool == SHELL else ""
    return os.path.normpath(os.path.join(cwd, given)) if given else cwd


def likeness(session: str, tool: str, arguments: dict[str, Any]) -> str:
    """Hooks get no call's id. This is the same in both of a call's hooks, and in the log."""
    from zlib import crc32

    keys = ("command", "pattern", "dir_path", "start_line", "instruction", "query", "prompt")
    # A hook may be given the path as the host resolved it.
    about = ascii([*map(arguments.get, keys), os.path.basename(path_in(arguments))])
    return f"{session}:{tool}:{crc32(about.encode()):08x}"
