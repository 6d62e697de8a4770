"""Whether the content that a glance rests on was edited, without measuring it. On the hook path."""

from __future__ import annotations

import os

from plateau_core.content.digests import Digests, touched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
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
        others = list(self.others)
        paths = [others[place] for place in touched(root, others, self.others.values())]
        # A touched folder says where to look first, which spares a look at every file.
        if folders := [path for path in paths if path.endswith(os.sep)][:_MOST_TRIED]:
            names = {folder[len(root) + 1 : -1] for folder in folders}
            near = [at for at, path in enumerate(self.files) if path.rpartition("/")[0] in names]
            if self._compare_files(root, near) == EDITED or self._has_new_file(root, folders):
                return EDITED
        verdict = self._compare_files(root, range(len(self.files)))
        return UNKNOWN if paths and verdict == SAME else verdict

    def _compare_files(self, root: str, places: Sequence[int]) -> str:
        present, tried = Digests(root, remembering=False), 0
        files = [self.files[place] for place in places]
        stamps = [self.stamps[place] for place in places]
        for tried, found in enumerate(touched(root, files, stamps), 1):
            if present.of([files[found]]).get(files[found], "") != self.digests[places[found]]:
                return EDITED
            if tried == _MOST_TRIED:
                break
        return UNKNOWN if tried else SAME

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
