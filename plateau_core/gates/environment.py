"""The variables that steer a test runner, pinned at approval so that no caller can change them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

_STEERING = re.compile(
    r"""PATH|HOME|SHELL|VIRTUAL_ENV|XDG_CONFIG_HOME|CDPATH|IFS
      | ENV|BASH_ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS|POSIXLY_CORRECT|GREP_OPTIONS|ZDOTDIR
      | (?:LD|DYLD)_.* | GIT_(?:DIR|WORK_TREE|INDEX_FILE|EXEC_PATH|EXTERNAL_DIFF|CONFIG.*)
      | (?:GNU)?MAKEFLAGS|MAKEFILES|MFLAGS|MAKE|CC|CXX
      | PYTHON.*|PYTEST.*|PYENV_.*|CONDA_(?:PREFIX|DEFAULT_ENV)|COVERAGE_.*|TOX.*|NOX.*|MYPY.*
      | UV_(?:PYTHON|PROJECT.*|CONFIG_FILE|ENV_FILE|NO_SYNC)|DJANGO_SETTINGS_MODULE|RUFF_.*
      | NODE_.*|(?i:npm_config_.*)|JEST_.*|VITEST.*|MOCHA_.*|BUN_OPTIONS|UPDATE_SNAPSHOTS?
      | GO(?:FLAGS|ROOT|PATH|ENV|WORK|TOOLCHAIN)|RUST(?:FLAGS|DOCFLAGS|C.*|UP_.*)
      | CARGO_(?:HOME|TARGET_.*|BUILD_.*|ALIAS_.*)|INSTA_UPDATE
      | RUBYOPT|RUBYLIB|SPEC_OPTS|TESTOPTS|BUNDLE_GEMFILE|GEM_(?:HOME|PATH)|PERL5(?:OPT|LIB)
      | JAVA_HOME|_?JAVA_(?:TOOL_)?OPTIONS|CLASSPATH|MAVEN_(?:OPTS|ARGS)|GRADLE_OPTS
      | PHPRC|PHP_INI_SCAN_DIR|DOTNET_STARTUP_HOOKS|CTEST_.*|GTEST_.*""",
    re.VERBOSE,
)
# The record must hold no secret, so these always come from the caller.
_SECRET = re.compile(r"(?i)token|secret|passw|auth|credential|_key|proxy|registry")


def pin_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if _steers(name)}


def gate_environment(pinned: Mapping[str, str]) -> dict[str, str]:
    """The caller's variables, with every steering one as it was pinned, set or not."""
    return {name: value for name, value in os.environ.items() if not _steers(name)} | dict(pinned)


def moved_environment(environment: Mapping[str, str], root: Path, worktree: Path) -> dict[str, str]:
    """Import paths follow the code into the worktree; tools such as a virtualenv stay put."""

    def move(entry: str) -> str:
        inside = os.path.isabs(entry) and Path(entry).is_relative_to(root)
        there = worktree / Path(entry).relative_to(root) if inside else None
        return str(there) if there and there.exists() else entry

    return {
        name: ":".join(map(move, value.split(":"))) if name.endswith(("PATH", "LIB")) else value
        for name, value in environment.items()
    }


def _steers(name: str) -> bool:
    if not _STEERING.fullmatch(name):
        return False
    return name.startswith("BASH_FUNC_") or not _SECRET.search(name)
