"""Adding to the signal, editing it and dropping from it."""

from __future__ import annotations

from pathlib import Path

from plateau_core.errors import PlateauError
from plateau_core.signal import store
from plateau_core.text import clip, counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.signal.pane import SignalPane, SignalPart
from plateau_tui.screens.signal.view import SignalSection
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.dialogs.viewer import Confirm
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import error_line, line, lines, marked, text

_KINDS = {
    "goal": "what the work is for",
    "stance": "how to go about it; there is only one",
    "lesson": "something learned on the way",
    "pointer": "where to look",
    "fact": "a claim that holds while a file stays as it is now",
}


async def add(app: Cockpit) -> None:
    app.main.show_pane("signal")
    rows = [
        ListRow(kind, text(kind.ljust(9), (means, look.MUTED))) for kind, means in _KINDS.items()
    ]
    if kind := await app.ask(Picker("Add to the signal", rows)):
        report = app.feed.view(SignalSection)
        stance = report.signal.stance if report and kind == "stance" else ""
        await _fill_in(app, SignalPart(kind, stance))


async def edit(app: Cockpit) -> None:
    await _fill_in(app, _stored_selection(app))


async def drop(app: Cockpit) -> None:
    entry = _stored_selection(app)
    if await app.ask(Confirm("Drop from the signal?", line(entry.text), "drop it")):
        await app.change(store.drop, app.root, entry.text)


async def drop_stale(app: Cockpit) -> None:
    report = app.feed.view(SignalSection)
    if not (report and report.stale):
        raise PlateauError("no fact is stale")
    facts = lines(marked(look.FAIL, line(item.fact.claim)) for item in report.stale)
    title = f"Drop {counted(len(report.stale), 'stale fact')}?"
    if await app.ask(Confirm(title, facts, "drop")):
        await app.change(store.drop_stale, app.root)


def _stored_selection(app: Cockpit) -> SignalPart:
    entry = SignalPane.of(app).selected
    if entry is None:
        raise PlateauError("nothing is selected", fix="press + to add an entry")
    if entry.is_derived:
        raise PlateauError(f"“{entry.text}” comes from its gate's result, and changes with it")
    return entry


async def _fill_in(app: Cockpit, entry: SignalPart) -> None:
    """A refused entry comes back with the reason, so that nothing typed is lost."""
    kind = "fact" if entry.kind == "stale" else entry.kind
    values, refusal = {"text": entry.text, "file": entry.source}, None
    while True:
        fields = [Field("text", kind.capitalize(), values["text"], _KINDS[kind], required=True)]
        if kind == "fact":
            fields.append(Field("file", "File", values["file"], "from the root", required=True))
        title = f"{'Edit the' if entry.text else 'Add a'} {kind}"
        if (answer := await app.ask(Form(title, fields, intro=refusal))) is None:
            return
        values |= answer
        try:
            change = await app.change(_save, app.root, kind, values, entry.text)
            break
        except PlateauError as error:
            problem = error.problem.relative_to(app.root)
            refusal = error_line(problem)
    for evicted in change.evicted:
        gone = f"The signal is full, so the {evicted.part} “{clip(evicted.text, 60)}” left it."
        app.tell(gone, severity="warning")


def _save(root: Path, kind: str, values: dict[str, str], old: str) -> store.SignalChange:
    if kind == "stance":
        return store.set_stance(root, values["text"])
    if kind != "fact":
        put = {"goal": store.add_goal, "lesson": store.add_lesson, "pointer": store.add_pointer}
        return put[kind](root, values["text"], old)
    change = store.add_fact(root, values["text"], root / values["file"])
    if change.refused:
        raise PlateauError(f"refused: {change.refused[0].reason}")
    claims = {fact.claim for fact in store.load_signal(root).verified_facts}
    if old in claims - {change.admitted[0].claim}:
        store.drop(root, old)
    return change
