"""Pane 4: how full the agent's context is, how fast it fills, and what filled it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from plateau_bridge.model.gauges import LimitUsage
from plateau_bridge.sessions.curve import Curve, Jump
from plateau_core.clock import duration
from plateau_core.metrics import Comparison, slope
from plateau_core.text import compact_number, counted
from plateau_tui import look
from plateau_tui.look import Series
from plateau_tui.screens.context.view import ContextSection, ContextView, Meter, urgency
from plateau_tui.screens.receipts.drawing import target_of
from plateau_tui.screens.receipts.pane import show_receipt
from plateau_tui.widgets.chart import Chart, Plot
from plateau_tui.widgets.lists import ListRow, RowList
from plateau_tui.widgets.pane import Pane, mount_once
from plateau_tui.widgets.text import dotted, line, lines, text

_LIMITS = {
    "setting": "your setting",
    "compaction": "last compaction",
    "window": "compaction",
    "host": "agent's setting",
}
_ROWS_A_JUMP = 5
_EMPTY = lines(
    [
        ("No context to plot yet.", look.STRONG),
        "Run an agent in this project: each reply adds a point.",
    ]
)


class _Figure(Vertical):
    """A plot with a line of words under it."""

    def __init__(self) -> None:
        self.plot, self.caption = Plot(), Static(markup=False)
        super().__init__(self.plot, self.caption)

    def show(self, chart: Chart, caption: Content) -> None:
        self.plot.chart = chart
        self.caption.update(caption, layout=False)


class ContextPane(Pane[ContextView]):
    number, title, place = 4, "Context", "context"
    section = ContextSection
    needs_a_session = True

    DEFAULT_CSS = """
    ContextPane Horizontal { height: 1fr; }
    ContextPane _Figure { width: 1fr; padding: 0 1; }
    ContextPane _Figure Static { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    ContextPane .verdict { height: auto; max-height: 2; padding: 0 1; }
    ContextPane .usage { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    ContextPane RowList { height: 1; scrollbar-size-vertical: 0; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.figures = (_Figure(), _Figure())
        self._plots = Horizontal(self.figures[0])
        self.jumps = RowList()
        self._verdict = Static(classes="verdict", markup=False)
        self._usage = Static(classes="usage", markup=False)

    def compose_body(self) -> ComposeResult:
        yield self._plots
        yield self.jumps

    @property
    def curve(self) -> Curve | None:
        """The session's curve, if that is what is plotted."""
        return self.view.curve if self.view and not self.view.shown else None

    def show(self, view: ContextView) -> None:
        if len(view.shown) == 2:
            mount_once(self.figures[1], after=self.figures[0])
            mount_once(self._verdict, after=self._plots)
        self.figures[1].display = self._verdict.display = len(view.shown) == 2
        self.tick()
        self._show_jumps()
        self.set_empty(None if view.curve or view.shown else _EMPTY)
        if view.shown:
            self._show_meters(view)
        elif view.curve:
            self._show_curve(view.curve)
        else:
            self.set_summary(Content.empty())

    def tick(self) -> None:
        spent = self.view.allowances if self.view and self.curve else ()
        self._usage.display = bool(spent)
        if spent:
            mount_once(self._usage, before=self.jumps)
            self._usage.update(_usage(spent, self.cockpit.clock()), layout=False)

    def _show_curve(self, curve: Curve) -> None:
        size = compact_number(curve.current) if curve.current else "just compacted"
        self.set_summary(dotted(size, _growth(curve.slope)))
        chart = Chart(
            (Series("context", curve.points),),
            marks=tuple(curve.compactions),
            limit=curve.limit.tokens if curve.limit else None,
            growth=curve.slope,
            cursor=self._marked_step(),
        )
        self.figures[0].show(chart, _forecast(curve))

    def _show_meters(self, view: ContextView) -> None:
        stub = text(("stub", look.WARN)) if any(m.stub for m in view.shown) else ""
        self.set_summary(dotted(stub, "two arms" if view.verdict else line(view.shown[0].name)))
        ceiling = max(Chart(meter.series).highest for meter in view.shown)
        for figure, meter in zip(self.figures, view.shown, strict=False):
            caption = _meter_caption(meter, named=len(view.shown) == 2)
            figure.show(Chart(meter.series, ceiling=ceiling), caption)
        self._verdict.update(_verdict(view))

    def _marked_step(self) -> int | None:
        if self.curve and self.jumps.selected and self.jumps.has_focus:
            return self.curve.largest[self.jumps.cursor].position
        return None

    def _mark_step(self) -> None:
        plot = self.figures[0].plot
        plot.chart = replace(plot.chart, cursor=self._marked_step())

    def _show_jumps(self) -> None:
        largest = self.curve.largest if self.curve else ()
        on_the_largest = self.jumps.cursor == 0
        self.jumps.show([_jump_row(jump, self.size.width) for jump in largest])
        if on_the_largest:
            self.jumps.move_to(0)
        room = max(self.size.height // _ROWS_A_JUMP, 1)
        self.jumps.styles.height = min(len(self.jumps.rows), room)

    def on_resize(self, event: events.Resize) -> None:
        self._show_jumps()

    def on_cursor_list_moved(self) -> None:
        self._mark_step()

    def on_descendant_focus(self) -> None:
        self._mark_step()

    def on_descendant_blur(self) -> None:
        self._mark_step()

    def on_plot_picked(self, message: Plot.Picked) -> None:
        if self.curve and (steps := [jump.position for jump in self.curve.largest]):
            self.jumps.select(min(steps, key=lambda step: abs(step - message.position)))

    def on_cursor_list_opened(self) -> None:
        self.open_receipt()

    def open_receipt(self) -> None:
        jump = self.curve.largest[self.jumps.cursor] if self.curve and self.jumps.rows else None
        if jump and jump.receipt:
            show_receipt(self.cockpit, jump.receipt.id)
        elif jump:
            self.cockpit.tell("No tool call made that step: a prompt or a reply did.")

    def text_to_copy(self) -> str:
        """The plotted numbers, a step a line."""
        columns = [s for f in self.figures if f.display for s in f.plot.chart.series]
        if not columns or self.has_class("-empty"):
            return ""
        rows = [["step", *(series.name for series in columns)]]
        for step in range(max(len(series.values) for series in columns)):
            cells = (f"{s.values[step]:.0f}" if step < len(s.values) else "" for s in columns)
            rows.append([str(step + 1), *cells])
        return "".join("\t".join(row) + "\n" for row in rows)


def _growth(tokens: float | None) -> Content:
    if not tokens:
        return Content.empty()
    return text((f"{'+' if tokens > 0 else ''}{compact_number(tokens)} a step", look.MUTED))


def _forecast(curve: Curve) -> Content:
    if curve.limit is None:
        return text(("no known limit", look.MUTED))
    limit = f"{compact_number(curve.limit.tokens)} ({_LIMITS[curve.limit.source]})"
    if (curve.current or 0) >= curve.limit.tokens:
        return text((f"at or past {limit}", look.BAD))
    if curve.steps_left is None:
        return text((f"limit {limit}", look.MUTED))
    return text((f"~{counted(curve.steps_left, 'step')} to {limit}", urgency(curve)))


def _usage(allowances: Sequence[LimitUsage], now: float) -> Content:
    """The fullest comes first, with the time until it starts again."""
    first, *rest = sorted(allowances, key=lambda allowance: -allowance.percent)
    resets = f", resets in {duration(first.resets_at - now)}" if first.resets_at else ""
    others = (line(f"{each.period} {each.percent}%", look.MUTED) for each in rest)
    return dotted(line(first.words + resets, look.WARN if first.is_near else look.MUTED), *others)


def _jump_row(jump: Jump, width: int) -> ListRow:
    added = (f"+{compact_number(jump.added)}".ljust(6), look.WARN)
    if jump.receipt is None:
        cause = text(("a prompt or a reply", look.MUTED))
    else:
        cause = text(
            (f"r{jump.receipt.id} ", look.MUTED), line(target_of(jump.receipt, width - 22))
        )
    return ListRow(
        jump.position, text(added, cause), text((f"step {jump.position + 1}", look.FAINT))
    )


def _meter_caption(meter: Meter, *, named: bool) -> Content:
    if not meter.series:
        return text(("no tokens recorded", look.MUTED))
    first = meter.series[0]
    name = line(meter.name.rpartition("/")[2] if named else first.name, look.STRONG)
    return dotted(name, _growth(slope(first.values)))


def _verdict(view: ContextView) -> Content:
    if not isinstance(view.verdict, Comparison):
        return text(("not scored", look.WARN))
    tone = look.GOOD if view.verdict.verdict == "WIN" else look.WARN
    return text((view.verdict.verdict, f"bold {tone}"), (f" {view.verdict.reason}", look.MUTED))
