"""Starting, resuming and driving a run: in this process, or in one that outlives it."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plateau_bridge.agency.review import serve_review
from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.registry import DEFAULT_HOST, LAUNCHING, Host, host_named, hosts_with
from plateau_bridge.hosts.worker_log import ASSUMED_INPUT_USD, ASSUMED_OUTPUT_USD
from plateau_bridge.hosts.workers import StreamingWorker
from plateau_bridge.sessions.hosts import is_installed
from plateau_core.agency.command_worker import CommandWorker
from plateau_core.agency.config import AuditOptions
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.jobs import ACCESS, check_ready, commands_of, serve
from plateau_core.agency.loop import Controls, Report
from plateau_core.agency.model import RunSpec
from plateau_core.agency.runs import read_run
from plateau_core.agency.stub import StubWorker
from plateau_core.agency.worker import Worker
from plateau_core.errors import PlateauError
from plateau_core.files import read_text
from plateau_core.text import clip, counted

_START_SECONDS = 30
_ESTIMATED = (
    "Where it reports no cost, tokens count at list prices; an unknown model's at "
    f"${ASSUMED_INPUT_USD} in and ${ASSUMED_OUTPUT_USD} out a million."
)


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
    dollars = "and no limit on what the command spends" if spec.command else f"${budget.usd:,.2f}"
    lines = [
        powers(spec),
        f"Budget: {counted(budget.steps, 'step')}, {budget.time}, {dollars}."
        + each * (spec.kind == "ab"),
    ]
    if isinstance(_worker(Path(), spec), StreamingWorker):
        lines.append(_ESTIMATED)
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


def powers(spec: RunSpec) -> str:
    """What its workers can do. Raises if their host cannot hold them to what the run needs."""
    if spec.stub:
        return "STUB RUN: no model is called, and its findings mean nothing."
    if spec.command:
        return f"Each prompt goes to: {spec.command}"
    host, access = host_named(spec.host), ACCESS.get(spec.kind)
    if access is None or access not in host.launching.POWERS:
        cause = f"{host.title} cannot confine a worker as a run of the kind {spec.kind} needs"
        raise PlateauError(cause, fix="choose another with --worker-host")
    whose = "Workers" if host is DEFAULT_HOST else f"{host.title} workers"
    return f"{whose} can {host.launching.POWERS[access]}."


def check_worker(spec: RunSpec) -> None:
    if not (spec.stub or spec.command):
        _find_program(host_named(spec.host))
    if spec.kind in ACCESS:
        powers(spec)


def _find_program(host: Host) -> None:
    others = [f"--worker-host {each.name}" for each in hosts_with(LAUNCHING) if is_installed(each)]
    if others and not is_installed(host):
        raise PlateauError(f"`{host.name}` is not on PATH", fix=f"use {' or '.join(others)}")
    find_program(host.name)


def worker_hosts(kind: str) -> list[Host]:
    """Those that are installed and can do this kind of run. With none, it says what to install."""
    able = []
    for host in hosts_with(LAUNCHING):
        with suppress(PlateauError):
            check_worker(RunSpec(kind, host=host.name))
            able.append(host)
    if not able:
        check_worker(RunSpec(kind))
    return able


def with_worker(spec: RunSpec, host: str, model: str) -> RunSpec:
    """For a resume. A model's name means nothing to another host, so it stays behind."""
    moves = bool(host) and host_named(host) is not host_named(spec.host)
    is_another = moves or model not in ("", spec.model) or bool(host and spec.command)
    if (spec.kind == "ab" and moves) or (spec.kind == "eval" and is_another):
        raise PlateauError("all of a run's arms must come from one model", fix="start a new run")
    return replace(spec, host=host or spec.host, model=model or ("" if moves else spec.model))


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
    serving = serve_review if spec.kind == "review" else serve
    return serving(root, run, _worker(root, spec), controls)


def _worker(root: Path, spec: RunSpec) -> Worker:
    if spec.stub:
        return StubWorker()
    if spec.command:
        return CommandWorker.of(spec)
    return host_named(spec.host).launching.make_worker(root, spec.model)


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
