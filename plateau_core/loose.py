"""Values from JSON that a model or another program wrote: the wrong type reads as empty."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_MAX_NUMBER = 1e15


def as_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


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
