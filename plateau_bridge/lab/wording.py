"""The report's figures as passages, each with its sample size and interval."""

from __future__ import annotations

from collections.abc import Iterator

from plateau_bridge.lab.passage import (
    GOOD,
    UNKNOWN,
    PassageLine,
    ReportPassage,
    contrast_lines,
    estimate_line,
    percent,
)
from plateau_bridge.lab.report import PER_CALLS, Grades, Group, LabReport
from plateau_bridge.lab.rule import KEEP, PROMOTE, RETIRE, Judgement
from plateau_bridge.lab.spending import CAP_KEY
from plateau_bridge.lab.stats import UNITS_FOR_INTERVAL
from plateau_bridge.ledger.row import AGE_LIMITS, GRADES
from plateau_core.settings.load import CANARY_FILE
from plateau_core.text import compact_number, counted

LEGEND = (
    "A re-derivation is a file read again after a compaction. Ranges are 95% intervals, from"
    f" {UNITS_FOR_INTERVAL} sessions up. Groups did different work, so only an experiment shows"
    " an effect."
)
_YOUNG, _OLD = map(compact_number, AGE_LIMITS)
_AGES = (f"under {_YOUNG} old", f"{_YOUNG} to {_OLD} old", f"over {_OLD} old")
_CROSSED = ("no compaction", "1 compaction", "2 or more")
_UNHOOKED = {"none": "without hooks", "original": "under the original Plateau"}
_VERDICTS = {
    PROMOTE: "promote: it meets every condition",
    KEEP: "keep: leave it running",
    RETIRE: f"retire: it has had its chance, so delete {CANARY_FILE}",
}


def group_passages(report: LabReport) -> list[ReportPassage]:
    return [_group(group) for group in report.groups]


def experiment_passages(report: LabReport) -> list[ReportPassage]:
    return [_holdout(report), _canary(report), _probes(report)]


def judgement_lines(judgement: Judgement) -> Iterator[PassageLine]:
    tone = GOOD if judgement.verdict == PROMOTE else ""
    yield PassageLine("verdict", _VERDICTS[judgement.verdict], tone=tone)
    if judgement.caution:
        yield PassageLine("caution", judgement.caution, tone=UNKNOWN)
    for condition in judgement.conditions:
        yield PassageLine(condition.name, condition.detail, tone=GOOD if condition.met else UNKNOWN)
    yield from contrast_lines("recall", judgement.recall, percent)
    yield from contrast_lines("re-reads a turn", judgement.rederivations)
    yield from contrast_lines("tokens a turn", judgement.tokens)


def _group(group: Group) -> ReportPassage:
    totals = group.totals
    settings = _UNHOOKED.get(group.bridge_version, f"bridge {group.bridge_version}")
    work = [counted(totals.turns, "turn"), counted(totals.subagents, "subagent")]
    if totals.tokens:
        work.append(f"{compact_number(totals.tokens)} tokens")
    else:  # no transcript was read, which is not the same as none spent
        work = [*work, "tokens unknown"] if totals.turns else ["unknown without a transcript"]
    summaries = f"({compact_number(totals.compaction_tokens)} tokens to summarise)"
    lines = [
        PassageLine("work", ", ".join(work)),
        estimate_line("tokens", group.tokens_per_turn, "a turn"),
        PassageLine(
            "compactions", f"{totals.compactions:,}", summaries * bool(totals.compaction_tokens)
        ),
    ]
    if totals.compactions:
        lines += [
            estimate_line("", group.compactions_per_turn, "a turn"),
            estimate_line("re-derivations", group.rederivations_per_compaction, "a compaction"),
            estimate_line("", group.rederivations_per_turn, "a turn"),
        ]
    if totals.hooked_sessions:
        stops = f"{totals.stops_done:,} done, {totals.stops_refused:,} refused"
        lines += [
            PassageLine("injections", f"{totals.injections:,} given, {totals.withheld:,} withheld"),
            PassageLine(
                "lookups", f"{totals.lookups:,}, of which {totals.lookup_hits:,} found something"
            ),
            PassageLine("gated stops", f"{stops}, {totals.stops_unfinished:,} let go unfinished"),
        ]
    lines.append(
        PassageLine("test runs", f"{totals.tests_passed:,} ok, {totals.tests_failed:,} failed")
    )
    return ReportPassage(
        f"{group.model}, {settings}", tuple(lines), counted(totals.sessions, "session")
    )


def _holdout(report: LabReport) -> ReportPassage:
    share, holdout = report.experiments.holdout_rate, report.holdout
    state = f"on: {share:.0%} of compactions get no index" if share else "off"
    if not share and not holdout.difference.n:
        hint = "Set lab.holdout_rate to withhold the index at random, and see what it changes."
        return ReportPassage("Holdout", (PassageLine("", "", hint),), state)
    unit = f"re-reads in {PER_CALLS} calls"
    lines = (
        estimate_line("with the index", holdout.treated, unit),
        estimate_line("without", holdout.control, unit),
        estimate_line("difference", holdout.difference),
    )
    return ReportPassage("Holdout", lines, state)


def _canary(report: LabReport) -> ReportPassage:
    if (judgement := report.canary) is None:
        hint = f"Put other settings in {CANARY_FILE} to try them on a share of sessions."
        return ReportPassage("Canary", (PassageLine("", "", hint),), "off")
    share = report.experiments.canary_share
    state = f"on: {share:.0%} of sessions try" if share else "off: no session tries"
    aside = f"{state} version {judgement.canary} against {judgement.incumbent}"
    return ReportPassage("Canary", tuple(judgement_lines(judgement)), aside)


def _probes(report: LabReport) -> ReportPassage:
    setup = report.experiments
    spent = f"${setup.probe_spent_usd:.2f} of ${setup.probe_budget_usd:.2f} spent"
    lines = []
    if setup.probes and setup.probe_trouble:
        lines.append(PassageLine("held up", setup.probe_trouble, tone=UNKNOWN))
    if any(grades.count for grades in report.probes_by_age):
        counts = (f"{sum(vars(g)[name] for g in report.probes_by_age):,} {name}" for name in GRADES)
        lines.append(PassageLine("answers", ", ".join(counts)))
        lines += map(_grades, _AGES + _CROSSED, report.probes_by_age + report.probes_by_compactions)
        lines += contrast_lines("index or none", report.probes_by_index, percent)
    elif setup.probes:
        lines.append(PassageLine("", "", "None has been answered yet."))
    else:
        hint = (
            "Set lab.shadow_probes to ask a copy of the session what it recalls."
            f" It costs money: at most ${setup.probe_budget_usd:.2f}, by {CAP_KEY}."
        )
        lines.append(PassageLine("", "", hint))
    return ReportPassage("Shadow probes", tuple(lines), f"on: {spent}" if setup.probes else "off")


def _grades(label: str, grades: Grades) -> PassageLine:
    counts = f"of {grades.count:,} recalled"
    return estimate_line(label, grades.recall, counts, percent)
