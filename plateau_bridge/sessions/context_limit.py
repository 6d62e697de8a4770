"""Where a session's next compaction comes, and how full its context is. On the hook path."""

from __future__ import annotations

from plateau_bridge.hosts.registry import TRANSCRIPTS, host_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Literal

    from plateau_core.settings.load import Settings

_OVERSHOOT = 1.15  # how far past the threshold one step may carry the context
_SOURCES = {
    "setting": "your setting",
    "host": "where the agent's settings have it compact",
    "compaction": "where this model last compacted",
    "window": "where the agent compacts in its window",
}


class Limit:
    def __init__(
        self, tokens: int, source: Literal["setting", "host", "compaction", "window"], window: int
    ) -> None:
        self.tokens = tokens  # what the forecast aims at: where the next compaction comes
        self.source = source
        self.window = window  # the same, unless the window is known

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Limit) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.tokens, self.source, self.window))

    def describe(self) -> str:
        return _SOURCES[self.source]


def context_now(db: Connection, session: str, settings: Settings) -> tuple[int, Limit | None, int]:
    """The tokens in the context, their limit, and the compactions so far, without the whole curve.

    There are no tokens before the first reply, or between a compaction and the reply after it.
    """
    last = db.execute(
        """SELECT position, context, model FROM steps WHERE session = ? AND agent_id = ''
        ORDER BY position DESC LIMIT 1""",
        (session,),
    ).fetchone()
    compactions, compacted_at = db.execute(
        "SELECT count(*), coalesce(max(position), 0) FROM compactions WHERE session = ?", (session,)
    ).fetchone()
    if last is None or last[0] < compacted_at:
        return 0, None, compactions
    _, tokens, model = last
    return tokens, limit_of(db, session, settings, model, tokens), compactions


def limit_of(
    db: Connection, session: str, settings: Settings, model: str, latest: int
) -> Limit | None:
    """`latest` is the context at the last reply. It never guesses."""
    return set_limit(settings) or _hosts_limit(db, session, settings, model, latest)


def set_limit(settings: Settings) -> Limit | None:
    tokens = settings.integer("context.limit") or settings.integer("compaction.window")
    return Limit(tokens, "setting", tokens) if tokens else None


def _hosts_limit(
    db: Connection, session: str, settings: Settings, model: str, latest: int
) -> Limit | None:
    """By the host's settings, else where it was seen to compact, else by its window."""
    row = db.execute("SELECT host FROM sessions WHERE id = ?", (session,)).fetchone()
    (window, compacts_at, stated_by), point = _stated_window(db, session, model), None
    if compacts_at and row and row[0] == stated_by:
        return Limit(compacts_at, "window", window)
    if row and (host := host_named(row[0])).can(TRANSCRIPTS):
        point = host.transcripts.compaction_point(settings.root, window)
    if point and point.is_set:
        return Limit(point.tokens, "host", point.window)
    seen = _observed_threshold(db, model)
    # The same model can run in a larger window, and a context far past the mark shows that it does.
    holds = seen and latest <= seen * _OVERSHOOT
    if holds and not (point and point.tokens <= seen * _OVERSHOOT):
        return Limit(seen, "compaction", seen)
    return Limit(point.tokens, "window", point.window) if point else None


def _observed_threshold(db: Connection, model: str) -> int:
    """A compaction comes at the first step past the threshold, so the lowest of late is nearest."""
    rows = db.execute(
        """SELECT tokens FROM compactions WHERE trigger = 'auto' AND model = nullif(?, '')
        AND tokens > 0 ORDER BY time DESC LIMIT 5""",
        (model,),
    ).fetchall()
    return min((int(n) for (n,) in rows if n * _OVERSHOOT >= rows[0][0]), default=0)


def _stated_window(db: Connection, session: str, model: str) -> tuple[int, int, str]:
    """What a host said of this model: in this session, else in the latest that one did.

    The window, where it compacts if it said so, and which host that was.
    """
    # A hook may add a variant to the transcript's name for the model, as in `name[1m]`.
    row = db.execute(
        """SELECT window, compacts_at, host FROM sessions
        WHERE window IS NOT NULL AND CASE WHEN id = :session
            THEN '' IN (:model, window_model) OR instr(window_model || '[', :model || '[') = 1
            ELSE window_model = nullif(:model, '') END
        ORDER BY id = :session DESC, updated DESC LIMIT 1""",
        {"session": session, "model": model},
    ).fetchone()
    return (int(row[0]), row[1], row[2]) if row else (0, 0, "")
