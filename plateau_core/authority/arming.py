"""Which session the gatekeeper holds, and what it last decided. On the hook path."""

from __future__ import annotations

import os
import time

from plateau_core.authority.storage import read_record, record_lock, record_path, write_record
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import append_line, hex_digest, read_bytes, remove, text_or_empty
from plateau_core.plan.binding import plan_hash
from plateau_core.root import authority_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BLOCK = "BLOCK"
ALLOW_DONE = "ALLOW_DONE"
ALLOW_UNPROVEN = "ALLOW_UNPROVEN"
ALLOW_BLOCKED = "ALLOW_BLOCKED"
ALLOW_REVIEW = "ALLOW_REVIEW"
ALLOW_STALLED = "ALLOW_STALLED"
ALLOW_WAITING = "ALLOW_WAITING"
ALLOW_UNVERIFIED = "ALLOW_UNVERIFIED"
ALLOW_ONCE = "ALLOW_ONCE"

QUESTION = "question"  # in the memo

# The first exists exactly while a session is armed, so that most hooks need one stat.
_ARMED = "armed.json"
_ENDED = "disarmed.json"
_ACCEPTED = "accepted"


class Arming:
    """One task bound to one session. An empty `session` waits for the next one to start."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.task: str = fields["task"]
        self.session: str = fields["session"]
        self.next_host: str = fields.get("next_host", "")  # whose next session; empty means any
        self.armed_at: float = fields["armed_at"]
        self.plan_path: str = fields["plan_path"]
        self.plan_hash: str = fields["plan_hash"]
        self.exact_bytes: bool = fields["exact_bytes"]
        self.pass_once: bool = fields.get("pass_once", False)
        self.verdict: str = fields.get("verdict", "")
        self.reason: str = fields.get("reason", "")
        self.judged_at: float = fields.get("judged_at", 0.0)
        self.content: str = fields.get("content", "")
        self.memo: dict[str, Any] = fields.get("memo", {})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arming) and vars(self) == vars(other)

    @property
    def question(self) -> str:
        """What the agent asked as it was let wait, until the person speaks."""
        return str(self.memo.get(QUESTION, "")) if self.verdict == ALLOW_WAITING else ""

    def awaits(self, host: str) -> bool:
        return not self.session and self.next_host in ("", host)

    def plan_drifted(self) -> bool:
        try:
            data = read_bytes(self.plan_path)
            return data is None or plan_hash(data, self.exact_bytes) != self.plan_hash
        except PlateauError:
            return True

    def start_afresh(self) -> None:
        """A person has stepped in, so the last verdict and the count of blocks no longer hold."""
        self.verdict = self.reason = self.content = ""
        self.memo.pop("counters", None)


def arming_path(root: StrPath) -> str:
    return record_path(root, _ARMED)


def is_armed(root: StrPath) -> bool:
    return os.path.exists(arming_path(root))


def armed_anywhere() -> bool:
    """Whether any project of this user has an armed session."""
    home = authority_home()
    roots = os.listdir(home) if os.path.isdir(home) else []
    return any(os.path.exists(os.path.join(home, root, _ARMED)) for root in roots)


def read_arming(root: StrPath) -> Arming | None:
    return read_record(arming_path(root), Arming)


def last_arming(root: StrPath) -> Arming | None:
    """The present arming, else the one that ended last."""
    return read_arming(root) or read_record(record_path(root, _ENDED), Arming)


def begin_arming(root: StrPath, arming: Arming) -> None:
    with record_lock(root, "arming"):
        write_record(arming_path(root), vars(arming))
        forget_ended_arming(root)


def end_arming(root: StrPath, verdict: str = "", reason: str = "") -> None:
    with record_lock(root, "arming"):
        try:
            if arming := read_arming(root):
                arming.verdict, arming.reason, arming.judged_at = verdict, reason, time.time()
                write_record(record_path(root, _ENDED), vars(arming))
        except PlateauError:
            pass  # Letting go must work on a damaged record and on a full disk.
        remove(arming_path(root))


def end_as_accepted(root: StrPath, session: str, reason: str) -> None:
    """No hook sees this DONE, so it is kept for the session's ledger."""
    end_arming(root, ALLOW_DONE, reason)
    append_line(record_path(root, _ACCEPTED), f"{hex_digest(session)} {time.time():.3f}")


def times_accepted(root: StrPath, session: str) -> list[float]:
    """When a person's acceptance made DONE of a task that this session was held to."""
    import re

    pattern = rf"(?m)^{hex_digest(session)} (\d+\.\d+)$"
    return [float(at) for at in re.findall(pattern, text_or_empty(record_path(root, _ACCEPTED)))]


def forget_ended_arming(root: StrPath) -> None:
    remove(record_path(root, _ENDED))


def edit_arming(root: StrPath) -> _Edit:
    """`with edit_arming(root) as arming:` saves what the block changes. None if not armed."""
    return _Edit(root)


class _Edit:
    def __init__(self, root: StrPath) -> None:
        self._root = root
        self._lock = record_lock(root, "arming")

    def __enter__(self) -> Arming | None:
        self._lock.__enter__()
        try:
            self._arming = read_arming(self._root)
        except PlateauError:
            self._lock.__exit__()
            raise
        return self._arming

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if self._arming and failure is None:
                write_record(arming_path(self._root), vars(self._arming))
        finally:
            self._lock.__exit__()
