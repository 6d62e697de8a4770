"""`plateau init`, `doctor`, `hook` and `mcp`."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Annotated

import typer

from plateau_bridge.hooks.main import run_mode
from plateau_bridge.hooks.table import MODES
from plateau_bridge.hosts.registry import SETUP, host_named, hosts_with
from plateau_bridge.install import program
from plateau_bridge.install.doctor import diagnose
from plateau_bridge.install.register import (
    holds_a_session,
    hosts_without_hooks,
    install_hooks,
    uninstall_hooks,
)
from plateau_core.errors import PlateauError
from plateau_core.presence import prove_presence
from plateau_core.redact import redact
from plateau_core.settings.load import Settings, load_settings
from plateau_core.settings.schema import KEYS, Value
from plateau_core.text import one_line
from plateau_tui.cli.common import (
    HostOption,
    JsonOption,
    RootOption,
    answer,
    confirm,
    project_root,
    say,
    say_json,
)


def init_command(
    root: RootOption = None,
    host_name: HostOption = None,
    user_wide: Annotated[
        bool, typer.Option("--global", help="For every project, in your own settings.")
    ] = False,
    status_line: Annotated[
        bool | None,
        typer.Option("--statusline/--no-statusline", help="Show state, gates and context there."),
    ] = None,
    parent: Annotated[
        bool | None,
        typer.Option("--parent/--no-parent", help="Give each session the parent's rules."),
    ] = None,
    uninstall: Annotated[
        bool, typer.Option("--uninstall", help="Remove the hooks and the status line.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the change, and write nothing.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Register the hooks with the agent, in its settings for this project."""
    project, host = project_root(root), host_named(host_name or "")
    if uninstall:
        presence = None
        if holds_a_session(project, user_wide=user_wide) and not dry_run:
            presence = prove_presence()
            confirm("The gatekeeper is armed. Remove its hooks anyway?")
        outcome = uninstall_hooks(
            project, host=host, user_wide=user_wide, dry_run=dry_run, presence=presence
        )
    else:
        outcome = install_hooks(
            project,
            host=host,
            user_wide=user_wide,
            dry_run=dry_run,
            parent=parent,
            status_line=status_line,
        )
    others = [] if uninstall else [h for h in hosts_without_hooks(project) if h is not host]
    if as_json:
        more = {"dry_run": dry_run, "host": host.name, "other_hosts": [h.name for h in others]}
        say_json({**asdict(outcome), "path": str(outcome.path), **more})
        return
    if dry_run and outcome.diff:
        say(outcome.diff)
    say(outcome.summary)
    for warning in outcome.warnings:
        say(f"Warning: {warning}.")
    if outcome.changed and not (dry_run or uninstall):
        say(f"Start {host.title}, or restart it; `plateau doctor` then shows the hooks firing.")
    for other in hosts_with(SETUP) if uninstall else ():
        if other is not host and other.setup.registrations(project):
            say(f"{other.title} still has them: `{program.init_command(other)} --uninstall`.")
    for other in others:
        command = program.init_command(other) + " --global" * user_wide
        say(f"{other.title} is here too, with no hooks: `{command}` adds them.")


def doctor_command(
    root: RootOption = None, host_name: HostOption = None, as_json: JsonOption = False
) -> None:
    """Prove that the hooks work, say when each last fired, and list the effective settings."""
    project = project_root(root)
    checks = diagnose(project, host_named(host_name) if host_name else None)
    settings = load_settings(project)
    failed = dict.fromkeys(check.label for check in checks if check.status == "FAIL")
    healthy = not failed
    values = {key: _shown(settings, key) for key in KEYS}
    if as_json:
        listed = {key: {"value": values[key], "origin": settings.origin(key)} for key in KEYS}
        say_json({"ok": healthy, "checks": list(map(asdict, checks)), "settings": listed})
        answer(healthy)
    say("Effective settings")
    for key, value in values.items():
        assignment = f"{key} = {json.dumps(value, ensure_ascii=False)}"
        say(f"  {assignment:<44} {settings.origin(key)}")
    say()
    for check in checks:
        say(one_line(str(check)))
    say()
    say(f"Failed: {', '.join(failed)}." if failed else "Nothing failed.")
    answer(healthy)


def _shown(settings: Settings, key: str) -> Value:
    """People paste this report into bug reports, and a remote's URL may hold a token."""
    value = settings.value(key)
    return redact(value) if isinstance(value, str) else value


def hook_command(
    mode: Annotated[
        str, typer.Argument(metavar="MODE", help=f"One of: {', '.join(sorted(MODES))}.")
    ],
    host_name: HostOption = None,
) -> None:
    """Run one step of a hook on the JSON event on stdin."""
    run_mode([mode, "--host", host_name] if host_name else [mode])


def mcp_command(root: RootOption = None) -> None:
    """Serve the agent's side of Plateau to an MCP client, on stdin and stdout."""
    project = project_root(root)
    try:
        from plateau_bridge.mcp.server import serve
    except ImportError as error:
        # By path: the packages under our names in registries are not ours.
        raise PlateauError(
            f"the server needs the optional extra [mcp] ({error})",
            fix="in your clone, run pipx install --force '.[mcp]', or pip install '.[mcp]'",
        ) from error
    serve(project)
