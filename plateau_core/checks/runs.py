"""Running a checkout's checks in place: one run at a time, and one for each content."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_core.authority.storage import (
    DamagedRecord,
    read_record,
    writable_record_path,
    write_record,
)
from plateau_core.checks.approval import StandingCheck, standing_checks
from plateau_core.checks.status import history_of
from plateau_core.content.kinds import is_by_product
from plateau_core.content.scanner import Content, measure
from plateau_core.files import hex_digest, modified_at, names_in, remove
from plateau_core.gates.agent_calls import start_noting, written_since
from plateau_core.gates.environment import drop_outdated_bytecode
from plateau_core.gates.history import GateHistory, save_history
from plateau_core.gates.result import GateRun
from plateau_core.gates.rewrites import Rewrites
from plateau_core.gates.runner import run_gates
from plateau_core.gates.running import lost_turn, shown_as_running, turn_to_run
from plateau_core.proof.failures import run_with_report
from plateau_core.proof.reports.model import TestReport
from plateau_core.proof.snapshot import Snapshot, present_snapshot
from plateau_core.proof.trials import Stopped, Trial
from plateau_core.tasks.verify import FRESH_SECONDS

_KEPT_RUNS = 40


@dataclass(frozen=True)
class CheckRun:
    result: GateRun
    report: TestReport

    @property
    def trial(self) -> Trial:
        run = self.result
        passed = {run.expect: run.passed}
        return Trial(passed, run.exit_code, run.timed_out, run.seconds, run.output, self.report)


def measured_work(root: Path) -> Snapshot:
    """The content, less what runs have left behind."""
    return _work_in(root, measure(root), history_of(root))


def run_all(
    root: Path,
    on_result: Callable[[GateRun], None],
    cancel: threading.Event | None = None,
    only: str = "",
) -> None:
    """Afresh, whatever is known of this content."""
    with suppress(Stopped), checks_runner(root, float("inf"), cancel) as runner:
        for check in standing_checks(root):
            if only in ("", check.command):
                on_result(runner.afresh(check).result)


def run_unrecorded(root: Path, on_result: Callable[[GateRun], None]) -> None:
    """For a sandbox, from where the record cannot be written."""
    for check in standing_checks(root):
        on_result(run_gates([check.row], root, check.environment_in(root), check.timeout)[0])


@contextmanager
def checks_runner(
    root: Path, seconds: float, cancel: threading.Event | None = None
) -> Iterator[ChecksRunner]:
    """Waits for the checkout's other run, if there is one. Out of time, it raises `Stopped`."""
    runner = ChecksRunner(root, time.monotonic() + seconds, cancel)
    with turn_to_run(runner.folder, runner.must_stop) as our_turn:
        if not our_turn:
            raise Stopped
        yield runner


class ChecksRunner:
    def __init__(self, root: Path, deadline: float, cancel: threading.Event | None) -> None:
        self.root, self._deadline, self._cancel = root, deadline, cancel
        self.folder = os.path.dirname(writable_record_path(root, "checks", "runs"))

    @property
    def time_left(self) -> float:
        return self._deadline - time.monotonic()

    def must_stop(self) -> bool:
        return self.time_left <= 0 or bool(self._cancel and self._cancel.is_set())

    def on_present(self, check: StandingCheck, last_call: float) -> CheckRun:
        """A recent run stands in. A call may have cured a failure, as by starting a service."""
        if known := self.earlier(check, measured_work(self.root)):
            run = known.result
            is_fresh = 0 <= time.time() - run.finished_at < FRESH_SECONDS
            if is_fresh and (run.passed or run.finished_at - run.seconds > last_call):
                return known
        return self.afresh(check)

    def earlier(self, check: StandingCheck, work: Snapshot) -> CheckRun | None:
        """The last run in place on that very content."""
        with suppress(DamagedRecord):
            return read_record(
                self._path(check, work),
                lambda data: CheckRun(GateRun(**data["run"]), TestReport.from_json(data["report"])),
            )
        return None

    def afresh(self, check: StandingCheck) -> CheckRun:
        root, history = self.root, history_of(self.root)
        limit = min(check.timeout or float("inf"), self.time_left)
        if self.must_stop():
            raise Stopped
        with shown_as_running(self.folder, check.command) as notice:
            noted, before = start_noting(root), measure(root)
            drop_outdated_bytecode(str(root), before)
            last = history.result_for(check.row)
            usual = (*last.rewritten, *last.disturbed) if last else ()
            with Rewrites(str(root), before, usual) as rewrites:
                env = check.environment_in(root)
                results, report = run_with_report(
                    [check.row], root, env, limit, cancel=self._cancel, on_output=notice.add_output
                )
            notice.end_output()
            if lost_turn(self.folder):
                raise Stopped
            # Running out of the caller's time says nothing about the check.
            results = [run for run in results if not run.timed_out or limit == check.timeout]
            by_agent = written_since(root, noted)
            history = history.after_run(results, before, measure(root), by_agent, rewrites)
            save_history(history, before)
        if not results:
            raise Stopped
        run = CheckRun(history.results[check.row.id], report)
        if not run.result.disturbed:
            self._keep(self._path(check, _work_in(root, before, history)), run)
        return run

    def _path(self, check: StandingCheck, work: Snapshot) -> str:
        key = hex_digest(check.command, str(check.approved_at), work.id)[:32]
        return os.path.join(self.folder, "runs", f"{key}.json")

    def _keep(self, path: str, run: CheckRun) -> None:
        write_record(path, {"run": vars(run.result), "report": run.report.as_json()})
        folder = os.path.dirname(path)
        kept = [os.path.join(folder, name) for name in names_in(folder)]
        for old in sorted(kept, key=lambda each: modified_at(each) or 0)[:-_KEPT_RUNS]:
            remove(old)


def _work_in(root: Path, content: Content, history: GateHistory) -> Snapshot:
    made = {*history.products_in(content), *filter(is_by_product, content.digests)}
    return present_snapshot(str(root), content, made)
