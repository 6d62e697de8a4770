"""Which steps run on which kind of event. On the hook path."""

from __future__ import annotations

from plateau_bridge.model import hook_events as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Step = Callable[[kinds.HookEvent], kinds.HookReply | None]

STEPS = {
    kinds.SESSION_START: (
        "session",
        "late_start",
        "gatekeeper",
        "deliver",
        "parent",
        "inject",
        "draw",
        "moment",
        "checks",
    ),
    kinds.PROMPT: (
        "look",
        "session",
        "gatekeeper",
        "late_start",
        "comments",
        "signal",
        "request",
        "moment",
        "checks",
    ),
    kinds.BEFORE_CALL: ("guard", "writes"),
    kinds.ASKING: ("waiting",),
    kinds.REMINDER: ("waiting",),
    kinds.ANSWERED: ("session",),
    kinds.AFTER_CALL: ("writes", "receipt", "late_start"),
    kinds.BEFORE_COMPACTION: ("snapshot", "warn_stale"),
    kinds.TURN_END: (
        "look",
        "session",
        "queues",
        "lift",
        "prepare",
        "moment",
        "gatekeeper",
        "checks",
        "comments",
        "verdict",
        "probe",
        "notice",
    ),
    kinds.TURN_FAILURE: ("session",),
    kinds.INTERRUPT: ("session", "lift"),
    kinds.SUBAGENT_END: ("teammate", "lift", "save"),
    kinds.SESSION_END: ("session", "finish", "save", "ledger"),
}
# An agent can set the workers' switch too, so it spares what holds an agent.
ALWAYS_ON = ("guard", "gatekeeper", "writes", "checks")
# Running these twice for one event changes nothing, so they skip the cost of a claim.
REPEATABLE = ("guard", "writes", "receipt", "late_start")
# What a start tells the model. Where a host would drop that, `late_start` runs these instead.
START_CONTEXT = ("deliver", "parent", "inject")
# All that runs after a call if the host does not wait, since nothing printed would reach it.
IN_BACKGROUND = ("writes", "receipt")

# The modes in the original's settings -> (its kind of event if the payload names none, its steps).
# Those settings have no mode that tracks sessions, so one mode on each event does that too.
_ORIGINAL_MODES = {
    "inject": (
        kinds.SESSION_START,
        ("session", "gatekeeper", "deliver", "inject", "draw", "moment", "checks"),
    ),
    "pre": (
        kinds.PROMPT,
        ("session", "gatekeeper", "comments", "signal", "request", "moment", "checks"),
    ),
    "receipt": (kinds.AFTER_CALL, ("writes", "receipt")),
    "snapshot": (kinds.BEFORE_COMPACTION, ("snapshot", "warn_stale")),
    "post": (kinds.TURN_END, ("session", "queues", "moment")),
    "lift": (kinds.TURN_END, ("lift", "probe")),
    "gatekeeper": (kinds.TURN_END, ("gatekeeper", "checks", "comments", "verdict")),
    "handoff": (kinds.TURN_END, ("notice", "save")),
    "ledger": (kinds.SESSION_END, ("session", "finish", "ledger")),
}
MODES: dict[str, tuple[str, tuple[str, ...]]] = {
    **{step: (kind, (step,)) for kind, steps in reversed(STEPS.items()) for step in steps},
    **_ORIGINAL_MODES,
}


def late_start(event: kinds.HookEvent) -> kinds.HookReply | None:
    if not (event.missed_start and (source := event.missed_start(event))):
        return None
    from copy import copy

    start, contexts, messages = copy(event), [], []
    start.kind, start.source = kinds.SESSION_START, source
    for step in START_CONTEXT:
        if reply := step_named(step)(start):
            contexts.append(reply.context)
            messages.append(reply.message)
            start.room = max(start.room - len(reply.context), 0)
    return kinds.HookReply(context="\n".join(contexts), message="\n".join(messages).strip())


def step_named(name: str) -> Step:
    """The steps of every tool call are loaded alone, and the rest together."""
    if name == "late_start":
        return late_start
    if name == "guard":
        from plateau_bridge.hooks.guard import guard

        return guard
    if name == "receipt":
        from plateau_bridge.hooks.receipt import receipt

        return receipt
    if name in ("writes", "checks"):
        from plateau_bridge.hooks.checks import checks, writes

        return writes if name == "writes" else checks
    return _session_steps()[name]


def _session_steps() -> dict[str, Step]:
    from plateau_bridge.hooks import (
        gatekeeper,
        handoff,
        lab,
        memory,
        receipt,
        review,
        sessions,
        signal,
    )

    return {
        "session": sessions.track,
        "gatekeeper": gatekeeper.gatekeeper,
        "signal": signal.carry_signal,
        "queues": signal.gate_proposals,
        "request": receipt.request,
        "finish": receipt.finish,
        "lift": memory.lift,
        "snapshot": memory.snapshot,
        "inject": memory.inject,
        "deliver": handoff.deliver,
        "notice": handoff.notice,
        "save": handoff.save,
        "warn_stale": handoff.warn_stale,
        "draw": lab.note_draw,
        "verdict": lab.note_verdict,
        "probe": lab.start_probe,
        "ledger": lab.write_rows,
        "look": review.look,
        "prepare": gatekeeper.prepare,
        "moment": review.moment,
        "comments": review.comments,
        "parent": sessions.give_rules,
        "teammate": sessions.note_idle,
        "waiting": sessions.note_waiting,
    }
