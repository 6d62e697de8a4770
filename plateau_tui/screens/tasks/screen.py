"""The task picker: each task's phase, mode, binding and freshness, and what contradicts what."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from plateau_bridge.review.closing import PATCH, ClosedTask, kept_evidence
from plateau_core.checkpoint.overview import Overview
from plateau_core.clock import ago
from plateau_core.errors import PlateauError
from plateau_core.root import relative
from plateau_core.tasks.model import UNPROVEN
from plateau_core.tasks.task import pick_task
from plateau_tui import look
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.tasks.view import TasksSection, TasksView
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.page import (
    ListPage,
    details_down,
    details_up,
    if_possible,
    on_page,
)
from plateau_tui.widgets.text import fit, line, marked, problem_lines, text

_MARKS = {
    "bound": look.PASS,
    "fresh": look.PASS,
    "drifted": look.FAIL,
    "no-hash": look.FAIL,
    "stale": look.STALE,
}
_TONES = {"contradiction": look.WARN, "problem": look.BAD}
_WIDTHS = {"task": 11, "state": 9, "phase": 8, "mode": 12, "binding": 14, "checkpoint": 13, "": 4}
_EMPTY = text(
    ("No tasks yet.\n", look.STRONG),
    ("A plan or a checkpoint makes one, and so does\n", look.MUTED),
    ("a PlanGate folder, docs/working/TASK-0001/.", look.MUTED),
)


def open_tasks(app: Cockpit) -> None:
    app.open(TasksPage())


class TasksPage(ListPage):
    DEFAULT_CSS = """
    TasksPage .columns { height: 1; padding: 0 1; text-wrap: nowrap; }
    TasksPage .nothing { display: none; padding: 0 1; content-align: center middle; }
    """
    place = "tasks"

    def __init__(self) -> None:
        super().__init__("Tasks")
        self._overviews: dict[str, Overview] = {}
        self._archived: tuple[ClosedTask, ...] = ()
        self._columns = Static(classes="columns", markup=False)
        self._table = Vertical(classes="frame")
        self._nothing = Static(classes="frame nothing", markup=False)

    def compose_body(self) -> ComposeResult:
        with self._table:
            yield self._filter
            yield self._columns
            yield self._list
        yield self._details
        yield self._nothing

    @property
    def possible(self) -> set[str]:
        verbs = {"list": self._has_tasks, "pick": self._selected, "closed": self._selected_closed}
        return {verb for verb, applies in verbs.items() if applies}

    @property
    def _has_tasks(self) -> bool:
        return bool(self._overviews or self._archived)

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, TasksSection, self._show)

    def _show(self, loaded: Loaded[TasksView]) -> None:
        is_first, view = not self._has_tasks, loaded.view or TasksView()
        self._overviews = {overview.task.id: overview for overview in view.open}
        self._archived = view.closed
        closed = f" open, {len(view.closed)} closed" if view.closed else ""
        self.set_crumbs(f"Tasks ({len(view.open)}{closed})")
        self._draw()
        if is_first:
            self._list.select(next((i for i, o in self._overviews.items() if o.is_current), None))
            self.call_after_refresh(self._list.focus)
        self._table.display = self._details.display = self._has_tasks
        self._nothing.display = not self._has_tasks
        self._nothing.update(problem_lines(loaded.problems) or _EMPTY)
        self.refresh_chrome()

    def _draw(self) -> None:
        width = self.app.size.width
        hidden = ("phase", "mode") if width < 70 else ("mode",) if width < 100 else ()
        names = [name for name in _WIDTHS if name not in hidden]
        headings = (fit(line(name, look.MUTED), _WIDTHS[name]) for name in names)
        self._columns.update(text("  ", *headings, ("goal" if width >= 70 else "", look.MUTED)))
        rows = []
        for task_id, overview in self._overviews.items():
            cells = _cells(overview)
            if self._passes_filter(
                " ".join([overview.summary, *(c.plain for c in cells.values())])
            ):
                current = ("● " if overview.is_current else "  ", look.INFO)
                fitted = (fit(cells[name], _WIDTHS[name] - 1) + " " for name in names)
                goal = line(overview.summary[:300] if width >= 70 else "")
                rows.append(ListRow(task_id, text(current, *fitted, goal)))
        for task in self._archived:
            if self._passes_filter(f"{task.task_id} closed {task.verdict} {task.goal}"):
                rows.append(
                    _closed_row(
                        task, sum(map(_WIDTHS.__getitem__, names[2:])), self.cockpit.clock()
                    )
                )
        self._list.show(rows)
        self._show_details()

    def _show_details(self) -> None:
        self.refresh_chrome()
        if task := self._selected_closed:
            self._details.border_title = line(f"{task.task_id}, closed", look.STRONG)
            facts = {
                "goal": task.goal[:1000],
                "closed": f"{ago(task.closed_at, self.cockpit.clock())}",
                "result": task.verdict or "no evidence was kept",
                "changes": task.size,
                "archive": relative(self.cockpit.root, task.folder),
            }
            self._details.show_pairs([(k, line(v)) for k, v in facts.items() if v])
        elif overview := self._selected:
            problems = (("problem", str(problem)) for problem in overview.problems)
            self._details.border_title = line(overview.task.id, look.STRONG)
            self._details.show_pairs(
                [
                    (k, line(v[:1000], _TONES.get(k, "")))
                    for k, v in (*problems, *overview.details())
                ]
            )
        else:
            self._clear_details()

    @property
    def _selected(self) -> Overview | None:
        row = self._list.selected
        return self._overviews.get(str(row.key)) if row else None

    @property
    def _selected_closed(self) -> ClosedTask | None:
        row = self._list.selected
        return row.key if row and isinstance(row.key, ClosedTask) else None

    def on_resize(self) -> None:
        if self._has_tasks:
            self._draw()

    def on_cursor_list_opened(self) -> None:
        self.cockpit.perform("task-pick")

    def text_to_copy(self) -> str:
        overview = self._selected
        return "\n".join(f"{k}: {v}" for k, v in overview.details()) if overview else ""

    def _closed_task(self) -> ClosedTask:
        if self._selected_closed is None:
            raise PlateauError("this task is not closed", fix="pick it, then press the key again")
        return self._selected_closed

    async def show_evidence(self) -> None:
        markdown = await self.cockpit.blocking(kept_evidence, self._closed_task())
        self.cockpit.perform("evidence", markdown)

    def show_diff(self) -> None:
        task = self._closed_task()
        self.cockpit.perform(
            "changes-kept",
            (task.folder / PATCH, f"of a closed task: {task.goal[:100] or task.task_id}"),
        )

    async def pick(self) -> None:
        app = self.cockpit
        if self._selected_closed:
            await self.show_evidence()
        elif overview := self._selected:
            await app.change(pick_task, app.root, overview.task.id)
            app.feed.look_at_task(overview.task.id)
            if self.is_active:
                self.dismiss()


def _cells(overview: Overview) -> dict[str, Content]:
    status, contradictions = overview.task_info.status, len(overview.contradictions)
    return {
        "task": line(overview.task.id, look.STRONG),
        "state": line(status.label, look.WARN if status.label == UNPROVEN else ""),
        "phase": line(overview.phase or "-"),
        "mode": line(overview.task_info.mode or "-", look.MUTED),
        "binding": _with_mark(status.binding.value),
        "checkpoint": _with_mark(overview.freshness.state),
        "": line(f"▲{contradictions}" if contradictions else "", look.WARN),
    }


def _closed_row(task: ClosedTask, room: int, now: float) -> ListRow:
    """`room` is that of the columns between the state and the goal."""
    story = ", ".join(filter(None, (task.verdict, ago(task.closed_at, now))))
    cells = ((task.task_id, _WIDTHS["task"]), ("closed", _WIDTHS["state"]), (story, room))
    fitted = (fit(line(words, look.MUTED), width - 1) + " " for words, width in cells)
    return ListRow(task, text("  ", *fitted, line(task.goal[:300], look.MUTED)))


def _with_mark(word: str) -> Content:
    mark = _MARKS.get(word, look.UNRUN)
    return marked(mark, (word, mark.tone))


_PLACE, _listed, _closed = TasksPage.place, if_possible("list"), if_possible("closed")
ACTIONS = [
    Action(
        "task-pick",
        "enter",
        "pick",
        "Make it the current task",
        on_page(TasksPage.pick),
        _PLACE,
        90,
        if_possible("pick"),
    ),
    Action(
        "task-evidence",
        "E",
        "evidence",
        "Show a closed task's evidence",
        on_page(TasksPage.show_evidence),
        _PLACE,
        90,
        _closed,
    ),
    Action(
        "task-diff",
        "d",
        "diff",
        "Show a closed task's diff",
        on_page(TasksPage.show_diff),
        _PLACE,
        88,
        _closed,
    ),
    Action(
        "task-filter",
        "/",
        "filter",
        "Filter the tasks by any words",
        on_page(TasksPage.start_filter),
        _PLACE,
        60,
        _listed,
    ),
    Action("task-down", "J", "more", "Scroll the details down", details_down, _PLACE, 40, _listed),
    Action("task-up", "K", "less", "Scroll the details up", details_up, _PLACE),
]
