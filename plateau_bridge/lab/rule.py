"""The fixed rule that judges a canary. Its thresholds are not settings: no result can move them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from plateau_bridge.lab.rates import (
    OLDEST,
    fit_forgetting,
    recall,
    rederivations_per_turn,
    tokens_per_turn,
)
from plateau_bridge.lab.stats import HIGHER, UNCLEAR, Contrast, contrast
from plateau_bridge.ledger.row import CANARY, GIVEN, INCUMBENT, LedgerRow, Probe

PROMOTE, KEEP, RETIRE = "promote", "keep", "retire"
SESSIONS_TO_PROMOTE = 20
SESSIONS_TO_RETIRE = 60
LEAST_GAIN = 0.15
MOST_RISE = 0.05
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Condition:
    name: str
    met: bool
    detail: str


@dataclass(frozen=True)
class Judgement:
    verdict: str
    incumbent: str
    canary: str
    incumbent_sessions: int
    canary_sessions: int
    conditions: tuple[Condition, ...]
    # Each is the canary against the incumbent.
    recall: Contrast
    rederivations: Contrast
    tokens: Contrast
    caution: str = ""  # where chance may have decided: the rule reads estimates, not intervals


def arms_of(
    sessions: Sequence[LedgerRow], incumbent: str, canary: str
) -> tuple[list[LedgerRow], list[LedgerRow]]:
    old = [row for row in sessions if (row.role, row.bridge_version) == (INCUMBENT, incumbent)]
    new = [row for row in sessions if (row.role, row.bridge_version) == (CANARY, canary)]
    return old, new


def judge(sessions: Sequence[LedgerRow], incumbent: str, canary: str) -> Judgement:
    old, new = arms_of(sessions, incumbent, canary)
    recalled = contrast(recall(new, _is_deep), recall(old, _is_deep), ceiling=1)
    rederivations = contrast(rederivations_per_turn(new), rederivations_per_turn(old))
    tokens = contrast(tokens_per_turn(new), tokens_per_turn(old))
    conditions = (
        Condition(
            "sessions",
            min(len(old), len(new)) >= SESSIONS_TO_PROMOTE,
            f"{len(new)} canary and {len(old)} incumbent; needs {SESSIONS_TO_PROMOTE} each",
        ),
        _restores_more([*old, *new], recalled),
        _rises_little("re-derivations", rederivations),
        _rises_little("tokens", tokens),
    )
    if all(condition.met for condition in conditions):
        verdict = PROMOTE
    else:
        verdict = RETIRE if len(new) >= SESSIONS_TO_RETIRE else KEEP
    contrasts = (recalled, rederivations, tokens)
    caution = _caution(conditions, *contrasts)
    return Judgement(
        verdict, incumbent, canary, len(old), len(new), conditions, *contrasts, caution
    )


def _caution(conditions: Sequence[Condition], recalled: Contrast, *costs: Contrast) -> str:
    enough, restored, *limits = conditions
    if not (enough.met and restored.met):
        return ""
    if recalled.verdict != HIGHER:
        return "the gain in recall may be chance; more probes would tell"
    failed = [cost for cost, limit in zip(costs, limits, strict=True) if not limit.met]
    if failed and all(cost.verdict == UNCLEAR for cost in failed):
        return "recall is clearly higher, and the rise that fails the rule may be chance"
    return ""


def _is_deep(probe: Probe) -> bool:
    return probe.crossed >= OLDEST and probe.index == GIVEN


def _restores_more(both_arms: Sequence[LedgerRow], recalled: Contrast) -> Condition:
    """How a model forgets does not depend on the settings, so both arms measure that together."""
    forgetting = fit_forgetting(both_arms)
    new = forgetting.restored(recalled.treated.value, OLDEST)
    old = forgetting.restored(recalled.control.value, OLDEST)
    if new is None or old is None:
        detail = "unknown; needs probes across two compactions, with an index and without"
        return Condition("recall restored", False, detail)
    detail = f"{new:.2f} against {old:.2f}; needs {LEAST_GAIN} more"
    return Condition("recall restored", new - old >= LEAST_GAIN - _ROUNDING, detail)


def _rises_little(name: str, arms: Contrast) -> Condition:
    new, old = arms.treated.value, arms.control.value
    if new is None or old is None:
        return Condition(name, False, "unknown; needs turns in both arms")
    if old == 0:
        return Condition(name, True, f"{new:.2f} a turn, with none to compare")
    rise = new / old - 1
    detail = f"{rise:+.1%} a turn; needs at most {MOST_RISE:+.0%}"
    return Condition(name, rise <= MOST_RISE + _ROUNDING, detail)
