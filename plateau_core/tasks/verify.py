"""Running a task's approved gates, and recording the results as our own."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from plateau_core.authority.approval import Approval
from plateau_core.authority.storage import DamagedRecord
from plateau_core.content.scanner import Content, measure
from plateau_core.errors import PlateauError
from plateau_core.files import write_json
from plateau_core.gates.agent_calls import last_call, start_noting, written_since
from plateau_core.gates.environment import drop_outdated_bytecode, gate_environment, gate_timeout
from plateau_core.gates.history import GateHistory, read_history, save_history
from plateau_core.gates.result import GateRun
from plateau_core.gates.rewrites import Rewrites
from plateau_core.gates.runner import run_gates
from plateau_core.gates.running import lost_turn, shown_as_running, turn_mark, turn_to_run
from plateau_core.looks import OneLook
from plateau_core.plan.model import Row
from plateau_core.presence import agent_variable
from plateau_core.proof.failures import run_naming_failures
from plateau_core.proof.snapshot import present_snapshot
from plateau_core.tasks.blocker_report import note_run
from plateau_core.tasks.journal import journal, output_path
from plateau_core.tasks.plan_status import require_approval
from plateau_core.tasks.proving import take_proof
from plateau_core.tasks.quick_status import save_quick_status
from plateau_core.tasks.task import Task

FRESH_SECONDS = 600.0
_MANY_FILES, _SECONDS_A_FILE = 10_000, 1e-5
_NOT_INSTALLED = re.compile(r"No module named|Cannot find (?:module|package)|: not found")


@dataclass(frozen=True)
class Verification:
    results: tuple[GateRun, ...]
    # Cancelled or out of time. The gate that was running then has no new result.
    interrupted: bool = False

    @property
    def failure(self) -> GateRun | None:
        return next((result for result in self.results if not result.passed), None)

    @property
    def passed(self) -> bool:
        """Every gate that was asked for passed, undisturbed. Only `task_status` says DONE."""
        sound = all(result.passed and not result.disturbed for result in self.results)
        return bool(self.results) and sound and not self.interrupted


def verify(
    task: Task,
    ids: Sequence[str] = (),
    *,
    cheapest_first: bool = False,
    stop_at_failure: bool = False,
    reuse_within: float = 0.0,
    time_limit: float | None = None,
    cancel: threading.Event | None = None,
    on_start: Callable[[Sequence[Row]], None] | None = None,
    on_output: Callable[[str], None] | None = None,
    on_result: Callable[[GateRun], None] | None = None,
    on_proving: Callable[[str], None] | None = None,
) -> Verification:
    """Run the gates with these ids, or all, and take the proof once every gate passes.

    Rows with the same command share one run.
    A result on the present content that is younger than `reuse_within` seconds stands in for a run.
    """
    approval = require_approval(task)
    chosen = choose_rows(approval.rows, ids, task.plan_path)
    chosen_ids = {row.id for row in chosen}
    run = _Run(task, approval, time_limit, cancel, on_start, on_output)
    results: list[GateRun] = []
    with OneLook(), run.turn() as our_turn:
        if not our_turn:
            return Verification((), interrupted=True)
        commands = list(dict.fromkeys(row.command for row in chosen))
        if cheapest_first:
            commands.sort(key=run.last_seconds)
        while commands:
            outcome = run.recent(commands[0], reuse_within)
            outcome = outcome or run.afresh(run.batch(commands, reuse_within))
            if not outcome:
                return Verification(tuple(results), interrupted=True)
            ended = {result.id for result in outcome}
            ran = {row.command for row in approval.rows if row.id in ended}
            commands = [command for command in commands if command not in ran]
            wanted = [result for result in outcome if result.id in chosen_ids]
            results += wanted
            if on_result:
                for result in wanted:
                    on_result(result)
            if stop_at_failure and not all(result.passed for result in wanted):
                break
        if all(result.passed for result in results):
            run.prove(on_proving, retry=not reuse_within)
    return Verification(tuple(results))


def verify_on_trust(
    root: Path, rows: Sequence[Row], on_result: Callable[[GateRun], None] | None = None
) -> Verification:
    """For CI: run unapproved gates once. It approves nothing and records nothing."""
    if variable := agent_variable():
        raise PlateauError(
            f"--trust is refused inside an agent ({variable} is set)",
            fix="have a person approve the plan, then run `plateau verify`",
        )
    drop_outdated_bytecode(str(root), measure(root))
    results = []
    for command in dict.fromkeys(row.command for row in rows):
        sharing = [row for row in rows if row.command == command]
        for result in run_gates(sharing, root, os.environ, gate_timeout(root)):
            results.append(result)
            if on_result:
                on_result(result)
    return Verification(tuple(results))


def choose_rows(rows: Sequence[Row], ids: Sequence[str], plan: Path) -> list[Row]:
    known = [row.id for row in rows]
    for name in ids:
        if name.casefold() not in map(str.casefold, known):
            fix = f"its gates are {', '.join(known) or 'none'}"
            raise PlateauError(f"there is no gate {name}", file=plan, fix=fix)
    wanted = {name.casefold() for name in ids}
    return [row for row in rows if not wanted or row.id.casefold() in wanted]


class _Run:
    """One call of `verify`."""

    def __init__(
        self,
        task: Task,
        approval: Approval,
        time_limit: float | None,
        cancel: threading.Event | None,
        on_start: Callable[[Sequence[Row]], None] | None,
        on_output: Callable[[str], None] | None,
    ) -> None:
        self.folder = task.record_path()
        self._task, self._approval = task, approval
        self._deadline = None if time_limit is None else time.monotonic() + time_limit
        self._cancel, self._on_start, self._on_output = cancel, on_start, on_output
        self._has_run = False

    @contextmanager
    def turn(self) -> Iterator[bool]:
        with turn_to_run(self.folder, self.must_stop) as our_turn:
            yield our_turn
        if self._has_run:
            save_quick_status(self._task.root)

    def must_stop(self) -> bool:
        out_of_time = self._deadline is not None and time.monotonic() >= self._deadline
        return out_of_time or (self._cancel is not None and self._cancel.is_set())

    def prove(self, on_progress: Callable[[str], None] | None, *, retry: bool) -> None:
        self._has_run |= take_proof(
            self._task,
            self._approval,
            time_limit=self._time_left(),
            retry=retry,
            cancel=self._cancel,
            on_progress=on_progress,
        )

    def _time_left(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def last_seconds(self, command: str) -> float:
        """A gate that has never run counts as free, so new gates go in the plan's order."""
        results = self._history().results.values()
        return max((result.seconds for result in results if result.command == command), default=0)

    def recent(self, command: str, within: float) -> list[GateRun]:
        history, rows = self._history(), self._rows(command)
        # New pins, or an agent's command, may have cured a failure without changing the content.
        cured_at = max(self._approval.approved_at, last_call(self._task.root))
        young = [
            result
            for row in rows
            if (result := history.result_for(row))
            and result.gate == row.gate
            and 0 <= time.time() - result.finished_at < within
            and (result.passed or result.finished_at - result.seconds > cured_at)
        ]
        if len(young) < len(rows):
            return []
        content = measure(self._task.root, self._approval.ignore_rules)
        return [] if any(history.stale_files(result, content) for result in young) else young

    def batch(self, commands: Sequence[str], reuse_within: float) -> list[str]:
        """The first, and those after it that can share its two looks at a large project's files.

        What changes between the looks counts against them all. So they are gates that take less
        time than a look and have rewritten nothing, and nobody is following them one by one.
        """
        if self._on_start or self._on_output or len(commands) == 1:
            return [commands[0]]
        files = len(measure(self._task.root, self._approval.ignore_rules).digests)

        def is_slight(command: str) -> bool:
            is_quick = files >= _MANY_FILES and self.last_seconds(command) < files * _SECONDS_A_FILE
            return is_quick and not (self._usual(command) or self.recent(command, reuse_within))

        return list(takewhile(is_slight, commands)) or [commands[0]]

    def _usual(self, command: str) -> tuple[str, ...]:
        earlier = self._history().result_for(self._rows(command)[0])
        return (*earlier.rewritten, *earlier.disturbed) if earlier else ()

    def afresh(self, commands: Sequence[str]) -> list[GateRun]:
        """The new results, up to the first failure. None of a gate that was interrupted."""
        if self.must_stop() or lost_turn(self.folder):
            return []
        root, rules = self._task.root, self._approval.ignore_rules
        results: list[GateRun] = []
        self._has_run = True
        with ExitStack() as shown:
            notice = shown.enter_context(shown_as_running(self.folder, commands[0]))
            if self._on_start:
                self._on_start(self._rows(commands[0]))
            noted = start_noting(root)
            before = measure(root, rules)
            drop_outdated_bytecode(str(root), before)
            rewrites = Rewrites(str(root), before, self._usual(commands[0]))
            try:
                with rewrites:
                    for command in commands:
                        if results:
                            shown.close()
                            notice = shown.enter_context(shown_as_running(self.folder, command))
                        new = self._execute(self._rows(command), notice.add_output)
                        results += [self._in_context(result, before) for result in new]
                        if self.must_stop() or not (new and all(each.passed for each in new)):
                            break
            finally:
                notice.end_output()  # With its thread gone, the look can use two cores.
                if lost_turn(self.folder):
                    results = []
                else:
                    after, by_agent = measure(root, rules), written_since(root, noted)
                    history = self._history().after_run(results, before, after, by_agent, rewrites)
                    save_history(history, before)
        recorded = [history.results[result.id] for result in results]
        if recorded:
            note_run(self._task)
        for result in recorded:
            _publish(self._task, result)
        return recorded

    def _execute(self, rows: Sequence[Row], show_output: Callable[[str], None]) -> list[GateRun]:
        def on_output(text: str) -> None:
            show_output(text)
            if self._on_output:
                self._on_output(text)

        own_limit = self._approval.gate_timeout
        limits = (own_limit, self._time_left())
        timeout = min((limit for limit in limits if limit is not None), default=None)
        environment = gate_environment(self._approval.environment) | turn_mark(self.folder)
        is_proved = rows[0].id not in self._approval.unproved
        results = (run_naming_failures if is_proved else run_gates)(
            rows,
            self._task.root,
            environment,
            timeout,
            cancel=self._cancel,
            on_output=on_output,
        )
        # Running out of the caller's time says nothing about the gate.
        return [result for result in results if not result.timed_out or timeout == own_limit]

    def _in_context(self, result: GateRun, content: Content) -> GateRun:
        """With what the gate's earlier runs add to this one."""
        history, approval = self._history(), self._approval
        earlier = history.result_for(next(row for row in approval.rows if row.id == result.id))
        if earlier and earlier.gate == result.gate:
            is_recent = earlier.finished_at > approval.approved_at
            repeats = is_recent and not history.stale_files(earlier, content)
            failed = not (earlier.passed or _lacked_a_tool(earlier))
            result = replace(
                result,
                flaky=repeats and (failed or earlier.flaky),
                passed_at_baseline=earlier.passed_at_baseline,
                failed_earlier=earlier.failed_earlier or (is_recent and failed and not repeats),
            )
        if result.passed and approval.baseline and not result.passed_at_baseline:
            present = present_snapshot(str(self._task.root), content, history.products_in(content))
            result = replace(result, passed_at_baseline=present.id == approval.baseline)
        return result

    def _rows(self, command: str) -> list[Row]:
        return [row for row in self._approval.rows if row.command == command]

    def _history(self) -> GateHistory:
        try:
            return read_history(self.folder)
        except DamagedRecord:
            return GateHistory(self.folder)  # Results can be measured again, and this run does so.


def _lacked_a_tool(result: GateRun) -> bool:
    """Installing it changes no content, and a gate that passes after that is not flaky."""
    return result.exit_code in (126, 127) or bool(_NOT_INSTALLED.search(result.output))


def _publish(task: Task, result: GateRun) -> None:
    """Copies for people and for the original's tools. Nothing reads them back."""
    with suppress(PlateauError):
        write_json(output_path(task, "gates", f"{result.id}.gate.json"), result.as_artifact())
    verdict = "pass" if result.passed else "fail"
    journal(task, "VERIFY", result.command, f"{verdict} ({result.summary})", row=result.id)
