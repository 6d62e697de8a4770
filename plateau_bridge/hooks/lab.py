"""The lab's steps: notes that only a hook can take, a probe set off, and the ledger's rows."""

from __future__ import annotations

import os
import sys
import time

from plateau_bridge.hosts.registry import FORK, host_named
from plateau_bridge.ledger import notes
from plateau_bridge.model.hook_events import HookEvent
from plateau_core.authority.arming import last_arming
from plateau_core.settings.load import load_settings

# Isolated and given our own import path, so that no module in the project can stand in for ours.
_PROBER = (
    "import os, sys; sys.path[:] = sys.argv.pop(1).split(os.pathsep);"
    " from plateau_bridge.lab.prober import main; main(*sys.argv[1:])"
)


def note_draw(event: HookEvent) -> None:
    """The store knows whether an index was given, but not what its chances were."""
    if event.source != "compact" or event.agent_id:
        return
    if percent := round(100 * load_settings(event.root, event.session).number("lab.holdout_rate")):
        from plateau_bridge.store.connection import reading

        with reading(event.root) as db:
            query = "SELECT coalesce(max(time), 0) FROM injections WHERE session = ?"
            (injected,) = db.execute(query, (event.session,)).fetchone()
        if _is_during(event, injected):
            notes.add(event.root, event.session, notes.DRAW, injected, percent=percent)


def note_verdict(event: HookEvent) -> None:
    arming = last_arming(event.root)
    if arming is None or arming.session != event.session:
        return
    if _is_during(event, arming.judged_at) and load_settings(event.root).role != "off":
        notes.add(event.root, event.session, notes.STOP, arming.judged_at, verdict=arming.verdict)


def start_probe(event: HookEvent) -> None:
    """It only starts the process that asks: the session waits for nothing."""
    settings = load_settings(event.root, event.session)
    if not settings.flag("lab.shadow_probes") or settings.role == "off":
        return
    if event.blocked or event.agent_id or not os.path.isfile(event.transcript):
        return
    if not host_named(event.host).can(FORK):
        return
    from plateau_bridge.store.connection import reading

    with reading(event.root) as db:
        query = "SELECT count(*) FROM requests WHERE session = ?"
        (turn,) = db.execute(query, (event.session,)).fetchone()
    if not turn or turn % settings.integer("lab.shadow_probe_every_turns"):
        return
    path = os.pathsep.join(filter(os.path.isabs, sys.path))
    job = (event.root, event.session, str(turn), event.transcript)
    size = str(os.path.getsize(event.transcript))
    argv = [sys.executable, "-I", "-c", _PROBER, path, *job, size, event.host]
    # The host waits for whoever holds the hook's output open.
    silenced = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
    os.posix_spawn(sys.executable, argv, event.environ, file_actions=silenced, setpgroup=0)


def write_rows(event: HookEvent) -> None:
    if event.session and load_settings(event.root).role != "off":
        from plateau_bridge.ledger.ledger import record_session
        from plateau_bridge.store.connection import reading

        with reading(event.root) as db:
            record_session(db, event.root, event.session)


def _is_during(event: HookEvent, moment: float) -> bool:
    return time.time() - moment <= event.age
