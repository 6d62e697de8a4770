"""Choosing one of the agents."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from textual.content import Content

from plateau_bridge.hosts.registry import Host
from plateau_bridge.install.register import hooks_installed
from plateau_bridge.sessions.hosts import is_installed
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, line


async def choose_host(
    app: Cockpit, title: str, hosts: Sequence[Host], likely: Host, intro: str = ""
) -> Host | None:
    states = await app.blocking(lambda: [_state(app.root, host) for host in hosts])
    rows = [
        ListRow(host, line(host.title, look.STRONG), state)
        for host, state in zip(hosts, states, strict=True)
    ]
    note = line(intro, look.MUTED) if intro else None
    chosen: Host | None = await app.ask(Picker(title, rows, intro=note, selected=likely))
    return chosen


def _state(root: Path, host: Host) -> Content:
    if hooks_installed(root, host):
        hooks = ("has the hooks", look.GOOD)
    elif host.setup.registrations(root):
        hooks = ("its hooks would not run", look.WARN)
    else:
        hooks = ("no hooks", look.MUTED)
    return dotted(("" if is_installed(host) else "not on PATH", look.MUTED), hooks)
