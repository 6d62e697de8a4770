"""Getting a first plan, and editing one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from plateau_bridge.sessions.accepted_plan import AcceptedPlan, accepted_plan
from plateau_core.checks.approval import suite_command
from plateau_core.drafting.draft import draft_from_file, draft_from_markdown, draft_from_tests
from plateau_core.drafting.sources import FoundPlan, find_plans
from plateau_core.errors import PlateauError
from plateau_core.plan.parser import parse_plan
from plateau_core.root import relative
from plateau_core.tasks.task import Task, current_task, write_plan
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.editor import edit_file, edit_text
from plateau_tui.screens.gates.pane import GatesPane
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import line, text

_FROM_PLAN_MODE, _FROM_TESTS, _BY_HAND = "plan mode", "tests", "editor"
_MOST_PLANS = 12
_TEMPLATE = """\
# Plan

One row for each piece of work. Its gate is a command that fails until the work is done.
For work that no command can check, end the row with `GATE: none`.
Copy the example out of its fence. Nothing runs until you approve the plan.

```
- [ ] T1 | parse the config | config.py | GATE: pytest -q tests/test_config.py | EXPECT: exit0
```

"""


async def edit_plan(app: Cockpit) -> None:
    task = await app.blocking(current_task, app.root, app.scope.task_id)
    if await app.blocking(task.plan_path.exists):
        pane = GatesPane.of(app)
        row = pane.selected_gate.row if pane.selected_gate else pane.selected_step
        await edit_file(app, task.plan_path, row.line if row else None)
    else:
        await _write_by_hand(app, task)


async def _write_by_hand(app: Cockpit, task: Task) -> None:
    """Leaving the template as it is leaves no plan."""
    written = await edit_text(app, _TEMPLATE, task.plan_path.name)
    if written.strip() and written != _TEMPLATE:
        await app.change(write_plan, task, written)


async def choose_draft(app: Cockpit, task: Task) -> str | None:
    """The text of a plan to approve, not yet on disk. None if the person went another way."""
    command = await app.blocking(suite_command, app.root)
    found = await app.blocking(find_plans, app.root)
    rows = []
    if accepted := await _accepted_plan(app):
        rows.append(
            ListRow(_FROM_PLAN_MODE, text("From plan mode"), line(accepted.title, look.SECOND))
        )
    if command:
        rows.append(ListRow(_FROM_TESTS, text("From your tests"), line(command, look.SECOND)))
    rows += [_found_row(app.root, plan) for plan in found[:_MOST_PLANS]]
    rows.append(ListRow(_BY_HAND, text("Write one yourself"), line("$EDITOR", look.MUTED)))
    intro = "A plan lists the work, with a command that shows when each piece is done."
    if not command:
        intro += " No test command was found here."
    source = await app.ask(Picker("Start a plan", rows, intro=text((intro, look.MUTED))))
    if source == _FROM_TESTS:
        return await app.blocking(draft_from_tests, app.root, command)
    if source == _FROM_PLAN_MODE and accepted:
        return await _with_a_gate(
            app, partial(draft_from_markdown, app.root, accepted.text), command
        )
    if isinstance(source, Path):
        return await _with_a_gate(app, partial(draft_from_file, app.root, source), command)
    if source == _BY_HAND:
        await _write_by_hand(app, task)
    return None


async def _accepted_plan(app: Cockpit) -> AcceptedPlan | None:
    try:
        return await app.blocking(accepted_plan, app.root)
    except PlateauError:
        return None  # a damaged store must not keep a person from planning


def _found_row(root: Path, plan: FoundPlan) -> ListRow:
    """Where every file is `tasks.md`, the folder is the name."""
    path = relative(root, plan.path)
    name = plan.path.parent.name if path.endswith("/tasks.md") else plan.path.name
    left = text(f"From {plan.kind}: ", line(name))
    return ListRow(plan.path, left, line(f"{plan.open_items} open", look.SECOND))


async def _with_a_gate(app: Cockpit, draft: Callable[[str], str], suite: str | None) -> str | None:
    """A person is asked for a command only when the draft would have no gate at all."""
    drafted = await app.blocking(draft, suite or "")
    if (await app.blocking(parse_plan, drafted)).rows:
        return drafted
    note = "the plan names no check, and no test command was found"
    field = Field("command", "Gate", "", note, "a command that can fail", required=True)
    if (answer := await app.ask(Form("A plan needs one gate", [field], verb="draft"))) is None:
        return None
    return await app.blocking(draft, answer["command"])
