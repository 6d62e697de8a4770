"""Help, the palette, "needs you", and the other keys that work in every pane."""

from __future__ import annotations

from plateau_tui import look
from plateau_tui.runtime.clipboard import copy_and_tell
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.main.help import help_text
from plateau_tui.screens.main.screen import MainScreen
from plateau_tui.theme import DARK, LIGHT
from plateau_tui.widgets.dialogs.base import text_width
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.page import Page
from plateau_tui.widgets.text import line, marked, problem_lines, text


async def show_help(app: Cockpit) -> None:
    places = Page.of(app).places
    keys = help_text(places, app.actions_at(places), text_width(app.size.width))
    await app.ask(Viewer("Keys", keys))


async def palette(app: Cockpit) -> None:
    """On the main screen it also offers the other panes' actions, and goes to the pane first."""
    page = Page.of(app)
    here = app.actions_at(page.places)
    panes = {pane.place: pane for pane in page.panes} if isinstance(page, MainScreen) else {}
    listed = {action.help for action in here}
    elsewhere = [a for place in panes for a in app.actions_at([place]) if a.help not in listed]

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


async def open_needs(app: Cockpit) -> None:
    needs = app.feed.needs
    if not needs:
        app.tell("Nothing needs you.")
        return
    rows = [ListRow(need, marked(need.mark, line(need.text))) for need in needs]
    chosen = needs[0] if len(needs) == 1 else await app.ask(Picker("Needs you", rows, verb="open"))
    if chosen:
        app.perform(chosen.open, chosen.about)


async def show_problems(app: Cockpit) -> None:
    if problems := app.feed.problems():
        await app.ask(Viewer("Problems", problem_lines(problems)))
    else:
        app.tell("Every file could be read.")


async def copy_selection(app: Cockpit) -> None:
    await copy_and_tell(app, app.page.get_selected_text() or Page.of(app).text_to_copy())


def switch_theme(app: Cockpit) -> None:
    textual = app.page.app
    textual.theme = LIGHT.name if textual.current_theme.dark else DARK.name
