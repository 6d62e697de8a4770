"""The machine's sessions for the board, and the repository's for the main screen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from plateau_bridge.board.activity import WAITING
from plateau_bridge.board.listing import EARLIER, ListedSession
from plateau_bridge.board.survey import Survey
from plateau_core.errors import Problem
from plateau_tui.runtime.section import Alert, Section, Trigger, ViewScope

_FIRST_SECONDS = 0.05
_LATER_SECONDS = 0.4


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
        is_first = self._survey is None
        survey = self._survey = self._survey or Survey(clock=scope.clock)
        survey.look()
        survey.work(_FIRST_SECONDS)
        while survey.unread and not self.stopping.is_set():
            self.publish(self._view(survey))
            if is_first and not self.question:
                return self._view(survey)  # Reading on would slow the first frame.
            survey.work(_LATER_SECONDS)
            survey.complete(self.question, _FIRST_SECONDS)
        self.publish(self._view(survey))
        if not (is_first or self._is_saved):  # The first reading is the long one.
            survey.save()
            self._is_saved = True
        while not (is_first or survey.complete(self.question, _LATER_SECONDS)):
            if self.stopping.is_set():
                break
            self.publish(self._view(survey))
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
