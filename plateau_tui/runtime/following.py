"""What the app itself follows: real changes of the store, the newest session and the branch."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_bridge.store.reader import StoreReader
from plateau_bridge.store.sessions import newest_session
from plateau_core.errors import PlateauError
from plateau_core.git import current_branch, head_commit
from plateau_tui.runtime.section import Section, Trigger, ViewScope


@dataclass(frozen=True)
class Following:
    newest: str | None
    is_behind: bool
    """Nothing is pinned, and another session is on screen."""


class FollowingSection(Section[Following]):
    # The tick is for a commit that lands just after its file event.
    wakes_on = Trigger.DATABASE_FILES | Trigger.SESSION | Trigger.TICK
    reports_in = "receipts"
    _reader: StoreReader | None = None
    _version: object = None
    _newest: str | None = None

    def load(self, scope: ViewScope) -> Following:
        self._reader = self._reader or StoreReader(scope.root)
        seen, self._version = self._version, None
        try:
            version = self._reader.version()
        except PlateauError:
            if seen is not None:
                self.announce(Trigger.STORE)
            raise
        if version != seen:
            with self._reader as db:
                session = newest_session(db)
            self._newest = session.id if session else None
            self.announce(Trigger.STORE)
        self._version = version
        return Following(self._newest, not scope.pinned and scope.session != self._newest)

    def close(self) -> None:
        if self._reader is not None:
            self._reader.close()


class BranchSection(Section[str]):
    wakes_on = Trigger.SOURCE

    def load(self, scope: ViewScope) -> str:
        return current_branch(scope.root) or (head_commit(scope.root) or "")[:7]
