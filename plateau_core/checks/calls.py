"""A checkout's log of the tool calls that may write, by session. On the hook path."""

from __future__ import annotations

import fcntl
import json
import os
import time

from plateau_core.authority.storage import record_path
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import (
    append_line,
    changed_after,
    hash_bytes,
    hex_digest,
    read_bytes,
    text_or_empty,
)
from plateau_core.repository import main_checkout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

_KEPT_BYTES = 1024 * 1024
_MAX_VERSION_BYTES = 512 * 1024


def approval_path(root: StrPath) -> str:
    """In the main checkout's record, which every worktree finds and no clone does."""
    return record_path(main_checkout(root), "checks.json")


def has_checks(root: StrPath) -> bool:
    return os.path.exists(approval_path(root))


def checks_path(root: StrPath, *parts: str) -> str:
    """In the checkout's own record, since each worktree has its own content and sessions."""
    return record_path(root, "checks", *parts)


def turn_path(root: StrPath, session: str) -> str:
    return checks_path(root, "turns", f"{hex_digest(session)[:16]}.json")


def version_path(root: StrPath, name: str = "") -> str:
    return checks_path(root, "versions", name)


class WritingCall:
    """`paths` are those that it names. One that `is_open` may write others too.

    `before` and `after` name the kept version of each path, where one was kept.
    """

    def __init__(self, session: str, began: float, paths: Collection[str], is_open: bool) -> None:
        self.session, self.paths, self.is_open = session, paths, is_open
        self.before: Mapping[str, str] = {}
        self.after: Mapping[str, str] = {}
        self.began, self.ended = began, float("inf")


def log_call(
    root: StrPath,
    session: str,
    call: str,
    paths: Sequence[str],
    *,
    is_open: bool,
    has_ended: bool,
    late: tuple[float, Mapping[str, str]] | None = None,
) -> None:
    """An entry that comes `late` has its time, and where some files were copied to just then.

    Any other file that has changed since has no version.
    """
    at, copies = late or (0.0, {})
    versions = {}
    for path in paths:
        copy = copies.get(full := os.path.join(root, path))
        version = _keep_version(root, path, copy or full)
        versions[path] = "" if at and not copy and changed_after(full, at) else version
    entry = [at or time.time(), session, call, versions, is_open, has_ended]
    append_line(checks_path(root, "calls"), json.dumps(entry))


def _keep_version(root: StrPath, path: str, source: str) -> str:
    """So that two sessions' edits of one file can be parted. Only of code: `.env` is not kept."""
    from plateau_core.content.kinds import is_source

    try:
        data = read_bytes(source, _MAX_VERSION_BYTES) if is_source(path) else None
    except PlateauError:
        return ""
    if data is None or b"\0" in data:
        return ""
    name = hash_bytes(data)[-32:]
    os.makedirs(version_path(root), exist_ok=True)
    with open(os.open(version_path(root, name), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.write(data)
    return name


def calls_since(root: StrPath, since: float) -> list[WritingCall]:
    """A call whose start or end no hook saw reaches to its session's call before or after it."""
    calls: list[WritingCall] = []
    running: dict[tuple[str, str], WritingCall] = {}
    latest: dict[str, tuple[float, WritingCall]] = {}
    for at, session, key, paths, is_open, has_ended in _entries(root):
        last_at, last = latest.get(session, (since, None))
        call = running.pop((session, key), None) if has_ended else None
        if call is None:
            call = WritingCall(session, last_at if has_ended else at, paths, is_open)
            calls.append(call)
        if last:
            last.ended = min(last.ended, at)
        if has_ended:
            call.ended, call.after = at, paths
        else:
            running[session, key], call.before = call, paths
        latest[session] = at, call
    return [call for call in calls if call.ended >= since]


def _entries(root: StrPath) -> list[tuple[float, str, str, dict[str, str], bool, bool]]:
    """By their times: a call's end may be logged after the next call's start."""
    entries = []
    for line in text_or_empty(checks_path(root, "calls")).splitlines():
        try:
            at, session, key, paths, is_open, has_ended = json.loads(line)
            entries.append((float(at), session, key, paths, is_open, has_ended))
        except (ValueError, TypeError):
            continue
    return sorted(entries, key=lambda entry: entry[0])


def forget_old_calls(root: StrPath) -> None:
    path = checks_path(root, "calls")
    if os.path.exists(path) and os.path.getsize(path) > 2 * _KEPT_BYTES:
        with open(path, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            kept = file.read()[-_KEPT_BYTES:].partition(b"\n")[2]
            file.seek(0)
            file.write(kept)
            file.truncate()
