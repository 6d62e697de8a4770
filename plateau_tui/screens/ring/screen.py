"""Shared memory: entries with their source and re-check, then the candidates to promote."""

from __future__ import annotations

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widgets import Static

from plateau_bridge.ring.candidates import Candidate
from plateau_bridge.ring.recall import Remembered
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.ring import drawing
from plateau_tui.screens.ring.view import RingSection, RingView
from plateau_tui.widgets.page import ListPage
from plateau_tui.widgets.text import dotted, line, lines, marked

_EMPTY = (
    "Nothing yet. Fixes, decisions, repeated commands and\n"
    "passed gates appear here as candidates to promote.\n"
    "Press n to write an entry, or s to fetch your team's."
)


class RingPage(ListPage):
    DEFAULT_CSS = """
    RingPage .state { height: auto; max-height: 4; padding: 0 1; }
    RingPage .empty { height: 1fr; padding: 0 2; color: $muted; content-align: center middle; }
    RingPage.-wide .halves { layout: horizontal; }
    RingPage.-wide .listing { width: 3fr; }
    RingPage.-wide Labelled { width: 2fr; }
    """
    place = "shared memory"

    def __init__(self) -> None:
        super().__init__("Shared memory")
        self.view = RingView()
        self.entries: dict[str, Remembered] = {}
        self._candidates: dict[str, Candidate] = {}
        self._state = Static(classes="state", markup=False)
        self._frame = Vertical(classes="frame listing")
        self._empty = Static(classes="empty", markup=False)

    def compose_body(self) -> ComposeResult:
        yield self._state
        with Container(classes="halves"):
            with self._frame:
                yield self._filter
                yield self._empty
                yield self._list
            yield self._details

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, RingSection, self._show)

    @property
    def entry(self) -> Remembered | None:
        row = self._list.selected
        return self.entries.get(str(row.key)) if row else None

    @property
    def candidate(self) -> Candidate | None:
        row = self._list.selected
        return self._candidates.get(str(row.key)) if row else None

    @property
    def possible(self) -> set[str]:
        entry = self.entry
        applies = {
            "settle": entry and entry.rivals,
            "withdraw": entry and entry.is_own,
            "copy": entry,
            "promote": self.candidate,
        }
        return {"sync", "write", *(name for name, holds in applies.items() if holds)}

    def _show(self, loaded: Loaded[RingView]) -> None:
        view = self.view = loaded.view or RingView()
        self.entries = {each.entry.id: each for each in view.entries}
        self._candidates = {each.id: each for each in view.candidates}
        faults = [marked(look.ERROR, line(str(problem))) for problem in loaded.problems]
        self._state.update(lines(faults or [drawing.ring_state(view, self.cockpit.clock())]))
        self._frame.border_title = dotted(
            counted(len(view.entries), "entry", "entries"),
            counted(len(view.candidates), "candidate"),
        )
        self._frame.border_subtitle = line("a recall aid, never an authority")
        self._draw()

    def _draw(self) -> None:
        rows = [
            row
            for row in (
                *map(drawing.entry_row, self.view.entries),
                *map(drawing.candidate_row, self.view.candidates),
            )
            if self._passes_filter(f"{row.key} {row.left} {row.right}")
        ]
        self._list.show(rows)
        self._list.styles.height = "1fr" if rows else 0
        self._empty.display, self._details.display = not rows, bool(rows)
        self._empty.update("Nothing holds those words." if self._filter.value.strip() else _EMPTY)
        self._show_details()

    def _show_details(self) -> None:
        if entry := self.entry:
            self._details.border_title = line(entry.entry.id)
            pairs = drawing.entry_pairs(entry, self.entries, self.cockpit.clock())
            self._details.show_pairs(pairs)
        elif candidate := self.candidate:
            self._details.border_title = line(candidate.id)
            self._details.show_pairs(drawing.candidate_pairs(candidate))
        else:
            self._clear_details()
        self.refresh_chrome()

    def on_cursor_list_opened(self) -> None:
        for name in self.possible & {"settle", "promote"}:
            self.cockpit.perform(f"ring-{name}")

    def on_input_submitted(self) -> None:
        self.set_focus(self._list)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":  # the list and the filter each have their own use for it
            event.prevent_default()
