"""Pane 2: what the agent carries from one prompt to the next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.content import Content

from plateau_core.clock import ago
from plateau_core.signal.history import Departure
from plateau_core.signal.store import SignalReport
from plateau_core.tasks.model import TaskStatus
from plateau_core.text import compact_number
from plateau_tui import look
from plateau_tui.screens.gates.view import TaskSection
from plateau_tui.screens.signal.view import SignalSection
from plateau_tui.widgets.lists import ListRow, RowList
from plateau_tui.widgets.pane import Pane
from plateau_tui.widgets.text import dotted, heading, key_hint, line, lines, marked, text

_DEPARTURES_SHOWN = 8
_LABEL_TONES = {
    "goal": look.ACCENT,
    "stance": look.ACCENT,
    "lesson": look.SECOND,
    "pointer": look.SECOND,
}
_MEANINGS = {
    "goal": "What the work is for. Asserted, not measured.",
    "stance": "How to go about the work. Asserted, not measured.",
    "lesson": "Something learned on the way. Asserted, not measured.",
    "pointer": "Where to look. Asserted, not measured.",
    "fact": "Its file is as it was when the claim was made, which does not make the claim true.",
    "stale": "The agent is no longer told this as a fact.",
    "done": "Its gate passed in our own run, on the present content.",
    "earlier": "Its gate passed, but the content has changed since.",
}
_MARKS = {"fact": look.PASS, "done": look.PASS, "stale": look.FAIL, "earlier": look.STALE}


@dataclass(frozen=True)
class SignalPart:
    kind: str
    """A key of `_MEANINGS`."""
    text: str
    note: str = ""
    source: str = ""

    @property
    def is_derived(self) -> bool:
        """It comes from a gate's result, so there is nothing stored to edit."""
        return self.kind in ("done", "earlier")


class SignalPane(Pane[SignalReport]):
    number, title, place = 2, "Signal", "signal"
    section = SignalSection
    detail_when_roomy = True

    def __init__(self) -> None:
        super().__init__()
        self.list = RowList()
        self._entries: list[SignalPart] = []

    @property
    def selected(self) -> SignalPart | None:
        return self._entries[self.list.cursor] if self._entries and self.view else None

    def compose_body(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, TaskSection, lambda _: self.tick())

    def tick(self) -> None:
        if self.view is not None:
            self.show(self.view)

    def show(self, view: SignalReport) -> None:
        self._entries = list(_entries(view, self.cockpit.feed.view(TaskSection)))
        self.list.show([_row(entry) for entry in self._entries])
        self.set_summary(_summary(view, self._entries))
        self.set_empty(None if self._entries else _DAMAGED if view.problems else _EMPTY)
        self._describe()

    def _describe(self) -> None:
        entry, view = self.selected, self.view
        self.set_detail(_detail(entry, view, self.cockpit.clock()) if entry and view else None)

    def text_to_copy(self) -> str:
        return self.selected.text if self.selected else ""

    def on_cursor_list_moved(self) -> None:
        self._describe()

    def on_cursor_list_opened(self) -> None:
        self.cockpit.main.toggle_zoom()


_DAMAGED = text("Nothing is carried. Repair or remove that file.")
_EMPTY = lines(
    [
        ("Nothing is carried yet.", look.STRONG),
        "The agent is told the signal with each prompt.",
        "",
        key_hint("+", "add a goal, lesson or fact"),
    ]
)


def _entries(report: SignalReport, status: TaskStatus | None) -> Iterator[SignalPart]:
    signal = report.signal
    yield from (SignalPart("goal", goal) for goal in signal.open_goals)
    if signal.stance:
        yield SignalPart("stance", signal.stance)
    yield from (SignalPart("stale", s.fact.claim, s.reason, s.fact.source) for s in report.stale)
    if status is not None:
        yield from (SignalPart("done", f"{gate} done", "gate passes") for gate in status.done)
        yield from (
            SignalPart("earlier", f"{g} done", "passed earlier") for g in status.passed_earlier
        )
    yield from (SignalPart("fact", f.claim, f.source, f.source) for f in signal.verified_facts)
    yield from (SignalPart("lesson", lesson) for lesson in signal.lessons)
    yield from (SignalPart("pointer", pointer) for pointer in signal.pointers)


def _row(entry: SignalPart) -> ListRow:
    if mark := _MARKS.get(entry.kind):
        tone = look.MUTED if mark is look.PASS else mark.tone
        brief = entry.note.replace(entry.source, entry.source.rpartition("/")[2])
        claim = marked(mark, line(entry.text))
        return ListRow(("fact", entry.text), claim, line(entry.note, tone), line(brief, tone))
    label = (entry.kind.ljust(8), _LABEL_TONES[entry.kind])
    return ListRow((entry.kind, entry.text), text(label, line(entry.text)))


def _summary(report: SignalReport, entries: Sequence[SignalPart]) -> Content:
    live = sum(entry.kind in ("fact", "done") for entry in entries)
    stale = sum(entry.kind in ("stale", "earlier") for entry in entries)
    evicted = any(departure.event == "evicted" for departure in report.history[-1:])
    size = f"{compact_number(report.size)}/{compact_number(report.max_chars)}"
    return dotted(
        (f"{live} live" if live else "", look.GOOD),
        (f"{stale} stale" if stale else "", look.WARN),
        (f"{size} full", look.WARN) if evicted else (size if report.size else "", look.MUTED),
    )


def _detail(entry: SignalPart, report: SignalReport, now: float) -> Content:
    parts = [line(entry.text, look.STRONG)]
    if entry.kind in ("fact", "stale"):
        mark = _MARKS[entry.kind]
        state = f"stale: {entry.note}" if entry.kind == "stale" else f"live: rests on {entry.note}"
        parts.append(marked(mark, line(state, mark.tone)))
    parts += [text((_MEANINGS[entry.kind], look.MUTED)), text(), heading("Size")]
    parts.append(text(f"{report.size:,} of {report.max_chars:,} characters"))
    if report.history:
        recent = report.history[::-1][:_DEPARTURES_SHOWN]
        parts += [text(), heading("Left or kept out"), *(_departure(d, now) for d in recent)]
    return lines(parts)


def _departure(departure: Departure, now: float) -> Content:
    what = text((f"{departure.event} {departure.part} ", look.WARN), line(departure.text))
    return dotted(what, line(departure.reason, look.MUTED), (ago(departure.time, now), look.MUTED))
