"""Searching the receipts, and walking their arrows."""

from __future__ import annotations

from plateau_tui.app import PlateauApp
from plateau_tui.panes.receipts import ReceiptsPane
from plateau_tui.screens.injections import InjectionsPage
from plateau_tui.screens.why import WhyPage
from plateau_tui.view.why import load_detail


def find(app: PlateauApp) -> None:
    app.main.show_pane(ReceiptsPane.place)
    ReceiptsPane.of(app).start_search()


def why(app: PlateauApp) -> None:
    if selected := ReceiptsPane.of(app).list.selected:
        app.push_screen(WhyPage(selected.node.id))


def show_injections(app: PlateauApp) -> None:
    app.push_screen(InjectionsPage())


async def to_cause(app: PlateauApp) -> None:
    walker = _walker(app)
    if (selected := walker.list.selected) is None:
        return
    detail = await app.blocking(load_detail, app.root, selected.node.id)
    if not detail or not detail.causes:
        app.tell("Nothing recorded led to this.", seconds=2)
        return
    walker.trail.append(selected.node.id)
    walker.go_to(detail.causes[0].entry.node.id)


async def to_effect(app: PlateauApp) -> None:
    """Back the way that `to_cause` came, else to the first effect."""
    walker = _walker(app)
    if (selected := walker.list.selected) is None:
        return
    if walker.trail:
        left = await app.blocking(load_detail, app.root, walker.trail.pop())
        if left and any(cause.entry.node.id == selected.node.id for cause in left.causes):
            walker.go_to(left.entry.node.id)
            return
        walker.trail.clear()
    detail = await app.blocking(load_detail, app.root, selected.node.id)
    if detail and detail.effects:
        walker.go_to(detail.effects[0].entry.node.id)
    else:
        app.tell("Nothing has come of this yet.", seconds=2)


def _walker(app: PlateauApp) -> ReceiptsPane | WhyPage:
    return app.screen if isinstance(app.screen, WhyPage) else ReceiptsPane.of(app)
