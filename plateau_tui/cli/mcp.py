"""`plateau mcp`."""

from __future__ import annotations

from plateau_core.errors import PlateauError
from plateau_tui.cli.common import RootOption, project_root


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
