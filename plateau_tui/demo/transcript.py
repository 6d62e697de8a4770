"""The scripted agent's transcript, in Claude Code's format. Its token counts are made up."""

from __future__ import annotations

import json
import uuid
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from plateau_core.files import append_line
from plateau_core.text import estimate_tokens

MODEL = "scripted-demo"
_AT_START, _AFTER_COMPACTION, _EACH_STEP = 18_000, 24_000, 4_300


class Transcript:
    def __init__(self, path: Path, root: Path, session: str, agent: str = "") -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._tokens = _AT_START
        self._previous: str | None = None
        self._envelope = {"sessionId": session, "cwd": str(root), "isSidechain": bool(agent)}
        if agent:
            self._envelope["agentId"] = agent

    def user(self, content: object, **extra: object) -> None:
        self._tokens += estimate_tokens(json.dumps(content))
        self._append("user", message={"role": "user", "content": content}, **extra)

    def reply(self, text: str, tool_use: dict[str, Any] | None = None) -> None:
        """One model reply: a line for each block, all with the same id and usage."""
        usage = {"input_tokens": self._tokens, "output_tokens": estimate_tokens(text)}
        message = {"id": new_id("msg"), "role": "assistant", "model": MODEL, "usage": usage}
        for block in ({"type": "text", "text": text} if text else None, tool_use):
            if block:
                self._append("assistant", message={**message, "content": [block]})
        self._tokens += _EACH_STEP

    def compaction(self, summary: str) -> None:
        sizes = {"trigger": "auto", "preTokens": self._tokens, "postTokens": _AFTER_COMPACTION}
        self._append("system", subtype="compact_boundary", compactMetadata=sizes)
        self._tokens = _AFTER_COMPACTION
        self.user(summary, isCompactSummary=True)

    def _append(self, kind: str, **fields: object) -> None:
        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        line = {"type": kind, "uuid": str(uuid.uuid4()), "parentUuid": self._previous}
        self._previous = line["uuid"]
        stamp = {"timestamp": now.replace("+00:00", "Z")}
        append_line(self.path, json.dumps({**line, **stamp, **self._envelope, **fields}))


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"
