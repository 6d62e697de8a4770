"""What Gemini CLI's own files tell of a session."""

from __future__ import annotations

from plateau_bridge.hosts.gemini.chat_files import belongs_to as belongs_to
from plateau_bridge.hosts.gemini.chat_files import candidates as candidates
from plateau_bridge.hosts.gemini.chat_files import every_transcript as every_transcript
from plateau_bridge.hosts.gemini.chat_files import home as home
from plateau_bridge.hosts.gemini.chat_files import named as named
from plateau_bridge.hosts.gemini.chat_files import project_folders as project_folders
from plateau_bridge.hosts.gemini.chat_files import read_heading as read_heading
from plateau_bridge.hosts.gemini.chat_files import stamp as stamp
from plateau_bridge.hosts.gemini.chat_files import subagent_files as subagent_files
from plateau_bridge.hosts.gemini.chat_reader import ChatReader, DocumentReader
from plateau_bridge.hosts.gemini.setup import setting
from plateau_bridge.hosts.line_reader import written_at as written_at
from plateau_bridge.model.events import Heading, ModelStep
from plateau_bridge.model.gauges import CompactionPoint
from plateau_core.errors import StrPath
from plateau_core.loose import as_number

_WINDOW = 1_048_576  # no log states it: this is what the host itself assumes of a Gemini model
_USUAL_THRESHOLD = 0.5


def open_reader(
    path: str, session: str, bookmark: str | None = None
) -> ChatReader | DocumentReader:
    return (DocumentReader if path.endswith(".json") else ChatReader)(path, session, bookmark)


def replies_since(heading: Heading, since: float) -> int:
    passages = open_reader(heading.path, heading.session).passages()
    events = (event for passage in passages for event in passage.events)
    return sum(isinstance(event, ModelStep) and event.time > since for event in events)


def compaction_point(root: StrPath, window: int) -> CompactionPoint | None:
    chosen = min(as_number(setting(root, "model", "compressionThreshold")[1]), 1)
    window = window or _WINDOW
    return CompactionPoint(int(window * (chosen or _USUAL_THRESHOLD)), window, is_set=bool(chosen))


# The host keeps no list of what runs, and logs neither its version nor what a summary cost.
def status_folders() -> list[str]:
    return []


def running_sessions() -> None:
    return None


def awaited_now(pid: int, session: str) -> None:
    return None


def version_at(path: str, moment: float) -> str:
    return ""


def summary_tokens(path: str, since: float) -> int:
    return 0
