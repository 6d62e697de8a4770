"""One shadow probe, in a process of its own that ends with its session, or soon after."""

from __future__ import annotations

import os
import signal
import threading
import time
from dataclasses import asdict

from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.lab import spending
from plateau_bridge.lab.questions import grade, next_question
from plateau_bridge.ledger import notes
from plateau_bridge.ledger.rereads import measure_rereading
from plateau_bridge.ledger.row import NO_INDEX, Probe
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.store.connection import reading
from plateau_core.errors import PlateauError
from plateau_core.settings.load import load_settings

_NICENESS = 10
# A headless session ends right after the stop that starts a probe, whose answer is paid for.
_GRACE_SECONDS = 30.0
_POLL_SECONDS = 0.5


def main(root: str, session: str, turn: str, transcript: str, size: str, host: str = "") -> None:
    os.nice(_NICENESS)
    cancel = threading.Event()
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the transcript's copy is removed
        signal.signal(number, lambda *_: cancel.set())
    threading.Thread(target=cancel_after_session, args=(root, session, cancel), daemon=True).start()
    try:
        run_probe(root, session, int(turn), transcript, int(size), cancel, host)
    except (PlateauError, OSError) as error:
        spending.note_trouble(root, str(error))


def cancel_after_session(
    root: str, session: str, cancel: threading.Event, grace: float = _GRACE_SECONDS
) -> None:
    while not cancel.wait(_POLL_SECONDS):
        seen = read_session(root, session)
        if seen and not seen.live:
            cancel.wait(grace)
            cancel.set()


def run_probe(
    root: str,
    session: str,
    turn: int,
    transcript: str,
    size: int,
    cancel: threading.Event,
    host: str = "",
) -> None:
    settings = load_settings(root, session)
    if not settings.flag("lab.shadow_probes"):
        return
    asked = [str(note.get("question")) for note in notes.read(root, session, notes.PROBE)]
    with reading(root) as db:
        question = next_question(db, session, asked)
        compactions = measure_rereading(db, session).compactions
        last_step = db.execute(
            """SELECT model, context + output FROM steps WHERE session = ? AND agent_id = ''
            ORDER BY position DESC LIMIT 1""",
            (session,),
        ).fetchone()
    if question is None or last_step is None or cancel.is_set():
        return
    forking = host_named(host).forking
    find_program(host_named(host).name)  # before anything is set aside for it
    model, context = last_step
    name, most = notes.digest(session, str(turn)), forking.most_usd(model, context)
    if not spending.reserve(root, name, most, settings.number(spending.CAP_KEY)):
        return
    result = forking.ask_fork(root, transcript, size, model, question.prompt, cancel)
    answer = result.text
    if answer:
        index = compactions[-1].index if question.crossed and compactions else NO_INDEX
        probe = Probe(question.kind, grade(question, answer), question.age, question.crossed, index)
        notes.add(root, session, notes.PROBE, time.time(), question=question.id, **asdict(probe))
    # Only a call that ran to its end has a session, and so a cost that can be believed.
    is_priced = result.session and (result.cost_usd > 0 or not result.tokens)
    trouble = "" if answer else f"the last got no answer ({result.detail or 'an empty reply'})"
    spending.settle(root, name, most, result.cost_usd if is_priced else None, trouble)
