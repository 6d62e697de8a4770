"""The Changes screen: the files, and the diff of the one that is selected."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.widgets import Static

from plateau_bridge.review.spans import RECEIPT, TURN, Span
from plateau_core.changes.comments import WAITING, LineComment
from plateau_core.changes.marks import READ
from plateau_core.changes.patch import FileDiff, patch_text
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.runtime.feed import Loaded
from plateau_tui.screens.changes import drawing
from plateau_tui.screens.changes.diff_list import DiffList, DiffRow
from plateau_tui.screens.changes.syntax import colours_of
from plateau_tui.screens.changes.view import ChangesSection, ChangesView, KeptDiff
from plateau_tui.widgets.lists import RowList
from plateau_tui.widgets.page import WIDE_COLUMNS, DetailPage
from plateau_tui.widgets.text import dotted, error_line, key_hint, line, lines, problem_lines, text

_LIST_SHARE = 0.36  # of a wide terminal


def show_changes(app: Cockpit) -> None:
    if isinstance(app.page, ChangesPage):
        app.page.ask_for(Span())
    else:
        app.open(ChangesPage(Span()))


def show_turn(app: Cockpit, request: int) -> None:
    app.open(ChangesPage(Span(TURN, str(request))))


def show_receipt(app: Cockpit, receipt_and_file: tuple[int, str]) -> None:
    receipt, file = receipt_and_file
    app.open(ChangesPage(Span(RECEIPT, str(receipt)), file))


def show_kept(app: Cockpit, patch_and_title: tuple[Path, str]) -> None:
    app.open(ChangesPage(KeptDiff(*patch_and_title)))


class ChangesPage(DetailPage):
    DEFAULT_CSS = """
    ChangesPage .banner { height: auto; padding: 0 1; }
    ChangesPage .nothing { padding: 0 2; content-align: center middle; }
    ChangesPage.-wide .both { layout: horizontal; }
    """
    AUTO_FOCUS = ""
    place = "changes"

    def __init__(self, asked: Span | KeptDiff, file: str = "") -> None:
        super().__init__("Changes")
        self.asked, self._first_file = asked, file
        self.copied: list[LineComment] = []  # written here while no session was live
        self.view: ChangesView | None = None
        self.files = RowList(classes="frame")
        self.files.always_lit = True
        self._details = self.diff = DiffList()
        self._both = Container(classes="both")
        self._both.display = False
        self._banner = Static(classes="banner", markup=False)
        self._banner.display = False
        self._nothing = Static("Comparing…", classes="frame nothing", markup=False)
        self._is_reading = self._is_colouring = False
        self._coloured: FileDiff | None = None

    def compose_body(self) -> ComposeResult:
        yield self._banner
        with self._both:
            yield self.files
            yield self.diff
        yield self._nothing

    def on_mount(self) -> None:
        self.cockpit.feed.ask(ChangesSection, self.asked)
        self.cockpit.feed.follow(self, ChangesSection, self._show)

    def ask_for(self, asked: Span) -> None:
        self.asked = asked
        self.cockpit.feed.ask(ChangesSection, asked)

    @property
    def file(self) -> FileDiff | None:
        return self.view.changes.files[self.files.cursor] if self.view and self.files.rows else None

    @property
    def possible(self) -> set[str]:
        view = self.view
        verbs = {
            "file": self.file,
            "enter": self.file and not self._is_reading,
            "line": self.file and self._is_reading,
            "since": isinstance(self.asked, Span),
            "waiting": view and any(comment.state == WAITING for comment in view.comments),
            "finding": view and (view.changes.findings or view.changes.review),
            "close": view and view.is_done,
        }
        return {verb for verb, applies in verbs.items() if applies}

    def _show(self, loaded: Loaded[ChangesView]) -> None:
        view = loaded.view
        if view is not None and view.asked != self.asked:
            return
        is_first, self.view = not self.files.rows, view
        self._list_files()
        has_files = self._both.display = bool(self.files.rows)
        self._nothing.display = not has_files
        if view is None or view.fault:
            fault = (
                error_line(view.fault) if view and view.fault else problem_lines(loaded.problems)
            )
            self._nothing.update(fault)
        elif not has_files:
            nothing = line(f"Nothing changed {view.changes.title}.", look.STRONG)
            hint = [key_hint("s", "compares with something else")] * ("since" in self.possible)
            self._nothing.update(lines([nothing, *hint]))
        self._show_summary()
        if is_first and has_files:
            self.files.select(self._first_file)
            self._read(bool(self._first_file))
        self._show_file()

    def _list_files(self) -> None:
        view, is_wide = self.view, self.app.size.width >= WIDE_COLUMNS
        width = self.files.styles.width = int(self.app.size.width * (_LIST_SHARE if is_wide else 1))
        count = len(view.marks) if view else 0
        self.files.show(
            [drawing.file_row(view, index, width - 2) for index in range(count) if view]
        )
        most = max(self.app.size.height // 4, 2)
        self.files.styles.height = "1fr" if is_wide else min(count, most) + 2
        # In a narrow terminal, the diff that is being read gets the whole screen.
        self.files.display = is_wide or not self._is_reading

    def _show_summary(self) -> None:
        banner = drawing.banner(self.view) if self.view else text()
        self._banner.update(banner)
        self._banner.display = bool(banner)
        if self.view:
            files, read = self.view.changes.files, self.view.marks.count(READ)
            self.set_crumbs(line(f"Changes {self.view.changes.title}"))
            size = drawing.size(sum(f.added for f in files), sum(f.removed for f in files))
            self.files.border_title = dotted(f"Files {len(files)}", size, f"{read} read")

    def _show_file(self) -> None:
        if self.view and (file := self.file):
            self.diff.show(file, list(drawing.remarks(self.view, file)))
            self.diff.border_title = drawing.file_title(self.view, self.files.cursor)
            if not self._is_colouring and file is not self._coloured:
                self._is_colouring = True
                self.cockpit.perform(self._colour)
        self.refresh_chrome()

    async def _colour(self, app: Cockpit) -> None:
        """One file at a time, so that a held key does not queue up every file that it passes."""
        try:
            while (file := self.file) and file is not self._coloured:
                self._coloured = file
                self.diff.colour(file, await app.blocking(colours_of, file))
        finally:
            self._is_colouring = False

    def _read(self, is_reading: bool) -> None:
        self._is_reading = is_reading
        self.files.display = not is_reading or self.app.size.width >= WIDE_COLUMNS
        self.set_focus(self.diff if is_reading else self.files)
        self.refresh_chrome()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self._is_reading != self.diff.has_focus:
            self._read(self.diff.has_focus)

    def on_cursor_list_moved(self) -> None:
        if self.file is not None and self.file.path != self.diff.file.path:
            self._show_file()

    def on_cursor_list_opened(self) -> None:
        self.start_reading()

    def on_resize(self) -> None:
        self._list_files()

    def action_back(self) -> None:
        if self._is_reading and len(self.files.rows) > 1:
            self._read(False)
        else:
            self.dismiss()

    def start_reading(self) -> None:
        if self.file and not self._is_reading:
            self._read(True)
            if self.diff.cursor == 0:
                self._to_first_change()

    def _to_first_change(self) -> None:
        lines_ = (self.diff.line_of(row) for row in self.diff.rows)
        changed = (index for index, each in enumerate(lines_) if each and each.sign != " ")
        self.diff.move_to(next(changed, 0))

    def go_to_file(self, index: int) -> None:
        self.files.move_to(index)
        self._show_file()

    def jump(
        self,
        step: int,
        is_wanted: Callable[[DiffRow], object],
        may_hold: Callable[[FileDiff], object],
    ) -> bool:
        """To the next such row, through the other files and round again."""
        if not (self.view and self.file):
            return False
        self._read(True)
        if self.diff.jump(step, is_wanted):
            return True
        files, start = self.view.changes.files, self.files.cursor
        for index in ((start + step * offset) % len(files) for offset in range(1, len(files) + 1)):
            if may_hold(files[index]):
                self.go_to_file(index)
                if self.diff.jump(step, is_wanted, anew=True):
                    return True
        return False

    def text_to_copy(self) -> str:
        """The hunk that is being read, or else the file's diff."""
        file, hunk = self.file, self.diff.hunk
        if file and hunk and self._is_reading:
            file = replace(file, hunks=(hunk,))
        return patch_text([file]) if file else ""
