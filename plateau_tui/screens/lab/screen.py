"""The Lab: the answer in plain words, then the figures behind it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from plateau_bridge.lab import wording
from plateau_bridge.lab.answer import QUESTION, answer
from plateau_bridge.lab.passage import BAD, GLYPHS, GOOD, UNKNOWN, PassageLine, ReportPassage
from plateau_core.text import one_line
from plateau_tui import look
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.lab.view import LabSection, LabView
from plateau_tui.widgets.page import Page
from plateau_tui.widgets.reader import TextReader, labelled
from plateau_tui.widgets.text import dotted, heading, joined, line, lines, text
from plateau_tui.widgets.wrapping import wrapped

_COPY_WIDTH = 100
_TONES = {GOOD: look.GOOD, BAD: look.BAD, UNKNOWN: look.WARN}


def passages_text(passages: Iterable[ReportPassage], width: int) -> Content:
    return joined("\n\n", (_passage(passage, width) for passage in passages))


def _passage(passage: ReportPassage, width: int) -> Content:
    body = labelled([(each.label, _line(each)) for each in passage.lines], width)
    if not passage.title:
        return body
    state = line(passage.aside, look.ACCENT if passage.aside.startswith("on:") else look.MUTED)
    return lines([*wrapped(dotted(heading(passage.title), state), width), body])


def _line(each: PassageLine) -> Content:
    glyph = text((GLYPHS[each.tone], _TONES[each.tone])) if each.tone else text()
    tones = cycle((look.STRONG if each.tone and not each.label else "", look.KEY))
    words = text(*zip(one_line(each.text).split("`"), tones, strict=False))  # `commands` stand out
    return joined(" ", filter(None, (glyph, words, line(each.aside, look.MUTED))))


class Passages(Static):
    _passages: Sequence[ReportPassage] = ()

    def show(self, passages: Sequence[ReportPassage]) -> None:
        self._passages = passages
        self.update(passages_text(passages, max(self.size.width, 20)))

    def on_resize(self) -> None:
        self.show(self._passages)


class _Sheet(TextReader):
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
    place = "lab"

    def __init__(self) -> None:
        super().__init__("Lab")
        self.mine = False
        self._sheet = _Sheet()
        self._loaded: Loaded[LabView] | None = None
        self._shown: list[ReportPassage] = []

    @property
    def has_team(self) -> bool:
        view = self._loaded.view if self._loaded else None
        return bool(view and view.everyone.team_sessions)

    def compose_body(self) -> ComposeResult:
        yield self._sheet

    def on_mount(self) -> None:
        for frame in self.query(Passages):
            frame.styles.height = "auto"
        self._sheet.answer.show([ReportPassage("", (PassageLine("", "", "Reading the ledger…"),))])
        self.cockpit.feed.follow(self, LabSection, self._show)

    def _show(self, loaded: Loaded[LabView]) -> None:
        self._loaded, sheet = loaded, self._sheet
        faults = tuple(PassageLine("", str(problem), tone=BAD) for problem in loaded.problems[:3])
        sheet.query_one(Container).display = loaded.view is not None
        if loaded.view is None:
            sheet.answer.show([ReportPassage("", faults)])
            return
        report = loaded.view.mine if self.mine else loaded.view.everyone
        plain = answer(report)
        groups, experiments = wording.group_passages(report), wording.experiment_passages(report)
        sheet.answer.show([replace(plain, title="", lines=plain.lines + faults)])
        sheet.answer.border_subtitle = line(plain.aside)
        sheet.groups.display = bool(groups)
        sheet.groups.show([*groups, ReportPassage("", (PassageLine("", "", wording.LEGEND),))])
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
