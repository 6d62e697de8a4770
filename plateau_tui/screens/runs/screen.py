"""The list of runs and other worktrees, and one run in full."""

from __future__ import annotations

import os
import shutil
import sys

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widgets import Static

from plateau_core.agency.rows import Point, PullRequest, Quarantined
from plateau_core.agency.runs import Run
from plateau_core.agency.siblings import Sibling
from plateau_core.errors import PlateauError
from plateau_tui import look
from plateau_tui.runtime import editor
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.runs import drawing
from plateau_tui.screens.runs.view import RunsSection, SiblingsSection
from plateau_tui.widgets.chart import Plot
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.lists import RowList
from plateau_tui.widgets.page import Page
from plateau_tui.widgets.reader import TextReader
from plateau_tui.widgets.text import key_hint, line, lines, problem_lines, text

_ROOMY_COLUMNS = 76


class RunOverview(Vertical):
    """A run's summary above its curves."""

    DEFAULT_CSS = """
    RunOverview { padding: 0 1; }
    RunOverview > Static { height: auto; }
    RunOverview > Plot { height: 1fr; }
    """

    def __init__(self) -> None:
        super().__init__(classes="frame")
        self._summary, self._plot = Static(markup=False), Plot()

    def compose(self) -> ComposeResult:
        yield self._summary
        yield self._plot

    def show(self, run: Run) -> None:
        self.border_title = line(f"{run.kind} {run.id}")
        self._summary.update(drawing.summary(run))
        self._plot.display = len(run.points) > 1
        self._plot.chart = drawing.chart(run)


class RunsPage(Page):
    """What both screens share: the run that the keys act on."""

    place = "runs"

    @property
    def run(self) -> Run | None:
        raise NotImplementedError

    @property
    def can_open(self) -> bool:
        raise NotImplementedError

    def open_selected(self) -> None:
        raise NotImplementedError

    @property
    def step(self) -> int | None:
        """The step that is selected, or that made what is."""
        return None

    @property
    def arm(self) -> Run | None:
        """Of an A/B run, the one whose step is selected."""
        return None

    @property
    def possible(self) -> set[str]:
        run = self.run
        verbs = {
            "open": self.can_open,
            "diff": self.step and run and run.kind != "audit",
            "stop": run and run.state.live,
            "resume": run and run.resumable,
        }
        return {verb for verb, applies in verbs.items() if applies}


class RunList(RunsPage):
    DEFAULT_CSS = """
    RunList #runs { max-height: 35%; }
    RunList #siblings { display: none; max-height: 25%; }
    RunList #nothing { padding: 0 2; content-align: center middle; }
    """
    AUTO_FOCUS = "#runs"

    def __init__(self) -> None:
        super().__init__("Runs")
        self._runs: dict[object, Run] = {}
        self._list = RowList(id="runs", classes="frame")
        self._siblings = RowList(id="siblings", classes="frame")
        self._overview = RunOverview()
        self._nothing = Static(id="nothing", classes="frame", markup=False)

    def compose_body(self) -> ComposeResult:
        yield from (self._list, self._overview, self._nothing, self._siblings)

    def on_mount(self) -> None:
        self._siblings.border_title = "Other worktrees"
        self.cockpit.feed.follow(self, RunsSection, self._show)
        self.cockpit.feed.follow(self, SiblingsSection, self._show_siblings)
        self.set_interval(10, self._draw)

    @property
    def run(self) -> Run | None:
        row = self._list.selected
        return self._runs.get(row.key) if row else None

    @property
    def can_open(self) -> bool:
        return bool(self._runs or self._siblings.rows)

    def select(self, run: Run) -> None:
        """Put the cursor on a run that has just started, which may not have been listed yet."""
        self._runs = {run.key: run} | self._runs
        self._draw()
        self._list.select(run.key)
        self._list.focus()

    def text_to_copy(self) -> str:
        if self._siblings.has_focus and self._siblings.selected:
            return str(self._siblings.selected.key)
        return str(self.run.folder) if self.run else ""

    def open_selected(self) -> None:
        if self._siblings.has_focus and (row := self._siblings.selected):
            self.cockpit.perform(lambda app: _open_worktree(app, str(row.key)))
        elif self.run:
            self.cockpit.open(RunDetail(self.run))

    def on_cursor_list_opened(self) -> None:
        self.open_selected()

    def on_cursor_list_moved(self) -> None:
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _show(self, loaded: Loaded[tuple[Run, ...]]) -> None:
        # Live runs keep overtaking each other, so each keeps its place while the screen is open.
        fresh: dict[object, Run] = {run.key: run for run in loaded.view or ()}
        known = {key: fresh.pop(key) for key in self._runs if key in fresh}
        self._runs = fresh | known
        advice = [
            text(("No runs yet.", look.STRONG)),
            text(
                (
                    "A run gives each row of the plan, or each source file, to a fresh worker.",
                    look.MUTED,
                )
            ),
            text(),
            key_hint("n", "starts one, as do `plateau run` and `plateau-agency --repo .`"),
        ]
        self._nothing.update(problem_lines(loaded.problems) or lines(advice))
        self._draw()

    def _draw(self) -> None:
        now, roomy = self.cockpit.clock(), self.size.width >= _ROOMY_COLUMNS
        self._list.show([drawing.run_row(run, now, roomy) for run in self._runs.values()])
        self._list.border_title = f"Runs {len(self._runs)}"
        for framed in (self._list, self._siblings):
            framed.styles.height = framed.count + 2
        self._list.display = self._overview.display = bool(self._runs)
        self._nothing.display = not self._runs
        if self.run:
            self._overview.show(self.run)
        if self.focused is None or not self.focused.display:
            self.set_focus(
                self._list if self._runs else self._siblings if self._siblings.rows else None
            )
        self.refresh_chrome()

    def _show_siblings(self, loaded: Loaded[tuple[Sibling, ...]]) -> None:
        self._siblings.show([drawing.sibling_row(sibling) for sibling in loaded.view or ()])
        self._siblings.display = bool(loaded.view)
        self._draw()


