"""The Gates pane with no plan: the checks that the session ran. We saw them, and measured none."""

from __future__ import annotations

import re

from textual.content import Content

from plateau_bridge.sessions.turns import FAIL, SeenCheck
from plateau_core.clock import ago
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.screens.receipts.turn_drawing import check_mark, claim_warning
from plateau_tui.screens.receipts.turns_view import TurnsView
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, line, lines, marked, text

_MOST_CHECKS = 100
_MOST_FILES = 20
_PACKAGE = re.compile(r" --(?:filter|workspace|prefix|cwd|dir)[ =](\S+)(?= [a-z])")
_CLAIM = "claim"
_KINDS = {"types": "type check"}


def seen_rows(view: TurnsView, now: float) -> list[ListRow]:
    rows = [_row(check, now) for check in view.checks[:_MOST_CHECKS]]
    if claim := view.unbacked_claim:
        first = marked(look.ALERT, (f"said “{claim}”, but no check", look.WARN))
        second = text(("  passed after its last edit", look.WARN))
        rows[:0] = [ListRow((_CLAIM, 0), first), ListRow((_CLAIM, 1), second)]
    return rows


def _row(check: SeenCheck, now: float) -> ListRow:
    mark, word = check_mark(check)
    command, place = check.command, check.folder
    if package := _PACKAGE.search(command):  # or it would push the script's name out of the row
        command, place = command.replace(package[0], "", 1), package[1].rpartition("/")[2]
    left = marked(mark, line(command), " " * bool(place), line(place, look.MUTED))
    result = text((word, mark.tone))
    if not check.edited_since:
        right = dotted(result, (ago(check.time, now), look.MUTED))
        return ListRow((check.command, check.folder), left, right, result)
    edited = ("edited since", look.WARN)
    brief = text(edited) if mark is look.STALE else dotted(result, ("edited", look.WARN))
    return ListRow((check.command, check.folder), left, dotted(result, edited), brief)


def seen_summary(view: TurnsView) -> Content:
    failed = sum(check.outcome == FAIL and not check.edited_since for check in view.checks)
    # At 80 columns the title has no room for both in full.
    caveat = "not measured" if failed else "seen, not measured"
    return dotted((f"{failed} fail" * bool(failed), look.BAD), (caveat, look.MUTED))


def check_at(view: TurnsView, row: ListRow | None) -> SeenCheck | None:
    return next((c for c in view.checks if row and row.key == (c.command, c.folder)), None)


def seen_detail(view: TurnsView, row: ListRow | None, now: float) -> Content:
    if (check := check_at(view, row)) is None:
        return claim_warning(view.unbacked_claim)
    mark, word = check_mark(check)
    about = (_KINDS.get(check.kind, check.kind), f"r{check.receipt}", ago(check.time, now))
    files = check.edited_since
    edited = f"{counted(len(files), 'file')} edited since: {', '.join(files[:_MOST_FILES])}"
    parts = [
        dotted((word, mark.tone), *((each, look.MUTED) for each in about)),
        dotted(line(check.command, look.STRONG), line(check.folder and f"in {check.folder}")),
        line(check.detail),
        line(edited, look.WARN) if files else text(("No code was edited since.", look.MUTED)),
        text(("The agent ran it. Plateau saw its output, and did not measure it.", look.MUTED)),
    ]
    return lines(filter(None, parts))
