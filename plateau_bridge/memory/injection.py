"""Giving a session its index, and what is kept and said just before a compaction."""

from __future__ import annotations

import json
import time
from sqlite3 import Connection

from plateau_bridge.memory import history
from plateau_bridge.memory.index import MAX_CHARS, Index, build_index
from plateau_bridge.store.connection import transaction
from plateau_core.errors import StrPath
from plateau_core.files import hash_bytes, hex_digest, write_atomic
from plateau_core.root import relative, writable_state_path
from plateau_core.settings.load import Settings, in_share

COMPACT = "compact"
SNAPSHOT_VERSION = 1


def give_index(
    db: Connection,
    root: StrPath | None,
    session: str,
    settings: Settings,
    event: str = COMPACT,
    *,
    source: str = "",
    room: int = MAX_CHARS,
    query: str | None = None,
) -> str:
    """Build the block and record that `session` was given it. Empty if there is none to give.

    After a compaction it is the session's own. At any other `event` it is the working set of
    `source`, the session whose work is being taken over.
    """
    is_compaction = event == COMPACT
    setting = "budget.compaction_chars" if is_compaction else "budget.startup_chars"
    budget = min(settings.integer(setting), room, MAX_CHARS)
    number = _compaction_number(db, session) if is_compaction else None
    holdout = is_compaction and in_share(f"{session}:{number}", settings.number("lab.holdout_rate"))
    index = Index()
    if not holdout:
        index = build_index(
            db, root, source or session, settings, budget, query, brief=not is_compaction
        )
    if index.text or is_compaction:
        injection = history.Injection(
            session=session,
            time=time.time(),
            event=event,
            compaction=number,
            receipt=history.last_receipt(db, session),
            budget=budget,
            holdout=holdout,
            settings_version=settings.text("version"),
            settings_sha=settings.sha,
            files="\n".join(index.files),
            text=index.text,
        )
        with transaction(db):
            history.record_injection(db, injection)
    return index.text


def _compaction_number(db: Connection, session: str) -> int:
    """The compaction under way: the newest snapshot's, unless that one has had its index."""
    (injected,) = db.execute(
        "SELECT coalesce(max(compaction), -1) FROM injections WHERE session = ?", (session,)
    ).fetchone()
    snapshot = history.newest_snapshot(db, session)
    return max(int(injected) + 1, snapshot.compaction if snapshot else 0)


def take_snapshot(
    db: Connection, root: StrPath, session: str, settings: Settings, trigger: str
) -> None:
    """Keep what this compaction saw. It is an index, so its size does not grow with the session."""
    receipt, now = history.last_receipt(db, session), time.time()
    number, previous = _compaction_number(db, session), history.newest_snapshot(db, session)
    if previous and previous.compaction == number and previous.receipt != receipt:
        number += 1
    content = {
        "version": SNAPSHOT_VERSION,
        "session": session,
        "compaction": number,
        "time": now,
        "trigger": trigger if trigger in ("auto", "manual") else "",
        "receipt": receipt,
        "index": build_index(db, root, session, settings, MAX_CHARS).text,
    }
    data = (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "replace")
    # A session's id comes from outside, so it is never part of a path.
    name = hex_digest(session)[:16]
    path = writable_state_path(root, "snapshots", f"{name}-{number}.json")
    write_atomic(path, data)
    row = (session, number, now, receipt, relative(root, path), hash_bytes(data))
    with transaction(db):
        db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?)", row)
