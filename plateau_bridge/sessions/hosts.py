"""Which host runs a session, and which hosts a person uses."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST, HOSTS, Host, host_named
from plateau_bridge.sessions.registry import read_session, tracked_sessions
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import Session, get_session, list_sessions
from plateau_core.errors import PlateauError
from plateau_core.host_paths import host_config_dir

_RECENT_SESSIONS = 20


def host_of(root: Path, session: str) -> Host:
    """The default one for a session that neither a hook nor a log has shown."""
    if tracked := read_session(root, session):
        return host_named(tracked.host)
    with suppress(PlateauError), reading(root) as db:
        if recorded := get_session(db, session):
            return host_named(recorded.host)
    return DEFAULT_HOST


def is_installed(host: Host) -> bool:
    return shutil.which(host.name) is not None


def hosts_seen(root: Path) -> list[Host]:
    """Those that are on PATH, have a folder of settings, or have worked here lately."""
    names = {session.host for session in tracked_sessions(root)[:_RECENT_SESSIONS]}
    with suppress(PlateauError), reading(root) as db:
        names |= {session.host for session in list_sessions(db, _RECENT_SESSIONS)}
    return [host for host in HOSTS if host.name in names or _has_left_a_mark(root, host)]


def _has_left_a_mark(root: Path, host: Host) -> bool:
    folders = (Path(host_config_dir(host.name)), root / f".{host.name}")
    return is_installed(host) or any(map(os.path.isdir, folders))


def labels_hosts(names: Iterable[str]) -> bool:
    """A list of sessions names their hosts, unless all are the default one's."""
    return any(name not in ("", DEFAULT_HOST.name) for name in names)


def limited_at(root: Path, session: Session) -> float:
    """When a usage limit stopped the session; 0 if none did, or if it has gone on since."""
    tracked = read_session(root, session.id)
    by_hook = tracked.seen_at if tracked and tracked.failure == "rate_limit" else 0.0
    return max(by_hook, session.limited or 0.0)
