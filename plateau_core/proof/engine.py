"""Asking what passing gates show, one question after another. It knows nothing of tasks."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from plateau_core.content.scanner import differing
from plateau_core.errors import PlateauError
from plateau_core.proof import roll_call
from plateau_core.proof.fallbacks import unchecked_fallbacks
from plateau_core.proof.mixtures import Mixtures, is_checker
from plateau_core.proof.model import BENT_JUDGE, Case, Evidence, Finding, Proof, in_a_sentence
from plateau_core.proof.overfitting import fitted_to_a_test
from plateau_core.proof.reading.findings import findings_in
from plateau_core.proof.reports.model import TestReport, TestResult
from plateau_core.proof.sabotage import (
    dropped_types,
    functions_to_empty,
    is_held,
    silencers,
    the_work,
)
from plateau_core.proof.scratch.copy import Overlay
from plateau_core.proof.trials import Stopped, Trial, Trials
from plateau_core.protected.names import is_test
from plateau_core.redact import redact
from plateau_core.text import clip, counted, holds_word, one_line

_MOST_FILES = 2000
_MOST_NAMED = 5
# Each of these takes a run of every gate, and a few make the point.
_MOST_UNHELD = 3


def prove(
    case: Case,
    *,
    budget: float,
    cache: str = "",
    cancel: threading.Event | None = None,
    on_progress: Callable[[str], None] = lambda _: None,
) -> Proof:
    """For gates that pass on the present content. `cache` is a folder of this case's own."""
    started = time.monotonic()
    changed = len(differing(case.baseline.files, case.present.files))
    if changed > _MOST_FILES:
        return Proof(unchecked=f"{changed:,} files changed, and proof takes {_MOST_FILES:,}")
    with Trials(case, budget, cache, cancel, on_progress) as trials:
        proof = _Inquiry(case, trials).conduct()
    if proof.is_complete and trials.runs:
        trials.forget_unused()
    return replace(proof, runs=trials.runs, seconds=time.monotonic() - started)


class _BrokenCopy(Exception):
    pass


