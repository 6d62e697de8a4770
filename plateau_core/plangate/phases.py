"""Phases and modes, told from the free wording of real files, and what each phase reads."""

from __future__ import annotations

import re
from enum import Enum

MODES = ("ultra-light", "light", "standard", "high-risk", "critical")
LIGHT_MODES = MODES[:2]
_MODE_WORD = re.compile(
    r"(?i)(?<![a-z])(ultra[-_ ]light|light|standard|high[-_ ]risk|critical|full)(?![a-z])"
)


class Phase(Enum):
    """In workflow order. The value is the English word, then PlanGate's."""

    REQUIREMENTS = ("brainstorm", "brainstorm")
    PLAN = ("plan", "plan")
    SELF_REVIEW = ("C-1", "C-1")
    OUTSIDE_REVIEW = ("C-2", "C-2")
    APPROVAL = ("awaiting approval", "C-3 待ち")
    EXEC = ("exec", "exec")
    VERIFY = ("verify", "verify")
    PULL_REQUEST = ("PR opened", "PR 作成済")
    PR_REVIEW = ("awaiting C-4", "C-4 待ち")
    DONE = ("done", "done")
    BLOCKED = ("BLOCKED", "BLOCKED")

    @property
    def english(self) -> str:
        return self.value[0]

    @property
    def japanese(self) -> str:
        return self.value[1]

    @property
    def short(self) -> str:
        """For a column."""
        gates = {Phase.APPROVAL: "C-3", Phase.PULL_REQUEST: "PR", Phase.PR_REVIEW: "C-4"}
        return {**gates, Phase.REQUIREMENTS: "A"}.get(self, self.english)

    def is_before(self, other: Phase) -> bool:
        order = list(Phase)
        return Phase.BLOCKED not in (self, other) and order.index(self) < order.index(other)


REVIEW_PHASES = (Phase.SELF_REVIEW, Phase.OUTSIDE_REVIEW, Phase.PULL_REQUEST, Phase.PR_REVIEW)

# The first match wins. `X完了` says that X has finished, not that the task has.
_WORDINGS = (
    (Phase.BLOCKED, r"^blocked"),
    (Phase.DONE, r"^(?:done\b|完了\s*$)|完了クローズ"),
    (Phase.PR_REVIEW, r"(?<![a-z])c-?4"),
    (Phase.PULL_REQUEST, r"^pr(?: ?作成済| opened|$)"),
    (Phase.APPROVAL, r"(?<![a-z])c-?3.{0,20}(?:待ち|wait)|^c-?3$|^awaiting approval|^approve-wait"),
    (Phase.VERIFY, r"exec[- ]?(?:complete|完了)|実装完了|(?<![a-z])v-[1-4]|l-0|wf-05|^verify"),
    (Phase.VERIFY, r"^(?:review|handoff)$"),
    (Phase.PLAN, r"^parent c-3"),
    (Phase.EXEC, r"c-3 approved|^exec|wf-04|^d\b"),
    (Phase.OUTSIDE_REVIEW, r"(?<![a-z])c-2"),
    (Phase.SELF_REVIEW, r"(?<![a-z])c-1"),
    (Phase.PLAN, r"^(?:plan|b\b)"),
    (Phase.REQUIREMENTS, r"^(?:brainstorm|classify|a\b|0\b)"),
)

_FOR_REVIEW = ("plan.md", "review-self.md", "review-external.md")
_FIRST_LEVEL = {
    **dict.fromkeys((Phase.REQUIREMENTS, Phase.PLAN), ("pbi-input.md",)),
    **dict.fromkeys((Phase.SELF_REVIEW, Phase.OUTSIDE_REVIEW, Phase.APPROVAL), _FOR_REVIEW),
    Phase.EXEC: ("plan.md", "todo.md", "test-cases.md"),
    **dict.fromkeys(
        (Phase.VERIFY, Phase.PULL_REQUEST, Phase.PR_REVIEW), (*_FOR_REVIEW, "test-cases.md")
    ),
}


def phase_of(wording: str) -> Phase | None:
    """None where the words name no phase of the workflow. Remarks in brackets do not count."""
    words = re.sub(r"[（(][^（()）]*[）)]|[`*]", "", wording[:1000]).strip().casefold()
    return next((phase for phase, pattern in _WORDINGS if re.search(pattern, words)), None)


def mode_of(wording: str) -> str:
    """The first mode that the words name, or ``""``. `full` is the old name of `high-risk`."""
    match = _MODE_WORD.search(wording)
    word = re.sub("[_ ]", "-", match[1].lower()) if match else ""
    return "high-risk" if word == "full" else word


def first_level_files(phase: Phase) -> tuple[str, ...]:
    """PlanGate's L1: what a session in this phase reads after INDEX.md and current-state.md."""
    return _FIRST_LEVEL.get(phase, ("status.md", "todo.md"))
