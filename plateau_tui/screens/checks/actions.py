"""Approving a standing check with one key and a code, and a person's say over it afterwards."""

from __future__ import annotations

from typing import Protocol, cast

from textual.content import Content

from plateau_bridge.install.register import hooks_installed
from plateau_core.checks import approval
from plateau_core.checks.runs import run_all
from plateau_core.checks.status import verdict_word
from plateau_core.checks.turns import CheckedTurn
from plateau_core.clock import ago
from plateau_core.drafting.suite import detect_test_command
from plateau_core.gates.result import GateRun
from plateau_core.text import short_id
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.hooks import actions as hooks
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.typed_code import TypedCode
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.text import dotted, line, lines, marked, text

_EDIT = "ctrl+o"
_TRIED_NOW = "It also runs once now."
_FAILS_ALREADY = "It fails already, and only a new failure holds an agent. H removes it."


class _NamesACommand(Protocol):
    """The Gates pane, which imports this feature."""

    @property
    def selected_command(self) -> str: ...


async def choose(app: Cockpit) -> None:
    """The check under the cursor; with none, the repository's tests."""
    standing = {c.command: c for c in await app.blocking(approval.standing_checks, app.root)}
    command = cast(_NamesACommand, app.main.pane("gates")).selected_command
    command = command or next(iter(standing), "")
    if command in standing:
        await _manage(app, standing[command])
    else:
        if not command:
            suite = await app.blocking(detect_test_command, app.root)
            command = suite or ""
        await _add(app, command)


async def _add(app: Cockpit, command: str) -> None:
    presence = app.presence()
    command = command or await _typed(app, "")
    while command:
        check, warnings = await app.blocking(approval.request_check, app.root, command)
        cautions = [marked(look.ALERT, line(warning, look.WARN)) for warning in warnings]
        body = lines([_describe(check), _TRIED_NOW, *([""] if cautions else []), *cautions])
        dialog = TypedCode("Approve a standing check", body, "approve", {_EDIT: "edit"})
        if (answer := await app.ask(dialog)) == "approve":
            await app.change(approval.add_check, app.root, check, presence)
            if not await app.blocking(hooks_installed, app.root):
                await hooks.install(app)
            await _try(app, check)
        command = await _typed(app, command) if answer == _EDIT else ""


async def _try(app: Cockpit, check: approval.StandingCheck) -> None:
    """One that cannot pass here would hold nobody, and nothing would say so."""
    results: list[GateRun] = []
    await app.change(run_all, app.root, results.append, app.feed.stopping, only=check.command)
    if not all(result.passed for result in results):
        app.tell(_FAILS_ALREADY, severity="warning", seconds=10)


async def _typed(app: Cockpit, command: str) -> str:
    field = Field("command", "Command", command, placeholder="pytest -q", required=True)
    answer = await app.ask(Form("A standing check", [field], verb="next"))
    return answer["command"] if answer else ""


def _describe(check: approval.StandingCheck) -> Content:
    return lines([text(("$ ", look.FAINT), (check.command, look.SECOND)), "", check.notice])


async def _manage(app: Cockpit, check: approval.StandingCheck) -> None:
    choices = {"v": "run all", "+": "add", "X": "remove"}
    match await app.ask(Viewer("A standing check", _describe(check), choices)):
        case "v":
            await app.change(run_all, app.root, lambda _: None, app.feed.stopping)
        case "+":
            await _add(app, "")
        case "X":
            await app.change(approval.remove_check, app.root, check.command, app.presence())


async def show_verdict(app: Cockpit, turn: CheckedTurn) -> None:
    when = f"session {short_id(turn.session)}, {ago(turn.judged_at, app.clock())}"
    findings = [marked(look.ALERT, line(str(finding))) for finding in turn.findings]
    body = [dotted(line(verdict_word(turn.verdict), look.STRONG), line(when, look.MUTED)), text()]
    body += [*(findings or [line(turn.reason)]), *([line(turn.question)] if turn.question else [])]
    if await app.ask(Viewer("The standing checks", lines(body), {"d": "review the changes"})):
        app.perform("changes")
