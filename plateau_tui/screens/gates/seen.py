"""The Gates pane with no plan: the checks that the session ran. We saw them, and measured none."""

from __future__ import annotations

import re

from textual.content import Content

from plateau_bridge.model.checks import TEST
from plateau_bridge.sessions.turns import FAIL, SeenCheck
from plateau_core.checks.status import ChecksStatus
from plateau_core.clock import ago
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.screens.receipts.turn_drawing import check_mark
from plateau_tui.screens.receipts.turns_view import TurnsView
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, line, lines, marked, text

_MOST_CHECKS = 100
_MOST_FILES = 20
_PACKAGE = re.compile(r" --(?:filter|workspace|prefix|cwd|dir)[ =](\S+)(?= [a-z])")
_CLAIM = "claim"
_KINDS = {"types": "type check"}
_ADVICE = ("Ask it to run the tests, or press H", "to have them run whenever it stops.")


def seen_rows(view: TurnsView, standing: ChecksStatus, now: float) -> list[ListRow]:
    """Less what the standing checks say better: their own commands, and a claim that they back."""
    measured = {check.row.command for check in standing.checks}
    rows = [_row(c, now) for c in view.checks[:_MOST_CHECKS] if not _is_among(c, measured)]
    if (claim := view.unbacked_claim) and not (measured and standing.all_pass):
        first = marked(look.ALERT, (f"said “{claim}”, but no check", look.WARN))
        second = text(("  passed after its last edit", look.WARN))
        rows[:0] = [ListRow((_CLAIM, 0), first), ListRow((_CLAIM, 1), second)]
    return rows


def _is_among(check: SeenCheck, commands: set[str]) -> bool:
    may_be = any(command.endswith(check.command) for command in commands)  # saves parsing its line
    return may_be and check.as_run_from_the_root() in commands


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
    whose = "run by the agent" if view.checks else ""
    return dotted((f"{failed} fail" * bool(failed), look.BAD), (whose, look.MUTED))


def check_at(view: TurnsView, row: ListRow | None) -> SeenCheck | None:
    return next((c for c in view.checks if row and row.key == (c.command, c.folder)), None)


def command_at(view: TurnsView, row: ListRow | None) -> str:
    """On a claim, the tests that the session last ran."""
    check = check_at(view, row) or next((c for c in view.checks if c.kind == TEST), None)
    return check.as_run_from_the_root() if check else ""


def seen_detail(view: TurnsView, row: ListRow | None, now: float) -> Content:
    if (check := check_at(view, row)) is None:
        return lines((words, look.MUTED) for words in _ADVICE)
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
