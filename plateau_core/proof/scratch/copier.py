"""Copying a project with what it ignores. Installed packages are linked; all else is our own."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from contextlib import suppress
from urllib.parse import unquote

from plateau_core.content.kinds import BUILD_FOLDERS, folders_of
from plateau_core.files import names_in, object_or_empty, text_or_empty
from plateau_core.git import GitError, git, git_value
from plateau_core.loose import as_mapping
from plateau_core.root import is_inside, is_linked_worktree

_NEVER_COPIED = frozenset({"__pycache__", ".pytest_cache", ".ruff_cache", ".git"})
_PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages", "dist-packages"})
_OUR_OWN = (".plateau/", "qa-artifacts/")
_OUR_TASK = ".plateau/control"
_NODE_CACHES = frozenset({".cache", ".vite", ".vite-temp", ".vitest", ".tmp"})
_SCOPE = re.compile("@[^@]+")
_STORE_ENTRY = re.compile(r".*/\.pnpm/[^/]+")
_NEEDS = ("dependencies", "peerDependencies", "optionalDependencies")
_CARGO_LIBRARIES = (".rlib", ".rmeta", ".so", ".dylib", ".a")
_CARGO_UNIT = re.compile(r"-[0-9a-f]{16}")
_MAX_TEXT_BYTES = 512 * 1024
# An ignored file or folder past these is too large to copy.
_MAX_BYTES = 256 * 1024 * 1024
_MAX_ENTRIES = 10_000


class Moves:
    """Folders and their copies. Text that names one is made to name the other."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self.places = dict(places)
        names = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?:(?<![\w.-])|(?<=-[IL]))(?:{names})(?![\w.-])")

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: self.places[found[0]], text)


