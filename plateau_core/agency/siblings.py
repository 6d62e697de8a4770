"""The repository's other worktrees, each with the state of its task and its runs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from plateau_core.agency.runs import list_runs
from plateau_core.errors import PlateauError
from plateau_core.git import GitError, git
from plateau_core.root import authority_home, is_inside
from plateau_core.tasks.model import GateState, State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task


@dataclass(frozen=True)
class Sibling:
    path: Path
    branch: str
    state: State | None = None  # None when it cannot be read; `reason` says why
    reason: str = ""
    passing: int = 0
    gates: int = 0
    live_runs: int = 0
    label: str = "unknown"  # the state as people read it


def other_worktrees(root: Path) -> list[Sibling]:
    """Less the driver's own, which come and go with each step."""
    try:
        blocks = git(root, "worktree", "list", "--porcelain").strip().split("\n\n")
    except GitError:
        return []
    siblings = []
    for block in blocks:
        facts = dict(line.partition(" ")[::2] for line in block.split("\n"))
        path = Path(facts.get("worktree", root)).resolve()
        if path != root.resolve() and "bare" not in facts and not is_inside(authority_home(), path):
            branch = (
                facts.get("branch", "").removeprefix("refs/heads/") or facts.get("HEAD", "")[:7]
            )
            siblings.append(_summarise(path, branch))
    return siblings


def _summarise(path: Path, branch: str) -> Sibling:
    if not path.is_dir():
        return Sibling(path, branch, reason="its folder is gone")
    try:
        status = task_status(current_task(path))
    except PlateauError as error:
        return Sibling(path, branch, reason=str(error))
    passing = sum(gate.state is GateState.PASS for gate in status.gates)
    live = sum(run.state.live for run in list_runs(path))
    gates = len(status.gates)
    return Sibling(path, branch, status.state, status.reason, passing, gates, live, status.label)
