"""Keeping the diff of one piece of work as a patch file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plateau_core.changes.diff import compare
from plateau_core.changes.moment_content import snapshot_of
from plateau_core.changes.moments import START, moments_of, take_moment
from plateau_core.changes.patch import FileDiff, patch_text
from plateau_core.content.scanner import measure
from plateau_core.errors import PlateauError
from plateau_core.files import write_atomic
from plateau_core.proof.snapshot import present_snapshot
from plateau_core.redact import redact
from plateau_core.text import encodable


def save_patch(path: Path, files: Iterable[FileDiff]) -> None:
    write_atomic(path, encodable(redact(patch_text(files))))


@contextmanager
def recording(root: Path, patch: Path) -> Iterator[None]:
    """Work that is tried again keeps its first start. A failure to record never stops the work."""
    start = None
    with suppress(PlateauError):
        start = next(iter(moments_of(root, str(patch))), None) or take_moment(
            root, str(patch), START
        )
    yield
    if start:
        with suppress(PlateauError):
            present = present_snapshot(str(root), measure(root))
            save_patch(patch, compare(snapshot_of(start, present), present))
