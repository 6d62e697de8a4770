"""`plateau mcp`."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec

from plateau_core.errors import PlateauError
from plateau_tui.cli.common import RootOption, project_root


def mcp_command(root: RootOption = None) -> None:
    """Serve the agent's side of Plateau to an MCP client, on stdin and stdout."""
    project = project_root(root)
    if find_spec("mcp") is None:
        raise PlateauError(
            "the MCP server needs the `mcp` extra",
            fix="in your checkout of this project, run: pip install '.[mcp]'",
        )
    import_module("plateau_bridge.mcp.server").serve(project)
