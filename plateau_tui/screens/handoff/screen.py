"""Reviewing a handoff: exactly the text that will be sent, and the ways to send it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.model import MAX_CHARS, Handoff, Kind
from plateau_bridge.handoff.recheck import rechecked
from plateau_bridge.handoff.stage import read_staging
from plateau_bridge.hosts.registry import Host, host_named
from plateau_core.tasks.task import CONTROL
from plateau_core.text import compact_number, estimate_tokens, short_id
from plateau_tui import look
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.handoff import actions
from plateau_tui.screens.handoff.drawing import MARKS, HandoffLines, mark_of
from plateau_tui.screens.handoff.view import HandoffReview, ReviewSection, Staged, StagingSection
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.page import Page, on_page
from plateau_tui.widgets.text import dotted, joined, line, marked, text

_READERS = {Kind.RESUME: "a fresh session", Kind.WORKER: "a worker", Kind.REVIEW: "review"}


class HandoffPage(Page):
    DEFAULT_CSS = """
    HandoffPage .note { height: auto; padding: 0 1; }
    """
    place = "handoff"

    def __init__(self, handoff: Handoff, origin: str = "", host: Host | None = None) -> None:
        super().__init__()
        self._host = host  # None is the old session's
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

    def _show_review(self, loaded: Loaded[HandoffReview | None]) -> None:
        if loaded.view and loaded.view.asked == self._asked:
            self._context_tokens = loaded.view.context or 0
            self._draw(loaded.view.handoff)

    def _show_staging(self, loaded: Loaded[Staged]) -> None:
        staged = loaded.view or Staged()
        mark = look.PASS if staged.taken_by else look.RUNNING if staged.waiting else look.STALE
        self._staging_note.display = staged.waiting or staged.is_news
        self._staging_note.update(marked(mark, line(staged.words)))

    def _draw(self, handoff: Handoff) -> None:
        self.handoff = handoff
        session = f"session {short_id(handoff.session)}" if handoff.session else ""
        reader = f"for {_READERS[handoff.kind]} {handoff.row}".strip()
        reader += f" in {self._host.title}" if self._host else ""
        task = "" if handoff.task == CONTROL else handoff.task
        self.set_crumbs("Handoff", dotted(reader, task, session, self._origin))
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
        if changed := await actions.edit(self.cockpit, self.handoff):
            self._change_to(changed)

    async def compare(self) -> None:
        await actions.compare(self.cockpit, self.handoff)

    async def choose_kind(self) -> None:
        if handoff := await actions.build_another(self.cockpit, self.handoff.kind):
            self._switch_to(handoff)

    async def open_older(self) -> None:
        if chosen := await actions.choose_saved(self.cockpit):
            self._switch_to(*chosen)

    async def choose_agent(self) -> None:
        if host := await actions.choose_agent(self.cockpit, self.handoff):
            self._host = host
            self._draw(self.handoff)

    async def stage(self) -> None:
        if await actions.stage_(self.cockpit, self.handoff, self._host) and self.is_active:
            self.dismiss()

    async def withdraw(self) -> None:
        await actions.withdraw_(self.cockpit)

    async def copy(self) -> None:
        await actions.copy_(self.cockpit, self.handoff)

    async def launch(self) -> None:
        if await actions.launch(self.cockpit, self.handoff, self._host) and self.is_active:
            self.dismiss()

    async def dispatch(self) -> None:
        await actions.dispatch(self.cockpit, self.handoff)


def _size(handoff: Handoff, context: int) -> Content:
    words = handoff.text
    tokens = text(("about ", look.MUTED), (compact_number(estimate_tokens(words)), look.STRONG))
    replaced = [(" in place of ", look.MUTED), (compact_number(context), look.STRONG)]
    return dotted(
        text(tokens, (" tokens", look.MUTED), *(replaced if context else ())),
        (f"{len(words):,}/{MAX_CHARS:,} chars", look.MUTED),
    )


def show(app: Cockpit, handoff: Handoff, origin: str = "", host: Host | None = None) -> None:
    if not isinstance(app.page, HandoffPage):
        app.open(HandoffPage(handoff, origin, host))


async def review(app: Cockpit) -> None:
    task, session = await actions.task_and_session(app)
    show(app, await app.blocking(build_handoff, task, session, now=app.clock()))


async def hand_over(app: Cockpit) -> None:
    task, session = await actions.task_and_session(app)
    handoff = await app.blocking(build_handoff, task, session, now=app.clock())
    intro = "You review the handoff next; there, l starts the agent and s stages it."
    if host := await actions.choose_agent(app, handoff, intro):
        show(app, handoff, host=host)


async def open_staged(app: Cockpit) -> None:
    staging = await app.blocking(read_staging, app.root)
    if staging is None or not staging.is_waiting(app.clock()):
        app.tell(f"{staging.describe(app.clock())}." if staging else "No handoff is staged.")
        return
    choices = {"h": "review it", "W": "withdraw it"}
    words = f"{staging.describe(app.clock())}. {staging.terms(app.clock())}"
    key = await app.ask(Viewer("Staged handoff", text(words), choices))
    if key == "W":
        await actions.withdraw_(app)
    elif key == "h":
        handoff = await app.blocking(rechecked, app.root, staging.handoff, app.clock())
        show(app, handoff, "staged", host_named(staging.host) if staging.crosses else None)


def _action(
    method: Callable[[HandoffPage], Any], key: str, label: str, does: str, footer: int = 0
) -> Action:
    name = f"handoff-{method.__name__}"
    return Action(name, key, label, does, on_page(method), HandoffPage.place, footer)


ACTIONS = [
    _action(HandoffPage.stage, "s", "stage", "Stage it for the session's successor", 95),
    _action(HandoffPage.copy, "y", "copy", "Copy it, and save it to a file", 90),
    _action(HandoffPage.launch, "l", "launch", "Start a fresh session with it", 85),
    _action(HandoffPage.choose_agent, "a", "agent", "Choose the agent that gets it", 78),
    _action(HandoffPage.drop, "d", "drop", "Drop the line", 80),
    _action(HandoffPage.edit, "e", "edit", "Edit it in $EDITOR", 75),
    _action(HandoffPage.undo, "u", "undo", "Undo the last drop or edit", 40),
    _action(HandoffPage.compare, "p", "compare", "Compare it with the previous handoff", 60),
    _action(
        HandoffPage.choose_kind,
        "f",
        "for",
        "Make it for a fresh session, a worker or a reviewer",
        55,
    ),
    _action(
        HandoffPage.open_older, "o", "older", "Open a saved handoff, with what has drifted", 50
    ),
    _action(
        HandoffPage.dispatch, "w", "dispatch", "Write it to a PlanGate task's dispatch/ folder"
    ),
    _action(HandoffPage.withdraw, "W", "withdraw", "Withdraw the staged handoff"),
]
