"""Which diffs a person has read. A mark is on two versions of a file, so an edit outdates it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from plateau_core.authority.storage import (
    DamagedRecord,
    read_record,
    record_lock,
    record_path,
    write_record,
)
from plateau_core.changes.patch import FileDiff, patch_text
from plateau_core.errors import StrPath
from plateau_core.files import hex_digest

UNREAD, READ, CHANGED_AGAIN = "unread", "read", "changed again"
_FILE = "read.json"
_KEPT = 5000


@dataclass(frozen=True)
class ReadMarks:
    # A file and its old version -> the new versions that were read against that. Oldest first.
    versions: Mapping[str, list[str]]

    def state_of(self, file: FileDiff) -> str:
        read = self.versions.get(_subject(file), [])
        return UNREAD if not read else READ if _version(file) in read else CHANGED_AGAIN


def read_marks(root: StrPath) -> ReadMarks:
    with suppress(DamagedRecord):  # The next mark replaces it.
        stored = read_record(
            record_path(root, _FILE),
            lambda data: {subject: list(read) for subject, read in data["read"].items()},
        )
        return ReadMarks(stored or {})
    return ReadMarks({})


def set_read(root: StrPath, files: Iterable[FileDiff], is_read: bool = True) -> None:
    """Of the versions that were shown, whatever the files hold by now."""
    with record_lock(root, "review"):
        versions = dict(read_marks(root).versions)
        for file in files:
            earlier = versions.pop(_subject(file), [])
            if is_read:
                versions[_subject(file)] = [*earlier[-9:], _version(file)]
        write_record(record_path(root, _FILE), {"read": dict(list(versions.items())[-_KEPT:])})


def _subject(file: FileDiff) -> str:
    return f"{file.old_digest} {file.path}"


def _version(file: FileDiff) -> str:
    """A diff that came from a patch or a transcript has no digests."""
    return file.new_digest if file.old_digest or file.new_digest else hex_digest(patch_text([file]))
