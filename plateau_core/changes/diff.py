"""Comparing two snapshots. Git does it, in a temporary folder, so it needs no repository."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from plateau_core.changes.patch import ADDED, DELETED, MODIFIED, FileDiff, Hunk, parse_patch
from plateau_core.content.digests import EXECUTABLE
from plateau_core.content.scanner import differing
from plateau_core.git import git
from plateau_core.proof.snapshot import LINK, Snapshot
from plateau_core.text import compact_number

MAX_DIFFED_BYTES = 4 * 1024 * 1024
_OPTIONS = ("--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv")
_UNCONFIGURED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIFF_OPTS": ""}
_Pair = tuple[bytes | None, bytes | None]


@dataclass(frozen=True)
class _Question:
    changed: tuple[tuple[str, str, str], ...]  # a path, and its old and new digests
    context: int
    old: Snapshot = field(compare=False)
    new: Snapshot = field(compare=False)


def compare(old: Snapshot, new: Snapshot, context: int = 3) -> tuple[FileDiff, ...]:
    """By path. A file that moved and kept half of its lines is one rename."""
    paths = differing(old.files, new.files)
    changed = tuple((path, old.files.get(path, ""), new.files.get(path, "")) for path in paths)
    return _answer(_Question(changed, context, old, new)) if changed else ()


def hunks_between(texts: Sequence[tuple[str, str]]) -> list[tuple[Hunk, ...]]:
    """The hunks from the first text of each pair to the second."""
    pairs = {n: (_encoded(old), _encoded(new)) for n, (old, new) in enumerate(texts)}
    found = {int(file.path): file.hunks for file in _git_diff(pairs.items(), 3)}
    return [found.get(number, ()) for number in pairs]


def _encoded(text: str) -> bytes:
    return (text.removesuffix("\n") + "\n" if text else "").encode("utf-8", "replace")


@lru_cache(maxsize=2)
def _answer(question: _Question) -> tuple[FileDiff, ...]:
    paths = [path for path, _, _ in question.changed]
    old, new = _bytes_of(question.old, paths), _bytes_of(question.new, paths)
    files: list[FileDiff] = []
    pairs: dict[int, _Pair] = {}
    for number, (path, was, now) in enumerate(question.changed):
        pair = old.get(path), new.get(path)
        if note := _why_no_lines(was, now, pair):
            status = MODIFIED if was and now else ADDED if now else DELETED
            binary = any(b"\0" in data[:8000] for data in pair if data)
            files.append(FileDiff(path, status, (), "", binary, note, was, now))
        else:
            pairs[number] = pair
    for found in _git_diff(pairs.items(), question.context):
        path, _, now = question.changed[int(found.path)]
        source, was, _ = question.changed[int(found.old_path[2:] or found.path)]
        pair = old.get(source), new.get(path)
        texts = [b"" if found.binary else data or b"" for data in pair]
        named = replace(
            found,
            path=path,
            old_path=source if found.old_path else "",
            note=_sizes(pair) if found.binary else _kind_note(was, now),
            old_digest=was,
            new_digest=now,
            old_text=os.fsdecode(texts[0]),
            new_text=os.fsdecode(texts[1]),
        )
        files.append(named)
    return tuple(sorted(files, key=lambda file: file.path))


def _bytes_of(snapshot: Snapshot, paths: Sequence[str]) -> dict[str, bytes]:
    """A link's are its target, as git has it."""
    digests = ((path, snapshot.files.get(path, "")) for path in paths)
    links = {path: os.fsencode(to.removeprefix(LINK)) for path, to in digests if _is_link(to)}
    return snapshot.read_all(paths) | links


def _is_link(digest: str) -> bool:
    return digest.startswith(LINK)


def _why_no_lines(was: str, now: str, pair: _Pair) -> str:
    if (was and pair[0] is None) or (now and pair[1] is None):
        return "one version is too large, or was not kept"
    if pair[0] == pair[1]:
        return _kind_note(was, now) or "no longer a link"
    if max(len(data or b"") for data in pair) > MAX_DIFFED_BYTES:
        return f"too large to compare, {_sizes(pair)}"
    return ""


def _kind_note(was: str, now: str) -> str:
    if _is_link(now or was):
        return "a symbolic link"
    if now and was.endswith(EXECUTABLE) != now.endswith(EXECUTABLE):
        return "made executable" if now.endswith(EXECUTABLE) else "no longer executable"
    return ""


def _sizes(pair: _Pair) -> str:
    return " → ".join(compact_number(len(data)) for data in pair if data is not None) + " bytes"


def _git_diff(pairs: Iterable[tuple[int, _Pair]], context: int) -> list[FileDiff]:
    """Each file is named by its number, which every file system can hold."""
    with tempfile.TemporaryDirectory(prefix="plateau-diff-") as folder:
        sides = [Path(folder, "a"), Path(folder, "b")]
        for side in sides:
            side.mkdir()
        for number, pair in pairs:
            for side, data in zip(sides, pair, strict=True):
                if data is not None:
                    (side / str(number)).write_bytes(data)
        env = _UNCONFIGURED | {"GIT_CEILING_DIRECTORIES": os.path.dirname(folder)}
        patch = git(folder, "diff", *_OPTIONS, "-M", f"-U{context}", "a", "b", env=env, ok=(0, 1))
    return [replace(file, path=file.path.removeprefix("b/")) for file in parse_patch(patch)]
