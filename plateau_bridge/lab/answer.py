"""The report in plain words. Only an experiment lets it say that something helped."""

from __future__ import annotations

from collections.abc import Iterator

from plateau_bridge.lab.passage import BAD, GOOD, UNKNOWN, Line, Passage, number
from plateau_bridge.lab.report import PER_CALLS, Report, Totals
from plateau_bridge.lab.stats import HIGHER, LOWER, NOT_ENOUGH, UNCLEAR, UNITS_FOR_DIFFERENCE
from plateau_core.text import compact_number, counted

QUESTION = "Is this doing anything for me?"
_CHARS_PER_TOKEN = 4


def answer(report: Report) -> Passage:
    totals = report.totals
    aside = counted(totals.sessions, "session") if totals.sessions else ""
    if report.team_sessions:
        aside += f", {report.team_sessions:,} of them teammates'"
    return Passage(QUESTION, tuple(_lines(report)), aside)


def _lines(report: Report) -> Iterator[Line]:
    totals = report.totals
    if not totals.sessions:
        yield Line("", "Not enough data: there are no sessions here yet.", tone=UNKNOWN)
        yield Line("", "Work with Claude Code in this project, or run `plateau import FILE`.")
    elif not totals.hooked_sessions:
        yield Line("", "Not yet: no session here has run with the hooks.", tone=UNKNOWN)
        yield from _at_stake(totals)
        yield Line("", "`plateau init` installs the hooks; these sessions are your baseline.")
    else:
        yield from _index(report)
        yield from _gatekeeper(totals)
        yield from _use(totals)


def _at_stake(totals: Totals) -> Iterator[Line]:
    if not totals.compactions:
        yield Line("", "None has compacted, so the index would have had nothing to give back.")
        return
    after = f"After {counted(totals.compactions, 'compaction')}, your agent"
    if not totals.rederivations:
        yield Line("", f"{after} read no file again, so the index had no re-reading to save.")
        return
    yield Line(
        "",
        f"{after} went back"
        f" {counted(totals.rederivations, 'time')} to files that it had already read."
        " The index aims to cut that; `plateau replay` shows what it would have given back.",
    )


def _index(report: Report) -> Iterator[Line]:
    holdout = report.holdout
    if holdout.verdict == NOT_ENOUGH:
        yield Line("", "Not enough data to say whether the index helps.", tone=UNKNOWN)
        yield Line("", _what_would_tell(report))
        return
    headline, tone = {
        LOWER: ("Yes: with the index, your agent re-reads less after a compaction.", GOOD),
        HIGHER: ("No: with the index, your agent re-reads more after a compaction.", BAD),
        UNCLEAR: ("The index has made no clear difference to re-reading so far.", UNKNOWN),
    }[holdout.verdict]
    given, withheld = (number(arm.value or 0) for arm in (holdout.treated, holdout.control))
    yield Line("", headline, tone=tone)
    yield Line(
        "",
        f"{given} re-reads in {PER_CALLS} calls with it and {withheld} without,"
        f" over {counted(holdout.difference.n, 'compaction')} assigned by chance.",
    )


def _what_would_tell(report: Report) -> str:
    if not report.totals.compactions:
        return "It acts at a compaction, and no session has had one."
    if not 0 < report.experiments.holdout_rate < 1:
        return "To find out, set lab.holdout_rate = 0.5: half of compactions then go without it."
    return (
        f"The holdout has {counted(report.holdout.treated.n, 'compaction')} with it and"
        f" {report.holdout.control.n} without, and needs {UNITS_FOR_DIFFERENCE} of each."
    )


def _gatekeeper(totals: Totals) -> Iterator[Line]:
    if totals.stops_refused:
        yield Line(
            "",
            f"The gatekeeper refused {counted(totals.stops_refused, 'early stop')} in"
            f" {counted(totals.sessions_refused, 'session')};"
            f" {totals.sessions_turned} went on to pass every gate.",
            tone=GOOD if totals.sessions_turned else "",
        )
    elif totals.stops_done:
        yield Line("", f"The gatekeeper confirmed {counted(totals.stops_done, 'finished task')}.")


def _use(totals: Totals) -> Iterator[Line]:
    if totals.injections:
        size = compact_number(totals.injection_chars / totals.injections / _CHARS_PER_TOKEN)
        times = counted(totals.injections, "time")
        yield Line("", f"The index was given {times}, at about {size} tokens of context each.")
    if totals.lookups:
        lookups = counted(totals.lookups, "lookup")
        yield Line("", f"{totals.lookup_hits:,} of your agent's {lookups} found something.")
