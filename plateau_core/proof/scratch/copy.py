"""The scratch copy: the present content at first, then any mixture that is laid over it."""

from __future__ import annotations

import glob
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from plateau_core.content.digests import EXECUTABLE
from plateau_core.content.kinds import folders_of
from plateau_core.errors import PlateauError, from_os_error
from plateau_core.files import file_stamp, names_in, remove
from plateau_core.proof.scratch.copier import Copier, Moves
from plateau_core.proof.scratch.environment import environment_for_copy, outside_folders
from plateau_core.proof.scratch.folder import scratch_folder
from plateau_core.proof.snapshot import LINK, Snapshot
from plateau_core.root import is_inside

_LEVELS_MIRRORED = 3
_MAX_NEIGHBOURS = 500


@dataclass(frozen=True)
class ScratchFile:
    data: bytes
    executable: bool = False
    is_link: bool = False


# How a mixture differs from the present content. None is no such file.
Overlay = Mapping[str, ScratchFile | None]


def file_of(snapshot: Snapshot, path: str) -> ScratchFile | None:
    digest = snapshot.files.get(path)
    if digest is None:
        return None
    if digest.startswith(LINK):
        return ScratchFile(os.fsencode(digest.removeprefix(LINK)), is_link=True)
    data = snapshot.read(path)
    if data is None:
        raise PlateauError("this version of the file was too large to keep, or is gone", file=path)
    return ScratchFile(data, executable=digest.endswith(EXECUTABLE))


class ScratchCopy:
    def __init__(
        self, present: Snapshot, products: Collection[str], moves: Moves, env: dict[str, str]
    ) -> None:
        self.root, self.env, self.moved = moves.places[present.root], env, moves
        self._present, self._products = present, products
        self.shares_packages = False
        self._overlay: Overlay = {}
        self._stamps = {path: self._stamp(path) for path in present.files}

    def lay(self, overlay: Overlay) -> None:
        """Hold the present content with `overlay` on it, whatever earlier runs have written."""
        if overlay == self._overlay:
            return  # One gate may build what the next one tests.
        rewritten = {path for path, stamp in self._stamps.items() if self._stamp(path) != stamp}
        paths = {*overlay, *self._overlay, *rewritten}
        files = {
            path: overlay[path] if path in overlay else file_of(self._present, path)
            for path in paths
        }
        try:
            for path in (*paths, *self._products):
                self._remove(path)
            for path, file in files.items():
                if file:
                    self._write(path, file)
        except OSError as error:
            raise from_os_error(error) from error
        self._stamps |= {path: self._stamp(path) for path in paths}
        self._overlay = overlay

    def new_folder(self) -> str:
        return tempfile.mkdtemp(dir=self.env["TMPDIR"])

    def _stamp(self, path: str) -> tuple[int, ...]:
        return file_stamp(os.path.join(self.root, path))

    def _remove(self, path: str) -> None:
        full = os.path.join(self.root, path)
        folder, name = os.path.split(full)
        if not is_inside(self.root, folder):
            return
        remove(full)
        # Python trusts bytecode whose source has the same size and second.
        stem = glob.escape(os.path.join(folder, "__pycache__", name.removesuffix(".py")))
        for compiled in glob.glob(f"{stem}.*pyc"):
            remove(compiled)
        # Python would import an empty folder as a package.
        for parent in sorted(folders_of([path]), reverse=True):
            if set(names_in(there := os.path.join(self.root, parent))) <= {"__pycache__"}:
                shutil.rmtree(there, ignore_errors=True)

    def _write(self, path: str, file: ScratchFile) -> None:
        full = os.path.join(self.root, path)
        if not is_inside(self.root, os.path.dirname(full)):
            raise PlateauError("lies behind a link that leaves the project", file=path)
        os.makedirs(os.path.dirname(full), exist_ok=True)
        if file.is_link:
            os.symlink(self.moved(os.fsdecode(file.data)), full)
            return
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(full, flags, 0o777 if file.executable else 0o666), "wb") as opened:
            opened.write(file.data)


@contextmanager
def scratch_copy(
    present: Snapshot,
    env: Mapping[str, str],
    products: Collection[str] = (),
    check: Callable[[], None] = lambda: None,
    *,
    whole: bool = False,
) -> Iterator[ScratchCopy]:
    """`products` are files that the gates' runs make: no mixture may inherit them.

    Installed packages are shared through links, which is quick, unless the copy is to be `whole`.
    """
    root = present.root
    products = [path for path in products if path not in present.files]
    try:
        with scratch_folder(root) as folder:
            places = {root: _mirror_surroundings(root, os.path.join(folder, "p"))}
            for number, outside in enumerate(outside_folders(root, env)):
                places[outside] = os.path.join(folder, f"e{number}")
            moves = Moves(places)
            copier = Copier(moves, check, whole=whole)
            copier.project(root, present.files, set(products))
            for outside in list(places)[1:]:
                copier.ignored(outside, places[outside])
            env_there = environment_for_copy(env, root, moves, folder)
            copy = ScratchCopy(present, products, moves, env_there)
            copy.shares_packages = copier.shares_packages
            yield copy
    except OSError as error:
        raise from_os_error(error) from error


def _mirror_surroundings(root: str, top: str) -> str:
    """The copy's place, among links to the project's neighbours: `../shared` still resolves."""
    shared = ("/", os.path.realpath(tempfile.gettempdir()))
    chain = [root]
    while len(chain) <= _LEVELS_MIRRORED and os.path.dirname(chain[0]) not in shared:
        chain.insert(0, os.path.dirname(chain[0]))
    here = os.path.join(top, os.path.basename(chain[0]))
    for folder, child in zip(chain, map(os.path.basename, chain[1:]), strict=False):
        os.makedirs(here)
        for name in names_in(folder)[:_MAX_NEIGHBOURS]:
            if name not in (child, ".git"):
                with suppress(OSError):
                    os.symlink(os.path.join(folder, name), os.path.join(here, name))
        here = os.path.join(here, child)
    return here
