"""Getting a first plan, and editing one."""

from __future__ import annotations

from pathlib import Path

from plateau_bridge.sessions.accepted_plan import AcceptedPlan, accepted_plan
from plateau_core.errors import PlateauError
from plateau_core.files import read_text
from plateau_core.plan import drafts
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
_MOST_CHECKLISTS = 12
_TEMPLATE = """\
# Plan

One row for each piece of work. Its gate is a command that fails until the work is done.
Copy the example out of its fence. Nothing runs until you approve the plan.

```
- [ ] T1 | parse the config | config.py | GATE: pytest -q tests/test_config.py | EXPECT: exit0
```

"""


async def edit_plan(app: Cockpit) -> None:
    task = await app.blocking(current_task, app.root, app.scope.task_id)
    if await app.blocking(task.plan_path.exists):
        gate = GatesPane.of(app).selected_gate
        await edit_file(app, task.plan_path, gate.row.line if gate else None)
    else:
        await _write_by_hand(app, task)


async def _write_by_hand(app: Cockpit, task: Task) -> None:
    """Leaving the template as it is leaves no plan."""
    written = await edit_text(app, _TEMPLATE, task.plan_path.name)
    if written.strip() and written != _TEMPLATE:
        await app.change(write_plan, task, written)


async def choose_draft(app: Cockpit, task: Task) -> str | None:
    """The text of a plan to approve, not yet on disk. None if the person went another way."""
    command = await app.blocking(drafts.detect_test_command, app.root)
    checklists = await app.blocking(drafts.find_checklists, app.root)
    rows = []
    if accepted := await _accepted_plan(app):
        rows.append(
            ListRow(_FROM_PLAN_MODE, text("From plan mode"), line(accepted.title, look.SECOND))
        )
    if command:
        rows.append(ListRow(_FROM_TESTS, text("From your tests"), line(command, look.SECOND)))
    rows += [
        ListRow(path, text("From a checklist"), line(relative(app.root, path), look.SECOND))
        for path in checklists[:_MOST_CHECKLISTS]
    ]
    rows.append(ListRow(_BY_HAND, text("Write one yourself"), line("$EDITOR", look.MUTED)))
    intro = "A plan lists the work, with a command that shows when each piece is done."
    if not command:
        intro += " No test command was found here."
    source = await app.ask(Picker("Start a plan", rows, intro=text((intro, look.MUTED))))
    if source == _FROM_TESTS:
        return await app.blocking(drafts.draft_from_tests, app.root)
    if source == _FROM_PLAN_MODE and accepted:
        return await _with_gates(app, "plan mode", accepted.text, command or "")
    if isinstance(source, Path):
        checklist = await app.blocking(read_text, app.root / source) or ""
        return await _with_gates(app, source.name, checklist, command or "")
    if source == _BY_HAND:
        await _write_by_hand(app, task)
    return None


async def _accepted_plan(app: Cockpit) -> AcceptedPlan | None:
    try:
        return await app.blocking(accepted_plan, app.root)
    except PlateauError:
        return None  # a damaged store must not keep a person from planning


async def _with_gates(app: Cockpit, origin: str, steps: str, command: str) -> str | None:
    note = "each item starts with it; you can edit them next"
    field = Field("command", "Gate", command, note, "a command that can fail", required=True)
    if (answer := await app.ask(Form(f"A plan from {origin}", [field], verb="draft"))) is None:
        return None
    return await app.blocking(drafts.draft_from_markdown, steps, answer["command"])
