"""Building, editing and sending a handoff: staged, copied, launched or dispatched."""

from __future__ import annotations

from plateau_bridge.handoff.archive import Saved, list_saved, previous, save_copy
from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.dispatch import dispatch_of
from plateau_bridge.handoff.due import due_before
from plateau_bridge.handoff.launch import in_tmux, open_in_tmux, prepare_launch
from plateau_bridge.handoff.model import Handoff, Kind
from plateau_bridge.handoff.recheck import edited, rechecked, task_of
from plateau_bridge.handoff.session import catch_up_on
from plateau_bridge.handoff.stage import stage, withdraw
from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.registry import LAUNCHING, Host, hosts_with
from plateau_bridge.install.register import hooks_gap, hooks_installed, install_hooks
from plateau_bridge.sessions.hosts import host_of, is_installed
from plateau_core.checkpoint.task_info import look_at
from plateau_core.clock import ago
from plateau_core.diffs import unified_diff
from plateau_core.errors import PlateauError
from plateau_core.root import relative
from plateau_core.tasks.task import Task, current_task
from plateau_core.text import short_id
from plateau_tui import look
from plateau_tui.runtime.clipboard import copy
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.editor import edit_text, run_in_terminal
from plateau_tui.screens.hooks.choice import choose_host
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.dialogs.viewer import Confirm, Viewer
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import diff, dotted, fit, line, problem_lines, text

_READERS = {
    Kind.RESUME: "a fresh session that carries the task on",
    Kind.WORKER: "one piece of work, and nothing else",
    Kind.REVIEW: "plan, diff and evidence; none of the reasons",
}
_NO_HOOKS = (
    "A staged handoff is delivered by a hook, and this worktree has none for {host.title}. They "
    "go in {file}. If a session does not pick them up at {host.clear_command}, quit it and start "
    "{host.name} again."
)


async def task_and_session(app: Cockpit) -> tuple[Task, str]:
    """The session's last words may not have been imported yet, so that is done first."""
    scope = app.scope
    task = await app.blocking(current_task, app.root, scope.task_id)
    return task, await app.blocking(catch_up_on, app.root, scope.session if scope.pinned else None)


async def build_another(app: Cockpit, kind_now: Kind) -> Handoff | None:
    rows = [
        ListRow(kind, text(fit(line(kind.value, look.STRONG), 8), (words, look.MUTED)))
        for kind, words in _READERS.items()
    ]
    kind = await app.ask(Picker("A handoff for", rows, selected=kind_now))
    if kind is None:
        return None
    task, session = await task_and_session(app)
    row = await _choose_work(app, task) if kind is Kind.WORKER else ""
    if row is None:
        return None
    if warning := await app.blocking(due_before, kind, task, app.clock()):
        app.tell(f"{warning.capitalize()}.", severity="warning")
    return await app.blocking(build_handoff, task, session, kind, row=row, now=app.clock())


async def _choose_work(app: Cockpit, task: Task) -> str | None:
    """An id; nothing where there is no choice to make; None if the person backs out."""
    info = await app.blocking(look_at, task)
    rows = [ListRow(piece.id, line(str(piece))) for piece in info.open_work if piece.id]
    return await app.ask(Picker("The worker's task", rows)) if len(rows) > 1 else ""


async def choose_saved(app: Cockpit) -> tuple[Handoff, str] | None:
    """A saved handoff checked again now, and a few words on where it came from."""
    saved, problems = await app.blocking(list_saved, app.root)
    if problems and not saved:
        app.tell(str(problems[0]), severity="warning")
        return None
    if not saved:
        app.tell("None is saved yet. One is, each time a session ends or a handoff is sent.")
        return None
    rows = [_saved_row(index, each, app.clock()) for index, each in enumerate(saved)]
    index = await app.ask(
        Picker("Saved handoffs", rows, intro=problem_lines(problems[:3]), verb="open")
    )
    if index is None:
        return None
    handoff = await app.blocking(rechecked, app.root, saved[index].handoff, app.clock())
    return handoff, f"saved {ago(handoff.created, app.clock())}"


def _saved_row(index: int, saved: Saved, now: float) -> ListRow:
    handoff = saved.handoff
    who = (
        line(str(handoff.record.get("agent") or ""), look.MUTED),
        line(short_id(handoff.session)),
    )
    left = dotted(line(handoff.kind.value), line(handoff.task or "by the original"), *who)
    size = f"{len(handoff.text):,} chars"
    return ListRow(index, left, line(f"{size} · {ago(handoff.created, now)}", look.MUTED))


