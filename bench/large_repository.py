"""A generated repository with all that makes one slow: files, packages, assets and submodules."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

_FILES_A_FOLDER = 20
_SUBMODULES, _FILES_A_SUBMODULE = 2, 1_000
ASSETS, ASSET_BYTES = 32, 64 * 1024 * 1024


def build(root: Path, files: int) -> None:
    """As many files again are in an ignored `node_modules`. The assets are sparse, and tracked."""
    for number in range(_SUBMODULES):
        _write_sources(root / f"libs/lib{number}", range(_FILES_A_SUBMODULE))
        _commit(root / f"libs/lib{number}")
        with (root / ".gitmodules").open("a") as listed:
            listed.write(f'[submodule "lib{number}"]\npath = libs/lib{number}\nurl = ./none\n')
    _write_sources(root, range(files - _SUBMODULES * _FILES_A_SUBMODULE - ASSETS))
    _write_sources(root / "node_modules", range(files))
    (root / ".gitignore").write_text("node_modules/\n")
    (root / "assets").mkdir()
    for number in range(ASSETS):
        with (root / f"assets/film{number}.bin").open("wb") as asset:
            asset.truncate(ASSET_BYTES)
        os.utime(asset.name, (1e9, 1e9))  # or git reads one again that is as new as its index
    _commit(root)


def grow(root: Path, files: int, more: int) -> None:
    _write_sources(root, range(files, files + more))
    _write_sources(root / "node_modules", range(files, files + more))
    _commit(root)


def _write_sources(top: Path, numbers: range) -> None:
    """One folder in ten holds tests. Few texts differ, so that committing them is quick."""
    for first in numbers[::_FILES_A_FOLDER]:
        part = first // _FILES_A_FOLDER
        kind, prefix = ("tests", "test_") if part % 10 == 9 else ("src", "")
        os.makedirs(folder := f"{top}/{kind}/area{part // 50}/part{part}", exist_ok=True)
        for number in range(first, min(first + _FILES_A_FOLDER, numbers.stop)):
            with open(f"{folder}/{prefix}module{number}.py", "w") as file:
                file.write(f"value = {number % 500}\n" * 50)


def _commit(top: Path) -> None:
    quiet = ("-c", "gc.auto=0", "-c", "core.compression=1")
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        subprocess.run(["git", *quiet, *arguments], cwd=top, check=True, capture_output=True)
