"""Checks on text that is about to be made public."""

from __future__ import annotations

import os
from collections.abc import Iterator

from plateau_bridge.store.connection import reading
from plateau_bridge.store.memory_tables import FACT, SYMBOL
from plateau_core.errors import PlateauError, StrPath
from plateau_core.redact import mask_personal, redact
from plateau_core.text import clip, holds_word

_SHORTEST = 3
_PRIVATE = """SELECT id FROM sessions UNION SELECT folder FROM sessions
    UNION SELECT file FROM receipts WHERE file IS NOT NULL UNION SELECT target FROM receipts
    UNION SELECT name FROM knowledge WHERE kind IN (?, ?)"""


def refuse_secrets(text: str, file: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if mask_personal(redact(line)) != line:
            raise PlateauError(
                "would publish a secret, an address or a home folder",
                file=file,
                line=number,
                fix="take it out; nothing was changed",
            )


def refuse_session_data(root: StrPath, text: str, boilerplate: str, file: str) -> None:
    """Our own wording is no leak, even where the project has a symbol of the same name."""
    for value in _private_values(root):
        is_telling = len(value) >= _SHORTEST and any(map(str.isalpha, value))
        if is_telling and holds_word(text, value) and not holds_word(boilerplate, value):
            raise PlateauError(
                f"the pull request's body would name {clip(value, 80)!r}, seen in your sessions",
                file=file,
                fix="give the settings a plainer `version`; nothing was changed",
            )


def _private_values(root: StrPath) -> Iterator[str]:
    with reading(root) as db:
        values = [value for (value,) in db.execute(_PRIVATE, (SYMBOL, FACT))]
    for value in values:
        yield from (value, os.path.basename(value))
