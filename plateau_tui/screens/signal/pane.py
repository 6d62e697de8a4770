"""Pane 2: what the session was asked, where it stands, and what the agent is told each time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.content import Content

from plateau_core.clock import ago
from plateau_core.signal.history import Departure
from plateau_core.signal.store import SignalReport
from plateau_core.text import compact_number
from plateau_tui import look
from plateau_tui.screens.signal.view import AskedSection, SignalPart, SignalSection
from plateau_tui.widgets.lists import ListRow, RowList
from plateau_tui.widgets.pane import Pane
from plateau_tui.widgets.text import dotted, heading, key_hint, line, lines, marked, text

_DEPARTURES_SHOWN = 8
_LABEL_WIDTH = 9
_ROW_CHARS = 300
_SAID = "Said by the agent, and not checked."
# Each kind of entry: its label, the label's tone, and what it means.
_KINDS = {
    "goal": ("goal", look.ACCENT, "What the work is for. The agent is told it with each prompt."),
    "opening": ("goal", look.ACCENT, "The request being worked on: the goal until you set one."),
    "pinned": ("pinned", look.ACCENT, "Told to this session at each prompt, and handed on."),
    "forbade": ("forbade", look.WARN, "Your request. Pin it, and it is told at each prompt."),
    "asked": ("asked", look.SECOND, "Your request. Pin it, and it is told at each prompt."),
    "dropped": ("dropped", look.FAINT, "Left out of the handoff. The same key brings it back."),
    "plan": ("plan", look.INFO, "The plan that you accepted in plan mode."),
    "plan file": ("plan", look.INFO, "The plan file that this session works from."),
    "doing": ("doing", look.INFO, "On the agent's own to-do list."),
    "to do": ("to do", look.MUTED, "On the agent's own to-do list."),
    "ticked": ("ticked", look.FAINT, _SAID),
    "decided": ("decided", look.SECOND, _SAID),
    "dead end": ("dead end", look.SECOND, _SAID),
    "stance": ("stance", look.ACCENT, "How to go about the work."),
    "lesson": ("lesson", look.SECOND, "Something learned on the way. It is not checked."),
    "pointer": ("pointer", look.SECOND, "Where to look."),
    "fact": ("", "", "Its file is as it was when the claim was made, which does not prove it."),
    "stale": ("", "", "The agent is no longer told this as a fact."),
}
_MARKS = {"fact": look.PASS, "stale": look.FAIL}
_LAST = ("asked", "ticked", "dropped")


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
        self.cockpit.feed.follow_later(self, AskedSection, lambda _: self.tick())

    def tick(self) -> None:
        if self.view is not None:
            self.show(self.view)

    def show(self, view: SignalReport) -> None:
        self._entries = list(_entries(view, self.cockpit.feed.view(AskedSection) or ()))
        self.list.show([_row(entry) for entry in self._entries])
        self.set_summary(_summary(view, self._entries))
        # Until the session's requests are read, it is not known that there is nothing.
        empty = _EMPTY if AskedSection in self.cockpit.feed.latest else Content.empty()
        self.set_empty(None if self._entries else _DAMAGED if view.problems else empty)
        self._describe()

    def _describe(self) -> None:
        entry, view = self.selected, self.view
        self.set_detail(_detail(entry, view, self.cockpit.clock()) if entry and view else None)

    def text_to_copy(self) -> str:
        return (self.selected.body or self.selected.text) if self.selected else ""

    def on_cursor_list_moved(self) -> None:
        self._describe()
        if self.list.has_focus:
            self.cockpit.main.refresh_chrome()  # which keys apply depends on the entry

    def on_cursor_list_opened(self) -> None:
        self.cockpit.main.toggle_zoom()


_DAMAGED = text("Nothing is carried. Repair or remove that file.")
_EMPTY = lines(
    [
        ("Nothing asked yet.", look.STRONG),
        "What you ask the agent shows here.",
        "",
        key_hint("+", "add a goal, lesson or fact"),
    ]
)


def _entries(report: SignalReport, told: Sequence[SignalPart]) -> Iterator[SignalPart]:
    """The stored entries stand before the session's older requests, which can be many."""
    signal = report.signal
    if signal.open_goals:
        told = [replace(e, kind="asked") if e.kind == "opening" else e for e in told]
        told = [entry for entry in told if entry.text not in signal.open_goals]
    cut = len(told)
    while cut and told[cut - 1].kind in _LAST:
        cut -= 1
    yield from (SignalPart("goal", goal) for goal in signal.open_goals)
    if signal.stance:
        yield SignalPart("stance", signal.stance)
    yield from told[:cut]
    yield from (SignalPart("stale", s.fact.claim, s.reason, s.fact.source) for s in report.stale)
    yield from (SignalPart("fact", f.claim, f.source, f.source) for f in signal.verified_facts)
    yield from (SignalPart("lesson", lesson) for lesson in signal.lessons)
    yield from (SignalPart("pointer", pointer) for pointer in signal.pointers)
    yield from told[cut:]


