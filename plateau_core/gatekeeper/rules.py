"""When any held session waits or is let go, whether a plan holds it or a standing check."""

from __future__ import annotations

from dataclasses import replace

from plateau_core.authority import arming as verdicts
from plateau_core.gatekeeper import wording
from plateau_core.gatekeeper.model import Counters, Stop, StopDecision
from plateau_core.gatekeeper.questions import question_in
from plateau_core.text import counted

STALL_AFTER = 3
# How the causes begin that the agent is told only once.
DRIFT, DOUBT, BENT = "drift", "doubt:", "doubt:bent:"
LET_PASS = StopDecision(verdicts.ALLOW_ONCE, "a person let this stop pass")


def reason_to_wait(stop: Stop) -> StopDecision | None:
    if stop.subagent_running:
        return StopDecision(verdicts.ALLOW_WAITING, "a subagent is still running")
    if stop.planning:
        return StopDecision(verdicts.ALLOW_WAITING, "it is in plan mode, and may not edit")
    return None


def question_of(stop: Stop) -> str:
    return "" if stop.subagent_running else question_in(stop.last_message)


def on_question(block: StopDecision, counters: Counters) -> tuple[StopDecision, Counters]:
    """Many a question is only a way to stop early, so the first is refused."""
    if block.cause == DRIFT or block.cause.startswith(DOUBT):
        return block, counters
    if counters.asked or counters.streak >= STALL_AFTER:
        reason = f"it asked the person a question, and {block.reason}"
        return StopDecision(verdicts.ALLOW_WAITING, reason), counters
    refusal = replace(block, instructions=wording.may_ask(block.instructions))
    return refusal, replace(counters, asked=True)


def count_block(block: StopDecision, counters: Counters, cap: int) -> tuple[StopDecision, Counters]:
    streak = counters.streak if block.cause == counters.cause else 0
    is_capped = 0 < cap <= counters.blocks
    if block.cause == DRIFT:
        counters = replace(counters, drift_was_blocked=True)
        if is_capped:
            return StopDecision(verdicts.ALLOW_REVIEW, block.reason), counters
    elif block.cause.startswith(DOUBT):
        counters = replace(counters, doubt=block.cause, told_this_turn=True)
        if is_capped:
            is_bent = block.cause.startswith(BENT)
            verdict = verdicts.ALLOW_REVIEW if is_bent else verdicts.ALLOW_UNPROVEN
            return StopDecision(verdict, block.reason), counters
    elif is_capped or streak >= STALL_AFTER:
        count = counted(counters.blocks if is_capped else streak, "refused stop")
        count += "" if is_capped else " with no change"
        return StopDecision(verdicts.ALLOW_STALLED, f"{block.reason} after {count}"), counters
    return block, replace(
        counters, blocks=counters.blocks + 1, streak=streak + 1, cause=block.cause
    )
