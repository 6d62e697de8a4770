"""The plan run twice, from the same files: once carrying full history, once only the signal."""

from __future__ import annotations

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from plateau_core.agency.allowance import run_allowed
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.job import Step
from plateau_core.agency.loop import POLL_SECONDS, REQUESTED, Controls, Report, serve_forever
from plateau_core.agency.model import Ending, RunState, Verdict
from plateau_core.agency.plan import PlanJob
from plateau_core.agency.progress import Record
from plateau_core.agency.runs import ARMS, read_run
from plateau_core.agency.worker import Assignment, Reply, Worker
from plateau_core.agency.worktrees import add_worktree, remove_worktree, snapshot, workspace
from plateau_core.arms import read_arm, seal_fault
from plateau_core.errors import PlateauError
from plateau_core.files import read_text, write_atomic, write_json
from plateau_core.gates.result import GateRun
from plateau_core.git import unhooked_git
from plateau_core.loose import as_text
from plateau_core.metrics import Comparison, compare_arms
from plateau_core.redact import redact
from plateau_core.seals import MANIFEST, seal
from plateau_core.signal.model import Signal
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.approval import forget_worktree, inherit_approval
from plateau_core.tasks.task import Task

_COMPLETION = "completion.json"
_RAW = (_COMPLETION, "steps.jsonl", "kpis.jsonl", "change.diff")


class FullHistoryJob(PlanJob):
    """The control: each worker is sent all that earlier workers said, ran and read."""

    def __init__(self, task: Task, signal: Signal, history: Path) -> None:
        super().__init__(task, signal)
        self._history = history

    def assign(self, step: Step) -> Assignment:
        earlier = (read_text(self._history / f"{n}.txt") or "" for n in range(1, step.number))
        everything = "\n\n".join(filter(None, [step.carried, *earlier]))
        return replace(super().assign(replace(step, carried=everything)), keep_transcript=True)

    def judge(self, step: Step, reply: Reply) -> Verdict:
        verdict = super().judge(step, reply)
        parts = [f"Step {step.number}, row {step.item.id}", reply.transcript, verdict.reason]
        text = redact("\n".join([*parts, verdict.feedback]))
        write_atomic(self._history / f"{step.number}.txt", text, 0o600)
        return verdict


class Experiment:
    def __init__(self, task: Task, worker: Worker, run: RunFolder, controls: Controls) -> None:
        self._task, self._worker, self._run, self._spec = task, worker, run, run.spec()
        self._controls = _ArmControls(run, controls)
        self._workspace = workspace(task.root, run.id)

    def serve(self) -> Report:
        with self._run.driving():
            try:
                ending = self._both_arms()
            except PlateauError as error:
                ending = Ending(RunState.FAILED, str(error))
            run = read_run(self._run.path)
            self._run.write_state(ending.state, ending.reason, run.cost_usd or 0)
        return Report(ending, len(run.points), run.covered, run.total, run.cost_usd or 0)

    def _both_arms(self) -> Ending:
        self._run.write_state(RunState.RUNNING, "preparing a worktree", 0)
        for arm in ARMS:
            if not (self._run.path / arm / _COMPLETION).exists() and (ending := self._arm(arm)):
                return replace(ending, reason=f"{arm} arm: {ending.reason}")
        manifest = self._run.writable(MANIFEST)
        if not manifest.exists():
            raw = [self._run.path / arm / name for arm in ARMS for name in _RAW]
            seal([path for path in raw if path.exists()], manifest)
        for arm in ARMS:
            forget_worktree(self._workspace / arm)
            remove_worktree(self._task.root, self._workspace / arm)
        shutil.rmtree(self._workspace, ignore_errors=True)
        result = score(self._run.path)
        slopes = f"{result.control.slope:+,.1f} against {result.plateau.slope:+,.1f} tokens a step"
        return Ending(RunState.FINISHED, f"{result.verdict}: {result.reason} ({slopes})")

    def _arm(self, name: str) -> Ending | None:
        """Run one arm to its end and write its record, or say why it stopped short."""
        budget = replace(self._spec.budget, usd=self._spec.budget.usd / len(ARMS))
        folder = RunFolder(self._run.writable(name, "run.json").parent)
        folder.write_spec(replace(self._spec, kind="plan", budget=budget))
        task, signal = self._prepare(name), inspect_signal(self._task.root).signal
        if task is None:
            return REQUESTED["stop"]
        self._controls.arm = name
        history = self._workspace / "history"
        job = FullHistoryJob(task, signal, history) if name == ARMS[0] else PlanJob(task, signal)
        report = serve_forever(job, self._worker, folder, self._controls)
        if report.ending.state.resumable:
            return report.ending
        change = unhooked_git(task.root, "diff-tree", "-p", "HEAD", snapshot(task.root))
        write_atomic(folder.writable("change.diff"), redact(change))
        record = {
            "arm": name,
            "context": [point.prompt_tokens for point in read_run(folder.path).points],
            "completion": report.covered / report.total,
            "ending": report.ending.reason,
        }
        write_json(folder.writable(_COMPLETION), record)
        return None

    def _prepare(self, name: str) -> Task | None:
        """The task in the arm's worktree. None if the run was stopped meanwhile."""
        root, worktree = self._task.root, self._workspace / name
        ready = self._workspace / f"{name}.ready"
        if ready.exists():
            return replace(
                self._task, root=worktree, folder=worktree / self._task.folder.relative_to(root)
            )
        add_worktree(root, worktree, self._start_commit())
        if setup := as_text(self._spec.options.get("setup")):
            result = self._set_up(setup, worktree)
            if result is None:
                return None
            if not result.passed:
                raise PlateauError(f"`{setup}` failed ({result.summary}): {result.output[-200:]}")
        task = inherit_approval(self._task, worktree)
        write_atomic(ready, "")
        return task

    def _set_up(self, command: str, worktree: Path) -> GateRun | None:
        cancel = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(run_allowed, self._task.root, command, worktree, cancel)
            try:
                while self._controls.request() != "stop" and not future.done():
                    wait([future], POLL_SECONDS)
            finally:
                cancel.set()
        return future.result()

    def _start_commit(self) -> str:
        """Both arms start from the files as they were when the first did, committed or not."""
        path = self._workspace / "start"
        commit = read_text(path) or snapshot(self._task.root)
        write_atomic(path, commit)
        return commit


def score(folder: Path) -> Comparison:
    """The verdict from the sealed records alone, as `plateau compare` gives it."""
    for arm in ARMS:
        if fault := seal_fault(folder / arm):
            raise PlateauError(fault.message, file=fault.file)
    return compare_arms(*(read_arm(folder / arm) for arm in ARMS))


class _ArmControls(Controls):
    """People steer the whole run, and the arm under way obeys."""

    def __init__(self, run: RunFolder, outer: Controls) -> None:
        self._run, self._outer = run, outer
        self.arm = ARMS[0]

    def request(self) -> str:
        return self._outer.request() or self._run.request()

    def on_step(self, record: Record) -> None:
        item = replace(record.item, id=f"{record.item.id} ({self.arm} arm)")
        self._outer.on_step(replace(record, item=item))

    def on_wait(self, reason: str) -> None:
        self._outer.on_wait(reason)
