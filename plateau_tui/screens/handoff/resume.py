"""`r`: the checks and the load order, and then a fresh session."""

from __future__ import annotations

from textual.content import Content

from plateau_bridge.handoff.resume import Resumption, prepare_resume
from plateau_bridge.sessions.hosts import host_of
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.handoff.actions import choose_agent, launch, task_and_session
from plateau_tui.screens.handoff.screen import show
from plateau_tui.widgets.dialogs.base import text_width
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.reader import labelled
from plateau_tui.widgets.text import Part, heading, line, lines, marked

_MARKS = {"ok": look.PASS, "note": look.STALE, "stop": look.FAIL}


async def resume(app: Cockpit) -> None:
    task, session = await task_and_session(app)
    resumption = await app.blocking(prepare_resume, task, session, app.clock())
    own = await app.blocking(host_of, app.root, session)
    if resumption.objections:
        choices = {"c": "checkpoint", "L": "launch anyway", "h": "handoff"}
    else:
        choices = {"enter": f"launch a fresh {own.name}", "a": "another agent", "h": "handoff"}
    body = _report(resumption, text_width(app.size.width))
    key = await app.ask(Viewer(task.titled("Resume"), body, choices, leave="cancel"))
    if key == "c":
        app.perform("checkpoint")
    elif key == "h":
        show(app, resumption.handoff)
    elif key == "a":
        if host := await choose_agent(app, resumption.handoff):
            await launch(app, resumption.handoff, host)
    elif key:
        if resumption.objections:
            app.presence()
        await launch(app, resumption.handoff)


def _report(resumption: Resumption, width: int) -> Content:
    checks = [
        (finding.subject, marked(_MARKS[finding.verdict], line(finding.detail)))
        for finding in resumption.findings
    ]
    order = [(level.name, line(level.words)) for level in resumption.load_order]
    verdict = (
        marked(look.FAIL, ("Not resumable: repair it, or launch on your own word.", look.BAD))
        if resumption.objections
        else line("It gets the handoff and the index. The conversation stays behind.", look.MUTED)
    )
    reading: list[Part] = ["", heading("Load order"), labelled(order, width)] if order else []
    return lines([verdict, "", heading("Checked now"), labelled(checks, width), *reading])
