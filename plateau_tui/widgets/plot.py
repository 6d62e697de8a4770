"""A chart that fills whatever room it is given."""

from __future__ import annotations

from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget

from plateau_tui.drawing.chart import Chart, draw_chart, position_at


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
