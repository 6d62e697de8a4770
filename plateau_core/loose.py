"""Values from JSON that a model or another program wrote. On the hook path.

Any may be missing or of the wrong type; it then reads as empty.
"""

from __future__ import annotations

import json

from plateau_core.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_MAX_NUMBER = 1e15
_MAX_COUNT = 10**12
_MAX_NAME = 200


def as_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_number(value: object) -> float:
    """A finite number that is not negative, also from text such as `"1,200"`; otherwise 0."""
    if isinstance(value, str):
        try:
            value = float(value.replace(",", ""))
        except ValueError:
            return 0
    if isinstance(value, bool) or not isinstance(value, int | float):
        return 0
    return value if 0 <= value < _MAX_NUMBER else 0


def text_of(holder: Mapping[str, Any], *keys: str) -> str:
    """The first of `keys` that holds some text."""
    for key in keys:
        if (value := holder.get(key)) and isinstance(value, str):
            return value if value.isascii() else encodable(value)
    return ""


def system_text(holder: Mapping[str, Any], *keys: str) -> str:
    """A path or a command: without NUL, which no system call takes."""
    return text_of(holder, *keys).replace("\0", "")


def name_of(holder: Mapping[str, Any], *keys: str) -> str:
    """An id or a name: short, whatever was sent."""
    return text_of(holder, *keys)[:_MAX_NAME].replace("\0", "")


def count_of(holder: Mapping[str, Any], key: str) -> int:
    value = holder.get(key)
    return int(value) if isinstance(value, (int, float)) and 0 < value < _MAX_COUNT else 0


def object_of(holder: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key)
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, (list, tuple)):
        return []
    return [item for item in value if isinstance(item, dict)]


def json_object(text: object) -> dict[str, Any]:
    """The object that some JSON text or bytes hold."""
    try:
        value = json.loads(text) if isinstance(text, (str, bytes)) else None
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
