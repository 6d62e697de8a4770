"""Help, the palette, "needs you", and the other keys that work in every pane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plateau_tui import look
from plateau_tui.actions.table import Action, actions_at
from plateau_tui.clipboard import copy_and_tell
from plateau_tui.dialogs.base import text_width
from plateau_tui.dialogs.picker import Picker
from plateau_tui.dialogs.viewer import Viewer
from plateau_tui.keys import help_text
from plateau_tui.theme import DARK, LIGHT
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import line, marked, problem_lines, text

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp


async def help_(app: PlateauApp) -> None:
    await app.ask(Viewer("Keys", help_text(app.page.places, text_width(app.size.width))))


async def palette(app: PlateauApp) -> None:
    """On the main screen it also offers the other panes' actions, and goes to the pane first."""
    here = actions_at(app.page.places)
    panes = {pane.place: pane for pane in app.main.panes} if app.page is app.main else {}
    listed = {action.help for action in here}
    elsewhere = [a for place in panes for a in actions_at([place]) if a.help not in listed]

    def row(action: Action) -> ListRow:
        pane = f"{panes[action.where].title}  " if action in elsewhere else ""
        return ListRow(
            action,
            line(action.help),
            text((pane, look.MUTED), (look.key_name(action.key), look.KEY)),
        )

    offered = [a for a in here + elsewhere if a.id != "palette" and a.is_offered(app)]
    chosen = await app.ask(Picker("Commands", list(map(row, offered)), search=True, verb="run"))
    if chosen in elsewhere:
        app.main.show_pane(chosen.where)
    if chosen:
        app.perform(chosen)


async def open_needs(app: PlateauApp) -> None:
    needs = app.feed.needs
    if not needs:
        app.tell("Nothing needs you.")
        return
    rows = [ListRow(need, marked(need.mark, line(need.text))) for need in needs]
    chosen = needs[0] if len(needs) == 1 else await app.ask(Picker("Needs you", rows, verb="open"))
    if chosen:
        app.perform(chosen.open)


async def show_problems(app: PlateauApp) -> None:
    if problems := app.feed.problems():
        await app.ask(Viewer("Problems", problem_lines(problems)))
    else:
        app.tell("Every file could be read.")


async def copy_selection(app: PlateauApp) -> None:
    await copy_and_tell(app, app.page.get_selected_text() or app.page.text_to_copy())


def refresh(app: PlateauApp) -> None:
    app.look_again()


def theme(app: PlateauApp) -> None:
    app.theme = LIGHT.name if app.current_theme.dark else DARK.name
