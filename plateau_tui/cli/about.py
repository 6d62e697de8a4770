"""`plateau contract` and `plateau version`: text that needs no project."""

from __future__ import annotations

from typing import Annotated

import typer

from plateau_core.agency.contract import ROLES, contract
from plateau_core.errors import PlateauError
from plateau_core.text import clip
from plateau_core.version import VERSION
from plateau_tui.cli.common import JsonOption, say, say_json


def contract_command(
    role: Annotated[str, typer.Argument(metavar="ROLE", help=f"{', '.join(ROLES)}.")],
) -> None:
    """Print the rules of a parent, an orchestrator or a worker, ready to use as a prompt."""
    if role not in ROLES:
        raise PlateauError(f"there is no contract {clip(role, 40)}", fix=f"use {', '.join(ROLES)}")
    say(contract(role))


def version_command(as_json: JsonOption = False) -> None:
    """Print the version."""
    if as_json:
        say_json({"version": VERSION})
    else:
        say(f"plateau-tui {VERSION}")
