"""Where OpenCode keeps its sessions, and how one of them is named. On the hook path.

A session's path is `DATABASE#ID`, and a subagent's `DATABASE#ID/ITS ID`.
"""

from __future__ import annotations

import os

from plateau_core.files import file_stamp, names_in

_USUAL = "opencode.db"


def data_folder() -> str:
    top = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.abspath(os.path.join(top, "opencode"))


def is_database_name(name: str) -> bool:
    """A build from another channel keeps `opencode-CHANNEL.db`."""
    return name == _USUAL or (name.startswith("opencode-") and name.endswith(".db"))


def databases() -> list[str]:
    folder = data_folder()
    chosen = [name] if (name := os.environ.get("OPENCODE_DB")) else []
    names = chosen or filter(is_database_name, names_in(folder))
    return [path for name in names if os.path.isfile(path := os.path.join(folder, name))]


def database_in_use() -> str:
    """For a hook, whose session has just written to it."""
    return max(databases(), key=lambda path: file_stamp(path + "-wal")[1:], default="")


def session_path(database: str, session: str, subagent: str = "") -> str:
    return f"{database}#{session}/{subagent}".removesuffix("/")


def split_path(path: str) -> tuple[str, str, str]:
    """The database, the session and the subagent. The last two may be empty."""
    database, mark, ids = path.rpartition("#")
    if not (mark and ids.startswith("ses")) or os.path.exists(path):
        return path, "", ""
    session, _, subagent = ids.partition("/")
    return database, session, subagent
