"""Each kind of event written to its table, the same however often it is seen. On the hook path."""

from __future__ import annotations

from plateau_bridge.model.events import (
    HOOK,
    ORIGINAL,
    SPOOL,
    TRANSCRIPT,
    UNKNOWN_SUBAGENT,
    stand_in_id,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from plateau_bridge.model.events import Call, Compaction, Event, ModelStep, Request, Spawn


def request_at(db: Connection, event: Event) -> int | None:
    """The request that was open when `event` happened."""
    row = db.execute(
        "SELECT id FROM requests WHERE session = ? AND time <= ? ORDER BY time DESC, id DESC"
        " LIMIT 1",
        (event.session, event.time),
    ).fetchone()
    return row[0] if row else None


def put_request(db: Connection, request: Request, text: str) -> int:
    """A hook's row is claimed by the transcript's line for the same prompt, and the reverse."""
    values = {**vars(request), "text": text}
    if request.line_id:
        seen = "SELECT id FROM requests WHERE session = :session AND line_id = :line_id"
        unclaimed = """SELECT id FROM requests WHERE session = :session AND line_id = ''
            AND (text = :text OR prompt_id = nullif(:prompt_id, ''))
            ORDER BY prompt_id = :prompt_id DESC, id"""
        row = db.execute(seen, values).fetchone() or db.execute(unclaimed, values).fetchone()
        if row:
            claim = "UPDATE requests SET line_id = ?, time = ?, follows = ? WHERE id = ?"
            db.execute(claim, (request.line_id, request.time, request.follows, row[0]))
    else:
        row = db.execute(
            """SELECT id FROM (
                SELECT * FROM requests WHERE session = :session ORDER BY time DESC LIMIT 100
            ) WHERE prompt_id = nullif(:prompt_id, '') AND text = :text""",
            values,
        ).fetchone()
    if row:
        return int(row[0])
    insert = """INSERT INTO requests (session, time, prompt_id, line_id, text, follows)
        VALUES (:session, :time, :prompt_id, :line_id, :text, :follows)"""
    return db.execute(insert, values).lastrowid or 0


def put_reply(db: Connection, said: Event, text: str) -> None:
    """The latest words of a turn stand for it."""
    db.execute(
        "UPDATE requests SET reply = ?, replied = ? WHERE id = ? AND replied <= ?",
        (text, said.time, request_at(db, said), said.time),
    )


def standing_report(db: Connection, said: Event) -> str:
    """The turn's reply so far, unless the agent has done more since than look at things."""
    row = db.execute(
        """SELECT reply FROM requests q WHERE id = ? AND NOT EXISTS (
            SELECT 1 FROM (SELECT * FROM receipts WHERE session = ? ORDER BY id DESC LIMIT 200)
            WHERE agent_id = '' AND time > q.replied AND time <= ?
            AND kind NOT IN ('read', 'search'))""",
        (request_at(db, said), said.session, said.time),
    ).fetchone()
    return row[0] if row else ""


def put_answer(db: Connection, given: Event, question: str, text: str) -> None:
    db.execute(
        "UPDATE requests SET answers = json_patch(coalesce(answers, '{}'), json_object(?, ?))"
        " WHERE id = ?",
        (question, text, request_at(db, given)),
    )


def pair_call(db: Connection, call: Call) -> None:
    """Give both reports of one call the log's id, whichever is stored first.

    The host runs a call's hook before it logs the result, so each pairs with the nearest that way.
    """
    if call.source != TRANSCRIPT:
        logged = db.execute(
            """SELECT call_id FROM (SELECT * FROM receipts WHERE session = :session
                ORDER BY id DESC LIMIT 200)
            WHERE step != '' AND tool = :tool AND target = :target AND time >= :hooked_at
            ORDER BY time LIMIT 1""",
            {name: vars(call)[name] for name in ("session", "tool", "target", "hooked_at")},
        ).fetchone()
        call.call_id = logged[0] if logged else call.call_id
        return
    # A hook may have taken a subagent's call for its parent's, which is then examined again.
    db.execute(
        """UPDATE OR IGNORE receipts SET call_id = :id, agent = :agent, agent_id = :agent_id,
            examined = examined AND agent_id = :agent_id AND outcome = :outcome
        WHERE call_id = (SELECT min(call_id) FROM receipts WHERE call_id BETWEEN :low AND :high)""",
        {
            "id": call.call_id,
            "agent": call.agent,
            "agent_id": call.agent_id,
            "low": stand_in_id(call.likeness, 0),
            "outcome": "fail" if call.failed else "ok",
            "high": stand_in_id(call.likeness, call.time) + "~",
        },
    )


def add_receipt(db: Connection, call: Call) -> int:
    file = call.files[0] if call.files else None
    cursor = db.execute(
        """INSERT INTO receipts (session, call_id, time, source, agent, agent_id, tool, kind,
            target, outcome, detail, reason, file, hash, request, step, examined, other_files)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            *(call.session, call.call_id, call.time, call.source, call.agent, call.agent_id),
            *(call.tool, call.kind, call.target, "fail" if call.failed else "ok", call.detail),
            *(call.reason or call.description, file, call.hashes.get(file or "")),
            *(call.request, call.step, call.source in (HOOK, TRANSCRIPT), _other_files(call)),
        ),
    )
    _add_results(db, cursor.lastrowid or 0, call)
    return cursor.lastrowid or 0


def correct_receipt(db: Connection, receipt: int, call: Call) -> None:
    """For one first stored without its output, or by an earlier release."""
    db.execute(
        """UPDATE receipts SET kind = ?, target = ?, outcome = ?, detail = ?, file = ?,
            other_files = ?, examined = 1, source = replace(source, ?, ?) WHERE id = ?""",
        (
            *(call.kind, call.target, "fail" if call.failed else "ok", call.detail),
            *(call.files[0] if call.files else None, _other_files(call)),
            *(SPOOL, TRANSCRIPT, receipt),
        ),
    )
    _add_results(db, receipt, call)


def _other_files(call: Call) -> str:
    return "\n".join(call.files[1:])


def _add_results(db: Connection, receipt: int, call: Call) -> None:
    for position, check in enumerate(call.checks):
        found = (check.kind, check.command, check.folder, check.outcome)
        row = (call.session, receipt, position, *found)
        db.execute("REPLACE INTO checks VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    for position, commit in enumerate(call.commits):
        made = (call.session, receipt, position, *commit)
        db.execute("REPLACE INTO commits VALUES (?, ?, ?, ?, ?)", made)


def complete_receipt(db: Connection, receipt: int, call: Call) -> None:
    """Add what only this source knows: the hook has the hash, the transcript the reply."""
    if call.hashes and (digest := call.hashes.get(call.files[0])):
        db.execute("UPDATE receipts SET hash = ? WHERE id = ? AND hash IS NULL", (digest, receipt))
    if call.reason:
        db.execute("UPDATE receipts SET reason = ? WHERE id = ?", (call.reason, receipt))
    if call.step:
        db.execute(
            """UPDATE receipts SET step = ?, time = ?, request = coalesce(?, request)
            WHERE id = ? AND step = ''""",
            (call.step, call.time, call.request, receipt),
        )


def credit_step(db: Connection, receipt: int, call: Call) -> None:
    chars = len(call.output) + len(call.written) + 1
    db.execute(
        """UPDATE steps SET receipt = ?, receipt_chars = ?
        WHERE step = ? AND session = ? AND receipt_chars < ?""",
        (receipt, chars, call.step, call.session, chars),
    )


def put_step(db: Connection, step: ModelStep) -> None:
    """A reply's later lines carry its final usage."""
    values = {**vars(step), **vars(step.usage), "request": request_at(db, step)}
    db.execute(
        """INSERT INTO steps (session, agent_id, position, step, time, request, model,
            context, cache_write, cache_read, output, cache_write_hour, cost)
        VALUES (:session, :agent_id,
            (SELECT coalesce(max(position) + 1, 0) FROM steps
                WHERE session = :session AND agent_id = :agent_id),
            :step, :time, :request, :model, :context, :cache_write, :cache_read, :output,
            :cache_write_hour, :cost)
        ON CONFLICT (step, session) DO UPDATE SET context = :context, cache_write = :cache_write,
            cache_read = :cache_read, output = :output, cache_write_hour = :cache_write_hour,
            cost = :cost""",
        values,
    )


def put_compaction(db: Connection, compaction: Compaction) -> None:
    """The original's store knows a compaction only by its time, so it yields to the transcript."""
    last = db.execute(
        """SELECT position + 1, model, context FROM steps WHERE session = ? AND agent_id = ''
        ORDER BY position DESC LIMIT 1""",
        (compaction.session,),
    ).fetchone()
    if compaction.source == ORIGINAL and last:
        return
    if compaction.source != ORIGINAL:
        superseded = "DELETE FROM compactions WHERE session = ? AND source = ?"
        db.execute(superseded, (compaction.session, ORIGINAL))
    position, model, context = last or (0, "", 0)
    db.execute(
        "INSERT OR IGNORE INTO compactions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(compaction.session, compaction.key, compaction.source, compaction.time),
            *(compaction.trigger, compaction.tokens or context, model, position),
        ),
    )


def put_spawn(db: Connection, spawn: Spawn) -> None:
    db.execute(
        "INSERT OR IGNORE INTO subagents VALUES (?, ?, ?, ?)",
        (spawn.session, spawn.child_id, spawn.child, spawn.call_id),
    )
    # Older versions of the host name a subagent's type only when it has finished.
    db.execute(
        """UPDATE receipts SET agent = ?
        WHERE session = ? AND agent_id = ? AND agent_id != '' AND agent = ?""",
        (spawn.child, spawn.session, spawn.child_id, UNKNOWN_SUBAGENT),
    )


def subagent_label(db: Connection, event: Event) -> str:
    row = db.execute(
        "SELECT agent FROM subagents WHERE session = ? AND agent_id = ?",
        (event.session, event.agent_id),
    ).fetchone()
    return row[0] if row else UNKNOWN_SUBAGENT
