"""`plateau VERB`: finds the verb's module and loads no other."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import typer

# Help heading -> verb -> its module in this package. A verb is the module's `<verb>_command`:
# a function, or a Typer app when it has verbs of its own.
VERBS = {
    "Every day": {
        "init": "setup",
        "sessions": "sessions",
        "turns": "turns",
        "changes": "changes",
        "handoff": "handoff",
        "resume": "resume",
        "checks": "checks",
    },
    "Holding an agent to a plan": {
        "approve": "approve",
        "arm": "gatekeeper",
        "status": "status",
        "verify": "status",
        "accept": "approve",
        "evidence": "changes",
        "close": "gatekeeper",
    },
    "More on plans": {
        "disarm": "gatekeeper",
        "block": "gatekeeper",
        "unblock": "gatekeeper",
        "tasks": "tasks",
        "checkpoint": "checkpoint",
        "run": "run",
        "signal": "signal",
    },
    "More on sessions": {
        "lookup": "memory",
        "receipts": "receipts",
        "why": "memory",
        "curve": "receipts",
        "import": "receipts",
        "prune": "receipts",
    },
    "Set-up": {
        "doctor": "setup",
        "hook": "setup",
        "mcp": "setup",
        "contract": "about",
        "version": "about",
    },
    "The lab, the team's ring and seals": {
        "report": "lab",
        "eval": "eval",
        "replay": "replay",
        "fit": "lab",
        "propose": "lab",
        "learn": "lab",
        "compare": "evidence",
        "seal": "evidence",
        "sync": "sync",
    },
}
_ABOUT = """The commands behind the app. Start with `plateau-tui`, which needs no set-up.

Only a person can approve, accept, arm, disarm, block, unblock or close."""


def build_app(only: str = "") -> typer.Typer:
    """The command with every verb, or with just the verb `only`."""
    from importlib import import_module

    import typer

    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help=_ABOUT)(lambda: None)
    rows = [(heading, *row) for heading, group in VERBS.items() for row in group.items()]
    for heading, verb, module in [row for row in rows if row[1] == only] or rows:
        command = getattr(import_module(f"plateau_tui.cli.{module}"), f"{verb}_command")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=verb, rich_help_panel=heading)
        else:
            app.command(verb, rich_help_panel=heading)(command)
    return app


def main() -> None:
    if sys.argv[1:2] == ["--version"]:  # as `plateau-tui` spells it
        sys.argv[1] = "version"
    verb = sys.argv[1] if len(sys.argv) > 1 else ""
    if verb == "hook" and "--help" not in sys.argv:
        # A usage error exits 2, which the host reads as "block": hooks never meet Typer.
        from plateau_bridge.hooks.main import run_mode

        run_mode(sys.argv[2:])
        return
    from plateau_tui.cli.common import run

    run(build_app(verb), "plateau")
