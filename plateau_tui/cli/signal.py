"""`plateau signal` and its verbs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from plateau_bridge.handoff.session import catch_up_on
from plateau_bridge.handoff.story import find_request, read_story
from plateau_bridge.hosts.registry import calling_session
from plateau_bridge.sessions import standing_requests
from plateau_core.errors import PlateauError
from plateau_core.presence import prove_presence
from plateau_core.signal import store
from plateau_core.signal.render import render_signal
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_core.text import one_line, short_id
from plateau_tui.cli.common import (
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

signal_command = typer.Typer()

Text = Annotated[str, typer.Argument(metavar="TEXT")]


@signal_command.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    root: RootOption = None,
    task: TaskOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the signal, measured now, or change it."""
    if context.invoked_subcommand:
        # `signal --root DIR add …` means the same as `signal add … --root DIR`.
        context.default_map = {context.invoked_subcommand: {"root": root, "as_json": as_json}}
        return
    folder = project_root(root)
    report = store.inspect_signal(folder, calling_session(os.environ))
    status = task_status(current_task(folder, task))
    if as_json:
        say_json(report.as_json(status.done, status.passed_earlier))
        return
    text = render_signal(report.grounded, status.done, status.passed_earlier)
    say(text.partition("\n")[2] or 'The signal is empty. Start with: plateau signal goal "TEXT"')
    if text:
        say(f"size: {report.size:,} of {report.max_chars:,} characters")
    for problem in report.problems:
        warn(problem)


@signal_command.command()
def add(
    claim: Annotated[str, typer.Argument(metavar="CLAIM")],
    file: Annotated[Path, typer.Option(metavar="F", help="The file that the claim rests on.")],
    kind: Annotated[str, typer.Option(help="file_hash, test_result or exit_code.")] = "file_hash",
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Hash a file now and carry a claim about it (exit 1 if it is refused)."""
    folder = project_root(root)
    here = Path.cwd() / file
    from_here = os.path.lexists(here) and here.parent.resolve().is_relative_to(folder)
    source = here.parent.resolve() / here.name if from_here else file
    _report(store.add_fact(folder, claim, source, kind), as_json)


@signal_command.command()
def goal(
    text: Text,
    keep: Annotated[bool, typer.Option("--add", help="Keep the other open goals.")] = False,
    root: RootOption = None,
    session: SessionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the goal: an agent's for its own session, yours for all. An empty text clears it."""
    folder = project_root(root)
    owner = catch_up_on(folder, session, warn) if session else calling_session(os.environ)
    change = (store.add_goal if keep else store.set_goal)(folder, text, session=owner)
    _report(change, as_json, "goal set" if text.strip() else "no goal")


@signal_command.command()
def stance(text: Text, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Set how the work should be done. An empty text clears it."""
    change = store.set_stance(project_root(root), text)
    _report(change, as_json, "stance set" if text.strip() else "no stance")


@signal_command.command()
def lesson(text: Text, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Carry a lesson."""
    change = store.add_lesson(project_root(root), text)
    _report(change, as_json, "" if change.lessons else "already carried")


@signal_command.command()
def pointer(text: Text, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Carry a pointer to something worth reading."""
    _report(store.add_pointer(project_root(root), text), as_json, "pointer added")


@signal_command.command()
def drop(
    text: Annotated[str, typer.Argument(metavar="TEXT", show_default=False)] = "",
    stale: Annotated[bool, typer.Option("--stale", help="Drop every stale fact.")] = False,
    root: RootOption = None,
    as_json: JsonOption = False,
) -> None:
    """Drop the entry that reads TEXT, or the only one that contains it."""
    if stale == bool(text):
        raise PlateauError("give either TEXT or --stale")
    folder = project_root(root)
    change = store.drop_stale(folder) if stale else store.drop(folder, text)
    _report(change, as_json, "" if change.removed else "no stale facts")


@signal_command.command()
def request(
    verb: Annotated[Literal["pin", "drop", "restore"], typer.Argument(metavar="pin|drop|restore")],
    text: Text,
    root: RootOption = None,
    session: SessionOption = None,
    as_json: JsonOption = False,
) -> None:
    """Pin the request that contains TEXT as a standing instruction, drop it, or undo either."""
    prove_presence()
    folder = project_root(root)
    chosen = catch_up_on(folder, session, warn)
    words = find_request(read_story(folder, chosen), text)
    change = {
        "pin": standing_requests.pin,
        "drop": standing_requests.drop,
        "restore": standing_requests.restore,
    }[verb]
    change(folder, chosen, words)
    now = standing_requests.read_standing(folder, chosen)
    if as_json:
        say_json({"session": chosen, "pinned": now.pinned, "dropped": now.dropped})
    else:
        say(
            f"{len(now.pinned)} pinned and {len(now.dropped)} dropped "
            f"in session {short_id(chosen)}."
        )


@signal_command.command()
def gate(root: RootOption = None, as_json: JsonOption = False) -> None:
    """Check and add the queued facts and lessons (exit 1 if any is refused or set aside)."""
    change = store.gate_queues(project_root(root))
    _report(change, as_json, "nothing new is queued" if change == store.SignalChange() else "")


def _report(change: store.SignalChange, as_json: bool, summary: str = "") -> None:
    if as_json:
        say_json(change.as_json())
    else:
        for line in filter(None, [summary, *change.describe()]):
            say(one_line(line))
    answer(not (change.refused or change.problems))
