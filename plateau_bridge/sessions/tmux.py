"""Finding an agent's pane in the tmux that we run in, and going there."""

from __future__ import annotations

import os
import re

from plateau_bridge.sessions.registry import TrackedSession
from plateau_core.errors import PlateauError
from plateau_core.processes import Finished, run_process
from plateau_core.root import find_root

_PANE = "#{pane_id}\t#{pane_pid}\t#{pane_current_command}\t#{pane_current_path}"


def noted_pane(session: TrackedSession) -> str:
    """Each server numbers its own panes, and $TMUX starts with the server's socket and pid."""
    ours, its = (value.rpartition(",")[0] for value in (os.environ.get("TMUX", ""), session.tmux))
    is_here = ours and ours == its and re.fullmatch(r"%\d+", session.tmux_pane)
    return session.tmux_pane if is_here else ""


def find_pane(pid: int, program: str, root: str) -> str:
    """For a session that no hook saw: by its process, or as the only `program` in `root`."""
    if not os.environ.get("TMUX"):
        return ""
    rows = (row.split("\t", 3) for row in _tmux("list-panes", "-a", "-F", _PANE).stdout.split("\n"))
    panes = [row for row in rows if len(row) == 4]
    if pid:
        family = _with_ancestors(pid)
        found = [pane for pane, shell, _, _ in panes if shell in family]
    else:
        found = [pane for pane, _, runs, at in panes if runs == program and find_root(at) == root]
    return found[0] if len(found) == 1 else ""


def select_pane(pane: str) -> None:
    for command in ("select-window", "select-pane"):
        done = _tmux(command, "-t", pane)
        if done.exit_code:
            raise PlateauError(f"tmux could not go to the agent's pane ({done.stderr.strip()})")
    # For a pane in another tmux session. It fails, harmlessly, when no client is attached.
    _tmux("switch-client", "-t", pane)


def _tmux(*args: str) -> Finished:
    return run_process(["tmux", "-u", *args], cwd=os.sep, timeout=10)


def _with_ancestors(pid: int) -> set[str]:
    import psutil

    try:
        return {str(pid), *(str(parent.pid) for parent in psutil.Process(pid).parents())}
    except psutil.Error:
        return set()
