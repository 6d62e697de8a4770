"""Whether the content that a glance rests on was edited, without measuring it. On the hook path."""

from __future__ import annotations

import os

from plateau_core.content.digests import Digests, touched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SAME, EDITED, UNKNOWN = "same", "edited", "unknown"
# Past this many touched paths that show no edit, a new measurement is the quicker way.
_MOST_TRIED = 50


class StampedContent:
    def __init__(self, fields: dict[str, Any]) -> None:
        # In step: the files whose edit would stale every result.
        self.files: list[str] = fields["files"]
        self.stamps: list[int | None] = fields["stamps"]
        self.digests: list[str] = fields["digests"]
        self.products: list[str] = fields["products"]
        # Folders, git's own lists, products, and protected files that are not content.
        self.others: dict[str, int | None] = fields["others"]

    def compare(self, root: str) -> str:
        present, tried = Digests(root, remembering=False), 0
        for tried, place in enumerate(touched(root, self.files, self.stamps), 1):
            path = self.files[place]
            if present.of([path]).get(path, "") != self.digests[place]:
                return EDITED
            if tried == _MOST_TRIED:
                return UNKNOWN
        others = list(self.others)
        paths = [others[place] for place in touched(root, others, self.others.values())]
        folders = [path for path in paths if path.endswith(os.sep)]
        if folders and self._has_new_file(root, folders[:_MOST_TRIED]):
            return EDITED
        return UNKNOWN if tried or paths else SAME

    def _has_new_file(self, root: str, folders: list[str]) -> bool:
        from plateau_core.content.kinds import CACHE_FOLDERS, is_content, is_under
        from plateau_core.git import git

        names = [f":(literal){folder}" for folder in folders]
        untracked = git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *names)
        new = set(untracked.split("\0")[:-1]).difference(self.files, self.products)
        return any(
            is_content(path) and not path.endswith("/") and not is_under(path, CACHE_FOLDERS)
            for path in new
        )
