"""The content at one moment, kept outside the project so that it can be run and compared later."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from plateau_core.authority.storage import read_record, write_record
from plateau_core.content.blobs import keep_blobs, present_bytes, read_blob
from plateau_core.content.caches import read_cache, write_cache
from plateau_core.content.digests import EXECUTABLE, short_hash
from plateau_core.content.digests import LINK as LINK
from plateau_core.content.kinds import folders_of, installed_among, is_content
from plateau_core.content.scanner import Content, content_id, digests_of
from plateau_core.errors import PlateauError
from plateau_core.files import file_stamp
from plateau_core.git import GitError, git, git_value, head_commit, raise_if_refused
from plateau_core.progress import Activity

_MAX_TEXT_BYTES = 1024 * 1024
_SUBMODULE, _SYMLINK, _PROGRAM, _PLAIN = "160000", "120000", "100755", "100644"
_LARGE_BYTES = 4 * 1024 * 1024
_OBJECTS, _MOST_OBJECTS = "large-objects", 10_000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`files` has each file's digest or, for a link, `LINK` and its target."""

    root: str
    files: Mapping[str, str]
    # Where bytes are looked for: a folder of ours, a commit, and last the project itself.
    folder: str = ""
    commit: str = ""

    @property
    def id(self) -> str:
        return content_id(dict(sorted(self.files.items())))

    def without(self, paths: Collection[str]) -> Snapshot:
        files = {path: digest for path, digest in self.files.items() if path not in paths}
        return replace(self, files=files)

    def read(self, path: str) -> bytes | None:
        """The bytes that the file had. None if it was absent or a link, or they are lost."""
        digest = self.files.get(path, LINK).removesuffix(EXECUTABLE)
        if digest.startswith(LINK):
            return None
        return next(
            (data for data in self._copies(path, digest) if short_hash(data) == digest), None
        )

    def text(self, path: str) -> str | None:
        """Only of source as tools read it, so that encoding it again gives the same bytes."""
        data = self.read(path)
        if data is None or len(data) > _MAX_TEXT_BYTES or b"\0" in data:
            return None
        with suppress(UnicodeDecodeError):
            return data.decode()
        return None

    def read_all(self, paths: Iterable[str]) -> dict[str, bytes]:
        """As `read`, less those that it would give None for, and with one git for them all."""
        wanted = [path for path in paths if not self.files.get(path, LINK).startswith(LINK)]
        committed: dict[str, bytes] = {}
        if self.commit and len(wanted) > 1:
            with suppress(GitError):
                committed = _all_committed(self.root, self.commit, set(wanted))
        kept, found = replace(self, commit=""), {}
        for path in wanted:
            data = committed.get(path)
            if data is None or short_hash(data) != self.files[path].removesuffix(EXECUTABLE):
                data = kept.read(path)
            if data is not None or (data := self.read(path)) is not None:
                found[path] = data
        return found

    def _copies(self, path: str, digest: str) -> Iterator[bytes]:
        if self.folder and (data := read_blob(self.folder, digest)) is not None:
            yield data
        if self.commit:
            with suppress(GitError):
                yield _committed(self.root, self.commit, path)
        if (data := present_bytes(self.root, path)) is not None:
            yield data


def present_snapshot(root: str, content: Content, products: Collection[str] = ()) -> Snapshot:
    """The work as it stands, in place: content, less what a gate's run or an installer made."""
    left_out = {*installed_among(content.digests), *products}
    files = dict(content.digests)
    for path in left_out.difference(content.tracked):
        files.pop(path, None)
    for path in files.keys() & content.links:
        with suppress(OSError):
            files[path] = LINK + os.readlink(os.path.join(root, path))
    return Snapshot(root, files)


def keep_snapshot(present: Snapshot, folder: str, name: str) -> Snapshot:
    """Store it in `folder`. Snapshots in one folder share the files that they have in common."""
    kept = replace(present, folder=folder, commit=head_commit(present.root) or "")
    keep_blobs(kept.root, kept.files, folder, lambda: _unchanged_files(kept))
    write_record(os.path.join(folder, f"{name}.json"), {"files": kept.files, "commit": kept.commit})
    return kept


def read_snapshot(root: str, folder: str, name: str) -> Snapshot | None:
    return read_record(
        os.path.join(folder, f"{name}.json"),
        lambda data: Snapshot(root, dict(data["files"]), folder, data["commit"]),
    )


