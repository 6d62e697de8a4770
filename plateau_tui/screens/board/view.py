"""The machine's sessions for the board, and the repository's for the main screen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from plateau_bridge.board.activity import WAITING
from plateau_bridge.board.listing import EARLIER, ListedSession
from plateau_bridge.board.survey import Survey
from plateau_core.errors import Problem
from plateau_tui.runtime.section import Alert, Section, Trigger, ViewScope

_BRIEF_SECONDS, _SPELL_SECONDS = 0.05, 0.4


@dataclass(frozen=True)
class BoardView:
    sessions: tuple[ListedSession, ...] = ()
    unread: int = 0
    problems: tuple[Problem, ...] = ()


class BoardSection(Section[BoardView]):
    """Its `question` is the ids of the sessions in sight. The screen asks again to poll."""

    wakes_on = Trigger(0)
    on_demand = True
    question: frozenset[str] = frozenset()
    _survey: Survey | None = None
    _is_saved = False

    def load(self, scope: ViewScope) -> BoardView:
        if self._survey is None:  # The screen asks for the rest once it has drawn this.
            survey = self._survey = Survey(clock=scope.clock)
            survey.look()
            survey.work(_SPELL_SECONDS if survey.is_warm else _BRIEF_SECONDS)
            return self._view(survey)
        survey = self._survey
        survey.look()
        survey.work(_SPELL_SECONDS)
        while not self.stopping.is_set():
            self.publish(self._view(survey))
            if survey.complete(self.question, _BRIEF_SECONDS) and not survey.unread:
                break
            survey.work(_SPELL_SECONDS)
        if not self._is_saved:  # The first reading is the long one.
            survey.save()
            self._is_saved = True
        return self._view(survey)

    def _view(self, survey: Survey) -> BoardView:
        return BoardView(survey.sessions(), survey.unread, tuple(survey.problems.values()))

    def alerts(self, before: BoardView, after: BoardView) -> Iterable[Alert]:
        """Only for a session that was seen not to wait, so that opening the board rings nothing."""
        calm = {
            each.id
            for each in before.sessions
            if each.tier != EARLIER and each.activity.state != WAITING
        }
        for each in after.sessions:
            if each.id in calm and each.activity.state == WAITING and not each.activity.is_guess:
                yield Alert(f"Waiting in {each.checkout.name}", each.waiting_for)

    def close(self) -> None:
        if self._survey:
            self._survey.save()
