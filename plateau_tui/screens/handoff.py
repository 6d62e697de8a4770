"""Reviewing a handoff: exactly the text that will be sent, and the ways to send it."""

from __future__ import annotations

from collections import Counter

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from plateau_bridge.handoff.model import MAX_CHARS, Handoff
from plateau_core.text import compact_number, estimate_tokens
from plateau_tui import look
from plateau_tui.feed import Loaded
from plateau_tui.flows import handoff as flows
from plateau_tui.screens.page import Page
from plateau_tui.view.handoff import Review, ReviewSection, Staged, StagingSection
from plateau_tui.widgets.handoff_lines import MARKS, HandoffLines, mark_of
from plateau_tui.widgets.text import dotted, joined, line, marked, text


class HandoffPage(Page):
    DEFAULT_CSS = """
    HandoffPage .note { height: auto; padding: 0 1; }
    """
    place = "handoff"

    def __init__(self, handoff: Handoff, origin: str = "") -> None:
        super().__init__()
        self.handoff = self._asked = handoff
        self._origin, self._context_tokens = origin, 0
        self._earlier: list[Handoff] = []
        self._size_note = Static(classes="note", markup=False)
        self._staging_note = Static(classes="note", markup=False)
        self._staging_note.display = False
        self._frame = Vertical(classes="frame")
        self._lines = HandoffLines()

    def compose_body(self) -> ComposeResult:
        yield self._size_note
        yield self._staging_note
        with self._frame:
            yield self._lines

    def on_mount(self) -> None:
        self._work_on(self.handoff)
        self.cockpit.feed.follow(self, ReviewSection, self._show_review)
        self.cockpit.feed.follow(self, StagingSection, self._show_staging)

    def _work_on(self, handoff: Handoff) -> None:
        self._asked = handoff
        self._draw(handoff)
        self.cockpit.feed.ask(ReviewSection, handoff)

    def _show_review(self, loaded: Loaded[Review | None]) -> None:
        if loaded.view and loaded.view.asked == self._asked:
            self._context_tokens = loaded.view.context or 0
            self._draw(loaded.view.handoff)

    def _show_staging(self, loaded: Loaded[Staged]) -> None:
        staged = loaded.view or Staged()
        mark = look.PASS if staged.taken_by else look.RUNNING if staged.waiting else look.STALE
        self._staging_note.display = bool(staged.words)
        self._staging_note.update(marked(mark, line(staged.words)))

    def _draw(self, handoff: Handoff) -> None:
        self.handoff = handoff
        session = f"session {handoff.session[:8]}" if handoff.session else ""
        kind = f"{handoff.kind.value} {handoff.row}".strip()
        self.set_crumbs("Handoff", dotted(kind, handoff.task, session, self._origin))
        self._size_note.update(_size(handoff, self._context_tokens))
        counts = Counter(each.mark for each in handoff.lines)
        tally = (mark_of(word, f"{counts[word]} ") for word in MARKS if counts[word])
        self._frame.border_title = joined("  ", tally)
        self._lines.show(handoff)

    def _change_to(self, handoff: Handoff) -> None:
        self._earlier.append(self.handoff)
        self._work_on(handoff)

    def _switch_to(self, handoff: Handoff, origin: str = "") -> None:
        self._origin, self._earlier = origin, []
        self._work_on(handoff)
        self._lines.call_after_refresh(self._lines.go_to_goal)

    def drop(self) -> None:
        if selected := self._lines.selected:
            self._change_to(self.handoff.without(selected))

    def undo(self) -> None:
        if self._earlier:
            self._work_on(self._earlier.pop())
        else:
            self.cockpit.tell("There is nothing to undo.")

    async def edit(self) -> None:
        if changed := await flows.edit(self.cockpit, self.handoff):
            self._change_to(changed)

    async def compare(self) -> None:
        await flows.compare(self.cockpit, self.handoff)

    async def choose_kind(self) -> None:
        if handoff := await flows.build_another(self.cockpit, self.handoff.kind):
            self._switch_to(handoff)

    async def open_older(self) -> None:
        if chosen := await flows.choose_saved(self.cockpit):
            self._switch_to(*chosen)

    async def stage(self) -> None:
        if await flows.stage_(self.cockpit, self.handoff) and self.is_active:
            self.dismiss()

    async def withdraw(self) -> None:
        await flows.withdraw_(self.cockpit)

    async def copy(self) -> None:
        await flows.copy_(self.cockpit, self.handoff)

    async def launch(self) -> None:
        await flows.launch(self.cockpit, self.handoff)
        if self.is_active:
            self.dismiss()

    async def dispatch(self) -> None:
        await flows.dispatch(self.cockpit, self.handoff)


def _size(handoff: Handoff, context: int) -> Content:
    words = handoff.text
    tokens = text(("about ", look.MUTED), (compact_number(estimate_tokens(words)), look.STRONG))
    replaced = [(" in place of ", look.MUTED), (compact_number(context), look.STRONG)]
    return dotted(
        text(tokens, (" tokens", look.MUTED), *(replaced if context else ())),
        (f"{len(words):,}/{MAX_CHARS:,} chars", look.MUTED),
    )
