"""How a turn reads: in its few lines, and in full."""

from __future__ import annotations

import time
from collections.abc import Iterator

from textual.content import Content

from plateau_bridge.sessions.cost import dollars
from plateau_bridge.sessions.turns import FAIL, OK, SeenCheck, Turn, last_runs
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.screens.receipts.drawing import call_subject, verb_of
from plateau_tui.screens.receipts.turns_view import Repeats
from plateau_tui.widgets.text import dotted, heading, joined, line, lines, marked, spread, text

_ROW_CHARS = 400


def head_row(turn: Turn, cost: float | None, is_unfolded: bool, width: int) -> Content:
    when = (time.strftime("%H:%M", time.localtime(turn.time)), look.MUTED)
    tone = look.STRONG if turn.text and not turn.rewound else look.MUTED
    asked = line(turn.text[:_ROW_CHARS] or "before any request", tone)
    mark = look.Mark("▾", look.REQUEST.tone) if is_unfolded else look.REQUEST
    note = "rewound" if turn.rewound else dollars(cost)
    return spread(marked(mark, when, " ", asked), text((note, look.MUTED)), width)


def reply_row(turn: Turn) -> Content:
    """Without the Markdown that would crowd one line."""
    rows = (row.lstrip("#> ") for row in turn.reply[:_ROW_CHARS].split("\n") if row.strip("- "))
    return text(("  ↳ ", look.FAINT), line(" ".join(rows).replace("**", "").replace("`", "")))


def facts_row(turn: Turn, cost: float | None, width: int) -> Content:
    """What matters least goes first when the line is short."""
    stops, runs = len(turn.refused_stops), [check.outcome for check in last_runs(turn.checks)]
    marks = [
        (f"{mark.glyph}{runs.count(outcome)}", mark.tone)
        for outcome, mark in ((OK, look.PASS), (FAIL, look.FAIL))
        if outcome in runs
    ]
    edited = turn.edited_since_check and any(edit.is_code for edit in turn.edits)
    is_unchecked = turn.unbacked_claim or (edited and turn.ended_on_reply)
    checks = joined(" ", marks)
    # Beside a mark, "unchecked" would read as its contradiction.
    warning = "edited since" if marks and turn.edited_since_check else "unchecked"
    facts = [
        text((counted(len(turn.files), "file") if turn.edits else "", look.INFO)),
        text(("checks ", look.MUTED), checks) if checks else checks,
        text((warning if is_unchecked else "", look.WARN)),
        text((counted(stops, "refused stop") if stops else "", look.WARN)),
        text((counted(len(turn.commits), "commit") if turn.commits else "", look.ACCENT)),
        text((counted(turn.calls, "call") if turn.calls else "", look.MUTED)),
    ]
    refused = text((f"{stops} refused" if stops else "", look.WARN))
    choices = (facts, facts[:-1], [facts[0], checks, facts[2], refused, facts[4]])
    rows = [text("  ", dotted(*each)) for each in choices]
    price = text((dollars(cost), look.MUTED))
    fitting = (row for row in rows if row.cell_length + price.cell_length < width)
    row = next(fitting, None)
    return spread(row, price, width) if row else rows[-1]


def calls_row(calls: Repeats, width: int) -> Content:
    call = calls.last
    times = (f"×{calls.count}" if calls.count > 1 else "", look.MUTED)
    notes = joined(" ", [note for note in (times, ("failed" * call.failed, look.BAD)) if note[0]])
    lead = text("  ", marked(look.FAIL if call.failed else look.CALL, verb_of(call), " "))
    room = width - lead.cell_length - notes.cell_length - 1
    return spread(text(lead, call_subject(call, room)), notes, width)


def check_mark(check: SeenCheck) -> tuple[look.Mark, str]:
    """A pass that code has changed since never looks green."""
    if check.outcome == FAIL:
        return look.FAIL, "failed"
    if check.outcome != OK:
        return look.UNRUN, "no result"
    return look.STALE if check.edited_since else look.PASS, "passed"


def claim_warning(claim: str) -> Content:
    words = f"It said “{claim}” with no passing check after its last edit."
    return marked(look.ALERT, (words, look.WARN))


def turn_text(turn: Turn, cost: float | None) -> Content:
    return lines(_turn_lines(turn, cost))


def _turn_lines(turn: Turn, cost: float | None) -> Iterator[Content]:
    when = time.strftime("%b %d %H:%M", time.localtime(turn.time))
    estimate = f"{dollars(cost)}, an estimate at list prices" if cost is not None else ""
    about = (when, "rewound" * turn.rewound, counted(turn.calls, "call"), estimate)
    yield marked(look.REQUEST, dotted(*((each, look.MUTED) for each in about)))
    if turn.unbacked_claim:
        yield claim_warning(turn.unbacked_claim)
    if turn.edits:
        yield text(heading("Files "), " ", line(", ".join(turn.files)))
    for check in last_runs(turn.checks):
        mark, word = check_mark(check)
        yield marked(mark, (word, mark.tone), " ", line(check.command))
    for commit in turn.commits:
        yield text(heading("Commit"), " ", dotted((commit.hash, look.MUTED), commit.subject))
    for reason in turn.refused_stops:
        yield text(heading("Refused stop"), " ", line(reason))
    for title, words in (("Asked", turn.text), ("The agent said", turn.reply)):
        if words:
            yield text("\n", heading(title), "\n", words)
