"""Finding a project's logs among every project's, and the logs of a session's subagents."""

from __future__ import annotations

import os
import re
import time

from plateau_bridge.hosts.codex import NAME
from plateau_bridge.hosts.codex.calls import DEFAULT_ROLE
from plateau_bridge.hosts.json_lines import read_line
from plateau_bridge.hosts.line_reader import began_in, written_at
from plateau_bridge.model.events import Heading
from plateau_core.clock import DAY, parse_time
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import file_stamp, names_in
from plateau_core.host_paths import host_config_dir
from plateau_core.loose import count_of, name_of, object_of, system_text, text_of
from plateau_core.root import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_DATED = re.compile(r"(.*)/(\d{4})/(\d\d)/(\d\d)")
_MOST_DAYS = 1000  # after a session's start, in which its subagents are looked for


class Thread:
    """What the first line of a log says. A session is a thread, and so is each of its subagents."""

    def __init__(self, row: dict[str, Any]) -> None:
        meta = object_of(row, "payload") if row.get("type") == "session_meta" else {}
        source = object_of(meta, "source").get("subagent")
        spawn = object_of(source if isinstance(source, dict) else {}, "thread_spawn")
        self.id = name_of(meta, "id")
        self.cwd = system_text(meta, "cwd")
        self.opened = parse_time(meta.get("timestamp") or row.get("timestamp")) or 0.0
        self.version = name_of(meta, "cli_version")
        self.is_session = bool(self.id) and not isinstance(meta.get("source"), dict)
        self.is_session |= bool(self.id and text_of(object_of(meta, "source"), "custom"))
        # Codex's own errands, such as judging an approval, are nobody's subagents.
        self.parent = name_of(spawn, "parent_thread_id")
        if source == "review":
            self.parent = name_of(meta, "parent_thread_id")
        self.role = name_of(spawn, "agent_role", "agent_type") or DEFAULT_ROLE
        self.is_fork = bool(meta.get("forked_from_id"))
        self.has_items = meta.get("history_mode") == "paginated"
        self.first_own = count_of(meta, "subagent_history_start_ordinal")


_threads: dict[str, Thread] = {}  # a first line never changes


def read_thread(path: str) -> Thread:
    line = read_line(path, 0)
    return Thread(line.row or {} if line else {})


def _known_thread(path: str) -> Thread:
    if path not in _threads:
        try:
            thread = read_thread(path)
        except PlateauError:
            thread = Thread({})
        if not thread.id:
            return thread  # it may be half written
        _threads[path] = thread
    return _threads[path]


def home() -> str:
    return os.path.join(host_config_dir(NAME), "sessions")


def every_transcript() -> list[str]:
    """Subagents' logs are among them, since only its first line tells one apart."""
    return list(_logs_under(home()))


def _logs_under(top: str) -> Iterator[str]:
    for folder, children, names in os.walk(top):
        children[:] = sorted(set(children) - {".git", "node_modules"})
        yield from (os.path.join(folder, name) for name in sorted(names) if _is_log(name))


def _is_log(name: str) -> bool:
    return name.lower().endswith(".jsonl")


def candidates(root: StrPath) -> list[str]:
    threads = {path: _known_thread(path) for path in every_transcript()}
    folders = {thread.cwd for thread in threads.values() if thread.is_session}
    ours = {folder for folder in folders if folder and is_inside(root, folder)}
    return [path for path, thread in threads.items() if thread.is_session and thread.cwd in ours]


def named(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path] if read_thread(path).is_session else []
    return [log for log in _logs_under(path) if _known_thread(log).is_session]


def read_heading(path: str) -> Heading:
    thread = read_thread(path)
    heading = Heading(NAME, path, thread.id)
    heading.cwd, heading.opened = thread.cwd, thread.opened
    heading.is_transcript, heading.is_fork = thread.is_session, thread.is_fork
    return heading


def belongs_to(root: StrPath, heading: Heading) -> bool:
    return heading.is_transcript and bool(heading.cwd) and began_in(root, heading.cwd)


def subagent_files(path: str) -> list[str]:
    """At any depth."""
    children: dict[str, list[str]] = {}
    for folder in _days_of(path):
        for log in (os.path.join(folder, name) for name in names_in(folder) if _is_log(name)):
            if parent := _known_thread(log).parent:
                children.setdefault(parent, []).append(log)
    found = children.pop(_known_thread(path).id, [])
    for log in found:
        found += children.pop(_known_thread(log).id, [])
    return found


def _days_of(path: str) -> list[str]:
    """A log is filed under the local day on which it began, so a long session's are in several."""
    folder, began = os.path.dirname(path), _known_thread(path).opened
    if not (began and (dated := _DATED.fullmatch(folder))):
        return [folder]
    count = min(int((written_at(path) - began) / DAY) + 3, _MOST_DAYS)
    days = (time.strftime("%Y/%m/%d", time.gmtime(began + day * DAY)) for day in range(count))
    return list(dict.fromkeys([folder, *(os.path.join(dated[1], day) for day in days)]))


def stamp(path: str) -> object:
    return [file_stamp(file) for file in (path, *subagent_files(path))]
