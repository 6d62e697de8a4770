"""A session's rows, measured from the receipt store and the lab's notes."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection

from plateau_bridge.hosts.reading import heading_of
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.ledger import notes
from plateau_bridge.ledger.rereads import measure_rereading
from plateau_bridge.ledger.row import (
    CANARY,
    INCUMBENT,
    MAIN,
    SUBAGENT,
    UNHOOKED,
    LedgerRow,
    Probe,
    model_label,
    parse_record,
    version_label,
)
from plateau_bridge.model.events import HOOK, ORIGINAL, SPOOL, TEST
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.store.bookmarks import main_transcript
from plateau_core.authority import arming
from plateau_core.errors import PlateauError, StrPath

_UNFINISHED = (
    arming.ALLOW_BLOCKED,
    arming.ALLOW_REVIEW,
    arming.ALLOW_STALLED,
    arming.ALLOW_UNVERIFIED,
)


def measure_session(
    db: Connection, root: StrPath, session: str, pruned: float = 0
) -> list[LedgerRow]:
    """The main agent's row, then each subagent's. What came before `pruned` is counted already."""
    query = "SELECT started, updated, settings_version, settings_role FROM sessions WHERE id = ?"
    started, ended, *configured = db.execute(query, (session,)).fetchone()
    version, role = _arm(db, root, session, *configured)
    shared = LedgerRow("", notes.digest(session), bridge_version=version, role=role)
    shared = replace(shared, started=int(started), ended=int(ended))
    since = max(pruned, _inherited_until(db, session))
    work = _work(db, session, since, shared)
    return [_with_memory(db, root, session, since, work.pop("")), *work.values()]


def _summary_tokens(db: Connection, session: str, since: float) -> int:
    with suppress(PlateauError):  # the host deletes old transcripts
        if heading := heading_of(main_transcript(db, session)):
            return host_named(heading.host).transcripts.summary_tokens(heading.path, since)
    return 0


def _arm(db: Connection, root: StrPath, session: str, version: str, role: str) -> tuple[str, str]:
    """The store labels an imported session with today's settings, which never applied to it."""
    query = "SELECT DISTINCT source FROM receipts WHERE session = ?"
    sources = {source for (source,) in db.execute(query, (session,))}
    injected = db.execute("SELECT 1 FROM injections WHERE session = ?", (session,)).fetchone()
    if sources & {HOOK, SPOOL} or injected or read_session(root, session):
        return version_label(version), CANARY if role == CANARY else INCUMBENT
    return "original" if ORIGINAL in sources else "none", UNHOOKED


def _inherited_until(db: Connection, session: str) -> float:
    """A fork's transcript begins with a copy of its parent's, which has been counted there."""
    (time,) = db.execute(
        """SELECT coalesce(max(own.time), 0) FROM steps own
        JOIN steps other ON other.step = own.step AND other.session != own.session
        JOIN sessions parent ON parent.id = other.session
        WHERE own.session = :id AND other.time = own.time
            AND parent.rowid < (SELECT rowid FROM sessions WHERE id = :id)""",
        {"id": session},
    ).fetchone()
    return float(time)


def _work(db: Connection, session: str, since: float, shared: LedgerRow) -> dict[str, LedgerRow]:
    """Each agent's steps and calls, by its id."""
    rows: dict[str, LedgerRow] = {}

    def row_of(agent: str) -> LedgerRow:
        kind = SUBAGENT if agent else MAIN
        return rows.get(agent) or replace(shared, id=notes.digest(session, agent), agent=kind)

    rows[""] = row_of("")
    # Beside max(), SQLite takes a bare column from that row: here, the last model.
    steps = """SELECT agent_id, count(*), total(context), total(output), model, max(position)
        FROM steps WHERE session = ? AND time > ? GROUP BY agent_id"""
    for agent, count, read, written, model, _ in db.execute(steps, (session, since)):
        spent = replace(row_of(agent), tokens_in=int(read), tokens_out=int(written))
        rows[agent] = replace(spent, steps=count, model=model_label(model))
    calls = """SELECT agent_id, count(*), sum(kind = :test AND outcome = 'ok'),
            sum(kind = :test AND outcome = 'fail')
        FROM receipts WHERE session = :id GROUP BY agent_id"""
    for agent, count, passed, failed in db.execute(calls, {"id": session, "test": TEST}):
        rows[agent] = replace(
            row_of(agent), receipts=count, tests_passed=passed, tests_failed=failed
        )
    return rows


def _with_memory(
    db: Connection, root: StrPath, session: str, since: float, row: LedgerRow
) -> LedgerRow:
    """What only the main agent has: turns, compactions, the index and the gatekeeper."""
    turns, injections, chars, lookups, hits = db.execute(
        """SELECT * FROM (SELECT count(*) FROM requests WHERE session = :id AND time > :since),
        (SELECT count(*), total(length(text)) FROM injections WHERE session = :id AND text != ''),
        (SELECT count(*), total(hits > 0) FROM lookups WHERE session = :id)""",
        {"id": session, "since": since},
    ).fetchone()
    draws = {
        note["time"]: note["percent"]
        for note in notes.read(root, session, notes.DRAW, since)
        if type(note.get("percent")) is int
    }
    rereading = measure_rereading(db, session, since, draws)
    stops = Counter(str(n.get("verdict")) for n in notes.read(root, session, notes.STOP, since))
    stops[arming.ALLOW_DONE] += sum(at > since for at in arming.times_accepted(root, session))
    probes = notes.read(root, session, notes.PROBE, since)
    return replace(
        row,
        turns=turns,
        compaction_tokens=_summary_tokens(db, session, since),
        injections=injections,
        injection_chars=int(chars),
        rederivations=rereading.total,
        lookups=lookups,
        lookup_hits=int(hits),
        stops_refused=stops[arming.BLOCK],
        stops_done=stops[arming.ALLOW_DONE],
        stops_unfinished=sum(stops[verdict] for verdict in _UNFINISHED),
        compactions=rereading.compactions,
        probes=tuple(parse_record(Probe, note, notes.path_of(root, session)) for note in probes),
    )
