"""The board's rows and a session's details, as text."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from textual.content import Content

from plateau_bridge.board.activity import ENDED, IDLE, STATES, WAITING, WORKING
from plateau_bridge.board.digest import STALE
from plateau_bridge.board.listing import (
    EARLIER,
    LIVE,
    NEEDS_YOU,
    ChecksSummary,
    ListedSession,
    TaskSummary,
)
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.model.hook_events import ANSWER
from plateau_bridge.sessions.cost import dollars
from plateau_bridge.sessions.turns import FAIL, OK, UNKNOWN
from plateau_core.clock import ago, duration
from plateau_core.text import compact_number, counted, short_id
from plateau_tui import look
from plateau_tui.widgets.reader import Pairs
from plateau_tui.widgets.text import dotted, fit, joined, line, lines, marked, spread, text

_STATES = {WAITING: look.ALERT, WORKING: look.RUNNING, IDLE: look.ASSERTED, ENDED: look.UNRUN}
_CHECKS = {
    OK: (look.PASS, "pass"),
    FAIL: (look.FAIL, "fail"),
    STALE: (look.STALE, "stale"),
    UNKNOWN: (look.UNRUN, "ran"),
}
# The worst first.
_MEASURED = {
    "running": look.RUNNING,
    "fail": look.FAIL,
    "stale": look.STALE,
    "unrun": look.UNRUN,
    "pass": look.PASS,
}
_TIERS = {NEEDS_YOU: ("Needs you", look.WARN), LIVE: ("Live", look.INFO), EARLIER: ("Ended", "")}
_TASK_TONES = {"DONE": look.GOOD, "EXECUTE": look.INFO, "BLOCKED": look.BAD, "STALLED": look.BAD}
_COLUMNS = {"ctx": 4, "cost": 7, "checks ": 7, "age": 3}
_STATE_CELLS = 11
_ROOMY = 110  # columns, from which a row also shows the last words
_NARROW = 60  # and below which it shows no figures


class RowKind(Enum):
    TIER = auto()
    CHECKOUT = auto()
    SESSION = auto()
    QUESTION = auto()


@dataclass(frozen=True)
class BoardRow:
    kind: RowKind
    session: ListedSession  # for a heading, the first one under it


def board_rows(sessions: Iterable[ListedSession]) -> Iterator[BoardRow]:
    tier, root = None, None
    for session in sessions:
        if session.tier != tier:
            tier, root = session.tier, None
            yield BoardRow(RowKind.TIER, session)
        if session.checkout.root != root:
            root = session.checkout.root
            yield BoardRow(RowKind.CHECKOUT, session)
        yield BoardRow(RowKind.SESSION, session)
        if tier == NEEDS_YOU:
            yield BoardRow(RowKind.QUESTION, session)


def draw_row(row: BoardRow, width: int, now: float, host_cells: int) -> Content:
    session = row.session
    if row.kind is RowKind.TIER:
        return _tier_heading(session.tier, width, host_cells)
    if row.kind is RowKind.CHECKOUT:
        return spread(
            _checkout(session), dotted(_task(session.task), _standing(session.standing)), width
        )
    if row.kind is RowKind.QUESTION:
        return text(" " * (1 + _STATE_CELLS), _wait(session))
    figures = _figures(session, now, host_cells) if width >= _NARROW else text()
    room = width - 1 - _STATE_CELLS - figures.cell_length
    return text(" ", fit(_state(session), _STATE_CELLS), _summary(session, room, width), figures)


def tally(sessions: Sequence[ListedSession], unread: int) -> Content:
    counts = Counter(session.activity.state for session in sessions)
    projects = len({session.checkout.repository for session in sessions})
    return dotted(
        *((f"{counts[state]:,} {state}", _STATES[state].tone) for state in STATES if counts[state]),
        (counted(projects, "project") if projects else "", look.MUTED),
        (f"reading {unread:,} more" if unread else "", look.MUTED),
    )


def details(session: ListedSession, now: float) -> Pairs:
    activity, task = session.activity, session.task
    checks = (_check(outcome, " ", line(command)) for command, outcome in session.checks)
    place = session.checkout.root.replace(os.path.expanduser("~") + os.sep, "~" + os.sep, 1)
    pairs = [
        ("waits for", _wait(session) if session.waiting_for else text()),
        ("running", line(activity.subject if activity.state == WORKING else "")),
        ("task", dotted(_task(task), line(task.reason)) if task else text()),
        ("standing", lines(_standing_lines(session.standing)) if session.standing else text()),
        ("said", line(session.last_words)),
        (
            "session",
            dotted(
                line(place),
                host_named(session.host).title,
                line(short_id(session.id)),
                ago(session.updated, now),
            ).stylize(look.MUTED),
        ),
        ("checks", lines(checks)),
    ]
    return [(label, value) for label, value in pairs if value]


def title_of(session: ListedSession) -> Content:
    tone = look.MUTED if session.activity.state == ENDED else ""
    return line(session.title, tone) if session.title else text(("no prompt yet", look.FAINT))


def _tier_heading(tier: int, width: int, host_cells: int) -> Content:
    words, tone = _TIERS[tier]
    names = _cells(host_cells, text("host"), *map(text, _COLUMNS)) if width >= _NARROW else text()
    rule = "─" * max(width - len(words) - 1 - names.cell_length, 0)
    return text((words, f"bold {tone}"), " ", (rule, look.FAINT), names.stylize(look.FAINT))


def _checkout(session: ListedSession) -> Content:
    checkout = session.checkout
    names = (line(name, f"bold {look.SECOND}") for name in (checkout.project, checkout.worktree))
    note = "folder not found" if checkout.is_gone else checkout.branch
    return text(joined((" › ", look.FAINT), filter(None, names)), "  ", line(note, look.MUTED))


def _task(task: TaskSummary | None) -> Content:
    if task is None:
        return text()
    proof = f", {task.proof}" if task.label == "DONE" else ""
    label = (task.label + proof, _TASK_TONES.get(task.label, look.WARN))
    return text(label, (f"  {task.passing}/{task.gates} gates", look.MUTED))


def _standing(summary: ChecksSummary | None) -> Content:
    if summary is None:
        return text()
    ends = {end for _, end in summary.outcomes}
    worst = next(end for end in _MEASURED if end in ends)
    return text(("standing ", look.MUTED), _measured(worst))


def _standing_lines(summary: ChecksSummary) -> Iterator[Content]:
    if summary.verdict:
        yield line(f"{summary.verdict}: {summary.reason}")
    yield from (text(_measured(end), " ", line(command)) for command, end in summary.outcomes)


def _measured(end: str) -> Content:
    return marked(_MEASURED[end], (end, _MEASURED[end].tone))


def _state(session: ListedSession) -> Content:
    activity = session.activity
    mark = look.ALERT if session.is_halted else _STATES[activity.state]
    return marked(mark, (activity.state + "?" * activity.is_guess, mark.tone))


def _summary(session: ListedSession, room: int, width: int) -> Content:
    if width < _ROOMY:
        return fit(title_of(session), room)
    is_working = session.activity.state == WORKING
    latest = (is_working and session.activity.subject) or session.last_words
    half = room // 2
    return text(fit(title_of(session), half - 2), "  ", fit(line(latest, look.MUTED), room - half))


def _wait(session: ListedSession) -> Content:
    activity = session.activity
    is_call = activity.state == WAITING and activity.awaits != ANSWER and activity.subject
    label = "no result, may need permission: " if activity.is_guess else "allow? "
    return text((label if is_call else "", look.MUTED), line(session.waiting_for, look.WARN))


def _check(outcome: str, *more: str | Content) -> Content:
    mark, word = _CHECKS.get(outcome, _CHECKS[UNKNOWN])
    return marked(mark, (word, mark.tone), *more)


def _checks_cell(session: ListedSession) -> Content:
    if session.standing and session.standing.verdict == "held":
        return marked(look.FAIL, ("held", look.BAD))
    return _check(session.check_outcome) if session.checks else text()


def _figures(session: ListedSession, now: float, host_cells: int) -> Content:
    age = now - session.updated
    return _cells(
        host_cells,
        text((session.host, look.MUTED)),
        text(compact_number(session.context) if session.context else ""),
        text(dollars(session.cost)),
        fit(_checks_cell(session), _COLUMNS["checks "]),
        text(("now" if age < 60 else duration(age), look.MUTED)),
    )


def _cells(host_cells: int, host: Content, *figures: Content) -> Content:
    padded = (
        text(" " * (1 + cells - figure.cell_length), figure)
        for cells, figure in zip(_COLUMNS.values(), figures, strict=True)
    )
    return text(" ", fit(host, host_cells), *padded)
