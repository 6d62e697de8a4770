"""The model calls that wrote a session's summaries. Their usage is in no transcript of an agent."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from plateau_bridge.hosts.claude_code.fields import name_of, object_of
from plateau_bridge.hosts.claude_code.transcript_lines import read_lines
from plateau_bridge.hosts.claude_code.transcript_rows import usage_of
from plateau_core.clock import parse_time
from plateau_core.errors import PlateauError

# Newer hosts keep a record of such calls; older ones ran each as a subagent.
_FILES = ("model-calls/calls.jsonl.record", "agent-acompact-*.jsonl")


def summary_tokens(transcript: str, since: float = 0) -> int:
    """Tokens read and written by the session's compactions after the time `since`."""
    calls: dict[str, int] = {}
    for row in _rows(transcript):
        attachment = object_of(row, "attachment")
        if attachment.get("source") == "compact":
            reply = object_of(attachment, "came")
        elif row.get("type") == "assistant" and row.get("agentId") != "model-calls":
            reply = object_of(row, "message")
        else:
            continue
        if (parse_time(row.get("timestamp")) or since) >= since:
            usage = usage_of(object_of(reply, "usage"))
            name = name_of(reply, "requestId", "id") or name_of(row, "uuid")
            calls[name] = usage.context + usage.output
    return sum(calls.values())


def _rows(transcript: str) -> Iterator[dict[str, Any]]:
    folder = glob.escape(os.path.join(os.path.splitext(transcript)[0], "subagents"))
    for pattern in _FILES:
        for path in glob.glob(os.path.join(folder, pattern)):
            with suppress(PlateauError):
                yield from (line.row for line in read_lines(path) if line.row)
