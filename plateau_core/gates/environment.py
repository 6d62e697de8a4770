"""What a gate runs under: its variables, its limits, and no outdated bytecode.

The variables that steer a test runner are pinned at approval, so that no caller can change them.
A limit comes from its environment variable, else from the settings.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from plateau_core.clock import DAY
from plateau_core.content.scanner import Content
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import remove
from plateau_core.plan.model import Row
from plateau_core.root import is_inside, relative
from plateau_core.settings.load import load_settings
from plateau_core.text import clip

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
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": DAY}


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


def gate_timeout(root: StrPath) -> float | None:
    """Seconds that one gate may run. None is no limit."""
    given = os.environ.get("GATE_TIMEOUT", "").strip()
    if not given:
        return load_settings(root).number("gates.timeout")
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)([smhd]?)", given.lower())
    if found is None:
        raise PlateauError(f"GATE_TIMEOUT is {given}", fix="give a time such as 90, 5m or 1h")
    return float(found[1]) * _UNITS[found[2]] or None


def max_blocks(root: StrPath) -> int:
    """How many stops the gatekeeper may refuse in all. 0 is no cap."""
    given = os.environ.get("GATEKEEPER_MAX_BLOCKS", "").strip()
    if not given:
        return load_settings(root).integer("gatekeeper.max_blocks")
    if not re.fullmatch(r"[0-9]{1,9}", given):
        raise PlateauError(f"GATEKEEPER_MAX_BLOCKS is {given}", fix="give a whole number")
    return int(given)


def proof_limits(root: StrPath, rows: Sequence[Row]) -> tuple[float, tuple[str, ...]]:
    """The seconds that a proof may take, and the rows that it may not run: all, if it is off."""
    settings = load_settings(root)
    for fault in settings.problems:
        if "proof" in fault.message:  # The default would run a gate that was meant to be left out.
            raise PlateauError(fault.message, file=fault.file, line=fault.line, fix="correct it")
    named = {name.casefold() for name in _skipped_ids(settings.text("proof.skip"), rows)}
    is_on = settings.flag("proof.enabled")
    barred = {row.command for row in rows if row.id.casefold() in named or not is_on}
    return settings.number("proof.budget"), tuple(row.id for row in rows if row.command in barred)


def skip_warnings(root: StrPath, rows: Sequence[Row]) -> list[str]:
    """A mistyped id would let a gate that deploys run on every copy."""
    ids = {row.id.casefold() for row in rows}
    return [
        f"the setting `proof.skip` names {clip(name, 50)}, which is no gate of this plan"
        for name in _skipped_ids(load_settings(root).text("proof.skip"), rows)
        if name.casefold() not in ids
    ]


def _skipped_ids(setting: str, rows: Sequence[Row]) -> list[str]:
    """Commas or spaces part them, though an id may itself hold a space."""
    ids = {row.id.casefold() for row in rows}
    pieces = (piece.strip() for piece in setting.split(","))
    return [name for p in pieces for name in ([p] if p.casefold() in ids else p.split())]


def drop_outdated_bytecode(root: str, content: Content) -> None:
    """Delete each untracked `.pyc` whose source changed after it, so the gate runs today's code.

    Python trusts a cached file whose source has the same size and the same second.
    """
    for folder in content.listing.caches:
        cache = os.path.join(root, folder, "__pycache__")
        with suppress(OSError):
            names = os.listdir(cache)
            for name in names if is_inside(root, cache) else ():
                compiled = os.path.join(cache, name)
                source = os.path.join(root, folder, name.partition(".")[0] + ".py")
                if (
                    _is_outdated(compiled, source)
                    and relative(root, compiled) not in content.tracked
                ):
                    remove(compiled)


def _is_outdated(compiled: str, source: str) -> bool:
    try:
        changed = os.stat(source).st_ctime_ns
        return compiled.endswith(".pyc") and changed >= os.stat(compiled).st_mtime_ns
    except OSError:
        return False
