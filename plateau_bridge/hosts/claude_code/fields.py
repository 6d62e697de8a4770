"""Fields of the host's JSON. Any may be missing or of the wrong type; it then reads as empty."""

from __future__ import annotations

from plateau_core.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The host sends these as prompts, though nobody typed them.
MACHINE_PROMPTS = ("<task-notification>", "<teammate-message", "<system-reminder>")
_MAX_COUNT = 10**12
_MAX_NAME = 200


def text_of(holder: dict[str, Any], *keys: str) -> str:
    """The first of `keys` that holds some text."""
    for key in keys:
        if (value := holder.get(key)) and isinstance(value, str):
            return encodable(value)
    return ""


def name_of(holder: dict[str, Any], *keys: str) -> str:
    """An id or a name: short, whatever was sent."""
    return text_of(holder, *keys)[:_MAX_NAME].replace("\0", "")


def count_of(holder: dict[str, Any], key: str) -> int:
    value = holder.get(key)
    return int(value) if isinstance(value, (int, float)) and 0 < value < _MAX_COUNT else 0


def object_of(holder: dict[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key)
    return value if isinstance(value, dict) else {}


def blocks_of(content: object) -> list[dict[str, Any]]:
    """A message's content as blocks; bare text is one block."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return (
        [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    )


def content_text(content: object) -> str:
    return "\n".join(text for block in blocks_of(content) if (text := text_of(block, "text")))
