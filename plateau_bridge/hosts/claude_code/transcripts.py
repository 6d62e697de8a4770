"""What Claude Code's own files tell of a session."""

from __future__ import annotations

import glob
import os
from itertools import islice

from plateau_bridge.hosts.claude_code import NAME
from plateau_bridge.hosts.claude_code.compaction import compaction_point as compaction_point
from plateau_bridge.hosts.claude_code.transcript_files import belongs_to as belongs_to
from plateau_bridge.hosts.claude_code.transcript_files import candidates as candidates
from plateau_bridge.hosts.claude_code.transcript_files import named as named
from plateau_bridge.hosts.claude_code.transcript_files import project_folders as project_folders
from plateau_bridge.hosts.claude_code.transcript_files import projects_dir, transcripts_in
from plateau_bridge.hosts.claude_code.transcript_files import read_heading as read_heading
from plateau_bridge.hosts.claude_code.transcript_files import stamp as stamp
from plateau_bridge.hosts.claude_code.transcript_files import subagent_files as subagent_files
from plateau_bridge.hosts.json_lines import read_lines
from plateau_bridge.hosts.line_reader import written_at as written_at
from plateau_bridge.model.events import ASIDE, Heading, ModelStep
from plateau_bridge.model.hook_events import ANSWER, IDLE, PERMISSION
from plateau_core.clock import parse_time
from plateau_core.errors import PlateauError
from plateau_core.files import names_in, object_or_empty
from plateau_core.host_paths import host_config_dir
from plateau_core.loose import name_of, object_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from plateau_bridge.hosts.claude_code.transcript_reader import TranscriptReader

_TAIL_BYTES = 4 * 1024 * 1024
_LINES_TRIED = 50  # bookkeeping rows name no version
# Newer hosts keep a record of the calls that wrote summaries; older ones ran each as a subagent.
_SUMMARY_FILES = ("model-calls/calls.jsonl.record", "agent-acompact-*.jsonl")


def home() -> str:
    return projects_dir()


def every_transcript() -> list[str]:
    top = projects_dir()
    paths = (path for name in names_in(top) for path in transcripts_in(os.path.join(top, name)))
    # Older hosts put a subagent's file beside its session's.
    return [path for path in paths if not path.rpartition(os.sep)[2].startswith("agent-")]


def open_reader(path: str, session: str, bookmark: str | None = None) -> TranscriptReader:
    from plateau_bridge.hosts.claude_code.transcript_reader import TranscriptReader

    return TranscriptReader(path, session, bookmark)


def replies_since(heading: Heading, since: float) -> int:
    from plateau_bridge.hosts.claude_code.transcript_rows import Conversation

    conversation = Conversation(heading.session, "", "", written_at(heading.path))
    lines = read_lines(heading.path, max(os.path.getsize(heading.path) - _TAIL_BYTES, 0))
    events = (event for line in lines for event in conversation.read(line.row or {}, line.start))
    steps = (each for each in events if isinstance(each, ModelStep) and each.agent_id != ASIDE)
    return len({each.step for each in steps if each.time > since})


def status_folders() -> list[str]:
    return [_status_folder()]


def _status_folder() -> str:
    return os.path.join(host_config_dir(NAME), "sessions")


def _stated(pid: int) -> dict[str, Any]:
    return object_or_empty(os.path.join(_status_folder(), f"{pid}.json"), 64 * 1024)


def running_sessions() -> dict[str, int] | None:
    """A host that is killed leaves its file behind, and one that is older makes no such folder."""
    from psutil import pid_exists

    if not os.path.isdir(_status_folder()):
        return None
    names = (name for name in names_in(_status_folder()) if name.endswith(".json"))
    pids = [int(name[:-5]) for name in names if name[:-5].isdecimal()]
    sessions = {name_of(_stated(pid), "sessionId"): pid for pid in pids if pid_exists(pid)}
    return {session: pid for session, pid in sessions.items() if session}


def awaited_now(pid: int, session: str) -> str | None:
    """From the file that a running host keeps.

    No hook fires when a person answers or cancels, so only this shows at once that a wait is over.
    """
    stated = _stated(pid)
    if stated.get("sessionId") != session:
        return None
    match stated.get("status"):
        case "waiting":
            return PERMISSION if "permission" in text_of(stated, "waitingFor") else ANSWER
        case "idle":
            return IDLE if "promptedAt" in stated else ""
        case "busy":
            return ""
    return None


def version_at(path: str, moment: float) -> str:
    """That of the last row up to `moment`, else of the first. It bisects, so size costs little."""
    low, high, version = 0, os.path.getsize(path), ""
    while low < high:
        middle = (low + high) // 2 if version else 0
        found = _next_dated_row(path, middle)
        if found is None or found[0] > moment:
            high, version = middle, version or (found[1] if found else "")
        else:
            _, version, low = found
    return version


def _next_dated_row(path: str, offset: int) -> tuple[float, str, int] | None:
    """Its time, its version and where it ends. A line entered half way is not a row."""
    for line in islice(read_lines(path, offset, ahead=1), _LINES_TRIED):
        row = line.row or {}
        if (version := name_of(row, "version")) and (time := parse_time(row.get("timestamp"))):
            return time, version, line.end
    return None


def summary_tokens(path: str, since: float) -> int:
    """Tokens read and written by the session's compactions after the time `since`."""
    from plateau_bridge.hosts.claude_code.transcript_rows import usage_of

    calls: dict[str, int] = {}
    for row in _summary_rows(path):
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


def _summary_rows(transcript: str) -> Iterator[dict[str, Any]]:
    folder = glob.escape(os.path.join(os.path.splitext(transcript)[0], "subagents"))
    for pattern in _SUMMARY_FILES:
        for path in glob.glob(os.path.join(folder, pattern)):
            try:
                yield from (line.row for line in read_lines(path) if line.row)
            except PlateauError:
                continue
