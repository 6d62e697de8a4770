"""What hooks and the database have in common: tools, prompts and errors. On the hook path."""

from __future__ import annotations

import os

from plateau_core.loose import as_list, count_of, object_of, system_text, text_of
from plateau_core.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SHELL = "bash"
EDITORS = ("edit", "multiedit", "write", "apply_patch", "patch")
_LATEST_TIME = 32_503_680_000_000  # the year 3000, in milliseconds
_RANDOM_CHARS = 16
# Other plugins send these as prompts, though nobody typed them.
_MACHINE_PROMPTS = ("<system-reminder>", "<task ", "[SYSTEM ", "[BACKGROUND TASK")
_LIMIT_WORDS = ("usage limit", "usagelimit", "usage_limit", "quota", "rate limit", "rate_limit")


def milliseconds(value: object) -> int:
    return int(value) if isinstance(value, (int, float)) and 0 < value < _LATEST_TIME else 0


def texts_in(value: object) -> list[str]:
    return [encodable(each) for each in as_list(value) if isinstance(each, str)]


def call_id(given: str, replied_at: int) -> str:
    """Some providers number calls, as `call_0`, afresh in each session or even each reply.

    Those get the time of their reply, which a fork's copy keeps too.
    """
    is_random = any(len(piece) >= _RANDOM_CHARS for piece in given.replace(".", "_").split("_"))
    return f"{given}@{replied_at}" if given and replied_at and not is_random else given


def working_folder(cwd: str, arguments: dict[str, Any]) -> str:
    chosen = system_text(arguments, "workdir")
    return os.path.normpath(os.path.join(cwd, chosen)) if chosen else cwd


def files_of(cwd: str, arguments: dict[str, Any]) -> tuple[str, ...]:
    """Those that a call reads or writes."""
    names = [text_of(arguments, "filePath")]
    if patch := text_of(arguments, "patchText"):
        from plateau_bridge.model.patches import read_patch

        names = read_patch(patch).files
    return tuple(os.path.join(cwd, name.replace("\0", "")) for name in names if name)


def typed_in(parts: list[dict[str, Any]]) -> str:
    """A user message as the person typed it, or nothing if no person did."""
    own = [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
    texts = [text_of(part, "text").strip() for part in own if part.get("type") == "text"]
    if typed := [text for text in texts if text and not text.startswith(_MACHINE_PROMPTS)]:
        return "\n".join(typed)
    commands = (text_of(part, "command") for part in own if part.get("type") == "subtask")
    return next((f"/{command}" for command in commands if command), "")


def is_usage_limit(error: dict[str, Any]) -> bool:
    data = object_of(error, "data")
    words = f"{text_of(data, 'message')} {text_of(data, 'responseBody')[:2000]}".lower()
    return count_of(data, "statusCode") == 429 or any(each in words for each in _LIMIT_WORDS)
