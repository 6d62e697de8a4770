"""Runs as text: their rows, their summaries and their charts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate

from textual.content import Content

from plateau_core.agency.findings import AuditFinding
from plateau_core.agency.model import TIERS, RunState
from plateau_core.agency.rows import Point, PullRequest, Quarantined
from plateau_core.agency.runs import Run
from plateau_core.agency.siblings import Sibling
from plateau_core.clock import ago
from plateau_core.tasks.model import UNPROVEN
from plateau_core.tasks.model import State as TaskState
from plateau_core.text import clip, compact_number, counted
from plateau_tui import look
from plateau_tui.look import Series
from plateau_tui.screens.runs.view import ended_unproven
from plateau_tui.widgets.chart import Chart
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import (
    Part,
    dotted,
    error_line,
    fit,
    heading,
    joined,
    line,
    lines,
    marked,
    text,
)

RunItem = AuditFinding | PullRequest | Quarantined | Point

_MARKS = {
    RunState.RUNNING: look.RUNNING,
    RunState.WAITING: look.Mark("▸", look.WARN),
    RunState.PAUSED: look.STALE,
    RunState.STOPPED: look.STALE,
    RunState.STALLED: look.ALERT,
    RunState.BLOCKED: look.ALERT,
    RunState.FAILED: look.FAIL,
    RunState.DIED: look.FAIL,
    RunState.FINISHED: look.PASS,
    RunState.UNKNOWN: look.UNRUN,
}
_TASK_MARKS = {
    None: look.FAIL,
    TaskState.DONE: look.PASS,
    TaskState.VERIFY: look.STALE,
    TaskState.EXECUTE: look.RUNNING,
    TaskState.REVIEW: look.ALERT,
    TaskState.BLOCKED: look.ALERT,
    TaskState.STALLED: look.ALERT,
}
_OUTCOME_MARKS = {
    "gated": look.PASS,
    "found": look.DECISION,
    "needs_review": look.ALERT,
    "rejected": look.FAIL,
    "quarantined": look.FAIL,
}
_UNGATED = {"eval": "answered", "review": "reviewed"}  # no gate passes an answer or an opinion
_BAR = 8
_CARRY_NOTHING = ("eval", "review")  # from one step to the next


def _stub(run: Run) -> Part:
    return ("STUB ", f"bold {look.WARN}") if run.stub else ""


def _bar(done: int, total: int) -> Content:
    filled = min(_BAR * done // total, _BAR) if total else 0
    return text(("━" * filled, look.INFO), ("─" * (_BAR - filled), look.FAINT))


def _mark(run: Run) -> look.Mark:
    if run.kind == "review" and run.state is RunState.FINISHED:
        return look.ASSERTED  # an opinion never looks green
    return look.ALERT if ended_unproven(run) else _MARKS[run.state]


def run_row(run: Run, now: float, roomy: bool) -> ListRow:
    mark, word = _mark(run), UNPROVEN if ended_unproven(run) else run.state.value
    state, kind = fit(line(word, mark.tone), 9), fit(line(run.kind), 8)
    left = marked(mark, state, kind, _stub(run), line(run.id, look.MUTED))
    done = f"{run.covered}/{run.total}" if run.total else counted(len(run.points), "step")
    cost = "" if run.cost_usd is None else f"${run.cost_usd:,.2f}"
    right = text(f"{done:>8}", f"{cost:>8}")
    if roomy:
        bar = _bar(run.covered, run.total) if run.total else " " * _BAR
        right = text(bar, right, (f"{ago(run.updated, now):>10}", look.MUTED))
    return ListRow(run.key, left, right)


def summary(run: Run) -> Content:
    mark = _mark(run)
    state = marked(mark, _stub(run), (run.state.value, f"bold {mark.tone}"))
    parts = [dotted(state, line(clip(run.detail, 240))), _tally(run), _coverage(run), _carried(run)]
    if run.stub:
        parts.append(line("No model was called, so these findings mean nothing.", look.WARN))
    if run.spec is None:
        parts.append(
            line("Another program wrote this run, and nothing in it was checked.", look.MUTED)
        )
    for problem in run.problems[:2]:
        parts.append(error_line(problem.relative_to(run.folder)))
    return lines(filter(None, parts))


def _tally(run: Run) -> Content:
    spec = run.spec
    counts = {"finding": len(run.findings), "PR": sum(not pull.note for pull in run.pull_requests)}
    return dotted(
        counted(len(run.points), "step"),
        f"${run.cost_usd or 0:,.2f} of ${spec.budget.usd:,.2f}"
        if spec and not spec.command
        else "",
        line(spec.host if spec and not spec.stub else ""),
        *(counted(count, noun) for noun, count in counts.items() if count),
        (f"{len(run.quarantined)} quarantined", look.BAD) if run.quarantined else "",
        _refused(run.denied),
    )


def _refused(tools: Sequence[str]) -> Content:
    return line(f"refused: {', '.join(tools)}", look.WARN) if tools else text()


def _coverage(run: Run) -> Content:
    """Each tier is one unbreakable word, so a narrow screen wraps between tiers."""
    gap = "\N{NO-BREAK SPACE}"
    return joined(
        "  ",
        (
            text(
                line(tier.tier, look.MUTED),
                gap,
                _bar(tier.covered, tier.total),
                f"{gap}{tier.covered}/{tier.total}",
            )
            for tier in run.coverage
        ),
    )


def _carried(run: Run) -> Content:
    if run.ratio is None or run.arms or run.kind in _CARRY_NOTHING:
        return text()
    carried, shed = run.points[-1].signal_tokens, run.bypassed_tokens
    return dotted(
        f"{compact_number(carried)} tokens carried",
        f"{compact_number(shed)} bypassed",
        (f"1 : {run.ratio:,.0f}", look.STRONG),
    )


def chart(run: Run) -> Chart:
    if run.arms:
        names = ("full history", "signal")
        prompts = ([point.prompt_tokens for point in arm.points] for arm in run.arms)
        return Chart(tuple(map(Series, names, prompts, (look.WARN, look.INFO))))
    if run.kind in _CARRY_NOTHING:
        prompts_sent = [point.prompt_tokens for point in run.points]
        return Chart((Series("prompt tokens", prompts_sent, look.INFO),))
    carried = Series("carried signal", [point.signal_tokens for point in run.points], look.INFO)
    shed = list(accumulate(point.worker_tokens for point in run.points))
    bypassed = Series("worker tokens that bypassed it", shed, look.WARN)
    return Chart((carried, bypassed) if run.bypassed_tokens else (carried,))


def entries(run: Run) -> Iterator[tuple[ListRow, RunItem]]:
    """What a person came for first, then each step from the newest."""
    for index, finding in sorted(enumerate(run.findings), key=lambda pair: pair[1].tier):
        mark = look.ALERT if finding.label == "needs-review" else look.DECISION
        place = finding.evidence[0].location if finding.evidence else finding.item
        yield _row(("finding", index), mark, finding.label, finding.text, place), finding
    for index, pull in enumerate(run.pull_requests):
        mark, label = (look.STALE, "commit") if pull.note else (look.PASS, "PR")
        yield _row(("pr", index), mark, label, pull.branch, pull.note or pull.url), pull
    for index, held in enumerate(run.quarantined):
        yield _row(("held", index), look.FAIL, "quarantined", held.item, held.reason), held
    for index, point in reversed(list(enumerate(run.points))):
        mark = _OUTCOME_MARKS.get(point.outcome, look.UNRUN)
        note = dotted(line(_outcome(run, point)), _refused(point.denied)).plain
        label = f"{arm.id if (arm := arm_of(run, point)) else 'step'} {point.step}"
        yield _row(("step", index), mark, label, point.item, note), point


def _outcome(run: Run, point: Point) -> str:
    return _UNGATED.get(run.kind, "gated") if point.outcome == "gated" else point.outcome


def arm_of(run: Run, entry: RunItem) -> Run | None:
    """By identity, since both arms may hold an equal one."""
    owners = (arm for arm in run.arms for own in (*arm.points, *arm.quarantined) if own is entry)
    return next(owners, None)


def _row(key: tuple[str, int], mark: look.Mark, label: str, subject: str, note: str) -> ListRow:
    left = marked(mark, fit(line(label, look.MUTED), 13), line(subject))
    return ListRow(key, left, line(clip(note, 44), look.MUTED))


def entry_detail(run: Run, entry: RunItem) -> Content:
    match entry:
        case AuditFinding():
            return _finding_detail(entry)
        case PullRequest():
            parts = [
                heading(entry.branch),
                line(entry.url or entry.note),
                line(entry.item, look.MUTED),
            ]
        case Quarantined():
            parts = [heading(entry.item), line(entry.reason or "No reason was recorded.")]
        case Point():
            sizes = (
                f"prompt {entry.prompt_tokens:,} tokens",
                f"worker {entry.worker_tokens:,}",
                f"signal after it {entry.signal_tokens:,}",
            )
            outcome = dotted(*map(line, dict.fromkeys([_outcome(run, entry), entry.reason])))
            parts = [heading(f"Step {entry.step}: {entry.item}"), outcome, dotted(*sizes)]
            parts += [_refused(entry.denied)] if entry.denied else []
    return lines(parts)


def _finding_detail(finding: AuditFinding) -> Content:
    step = f"step {finding.step}" if finding.step else ""
    origin = dotted(line(finding.item), TIERS.get(finding.tier, ""), step).stylize_before(
        look.MUTED
    )
    parts: list[Part] = [line(finding.text, look.STRONG), origin]
    if finding.evidence:
        parts += ["", heading("Evidence")]
    for row in finding.evidence:
        parts += [line(row.location, look.INFO), text("  ", line(row.observed))]
    if finding.recommendation:
        parts += ["", heading("Recommendation"), line(finding.recommendation)]
    return lines(parts)


def sibling_row(sibling: Sibling) -> ListRow:
    in_doubt = sibling.label == UNPROVEN
    mark = look.ALERT if in_doubt else _TASK_MARKS.get(sibling.state, look.UNRUN)
    state = fit(line(sibling.label, mark.tone), 9)
    name = dotted(line(sibling.path.name), line(sibling.branch, look.MUTED))
    right = dotted(
        f"{sibling.passing}/{sibling.gates} gates" if sibling.gates else "",
        (counted(sibling.live_runs, "live run"), look.INFO) if sibling.live_runs else "",
        line(sibling.reason, look.MUTED) if in_doubt or not sibling.state else "",
    )
    return ListRow(sibling.path, marked(mark, state, name), right)
