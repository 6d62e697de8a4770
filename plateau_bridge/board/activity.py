"""Whether a session works, waits or is over: by its host's word, its hooks', or its transcript."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from plateau_bridge.board.digest import Digest
from plateau_bridge.hosts.registry import Host
from plateau_bridge.model import events
from plateau_bridge.model.hook_events import ANSWER, PERMISSION
from plateau_bridge.model.hook_events import IDLE as AWAITS_PROMPT
from plateau_bridge.sessions.registry import TrackedSession

WAITING, WORKING, IDLE, ENDED = STATES = ("waiting", "working", "idle", "ended")

# How long a transcript may stay silent, in seconds, when nothing else tells.
MOST_SILENCE = 12 * 3600  # on an open call, before the session counts as ended
_IDLE_SILENCE = 3600  # likewise, with none open
_UNLISTED_SILENCE = 60  # likewise, if its host lists what runs, and does not list it
_THINKING_SILENCE = 300  # in the middle of a turn, before it counts as interrupted
# On an open call of each kind, before it probably waits for permission.
_CALL_SILENCE = {
    **dict.fromkeys((events.READ, events.EDIT, events.SEARCH), 15),
    **dict.fromkeys((events.COMMAND, events.TEST, events.TOOL), 150),
}
_LAG = 5  # of a transcript behind a hook


@dataclass(frozen=True)
class Activity:
    state: str
    awaits: str = ""  # PERMISSION or ANSWER, while it is waiting
    subject: str = ""  # the question or the call that it waits on, or the call that it runs
    is_guess: bool = False  # only silence says that it waits
    pid: int = 0


OVER = Activity(ENDED)


def activity_of(
    host: Host,
    digest: Digest,
    tracked: TrackedSession | None,
    running: Mapping[str, int] | None,
    silence: float,
) -> Activity:
    pid = (running or {}).get(digest.session) or (tracked.pid if tracked and tracked.live else 0)
    if not pid and _has_ended(digest, tracked, running is not None, silence):
        return OVER
    asks, kind, words = _open_call(digest)
    awaited = host.transcripts.awaited_now(pid, digest.session) if pid else None
    noted = tracked.waiting if tracked and tracked.waiting_since >= digest.last_event else ""
    awaited = (noted or None) if awaited is None else awaited
    if awaited in (PERMISSION, ANSWER):
        subject = words or (tracked.waiting_on if tracked else "")
        return Activity(WAITING, ANSWER if ANSWER in (asks, noted) else awaited, subject, pid=pid)
    if awaited is None and asks == ANSWER:
        return Activity(WAITING, ANSWER, words, pid=pid)
    # Hooks would have said so, had it asked.
    if awaited is None and not tracked and silence > _CALL_SILENCE.get(kind, MOST_SILENCE):
        return Activity(WAITING, PERMISSION, words, is_guess=True, pid=pid)
    if awaited == AWAITS_PROMPT or (not asks and _is_at_rest(digest, awaited == "", silence)):
        return Activity(IDLE, pid=pid)
    return Activity(WORKING, subject=words, pid=pid)


def may_be_live(running: Mapping[str, int] | None, silence: float) -> bool:
    """For one that is not known to run: whether its transcript must be read to tell."""
    return silence <= (MOST_SILENCE if running is None else _UNLISTED_SILENCE)


def _has_ended(
    digest: Digest, tracked: TrackedSession | None, is_unlisted: bool, silence: float
) -> bool:
    if tracked and not tracked.live:
        return not tracked.ended_at or tracked.ended_at + _LAG >= digest.last_event
    if is_unlisted:
        return silence > _UNLISTED_SILENCE
    return silence > (MOST_SILENCE if digest.open_calls else _IDLE_SILENCE)


def _is_at_rest(digest: Digest, is_called_busy: bool, silence: float) -> bool:
    """A host may call a resumed session busy until its first prompt."""
    if is_called_busy:
        return digest.turn_is_over and silence > _THINKING_SILENCE
    return digest.turn_is_over or silence > _THINKING_SILENCE


def _open_call(digest: Digest) -> tuple[str, str, str]:
    """The newest of any agent's. One that a killed subagent left is older than what followed."""
    calls = sorted(digest.open_calls.items(), key=lambda item: item[1][3], reverse=True)
    main = min(digest.bookmarks, key=len, default="")
    for file, (asks, kind, words, time) in calls:
        if file == main or time + _THINKING_SILENCE >= digest.last_event:
            return asks, kind, words
    return "", "", ""
