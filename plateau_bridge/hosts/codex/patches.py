"""What an edit changes, by the model's patch or the log's record of it. On the hook path."""

from __future__ import annotations

import os

from plateau_bridge.model.patches import PatchContents, read_patch
from plateau_bridge.model.windows_paths import portable
from plateau_core.loose import as_mapping, text_of
from plateau_core.text import encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BEGIN = "*** Begin Patch"


def parse_patch(text: str, cwd: str) -> PatchContents:
    """With absolute paths, in the log's order, which is by name."""
    patch = read_patch(text)
    patch.files = sorted({path_in(cwd, name) for name in patch.files})
    return patch


def recorded_patch(changes: dict[str, Any], cwd: str) -> PatchContents:
    lines = []
    for path, change in ((path, as_mapping(change)) for path, change in changes.items()):
        lines += [f"*** Update File: {path}", f"*** Move to: {text_of(change, 'move_path')}"]
        lines.append(text_of(change, "unified_diff"))
        if change.get("type") == "add":
            lines += (f"+{line}" for line in text_of(change, "content").splitlines())
    return parse_patch(encodable("\n".join(lines)), cwd)


def path_in(cwd: str, path: str) -> str:
    """Logs give some paths as `file://` addresses."""
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path.removeprefix("file://"))
    return os.path.normpath(os.path.join(cwd, portable(path))).replace("\0", "") if path else cwd
