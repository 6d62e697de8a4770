"""Bring the reference in docs/commands.md up to date with the command line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from plateau_tui.cli.agency import agency_command
from plateau_tui.cli.main import build_app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
MARK = "<!-- Written by scripts/write_commands.py from here on. -->"
_EVERYWHERE = ("--root", "--help", "--install-completion", "--show-completion")


def programs() -> dict[str, Any]:
    agency = typer.Typer()
    agency.command()(agency_command)
    apps = {"plateau": build_app(), "plateau-agency": agency}
    return {name: typer.main.get_command(app) for name, app in apps.items()}


def every_command(commands: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in commands.items():
        yield prefix + name, command
        yield from every_command(getattr(command, "commands", {}), f"{prefix}{name} ")


def flags_of(command: Any) -> list[str]:
    names = [name for each in command.params for name in (*each.opts, *each.secondary_opts)]
    return [name for name in names if name.startswith("--") and name not in _EVERYWHERE]


def _placeholder(argument: Any) -> str:
    word = argument.metavar if argument.required else f"[{argument.metavar}]"
    return f"{word}{'' if argument.nargs == 1 else '...'}"


def _row(name: str, command: Any) -> str:
    arguments = [each for each in command.params if not each.opts[0].startswith("-")]
    usage = " ".join([name, *map(_placeholder, arguments)])
    summary = " ".join(command.help.split("\n\n")[0].split())
    hidden = {each.opts[0] for each in command.params if each.hidden}
    flags = " ".join(f"`{flag}`" for flag in flags_of(command) if flag not in hidden)
    return f"| `{usage}` | {summary} | {flags} |"


def current_page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    rows = [_row(*entry) for entry in sorted(every_command(programs())) if entry[0] != "plateau"]
    table = ["| Command | Does | Flags |", "|---|---|---|", *rows]
    return f"{introduction}{MARK}\n\n" + "\n".join(table) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
