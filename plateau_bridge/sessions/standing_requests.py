"""What stands for one session: requests pinned or dropped, and what its handoff passed on.

It is in the authority record, since the agent is told that a person said it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from plateau_core.authority.storage import (
    read_record,
    record_lock,
    record_path,
    writable_record_path,
    write_record,
)
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import hash_bytes
from plateau_core.text import inert, one_line

MAX_PINS = 12
MAX_PIN_CHARS = 500
_TITLE = "[Plateau: standing instructions, pinned by the person from their own requests]"


class StandingRequests(NamedTuple):
    """Requests are named by their words, on one line: ids do not outlive a rebuilt store."""

    pinned: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    goal: str = ""  # of the session that this one carries on
    earlier: tuple[str, ...] = ()  # that session's requests

    def as_context(self) -> str:
        return inert("\n".join([_TITLE, *(f'- "{pin}"' for pin in self.pinned)]))


def _place(session: str) -> tuple[str, str]:
    name = hash_bytes(session.encode("utf-8", "replace"))[-24:]
    return "standing", f"{name}.json"


def read_standing(root: StrPath, session: str) -> StandingRequests:
    def build(data: dict[str, Any]) -> StandingRequests:
        pinned, dropped, earlier = (
            tuple(map(one_line, data[key])) for key in ("pinned", "dropped", "earlier")
        )
        return StandingRequests(pinned, dropped, one_line(data["goal"]), earlier)

    return read_record(record_path(root, *_place(session)), build) or StandingRequests()


def pin(root: StrPath, session: str, request: str) -> None:
    words = one_line(request)
    if len(words) > MAX_PIN_CHARS:
        cause = f"a pinned request is told whole, so it takes at most {MAX_PIN_CHARS} characters"
        raise PlateauError(cause, fix="say it more briefly, and pin that")

    def change(old: StandingRequests) -> StandingRequests:
        pinned = (*_less(old.pinned, words), words)
        if len(pinned) > MAX_PINS:
            raise PlateauError(f"{MAX_PINS} requests are pinned already", fix="unpin one first")
        return old._replace(pinned=pinned, dropped=_less(old.dropped, words))

    _update(root, session, change)


def drop(root: StrPath, session: str, request: str) -> None:
    """It is no longer given back or handed on. The session's record keeps it."""
    words = one_line(request)

    def change(old: StandingRequests) -> StandingRequests:
        dropped = (*_less(old.dropped, words), words)
        return old._replace(pinned=_less(old.pinned, words), dropped=dropped)

    _update(root, session, change)


def restore(root: StrPath, session: str, request: str) -> None:
    """Neither pinned nor dropped."""
    words = one_line(request)

    def change(old: StandingRequests) -> StandingRequests:
        return old._replace(pinned=_less(old.pinned, words), dropped=_less(old.dropped, words))

    _update(root, session, change)


def inherit(root: StrPath, session: str, passed_on: StandingRequests) -> None:
    if any(passed_on):
        _update(root, session, lambda _: passed_on)


def _less(requests: tuple[str, ...], words: str) -> tuple[str, ...]:
    return tuple(each for each in requests if each != words)


def _update(
    root: StrPath, session: str, change: Callable[[StandingRequests], StandingRequests]
) -> None:
    with record_lock(root, "standing"):
        new = change(read_standing(root, session))
        write_record(writable_record_path(root, *_place(session)), new._asdict())
