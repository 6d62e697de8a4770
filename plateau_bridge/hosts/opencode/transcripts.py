"""What OpenCode's database tells of a session."""

from __future__ import annotations

import os

from plateau_bridge.hosts.line_reader import began_in
from plateau_bridge.hosts.opencode import NAME
from plateau_bridge.hosts.opencode.places import (
    data_folder,
    databases,
    is_database_name,
    session_path,
    split_path,
)
from plateau_bridge.model.events import Heading
from plateau_bridge.model.gauges import CompactionPoint
from plateau_core.errors import StrPath
from plateau_core.files import file_stamp, modified_at
from plateau_core.loose import json_object
from plateau_core.root import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plateau_bridge.hosts.opencode.database import Catalogue, SessionRow
    from plateau_bridge.hosts.protocols import Reader

_NOT_SEARCHED = {".git", "node_modules", "snapshot", "storage"}


def home() -> str:
    return data_folder()


def project_folders(root: StrPath) -> list[str]:
    return []


def status_folders() -> list[str]:
    """One database serves every project. The trees beside it are large, and tell nothing."""
    return list({data_folder(), *map(os.path.dirname, databases())})


def _catalogue(database: str) -> Catalogue:
    """Imported here, so that those who have no OpenCode load nothing for it."""
    from plateau_bridge.hosts.opencode.database import catalogue_of

    return catalogue_of(database)


def _listed(database: str, root: StrPath | None = None) -> list[str]:
    """One that cannot be read stands for its sessions, so that reading it reports why."""
    catalogue = _catalogue(database)
    rows = catalogue.main_sessions()
    if root is not None:
        folders = {row.directory for row in rows}
        inside = {each for each in folders if os.path.isabs(each) and is_inside(root, each)}
        rows = [row for row in rows if row.directory in inside]
    return [database] if catalogue.fault else [session_path(database, row.id) for row in rows]


def candidates(root: StrPath) -> list[str]:
    return [path for database in databases() for path in _listed(database, root)]


def every_transcript() -> list[str]:
    return [path for database in databases() for path in _listed(database)]


def named(path: str) -> list[str]:
    if not os.path.isdir(path):
        database, session, _ = split_path(path)
        is_ours = read_heading(path).is_transcript
        return ([path] if session else _listed(database)) if is_ours else []
    found: list[str] = []
    for folder, children, names in os.walk(path):
        children[:] = sorted(set(children) - _NOT_SEARCHED)
        for name in sorted(filter(is_database_name, names)):
            found += named(os.path.join(folder, name))
    return found


def _row(path: str) -> SessionRow | None:
    database, session, subagent = split_path(path)
    return _catalogue(database).sessions.get(subagent or session) if session else None


def read_heading(path: str) -> Heading:
    """That of a whole database is its latest session's."""
    database, session, _ = split_path(path)
    heading, is_own = Heading(NAME, path, session), is_database_name(os.path.basename(database))
    if not os.path.isfile(database) or database.endswith((".json", ".jsonl")):
        return heading
    catalogue = _catalogue(database)
    if catalogue.fault and is_own:
        raise catalogue.fault
    latest = () if session else catalogue.main_sessions()
    if row := catalogue.sessions.get(session) or max(latest, key=_updated, default=None):
        heading = Heading(NAME, session_path(database, row.id), row.id)
        heading.is_transcript, heading.cwd = True, row.directory
        # A fork names no parent, and only its title tells it for one.
        heading.opened, heading.is_fork = row.created / 1000, " (fork #" in row.title
    return heading


def _updated(row: SessionRow) -> int:
    return row.updated


def belongs_to(root: StrPath, heading: Heading) -> bool:
    return os.path.isabs(heading.cwd) and began_in(root, heading.cwd)


def subagent_files(path: str) -> list[str]:
    database, session, _ = split_path(path)
    rows = _catalogue(database).subagents(session) if session else ()
    return [session_path(database, session, row.id) for row in rows]


def stamp(path: str) -> object:
    database, session, _ = split_path(path)
    if (row := _row(path)) is None:
        return file_stamp(database)
    rows = (row, *_catalogue(database).subagents(session))
    return [(each.updated, each.newest_rows, each.title) for each in rows]


def written_at(path: str) -> float:
    return row.updated / 1000 if (row := _row(path)) else modified_at(path) or 0.0


def open_reader(path: str, session: str, bookmark: str | None = None) -> Reader:
    from plateau_bridge.hosts.opencode.reader import SessionReader

    return SessionReader(path, session, bookmark)


def replies_since(heading: Heading, since: float) -> int:
    from plateau_bridge.hosts.opencode.database import opened

    query = "SELECT data FROM message WHERE session_id = ? AND time_created > ? LIMIT 50"
    with opened(split_path(heading.path)[0]) as db:
        rows = db.execute(query, (heading.session, since * 1000)).fetchall()
    return sum(json_object(data).get("role") == "assistant" for (data,) in rows)


def version_at(path: str, moment: float) -> str:
    """Only the one that began the session is recorded."""
    return row.version if (row := _row(path)) else ""


def summary_tokens(path: str, since: float) -> int:
    """Readers report each summary as a step."""
    return 0


def compaction_point(root: StrPath, window: int) -> CompactionPoint | None:
    """It goes by the model's limits, which reach only the plugin. That states the point itself."""
    return None


def running_sessions() -> None:
    return None


def awaited_now(pid: int, session: str) -> None:
    return None
