"""The one loop: pick an item, spawn a fresh worker, gate its reply, meter it, shed the rest."""

from __future__ import annotations

import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace

from plateau_core.agency.folder import RunFolder
from plateau_core.agency.job import Job, Step
from plateau_core.agency.log import OpenStep
from plateau_core.agency.model import Ending, Outcome, RunState, Verdict
from plateau_core.agency.policy import Standing, backoff, should_continue, usage_wait
from plateau_core.agency.progress import ItemProgress, Record
from plateau_core.agency.run_store import RunStore
from plateau_core.agency.worker import Access, Assignment, Fault, Reply, Worker
from plateau_core.changes.recording import recording
from plateau_core.errors import PlateauError
from plateau_core.signal.gate import ground
from plateau_core.signal.render import render_signal
from plateau_core.text import counted, estimate_tokens

POLL_SECONDS = 0.1
REQUESTED = {
    "pause": Ending(RunState.PAUSED, "paused on request"),
    "stop": Ending(RunState.STOPPED, "stopped on request"),
}


class Controls:
    """How a caller steers a run and hears from it. Override what you need."""

    def request(self) -> str:
        """`pause`, `stop` or nothing. Asked ten times a second."""
        return ""

    def on_step(self, record: Record) -> None:
        """A step is on disk."""

    def on_wait(self, reason: str) -> None:
        """The run is about to wait for a limit to lift."""


@dataclass(frozen=True)
class Report:
    ending: Ending
    steps: int
    covered: int
    total: int
    cost_usd: float


def serve_forever(
    job: Job, worker: Worker, run: RunFolder, controls: Controls | None = None
) -> Report:
    """Work through the job until it ends. Call it again with the same folder to resume."""
    with run.driving():
        return _Driver(job, worker, run, controls or Controls()).serve()


