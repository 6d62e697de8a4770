"""Copies of position files as someone else left them, so that a checkpoint loses no words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from plateau_core.files import hash_bytes, read_bytes, write_atomic
from plateau_core.root import relative, state_path, writable_state_path
from plateau_core.tasks.task import Task

_FOLDER = "replaced"


def copies_folder(task: Task) -> str:
    return relative(task.root, state_path(task.root, _FOLDER))


def written_by_others(task: Task, files: Mapping[str, bytes | None]) -> dict[str, bytes]:
    """Those that are not, byte for byte, what the last checkpoint wrote."""
    ours = read_bytes(state_path(task.root, _FOLDER, _hashes_name(task))) or b""
    return {
        name: data for name, data in files.items() if data and hash_bytes(data).encode() not in ours
    }


def keep_copies(task: Task, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        copy = f"{task.id}-{hash_bytes(data)[-8:]}-{name}"
        write_atomic(writable_state_path(task.root, _FOLDER, copy), data)


def note_as_ours(task: Task, contents: Iterable[bytes]) -> None:
    """Losing this note costs only one more copy."""
    hashes = "".join(f"{hash_bytes(data)}\n" for data in contents)
    write_atomic(writable_state_path(task.root, _FOLDER, _hashes_name(task)), hashes.encode())


def _hashes_name(task: Task) -> str:
    return f".{task.id}.written"
