"""`plateau VERB`: finds the verb's module and loads no other."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import typer

# Help heading -> module in this package -> its verbs. A verb is the module's `<verb>_command`:
# a function, or a Typer app when it has verbs of its own.
VERBS = {
    "Plans and gates": {
        "status": ("status", "verify"),
        "tasks": ("tasks",),
        "checks": ("checks",),
        "changes": ("changes", "evidence"),
        "signal": ("signal",),
    },
    "A person only": {
        "approve": ("approve", "accept"),
        "gatekeeper": ("arm", "disarm", "block", "unblock", "close"),
    },
    "Sessions": {
        "sessions": ("sessions",),
        "turns": ("turns",),
        "receipts": ("import", "receipts", "curve", "prune"),
        "memory": ("lookup", "why"),
        "replay": ("replay",),
        "checkpoint": ("checkpoint",),
        "handoff": ("handoff",),
        "resume": ("resume",),
    },
    "Runs and evidence": {
        "run": ("run",),
        "eval": ("eval",),
        "evidence": ("compare", "seal"),
        "lab": ("report", "fit", "propose", "learn"),
        "sync": ("sync",),
    },
    "Set-up": {
        "setup": ("init", "doctor", "hook", "mcp"),
        "about": ("contract", "version"),
    },
}


def build_app(only: str = "") -> typer.Typer:
    """The command with every verb, or with just the module that holds the verb `only`."""
    from importlib import import_module

    import typer

    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="Everything that plateau-tui does, for scripts and agents.")(lambda: None)
    modules = [(head, *entry) for head, group in VERBS.items() for entry in group.items()]
    for heading, name, verbs in [entry for entry in modules if only in entry[2]] or modules:
        module = import_module(f"plateau_tui.cli.{name}")
        for verb in verbs:
            command = getattr(module, f"{verb}_command")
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