class Copier:
    """`check` is called often, and raises to give up. `whole` copies installed packages too."""

    def __init__(self, moves: Moves, check: Callable[[], None], *, whole: bool) -> None:
        self._moves, self._check, self._whole = moves, check, whole
        self.shares_packages = False

    def project(self, root: str, work: Collection[str], left_out: Collection[str]) -> None:
        """`work` is copied byte for byte, and the ignored files around it as each kind needs."""
        copy = self._moves.places[root]
        holding = {"", *folders_of(work)}
        for folder in sorted(holding):
            os.makedirs(os.path.join(copy, folder), exist_ok=True)
            for entry in self._entries(os.path.join(root, folder)):
                path = folder + entry.name
                target = os.path.join(copy, path)
                if path in work and not entry.is_symlink():
                    shutil.copy2(entry.path, target)
                elif entry.name == ".git":
                    _copy_repository(os.path.dirname(entry.path), os.path.dirname(target))
                elif not (f"{path}/" in _OUR_OWN or f"{path}/" in holding or path in left_out):
                    self.ignored(entry.path, target)
        if os.path.isdir(task := os.path.join(root, _OUR_TASK)):
            self.ignored(task, os.path.join(copy, _OUR_TASK))

    def ignored(self, source: str, target: str) -> None:
        """What cannot be read is left out: the control run shows whether it mattered."""
        name = os.path.basename(source)
        with suppress(FileNotFoundError, PermissionError):
            if os.path.islink(source):
                self._link(source, target)
            elif not os.path.isdir(source):
                self._file(source, target)
            elif name in _NEVER_COPIED or is_linked_worktree(source):
                return
            elif is_inside(source, target):
                os.mkdir(target)  # The temporary folder lies in the project, and holds this copy.
            elif self._whole and name in _PACKAGE_FOLDERS:
                self._everything(source, target)
            elif name in ("site-packages", "dist-packages"):
                self._python_packages(source, target)
            elif name == "node_modules":
                self._node_packages(source, target)
            elif os.path.isdir(os.path.join(source, ".fingerprint")):
                self._cargo_profile(source, target)
            elif os.path.isdir(os.path.join(source, "conda-meta")):
                os.symlink(source, target)
            elif os.path.isfile(os.path.join(source, "pyvenv.cfg")) or _is_small(source):
                self._folder(source, target)
            elif name not in BUILD_FOLDERS - {"vendor"} and not name.startswith("."):
                os.symlink(source, target)  # Data is only read. A build or a cache is made again.

    def _entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        with os.scandir(folder) as entries:
            listed = list(entries)
        for entry in listed:
            self._check()
            yield entry

    def _folder(self, source: str, target: str) -> None:
        os.makedirs(target, exist_ok=True)
        for entry in self._entries(source):
            self.ignored(entry.path, os.path.join(target, entry.name))

    def _everything(self, source: str, target: str) -> None:
        os.mkdir(target)
        for entry in self._entries(source):
            is_folder = entry.is_dir(follow_symlinks=False) and entry.name not in _NEVER_COPIED
            (self._everything if is_folder else self.ignored)(entry.path, f"{target}/{entry.name}")

    def _share(self, source: str, target: str) -> None:
        self.shares_packages = True
        os.symlink(source, target)

    def _link(self, source: str, target: str) -> None:
        """It leads to the copy of what it led to or, if there is none, to the thing itself."""
        written, moved = os.readlink(source), self._moves(_place_of(source))
        leads_there = os.path.normpath(os.path.join(os.path.dirname(target), written)) == moved
        os.symlink(written if leads_there else moved, target)

    def _file(self, source: str, target: str) -> None:
        """Scripts, `.pth` files, `.env` and build files often name the project's folder."""
        status = os.stat(source)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
            os.symlink(source, target)
        elif status.st_size > _MAX_TEXT_BYTES:
            is_installed = os.path.isfile(os.path.join(os.path.dirname(source), "..", "pyvenv.cfg"))
            (os.symlink if is_installed else shutil.copy2)(source, target)
        else:
            with open(source, "rb") as old, open(target, "wb") as new:
                data = old.read()
                new.write(data if b"\0" in data else os.fsencode(self._moves(os.fsdecode(data))))
            shutil.copystat(source, target)

    def _python_packages(self, source: str, target: str) -> None:
        """What was installed from the project is copied, since a gate may install it again."""
        own = {name for name in installed_from(source, self._moves) if name != ".."}
        os.mkdir(target)
        for entry in self._entries(source):
            there = os.path.join(target, entry.name)
            if entry.name in own or entry.name.endswith((".pth", ".egg-link")):
                self.ignored(entry.path, there)
            elif entry.name.endswith(".dist-info") and entry.is_dir():
                os.mkdir(there)  # To uv, a link here is a package that it must install again.
                for name in os.listdir(entry.path):
                    os.symlink(f"{entry.path}/{name}", f"{there}/{name}")
            elif entry.name not in _NEVER_COPIED:
                self._share(entry.path, there)

    def _node_packages(self, source: str, target: str, copied: Set[str] | None = None) -> None:
        """A workspace's packages are links here already, and so lead into the copy.

        Node resolves imports from a package's real place, so one that leads to them is copied.
        """
        os.mkdir(target)
        copied = self._dependents(source) if copied is None else copied
        for entry in self._entries(source):
            there = os.path.join(target, entry.name)
            if entry.name in _NODE_CACHES:
                continue
            if not entry.is_dir(follow_symlinks=False) or entry.name == ".bin":
                self.ignored(entry.path, there)
            elif entry.name in (".pnpm", "node_modules") or _SCOPE.fullmatch(entry.name):
                self._node_packages(entry.path, there, copied)
            elif entry.path in copied:
                self._everything(entry.path, there)
            else:
                self._share(entry.path, there)

    def _dependents(self, modules: str) -> set[str]:
        """The installed packages that import one of the workspace's, at any remove."""
        reached = {path for path in _packages_in(modules) if self._is_workspace_link(path)}
        needs = {path: _npm_needs(path, modules) for path in _packages_in(modules) if reached}
        # pnpm links what a package imports beside it. Under npm only its manifest tells.
        for name in names_in(store := f"{modules}/.pnpm"):
            links = set(filter(os.path.islink, _packages_in(f"{store}/{name}/node_modules")))
            reached.update(filter(self._is_workspace_link, links))
            places = (_STORE_ENTRY.match(_place_of(link)) for link in links)
            needs[f"{store}/{name}"] = links | {place[0] for place in places if place}
        while more := {path for path in needs.keys() - reached if needs[path] & reached}:
            reached |= more
        return reached

    def _is_workspace_link(self, path: str) -> bool:
        place = _place_of(path) if os.path.islink(path) else "/node_modules/"
        return "/node_modules/" not in place and self._moves(place) != place

    def _cargo_profile(self, source: str, target: str) -> None:
        """Compiled dependencies are reused. The workspace's own crates are built afresh."""
        own = _workspace_units(source)
        for part in (".fingerprint", "build", "deps"):
            if not os.path.isdir(folder := os.path.join(source, part)):
                continue
            os.makedirs(os.path.join(target, part))
            for entry in self._entries(folder):
                there = os.path.join(target, part, entry.name)
                if not (unit := _CARGO_UNIT.search(entry.name)) or unit[0] in own:
                    continue
                if entry.name.endswith(_CARGO_LIBRARIES):
                    os.symlink(entry.path, there)
                elif entry.is_dir():
                    shutil.copytree(entry.path, there, symlinks=True)
                elif entry.name.endswith(".d"):
                    shutil.copy2(entry.path, there)