def snapshot_at(present: Snapshot, revision: str) -> Snapshot:
    """The content of a commit, as a checkout of it would hold it."""
    root = present.root
    name = f"{revision}^{{commit}}"
    commit = git_value(root, "rev-parse", "-q", "--verify", "--end-of-options", name)
    if commit is None:
        raise_if_refused(root)
        fix = "fetch it first; a shallow clone lacks it"
        raise PlateauError(f"there is no commit {revision}", file=root, fix=fix)
    return Snapshot(root, dict(_files_at(present, "", commit)), commit=commit)


def _files_at(present: Snapshot, prefix: str, commit: str) -> Iterator[tuple[str, str]]:
    top = os.path.join(present.root, prefix)
    tree, changed = list(_tree(top, commit)), _changed_since(top, commit)
    objects = {prefix + path: (mode, name) for mode, name, path in tree if path in changed}
    changed -= {path.removeprefix(prefix) for path in _only_touched(present, top, objects)}
    committed = _all_committed(top, commit, changed) if any(changed) else {}
    for mode, name, path in tree:
        full = prefix + path
        if not is_content(full):
            continue
        if mode == _SUBMODULE:
            if os.path.lexists(os.path.join(top, path, ".git")):
                yield from _files_at(present, f"{full}/", name)
        elif path not in changed:
            if full in present.files:
                yield full, present.files[full]
        elif mode == _SYMLINK:
            yield full, LINK + git(top, "cat-file", "blob", name)
        else:
            digest = short_hash(
                committed[path] if path in committed else _committed(top, commit, path)
            )
            yield full, digest + (EXECUTABLE if mode == _PROGRAM else "")


def _only_touched(present: Snapshot, top: str, objects: Mapping[str, tuple[str, str]]) -> set[str]:
    """The large files that have these modes and objects. Git hashes each content once."""
    root, digests = present.root, present.files
    large = {
        path: f"{digests[path]} {path}"
        for path in objects.keys() & digests.keys()
        if objects[path][0] == (_PROGRAM if digests[path].endswith(EXECUTABLE) else _PLAIN)
        and not digests[path].startswith(LINK)
        and (file_stamp(os.path.join(root, path)) or (0,))[-1] > _LARGE_BYTES
    }
    names = (large and read_cache(root, _OBJECTS, lambda data: dict(data["names"]))) or {}
    if unknown := [path for path, key in large.items() if key not in names]:
        with Activity("Comparing large files", len(unknown), per_file=0) as activity:
            for path in unknown:
                name = git(top, "hash-object", "--", os.path.join(root, path), timeout=600).strip()
                if digests_of(root, [path]).get(path) == digests[path]:
                    names[large[path]] = name
                activity.advance()
        write_cache(root, _OBJECTS, {"names": dict([*names.items()][-_MOST_OBJECTS:])})
    return {path for path, key in large.items() if names.get(key) == objects[path][1]}


def _tree(top: str, commit: str, *options: str) -> Iterator[tuple[str, str, str]]:
    """The mode, object and path of each entry."""
    for entry in git(top, "ls-tree", "-rz", commit, *options).split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        mode, _, name = details.split()
        yield mode, name, path


def _changed_since(top: str, commit: str) -> set[str]:
    """Unlike `git diff`, `diff-index` never refreshes the index. It may name too many."""
    return set(git(top, "diff-index", "-z", "--name-only", commit, "--").split("\0"))


def _committed(root: str, commit: str, path: str) -> bytes:
    for folder in sorted(folders_of([path])):
        if os.path.lexists(os.path.join(root, folder, ".git")):
            pinned = git(root, "rev-parse", f"{commit}:{folder[:-1]}").strip()
            return _committed(os.path.join(root, folder), pinned, path.removeprefix(folder))
    return os.fsencode(git(root, "cat-file", "--filters", f"{commit}:{path}"))


def _all_committed(top: str, commit: str, paths: Collection[str]) -> dict[str, bytes]:
    """Those that are plain files of this very repository, and whose names fit on a line."""
    asked = {
        path: f"{name} {path}\n"
        for mode, name, path in _tree(top, commit)
        if path in paths and mode not in (_SUBMODULE, _SYMLINK) and "\n" not in path
    }
    # The size that git would state is from before the filters, so a mark parts the files.
    mark, names = os.urandom(16).hex(), os.fsencode("".join(asked.values()))
    output = git(top, "cat-file", "--filters", f"--batch={mark}", stdin=names)
    parts = output.split(f"{mark}\n")[1:]
    if len(parts) != len(asked):
        return {}
    return {path: os.fsencode(part[:-1]) for path, part in zip(asked, parts, strict=True)}


def _unchanged_files(snapshot: Snapshot) -> set[str]:
    if not snapshot.commit:
        return set()
    paths = {path for _, _, path in _tree(snapshot.root, snapshot.commit)}
    return paths - _changed_since(snapshot.root, snapshot.commit)
