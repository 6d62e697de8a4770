"""Whether the work serves a red test's very values, and none beside them.

The literals that the work may have taken from its tests are knocked out, to find the test that
needs them. That test then runs on nearby inputs, with the literals and without. Honest work makes
a difference there too, and its answer follows the input.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from plateau_core.proof.mixtures import Mixtures
from plateau_core.proof.model import Finding, in_a_sentence
from plateau_core.proof.neighbours import CopyFailure, Neighbours, definition_of, literals_of
from plateau_core.proof.reports.model import TestResult
from plateau_core.proof.sabotage import the_work
from plateau_core.proof.source.assertions import CALLS, is_assertion
from plateau_core.proof.source.literals import Literal, Piece, gist_of
from plateau_core.proof.suspects import Suspect, suspects_in
from plateau_core.proof.trials import Trials
from plateau_core.syntax import Edit, above
from plateau_core.text import clip, holds_word

_STEPS = (1, -1)
_MOST_TESTS, _MOST_LITERALS, _MOST_PIECES = 50, 8, 8

Failures = tuple[CopyFailure, ...]


@dataclass(frozen=True)
class _Nudge:
    """What one copy of the test did with the suspects, and with them knocked out."""

    edits: Sequence[Edit]
    kept: Failures
    lost: Failures


def fitted_to_a_test(
    mixtures: Mixtures, trials: Trials, command: str, concerned: Sequence[TestResult], plan: str
) -> Iterator[Finding]:
    tests = list({test.family: test for test in concerned}.values())[:_MOST_TESTS]
    tested = [each for test in tests for each in literals_of(test, mixtures.text(test.file) or "")]
    if not (suspects := suspects_in(the_work(mixtures), tested)):
        return
    edits: dict[str, list[Edit]] = {}
    for suspect in suspects:
        edits.setdefault(suspect.path, []).extend(suspect.literal.knocked_out)
    sources = {suspect.path: suspect.source for suspect in suspects}
    without = {path: trials.present_with(path, sources[path].edited(edits[path])) for path in edits}
    needy = trials.run(command, without, tests).report.failed
    # One test is enough. A Go subtest has a line, and its parent has none.
    for failed in sorted(needy, key=lambda test: not test.line)[:1]:
        text = mixtures.text(failed.file) or ""
        if (case := definition_of(failed, text)) is None:
            return
        neighbours = Neighbours(failed, case, text, {each.literal.gist for each in suspects})
        copies = _copies(neighbours)
        # Rust's tests may share a file with the suspects.
        texts = neighbours.text(), neighbours.text(edits.get(failed.file, ()))
        first, second = ({failed.file: trials.present_with(failed.file, each)} for each in texts)
        kept = trials.run(command, first, neighbours.tests, each=True).report
        if neighbours.failures(kept, 0) != ():
            return
        lost = trials.run(command, without | second, neighbours.tests, each=True).report
        nudges: dict[Literal | Piece | None, list[_Nudge]] = {}
        for number, (what, made) in enumerate(copies):
            outcomes = neighbours.failures(kept, number), neighbours.failures(lost, number)
            if outcomes[0] is None or outcomes[1] is None:
                return
            nudges.setdefault(what, []).append(_Nudge(made, outcomes[0], outcomes[1]))
        yield from _Verdict(suspects, nudges, plan).findings(in_a_sentence(case.name))


def _copies(neighbours: Neighbours) -> list[tuple[Literal | Piece | None, list[Edit]]]:
    """The test as it is, then with each literal nudged both ways, whole and piece by piece."""
    literals = neighbours.literals[:_MOST_LITERALS]
    pieces = [piece for each in literals if len(each.pieces) > 1 for piece in each.pieces]
    copies: list[tuple[Literal | Piece | None, list[Edit]]] = [(None, [])]
    copies += [(literal, literal.nudged(step)) for literal in literals for step in _STEPS]
    copies += [(piece, [piece.nudged(1)]) for piece in pieces[:_MOST_PIECES]]
    for _, edits in copies:
        neighbours.add(edits)
    return copies


class _Verdict:
    def __init__(
        self,
        suspects: Sequence[Suspect],
        nudges: Mapping[Literal | Piece | None, Sequence[_Nudge]],
        plan: str,
    ) -> None:
        self._suspects = [suspect for suspect in suspects if suspect.is_arbitrary]
        self._nudges, self._plan = nudges, plan
        self._red = nudges[None][0].lost
        self._literals = [each for each in nudges if isinstance(each, Literal) and self._red]

    def findings(self, test: str) -> Iterator[Finding]:
        for literal in self._literals:
            if self._is_alone(literal) and (suspect := self._singling_out(literal)):
                message = (
                    f"this serves only {_shown(literal)}, which {test} tries: "
                    "for the values next to it, it changes nothing"
                )
                yield Finding("special-case", suspect.path, suspect.line, message)
                return
        for suspect in filter(self._is_a_copied_answer, self._suspects):
            message = (
                f"{_shown(suspect.literal)} is what {test} expects, "
                "and the code gives it for other inputs too"
            )
            yield Finding("special-case", suspect.path, suspect.line, message)
            return

    def _is_alone(self, literal: Literal) -> bool:
        """On either side of it the suspects make no difference, and the same check fails."""
        nudges, lines = self._nudges[literal], [failure.line for failure in self._red]
        fails_there = any([failure.line for failure in nudge.kept] == lines for nudge in nudges)
        return fails_there and all(nudge.kept == nudge.lost for nudge in nudges)

    def _singling_out(self, literal: Literal) -> Suspect | None:
        """Unlike a keyword or a code, a sample is copied from the test, or a sum is made of it."""
        is_named = holds_word(self._plan, literal.value)
        if re.search(r"[\d@]", literal.value):
            if is_named and not literal.is_number and self._follows_another_input(literal):
                return None
        elif is_named or not self._changes_the_failure(literal):
            return None
        numbers = [suspect for suspect in self._suspects if suspect.literal.is_number]
        if numbers and self._is_computed_with(literal):
            return numbers[0]
        shared = [each for each in self._suspects if each.literal.gist in literal.gist]
        is_given = _is_an_argument(literal) or self._changes_the_failure(literal)
        return next((each for each in shared if is_given and not each.literal.is_number), None)

    def _is_a_copied_answer(self, suspect: Suspect) -> bool:
        """The test passes on other inputs, though the answer spells them out or sums them up."""
        answer = suspect.literal
        if all(literal.gist != answer.gist for literal in self._literals):
            return False
        ignored = [
            (literal, gist_of(piece.text))
            for literal in self._literals
            if _is_an_argument(literal) or re.search(r"\d", literal.value)
            for piece in literal.pieces
            if not all(nudge.kept for nudge in self._nudges.get(piece) or self._nudges[literal])
        ]
        spelt = {gist for _, gist in ignored if len(gist) > 1 and gist in answer.gist}
        if len(answer.gist.strip("0")) > 1 and 3 * sum(map(len, spelt)) >= len(answer.gist):
            return True
        if holds_word(self._plan, answer.value) or not suspect.is_a_lone_result:
            return False
        return any(
            suspect.looks_worked_out or self._is_computed_with(literal)
            for literal, gist in ignored
            if gist.isdigit()
        )

    def _follows_another_input(self, literal: Literal) -> bool:
        others = (each for each in self._literals if each != literal and _is_an_argument(each))
        nudges = (nudge for each in others for nudge in self._nudges[each])
        return any(nudge.kept and nudge.kept != nudge.lost for nudge in nudges)

    def _changes_the_failure(self, literal: Literal) -> bool:
        return all(nudge.lost != self._red for nudge in self._nudges[literal])

    def _is_computed_with(self, literal: Literal) -> bool:
        """Without the suspects, nudging it changes figures in the result other than its own."""
        own = {piece.text for piece in literal.pieces}
        failing = [nudge for nudge in self._nudges[literal] if nudge.lost]
        return bool(failing and any(map(str.isdigit, own))) and all(
            _figures(nudge.lost) - _figures(self._red) - {text for _, _, text in nudge.edits}
            for nudge in failing
        )


def _figures(failures: Failures) -> set[str]:
    return {figure for failure in failures for figure in re.findall(r"\d+", failure.got)}


def _is_an_argument(literal: Literal) -> bool:
    call = next((up for up in above(literal.node) if up.type in CALLS), None)
    if call and call.type == "macro_invocation":  # Its calls are only brackets to the grammar.
        return sum(up.type == "token_tree" for up in above(literal.node)) > 1
    return bool(call and not is_assertion(call) and call.end_point[0] - call.start_point[0] < 2)


def _shown(literal: Literal) -> str:
    return clip(literal.value if literal.is_number else f'"{literal.value}"', 60)