def _packages_in(modules: str) -> Iterator[str]:
    for name in names_in(modules):
        if _SCOPE.fullmatch(name) and not os.path.islink(f"{modules}/{name}"):
            yield from _packages_in(f"{modules}/{name}")
        elif not name.startswith("."):
            yield f"{modules}/{name}"


def _npm_needs(package: str, modules: str) -> set[str]:
    """What it imports, and what the packages inside it do."""
    manifest = object_or_empty(f"{package}/package.json")
    names = (name for key in _NEEDS for name in as_mapping(manifest.get(key)))
    inner = () if os.path.islink(package) else _packages_in(f"{package}/node_modules")
    return {f"{modules}/{name}" for name in names}.union(*(_npm_needs(p, modules) for p in inner))


def _place_of(link: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))


def installed_from(packages: str, moves: Moves) -> Iterator[str]:
    """The entries of a `site-packages` that belong to a project which is being copied."""
    for name in os.listdir(packages):
        if name.endswith(".dist-info"):
            url = unquote(str(object_or_empty(f"{packages}/{name}/direct_url.json").get("url")))
            if moves(url) != url:
                record = text_or_empty(f"{packages}/{name}/RECORD").splitlines()
                yield from (name, *(re.split("[/,]", line)[0] for line in record))


def _workspace_units(profile: str) -> set[str]:
    """Rustc lists a workspace crate's sources by relative paths, and all others' by full ones."""
    units = set()
    for name in os.listdir(deps) if os.path.isdir(deps := f"{profile}/deps") else ():
        unit = _CARGO_UNIT.search(name) if name.endswith(".d") else None
        if unit and not text_or_empty(f"{deps}/{name}").partition(": ")[2].startswith("/"):
            units.add(unit[0])
    return units


def _is_small(folder: str) -> bool:
    """Not counting what `Copier.ignored` links or leaves out."""
    entries = size = 0
    for here, folders, files in os.walk(folder):
        if ".fingerprint" in folders or (here != folder and is_linked_worktree(here)):
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in _NEVER_COPIED | _PACKAGE_FOLDERS]
        entries += len(files) + len(folders)
        with suppress(OSError):
            size += sum(os.lstat(os.path.join(here, name)).st_size for name in files)
        if entries > _MAX_ENTRIES or size > _MAX_BYTES:
            return False
    return True


def _copy_repository(source: str, target: str) -> None:
    """Its own refs and index over borrowed objects, with no way to push back to the source."""
    with suppress(GitError):
        own = os.path.join(target, ".git")
        git(source, "clone", "-q", "--mirror", "--shared", "--template=", source, own)
        git(own, "config", "--remove-section", "remote.origin")
        git(own, "config", "core.bare", "false")
        names = ("index", "info/exclude")
        asked = [word for name in names for word in ("--git-path", name)]
        found = (git_value(source, "rev-parse", *asked) or "").splitlines()
        os.makedirs(os.path.join(own, "info"), exist_ok=True)
        for name, path in zip(names, found, strict=False):
            with suppress(FileNotFoundError):
                shutil.copy2(os.path.join(source, path), os.path.join(own, name))
