"""What hooks cannot say aloud: when each fired, what failed and what was denied."""

from __future__ import annotations

import json
import os
import time

from plateau_bridge.hosts.registry import DEFAULT_HOST, Host
from plateau_bridge.model.hook_events import HookEvent
from plateau_core.errors import PlateauError, Problem, StrPath, from_os_error
from plateau_core.files import append_line, modified_at, names_in, read_bytes
from plateau_core.root import authority_dir, is_inside, relative, state_path, writable_state_path
from plateau_core.text import clip

MAX_LOG_BYTES = 128 * 1024  # of the log, and of the one older part that is kept
FAILED, DENIED, DISMISSED = "failed", "denied", "dismissed"
_FOLDER, _LOG = "hooks", "hooks.jsonl"
_REPORTED_SECONDS = 3600


class LogEntry:
    __slots__ = ("at", "event", "file", "kind", "message", "session", "step")

    def __init__(self, file: str, stored: dict[str, str]) -> None:
        self.file = file
        self.at = float(stored["at"])
        self.kind = str(stored["kind"])
        self.event = str(stored["event"])
        self.step = str(stored["step"])
        self.session = str(stored["session"])
        self.message = str(stored["message"])


def note_firing(event: HookEvent) -> None:
    """The time is an empty file's, which makes it one system call."""
    stamp = firing_path(event.root, event.host, event.name)
    try:
        if not (os.path.isfile(stamp) and is_inside(event.root, stamp)):
            stamp = writable_state_path(event.root, _FOLDER, os.path.basename(stamp))
            os.close(os.open(stamp, os.O_CREAT | os.O_WRONLY | os.O_NONBLOCK, 0o600))
        os.utime(stamp)
    except (PlateauError, OSError) as error:
        failure(event, "", error)


def firing_path(root: StrPath, host: str, event: str) -> str:
    """Hosts share the names of events."""
    return state_path(root, _FOLDER, event if host == DEFAULT_HOST.name else f"{host}.{event}")


def firing_paths(root: StrPath) -> list[str]:
    """One of them is touched, or is new, whenever a hook of any host fires in this project."""
    folder = state_path(root, _FOLDER)
    return [os.path.join(folder, name) for name in names_in(folder)]


def last_fired(root: StrPath, host: Host = DEFAULT_HOST) -> dict[str, float]:
    """When each event last reached us in this project; one that never has is left out."""
    times = {name: modified_at(firing_path(root, host.name, name)) for name in host.hooks.EVENTS}
    return {name: at for name, at in times.items() if at is not None}


def failure(event: HookEvent | None, step: str, error: BaseException) -> str:
    """Log it. If no log can be written either, as on a full disk, returns its cause."""
    try:
        event = event or DEFAULT_HOST.hooks.read_event({}, os.environ)
    except OSError:
        return ""  # the working folder is gone, so there is no project to tell
    if isinstance(error, OSError):
        error = from_os_error(error)
    if isinstance(error, PlateauError):
        cause = str(error.problem.relative_to(event.root))
    else:
        cause = f"{type(error).__name__}: {error}{_place(error)}"
    return "" if write(event, FAILED, step, cause) else clip(cause, 300)


def _place(error: BaseException) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None:
        return ""
    return f" ({os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno})"


def write(event: HookEvent, kind: str, step: str, message: str) -> bool:
    """Whether it was logged. A project that cannot be written logs beside its authority record."""
    from plateau_core.authority.storage import writable_record_path
    from plateau_core.redact import redact

    if not os.path.isdir(event.root):
        return False
    texts = {"event": event.name, "step": step, "session": event.session, "message": message}
    safe = {key: clip(redact(text[:4000]), 400) for key, text in texts.items()}
    line = json.dumps({"v": 1, "at": round(time.time(), 3), "kind": kind, **safe})
    for spare in (False, True):
        try:
            path = (
                writable_record_path(event.root, _LOG)
                if spare
                else writable_state_path(event.root, _FOLDER, _LOG)
            )
            if os.path.isfile(path) and os.path.getsize(path) > MAX_LOG_BYTES:
                os.replace(path, path + ".1")
            append_line(path, line)
            return True
        except (PlateauError, OSError, ValueError):
            continue
    return False


def read_log(root: StrPath) -> list[LogEntry]:
    """Oldest first. Torn and foreign lines are passed over."""
    entries = []
    for folder in (state_path(root, _FOLDER), authority_dir(root)):
        for path in (os.path.join(folder, _LOG + ".1"), os.path.join(folder, _LOG)):
            try:
                lines = (read_bytes(path, 2 * MAX_LOG_BYTES) or b"").splitlines()
            except PlateauError:
                continue
            for line in lines:
                try:
                    entries.append(LogEntry(relative(root, path), json.loads(line)))
                except (ValueError, KeyError, TypeError, RecursionError):
                    continue
    return sorted(entries, key=lambda entry: entry.at)


def dismiss_failures(root: StrPath) -> None:
    """The failures so far stay in the log, but are no longer problems."""
    event = HookEvent(DEFAULT_HOST.name, {}, {}, os.fspath(root))
    event.root = os.fspath(root)
    write(event, DISMISSED, "", "")


def hook_problems(root: StrPath, now: float | None = None) -> list[Problem]:
    """The last hour's failures, newest first, each cause once, less those that were dismissed."""
    since = (time.time() if now is None else now) - _REPORTED_SECONDS
    newest: dict[str, Problem] = {}
    for entry in reversed(read_log(root)):
        if entry.kind == DISMISSED:
            break
        if entry.kind == FAILED and entry.at >= since and entry.message not in newest:
            where = " ".join(filter(None, [entry.event, "hook", entry.step and f"({entry.step})"]))
            newest[entry.message] = Problem(entry.file, f"{where} failed: {entry.message}")
    return list(newest.values())[:5]
