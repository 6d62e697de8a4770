"""The one way into the store. A call seen by several sources is one receipt. On the hook path."""

from __future__ import annotations

import os
import time

from plateau_bridge.ingest.storable import (
    DETAIL_CHARS,
    FOLDER_CHARS,
    PLAN_CHARS,
    REASON_CHARS,
    REQUEST_CHARS,
    make_storable,
    safe_line,
    safe_reply,
    safe_text,
)
from plateau_bridge.memory import feed
from plateau_bridge.memory.observe import Observation
from plateau_bridge.model.events import (
    ORIGINAL,
    SPOOL,
    TRANSCRIPT,
    UNKNOWN_SUBAGENT,
    Answer,
    Call,
    Compaction,
    Event,
    MachinePrompt,
    ModelStep,
    PlanAccepted,
    RefusedStop,
    Request,
    Rewind,
    Spawn,
    Summary,
    Text,
    Title,
    UsageLimit,
    Window,
)
from plateau_bridge.store import rows
from plateau_bridge.store.connection import StoreBusy, StoreDamaged, transaction, writing
from plateau_core.errors import StrPath
from plateau_core.root import state_path
from plateau_core.settings.load import Settings, load_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from sqlite3 import Connection

HOOK_WAIT_SECONDS = 2.0
_REMARK_CHARS = 400


class _Tally:
    """What one batch adds to a session's row."""

    def __init__(self, folder: str, pruned_until: float) -> None:
        self.folder = folder
        self.pruned_until = pruned_until
        self.times: list[float] = []
        self.receipts = 0
        self.failures = 0
        self.last_words: Text | None = None  # only these are worth redacting and storing


