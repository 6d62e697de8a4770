"""A line chart of values by step: axes with round ticks, a legend, marks, a limit, a forecast."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, pairwise

from textual import events
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget

from plateau_core.text import compact_number, one_line
from plateau_tui import look
from plateau_tui.look import Series
from plateau_tui.widgets.braille import ACROSS, Canvas, Cell, extremes

SERIES_STYLES = (look.INFO, look.WARN, look.GOOD, look.ACCENT)
_AXIS, _LABEL = look.FAINT, look.MUTED
_LIMIT, _MARK, _FORECAST = look.BAD, look.ACCENT, look.WARN
_CURSOR = "bold $foreground"
# A limit further above the data than this would flatten it; the legend names it instead.
_FARTHEST_LIMIT = 6
_ROWS_FOR_AXIS, _ROWS_FOR_LEGEND, _ROWS_FOR_TALL_AXIS = 5, 9, 12


@dataclass(frozen=True)
class Chart:
    """Positions count from 0; the axis shows them as steps from 1."""

    series: tuple[Series, ...] = ()
    marks: tuple[int, ...] = ()  # a compaction just before each of these positions
    limit: float | None = None
    growth: float | None = None  # a step, forecast from the end of the first series
    cursor: int | None = None  # a position in the first series
    ceiling: float = 0  # the least top of the scale, so that two charts can share one

    @property
    def steps(self) -> int:
        return max((len(series.values) for series in self.series), default=0)

    @property
    def highest(self) -> float:
        return max((max(series.values, default=0) for series in self.series), default=0)


def round_step(span: float, most: int) -> int:
    """The smallest of 1, 2, 5, 10, 20, 25, 50, ... that covers `span` in `most` steps."""
    candidates = (unit * 10**power for power in count() for unit in (1, 2, 2.5, 5))
    return next(int(step) for step in candidates if step % 1 == 0 and step * max(most, 1) >= span)


def draw_chart(chart: Chart, width: int, height: int) -> list[Content]:
    """At most `height` lines of at most `width` cells. The smaller, the less is labelled."""
    if not chart.steps or width < 12 or height < 2:
        return []
    with_legend = height >= (5 if len(chart.series) > 1 else _ROWS_FOR_LEGEND)
    axis_rows = (height - with_legend >= _ROWS_FOR_AXIS) + (height >= _ROWS_FOR_TALL_AXIS)
    drawing = _Drawing(chart, width, height - with_legend - axis_rows)
    lines = list(drawing.rows())
    if axis_rows:
        lines += drawing.step_axis(tall=axis_rows == 2)
    if with_legend:
        lines.append(drawing.legend(width))
    return lines


def position_at(chart: Chart, width: int, height: int, column: int) -> int:
    """The position drawn in a column, for the mouse."""
    return _Drawing(chart, width, max(height - 3, 2)).position_at(column)


class _Drawing:
    def __init__(self, chart: Chart, width: int, rows: int) -> None:
        self.chart = chart
        highest = max(chart.highest, chart.ceiling, 1)
        near = chart.limit is not None and chart.limit <= _FARTHEST_LIMIT * highest
        self.limit = chart.limit if near else None
        self.ahead = self._steps_ahead()
        self.last = max(chart.steps - 1 + self.ahead, 1)
        highest = max(highest, self.limit or self._forecast(self.ahead))
        self.tick = round_step(highest, max((rows - 1) // 2, 1))
        rounded = min(_up_to(highest, self.tick), _up_to(highest, round_step(highest, 10)))
        self.top = highest if highest == self.limit else rounded
        self.margin = max(3, *(len(compact_number(value)) for value in self._ticks())) + 1
        self.canvas = Canvas(width - self.margin - 1, rows)

    def rows(self) -> Iterator[Content]:
        self._paint()
        labels: dict[int, Cell] = {}
        for value in self._ticks():
            row, style = self._row(value), _LIMIT if value == self.limit else _LABEL
            crowded = value and value % self.tick == 0 and row - 1 in labels
            if row not in labels and not crowded:
                labels[row] = Cell(compact_number(value), style)
        for row in range(self.canvas.rows):
            label = labels.get(row, Cell(""))
            axis = Cell("┤" if row in labels else "│", _AXIS)
            margin = Cell(f"{label.character} ".rjust(self.margin), label.style)
            yield _joined([margin, axis, *self.canvas.cells(row)])

    def step_axis(self, *, tall: bool) -> list[Content]:
        """The labels go under the rule, or in it."""
        columns = self.canvas.columns
        every = round_step(self.last + 1, columns // (len(str(self.last)) + 6))
        rule, labels = ["─"] * columns, ""
        for step in sorted({1, *range(every, self.last + 2, every)}):
            column, text = self._x(step - 1) // ACROSS, f"{step:,}"
            start = min(max(column - len(text) // 2, 0), columns - len(text))
            if start > len(labels) or not labels:
                rule[column], labels = "┬", labels.ljust(start) + text
        if not tall:
            inline = labels.ljust(columns).replace(" ", "─")
            cells = [Cell(each, _AXIS if each == "─" else _LABEL) for each in inline]
            return [_joined([Cell(" " * self.margin + "└", _AXIS), *cells])]
        return [
            Content.styled(" " * self.margin + "└" + "".join(rule), _AXIS),
            Content.styled("step".ljust(self.margin + 1) + labels, _LABEL),
        ]

    def legend(self, width: int) -> Content:
        chart = self.chart
        keys = [("━", one_line(series.name), style) for series, style in self._styled_series()]
        if chart.limit is not None:
            name = f"limit {compact_number(chart.limit)}"
            keys.append(("╌" if self.limit else "↑", name, _LIMIT))
        if chart.marks:
            keys.append(("┊", "compaction", _MARK))
        if self.ahead:
            keys.append(("⠂⠂", "forecast", _FORECAST))
        parts = [Content.assemble((key, style), (f" {name}", _LABEL)) for key, name, style in keys]
        while len(parts) > len(chart.series) and Content("  ").join(parts).cell_length > width:
            parts.pop()
        line = Content("  ").join(parts)
        indent = max(min(self.margin + 1, width - line.cell_length), 0)
        return line.pad_left(indent).truncate(width, ellipsis=True)

    def position_at(self, column: int) -> int:
        share = (column - self.margin - 1) / max(self.canvas.columns - 1, 1)
        return min(max(round(share * self.last), 0), self.chart.steps - 1)

    def _paint(self) -> None:
        canvas, chart = self.canvas, self.chart
        if self.limit is not None:
            for column in range(canvas.columns):
                canvas.behind(column, self._row(self.limit), Cell("╌", _LIMIT))
        for column in {self._x(mark - 0.5) // ACROSS for mark in chart.marks}:
            for row in range(canvas.rows):
                canvas.behind(column, row, Cell("┊", _MARK))
        self._paint_forecast()
        for series, style in reversed(self._styled_series()):
            self._paint_series(series.values, style)
        values = chart.series[0].values
        if chart.cursor is not None and 0 <= chart.cursor < len(values):
            column = self._x(chart.cursor) // ACROSS
            canvas.above(column, self._row(values[chart.cursor]), Cell("●", _CURSOR))

    def _paint_series(self, values: Sequence[float], style: str) -> None:
        points, marks = extremes(values, self.canvas.width), set(self.chart.marks)
        for position, value in points:
            self.canvas.dot(self._x(position), self._y(value), style)
        for (start, low), (end, high) in pairwise(points):
            if end not in marks:
                self.canvas.line(
                    (self._x(start), self._y(low)), (self._x(end), self._y(high)), style
                )

    def _paint_forecast(self) -> None:
        start = self._x(self.chart.steps - 1)
        for x in range(start + 3, self.canvas.width if self.ahead else 0, 3):
            value = self._forecast((x - start) * self.last / (self.canvas.width - 1))
            if value <= (self.limit or self.top):
                self.canvas.dot(x, self._y(value), _FORECAST)

    def _steps_ahead(self) -> int:
        """Up to the limit, but never so far that the forecast crowds out what happened."""
        growth, values = self.chart.growth, self.chart.series[0].values
        if not growth or growth <= 0 or not values:
            return 0
        farthest = max(self.chart.steps // 2, 4)
        if self.limit is None:
            return farthest // 2
        return min(max(math.ceil((self.limit - values[-1]) / growth), 0), farthest)

    def _forecast(self, steps: float) -> float:
        return self.chart.series[0].values[-1] + steps * (self.chart.growth or 0) if steps else 0

    def _ticks(self) -> list[float]:
        """In order of their claim to a row."""
        between = range(self.tick, math.ceil(self.top), self.tick)
        return [*([self.limit] if self.limit else []), 0, self.top, *reversed(between)]

    def _styled_series(self) -> list[tuple[Series, str]]:
        return [
            (series, series.style or SERIES_STYLES[index % len(SERIES_STYLES)])
            for index, series in enumerate(self.chart.series)
        ]

    def _x(self, position: float) -> int:
        return round(position * (self.canvas.width - 1) / self.last)

    def _y(self, value: float) -> int:
        """Zero and the top fall in the middle of their rows, where their ticks are."""
        return 1 + round(max(value, 0) * (self.canvas.height - 3) / self.top)

    def _row(self, value: float) -> int:
        return self.canvas.row_of(self._y(value))


def _up_to(value: float, step: int) -> float:
    return step * math.ceil(value / step)


def _joined(cells: Sequence[Cell]) -> Content:
    runs = groupby(cells, key=lambda cell: cell.style)
    return Content.assemble(*(("".join(c.character for c in run), style) for style, run in runs))


class Plot(Widget):
    """Set `chart` to redraw it."""

    DEFAULT_CSS = "Plot { width: 1fr; height: 1fr; text-wrap: nowrap; }"
    ALLOW_SELECT = False

    chart: reactive[Chart] = reactive(Chart())

    @dataclass
    class Picked(Message):
        position: int

    def render(self) -> Content:
        return Content("\n").join(draw_chart(self.chart, *self.size))

    def on_click(self, event: events.Click) -> None:
        if self.chart.steps:
            self.post_message(self.Picked(position_at(self.chart, *self.size, event.x)))
