"""A person's say over the gatekeeper and the task: arm, disarm, block, unblock and close."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from textual.content import Content

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.install.register import arming_warnings, hooks_installed
from plateau_bridge.review.closing import close_with_evidence, unread_changes
from plateau_bridge.sessions.hosts import hosts_seen, labels_hosts
from plateau_core.authority.arming import is_armed, read_arming
from plateau_core.changes.patch import FileDiff, totals
from plateau_core.checks.calls import has_checks
from plateau_core.checks.turns import let_next_stop_pass
from plateau_core.clock import ago
from plateau_core.errors import PlateauError
from plateau_core.root import relative
from plateau_core.tasks import actions, blocker
from plateau_core.tasks.blocker_report import Blocker
from plateau_core.tasks.model import State
from plateau_core.tasks.plan_status import require_approval
from plateau_core.tasks.task import Task
from plateau_core.tasks.worktree import approved_elsewhere, take_plan
from plateau_core.text import clip, short_id
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.changes.screen import ChangesPage
from plateau_tui.screens.gatekeeper.view import ArmableSession, sessions_to_arm
from plateau_tui.screens.gates.actions import status_now
from plateau_tui.screens.hooks import actions as hooks
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.dialogs.viewer import Confirm, Viewer
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, line, lines, marked, text

_NEXT = ArmableSession("")
_ARMING = "When that session stops, the approved gates run, and a failure sends it back to work."
_NO_HOOKS = "This worktree has no hooks, so nothing is held yet. Installing them comes next."


async def arm_session(app: Cockpit, title: str = "Arm the gatekeeper") -> None:
    presence = app.presence()
    status = await status_now(app)
    if status.approval is None and (others := await app.blocking(approved_elsewhere, app.root)):
        if not await _take_one_of(app, others):
            return
        status = await status_now(app)
    if not (status.runnable and status.gates):
        raise PlateauError("only an approved plan with gates can be armed", fix="press a")
    installed = await app.blocking(hooks_installed, app.root)
    candidates = await app.blocking(sessions_to_arm, app.root, app.clock())
    hosts = await app.blocking(hosts_seen, app.root)
    labelled = labels_hosts(each.host for each in candidates)
    rows = [_candidate_row(each, app.clock(), labelled) for each in candidates]
    rows.append(ListRow(_NEXT, text("The next session to start")))
    for each in hosts if len(hosts) > 1 else ():
        only = ArmableSession("", host=each.name)
        rows.append(ListRow(only, text(f"The next session of {each.title}")))
    warning = [] if installed else [marked(look.ALERT, (_NO_HOOKS, look.WARN))]
    intro = lines([(_ARMING, look.MUTED), *warning])
    likely = next((candidate for candidate in candidates if candidate.live), _NEXT)
    picker = Picker(title, rows, intro=intro, selected=likely, verb="arm", leave="not now")
    if (chosen := await app.ask(picker)) is None:
        return
    await app.change(actions.arm, status.task, chosen.id, presence, chosen.host)
    host = host_named(chosen.host) if chosen.host else None
    if not await app.blocking(hooks_installed, app.root, host):
        await hooks.install(app, host)
        return
    app.tell(f"Armed for {_session_name(chosen.id)}.")
    for gap in await app.blocking(arming_warnings, app.root, host):
        app.tell(gap[:1].upper() + gap[1:], severity="warning", seconds=12)


async def _take_one_of(app: Cockpit, others: list[Task]) -> bool:
    for other in others:
        rows = (await app.blocking(require_approval, other)).rows
        gates = (text((row.id, look.SECOND), "  ", line(row.command)) for row in rows)
        body = lines([f"No plan is approved here. One is in {other.root}:", "", *gates])
        if await app.ask(Confirm("Take it into this worktree?", body, "take it")):
            await app.change(take_plan, other, app.root, app.presence())
            return True
    return False


def _candidate_row(candidate: ArmableSession, now: float, labelled: bool) -> ListRow:
    state = ("live", look.GOOD) if candidate.live else ("not known to be live", look.MUTED)
    name = text(line(short_id(candidate.id), look.SECOND), " ", line(candidate.title))
    host = (candidate.host * labelled, look.MUTED)
    return ListRow(candidate, name, dotted(host, state, (ago(candidate.seen, now), look.MUTED)))


def _session_name(session: str) -> str:
    return f"session {short_id(session)}" if session else "the next session"


async def disarm_session(app: Cockpit) -> None:
    presence = app.presence()
    held = await app.blocking(_held_session, app.root)
    body = text(f"No gate will run when {held} stops. The plan stays approved.")
    if await app.ask(Confirm("Disarm the gatekeeper?", body, "disarm")):
        await app.change(actions.disarm, app.root, presence)


async def pass_once(app: Cockpit) -> None:
    presence = app.presence()
    if await app.blocking(lambda: has_checks(app.root) and not is_armed(app.root)):
        body = text("The next stop after an edit passes unverified. The standing checks stay.")
        if await app.ask(Confirm("Let the next stop pass?", body, "let it pass")):
            await app.change(let_next_stop_pass, app.root, presence)
        return
    held = await app.blocking(_held_session, app.root)
    body = text(f"The next stop of {held} passes unverified. The gatekeeper stays armed.")
    if await app.ask(Confirm("Let the next stop pass?", body, "let it pass")):
        await app.change(actions.disarm, app.root, presence, once=True)


def _held_session(root: Path) -> str:
    """Whatever task is on screen, and even if the record is damaged: letting go always works."""
    if not is_armed(root):
        raise PlateauError("the gatekeeper is not armed")
    with suppress(PlateauError):
        if arming := read_arming(root):
            return _session_name(arming.session)
    return "the armed session"


async def show_verdict(app: Cockpit) -> None:
    status = await status_now(app)
    if not (arming := status.arming) or not arming.verdict:
        raise PlateauError("the gatekeeper has judged no stop yet")
    when = f"{_session_name(arming.session)}, {ago(arming.judged_at, app.clock())}"
    verdict = dotted(line(arming.verdict.removeprefix("ALLOW_"), look.STRONG), (when, look.MUTED))
    choices = {"V": "verify all", "A": "arm afresh", "b": "mark BLOCKED"}
    choices |= {"D": "disarm"} if status.armed else {}
    body = lines([verdict, "", arming.reason, *(["", arming.question] if arming.question else [])])
    if key := await app.ask(Viewer("The gatekeeper's last verdict", body, choices)):
        app.perform({"V": "verify-all", "A": "arm", "b": "block", "D": "disarm"}[key])


async def mark_blocked(app: Cockpit) -> None:
    presence = app.presence()
    status = await status_now(app)
    fields = [
        Field("kind", "Class", note="← → to choose", choices=tuple(blocker.CLASSES)),
        Field("why", "What blocks the work", required=True),
        Field("tried", "What was tried"),
        Field("action", "The smallest action that would unblock it"),
    ]
    if answer := await app.ask(Form("Mark the task BLOCKED", fields, verb="mark BLOCKED")):
        await app.change(blocker.block, status.task, presence, **answer)


async def lift_block(app: Cockpit) -> None:
    status = await status_now(app)
    if status.blocker is None:
        faults = (str(fault) for fault in status.problems if fault.file.endswith(blocker.REPORT))
        raise PlateauError(next(faults, "the task is not blocked"))
    if await app.ask(
        Confirm("BLOCKED", _report(status.blocker), "unblock, and archive the report")
    ):
        await app.change(blocker.unblock, status.task, app.presence())
        app.tell("Unblocked. The agent waits until you tell it to go on.")


def _report(report: Blocker) -> Content:
    author = "Marked by you." if report.by_person else "Reported by the agent: a claim, not a fact."
    body = text(report.text.strip()).highlight_regex(r"(?m)^#.*", style=f"bold {look.SECOND}")
    return lines([(author, look.MUTED), "", body])


async def close_task(app: Cockpit) -> None:
    presence = app.presence()
    status = await status_now(app)
    if status.state is State.NO_PLAN:
        raise PlateauError("there is no task to close")
    effect = "Its plan, goal and checkpoint are archived, so that the next task starts clean."
    if status.task.is_plangate:
        effect = "Its files stay where they are, and it stops being the current task."
    state = marked(look.PASS, line(f"DONE: {status.reason}", look.GOOD))
    if status.state is not State.DONE:
        state = marked(look.ALERT, line(f"It is not DONE: {status.reason}", look.WARN))
    elif not status.is_proven:
        state = marked(look.ALERT, line(f"{status.label}: {status.reason}", look.WARN))
    unread = await app.blocking(unread_changes, status, app.scope.session)
    choices = ({"d": "review them first"} if unread else {}) | {"y": "close it"}
    body = lines([state, *_unread_lines(unread), "", effect, "Its evidence and diff stay in t."])
    key = await app.ask(Viewer("Close the task?", body, choices, leave="no"))
    if key == "d":
        app.perform("changes")
    elif key == "y":
        archive = await app.change(close_with_evidence, status.task, app.scope.session, presence)
        if isinstance(app.page, ChangesPage) and app.page.is_active:
            app.page.dismiss()
        app.feed.look_at_task(None)
        app.tell(f"Closed. It is archived in {relative(app.root, archive)}.")


def _unread_lines(unread: Sequence[FileDiff]) -> list[Content]:
    if not unread:
        return []
    names = clip(", ".join(file.path for file in unread[:50]), 200)
    warning = marked(look.ALERT, (f"Not marked as read: {totals(unread)}.", look.WARN))
    return [warning, text("  ", line(names, look.MUTED))]
