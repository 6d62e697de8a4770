"""Memory's steps: arrows at a stop, a snapshot before a compaction, and the index after it."""

from __future__ import annotations

import time

from plateau_bridge.model.hook_events import HookEvent, HookReply
from plateau_bridge.sessions import hook_log
from plateau_core.settings.load import Settings, load_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

TEACHING = (
    "Plateau: when you settle a choice or establish a fact, write it on a line of its own that"
    " starts `DECISION:` or `FACT:` (also `DEAD END:`, `NEXT:`); such lines survive compaction.\n"
    "Before searching again for something seen earlier, run `plateau lookup WORDS`."
)
STEERING = (
    "Keep in the summary, word for word: the person's open request and constraints; every line that"
    " starts DECISION:, FACT:, DEAD END: or NEXT:; each unresolved error with the command that gave"
    " it; and the exact paths and identifiers that the remaining work needs. Say what has been"
    " checked and what is only assumed. Leave out secrets and any <plateau_index> block."
)
_LIFT_BATCHES = 10
_COMPACTION_ROUNDS = 4  # each reads for a few seconds, and an index needs the transcript's end
_LOCK_SECONDS = 3.0
_LEGACY = {"lab.holdout_rate": 0.0, "continuum.carry": False}


def lift(event: HookEvent) -> None:
    settings = _settings(event)
    if settings is None:
        return
    if event.is_summariser:
        _note_summary(event)
        return
    from plateau_bridge.store.connection import writing_unless_stuck

    with writing_unless_stuck(event.root) as db:
        _catch_up(db, event, settings)


def _note_summary(event: HookEvent) -> None:
    """This is the one sight of the summary before the index is built: the transcript lags."""
    from plateau_bridge.ingest.recorder import record_live
    from plateau_bridge.model.events import HOOK, Origin, Summary

    if event.summary:
        origin = Origin(event.session, HOOK, "")  # it is the main agent's, whoever wrote it
        record_live(event.root, [Summary(origin, time.time(), event.summary)])


def snapshot(event: HookEvent) -> HookReply | None:
    settings = _settings(event)
    if settings is None or event.agent_id:
        return None
    from plateau_bridge.memory.injection import take_snapshot
    from plateau_bridge.store.connection import StoreBusy, writing_unless_stuck

    try:
        with writing_unless_stuck(event.root) as db:
            _catch_up(db, event, settings, _COMPACTION_ROUNDS)
            take_snapshot(db, event.root, event.session, settings, event.trigger)
    except StoreBusy as error:  # the summary is steered all the same
        hook_log.failure(event, "snapshot", error)
    return HookReply(context=STEERING) if settings.flag("compaction.steer_summary") else None


def inject(event: HookEvent) -> HookReply | None:
    """A resumed or forked session still has its context, and so gets nothing."""
    settings = _settings(event)
    if settings is None or event.agent_id or event.source in ("resume", "fork"):
        return None
    text = _index(event, settings) if event.source == "compact" else _welcome(event, settings)
    return HookReply(context=text) if text else None


def _settings(event: HookEvent) -> Settings | None:
    settings = load_settings(event.root, event.session)
    return settings if event.session and settings.role != "off" else None


def _catch_up(db: Connection, event: HookEvent, settings: Settings, rounds: int = 1) -> None:
    from plateau_bridge.ingest.import_run import catch_up_session
    from plateau_bridge.ingest.recorder import Recorder
    from plateau_bridge.memory.arrows import lift_arrows
    from plateau_bridge.model.events import Text, origin_of

    for _ in range(rounds):
        if not catch_up_session(db, event, settings).receipts:
            break
    if event.last_message:  # the transcript may not hold it yet
        said = Text(origin_of(event), time.time(), event.last_message)
        Recorder(db, event.root, settings).record([said])
    lift_arrows(db, event.session, _LIFT_BATCHES)


def _index(event: HookEvent, settings: Settings) -> str:
    from plateau_bridge.memory.index import TAG, build_index
    from plateau_bridge.memory.injection import give_index
    from plateau_bridge.store.connection import StoreBusy, StoreUnwritable, reading, writing

    is_legacy = event.environ.get("PLATEAU_LEGACY_TAG") == "1"
    settings = settings.with_values(_LEGACY) if is_legacy else settings
    try:
        with writing(event.root, _LOCK_SECONDS) as db:
            _catch_up(db, event, settings, _COMPACTION_ROUNDS)
            text = give_index(db, event.root, event.session, settings, room=event.room)
    except (StoreBusy, StoreUnwritable):  # the agent needs its index more than we need a record
        with reading(event.root) as db:
            budget = min(event.room, settings.integer("budget.compaction_chars"))
            text = build_index(db, event.root, event.session, settings, budget).text
    return text.replace(f"{TAG}>", "d037_index>") if is_legacy else text


def _welcome(event: HookEvent, settings: Settings) -> str:
    """Two lines. With the original's `--query`, also the last session's files, ranked by it."""
    room = min(event.room, settings.integer("budget.startup_chars")) - len(TEACHING)
    if room < 0:
        return ""
    query = event.option("--query")
    if not query:
        return TEACHING
    from plateau_bridge.memory.injection import give_index
    from plateau_bridge.store.connection import writing_unless_stuck

    with writing_unless_stuck(event.root) as db:
        newest = db.execute("SELECT session FROM receipts ORDER BY id DESC LIMIT 1").fetchone()
        source, start = newest[0] if newest else "", event.source or "startup"
        index = give_index(
            db,
            event.root,
            event.session,
            settings,
            start,
            source=source,
            room=room - 1,
            query=query,
        )
    return f"{TEACHING}\n{index}".strip()
