"""What the receipt store does not hold about a session, one line at a time. On the hook path."""

from __future__ import annotations

import json

from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import append_line, hex_digest, parse_json, read_text
from plateau_core.root import state_path, writable_state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DRAW, STOP, PROBE = "draw", "stop", "probe"
_VERSION = 1


def digest(*parts: str) -> str:
    return hex_digest(*parts)[-16:]


def path_of(root: StrPath, session: str) -> str:
    return state_path(root, "lab", "notes", f"{digest(session)}.jsonl")


def add(root: StrPath, session: str, subject: str, time: float, **facts: object) -> None:
    line = json.dumps({"version": _VERSION, "subject": subject, "time": time, **facts})
    append_line(writable_state_path(root, path_of(root, session)), line)


def read(root: StrPath, session: str, subject: str, since: float = 0) -> list[dict[str, Any]]:
    """Each note once. A line that a kill cut short is passed over."""
    found = {}
    for line in (read_text(path_of(root, session)) or "").splitlines():
        try:
            note = parse_json(line)
            if (note["version"], note["subject"]) == (_VERSION, subject) and note["time"] > since:
                found[note["time"]] = note
        except (PlateauError, KeyError, TypeError):
            continue
    return list(found.values())
