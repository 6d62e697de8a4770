"""The report in plain words. Only an experiment lets it say that something helped."""

from __future__ import annotations

from collections.abc import Iterator

from plateau_bridge.lab.passage import BAD, GOOD, UNKNOWN, PassageLine, ReportPassage, number
from plateau_bridge.lab.report import PER_CALLS, LabReport, Totals
from plateau_bridge.lab.stats import HIGHER, LOWER, NOT_ENOUGH, UNCLEAR, UNITS_FOR_DIFFERENCE
from plateau_core.text import compact_number, counted

QUESTION = "Is this doing anything for me?"
_CHARS_PER_TOKEN = 4


def answer(report: LabReport) -> ReportPassage:
    totals = report.totals
    aside = counted(totals.sessions, "session") if totals.sessions else ""
    if report.team_sessions:
        aside += f", {report.team_sessions:,} of them teammates'"
    return ReportPassage(QUESTION, tuple(_lines(report)), aside)


def _lines(report: LabReport) -> Iterator[PassageLine]:
    totals = report.totals
    if not totals.sessions:
        yield PassageLine("", "Not enough data: there are no sessions here yet.", tone=UNKNOWN)
        yield PassageLine("", "Work with an agent in this project, or run `plateau import FILE`.")
    elif not totals.hooked_sessions:
        yield PassageLine("", "Not yet: no session here has run with the hooks.", tone=UNKNOWN)
        yield from _at_stake(totals)
        yield PassageLine(
            "", "`plateau init` installs the hooks; these sessions are your baseline."
        )
    else:
        yield from _index(report)
        yield from _gatekeeper(totals)
        yield from _use(totals)


def _at_stake(totals: Totals) -> Iterator[PassageLine]:
    if not totals.compactions:
        yield PassageLine(
            "", "None has compacted, so the index would have had nothing to give back."
        )
        return
    after = f"After {counted(totals.compactions, 'compaction')}, your agent"
    if not totals.rederivations:
        yield PassageLine(
            "", f"{after} read no file again, so the index had no re-reading to save."
        )
        return
    yield PassageLine(
        "",
        f"{after} went back"
        f" {counted(totals.rederivations, 'time')} to files that it had already read."
        " The index aims to cut that; `plateau replay` shows what it would have given back.",
    )


def _index(report: LabReport) -> Iterator[PassageLine]:
    holdout = report.holdout
    if holdout.verdict == NOT_ENOUGH:
        yield PassageLine("", "Not enough data to say whether the index helps.", tone=UNKNOWN)
        yield PassageLine("", _what_would_tell(report))
        return
    headline, tone = {
        LOWER: ("Yes: with the index, your agent re-reads less after a compaction.", GOOD),
        HIGHER: ("No: with the index, your agent re-reads more after a compaction.", BAD),
        UNCLEAR: ("The index has made no clear difference to re-reading so far.", UNKNOWN),
    }[holdout.verdict]
    given, withheld = (number(arm.value or 0) for arm in (holdout.treated, holdout.control))
    yield PassageLine("", headline, tone=tone)
    yield PassageLine(
        "",
        f"{given} re-reads in {PER_CALLS} calls with it and {withheld} without,"
        f" over {counted(holdout.difference.n, 'compaction')} assigned by chance.",
    )


def _what_would_tell(report: LabReport) -> str:
    if not report.totals.compactions:
        return "It acts at a compaction, and no session has had one."
    if not 0 < report.experiments.holdout_rate < 1:
        return "To find out, set lab.holdout_rate = 0.5: half of compactions then go without it."
    return (
        f"The holdout has {counted(report.holdout.treated.n, 'compaction')} with it and"
        f" {report.holdout.control.n} without, and needs {UNITS_FOR_DIFFERENCE} of each."
    )


def _gatekeeper(totals: Totals) -> Iterator[PassageLine]:
    if totals.stops_refused:
        yield PassageLine(
            "",
            f"The gatekeeper refused {counted(totals.stops_refused, 'early stop')} in"
            f" {counted(totals.sessions_refused, 'session')};"
            f" {totals.sessions_turned} went on to pass every gate.",
            tone=GOOD if totals.sessions_turned else "",
        )
    elif totals.stops_done:
        yield PassageLine(
            "", f"The gatekeeper confirmed {counted(totals.stops_done, 'finished task')}."
        )


def _use(totals: Totals) -> Iterator[PassageLine]:
    if totals.injections:
        size = compact_number(totals.injection_chars / totals.injections / _CHARS_PER_TOKEN)
        times = counted(totals.injections, "time")
        yield PassageLine(
            "", f"The index was given {times}, at about {size} tokens of context each."
        )
    if totals.lookups:
        lookups = counted(totals.lookups, "lookup")
        yield PassageLine("", f"{totals.lookup_hits:,} of your agent's {lookups} found something.")
