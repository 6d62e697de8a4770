"""What the panes share: a frame, problems, an empty state, a detail and zoom."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar, cast

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from plateau_core.errors import Problem
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.runtime.section import Section, View
from plateau_tui.widgets.key_bar import Hint, fitting
from plateau_tui.widgets.reader import TextReader
from plateau_tui.widgets.text import joined, key_hint, line, lines, marked, text

SomePane = TypeVar("SomePane", bound="Pane[Any]")

_ROOMY_HEIGHT = 15
_EDGE_MARGIN = 4


class Pane(Widget, Generic[View]):
    """A feature's `pane.py` subclasses it. Its look is in app.tcss."""

    number: ClassVar[int]
    title: ClassVar[str]
    place: ClassVar[str]
    """The `where` of this pane's own actions."""
    section: type[Section[View]]
    detail_when_roomy: ClassVar[bool] = False
    """Show the detail without a zoom, if the terminal is tall enough."""
    needs_a_session: ClassVar[bool] = False
    """Only a session fills it."""

    def __init__(self) -> None:
        super().__init__(id=self.place)
        self.view: View | None = None
        self._problems: Sequence[Problem] = []
        self.detail = TextReader(classes="detail")
        self.detail.can_focus = False
        self._problem_lines = Static(classes="problems", markup=False)
        self._empty_state = Static(classes="empty", markup=False)
        self._split, self._body = Container(classes="split"), Container(classes="body")
        self._drawn_title = self._drawn_edge = self._hint = Content.empty()
        self._keys: Sequence[Hint] = []
        self._when_empty = self._how_to_fill = self._elsewhere = Content.empty()
        self.set_summary(Content.empty())

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def show(self, view: View) -> None:
        """Draw a new view. It is also in `self.view`."""
        raise NotImplementedError

    def tick(self) -> None:
        """Five seconds passed: redraw any ages."""

    def zoom_changed(self) -> None:
        """See `self.zoomed`."""

    def room_changed(self) -> None:
        """The pane was resized, or its problems took some of the room."""

    def text_to_copy(self) -> str:
        """What `y` copies."""
        return self.detail.content.plain

    @classmethod
    def of(cls: type[SomePane], app: Cockpit) -> SomePane:
        return cast(SomePane, app.main.pane(cls.place))

    @property
    def cockpit(self) -> Cockpit:
        return cast(Cockpit, self.app)

    @property
    def zoomed(self) -> bool:
        return self.has_class("-zoomed")

    @property
    def free_rows(self) -> int:
        """The height that its problems leave to the body and the detail."""
        return self.size.height - (self._problem_lines.size.height if self._problems else 0)

    def set_summary(self, summary: Content) -> None:
        """The few words after the title."""
        self._summary = summary
        summary = self._when_empty if self.has_class("-folded") else summary
        name = text((f"{self.number} ", look.KEY), (self.title, look.STRONG))
        title = text(name, " ", summary) if summary else name
        title = text(" ", title, " ") if self.has_class("-folded") else title
        if not title.is_same(self._drawn_title):
            self.border_title = self._drawn_title = title

    def set_hint(self, hint: Content) -> None:
        """A few words on the lower edge. The pane's keys take the room that they leave."""
        if not hint.is_same(self._hint):
            self._hint = hint
            self._draw_lower_edge()

    def show_keys(self, keys: Sequence[Hint]) -> None:
        if keys != self._keys:
            self._keys = keys
            self._draw_lower_edge()

    def _draw_lower_edge(self) -> None:
        """Setting a border redraws the pane, so only when it is new."""
        hint = [self._hint] if self._hint else []
        room = self.size.width - _EDGE_MARGIN - sum(each.cell_length + 2 for each in hint)
        edge = joined("  ", [*(key.content for key in fitting(self._keys, room)), *hint])
        if not edge.is_same(self._drawn_edge):
            self.border_subtitle = self._drawn_edge = edge

    def set_empty(self, message: Content | None) -> None:
        """Show `message`, which says what would fill the pane, in place of the body."""
        if message is not None and message != self._how_to_fill:
            mount_once(self._empty_state, before=self._split)
            self._how_to_fill = message
            self._when_empty = line(message.plain.partition("\n")[0], look.MUTED)
            self._draw_empty_state()
        self._switch("-empty", message is not None)

    def point_elsewhere(self, where: Content) -> None:
        """Where the sessions are, if not here. It replaces the advice to start one."""
        if self.needs_a_session and where != self._elsewhere:
            self._elsewhere = where
            self._draw_empty_state()

    def _draw_empty_state(self) -> None:
        headline, *advice = self._how_to_fill.split(allow_blank=True)
        self._empty_state.update(
            lines([headline, *([self._elsewhere] if self._elsewhere else advice)])
        )

    @property
    def is_empty(self) -> bool:
        return self.has_class("-empty") and not (self._problems or self.has_class("-failed"))

    def take_one_line(self, wanted: bool) -> None:
        """Its title then says why it is empty."""
        self.set_class(wanted, "-folded")
        self.set_summary(self._summary)

    def set_detail(self, content: Content | None) -> None:
        """The text about the selection that a zoom shows. None leaves the room to the body."""
        self.detail.show(content or Content.empty())
        has_room = self.zoomed or self.has_class("-roomy")  # or no style depends on it
        self.set_class(content is not None, "-detailed", update=has_room)

    def reports(self, section: type[Section[Any]]) -> bool:
        return section is self.section or section.reports_in == self.place

    def show_problems(self, problems: Sequence[Problem]) -> None:
        if problems != self._problems:
            self._problems = problems
            self.set_class(bool(problems), "-troubled")
            if problems:
                self.take_one_line(False)
            self._draw_problems()

    def _draw_problems(self) -> None:
        """They may take half of a pane that still has something else to show."""
        width, height = self.size
        rows = [row for problem in self._problems for row in _wrapped(problem, max(width - 2, 8))]
        most = max(height if self.view is None else height // 2, 2)
        if len(rows) > most:
            rows[most - 1 :] = [key_hint("!", f"read {counted(len(self._problems), 'problem')}")]
        mount_once(self._problem_lines, before=self.children[0])
        self._problem_lines.update(lines(rows))
        self.call_after_refresh(self.room_changed)

    def take_focus(self) -> None:
        shown = not (self.has_class("-empty") or self.has_class("-failed"))
        inner = [w for w in self._body.query("*") if shown and w.can_focus and w.display]
        self.can_focus = not inner
        self.screen.set_focus(inner[0] if inner else self, scroll_visible=False)

    def compose(self) -> ComposeResult:
        with self._split:
            with self._body:
                yield from self.compose_body()
            yield self.detail

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, self.section, self._receive)

    def on_resize(self, event: events.Resize) -> None:
        if self.detail_when_roomy:
            self.set_class(event.size.height >= _ROOMY_HEIGHT, "-roomy")
        if self._problems:
            self._draw_problems()
        self._draw_lower_edge()
        self.room_changed()

    def _receive(self, loaded: Loaded[View]) -> None:
        self.view = loaded.view
        self._switch("-failed", loaded.view is None)
        if loaded.view is None:
            self.set_summary(text(("cannot be read", look.BAD)))
        else:
            self.show(loaded.view)

    def _switch(self, state: str, on: bool) -> None:
        """Showing or hiding the body must not lose the focus."""
        if self.has_class(state) != on:
            had_focus = self in (self.screen.focused or self.screen).ancestors_with_self
            self.set_class(on, state)
            self.call_after_refresh(self.room_changed)
            if had_focus:
                self.take_focus()


def mount_once(
    widget: Widget, *, before: Widget | None = None, after: Widget | None = None
) -> None:
    """For a widget that is seldom shown: each one in the first frame delays it, even if hidden."""
    neighbour = before or after
    # Nothing is attached once the app has been told to quit.
    parent = neighbour.parent if neighbour is not None and neighbour.is_attached else None
    if widget.parent is None and isinstance(parent, Widget):
        parent.mount(widget, before=before, after=after)


def _wrapped(problem: Problem, width: int) -> list[Content]:
    """The path gets one row at most, so that the cause is in sight. `!` has all of it."""
    short = Problem(
        _tail(problem.file, width - 2 - len(f":{problem.line or ''}:")),
        problem.message,
        problem.line,
    )
    first, *rest = line(str(short), look.BAD).wrap(width - 2)
    return [marked(look.ERROR, first), *(text("  ", row) for row in rest)]


def _tail(path: str, room: int) -> str:
    return path if len(path) <= room else "…" + path[-max(room - 1, 1) :]
