"""`plateau approve` and `plateau accept`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from plateau_core.checks.approval import suite_command
from plateau_core.drafting.draft import draft_from_file, draft_from_tests
from plateau_core.drafting.sources import find_plans
from plateau_core.errors import PlateauError
from plateau_core.presence import Presence, prove_presence
from plateau_core.protected.baseline import ProtectedChange
from plateau_core.root import relative
from plateau_core.tasks.approval import (
    ApprovalRequest,
    accept,
    approve,
    change_diff,
    decline,
    request_approval,
)
from plateau_core.tasks.review import Review, accept_review, request_review
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task, current_task
from plateau_core.tasks.wording import headline
from plateau_core.text import counted
from plateau_tui.cli.common import (
    RootOption,
    TaskOption,
    confirm,
    confirm_with_code,
    project_root,
    say,
)

_PLANS_LISTED = 8


def approve_command(
    reject: Annotated[
        str | None, typer.Option("--reject", metavar="WHY", help="Send the plan back.")
    ] = None,
    conditional: Annotated[
        str | None,
        typer.Option("--conditional", metavar="TEXT", help="Ask for changes, then approve again."),
    ] = None,
    checklist: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="With no plan: draft one from this file."),
    ] = None,
    root: RootOption = None,
    task: TaskOption = None,
) -> None:
    """Show the plan's exact commands, and allow them to run. With no plan, it drafts one."""
    why = reject if reject is not None else conditional
    if reject is not None and conditional is not None:
        raise PlateauError("--reject and --conditional exclude each other", fix="give one")
    if why is not None and not why.strip():
        raise PlateauError("the reason is empty", fix="say what must change")
    presence = prove_presence()
    chosen = current_task(project_root(root), task)
    request = request_approval(chosen, _draft(chosen, checklist) if why is None else None)
    _say_request(request)
    if why is not None:
        confirm("Reject this plan?" if reject else "Send it back with these conditions?")
        decline(request, presence, "REJECTED" if reject else "CONDITIONAL", why)
        say("Recorded. No gate runs until the plan is revised and approved.")
        return
    confirm_with_code("approve")
    approve(request, presence)
    say("Approved.")
    if request.plan.rows:
        say("`plateau verify` runs the gates; `plateau arm` holds a session to them.")


def accept_command(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="One protected file (default: the whole review)."),
    ] = None,
    root: RootOption = None,
    task: TaskOption = None,
) -> None:
    """Show the findings, the protected changes and the diff, and accept them with one code."""
    presence = prove_presence()
    chosen = current_task(project_root(root), task)
    if file:
        _accept_one(chosen, file, presence)
    else:
        review = request_review(chosen)
        _say_review(review)
        confirm_with_code("accept")
        accept_review(review, presence)
        paths = [change.path for change, _ in review.changes]
        say(f"Accepted {', '.join([*paths, *['the work'] * review.covers_work])}.\n")
    say(headline(task_status(chosen)))


def _accept_one(task: Task, file: Path, presence: Presence) -> None:
    names = {os.path.normpath(file), relative(task.root, os.path.abspath(file))}
    change = next((change for change in task_status(task).changes if change.path in names), None)
    if change is None:
        fix = "`plateau status` lists them, and `plateau approve` settles a changed plan"
        raise PlateauError("there is no protected change to accept", file=file, fix=fix)
    _say_change(task, change)
    confirm_with_code("accept")
    accept(task, change, presence)
    say(f"Accepted {change.path}.\n")


def _say_review(review: Review) -> None:
    """What most needs reading comes last, where the question is."""
    for _, diff in review.work:
        say(diff)
    for change, diff in review.changes:
        say(f"Protected: {change.path} was {change.kind}\n{diff}")
    say(headline(review.status))
    _say_list("Findings:", tuple(map(str, review.findings)))
    say()


def _draft(task: Task, checklist: Path | None) -> str | None:
    has_plan = bool((task.read_plan() or b"").strip())
    if checklist is None:
        wanted = not (has_plan or task.is_plangate or task_status(task).approval)
        if wanted:
            _say_list("Plans that `--from FILE` would draft from:", _found_plans(task.root))
        return draft_from_tests(task.root, suite_command(task.root)) if wanted else None
    if has_plan:
        raise PlateauError("there is a plan already", file=task.plan_path, fix="leave out --from")
    return draft_from_file(task.root, checklist, suite_command(task.root) or "")


def _found_plans(root: Path) -> tuple[str, ...]:
    return tuple(
        f"{relative(root, plan.path)}  ({plan.kind}, {plan.open_items} open)"
        for plan in find_plans(root)[:_PLANS_LISTED]
    )


def _say_request(request: ApprovalRequest) -> None:
    task, rows = request.task, request.plan.rows
    name = relative(task.root, task.plan_path)
    say(f"A draft, to be saved as {name}" if request.is_draft else name)
    if task.is_plangate:  # C-3 is a verdict on the plan's words
        say(f"\n{request.text.strip()}\n")
    if request.replaces:
        say(f"This replaces: {request.replaces}")
    if request.diff:
        say(f"\nChanged since it was approved:\n{request.diff}")
    for change in request.changes:
        _say_change(task, change)
    if rows:
        say(f"\n{counted(len(rows), 'gate')}, to be run by bash in {task.root}:")
    for row in rows:
        say(f"  {row.id}  {row.action}\n      $ {row.command}\n      expect: {row.expect}")
    steps = (f"[{'x' if s.ticked else ' '}] {s.id}  {s.action}" for s in request.plan.steps)
    _say_list("Steps, which no gate checks. Each is open until ticked:", tuple(steps))
    if request.proof_notice:
        say(f"\n{request.proof_notice}")
    pending = tuple(
        change.path for change in request.changes if change.path not in request.exempted
    )
    _say_list("The agent may change these, though they judge its work:", request.exempted)
    _say_list("Not written yet, so the agent writes its own judge:", request.unwritten)
    _say_list("Approving does not accept these; `plateau accept` does:", pending)
    _say_list("Warnings:", request.warnings)
    say()


def _say_change(task: Task, change: ProtectedChange) -> None:
    say(f"Protected: {change.path} was {change.kind}\n{change_diff(task, change)}")


def _say_list(heading: str, entries: tuple[str, ...]) -> None:
    if entries:
        say(f"\n{heading}")
        for entry in entries:
            say(f"  {entry}")
