"""The Lab: the answer in plain words, then the figures behind it."""

from __future__ import annotations

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import Container

from plateau_bridge.lab import wording
from plateau_bridge.lab.answer import QUESTION, answer
from plateau_bridge.lab.passage import BAD, Passage, PassageLine
from plateau_tui import look
from plateau_tui.actions.lab import LAB
from plateau_tui.feed import Loaded
from plateau_tui.screens.page import Page
from plateau_tui.view.lab import LabSection, LabView
from plateau_tui.widgets.passages import Passages, passages_text
from plateau_tui.widgets.reader import Reader
from plateau_tui.widgets.text import line

_COPY_WIDTH = 100


class _Sheet(Reader):
    """Everything scrolls together, so that a small terminal gives all its rows to what is read."""

    def __init__(self) -> None:
        super().__init__()
        self.answer = Passages(markup=False, classes="frame answer")
        self.groups = Passages(markup=False, classes="frame")
        self.experiments = Passages(markup=False, classes="frame")
        self.answer.border_title = line(QUESTION, look.STRONG)
        self.groups.border_title = line("By model and version", look.STRONG)
        self.experiments.border_title = line("Experiments", look.STRONG)

    def compose(self) -> ComposeResult:
        yield self.answer
        yield Container(self.groups, self.experiments)


class LabPage(Page):
    DEFAULT_CSS = """
    LabPage Container { height: auto; }
    LabPage.-wide Container { layout: horizontal; }
    LabPage Passages { padding: 0 1; }
    """
    place = LAB

    def __init__(self) -> None:
        super().__init__("Lab")
        self.mine = False
        self._sheet = _Sheet()
        self._loaded: Loaded[LabView] | None = None
        self._shown: list[Passage] = []

    @property
    def has_team(self) -> bool:
        view = self._loaded.view if self._loaded else None
        return bool(view and view.everyone.team_sessions)

    def compose_body(self) -> ComposeResult:
        yield self._sheet

    def on_mount(self) -> None:
        for frame in self.query(Passages):
            frame.styles.height = "auto"
        self._sheet.answer.show([Passage("", (PassageLine("", "", "Reading the ledger…"),))])
        self.cockpit.feed.follow(self, LabSection, self._show)

    def _show(self, loaded: Loaded[LabView]) -> None:
        self._loaded, sheet = loaded, self._sheet
        faults = tuple(PassageLine("", str(problem), tone=BAD) for problem in loaded.problems[:3])
        sheet.query_one(Container).display = loaded.view is not None
        if loaded.view is None:
            sheet.answer.show([Passage("", faults)])
            return
        report = loaded.view.mine if self.mine else loaded.view.everyone
        plain = answer(report)
        groups, experiments = wording.group_passages(report), wording.experiment_passages(report)
        sheet.answer.show([replace(plain, title="", lines=plain.lines + faults)])
        sheet.answer.border_subtitle = line(plain.aside)
        sheet.groups.display = bool(groups)
        sheet.groups.show([*groups, Passage("", (PassageLine("", "", wording.LEGEND),))])
        sheet.experiments.show(experiments)
        self._shown = [plain, *groups, *experiments]
        self.refresh_chrome()

    def toggle_mine(self) -> None:
        self.mine = not self.mine
        self.set_crumbs("Lab", *(["mine only"] if self.mine else []))
        if self._loaded:
            self._show(self._loaded)

    def text_to_copy(self) -> str:
        rows = passages_text(self._shown, _COPY_WIDTH).plain.split("\n")
        return "\n".join(row.rstrip() for row in rows)
