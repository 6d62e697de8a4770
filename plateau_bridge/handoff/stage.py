"""A handoff that a person has staged for one session's successor.

It lives in the authority record: an agent or a clone can write a handoff file, but not this.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from plateau_bridge.handoff.archive import as_json, from_json, save_copy
from plateau_bridge.handoff.model import Handoff, Kind
from plateau_bridge.handoff.waiting import STAGED_FILE
from plateau_bridge.hosts.registry import Host, host_named
from plateau_bridge.model.hook_events import HookEvent
from plateau_bridge.sessions.hosts import host_of
from plateau_bridge.sessions.registry import read_session
from plateau_core.authority.arming import edit_arming, is_armed
from plateau_core.authority.storage import read_record, record_lock, record_path, write_record
from plateau_core.clock import ago, duration
from plateau_core.files import remove
from plateau_core.presence import Presence
from plateau_core.protected.baseline import pin_own_hooks
from plateau_core.settings.load import load_settings
from plateau_core.tasks.journal import record_action
from plateau_core.tasks.task import Task
from plateau_core.text import short_id

_TAKEN_FILE = "taken-handoff.json"
_LOCK = "handoff"
# `/clear` starts its new session at once. Until then, nobody else may take its handoff.
_SUCCESSOR_SECONDS = 60
_MOST_CLEARS = 20


@dataclass(frozen=True)
class Staging:
    handoff: Handoff
    staged_at: float
    expires_at: float
    taken_by: str = ""
    taken_at: float = 0.0
    took_arming: bool = False
    host: str = ""  # only a session of this one takes it; empty means any
    crosses: bool = False  # that is not the old session's host, so the old one need not end first

    def is_waiting(self, now: float) -> bool:
        return not self.taken_by and now < self.expires_at

    def describe(self, now: float) -> str:
        if self.taken_by:
            arming = ", with the arming" if self.took_arming else ""
            when = ago(self.taken_at, now)
            return f"Session {short_id(self.taken_by)} took the handoff {when}{arming}"
        if not self.is_waiting(now):
            return f"The staged handoff expired {ago(self.expires_at, now)}, unused"
        host, source = host_named(self.host), short_id(self.handoff.session)
        if source and not self.crosses:
            return f"Handoff staged: type {host.clear_command} in session {source}"
        return f"Handoff staged: start {host.name if self.host else 'a session'} here"

    def terms(self, now: float) -> str:
        left = duration(self.expires_at - now)
        return f"It is checked again at that moment and given once, and it expires in {left}."


def stage(
    task: Task, handoff: Handoff, presence: Presence, now: float, host: Host | None = None
) -> Staging:
    """For `host`, else for the old session's. It replaces whatever was staged in this worktree."""
    root = task.root
    own = host_of(root, handoff.session).name if handoff.session else ""
    name = host.name if host else own
    expires_at = now + load_settings(root).number("handoff.expiry_hours") * 3600
    staging = Staging(handoff, now, expires_at, host=name, crosses=name != own)
    if staging.crosses and is_armed(root):
        with record_lock(root):  # the hooks that will hold the new session must stay too
            pin_own_hooks(str(root), task.record_path())
    save_copy(root, handoff)
    with record_lock(root, _LOCK):
        _write(root, STAGED_FILE, staging)
        remove(record_path(root, _TAKEN_FILE))
    detail = f"{handoff.kind.value}, from session {handoff.session or 'none'}"
    detail += f", for {name}" * staging.crosses
    record_action(task, presence, "-", "staged a handoff", detail)
    return staging


def withdraw(root: Path) -> bool:
    """Whether one was waiting. Anyone may withdraw: it takes authority away, and gives none."""
    with record_lock(root, _LOCK):
        return remove(record_path(root, STAGED_FILE))


def read_staging(root: Path) -> Staging | None:
    """The one that waits or has expired, else the one taken last."""
    return _read(root, STAGED_FILE) or _read(root, _TAKEN_FILE)


@contextmanager
def taking(
    event: HookEvent, now: float, launched_with: Handoff | None = None
) -> Iterator[Handoff | None]:
    """The staged handoff, if it is this starting session's. After the block, it is used up.

    A session that we launched on other work leaves it for the one that it was meant for.
    """
    root, session = Path(event.root), event.session
    if not os.path.exists(record_path(root, STAGED_FILE)):
        yield None
        return
    with record_lock(root, _LOCK):
        staging = _read(root, STAGED_FILE)
        source = staging.handoff.session if staging else ""
        if not (
            staging
            and staging.is_waiting(now)
            and (launched_with or staging.handoff).subject == staging.handoff.subject
            and staging.host in ("", event.host)
            and (staging.crosses or _is_successor(event, source, now))
        ):
            yield None
            return
        yield staging.handoff
        # A reviewer or a worker is not held to the whole plan.
        armed = staging.handoff.kind is Kind.RESUME and _move_arming(root, source, session)
        _write(
            root, _TAKEN_FILE, replace(staging, taken_by=session, taken_at=now, took_arming=armed)
        )
        remove(record_path(root, STAGED_FILE))


def _is_successor(event: HookEvent, source: str, now: float) -> bool:
    root, session = Path(event.root), event.session
    if not source or session == source:
        return not source
    old = read_session(root, source)
    if old and old.host == event.host and host_named(old.host).has_daemon and not event.headless:
        return True  # Nothing shows yet that the person has left it.
    if event.source == "clear":
        return source in _predecessors(root, session)
    if old is None:
        return True  # No hook ever saw it, so it ended before they were installed.
    being_cleared = old.end_reason == "clear" and now - old.ended_at < _SUCCESSOR_SECONDS
    return not old.live and not being_cleared


def _predecessors(root: Path, session: str) -> list[str]:
    """More than one if the person typed `/clear` before staging, and again after."""
    chain: list[str] = []
    while len(chain) < _MOST_CLEARS and (tracked := read_session(root, session)):
        session = tracked.predecessor
        chain.append(session)
    return chain


def _move_arming(root: Path, source: str, session: str) -> bool:
    """Another session's arming stays where the person put it."""
    if not is_armed(root):
        return False
    with edit_arming(root) as arming:
        if arming and arming.session == source:
            arming.session = session
            arming.start_afresh()
        return arming is not None and arming.session == session


def _read(root: Path, name: str) -> Staging | None:
    path = record_path(root, name)

    def build(data: dict[str, Any]) -> Staging:
        return Staging(**{**data, "handoff": from_json(data["handoff"], path)})

    return read_record(path, build)


def _write(root: Path, name: str, staging: Staging) -> None:
    write_record(record_path(root, name), {**vars(staging), "handoff": as_json(staging.handoff)})
