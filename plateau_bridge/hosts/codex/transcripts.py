"""What Codex's own files tell of a session."""

from __future__ import annotations

import json
import os
from functools import lru_cache

from plateau_bridge.hosts.codex.log_ends import last_limits
from plateau_bridge.hosts.codex.log_files import belongs_to as belongs_to
from plateau_bridge.hosts.codex.log_files import candidates as candidates
from plateau_bridge.hosts.codex.log_files import every_transcript as every_transcript
from plateau_bridge.hosts.codex.log_files import home as home
from plateau_bridge.hosts.codex.log_files import named as named
from plateau_bridge.hosts.codex.log_files import read_heading as read_heading
from plateau_bridge.hosts.codex.log_files import read_thread
from plateau_bridge.hosts.codex.log_files import stamp as stamp
from plateau_bridge.hosts.codex.log_files import subagent_files as subagent_files
from plateau_bridge.hosts.json_lines import read_lines
from plateau_bridge.hosts.line_reader import written_at as written_at
from plateau_bridge.model.gauges import CompactionPoint, LimitUsage
from plateau_core.clock import parse_time
from plateau_core.errors import StrPath
from plateau_core.files import file_stamp
from plateau_core.loose import count_of, object_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plateau_bridge.hosts.codex.log_reader import LogReader
    from plateau_bridge.model.events import Heading

_TAIL_BYTES = 4 * 1024 * 1024
# The window that a log states is 95% of the model's, and Codex compacts at 90% of that.
_STATED_PERCENT, _COMPACTING_PERCENT = 95, 90


def project_folders(root: StrPath) -> list[str]:
    return [home()]


def status_folders() -> list[str]:
    return []


def open_reader(path: str, session: str, bookmark: str | None = None) -> LogReader:
    from plateau_bridge.hosts.codex.log_reader import LogReader

    return LogReader(path, session, bookmark)


def replies_since(heading: Heading, since: float) -> int:
    """Each reply raises the running totals."""
    totals = set()
    for line in read_lines(heading.path, max(os.path.getsize(heading.path) - _TAIL_BYTES, 0)):
        row = line.row or {}
        total = object_of(object_of(object_of(row, "payload"), "info"), "total_token_usage")
        if total and (parse_time(row.get("timestamp")) or 0) > since:
            totals.add(json.dumps(total))
    return len(totals)


def version_at(path: str, moment: float) -> str:
    """A log names only the version that began it."""
    return read_thread(path).version


def summary_tokens(path: str, since: float) -> int:
    """None are left over: the reader reports a summary as a step aside."""
    return 0


def compaction_point(root: StrPath, window: int) -> CompactionPoint | None:
    from plateau_bridge.hosts.codex.settings import top_settings

    chosen = count_of(top_settings(root), "model_auto_compact_token_limit")
    usual = window * _COMPACTING_PERCENT // _STATED_PERCENT
    if chosen and not 0 < usual <= chosen:
        return CompactionPoint(chosen, window or chosen, is_set=True)
    return CompactionPoint(usual, window, is_set=False) if window else None


def usage_limits(session: str) -> list[LimitUsage]:
    log = _log_of(home(), session)
    return _limits_in(log, file_stamp(log)) if log else []


@lru_cache(maxsize=16)
def _log_of(top: str, session: str) -> str:
    logs = (path for path in every_transcript() if path.endswith(f"-{session}.jsonl"))
    return next(logs, "")


@lru_cache(maxsize=16)
def _limits_in(log: str, _: object) -> list[LimitUsage]:
    return last_limits(log)


def running_sessions() -> None:
    return None


def awaited_now(pid: int, session: str) -> None:
    return None
