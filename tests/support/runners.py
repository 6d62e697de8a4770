"""The real test runners, each with what a tiny project needs to use it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CACHE = Path(__file__).resolve().parents[2] / ".cache"
NODE_MODULES = CACHE / "runners" / "node_modules"
# Read before a test gets its throwaway home, where rustup would find no toolchain.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))

COMMANDS = {
    "pytest": "pytest -q",
    "unittest": "python -m unittest",
    "node": "node --test",
    "jest": "node_modules/.bin/jest",
    "vitest": "node_modules/.bin/vitest run",
    "go": "go test ./...",
    "cargo": "cargo test --offline",
}
MANIFESTS = {
    "jest": {"package.json": '{"name": "shop"}\n'},
    "vitest": {"package.json": '{"name": "shop", "type": "module"}\n'},
    "go": {"go.mod": "module example.com/shop\n\ngo 1.19\n"},
    "cargo": {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'},
}


def runner_param(runner, *values, **options):
    """A test's parameters, marked slow unless the runner is Python's."""
    marks = () if runner in ("pytest", "unittest") else pytest.mark.runners
    return pytest.param(runner, *values, marks=marks, **options)


def set_up(runner, project, monkeypatch):
    """Make `project` ready for the runner, or skip. Returns the command that runs its tests."""
    if runner in ("jest", "vitest"):
        if not (NODE_MODULES / runner).exists():
            pytest.skip(f"{runner} is not installed; run scripts/install_runners.py")
        (project.root / "node_modules").symlink_to(NODE_MODULES)
    elif runner != "unittest" and not shutil.which(runner):
        pytest.skip(f"{runner} is not on PATH")
    monkeypatch.setenv("GOCACHE", str(CACHE / "go-build"))
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    # This project's own plugins take most of a second to load.
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(f"-p no:{name}" for name in _PLUGINS))
    if runner == "cargo" and _cargo_version() < (1, 73):
        pytest.skip("before Cargo 1.73 a failed assertion was printed in another form")
    ignored = "node_modules\ntarget\nCargo.lock\n__pycache__\n"
    for name, text in {".gitignore": ignored, **MANIFESTS.get(runner, {})}.items():
        project.write(name, text)
    return COMMANDS[runner]


def _cargo_version():
    words = subprocess.check_output(["cargo", "--version"], text=True).split()
    return tuple(map(int, words[1].split(".")[:2]))


_PLUGINS = ("textual-snapshot", "syrupy", "hypothesispytest", "anyio", "asyncio", "timeout")
