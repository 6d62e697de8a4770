"""Reading sessions: what each is about, and how far it has got."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from sqlite3 import Connection

from plateau_core.errors import PlateauError
from plateau_core.text import encodable, is_named_by

_LAST_STEP = "FROM steps WHERE session = s.id AND agent_id = '' ORDER BY position DESC LIMIT 1"
_SELECT = f"""SELECT id,
    coalesce(
        (SELECT text FROM titles WHERE session = s.id AND text != '' ORDER BY is_chosen DESC),
        (SELECT text FROM (
            SELECT text, time, rewound FROM requests WHERE session = s.id ORDER BY time LIMIT 5
        ) ORDER BY rewound, text NOT LIKE '% %' OR text LIKE '[Image %]', time),
        ''),
    started, updated, receipts, failures,
    coalesce((SELECT max(id) FROM receipts WHERE session = s.id), 0),
    (SELECT count(*) FROM compactions WHERE session = s.id),
    coalesce((SELECT model {_LAST_STEP}), window_model, ''),
    (SELECT context {_LAST_STEP}),
    window,
    CASE WHEN limited >= coalesce((SELECT time {_LAST_STEP}), 0) THEN limited END,
    plan, planned, settings_version, settings_role, host
    FROM sessions s"""


@dataclass(frozen=True)
class Session:
    id: str
    title: str  # the person's name for it, else the host's, else its first real request
    started: float
    updated: float
    receipts: int
    failures: int
    last_receipt: int
    compactions: int
    model: str
    context: int | None  # at the main agent's last step
    window: int | None  # as the host stated it
    limited: float | None  # when a usage limit stopped it, unless it has replied since
    plan: str | None  # the last one accepted in plan mode
    planned: float | None
    settings_version: str  # of the settings when it was first recorded
    settings_role: str
    host: str


@dataclass(frozen=True)
class ModelChange:
    time: float
    before: str
    after: str


def list_sessions(db: Connection, limit: int = -1) -> list[Session]:
    """The most recently active first."""
    rows = db.execute(f"{_SELECT} ORDER BY updated DESC LIMIT ?", (limit,))
    return [Session(*row) for row in rows]


def recorded_hosts(db: Connection) -> dict[str, str]:
    """The host of each session."""
    return dict(db.execute("SELECT id, host FROM sessions"))


def newest_session(db: Connection) -> Session | None:
    return next(iter(list_sessions(db, 1)), None)


def get_session(db: Connection, session: str) -> Session | None:
    row = db.execute(f"{_SELECT} WHERE id = ?", (encodable(session),)).fetchone()
    return Session(*row) if row else None


def find_session(db: Connection, start: str | None) -> Session | None:
    """The session whose id, whole or short, begins with `start`; with none, the newest, if any."""
    if not start:
        return newest_session(db)
    if session := get_session(db, start):
        return session
    holding = db.execute("SELECT id FROM sessions WHERE instr(id, ?)", (encodable(start),))
    found = [name for (name,) in holding.fetchall() if is_named_by(name, start)]
    if len(found) > 1:
        raise PlateauError(f"several sessions begin with {start!r}", fix="give more of the id")
    if not found:
        raise PlateauError(
            f"no session begins with {start!r}", fix="see `plateau receipts --sessions`"
        )
    return get_session(db, found[0])


def model_changes(db: Connection, session: str, recent_steps: int = 2000) -> list[ModelChange]:
    """Each time that the main agent's model changed within its last steps, oldest first."""
    steps = db.execute(
        """SELECT time, model FROM steps WHERE session = ? AND agent_id = '' AND model != ''
        ORDER BY position DESC LIMIT ?""",
        (session, recent_steps),
    ).fetchall()[::-1]
    pairs = pairwise(steps)
    return [ModelChange(time, old, new) for (_, old), (time, new) in pairs if old != new]