def _row(entry: SignalPart) -> ListRow:
    if mark := _MARKS.get(entry.kind):
        tone = look.MUTED if mark is look.PASS else mark.tone
        brief = entry.note.replace(entry.source, entry.source.rpartition("/")[2])
        claim = marked(mark, line(entry.text))
        return ListRow(("fact", entry.text), claim, line(entry.note, tone), line(brief, tone))
    label, tone, _ = _KINDS[entry.kind]
    brief = entry.text[:_ROW_CHARS]
    if entry.is_request:
        from plateau_bridge.handoff.story import without_folders  # `AskedSection` has loaded these
        from plateau_bridge.sessions.wording import from_the_ban

        brief = from_the_ban(entry.text)[:_ROW_CHARS] if entry.kind == "forbade" else brief
        brief = without_folders(brief)
    words = line(brief, look.FAINT if tone == look.FAINT else "")
    key = ("request" if entry.is_request else entry.kind, entry.text)
    return ListRow(key, text((label.ljust(_LABEL_WIDTH), tone), words))


def _summary(report: SignalReport, entries: Sequence[SignalPart]) -> Content:
    counts = Counter(entry.kind for entry in entries)
    live, stale, pinned, ticked = (counts[kind] for kind in ("fact", "stale", "pinned", "ticked"))
    left = counts["doing"] + counts["to do"]
    evicted = any(departure.event == "evicted" for departure in report.history[-1:])
    size = f"{compact_number(report.size)}/{compact_number(report.max_chars)}"
    return dotted(
        (f"{pinned} pinned" if pinned else "", look.ACCENT),
        (f"{ticked}/{ticked + left} to-dos" if left else "", look.MUTED),
        (f"{live} live" if live else "", look.GOOD),
        (f"{stale} stale" if stale else "", look.WARN),
        (f"{size} full" if evicted else "", look.WARN),
    )


def _detail(entry: SignalPart, report: SignalReport, now: float) -> Content:
    parts = [text(entry.body) if entry.body else line(entry.text, look.STRONG)]
    if entry.kind in ("fact", "stale"):
        mark = _MARKS[entry.kind]
        state = f"stale: {entry.note}" if entry.kind == "stale" else f"live: rests on {entry.note}"
        parts.append(marked(mark, line(state, mark.tone)))
    parts.append(text((_KINDS[entry.kind][2], look.MUTED)))
    if not entry.is_stored:
        return lines(parts)
    parts += [text(), heading("Size"), text(f"{report.size:,} of {report.max_chars:,} characters")]
    if report.history:
        recent = report.history[::-1][:_DEPARTURES_SHOWN]
        parts += [text(), heading("Left or kept out"), *(_departure(d, now) for d in recent)]
    return lines(parts)


def _departure(departure: Departure, now: float) -> Content:
    what = text((f"{departure.event} {departure.part} ", look.WARN), line(departure.text))
    return dotted(what, line(departure.reason, look.MUTED), (ago(departure.time, now), look.MUTED))
