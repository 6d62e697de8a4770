"""`plateau version`."""

from __future__ import annotations

from plateau_core.version import VERSION
from plateau_tui.cli.common import JsonOption, say, say_json


def version_command(as_json: JsonOption = False) -> None:
    """Print the version."""
    if as_json:
        say_json({"version": VERSION})
    else:
        say(f"plateau-tui {VERSION}")
