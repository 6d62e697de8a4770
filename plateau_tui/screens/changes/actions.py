"""What the keys of the Changes screen do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from plateau_bridge.review.spans import APPROVAL, REVISION, SESSION, TURN, Span
from plateau_bridge.sessions.registry import live_sessions
from plateau_core.changes import comments
from plateau_core.changes.marks import READ, set_read
from plateau_core.changes.patch import FileDiff
from plateau_core.clock import ago
from plateau_core.errors import PlateauError
from plateau_core.root import is_inside
from plateau_core.text import counted, short_id
from plateau_tui import look
from plateau_tui.runtime.clipboard import copy
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.runtime.editor import edit_file
from plateau_tui.screens.changes import drawing
from plateau_tui.screens.changes.diff_list import DiffRow
from plateau_tui.screens.changes.screen import ChangesPage
from plateau_tui.screens.changes.view import Starts, starts_for
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.page import details_down, details_up, if_possible, on_page
from plateau_tui.widgets.text import dotted, line, marked, text

_CONTEXTS = (3, 10, 1_000_000)


def _selected(app: Cockpit) -> tuple[ChangesPage, FileDiff]:
    page = ChangesPage.of(app)
    if page.file is None:
        raise PlateauError("no file has changed")
    return page, page.file


async def toggle_read(app: Cockpit) -> None:
    page, file = _selected(app)
    marks, here = page.view.marks if page.view else (), page.files.cursor
    is_read = marks[here] != READ
    others = [*range(here + 1, len(marks)), *range(here)]
    if is_read:
        page.go_to_file(next((index for index in others if marks[index] != READ), here))
    await app.change(set_read, app.root, [file], is_read)


async def write_comment(app: Cockpit) -> None:
    page, file = _selected(app)
    app.presence()  # It reaches the agent as the person's own words.
    code = page.diff.line if page.diff.has_focus else None
    number = code and (code.new or code.old)
    turns = page.view.changes.turns.get(file.path, ()) if page.view else ()
    authors = [*(turn.session for turn in reversed(turns)), app.scope.session or ""]
    session = await app.blocking(_listening, app.root, authors)
    note = f"session {short_id(session)} gets it with its next prompt or refused stop"
    field = Field(
        "text",
        "Comment",
        note=note if session else "no session with hooks is live, so it will be copied",
        required=True,
        check=comments.comment_fault,
    )
    intro = line(code.text[:300], look.MUTED) if code else None
    title = f"{file.path}:{number}" if number else file.path
    if answer := await app.ask(Form(title, [field], intro=intro, verb="comment")):
        words = answer["text"]
        comment = await app.change(comments.add_comment, app.root, session, file.path, code, words)
        if not session:
            page.copied.append(comment)
            await _copy(app, page.copied)


def _listening(root: Path, sessions: Sequence[str]) -> str:
    """The first of them that is live, or whose `/clear` successor is."""
    live = live_sessions(root)
    heirs = {each.predecessor: each.id for each in live} | {each.id: each.id for each in live}
    return next((heirs[session] for session in sessions if session and session in heirs), "")


async def copy_comments(app: Cockpit) -> None:
    every = await app.blocking(comments.read_comments, app.root)
    if not (waiting := [each for each in every if each.state == comments.WAITING]):
        raise PlateauError("no comment is waiting", fix="press c on a line")
    await _copy(app, waiting)
    await app.change(comments.mark_copied, app.root, waiting)


async def _copy(app: Cockpit, copied: Sequence[comments.LineComment]) -> None:
    how = await copy(app, comments.comments_text(copied))
    app.tell(f"{counted(len(copied), 'comment')}, for you to paste. {how}")


async def withdraw_comment(app: Cockpit) -> None:
    page, _ = _selected(app)
    rows, here = page.diff.rows, page.diff.row
    beside = [here, *(row for row in rows if here and row.place == here.place)]
    found = (row.remark.comment for row in beside if row and row.remark and row.remark.comment)
    if not (comment := next((each for each in found if each.state == comments.WAITING), None)):
        raise PlateauError("no comment waits on this line")
    await app.change(comments.withdraw_comment, app.root, comment)


def step_file(step: int, app: Cockpit) -> None:
    page = ChangesPage.of(app)
    page.go_to_file(page.files.cursor + step)


def step_hunk(step: int, app: Cockpit) -> None:
    def is_header(row: DiffRow) -> bool:
        return row.place[0] >= 0 and row.place[1] < 0

    ChangesPage.of(app).jump(step, is_header, lambda file: file.hunks)


def next_remark(app: Cockpit) -> None:
    page = ChangesPage.of(app)
    view = page.view

    def is_first_row(row: DiffRow) -> bool:
        return bool(
            row.remark
            and row.remark.mark in (look.ALERT, drawing.OPINION, drawing.COMMENT)
            and not row.start
        )

    def has_any(file: FileDiff) -> object:
        return view and (
            view.changes.findings_in(file)
            or view.changes.opinions_in(file)
            or drawing.comments_on(view, file)
        )

    if not page.jump(1, is_first_row, has_any):
        app.tell("These files have no finding and no comment.")


async def search(app: Cockpit) -> None:
    page, _ = _selected(app)
    if answer := await app.ask(Form("Find in the diff", [Field("words", "Text")], verb="find")):
        page.diff.searched = answer["words"]
        page.diff.redraw()
        if answer["words"]:
            step_match(1, app)


def step_match(step: int, app: Cockpit) -> None:
    page = ChangesPage.of(app)
    if not (words := page.diff.searched.lower()):
        raise PlateauError("nothing is being looked for", fix="press /")

    def is_match(row: DiffRow) -> bool:
        code = None if row.start or row.remark else page.diff.line_of(row)
        return code is not None and words in code.text.lower()

    def has_match(file: FileDiff) -> bool:
        return any(words in code.text.lower() for hunk in file.hunks for code in hunk.lines)

    if not page.jump(step, is_match, has_match):
        app.tell("No line of the diff holds that.", severity="warning")


def widen(app: Cockpit) -> None:
    page = ChangesPage.of(app)
    if not isinstance(page.asked, Span):
        raise PlateauError("a diff that was kept has no more lines to show")
    wider = next((each for each in _CONTEXTS if each > page.asked.context), _CONTEXTS[0])
    page.ask_for(replace(page.asked, context=wider))


async def edit_here(app: Cockpit) -> None:
    page, file = _selected(app)
    path, hunk, code = app.root / file.path, page.diff.hunk, page.diff.line
    if not await app.blocking(lambda: path.is_file() and is_inside(app.root, path)):
        raise PlateauError("is not a file of the project", file=file.path)
    near = [code, *(hunk or file.hunks[0]).lines] if file.hunks else []
    await edit_file(app, path, next((each.new for each in near if each and each.new), None))


async def choose_start(app: Cockpit) -> None:
    page = ChangesPage.of(app)
    rows = list(_start_rows(await app.blocking(starts_for, app.scope), app))
    chosen = await app.ask(Picker("Show the changes", rows, selected=page.asked, verb="show"))
    if chosen == Span(REVISION):
        field = Field("name", "Revision", note="a branch, tag or commit, or A..B", required=True)
        answer = await app.ask(Form("Show the changes since", [field], verb="show"))
        chosen = answer and Span(REVISION, answer["name"])
    if chosen:
        page.ask_for(chosen)


def _start_rows(starts: Starts, app: Cockpit) -> Iterator[ListRow]:
    if starts.is_approved:
        yield ListRow(Span(APPROVAL), text("since the approval"))
    if app.scope.session:
        yield ListRow(Span(SESSION), text("since the session began"))
    yield ListRow(Span(REVISION, "HEAD"), text("since the last commit"))
    if starts.fork:
        yield ListRow(
            Span(REVISION, starts.fork[:12]), line(f"since this branch left {starts.branch}")
        )
    yield ListRow(Span(REVISION), text("since another revision…"))
    for turn in starts.turns:
        left = marked(look.REQUEST, (f"in turn {turn.number} ", look.SECOND), line(turn.text[:200]))
        facts = counted(len(turn.files), "file"), ago(turn.time, app.clock())
        yield ListRow(
            Span(TURN, str(turn.request)), left, dotted(*((f, look.MUTED) for f in facts))
        )


def _key(
    name: str,
    key: str,
    label: str,
    does: str,
    run: Callable[[Cockpit], Any],
    footer: int = 0,
    when: str = "file",
) -> Action:
    return Action(
        f"changes-{name}", key, label, does, run, ChangesPage.place, footer, if_possible(when)
    )


ACTIONS = [
    _key(
        "read",
        "enter",
        "read",
        "Read the file's diff",
        on_page(ChangesPage.start_reading),
        95,
        "enter",
    ),
    _key(
        "mark",
        "space",
        "mark read",
        "Mark the file as read and go on, or unmark it",
        toggle_read,
        94,
    ),
    _key("comment", "c", "comment", "Comment on the line, for the session", write_comment, 90),
    _key("hunk", "]", "hunk", "Go to the next hunk", partial(step_hunk, 1), 85),
    _key("hunk-back", "[", "hunk before", "Go to the hunk before", partial(step_hunk, -1)),
    _key(
        "next",
        "right",
        "file",
        "Go to the next file",
        partial(step_file, 1),
        84,
        "line",
    ),
    _key(
        "back",
        "left",
        "file before",
        "Go to the file before",
        partial(step_file, -1),
    ),
    _key("remark", "f", "finding", "Go to the next finding or comment", next_remark, 86, "finding"),
    _key(
        "since",
        "s",
        "since",
        "Choose the approval, the session, a turn or a revision",
        choose_start,
        88,
        "since",
    ),
    _key("find", "/", "find", "Find text in the diff", search, 40),
    _key("match", "n", "next", "Go to the next match", partial(step_match, 1)),
    _key("match-back", "N", "match before", "Go to the match before", partial(step_match, -1)),
    _key(
        "widen", "+", "context", "Show more lines around each hunk, then the whole file", widen, 30
    ),
    _key("edit", "e", "edit", "Edit the line in $EDITOR", edit_here, 35),
    _key(
        "withdraw",
        "x",
        "withdraw",
        "Withdraw the line's waiting comment",
        withdraw_comment,
        0,
        "waiting",
    ),
    _key(
        "copy",
        "Y",
        "copy comments",
        "Copy the waiting comments, in place of sending them",
        copy_comments,
        60,
        "waiting",
    ),
    _key("down", "J", "scroll", "Scroll the diff down", details_down),
    _key("up", "K", "scroll up", "Scroll the diff up", details_up),
    _key(
        "evidence",
        "E",
        "evidence",
        "Show the evidence",
        lambda app: app.perform("evidence"),
        45,
        "since",
    ),
    _key(
        "close", "C", "close task", "Close the task", lambda app: app.perform("close"), 92, "close"
    ),
]
