"""Adding to the signal, editing it and dropping from it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from plateau_bridge.sessions import standing_requests
from plateau_bridge.sessions.registry import read_session
from plateau_core.errors import PlateauError
from plateau_core.signal import store
from plateau_core.signal.owners import goal_owners
from plateau_core.text import clip, counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.signal.pane import SignalPane
from plateau_tui.screens.signal.view import SignalPart, SignalSection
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


async def pin(app: Cockpit) -> None:
    entry = SignalPane.of(app).selected
    if entry is None or not entry.is_request:
        raise PlateauError("only a request of yours can be pinned")
    await _mark(
        app, standing_requests.restore if entry.kind == "pinned" else standing_requests.pin, entry
    )


async def _mark(app: Cockpit, change: Callable[[Path, str, str], None], entry: SignalPart) -> None:
    app.presence()
    await app.change(change, app.root, app.scope.session or "", entry.text)


async def drop(app: Cockpit) -> None:
    """A request is not asked about, since the same key brings it back."""
    entry = SignalPane.of(app).selected
    if entry and entry.is_request:
        await _mark(
            app,
            standing_requests.restore if entry.kind == "dropped" else standing_requests.drop,
            entry,
        )
        return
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
    if not entry.is_stored:
        raise PlateauError("that comes from the session, and changes with it")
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
            change = await app.change(_save, app.root, kind, values, entry.text, app.scope.session)
            break
        except PlateauError as error:
            problem = error.problem.relative_to(app.root)
            refusal = error_line(problem)
    for evicted in change.evicted:
        gone = f"The signal is full, so the {evicted.part} “{clip(evicted.text, 60)}” left it."
        app.tell(gone, severity="warning")


def _owner(root: Path, old_goal: str, followed: str | None) -> str:
    """The session on screen, unless it has ended: a goal set then is for whoever comes next."""
    if not followed or old_goal:
        return followed if followed and old_goal in goal_owners(root) else ""
    tracked = read_session(root, followed)
    return followed if tracked and tracked.live else ""


def _save(
    root: Path, kind: str, values: dict[str, str], old: str, session: str | None
) -> store.SignalChange:
    if kind == "goal":
        return store.add_goal(root, values["text"], old, _owner(root, old, session))
    if kind == "stance":
        return store.set_stance(root, values["text"])
    if kind != "fact":
        put = {"lesson": store.add_lesson, "pointer": store.add_pointer}
        return put[kind](root, values["text"], old)
    change = store.add_fact(root, values["text"], root / values["file"])
    if change.refused:
        raise PlateauError(f"refused: {change.refused[0].reason}")
    claims = {fact.claim for fact in store.load_signal(root).verified_facts}
    if old in claims - {change.admitted[0].claim}:
        store.drop(root, old)
    return change
