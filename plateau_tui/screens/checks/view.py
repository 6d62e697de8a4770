"""The repository's standing checks, and what in their verdicts needs the person."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from plateau_bridge.sessions.registry import read_session
from plateau_core.authority.arming import ALLOW_STALLED, ALLOW_UNPROVEN, ALLOW_UNVERIFIED
from plateau_core.checks.status import ChecksStatus, checks_status, verdict_word
from plateau_core.tasks.model import GateState
from plateau_tui import look
from plateau_tui.runtime.section import Alert, Need, Section, Trigger, ViewScope

# Another worktree keeps the approval, and a run that is killed raises no file event.
_WITH_NONE = Trigger.STATE | Trigger.TICK
_WITH_SOME = Trigger.STATE | Trigger.SOURCE
_UNSETTLED = (ALLOW_STALLED, ALLOW_UNVERIFIED)


class ChecksSection(Section[ChecksStatus]):
    wakes_on = _WITH_NONE
    reports_in = "gates"

    def load(self, scope: ViewScope) -> ChecksStatus:
        status = checks_status(scope.root)
        self.wakes_on = _WITH_SOME if status.checks else _WITH_NONE
        if status.count(GateState.RUNNING):
            self.wakes_on |= Trigger.TICK
        sessions = ((turn, read_session(scope.root, turn.session)) for turn in status.turns)
        shown = (
            turn
            for turn, known in sessions
            if turn.session == scope.session or (known and known.live)
        )
        return replace(status, turns=tuple(shown))

    def needs(self, view: ChecksStatus) -> Iterable[Need]:
        for turn in view.turns:
            if turn.question:
                yield Need(f"the agent asks: {turn.question}", "check-verdict", 8, about=turn)
            elif turn.verdict in _UNSETTLED and not view.all_pass:
                words = f"{verdict_word(turn.verdict)}: {turn.reason}"
                yield Need(words, "check-verdict", 21, look.ERROR, about=turn)

    def alerts(self, before: ChecksStatus, after: ChecksStatus) -> Iterable[Alert]:
        known = {turn.judged_at for turn in before.turns}
        for turn in after.turns:
            if turn.judged_at not in known and turn.verdict in (*_UNSETTLED, ALLOW_UNPROVEN):
                yield Alert(verdict_word(turn.verdict), turn.reason)
