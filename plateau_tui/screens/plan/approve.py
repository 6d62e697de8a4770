"""Approving a plan with a typed code, and what is offered next."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator
from typing import Literal, cast

from textual.content import Content

from plateau_core.content.scanner import measure
from plateau_core.plan.model import EXIT_ZERO, Row
from plateau_core.presence import Presence
from plateau_core.proof.snapshot import present_snapshot
from plateau_core.root import relative
from plateau_core.tasks import approval
from plateau_core.tasks.approval import ApprovalRequest
from plateau_core.tasks.model import Binding, GateState, State, TaskStatus
from plateau_core.tasks.task import write_plan
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.editor import edit_file, edit_text
from plateau_tui.screens.gatekeeper.actions import arm_session
from plateau_tui.screens.gates.actions import status_now, verify_baseline
from plateau_tui.screens.gates.drawing import command_line
from plateau_tui.screens.plan.draft import choose_draft
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.typed_code import TypedCode
from plateau_tui.widgets.dialogs.viewer import Confirm, Viewer
from plateau_tui.widgets.text import diff, heading, joined, line, lines, marked, text

_EDIT, _DECLINE, _READ = "ctrl+o", "ctrl+r", "ctrl+t"
_OTHER_KEYS = {_READ: "full text", _EDIT: "edit", _DECLINE: "reject"}


async def approve_plan(app: Cockpit) -> None:
    presence = app.presence()
    status = await status_now(app)
    draft = None
    if status.state in (State.NO_PLAN, State.RECON):
        if (draft := await choose_draft(app, status.task)) is None:
            return
    elif status.binding is Binding.DRIFTED and not await app.blocking(status.task.read_plan):
        await _offer_restoring(app, status)
        return
    if await _review(app, status, draft, presence):
        answered = asyncio.Event()
        if await _wants_baseline_run(app):
            app.perform(lambda app: verify_baseline(app, dialogs_closed=answered))
        try:
            await _offer_arming(app)
        finally:
            answered.set()


async def _review(app: Cockpit, status: TaskStatus, draft: str | None, who: Presence) -> bool:
    """Show the plan until the person approves it (True) or leaves."""
    task = status.task
    while True:
        request = await app.blocking(approval.request_approval, task, draft)
        name = relative(app.root, task.plan_path)
        others = {k: v for k, v in _OTHER_KEYS.items() if draft is None or k != _DECLINE}
        title = f"Approve {'this draft as ' if draft else ''}{name}"
        answer = await app.ask(TypedCode(title, _describe(request), "approve", others))
        if answer == "approve":
            await app.change(approval.approve, request, who)
            return True
        if answer == _READ:
            await app.ask(Viewer(name, text(request.text)).add_class("-large"))
        elif answer == _EDIT and draft is not None:
            draft = await edit_text(app, draft, task.plan_path.name)
        elif answer == _EDIT:
            await edit_file(app, task.plan_path)
        elif answer is None or await _decline(app, request, who):
            return False


async def _offer_restoring(app: Cockpit, status: TaskStatus) -> None:
    """The approved plan is gone, and the authority record still has its text."""
    approved = status.approval.plan_text if status.approval else ""
    body = lines([marked(look.ALERT, (status.reason, look.WARN)), "", approved.strip()])
    choices = ({"r": "restore it"} if approved else {}) | {"C": "close the task"}
    key = await app.ask(Viewer("The plan is gone", body, choices))
    if key == "r":
        await app.change(write_plan, status.task, approved)
    elif key == "C":
        app.perform("close")


async def _decline(app: Cockpit, request: ApprovalRequest, who: Presence) -> bool:
    fields = [
        Field("verdict", "Verdict", choices=("REJECTED", "CONDITIONAL")),
        Field("why", "Reason", note="or the conditions; no gate will run", required=True),
    ]
    if answer := await app.ask(Form("Do not approve", fields, verb="record")):
        verdict = cast('Literal["REJECTED", "CONDITIONAL"]', answer["verdict"])
        await app.change(approval.decline, request, who, verdict, answer["why"])
        app.tell(f"Recorded as {answer['verdict']}.")
    return bool(answer)


async def _wants_baseline_run(app: Cockpit) -> bool:
    if not await app.blocking(_is_unrun_baseline, await status_now(app)):
        return False
    body = text("A gate that passes already cannot show that the work gets done.")
    question = Confirm("Approved. Run the gates before the work?", body, "run them")
    return bool(await app.ask(question))


def _is_unrun_baseline(status: TaskStatus) -> bool:
    approved, root = status.approval, status.task.root
    unrun = any(gate.state in (GateState.UNRUN, GateState.STALE) for gate in status.gates)
    if not (approved and approved.takes_proof and unrun):
        return False
    return present_snapshot(str(root), measure(root, approved.ignore_rules)).id == approved.baseline


async def _offer_arming(app: Cockpit) -> None:
    status = await status_now(app)
    if status.armed or not status.gates or status.is_proven:
        app.tell("Approved.")
    else:
        await arm_session(app, title="Approved. Arm the gatekeeper too?")


def _describe(request: ApprovalRequest) -> Content:
    """What could surprise comes first, so that it is never below the fold."""
    replaced = request.replaces and f"this replaces: {request.replaces}"
    cautions = [*request.warnings, replaced]
    rows = request.plan.rows
    blocks = [
        lines(marked(look.ALERT, line(caution, look.WARN)) for caution in cautions if caution),
        _block("Changed since you approved it", [diff(request.diff)] if request.diff else []),
        _block("Tests that the agent may change: the plan names them", map(line, request.exempted)),
        _block("Tests that the agent has yet to write", map(line, request.unwritten)),
        _block(
            "Protected changes, which approving does not accept",
            (line(f"{change.path} {change.kind}") for change in request.changes),
        ),
        _block(f"Approving lets {counted(len(rows), 'command')} run here", _commands(request)),
        _block("Steps, which no gate checks: open until ticked", _steps(request.plan.steps)),
        # C-3 is a verdict on the plan's words, and most such plans have no command.
        _block("The plan", [text(request.text.strip())] if request.task.is_plangate else []),
    ]
    return joined("\n\n", filter(None, blocks))


def _block(title: str, entries: Iterable[Content]) -> Content:
    listed = list(entries)
    return lines([heading(title), *listed]) if listed else Content.empty()


def _commands(request: ApprovalRequest) -> Iterator[Content]:
    if request.proof_notice:
        yield line(request.proof_notice, look.MUTED)
    for row in request.plan.rows:
        expects = "" if row.expect == EXIT_ZERO else f"  expects “{row.expect}”"
        yield text(line(row.id, look.STRONG), " ", line(row.action), (expects, look.MUTED))
        yield text("  ", command_line(row.command))


def _steps(steps: tuple[Row, ...]) -> Iterator[Content]:
    for step in steps:
        if not step.ticked:
            yield marked(look.OPEN_STEP, line(step.id, look.STRONG), " ", line(step.action))
    if ticked := sum(step.ticked for step in steps):
        yield marked(look.TICKED_STEP, (f"{ticked} ticked already", look.MUTED))