class RunDetail(RunsPage):
    DEFAULT_CSS = """
    RunDetail RunOverview { height: 1fr; }
    RunDetail #entries { height: 1fr; layout: horizontal; }
    RunDetail TextReader { display: none; }
    RunDetail.-wide TextReader { display: block; }
    """
    AUTO_FOCUS = "RowList"

    def __init__(self, run: Run) -> None:
        super().__init__("Runs", line(f"{'STUB ' * run.stub}{run.id}"))
        self._run = run
        self._entries: list[drawing.RunItem] = []
        self._overview = RunOverview()
        self._list = RowList(classes="frame")
        self._detail = TextReader(classes="frame")

    def compose_body(self) -> ComposeResult:
        yield self._overview
        with Container(id="entries"):
            yield self._list
            yield self._detail

    def on_mount(self) -> None:
        self._list.border_title = "Findings and steps"
        self.cockpit.feed.follow(self, RunsSection, self._show)

    @property
    def run(self) -> Run:
        return self._run

    @property
    def can_open(self) -> bool:
        return bool(self._entries)

    @property
    def step(self) -> int | None:
        match self._entries[self._list.cursor] if self._entries else None:
            case Point(step=step):
                return step
            case PullRequest(item=item) | Quarantined(item=item):
                points = (self.arm or self._run).points
                return max((p.step for p in points if p.item == item), default=None)
        return None

    @property
    def arm(self) -> Run | None:
        return (
            drawing.arm_of(self._run, self._entries[self._list.cursor]) if self._entries else None
        )

    def text_to_copy(self) -> str:
        return self._detail.content.plain

    def open_selected(self) -> None:
        if self._entries:
            self.cockpit.open(
                Viewer(f"{'STUB ' * self._run.stub}{self._run.id}", self._detail.content)
            )

    def on_cursor_list_opened(self) -> None:
        self.open_selected()

    def on_cursor_list_moved(self) -> None:
        chosen = self._entries[self._list.cursor] if self._entries else None
        waiting = line("No step has finished yet.", look.MUTED)
        self._detail.show(drawing.entry_detail(self._run, chosen) if chosen else waiting)
        self.refresh_chrome()

    def _show(self, loaded: Loaded[tuple[Run, ...]]) -> None:
        self._run = next((run for run in loaded.view or () if run.key == self._run.key), self._run)
        listed = list(drawing.entries(self._run))
        self._entries = [entry for _, entry in listed]
        self._list.show([row for row, _ in listed])
        self._overview.show(self._run)
        self.on_cursor_list_moved()


async def _open_worktree(app: Cockpit, path: str) -> None:
    """The app on that worktree. Quitting it comes back here."""
    editor.run_in_terminal(app, [await app.blocking(_app_for, path), path])


def _app_for(path: str) -> str:
    if not os.path.isdir(path):
        raise PlateauError("is gone", file=path, fix="`git worktree prune` forgets it")
    beside_us = os.path.dirname(sys.executable)
    return shutil.which("plateau-tui", path=beside_us) or "plateau-tui"
