"""Variables that make tools outside the project use the copy, and leave the real one alone."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterator, Mapping

from plateau_core.files import text_or_empty, write_atomic
from plateau_core.proof.scratch.copier import Moves, installed_from

# Nothing may be installed into, or synced with, an environment that is not a copy.
_NO_INSTALLING = {
    "UV_NO_SYNC": "1",
    "PIP_REQUIRE_VIRTUALENV": "1",
    "POETRY_VIRTUALENVS_CREATE": "false",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
# For a Python that we cannot copy (conda's, the system's) with the project installed editable.
_SITECUSTOMIZE = """\
import os, sys

def _redirect(root, copy):
    def moved(path):
        inside = isinstance(path, str) and (path + os.sep).startswith(root + os.sep)
        return copy + path[len(root):] if inside and "-packages" not in path else path

    sys.path[:] = map(moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
    for finder in sys.meta_path:
        for package, path in getattr(finder, "_redirections", {}).items():
            finder._redirections[package] = moved(path)

def _run_the_next():
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1:] if here in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", [path for path in later if path != here])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))

if sys.version_info[0] > 2:
    _redirect(*PLACES)
    _run_the_next()
"""


def outside_folders(root: str, env: Mapping[str, str]) -> Iterator[str]:
    """Folders elsewhere that belong to this project: its virtualenv, and Cargo's target."""
    python = shutil.which("python3", path=env.get("PATH")) or ""
    candidates = (
        env.get("VIRTUAL_ENV", ""),
        env.get("UV_PROJECT_ENVIRONMENT", ""),
        os.path.dirname(os.path.dirname(python)),
        *(os.path.realpath(os.path.join(root, name)) for name in (".venv", "venv")),
        *_poetry_environments(root, env),
    )
    found = [folder for folder in candidates if _has_installed(folder, root)]
    found += [env.get("CARGO_TARGET_DIR", ""), env.get("CARGO_BUILD_TARGET_DIR", "")]
    for folder in dict.fromkeys(folder.rstrip("/") for folder in found):
        if os.path.isabs(folder) and not f"{folder}/".startswith(f"{root}/"):
            yield folder


def environment_for_copy(
    env: Mapping[str, str], root: str, moves: Moves, folder: str
) -> dict[str, str]:
    """`folder` takes the files that this needs, and the runs' temporary files."""
    copy = moves.places[root]
    moved = {name: moves(value) for name, value in env.items()} | _NO_INSTALLING
    site, temporary = os.path.join(folder, "site"), os.path.join(folder, "t")
    os.mkdir(temporary)
    write_atomic(f"{site}/sitecustomize.py", f"PLACES = {(root, copy)!a}\n{_SITECUSTOMIZE}")
    moved["PYTHONPATH"] = os.pathsep.join(filter(None, (site, moved.get("PYTHONPATH"))))
    moved |= {"TMPDIR": temporary, "PWD": copy}
    for found in _poetry_environments(root, env):
        if found in moves.places:
            moved.setdefault("VIRTUAL_ENV", moves.places[found])
    if _shares_cargo_target(root, env):
        moved.setdefault("CARGO_TARGET_DIR", os.path.join(folder, "target"))
    return moved


def _has_installed(environment: str, root: str) -> bool:
    if not os.path.isfile(os.path.join(environment or "/", "pyvenv.cfg")):
        return False
    folders = glob.glob(f"{glob.escape(environment)}/lib/*/site-packages")
    return any(any(installed_from(folder, Moves({root: ""}))) for folder in folders)


def _poetry_environments(root: str, env: Mapping[str, str]) -> list[str]:
    """Poetry finds a project's environment by the project's path, which the copy has not."""
    if not os.path.exists(os.path.join(root, "poetry.lock")):
        return []
    home = env.get("HOME", "")
    caches = (env.get("XDG_CACHE_HOME", f"{home}/.cache"), f"{home}/Library/Caches")
    patterns = (f"{glob.escape(cache)}/pypoetry/virtualenvs/*" for cache in caches)
    return sorted(folder for pattern in patterns for folder in glob.glob(pattern))


def _shares_cargo_target(root: str, env: Mapping[str, str]) -> bool:
    homes = (f"{root}/.cargo", env.get("CARGO_HOME") or f"{env.get('HOME', '')}/.cargo")
    files = (f"{home}/{name}" for home in homes for name in ("config.toml", "config"))
    return any("target-dir" in text_or_empty(file) for file in files)
