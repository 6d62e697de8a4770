"""The branch that the header names."""

from __future__ import annotations

from plateau_core.git import current_branch, head_commit
from plateau_tui.view.section import Change, Scope, Section


class BranchSection(Section[str]):
    wakes_on = Change.SOURCE

    def load(self, scope: Scope) -> str:
        return current_branch(scope.root) or (head_commit(scope.root) or "")[:7]
