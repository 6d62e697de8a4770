"""Every recent session on the machine, first those that need a person."""

from __future__ import annotations

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Region
from textual.widgets import Static

from plateau_bridge.board.listing import ListedSession
from plateau_bridge.board.survey import RECENT_DAYS
from plateau_bridge.hosts.reading import transcript_homes
from plateau_tui import look
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.board import drawing
from plateau_tui.screens.board.actions import go_to_pane, open_in
from plateau_tui.screens.board.drawing import BoardRow, RowKind
from plateau_tui.screens.board.view import BoardSection, BoardView
from plateau_tui.widgets.lists import CursorList
from plateau_tui.widgets.page import ListPage, details_down, details_up, if_possible, on_page
from plateau_tui.widgets.text import error_line, text

_POLL_SECONDS = 2.0


class BoardList(CursorList):
    """Its cursor rests only on sessions. Until it is moved, it stays on the most pressing."""

    always_lit = True
    rows: Sequence[BoardRow] = ()
    now = 0.0
    _host_cells = 0
    _was_moved = False

    @property
    def selected(self) -> ListedSession | None:
        return self.rows[self.cursor].session if self.rows else None

    @property
    def in_sight(self) -> frozenset[str]:
        top, height = self.scroll_offset.y, self.app.size.height
        return frozenset(row.session.id for row in self.rows[top : top + height])

    def show(self, sessions: Sequence[ListedSession], *, follow: bool) -> None:
        kept, before = self.selected if follow or self._was_moved else None, self.cursor
        self.rows = list(drawing.board_rows(sessions))
        self._host_cells = max((len(session.host) for session in sessions), default=0)
        places = (at for at, row in enumerate(self.rows) if row.kind is RowKind.SESSION)
        first = next(places, 0)
        self.cursor = next(
            (at for at in places if kept and self.rows[at].session.id == kept.id), first
        )
        self.set_count(len(self.rows))
        if self.cursor != before:
            self.call_after_refresh(self._reveal_cursor)

    def render_row(self, index: int, width: int) -> Content:
        return drawing.draw_row(self.rows[index], width, self.now, self._host_cells)

    def move_to(self, index: int) -> None:
        """On to the next session in the direction of the move, or else back to the last."""
        index = max(min(index, self.count - 1), 0)
        down, up = range(index, self.count), range(index, -1, -1)
        order = (*down, *up) if index > self.cursor else (*up, *down)
        at = (
            next((at for at in order if self.rows[at].kind is RowKind.SESSION), 0)
            if self.rows
            else 0
        )
        self._was_moved = True
        super().move_to(at)
        self._reveal_cursor()

    def _reveal_cursor(self) -> None:
        """With the headings above it, and the question below."""
        if self.size.height > 4:
            around = Region(0, max(self.cursor - 2, 0), 1, 4)
            self.scroll_to_region(around, animate=False, force=True, immediate=True, x_axis=False)
        else:
            super()._reveal_cursor()


class BoardPage(ListPage):
    DEFAULT_CSS = """
    BoardPage > .nothing { height: 1fr; content-align: center middle; color: $muted; }
    """
    AUTO_FOCUS = "BoardList"
    place = "board"

    def __init__(self) -> None:
        super().__init__("Board")
        self._board = self._list = BoardList()  # type: ignore[assignment]
        self._nothing = Static(classes="nothing", markup=False)
        self._nothing.display = False
        self._details.styles.height, self._details.styles.max_height = "25vh", 10
        self._view = BoardView()

    def compose_body(self) -> ComposeResult:
        yield from (self._filter, self._board, self._nothing, self._details)

    def on_mount(self) -> None:
        self.cockpit.feed.follow(self, BoardSection, self._show)
        self.call_after_refresh(self._poll)
        self.set_interval(_POLL_SECONDS, self._poll)

    @property
    def can_go_back(self) -> bool:
        return self.app.screen_stack[0] is not self

    @property
    def possible(self) -> set[str]:
        return {"open"} if self._board.selected else set()

    def action_back(self) -> None:
        if self.can_go_back:
            self.dismiss()

    def text_to_copy(self) -> str:
        return self._board.selected.id if self._board.selected else ""

    def _poll(self) -> None:
        self.cockpit.feed.ask(BoardSection, self._board.in_sight)
        if self.cockpit.clock() - self._board.now > 60:
            self._draw()  # for the ages

    def _show(self, loaded: Loaded[BoardView]) -> None:
        was_reading = bool(self._view.unread) or not self._view.sessions
        self._view = loaded.view or BoardView(problems=loaded.problems)
        self._draw(follow=not was_reading)

    def _draw(self, follow: bool = True) -> None:
        view, board = self._view, self._board
        sessions: Sequence[ListedSession] = view.sessions
        if self._filter.value:
            sessions = [each for each in sessions if self._passes_filter(_searched(each))]
        before, board.now = board.in_sight, self.cockpit.clock()
        board.show(sessions, follow=follow)
        self.set_crumbs("Board", *filter(None, [drawing.tally(view.sessions, view.unread)]))
        is_empty = not (view.sessions or view.unread)
        self._nothing.display = is_empty
        board.styles.height = 0 if is_empty else "1fr"
        if is_empty:
            words = f"No session of the last {RECENT_DAYS} days was found in {transcript_homes()}."
            self._nothing.update(text(words, "\nStart an agent anywhere, and it appears here."))
        self._show_details()
        self.refresh_chrome()
        if board.in_sight != before:
            self._poll()

    def _show_details(self) -> None:
        session, problems = self._board.selected, self._view.problems
        pairs = list(drawing.details(session, self.cockpit.clock())) if session else []
        pairs += [("not read", error_line(problem)) for problem in problems[:3]]
        self._details.display = bool(pairs)
        title = drawing.title_of(session).stylize(look.STRONG) if session else text()
        self._details.border_title = title
        self._details.show_pairs(pairs)

    def on_cursor_list_moved(self) -> None:
        self.call_after_refresh(self._poll)

    def on_cursor_list_opened(self) -> None:
        self.cockpit.perform(on_page(BoardPage.open_selected))

    async def open_selected(self) -> None:
        if session := self._board.selected:
            await open_in(self.cockpit, session.checkout, session.id)

    async def go_to_selected(self) -> None:
        if session := self._board.selected:
            await go_to_pane(self.cockpit, session)


def _searched(session: ListedSession) -> str:
    checkout = session.checkout
    words = (session.title, checkout.name, checkout.branch, session.host, session.activity.state)
    return " ".join((*words, session.id, session.waiting_for))


def show_board(app: Cockpit) -> None:
    app.open(BoardPage())


_PLACE, _HAS_ONE = BoardPage.place, if_possible("open")
ACTIONS = [
    Action(
        "board-open",
        "enter",
        "open",
        "Open the session's cockpit",
        on_page(BoardPage.open_selected),
        _PLACE,
        90,
        _HAS_ONE,
    ),
    Action(
        "board-agent",
        "@",
        "its pane",
        "Go to the session's tmux pane",
        on_page(BoardPage.go_to_selected),
        _PLACE,
        85,
        _HAS_ONE,
    ),
    Action(
        "board-filter",
        "/",
        "filter",
        "Filter by title, project, branch, host or state",
        on_page(BoardPage.start_filter),
        _PLACE,
        80,
    ),
    Action("board-down", "J", "scroll", "Scroll the details down", details_down, _PLACE),
    Action("board-up", "K", "scroll up", "Scroll the details up", details_up, _PLACE),
]
