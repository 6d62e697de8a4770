"""The whole content at a moment, rebuilt from its commit and the files that were unlike it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from functools import lru_cache

from plateau_core.changes.moments import UNCOPIED, Moment, read_moment, uncopied_mark
from plateau_core.content.scanner import differing
from plateau_core.proof.snapshot import Snapshot, snapshot_at


def snapshot_of(moment: Moment, present: Snapshot) -> Snapshot:
    """The whole content at that moment."""
    kept = read_moment(moment)
    committed = snapshot_at(present, kept.commit).files if kept.commit else {}
    listed = tuple(path for path in kept.files if path.endswith("/"))
    files = {path: digest for path, digest in committed.items() if not path.startswith(listed)}
    for path, digest in kept.files.items():
        is_untouched = digest.startswith(UNCOPIED) and digest == uncopied_mark(present.root, path)
        files[path] = present.files.get(path, "") if is_untouched else digest
    files = {path: digest for path, digest in files.items() if digest}
    return replace(present, files=files, folder=os.path.dirname(moment.path), commit=kept.commit)


def changed_between(start: Moment, end: Moment, present: Snapshot) -> tuple[str, ...]:
    """Whoever changed them: this is the checkout's account, not a session's."""
    return _changed_between(start, end, _Unkeyed(present))


@dataclass(frozen=True)
class _Unkeyed:
    """No part of a cache's key: what two moments held does not depend on the present."""

    present: Snapshot = field(compare=False)


@lru_cache(maxsize=1024)
def _changed_between(start: Moment, end: Moment, now: _Unkeyed) -> tuple[str, ...]:
    old, new = read_moment(start), read_moment(end)
    if old.commit == new.commit:
        return tuple(path for path in differing(old.files, new.files) if not path.endswith("/"))
    whole = snapshot_of(start, now.present), snapshot_of(end, now.present)
    return tuple(differing(whole[0].files, whole[1].files))
