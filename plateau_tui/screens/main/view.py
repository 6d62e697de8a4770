"""The branch that the header names."""

from __future__ import annotations

from plateau_core.git import current_branch, head_commit
from plateau_tui.runtime.section import Section, Trigger, ViewScope


class BranchSection(Section[str]):
    wakes_on = Trigger.SOURCE

    def load(self, scope: ViewScope) -> str:
        return current_branch(scope.root) or (head_commit(scope.root) or "")[:7]
