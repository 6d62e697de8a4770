"""The Lab screen's actions: propose, fit and learn."""

from __future__ import annotations

import datetime
from collections.abc import Iterable

from textual.content import Content

from plateau_bridge.lab import learn
from plateau_bridge.lab.fit import fit_model
from plateau_bridge.lab.passage import ReportPassage
from plateau_bridge.lab.propose import Advice, compacted_transcripts, propose_by_replay, save_advice
from plateau_bridge.lab.wording import judgement_lines
from plateau_bridge.ledger.ledger import current_ledger
from plateau_bridge.ledger.row import LedgerRow
from plateau_core.errors import PlateauError
from plateau_core.settings.load import load_settings
from plateau_tui import look
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.lab.screen import LabPage, passages_text
from plateau_tui.widgets.dialogs.base import text_width
from plateau_tui.widgets.dialogs.viewer import Confirm, Viewer
from plateau_tui.widgets.page import on_page
from plateau_tui.widgets.text import diff, line, lines


def show_lab(app: Cockpit) -> None:
    app.open(LabPage())


async def propose(app: Cockpit) -> None:
    app.tell("Replaying past compactions under other settings. It is free, and takes a moment.")
    advice = await app.blocking(_replayed, app)
    choices = {"s": "save in proposals/"} if advice.proposals else {}
    if await app.ask(Viewer("Settings to try", _fitted(app, advice.passages()), choices)):
        app.tell(f"Saved as {await app.change(save_advice, app.root, advice, _today())}.")


async def fit(app: Cockpit) -> None:
    result = await app.change(fit_model, app.root, await _rows(app), _today())
    reasons = (line(reason, look.MUTED) for reason in result.skipped)
    await app.ask(Viewer("Fit", lines([result.summary, *reasons])))


async def judge_canary(app: Cockpit) -> None:
    judgement, promotion = await app.blocking(learn.learn, app.root, await _rows(app))
    if judgement is None:
        app.tell(learn.NO_CANARY, severity="warning")
        return
    verdict = _fitted(app, [ReportPassage("", tuple(judgement_lines(judgement)))])
    if promotion is None:
        await app.ask(Viewer(f"Canary {judgement.canary}", verdict))
        return
    presence = app.presence()
    body = lines([verdict, "", diff(promotion.diff)])
    if await app.ask(Confirm(f"Promote the canary to {promotion.version}?", body, "promote it")):
        await app.change(learn.promote, app.root, promotion, presence)
        app.tell(f"Promoted. {promotion.body_file} describes the change.")


async def _rows(app: Cockpit) -> tuple[LedgerRow, ...]:
    mine = isinstance(app.page, LabPage) and app.page.mine
    ledger = await app.blocking(current_ledger, app.root)
    return ledger.own if mine else ledger.rows


def _replayed(app: Cockpit) -> Advice:
    def stop_with_the_app(done: int, total: int) -> None:
        if app.feed.stopping.is_set():
            raise PlateauError("stopped")

    transcripts = compacted_transcripts(app.root)
    return propose_by_replay(transcripts, load_settings(app.root), stop_with_the_app)


def _fitted(app: Cockpit, passages: Iterable[ReportPassage]) -> Content:
    return passages_text(passages, text_width(app.size.width))


def _today() -> str:
    return datetime.date.today().isoformat()


_PLACE = LabPage.place
ACTIONS = [
    Action(
        "lab-propose",
        "p",
        "propose",
        "Replay past sessions to find settings worth trying",
        propose,
        _PLACE,
        80,
    ),
    Action("lab-learn", "l", "learn", "Judge the canary", judge_canary, _PLACE, 70),
    Action("lab-fit", "f", "fit", "Fit the recall model to the probes", fit, _PLACE, 60),
    Action(
        "lab-mine",
        "m",
        "mine or all",
        "Leave teammates' rows out, or take them back in",
        on_page(LabPage.toggle_mine),
        _PLACE,
        75,
        lambda app: LabPage.of(app).has_team,
    ),
]
