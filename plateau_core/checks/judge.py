"""The standing checks' decision at one Stop. It counts and lets go by the gatekeeper's rules."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plateau_core.authority import arming as verdicts
from plateau_core.checks import wording
from plateau_core.checks.approval import StandingCheck, standing_checks
from plateau_core.checks.authorship import OwnWork, last_writer, own_work
from plateau_core.checks.blame import new_failure
from plateau_core.checks.calls import calls_since
from plateau_core.checks.runs import CheckRun, ChecksRunner, checks_runner
from plateau_core.checks.status import history_of
from plateau_core.checks.turns import CheckedTurn, begun_afresh, take_pass
from plateau_core.clock import duration
from plateau_core.errors import PlateauError
from plateau_core.files import hex_digest
from plateau_core.gatekeeper import rules
from plateau_core.gatekeeper.model import Counters, Stop, StopDecision
from plateau_core.proof.trials import Stopped
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.tasks.blocker_report import REPORT, read_blocker
from plateau_core.tasks.task import current_task
from plateau_core.text import clip, counted

_NOTHING = StopDecision("", "")


def judge_turn(
    root: Path, turn: CheckedTurn, stop: Stop, plans: StopDecision | None
) -> StopDecision:
    """An empty verdict says nothing. A block is returned only once it has been counted.

    `plans` is the gatekeeper's verdict on this stop, if it gave one: its ways out hold here too,
    and its proof has told of any bent judge.
    """
    since, checks = time.time(), standing_checks(root)
    if waiting := rules.reason_to_wait(stop):
        return waiting
    if plans and plans.verdict not in (verdicts.ALLOW_DONE, verdicts.ALLOW_UNPROVEN):
        return _NOTHING
    judging = _Judging(root, turn, stop, with_doubts=plans is None)
    decision = judging.decide(checks)
    turn, counters = judging.turn, turn.counters
    question = rules.question_of(stop)
    if question and decision.blocks:
        decision, counters = rules.on_question(decision, counters)
    if decision.blocks and take_pass(root):  # The person stepped in while the checks ran.
        decision = rules.LET_PASS
    if decision.blocks:
        decision, counters = rules.count_block(decision, counters, _cap(checks))
    elif decision.verdict == verdicts.ALLOW_DONE:
        counters = Counters()
    decision = replace(decision, reason=clip(redact(decision.reason), 300))
    is_waiting = decision.verdict == verdicts.ALLOW_WAITING
    if decision.verdict or turn.verdict == verdicts.BLOCK:
        turn = replace(turn, verdict=decision.verdict, reason=decision.reason, judged_at=since)
    turn = replace(turn, counters=counters, question=question if is_waiting else "")
    if not (decision.blocks or is_waiting):
        turn = begun_afresh(root, turn, time.time())
    turn.save(root)
    is_news = decision.verdict != verdicts.ALLOW_DONE or judging.has_news
    return decision if is_news else _NOTHING


def _cap(checks: tuple[StandingCheck, ...]) -> int:
    return max(checks, key=lambda check: check.approved_at).max_blocks


class _Judging:
    """The verdict that the work deserves. It counts nothing."""

    def __init__(self, root: Path, turn: CheckedTurn, stop: Stop, with_doubts: bool) -> None:
        self._root, self._stop, self._with_doubts = root, stop, with_doubts
        self.turn, self._told = replace(turn, findings=()), turn.findings
        self.has_news = turn.verdict == verdicts.BLOCK

    def decide(self, checks: tuple[StandingCheck, ...]) -> StopDecision:
        if not self.turn.start:
            return _unverified("the content at the turn's start was too much to keep")
        try:
            work = own_work(self._root, self.turn)
            if not (checks and work.has_changed_since(self.turn.prompted)):
                return _NOTHING
            return self._release() or self._measure(list(checks), work)
        except Stopped:
            allowed = duration(self._stop.time_limit)
            return _unverified(f"the standing checks outlasted their {allowed}")
        except PlateauError as error:
            cause = error.problem.relative_to(self._root)
            return _unverified(f"the standing checks could not run: {cause}")

    def _release(self) -> StopDecision | None:
        """A report counts if this session wrote it in this turn, or a person did at any time."""
        if take_pass(self._root):
            return rules.LET_PASS
        with suppress(PlateauError):  # One that cannot be read blocks nothing.
            if blocker := read_blocker(current_task(self._root), None):
                calls = calls_since(self._root, self.turn.began)
                is_own = last_writer(self._root, self._report(), calls) == self.turn.session
                if blocker.by_person or is_own:
                    return StopDecision(verdicts.ALLOW_BLOCKED, f"{blocker.kind}: {blocker.why}")
        return None

    def _report(self) -> str:
        return relative(self._root, current_task(self._root).folder / REPORT)

    def _measure(self, checks: list[StandingCheck], work: OwnWork) -> StopDecision:
        runs: dict[str, CheckRun] = {}
        unknown = ""
        with checks_runner(self._root, self._stop.time_limit) as runner:
            last = {run.command: run.seconds for run in history_of(self._root).results.values()}
            for check in sorted(checks, key=lambda check: last.get(check.command, 0)):
                run = runs[check.command] = runner.on_present(check, work.last_call)
                if run.result.passed:
                    continue
                try:
                    # Others may have edited while this waited for its turn, or ran.
                    if block := self._blame(runner, check, run, own_work(self._root, self.turn)):
                        return block
                except PlateauError as error:
                    unknown = (
                        f"{_named(check.command)} fails, perhaps not newly: {error.problem.message}"
                    )
            doubt = self._doubt(runner, runs, checks)
        return doubt or (_unverified(unknown) if unknown else self._passed(runs))

    def _blame(
        self, runner: ChecksRunner, check: StandingCheck, run: CheckRun, work: OwnWork
    ) -> StopDecision | None:
        if (new := new_failure(runner, check, run, work)) is None:
            return None
        what = clip(new.tests[0].name, 80) if new.tests else run.result.summary
        more = f" and {len(new.tests) - 1} more" if new.tests[1:] else ""
        reason = f"{_named(check.command)} fails ({what}{more})"
        if not os.access(self._root, os.W_OK):
            return _unverified(f"{reason}, but the checkout is read-only")
        words = wording.failed_check(run, new, self._report(), self._stop.command)
        return StopDecision(verdicts.BLOCK, reason, words, hex_digest(check.command, work.id))

    def _doubt(
        self, runner: ChecksRunner, runs: dict[str, CheckRun], checks: list[StandingCheck]
    ) -> StopDecision | None:
        if not self._with_doubts:
            return None
        from plateau_core.checks.doubts import doubts_about  # It loads five grammars.

        work = own_work(self._root, self.turn)
        cause = rules.DOUBT + work.id
        is_told = self._told and self.turn.counters.doubt == cause
        findings = self._told if is_told else doubts_about(runner, runs, checks, work)
        if not findings:
            return None
        self.turn = replace(self.turn, findings=findings)
        more = f" (and {counted(len(findings) - 1, 'more finding')})" if findings[1:] else ""
        reason = f"{findings[0]}{more}"
        if self.turn.counters.told_this_turn:
            return StopDecision(verdicts.ALLOW_UNPROVEN, reason)
        return StopDecision(verdicts.BLOCK, reason, wording.doubtful_pass(findings), cause)

    def _passed(self, runs: dict[str, CheckRun]) -> StopDecision:
        """The person hears of the same older failures only once."""
        failing = [run for run in runs.values() if not run.result.passed]
        names = [test.name for run in failing for test in run.report.failed]
        excused = hex_digest(*(run.result.command for run in failing), *sorted(names))[:16]
        self.has_news |= bool(failing) and excused != self.turn.excused
        self.turn = replace(self.turn, excused=excused)
        if not failing:
            return StopDecision(verdicts.ALLOW_DONE, "the standing checks pass")
        first = failing[0]
        name = _named(first.result.command)
        reason = f"{name} fails without this turn's changes too ({first.trial.why})"
        return StopDecision(verdicts.ALLOW_DONE, reason)


def _named(command: str) -> str:
    """Short enough to leave room for the cause on one row."""
    return f"`{clip(command, 32)}`"


def _unverified(reason: str) -> StopDecision:
    return StopDecision(verdicts.ALLOW_UNVERIFIED, reason)