class _Driver:
    """Workers and gates run in the pool. All bookkeeping stays on the calling thread."""

    def __init__(self, job: Job, worker: Worker, run: RunFolder, controls: Controls) -> None:
        self._job, self._worker, self._run, self._controls = job, worker, run, controls
        self._spec = run.spec()
        self._budget = self._spec.budget
        self._store = RunStore(run, self._spec, job)
        self._progress = self._store.progress
        self._earlier_steps, self._earlier_seconds = self._progress.steps, self._progress.elapsed
        self._pool = ThreadPoolExecutor(self._spec.jobs, "plateau-step")
        self._flying: dict[Future[Reply | Verdict], OpenStep] = {}
        self._to_retry: list[OpenStep] = []
        self._width = self._spec.jobs
        self._granted: dict[int, float] = {}  # dollars that each step's worker may yet spend
        self._rationed: set[int] = set()  # steps that were given only a share of what was left
        self._cancel = threading.Event()
        self._ending: Ending | None = None
        self._started, self._excused = time.monotonic(), 0.0
        self._wait_until, self._wait_reason, self._waiting_is_free = 0.0, "", False
        self._shown: tuple[RunState, str, float] | None = None

    def serve(self) -> Report:
        ending = Ending(RunState.STOPPED, "interrupted")
        try:
            ending = self._job.finish(self._progress, self._work())
        except Exception as error:
            ending = Ending(RunState.FAILED, str(error) or repr(error))
            if not isinstance(error, PlateauError):
                raise
        finally:
            self._cancel.set()
            self._pool.shutdown()
            with suppress(PlateauError):  # a full disk must not hide why the run ended
                self._show(ending.state, ending.reason)
        progress = self._progress
        covered, total = progress.covered.total(), len(progress.entries)
        return Report(ending, progress.steps, covered, total, progress.usd)

    def _work(self) -> Ending:
        self._job.start(self._progress)
        self._survey()
        for step in list(self._store.open.values()):
            self._judge(step)
        while True:
            self._obey()
            if self._ending is None:
                self._start_steps()
            if self._flying:
                self._collect()
            elif self._ending:
                return self._ending
            else:
                self._idle()

    def _obey(self) -> None:
        requests = {self._run.request(), self._controls.request()}
        if "stop" in requests:
            self._cancel.set()
            self._ending = REQUESTED["stop"]
        elif "pause" in requests:
            self._end(REQUESTED["pause"])

    def _end(self, ending: Ending) -> None:
        """Start nothing more. The steps under way still finish."""
        self._ending = self._ending or ending

    def _survey(self) -> None:
        self._show(RunState.RUNNING, "checking the work")
        future = self._pool.submit(self._job.survey, self._progress, self._cancel)
        while not wait([future], POLL_SECONDS).done:
            self._obey()
        if not self._cancel.is_set():
            self._store.surveyed(future.result())

    def _start_steps(self) -> None:
        while len(self._flying) < self._width and self._ending is None:
            entry = self._pick()
            if entry is None and not self._to_retry:
                if not self._flying:
                    self._survey_or_finish()
                    continue
                return
            decision = should_continue(self._standing(), self._budget, time.time())
            if not decision:
                # What is still under way may yet drain the backlog or break a stall.
                if decision.ending and not self._flying:
                    self._end(decision.ending)
                return
            if self._unclaimed_usd() <= 0:
                return  # until a worker under way hands back what it did not spend
            if self._to_retry:
                self._ask(self._to_retry.pop(0))
            elif entry:
                self._ask(self._store.begin(entry.item.id))

    def _pick(self) -> ItemProgress | None:
        taken = {step.item.id for step in self._store.open.values()}
        pending = (
            entry for entry in self._progress.having("pending") if entry.item.id not in taken
        )
        return next((e for e in pending if self._job.is_ready(e.item, self._progress)), None)

    def _survey_or_finish(self) -> None:
        self._survey()
        if self._pick() is None:
            held = sum(1 for _ in self._progress.having("quarantined"))
            reason = f"backlog drained, {held} quarantined" if held else "backlog drained"
            self._end(Ending(RunState.FINISHED, reason))

    def _standing(self) -> Standing:
        progress = self._progress
        return Standing(
            steps=progress.steps - self._earlier_steps + len(self._flying),
            seconds=self._seconds(),
            usd=progress.usd,
            stalled_steps=progress.stalled_steps,
            outages=progress.outages,
            wait_until=self._wait_until,
        )

    def _seconds(self) -> float:
        return time.monotonic() - self._started - self._excused

    def _unclaimed_usd(self) -> float:
        return self._budget.usd - self._progress.usd - sum(self._granted.values())

    def _ask(self, opened: OpenStep) -> None:
        signal, step = self._progress.signal, self._step(opened)
        share = self._unclaimed_usd() / (self._width - len(self._granted))
        self._granted[opened.number] = share
        if self._width > 1:
            self._rationed.add(opened.number)

        def ask() -> Reply:
            carried = render_signal(ground(signal, self._job.root))
            assignment = self._job.assign(replace(step, carried=carried))
            opened.prompt_tokens = estimate_tokens(assignment.prompt)
            allowed = min(share, assignment.max_usd or share)
            with self._recording(assignment, opened.number):
                return self._worker.work(replace(assignment, max_usd=allowed), self._cancel)

        self._flying[self._pool.submit(ask)] = opened

    def _recording(self, assignment: Assignment, step: int) -> AbstractContextManager[None]:
        """A job whose workers only edit has a worktree for each, and keeps their diffs itself."""
        if assignment.access is not Access.WORK:
            return nullcontext()
        return recording(assignment.folder, self._run.writable(str(step), "change.diff"))

    def _judge(self, opened: OpenStep) -> None:
        reply = opened.reply or Reply()
        if reply.fault is Fault.UNAVAILABLE:
            tries = counted(opened.retries, "try", "tries")
            self._record(opened, Verdict(Outcome.QUARANTINED, f"after {tries}: {reply.detail}"))
        elif reply.fault and self._job.needs_answer:
            self._record(opened, Verdict(Outcome.REJECTED, reply.detail or reply.fault.value))
        else:
            self._flying[self._pool.submit(self._job.judge, self._step(opened), reply)] = opened

    def _step(self, opened: OpenStep) -> Step:
        feedback = self._progress.entries[opened.item.id].feedback
        return Step(opened.number, opened.item, feedback=feedback, cancel=self._cancel)

    def _collect(self) -> None:
        items = ", ".join(step.item.id for step in self._flying.values())
        self._show(RunState.RUNNING, f"{'finishing' if self._ending else 'working on'} {items}")
        for future in wait(self._flying, POLL_SECONDS, FIRST_COMPLETED).done:
            opened = self._flying.pop(future)
            self._granted.pop(opened.number, None)
            try:
                result = future.result()
            except PlateauError as error:
                self._end(Ending(RunState.FAILED, str(error)))
                continue
            if isinstance(result, Reply):
                self._receive(opened, result)
            elif result.outcome.covers or not self._cancel.is_set():  # a stopped gate did not fail
                self._record(opened, result)

    def _receive(self, opened: OpenStep, reply: Reply) -> None:
        self._store.charge(reply.cost_usd)
        opened.retries += reply.fault is Fault.UNAVAILABLE
        rationed = opened.number in self._rationed
        self._rationed.discard(opened.number)
        match reply.fault:
            case Fault.CANCELLED:
                self._end(REQUESTED["stop"])
            case Fault.LOGIN:
                self._end(Ending(RunState.FAILED, f"authentication failed: {reply.detail}"))
            case Fault.BROKEN:
                self._end(Ending(RunState.FAILED, reply.detail))
            case Fault.USAGE_LIMIT:
                seconds = usage_wait(reply.resets_at, time.time(), self._budget)
                self._retry(opened, seconds, "usage limit", free=True)
            case Fault.UNAVAILABLE if opened.retries <= self._budget.retries:
                why = f"retry {opened.retries} of {self._budget.retries} ({reply.detail})"
                self._retry(opened, backoff(opened.retries, self._budget), why)
            case Fault.OVER_BUDGET if rationed or self._progress.usd >= self._budget.usd:
                # The run's limit, so not the item's fault. What is left goes to one at a time.
                self._width = 1
                self._to_retry.append(opened)
            case _:
                self._store.keep_reply(opened, reply)
                self._judge(opened)

    def _retry(self, opened: OpenStep, seconds: float, why: str, free: bool = False) -> None:
        self._to_retry.append(opened)
        until = time.time() + seconds
        if until > self._wait_until:
            clock = time.strftime(
                "%a %H:%M" if seconds > 3600 else "%H:%M:%S", time.localtime(until)
            )
            self._wait_until, self._waiting_is_free = until, free
            self._wait_reason = f"until {clock}: {why}"
            self._controls.on_wait(self._wait_reason)

    def _idle(self) -> None:
        began = time.monotonic()
        if time.time() < self._wait_until:
            self._show(RunState.WAITING, self._wait_reason)
            time.sleep(min(POLL_SECONDS, max(self._wait_until - time.time(), 0)))
        self._excused += (time.monotonic() - began) * self._waiting_is_free

    def _record(self, opened: OpenStep, verdict: Verdict) -> None:
        record = self._store.record(opened, verdict, self._earlier_seconds + self._seconds())
        self._job.recorded(record)
        self._controls.on_step(record)

    def _show(self, state: RunState, detail: str) -> None:
        if self._shown != (state, detail, self._progress.usd):
            self._shown = (state, detail, self._progress.usd)
            self._run.write_state(*self._shown)