async def edit(app: Cockpit, handoff: Handoff) -> Handoff | None:
    """None if nothing changed. A text that cannot be used is offered back, not thrown away."""
    words = handoff.text + "\n"
    while (words := await edit_text(app, words, "handoff.md")).strip() not in ("", handoff.text):
        try:
            return edited(handoff, words)
        except PlateauError as error:
            if not await app.ask(Confirm("That cannot be sent", text(str(error)), "edit again")):
                break
    return None


async def compare(app: Cockpit, handoff: Handoff) -> None:
    earlier = await app.blocking(previous, app.root, handoff)
    if earlier is None:
        app.tell("There is no earlier handoff that reads otherwise.")
        return
    changes = unified_diff(earlier.handoff.text, handoff.text, "handoff", context=0).splitlines()
    title = f"Since the handoff of {ago(earlier.handoff.created, app.clock())}"
    body = diff("\n".join(row for row in changes[2:] if not row.startswith("@@")))
    await app.ask(Viewer(title, body).add_class("-large"))


async def choose_agent(app: Cockpit, handoff: Handoff, intro: str = "") -> Host | None:
    own = await app.blocking(host_of, app.root, handoff.session)
    hosts = hosts_with(LAUNCHING)
    others = await app.blocking(lambda: [h for h in hosts if h is not own and is_installed(h)])
    return await choose_host(app, "Hand the work to", hosts, next(iter(others), own), intro)


async def stage_(app: Cockpit, handoff: Handoff, host: Host | None) -> bool:
    presence = app.presence()
    taker = host or await app.blocking(host_of, app.root, handoff.session)
    if not await _has_hooks(app, taker, "install and stage"):
        return False
    task = await app.blocking(task_of, app.root, handoff)
    await app.change(stage, task, handoff, presence, app.clock(), host)  # "needs you" says the rest
    if gap := await app.blocking(hooks_gap, app.root, taker.name, "no session can take it yet"):
        app.tell(gap, severity="warning", seconds=15)
    return True


async def _has_hooks(app: Cockpit, host: Host, verb: str) -> bool:
    """It offers to install them. Those that only wait for the person's trust count."""
    if await app.blocking(hooks_installed, app.root, host):
        return True
    preview = await app.blocking(install_hooks, app.root, host=host, dry_run=True)
    if preview.changed:
        words = _NO_HOOKS.format(host=host, file=relative(app.root, preview.path))
        if not await app.ask(Confirm("Install the hooks?", text(words), verb)):
            return False
        await app.change(install_hooks, app.root, host=host)
    return True


async def withdraw_(app: Cockpit) -> None:
    was_staged = await app.change(withdraw, app.root)
    app.tell("Withdrawn: no session will get it." if was_staged else "No handoff is staged.")


async def copy_(app: Cockpit, handoff: Handoff) -> None:
    path = await app.change(save_copy, app.root, handoff)
    route = await copy(app, handoff.text)
    app.tell(f"{route}\nSaved as {relative(app.root, path)}", seconds=8)


async def launch(app: Cockpit, handoff: Handoff, host: Host | None = None) -> bool:
    presence = None
    if host and host is not await app.blocking(host_of, app.root, handoff.session):
        presence = app.presence()
        await app.blocking(find_program, host.name)
        if not await _has_hooks(app, host, "install and launch"):
            return False
    ready = await app.change(prepare_launch, app.root, handoff, host=host, presence=presence)
    if ready.warning:
        app.tell(ready.warning, severity="warning", seconds=15)
    if in_tmux():
        await app.blocking(open_in_tmux, ready)
        if not ready.warning:
            app.tell(f"A fresh {ready.host.name} has the handoff, in a new pane.")
    elif code := run_in_terminal(app, ready.command, ready.env):
        app.tell(f"{ready.host.name} ended with exit code {code}.", severity="warning")
    return True


async def dispatch(app: Cockpit, handoff: Handoff) -> None:
    task = await app.blocking(task_of, app.root, handoff)
    file = await app.blocking(dispatch_of, task, handoff)
    verb = "replace it" if await app.blocking(file.would_replace) else "write it"
    name = relative(app.root, file.path)
    if await app.ask(Confirm(name, text(file.text.rstrip()), verb).add_class("-large")):
        await app.change(file.save)
        app.tell(f"Saved {name}")
