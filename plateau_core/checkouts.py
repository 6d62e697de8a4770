"""Which record a checkout owns, however its path is spelled. On the hook path.

A path does not name a checkout: a project can be deleted and another cloned in its place. So a
record holds a random mark, and its checkout holds the same one twice, in git's folder and in
`.plateau/`. A clone brings neither, and `git clean` or a new `git init` takes only one.
"""

from __future__ import annotations

import os

from plateau_core.errors import PlateauError
from plateau_core.files import FileLock, modified_at, text_or_empty, write_atomic

_IN_RECORD, _IN_GIT, _IN_STATE = "checkout", "plateau-checkout", ".plateau/checkout"
_MARK_BYTES = 16
_spellings: dict[str, str] = {}


def own_record(root: str, first: str) -> str:
    """`first`, unless an earlier checkout at this path owns it; then `first-2`, and so on."""
    folder, number = first, 1
    while _is_anothers(root, folder, following := f"{first}-{number + 1}"):
        folder, number = following, number + 1
    return folder


def _is_anothers(root: str, record: str, following: str) -> bool:
    if mark := _mark_in(os.path.join(record, _IN_RECORD)):
        return _is_foreign(root, mark)
    # Release 0.1.0 left no mark, but its record cannot be that of a clone made after it.
    first_used = modified_at(os.path.join(record, "tasks"))
    if first_used is None:
        return False
    mark = _mark_in(os.path.join(following, _IN_RECORD))  # git forgets a clone in time
    return (bool(mark) and not _is_foreign(root, mark)) or _cloned_at(root) > first_used


def _cloned_at(root: str) -> int:
    """By git's log of HEAD, which a copy or a backup keeps as it was; 0 if it does not say."""
    try:
        with open(os.path.join(root, ".git/logs/HEAD"), "rb") as log:
            entry, _, message = log.readline(8192).partition(b"\t")
        return int(entry.split()[-2]) if message.startswith(b"clone: ") else 0
    except (OSError, ValueError, IndexError):
        return 0


def mark_as_own(root: str, record: str) -> None:
    """The record is marked last, and not at all if the checkout cannot be."""
    places = [place for place in _places(root) if os.path.isdir(os.path.dirname(place))]
    places = [place for place in places if not os.path.islink(os.path.dirname(place))]
    if not places:
        return
    places.append(os.path.join(record, _IN_RECORD))
    try:
        with FileLock(os.path.join(record, "checkout.lock")):
            marks = [_mark_in(place) for place in places]
            mark = next(filter(None, reversed(marks)), os.urandom(_MARK_BYTES).hex())
            for place, found in zip(places, marks, strict=True):
                if found != mark:
                    write_atomic(place, mark)
    except PlateauError:
        return  # An unmarked record is that of whatever checkout has its path.


def _is_foreign(root: str, mark: str) -> bool:
    if _mark_in(os.path.join(root, _IN_STATE)) == mark:
        return False
    in_git = _places(root)[1:]
    return bool(in_git) and _mark_in(in_git[0]) != mark


def _places(root: str) -> list[str]:
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):
        link = text_or_empty(folder, 8192).removeprefix("gitdir:").strip()
        folder = os.path.join(root, link)
    is_gits = os.path.isfile(os.path.join(folder, "HEAD"))
    return [os.path.join(root, _IN_STATE), *([os.path.join(folder, _IN_GIT)] if is_gits else [])]


def _mark_in(path: str) -> str:
    mark = text_or_empty(path, 256).strip()
    return mark if len(mark) == 2 * _MARK_BYTES else ""


def stored_spelling(path: str) -> str:
    """A real path as its folders spell it, which `realpath` does not tell where case is ignored."""
    folder, name = os.path.split(path)
    if name and path not in _spellings:
        if name.swapcase() != name and os.path.lexists(os.path.join(folder, name.swapcase())):
            name = _stored_name(folder, name)
        _spellings[path] = os.path.join(stored_spelling(folder), name)
    return _spellings.get(path, path)


def _stored_name(folder: str, name: str) -> str:
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    if name in names:
        return name
    return next((each for each in names if each.casefold() == name.casefold()), name)
