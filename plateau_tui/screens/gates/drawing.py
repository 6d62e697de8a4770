"""A gate in words: its row in the list, and the detail that says why it is red or stale."""

from __future__ import annotations

from collections.abc import Iterator

from textual.content import Content

from plateau_core.clock import ago, duration
from plateau_core.plan.model import EXIT_ZERO, Row
from plateau_core.proof.model import Evidence
from plateau_core.redact import redact
from plateau_core.tasks.model import GateState, GateStatus
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.screens.gates.view import Running
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, heading, line, lines, marked, output_lines, text

GATE_MARKS = {
    GateState.PASS: look.PASS,
    GateState.FAIL: look.FAIL,
    GateState.STALE: look.STALE,
    GateState.RUNNING: look.RUNNING,
    GateState.UNRUN: look.UNRUN,
}
_MOST_FILES = 30
_EVIDENCE_NOTES = {Evidence.SHOWN: "red→green", Evidence.KEPT: "was green"}
_EVIDENCE = {
    Evidence.SHOWN: "Shown: it fails without the work.",
    Evidence.KEPT: "Kept: it passes either way.",
}
_FLAKY = "Flaky: it failed on these files too."


def gate_row(gate: GateStatus, running: Running | None, now: float) -> ListRow:
    mark = look.RUNNING if running else look.ALERT if gate.removed else GATE_MARKS[gate.state]
    word = _state_word(gate)
    if running:
        note = f"running {duration(running.seconds)}"
    elif gate.removed:
        note = "removed"
    elif gate.state is GateState.STALE and gate.stale_files:
        note = f"stale: {counted(len(gate.stale_files), 'file')}"
    elif gate.evidence in _EVIDENCE_NOTES and not gate.flaky:
        note = _EVIDENCE_NOTES[gate.evidence]
    elif gate.state is GateState.PASS and gate.result:
        note = f"{word}, {ago(gate.result.finished_at, now)}"
    else:
        note = gate.detail
    name = marked(mark, line(gate.row.id, look.STRONG), " ", line(gate.row.action))
    tone = _pass_tone(gate) if mark is look.PASS else mark.tone
    # A long title takes the room, and leaves one word for the state.
    brief = None if running or gate.removed else line(word, tone)
    return ListRow(gate.row.id, name, line(note, tone), brief)


def _state_word(gate: GateStatus) -> str:
    if gate.flaky:
        return "flaky"
    if gate.evidence in _EVIDENCE_NOTES:
        return _EVIDENCE_NOTES[gate.evidence]
    return "not run" if gate.state is GateState.UNRUN else gate.state.value


def _pass_tone(gate: GateStatus) -> str:
    return look.WARN if gate.flaky else look.GOOD if gate.evidence is Evidence.SHOWN else look.MUTED


def step_row(step: Row) -> ListRow:
    mark, word = (look.TICKED_STEP, "ticked") if step.ticked else (look.OPEN_STEP, "open")
    name = marked(mark, line(step.id, look.STRONG), " ", line(step.action))
    return ListRow(step.id, name, line(word, look.MUTED))


def step_detail(step: Row) -> Content:
    said = "Ticked, which is a claim: no gate checks it." if step.ticked else "Open until ticked."
    parts = [line(f"{step.id} {step.action}", look.STRONG), text((f"A step. {said}", look.MUTED))]
    if step.deliverable.strip("-"):
        parts.append(text(("delivers  ", look.MUTED), line(step.deliverable)))
    return lines(parts)


def command_line(command: str) -> Content:
    return text(("$ ", look.FAINT), (command, look.SECOND))


def brief_detail(gate: GateStatus, running: Running | None, now: float, rows: int) -> Content:
    """The most telling `rows` lines, for the room that the list leaves."""
    head = [command_line(gate.row.command)]
    if gate.state is GateState.STALE and gate.stale_files and not running:
        return lines([*head, *_stale_files(gate, rows - 1)])
    if not running and gate.state is GateState.FAIL and (failures := _failures(gate)):
        return lines([*head, *failures])
    head += [] if running else _evidence(gate)
    output = [row for row in _output(gate, running) if row.plain.strip()]
    if not running and (not output or rows > len(output) + len(head)):
        head.append(_verdict(gate, now))
    room = rows - len(head)
    return lines([*head, *(row.stylize(look.MUTED) for row in output[-room:] if room > 0)])


def full_detail(gate: GateStatus, running: Running | None, now: float) -> Content:
    row = gate.row
    parts = [line(f"{row.id} {row.action}", look.STRONG), command_line(row.command)]
    parts.append(marked(look.RUNNING, ("running", look.INFO)) if running else _verdict(gate, now))
    parts += [] if running else _evidence(gate)
    if row.expect != EXIT_ZERO:
        parts.append(text(("expects   ", look.MUTED), line(row.expect)))
    if row.deliverable.strip("-"):
        parts.append(text(("delivers  ", look.MUTED), line(row.deliverable)))
    if row.ticked and gate.state is not GateState.PASS:
        parts.append(marked(look.ALERT, "Its box is ticked, but a tick is only a claim."))
    if gate.state is GateState.STALE and gate.stale_files:
        parts += [text(), heading("Changed since it ran"), *_stale_files(gate, _MOST_FILES)]
    if not running and (failures := _failures(gate)):
        parts += [text(), heading("Failing tests"), *failures]
    if output := _output(gate, running):
        parts += [text(), heading("Output"), *output]
    return lines(parts)


def _verdict(gate: GateStatus, now: float) -> Content:
    mark, result = GATE_MARKS[gate.state], gate.result
    if result is None or gate.state in (GateState.UNRUN, GateState.RUNNING):
        return marked(mark, line(gate.detail, mark.tone))
    outcome = "passed" if result.passed else f"failed: {result.summary}"
    words = f"stale: it {outcome}" if gate.state is GateState.STALE else outcome
    timing = f"took {duration(result.seconds)}, {ago(result.finished_at, now)}"
    return marked(mark, dotted(line(words, mark.tone), (timing, look.MUTED)))


def _evidence(gate: GateStatus) -> list[Content]:
    flaky = [line(_FLAKY, look.WARN)] if gate.flaky else []
    words = _EVIDENCE.get(gate.evidence)
    return [*flaky, line(words, look.MUTED)] if words else flaky


def _failures(gate: GateStatus) -> list[Content]:
    return [marked(look.FAIL, line(each)) for each in gate.result.failures] if gate.result else []


def _stale_files(gate: GateStatus, most: int) -> Iterator[Content]:
    files = gate.stale_files
    shown = files if len(files) <= most else files[: max(most - 1, 1)]
    yield from (marked(look.STALE, line(file), (" changed", look.MUTED)) for file in shown)
    if rest := len(files) - len(shown):
        yield text((f"  and {counted(rest, 'more file')}", look.MUTED))


def _output(gate: GateStatus, running: Running | None) -> list[Content]:
    if running:
        return output_lines(redact(running.output))
    return output_lines(gate.result.output) if gate.result else []
