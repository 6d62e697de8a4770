"""Where runs may be. It is apart from `runs`, which a project without any never has to load."""

from __future__ import annotations

import os
import sys
from pathlib import Path

MISSIONS = ".plateau-agency/meters"


def installed_run_folders(root: Path) -> list[Path]:
    """The original writes inside its own package, for every repository alike."""
    installs = [root, *map(Path, filter(None, sys.path)), *root.glob("*venv/lib/*/site-packages")]
    return list(dict.fromkeys(path.resolve() / "plateau/agency/runs" for path in installs))


def may_have_runs(root: Path) -> bool:
    places = (root / "qa-artifacts", root / MISSIONS, *installed_run_folders(root))
    return any(map(os.path.isdir, places))
