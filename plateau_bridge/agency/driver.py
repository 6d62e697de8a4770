"""Starting, resuming and driving a run: in this process, or in one that outlives it."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_core.agency.config import AuditOptions
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.jobs import ACCESS, check_ready, commands_of, serve
from plateau_core.agency.loop import Controls, Report
from plateau_core.agency.model import RunSpec
from plateau_core.agency.runs import read_run
from plateau_core.agency.stub import StubWorker
from plateau_core.errors import PlateauError
from plateau_core.files import read_text
from plateau_core.text import clip, counted

_START_SECONDS = 30


class StopOnSignal(Controls):
    """Ctrl+C, `kill` and a closed terminal stop the run cleanly. A second is not caught."""

    def __init__(self) -> None:
        self._signalled = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._note)

    def _note(self, number: int, _frame: object) -> None:
        self._signalled = True
        signal.signal(number, signal.SIG_DFL)

    def request(self) -> str:
        return "stop" if self._signalled else ""


def terms(spec: RunSpec) -> list[str]:
    """What the run may do and spend, for a person to read before it starts."""
    budget, (test, setup) = spec.budget, commands_of(spec)
    each = " Each of the two arms gets those steps and that time, and half the dollars."
    lines = [
        "STUB RUN: no model is called, and its findings mean nothing."
        if spec.stub
        else f"Workers can {DEFAULT_HOST.launching.POWERS[ACCESS[spec.kind]]}.",
        f"Budget: {counted(budget.steps, 'step')}, {budget.time}, ${budget.usd:,.2f}."
        + each * (spec.kind == "ab"),
    ]
    if within := spec.options.get("within"):
        lines.append(f"Only the files in {within} are audited.")
    if setup:
        lines.append(f"Each worktree is set up with: {setup}")
    if test:
        options = AuditOptions.from_json(spec.options)
        pushed = f"is pushed and opened as a PR against {options.base} ({options.pr_cap} at most)"
        lines.append(f"Each fix is tested with: {test}")
        lines.append(f"One that passes {'stays a local commit' if options.dry_run else pushed}.")
    return lines


def check_worker(spec: RunSpec) -> None:
    if not spec.stub:
        DEFAULT_HOST.launching.find_program()


def new_run(root: Path, spec: RunSpec, run_id: str = "") -> RunFolder:
    check_worker(spec)
    check_ready(root, spec)
    return RunFolder.create(root, spec, run_id)


def reopen_run(root: Path, run: RunFolder, spec: RunSpec) -> None:
    """Make ready to resume, on these terms from now on."""
    seen = read_run(run.path)
    if run.alive:
        raise PlateauError(f"another driver is running {run.id}", fix="pause or stop it first")
    if not seen.resumable:
        raise PlateauError(f"{run.id} has ended ({seen.detail})", fix="start a new run")
    if (seen.cost_usd or 0) >= spec.budget.usd:
        fix = "resume it with a higher dollar budget (--max-usd)"
        raise PlateauError(f"{run.id} has spent ${seen.cost_usd:.2f} already", fix=fix)
    check_worker(spec)
    check_ready(root, spec)
    run.write_spec(spec)


def drive(root: Path, run: RunFolder, controls: Controls) -> Report:
    spec = run.spec()
    worker = StubWorker() if spec.stub else DEFAULT_HOST.launching.make_worker(root, spec.model)
    return serve(root, run, worker, controls)


def drive_detached(root: Path, run: RunFolder) -> None:
    """Return once a driver of its own is at work on the run, or has finished it."""
    log = run.writable("driver.log")
    with log.open("wb") as output:
        child = subprocess.Popen(
            [sys.executable, "-m", __package__, str(root), run.id],
            cwd=os.sep,  # `-m` imports from the working folder, which must not be the project
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    threading.Thread(target=child.wait, daemon=True).start()
    deadline = time.monotonic() + _START_SECONDS
    while child.returncode is None and run.last_driver != child.pid and time.monotonic() < deadline:
        time.sleep(0.05)
    if child.returncode:
        last_line = (read_text(log) or "").strip().rpartition("\n")[2]
        raise PlateauError(f"the driver did not start: {clip(last_line, 300)}", file=log)
