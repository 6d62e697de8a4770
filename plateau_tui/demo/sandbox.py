"""A throwaway project, with a home, an authority record and a Claude Code folder of its own."""

from __future__ import annotations

import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST, LAUNCHING, hosts_with
from plateau_bridge.install.register import install_hooks
from plateau_bridge.sessions.hosts import is_installed
from plateau_core.git import git
from plateau_tui.demo import shop

# These would lead to the user's own files, settings or account. The variables that mark an
# agent or CI stay, so that in the demo, too, only a person approves.
_DROPPED = ("GIT_", "PLATEAU_", "GATEKEEPER_", "ANTHROPIC_", "CLAUDE_PROJECT_DIR", "BASH_ENV")
_GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n"
_PYTHON = shlex.quote(sys.executable)
_PROGRAMS = {
    "python": f'exec {_PYTHON} -B "$@"',
    # The app may have been started by its full path, with our commands on no PATH.
    "plateau": f'exec {_PYTHON} -c "from plateau_tui.cli.main import main; main()" "$@"',
    # Ours is known from other packages' `plateau` by the hook beside it.
    "plateau-hook": f'exec {_PYTHON} -c "from plateau_bridge.hooks.main import main; main()" "$@"',
}


@contextmanager
def sandbox() -> Iterator[Path]:
    """The project's root. Until the block ends, this process's environment leads only there."""
    with tempfile.TemporaryDirectory(prefix="plateau-demo-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        outside = dict(os.environ)
        try:
            _move_home(folder / "home")
            yield _create_project(folder / "shop")
        finally:
            os.environ.clear()
            os.environ.update(outside)


def _move_home(home: Path) -> None:
    _write(home / ".gitconfig", _GIT_CONFIG)
    agents = {
        host.name: f"echo 'The demo never launches {host.title}.' >&2; exit 1"
        for host in hosts_with(LAUNCHING)
        if host is DEFAULT_HOST or is_installed(host)
    }
    for program, script in (_PROGRAMS | agents).items():
        _write(home / "bin" / program, f"#!/bin/sh\n{script}\n").chmod(0o755)
    for name in [name for name in os.environ if name.startswith(_DROPPED)]:
        del os.environ[name]
    for host in hosts_with(LAUNCHING):  # or the board would list the person's own sessions
        for name in host.launching.CONFIG_VARIABLES:
            os.environ.pop(name, None)
    os.environ.update(
        HOME=str(home),
        XDG_STATE_HOME=str(home / "state"),
        XDG_CONFIG_HOME=str(home / "config"),
        XDG_DATA_HOME=str(home / "data"),
        CLAUDE_CONFIG_DIR=str(home / ".claude"),
        GIT_CONFIG_NOSYSTEM="1",
        PATH=f"{home / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
    )


def _create_project(root: Path) -> Path:
    for name, content in shop.FILES.items():
        _write(root / name, content)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Take orders")
    install_hooks(root)
    return root


def _write(path: Path, content: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return path
