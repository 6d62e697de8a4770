"""`plateau resume`."""

from __future__ import annotations

import os
import sys
import time
from dataclasses import asdict
from typing import Annotated

import typer

from plateau_bridge.handoff.delivery import with_index
from plateau_bridge.handoff.launch import Launch, prepare_launch
from plateau_bridge.handoff.resume import Resumption, prepare_resume
from plateau_bridge.handoff.session import catch_up_on
from plateau_bridge.hosts.registry import host_named
from plateau_core.errors import PlateauError
from plateau_core.presence import is_person_present, prove_presence
from plateau_core.processes import run_process
from plateau_core.tasks.task import current_task
from plateau_core.text import CROSS, TICK, UNSURE, inert, one_line, plain
from plateau_tui.cli.common import (
    HostOption,
    JsonOption,
    RootOption,
    SessionOption,
    TaskOption,
    answer,
    project_root,
    say,
    say_json,
    warn,
)

_HEADLESS_SECONDS = 1800
_GLYPHS = {"ok": TICK, "note": UNSURE, "stop": CROSS}


def resume_command(
    source: Annotated[
        str | None,
        typer.Argument(metavar="SESSION", help="Its id's start (default: the newest)."),
    ] = None,
    prompt: Annotated[
        str | None, typer.Argument(metavar="PROMPT", help="With a prompt, it runs headless.")
    ] = None,
    printing: Annotated[
        bool, typer.Option("--print", help="Print what the session would get; start nothing.")
    ] = False,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Despite drift or a stale checkpoint (a person).")
    ] = False,
    host_name: HostOption = None,
    model: Annotated[str, typer.Option(help="Passed to the agent.")] = "",
    permission_mode: Annotated[str, typer.Option(help="Passed to the agent.")] = "",
    output_format: Annotated[str, typer.Option(help="Passed to the agent, with a prompt.")] = "",
    root: RootOption = None,
    task: TaskOption = None,
    session: SessionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the task again, then start a fresh agent with its handoff. Exit 1: not resumable."""
    host = host_named(host_name) if host_name else None
    if anyway:
        prove_presence()
    chosen = current_task(project_root(root), task)
    earlier = catch_up_on(chosen.root, source or session, warn)
    resumption = prepare_resume(chosen, earlier, time.time())
    resumable = anyway or not resumption.objections
    if as_json:
        say_json({**_as_json(resumption), "text": with_index(chosen.root, resumption.handoff)})
        answer(resumable)
    # Standard output is the handoff's or the headless session's, so that it can be piped.
    print(_report(resumption, resumable), file=sys.stderr)
    if printing:
        say(with_index(chosen.root, resumption.handoff))
    if printing or not resumable:
        answer(resumable)
    if prompt is None and not os.isatty(0):
        raise PlateauError(
            "an interactive session needs a terminal", fix="give a prompt or --print"
        )
    options = {"--model": model, "--permission-mode": permission_mode}
    options["--output-format"] = output_format if prompt is not None else ""
    flags = [word for flag, value in options.items() if value for word in (flag, value)]
    launch = prepare_launch(
        chosen.root,
        resumption.handoff,
        flags,
        host=host,
        headless=prompt is not None,
        presence=prove_presence() if is_person_present() else None,
    )
    if launch.warning:
        warn(launch.warning)
    if prompt is None:
        _become(launch)
    else:
        _run(launch, prompt)


def _as_json(resumption: Resumption) -> dict[str, object]:
    return {
        "task": resumption.handoff.task,
        "session": resumption.handoff.session or None,
        "resumable": not resumption.objections,
        "load_order": [asdict(level) for level in resumption.load_order],
        "checks": [asdict(finding) for finding in resumption.findings],
    }


def _report(resumption: Resumption, resumable: bool) -> str:
    lines = [f"{_GLYPHS[f.verdict]} {f.subject}: {f.detail}" for f in resumption.findings]
    lines += (f"read {level}" for level in resumption.load_order)
    if not resumable:
        lines.append(f"Not resumable. Repair what is marked {CROSS}, or a person adds --anyway.")
    return inert("\n".join(map(one_line, lines)))


def _become(launch: Launch) -> None:
    os.chdir(launch.root)
    os.execvpe(launch.command[0], launch.command, launch.env)


def _run(launch: Launch, prompt: str) -> None:
    finished = run_process(
        launch.command,
        cwd=launch.root,
        env=launch.env,
        stdin=prompt,
        timeout=_HEADLESS_SECONDS,
        keep=64_000_000,
    )
    sys.stdout.write(plain(finished.stdout))
    sys.stderr.write(plain(finished.stderr))
    if finished.timed_out:
        raise PlateauError(f"{launch.host.name} was stopped after {_HEADLESS_SECONDS} seconds")
    answer(finished.exit_code == 0)