class Recorder:
    def __init__(self, db: Connection, root: StrPath, settings: Settings, host: str = "") -> None:
        self._host = host
        self._db = db
        self._root = os.fspath(root)
        self._settings = settings
        self._tallies: dict[str, _Tally] = {}
        self._prepared: Mapping[Call, Observation] = {}

    def record(
        self, events: Iterable[Event], prepared: Mapping[Call, Observation] | None = None
    ) -> int:
        """Store the events in one transaction, and say how many receipts were new.

        `prepared` holds the calls that have been made storable already, with what each shows.
        """
        self._tallies, self._prepared = {}, prepared or {}
        with transaction(self._db):
            for event in events:
                tally = self._tallies.get(event.session) or self._begin(event)
                if isinstance(event, (Title, Rewind, MachinePrompt)):
                    self._amend(event, tally)
                elif event.time > tally.pruned_until:
                    if not tally.times:
                        self._add_session(event)
                    tally.times.append(event.time)
                    self._record(event, tally)
            for session, tally in self._tallies.items():
                self._keep_reply(tally)
                self._add_up(session, tally)
        return sum(tally.receipts for tally in self._tallies.values())

    def _begin(self, event: Event) -> _Tally:
        folder, until = self._db.execute(
            """SELECT (SELECT folder FROM sessions WHERE id = :id),
                (SELECT until FROM pruned WHERE session = :id)""",
            {"id": event.session},
        ).fetchone()
        tally = _Tally(folder or "", -1.0 if until is None else until)
        self._tallies[event.session] = tally
        return tally

    def _add_session(self, event: Event) -> None:
        version, role = safe_line(self._settings.text("version"), 80), self._settings.role
        added = self._db.execute(
            """INSERT OR IGNORE INTO sessions (id, folder, started, updated, recorded,
                settings_version, settings_role) VALUES (?, '', ?, ?, 0, ?, ?)""",
            (event.session, event.time, event.time, version, role),
        )
        if self._host and (added.rowcount or event.source == TRANSCRIPT):
            self._set(event, host=self._host)

    def _add_up(self, session: str, tally: _Tally) -> None:
        if tally.times:
            self._db.execute(
                """UPDATE sessions SET folder = ?, started = min(started, ?),
                    updated = max(updated, ?), recorded = ?,
                    receipts = receipts + ?, failures = failures + ? WHERE id = ?""",
                (
                    *(tally.folder, min(tally.times), max(tally.times), time.time()),
                    *(tally.receipts, tally.failures, session),
                ),
            )

    def _record(self, event: Event, tally: _Tally) -> None:
        db = self._db
        if not tally.folder:
            tally.folder = safe_text(event.cwd, FOLDER_CHARS)
        if event.agent == UNKNOWN_SUBAGENT:
            event.agent = rows.subagent_label(db, event)
        if isinstance(event, Call):
            self._call(event, tally)
        elif isinstance(event, ModelStep):
            rows.put_step(db, event)
        elif isinstance(event, Text):
            feed.note_text(db, self._settings, event)
            if not event.agent_id and event.source != ORIGINAL:
                tally.last_words = event
        elif isinstance(event, RefusedStop):
            row = (event.session, event.key, event.time, safe_line(event.reason, REASON_CHARS))
            db.execute("REPLACE INTO refused_stops VALUES (?, ?, ?, ?)", row)
        elif isinstance(event, Request):
            self._keep_reply(tally)
            event.id = rows.put_request(db, event, safe_text(event.text, REQUEST_CHARS))
            feed.note_request(db, event)
        elif isinstance(event, Answer):
            asked, said = (safe_line(each, REASON_CHARS) for each in (event.question, event.text))
            rows.put_answer(db, event, asked, said)
        elif isinstance(event, Compaction):
            rows.put_compaction(db, event)
        elif isinstance(event, Summary) and not event.agent_id:
            from plateau_bridge.memory.summary import note_summary

            note_summary(db, event)
        elif isinstance(event, Spawn):
            rows.put_spawn(db, event)
        elif isinstance(event, Window):
            self._set(event, window=event.tokens, window_model=event.model)
            self._set(event, compacts_at=event.compacts_at)
        elif isinstance(event, UsageLimit):
            self._set(event, limited=event.time)
        elif isinstance(event, PlanAccepted):
            self._set(event, plan=safe_text(event.text, PLAN_CHARS), planned=event.time)

    def _amend(self, event: Title | Rewind | MachinePrompt, tally: _Tally) -> None:
        """These correct the record. They are no sign that the session is active."""
        from plateau_bridge.ingest import corrections

        self._keep_reply(tally)
        if isinstance(event, Title):
            row = (event.session, event.is_chosen, safe_line(event.text, DETAIL_CHARS))
            self._db.execute("REPLACE INTO titles VALUES (?, ?, ?)", row)
        elif isinstance(event, Rewind):
            corrections.rewind(self._db, event)
        else:
            corrections.withdraw_request(self._db, event)

    def _keep_reply(self, tally: _Tally) -> None:
        if said := tally.last_words:
            words, report = safe_reply(said.text), rows.standing_report(self._db, said)
            # A remark, as when background work ends, adds to a report and does not replace it.
            if len(words) < _REMARK_CHARS <= len(report):
                words = report if words in report else safe_reply(f"{report}\n\n{words}")
            rows.put_reply(self._db, said, words)
            tally.last_words = None

    def _set(self, event: Event, **values: object) -> None:
        columns = ", ".join(f"{name} = :{name}" for name in values)
        update = f"UPDATE sessions SET {columns} WHERE id = :id"
        self._db.execute(update, {**values, "id": event.session})

    def _call(self, call: Call, tally: _Tally) -> None:
        db = self._db
        if (seen := self._prepared.get(call)) is None:
            make_storable(call, self._root, tally.folder)
        call.request = rows.request_at(db, call)
        if call.likeness:
            rows.pair_call(db, call)
        known = "SELECT id, session, examined FROM receipts WHERE call_id = ?"
        if row := db.execute(known, (call.call_id,)).fetchone():
            receipt, session, examined = row
            if session != call.session:
                feed.inherit_call(db, call.session, receipt, session)  # a fork repeats its parent
                return
            rows.complete_receipt(db, receipt, call)
            to_learn = not examined and call.source == TRANSCRIPT
            if to_learn:
                from plateau_bridge.ingest.corrections import examine_again

                tally.failures += examine_again(db, receipt, call)
                seen = None  # it has gained the hashes that a hook took
        else:
            receipt, to_learn = rows.add_receipt(db, call), call.source != SPOOL
            tally.receipts += 1
            tally.failures += call.failed
        if to_learn:
            reads = self._settings.flag("nodes.read_facts")
            seen = seen or Observation(self._root, call, learn_from_reads=reads)
            feed.learn_call(db, receipt, call, seen)
        if call.step:
            rows.credit_step(db, receipt, call)
        if call.step or call.reason:
            feed.place_call(db, receipt, call, is_pending=to_learn)


def record_live(root: StrPath, events: Sequence[Event], host: str = "") -> None:
    """Record one session's events as they happen. What a locked store cannot take is spooled."""
    settings = load_settings(root, events[0].session)
    if settings.role == "off":
        return
    try:
        with writing(root, HOOK_WAIT_SECONDS) as db:
            drain_spool(Recorder(db, root, settings), root)
            Recorder(db, root, settings, host).record(events)
    except (StoreBusy, StoreDamaged) as error:
        from plateau_bridge.ingest.spool import spool

        spool(root, events)
        if isinstance(error, StoreDamaged):
            raise


def drain_spool(recorder: Recorder, root: StrPath) -> int:
    if not os.path.isdir(state_path(root, SPOOL)):
        return 0
    from plateau_bridge.ingest.spool import drain

    return drain(recorder.record, root)