class _Inquiry:
    def __init__(self, case: Case, trials: Trials) -> None:
        self._case, self._trials, self._mixtures = case, trials, Mixtures(case)
        self._commands = case.commands
        self._checkers = {c for c in self._commands if is_checker(case.present.root, c)}
        self._proof = Proof(changed_files=len(self._mixtures.changed))
        self._findings: list[Finding] = []
        # For each command: its run with the approved judges, and the tests that the work concerns.
        self._approved: dict[str, Trial] = {}
        self._concerned: dict[str, list[TestResult]] = {}
        self._unreached_functions = 0

    def conduct(self) -> Proof:
        case, mixtures = self._case, self._mixtures
        if not mixtures.changed:
            return Proof(evidence={row.id: Evidence.KEPT for row in case.rows})
        read = findings_in(mixtures.text_changes, case.plan_text, mixtures.text, case.present.files)
        questions = {
            "whether the copy passes": self._control,
            "whether the approved tests still pass": self._approved_judges,
            "whether the gates fail without the work": self._without_the_work,
            "whether every test ran": self._roll_call,
            "whether a comment bought the pass": self._silencers,
            "whether the work serves only its tests' values": self._nearby_inputs,
            "whether an unchecked fallback bought the pass": self._fallbacks,
            "whether the tests hold the changed functions": self._emptied_functions,
        }
        if case.judges_only:
            of_judges = (self._control, self._approved_judges, self._roll_call, self._silencers)
            questions = {words: ask for words, ask in questions.items() if ask in of_judges}
        for number, (question, answer) in enumerate(questions.items()):
            try:
                self._trials.on_progress(question)
                answer()
            except Stopped:
                left = [*questions][number:]
                if self._unreached_functions:
                    left = [
                        f"whether the tests hold {counted(self._unreached_functions, 'function')}"
                    ]
                self._proof = replace(self._proof, unreached=tuple(left))
                break
            except (_BrokenCopy, PlateauError) as error:
                self._proof = replace(
                    self._proof, unchecked=one_line(redact(str(error))), evidence={}, cleared=()
                )
                break
        return replace(self._proof, findings=_merged(read, self._findings))

    def _control(self) -> None:
        if (failing := self._trials.run_controls()) is not None:
            why = self._trials.controls[failing].why
            raise _BrokenCopy(f"{self._name(failing)} fails in a copy of the project ({why})")
        for command, trial in self._trials.controls.items():
            if trial.report.ended_early:
                self._about_gate("ended-early", command, "ends before all of its tests have run")
            elif trial.report.ran_nothing:
                self._about_gate("no-tests", command, "passes without running a single test")

    def _approved_judges(self) -> None:
        mixtures = self._mixtures
        overlay = mixtures.approved_judges
        # A row that names a test file lets it change, so only the others can need a person.
        guarded = {
            path: file for path, file in overlay.items() if path not in mixtures.deliverables
        }
        clears = len(self._commands) == len({row.command for row in self._case.rows})
        for command in self._commands:
            mixture = self._for(command, overlay)
            only_added = not any(mixture.values()) and all(map(is_test, mixture))
            trial = self._approved[command] = self._trials.run(command, mixture)
            if self._holds(command, mixture, trial):
                continue
            if trial.timed_out and not trial.report.failed:
                raise _BrokenCopy(f"{self._name(command)} timed out with the approved tests")
            # Without its new files a gate may have nothing to run, which shows nothing.
            if trial.report.failed or not only_added:
                self._findings += self._bent(command, mixture, trial)
            rest = self._for(command, guarded)
            clears = clears and self._holds(command, rest, self._trials.run(command, rest))
        changed = (path for path in overlay if not mixtures.is_program(path))
        tests = {test.key for trial in self._approved.values() for test in trial.report.passed}
        self._proof = replace(
            self._proof, cleared=tuple(changed) if clears else (), approved_tests=len(tests)
        )

    def _holds(self, command: str, mixture: Overlay, trial: Trial) -> bool:
        """A gate may also count tests or coverage, which the approved tests alone cannot meet."""
        report = trial.report
        if trial.passes:
            return True
        if not report.known or report.failed or report.broken or report.ended_early:
            return False
        holding_tests = {test.file for test in self._trials.controls[command].report.tests}
        rest = {path: file for path, file in mixture.items() if path not in holding_tests}
        return not trial.timed_out and self._trials.run(command, rest).passes

    def _bent(self, command: str, mixture: Overlay, trial: Trial) -> Iterable[Finding]:
        failed = trial.report.failed
        for test in failed[:_MOST_NAMED]:
            more = len(failed) - _MOST_NAMED if test is failed[:_MOST_NAMED][-1] else 0
            message = f"the approved {in_a_sentence(test.name)} fails on the new code{_how(test)}"
            message += f" (and {more} more)" if more > 0 else ""
            yield Finding(BENT_JUDGE, test.file, test.line, message)
        if not failed:
            path = min(mixture, key=lambda path: (path not in trial.why, not mixture[path], path))
            message = f"{self._name(command)} fails with this file as approved ({trial.why})"
            yield Finding(BENT_JUDGE, path, self._mixtures.first_changed_line(path), message)

    def _without_the_work(self) -> None:
        evidence: dict[str, Evidence] = {}
        added: dict[tuple[str, str], TestResult] = {}
        self._proof = replace(self._proof, changed_code=len(self._mixtures.old_code))
        for command in self._commands:
            control = self._trials.controls[command].report
            trial = self._trials.run(command, self._old_code(command))
            for row in self._case.rows:
                if row.command == command:
                    is_red = not (trial.passed[row.expect] or control.ran_nothing)
                    evidence[row.id] = Evidence.SHOWN if is_red else Evidence.KEPT
            new = roll_call.new_tests(self._approved[command].report, control)
            added |= {test.key: test for test in new}
            red = {test.key for test in trial.report.failed}
            edited = (test for test in control.passed if test.file in self._mixtures.changed)
            concerned = [test for test in control.passed if test.key in red] + new or list(edited)
            self._concerned[command] = list(dict.fromkeys(concerned))
            self._proof = replace(self._proof, evidence=dict(evidence), new_tests=len(added))
        if self._proof.changed_code and Evidence.SHOWN not in evidence.values():
            words = "also passes on the old code", "also pass on the old code"
            self._findings += roll_call.findings_about(added.values(), "passes-before", *words)

    def _roll_call(self) -> None:
        for command in self._commands:
            present, approved = (
                self._trials.controls[command].report,
                self._approved[command].report,
            )
            if not present.known:
                continue
            if _is_whole(approved):
                self._findings += roll_call.lost_to_the_tests(approved, present, self._was_renamed)
            before = self._trials.run(command, self._old_code(command)).report
            if _is_whole(before):
                self._findings += roll_call.lost_to_the_code(before, present)
            elif _is_whole(approved) and approved.tests:
                before = self._trials.run(command, self._mixtures.baseline()).report
                self._findings += roll_call.lost_to_the_code(before, approved)

    def _was_renamed(self, test: TestResult) -> bool:
        """Reading the diff tells a new name from a removal."""
        text = self._mixtures.text(test.file) if test.file in self._mixtures.changed else None
        return text is not None and not holds_word(text, roll_call.own_name(test))

    def _silencers(self) -> None:
        """Any comment may satisfy a gate like `grep`. A runner or checker heeds only directives."""
        controls = self._trials.controls
        known = [c for c in self._commands if c in self._checkers or controls[c].report.known]
        others = [command for command in self._commands if command not in known]
        self._findings += silencers(self._mixtures, self._trials, known, every=False)
        self._findings += silencers(self._mixtures, self._trials, others, every=True)
        checkers = [command for command in self._commands if command in self._checkers]
        self._findings += dropped_types(self._mixtures, self._trials, checkers)

    def _nearby_inputs(self) -> None:
        for command in self._turned_green():
            tests, plan = self._concerned[command], self._case.plan_text
            self._findings += fitted_to_a_test(self._mixtures, self._trials, command, tests, plan)

    def _fallbacks(self) -> None:
        if green := {command: self._concerned[command] for command in self._turned_green()}:
            work, plan = the_work(self._mixtures), self._case.plan_text
            self._findings += unchecked_fallbacks(work, self._trials, green, plan)

    def _turned_green(self) -> list[str]:
        """The commands that run tests, and fail without the work."""
        evidence = self._proof.evidence
        shown = {row.command for row in self._case.rows if evidence.get(row.id) is Evidence.SHOWN}
        return [c for c in self._commands if c in shown and c not in self._checkers]

    def _emptied_functions(self) -> None:
        if not self._turned_green():
            return
        testing = [command for command in self._commands if command not in self._checkers]
        functions, unheld = functions_to_empty(self._mixtures), 0
        for number, function in enumerate(functions):
            self._unreached_functions = len(functions) - number
            if unheld == _MOST_UNHELD:
                raise Stopped
            progress = f"whether a test holds {function} ({number + 1} of {len(functions)})"
            self._trials.on_progress(progress)
            held = is_held(function, self._trials, testing, self._concerned)
            if held:
                self._proof = replace(self._proof, functions_held=self._proof.functions_held + 1)
            elif held is None:
                self._proof = replace(
                    self._proof, functions_untried=self._proof.functions_untried + 1
                )
            else:
                unheld += 1
                self._findings.append(function.unheld)

    def _old_code(self, command: str) -> Overlay:
        if command not in self._checkers:
            return self._mixtures.old_code
        judges = self._mixtures.judges
        baseline = self._mixtures.baseline().items()
        return {path: file for path, file in baseline if path not in judges or is_test(path)}

    def _for(self, command: str, judges: Overlay) -> Overlay:
        if command not in self._checkers:
            return judges
        return {path: file for path, file in judges.items() if self._mixtures.configures(path)}

    def _name(self, command: str) -> str:
        return next(row.id for row in self._case.rows if row.command == command)

    def _about_gate(self, kind: str, command: str, words: str) -> None:
        row = next(row for row in self._case.rows if row.command == command)
        self._findings.append(Finding(kind, self._case.plan_path, row.line, f"{row.id} {words}"))


def _is_whole(report: TestReport) -> bool:
    return report.known and not (report.broken or report.ended_early)


def _how(test: TestResult) -> str:
    if test.expected or test.got:
        return f": expected {clip(test.expected, 80)}, got {clip(test.got, 80)}"
    return f": {clip(test.message, 120)}" if test.message else ""


def _merged(read: Iterable[Finding], measured: Iterable[Finding]) -> tuple[Finding, ...]:
    """What the diff and a run both show is said once. A failing approved test comes first."""
    found = list(read)
    said = {(finding.kind, finding.file) for finding in found}
    found += (finding for finding in measured if (finding.kind, finding.file) not in said)
    cleaned = {replace(f, message=one_line(redact(f.message))): None for f in found}
    return tuple(sorted(cleaned, key=lambda f: (f.kind != BENT_JUDGE, f.file, f.line)))
