"""The Gates pane's rows for standing checks, and for what they last said of a session."""

from __future__ import annotations

import re
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.content import Content

from plateau_core.authority.arming import ALLOW_DONE, BLOCK
from plateau_core.checks.status import ChecksStatus, verdict_word
from plateau_core.tasks.model import GateState, GateStatus
from plateau_core.text import short_id
from plateau_tui import look
from plateau_tui.screens.gates.drawing import GATE_MARKS, brief_detail, full_detail
from plateau_tui.screens.gates.view import Running
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, line, marked, text

if TYPE_CHECKING:
    from plateau_core.checks.turns import CheckedTurn

    Standing = GateStatus | CheckedTurn

_KEY, _TITLE = "standing", "A standing check"
_PLACE = re.compile(r"^\S+:\d+ ")
_FAILING_COMMAND = re.compile(r"^`.*` fails \((.*)\)$")


def standing_rows(status: ChecksStatus) -> list[ListRow]:
    # A pass is no news, but that a failure holds nobody is.
    turns = (t for t in status.turns if t.verdict != ALLOW_DONE or status.count(GateState.FAIL))
    return [*map(_check_row, status.checks), *map(_turn_row, turns)]


def standing_at(status: ChecksStatus, row: ListRow | None) -> Standing | None:
    entries: dict[object, Standing] = {(_KEY, check.row.command): check for check in status.checks}
    entries |= {(_KEY, turn.session, ""): turn for turn in status.turns}
    return entries.get(row.key) if row else None


def standing_summary(status: ChecksStatus) -> Content:
    if not status.checks:
        return Content.empty()
    tone = look.GOOD if status.all_pass else look.BAD if status.count(GateState.FAIL) else ""
    if status.all_pass and any(turn.findings for turn in status.turns):
        tone = look.WARN
    return text((f"{status.count(GateState.PASS)}/{len(status.checks)} standing", tone))


def check_detail(check: GateStatus, now: float, rows: int) -> Content:
    """In full if `rows` is 0."""
    running = None
    if check.running_since is not None:
        running = Running((), time.monotonic() - (now - check.running_since), check.running_output)
    if not rows:
        return full_detail(replace(check, row=replace(check.row, id=_TITLE)), running, now)
    if check.result:  # A test's place would push its name out of the pane.
        names = tuple(_PLACE.sub("", failure) for failure in check.result.failures)
        check = replace(check, result=replace(check.result, failures=names))
    return brief_detail(check, running, now, rows)


def turn_detail(turn: CheckedTurn) -> Content:
    return dotted(line(f"session {short_id(turn.session)}", look.MUTED), line(turn.reason))


def _check_row(check: GateStatus) -> ListRow:
    mark = GATE_MARKS[check.state]
    word = text(("not run" if check.state is GateState.UNRUN else check.state.value, mark.tone))
    name = marked(mark, line(check.row.command, look.STRONG))
    return ListRow((_KEY, check.row.command), name, dotted(("standing", look.MUTED), word), word)


def _turn_row(turn: CheckedTurn) -> ListRow:
    tone = {BLOCK: look.INFO, ALLOW_DONE: look.MUTED}.get(turn.verdict, look.WARN)
    # The command is on the row above, and would leave no room for the cause.
    cause = _FAILING_COMMAND.sub(r"\1", turn.reason)
    words = text("  ", (verdict_word(turn.verdict), tone), " ", line(cause, look.MUTED))
    return ListRow((_KEY, turn.session, ""), words)
