"""The sessions that hooks have seen: which are live, where they run, and which followed which."""

from __future__ import annotations

import os
import time

from plateau_bridge.model.hook_events import HookEvent
from plateau_core.errors import StrPath
from plateau_core.files import hex_digest, names_in, object_or_empty, remove, write_json
from plateau_core.root import state_path, writable_state_path

_FOLDER = "sessions"
_VERSION = 1
_KEPT = 200


class TrackedSession:
    """Times are epoch seconds. 0 and "" mean unknown, or not yet."""

    def __init__(self, session: str) -> None:
        self.id = session
        self.host = ""  # empty means the default
        self.started_at = 0.0
        self.seen_at = 0.0  # its last start, prompt, request, stop or end
        self.ended_at = 0.0
        self.end_reason = ""
        self.predecessor = ""  # the session that `/clear` ended to start this one
        self.pid = 0
        self.headless = False
        self.tmux = ""  # $TMUX, which names the server
        self.tmux_pane = ""
        self.transcript = ""
        self.model = ""
        self.window = 0
        self.failure = ""  # why its last turn ended on an API error, such as `rate_limit`
        self.waiting = ""  # what it last asked of the person: PERMISSION, ANSWER or IDLE
        self.waiting_on = ""
        self.waiting_since = 0.0

    @property
    def live(self) -> bool:
        """Not ended, and its host still runs: a host that is killed sends no last event."""
        return not self.ended_at and (not self.pid or _is_running(self.pid))


def seen_session(event: HookEvent) -> TrackedSession:
    """The session's record, with what any event says about it."""
    now = time.time()
    session = read_session(event.root, event.session) or TrackedSession(event.session)
    session.started_at, session.seen_at = session.started_at or now, now
    session.host = event.host
    if event.host_pid or not session.pid:  # some hosts' process is looked for only at a start
        session.pid, session.headless = event.host_pid, event.headless
    session.tmux = event.environ.get("TMUX", "")
    session.tmux_pane = event.environ.get("TMUX_PANE", "")
    session.transcript = event.transcript or session.transcript
    session.model = event.model or session.model
    session.window = event.window or session.window
    return session


def save_session(root: StrPath, session: TrackedSession) -> None:
    path = writable_state_path(root, _FOLDER, _file_name(session.id))
    write_json(path, {"version": _VERSION, **vars(session)})


def read_session(root: StrPath, session: str) -> TrackedSession | None:
    return _load(state_path(root, _FOLDER, _file_name(session)))


def tracked_sessions(root: StrPath) -> list[TrackedSession]:
    """The most recently seen first."""
    sessions = filter(None, map(_load, _files(root)))
    return sorted(sessions, key=lambda session: session.seen_at, reverse=True)


def live_sessions(root: StrPath) -> list[TrackedSession]:
    return [session for session in tracked_sessions(root) if session.live]


def _load(path: str) -> TrackedSession | None:
    """None for a damaged or newer record: the session's next event writes it afresh."""
    stored = object_or_empty(path, 64 * 1024)
    if stored.get("version") != _VERSION:
        return None
    session = TrackedSession("")
    for name, default in vars(session).items():
        if type(stored.get(name)) is type(default):
            setattr(session, name, stored[name])
    return session if session.id else None


def _file_name(session: str) -> str:
    if len(session) < 100 and session.isascii() and session.replace("-", "").isalnum():
        return f"{session}.json"
    return hex_digest(session)[-32:] + ".json"


def _files(root: StrPath) -> list[str]:
    folder = state_path(root, _FOLDER)
    return [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".json")]


def forget_oldest(root: StrPath) -> None:
    if len(_files(root)) > _KEPT + _KEPT // 4:
        for session in tracked_sessions(root)[_KEPT:]:
            remove(writable_state_path(root, _FOLDER, _file_name(session.id)))


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True
