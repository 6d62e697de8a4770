"""Installing the hooks, and seeing whether they work."""

from __future__ import annotations

from collections.abc import Iterator

from textual.content import Content

from plateau_bridge.hosts.registry import DEFAULT_HOST, SETUP, Host
from plateau_bridge.install.doctor import diagnose
from plateau_bridge.install.host_checks import Diagnosis
from plateau_bridge.install.program import init_command
from plateau_bridge.install.register import hosts_without_hooks, in_words, install_hooks
from plateau_bridge.sessions.hook_log import (
    DISMISSED,
    FAILED,
    LogEntry,
    dismiss_failures,
    hook_problems,
    read_log,
)
from plateau_bridge.sessions.hosts import host_of, hosts_seen
from plateau_core.clock import ago
from plateau_core.root import relative
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.hooks.choice import choose_host
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.text import diff, dotted, heading, line, lines, marked, text

_CHECK_MARKS = {"PASS": look.PASS, "FAIL": look.FAIL, "WARN": look.ALERT, "SKIP": look.UNRUN}
_WORST_FIRST = {"FAIL": 0, "WARN": 1}
_ENTRIES_SHOWN = 15
_WHAT_HOOKS_DO = (
    "With hooks, Plateau can run your tests when the agent stops, and remind it of your requests "
    "after a compaction. Your other settings are kept, and `{} --uninstall` undoes it."
)


async def install(app: Cockpit, host: Host | None = None) -> None:
    if (host := host or await _whose_hooks(app)) is None:
        return
    preview = await app.blocking(install_hooks, app.root, host=host, dry_run=True)
    if not preview.changed:
        await show_health(app, host if host is not DEFAULT_HOST else None)
        return
    place = text("They go in ", (relative(app.root, preview.path), look.SECOND), ".")
    warnings = [marked(look.ALERT, line(warning)) for warning in preview.warnings]
    limits = [marked(look.UNRUN, line(sentence, look.MUTED)) for sentence in host.cannot.values()]
    body = lines([_WHAT_HOOKS_DO.format(init_command(host)), "", place, *warnings, *limits])
    title = "Install the hooks?" if host is DEFAULT_HOST else f"Install the hooks in {host.title}?"
    choices = {"y": "install", "d": "see the change"}
    while (key := await app.ask(Viewer(title, body, choices, "not now"))) == "d":
        await app.ask(Viewer("The change", diff(preview.diff)).add_class("-large"))
    if key == "y":
        outcome = await app.change(install_hooks, app.root, host=host)
        app.tell(f"{outcome.summary} Start {host.title}, or restart it.", seconds=8)
        for obstacle in await app.blocking(host.setup.obstacles, app.root):
            app.tell(f"{in_words(app.root, obstacle)}.", severity="warning", seconds=15)


async def _whose_hooks(app: Cockpit) -> Host | None:
    """It asks only a person who uses several agents."""
    seen = [host for host in await app.blocking(hosts_seen, app.root) if host.can(SETUP)]
    if len(seen) < 2:
        return next(iter(seen), DEFAULT_HOST)
    followed = await app.blocking(host_of, app.root, app.scope.session or "")
    lacking = await app.blocking(hosts_without_hooks, app.root)
    likely = lacking[0] if lacking and followed not in lacking else followed
    return await choose_host(app, "Hooks for which agent?", seen, likely)


async def show_health(app: Cockpit, host: Host | None = None) -> None:
    entries = [entry for entry in await app.blocking(read_log, app.root) if entry.kind != DISMISSED]
    failing = await app.blocking(hook_problems, app.root, app.clock())
    checks = await app.blocking(diagnose, app.root, host)
    checks.sort(key=lambda check: _WORST_FIRST.get(check.status, len(_WORST_FIRST)))
    body = lines([*_log(entries, app.clock()), heading("Checks"), *map(_check, checks)])
    if await app.ask(Viewer("Hooks", body, {"d": "dismiss the failures"} if failing else {})):
        await app.change(dismiss_failures, app.root)


def _log(entries: list[LogEntry], now: float) -> Iterator[Content]:
    if not entries:
        return
    yield heading("Failures and denials. A hook that fails blocks nothing.")
    for entry in entries[::-1][:_ENTRIES_SHOWN]:
        mark = look.FAIL if entry.kind == FAILED else look.ALERT
        what = line(f"{entry.event} {entry.step} {entry.kind}", mark.tone)
        yield marked(mark, dotted(what, (ago(entry.at, now), look.MUTED), line(entry.message)))
    yield text()


def _check(check: Diagnosis) -> Content:
    mark = _CHECK_MARKS[check.status]
    name = text((f"{check.status} ", mark.tone), line(check.label, look.STRONG))
    return marked(mark, dotted(name, line(check.detail, look.MUTED)))
