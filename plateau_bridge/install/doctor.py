"""`plateau doctor`. A check takes the root and yields its findings; add yours to `CHECKS`."""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST, SETUP, Host, hosts_with
from plateau_bridge.install import host_checks
from plateau_bridge.install.host_checks import Diagnosis
from plateau_bridge.install.program import init_command, path_warning
from plateau_bridge.install.register import hosts_without_hooks
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.store.connection import reading
from plateau_core.authority.arming import read_arming
from plateau_core.errors import PlateauError, problem_of
from plateau_core.git import GitError, raise_if_refused
from plateau_core.mounts import shared_file_system
from plateau_core.presence import agent_variable
from plateau_core.root import authority_dir, state_path
from plateau_core.settings.load import load_settings

_IN_A_SANDBOX = "; in a sandbox that is as it should be, so ask the person to run this outside it"
_PROBE_BYTES = 64 * 1024  # about what one hook writes to the store


def check_hook_log(root: Path) -> Iterator[Diagnosis]:
    problems = hook_problems(root)
    yield from (Diagnosis("hook log", "WARN", str(problem)) for problem in problems)
    if not problems:
        yield Diagnosis("hook log", "PASS", "no failure in the last hour")


def check_folders(root: Path) -> Iterator[Diagnosis]:
    read_arming(root)
    for name, folder in (("state", state_path(root)), ("authority record", authority_dir(root))):
        nearest = next(path for path in (Path(folder), *Path(folder).parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            fault = f"{nearest} is not a folder that we can write"
            yield Diagnosis(name, "FAIL", fault + _IN_A_SANDBOX * bool(agent_variable()))
        elif fault := _write_fault(nearest):
            yield Diagnosis(name, "FAIL", f"{nearest}: {fault}")
        else:
            yield Diagnosis(name, "PASS", folder)


def _write_fault(folder: Path) -> str:
    """Only writing shows a full disk or a spent quota."""
    try:
        with tempfile.TemporaryFile(dir=folder, suffix=".tmp") as file:
            file.write(bytes(_PROBE_BYTES))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return problem_of(error).message
    return ""


def check_git(root: Path) -> Iterator[Diagnosis]:
    if shutil.which("git"):
        try:
            raise_if_refused(root)
        except GitError as error:
            yield Diagnosis("git", "FAIL", error.problem.message)


def check_mount(root: Path) -> Iterator[Diagnosis]:
    fix = "keep the project on a local disk"
    if kind := shared_file_system(state_path(root)):
        cause = f"this is a {kind} mount, where SQLite's write-ahead log (WAL) is not safe"
        yield Diagnosis("mount", "WARN", f"{cause}; {fix}")
    folder = Path(state_path(root))
    if folder.is_dir() and not _write_fault(folder) and (fault := _log_fault(folder)):
        cause = f"SQLite's write-ahead log (WAL) does not work here ({fault})"
        yield Diagnosis("mount", "FAIL", f"{cause}; {fix}")


def _log_fault(folder: Path) -> str:
    with (
        tempfile.TemporaryDirectory(dir=folder, suffix=".tmp") as scratch,
        closing(sqlite3.connect(os.path.join(scratch, "trial"))) as db,
    ):
        try:
            (mode,) = db.execute("PRAGMA journal_mode = WAL").fetchone()
            db.execute("CREATE TABLE trial (x)")
        except sqlite3.Error as error:
            return str(error)
    return "" if mode == "wal" else f"it stays in {mode} mode"


def check_store(root: Path) -> Iterator[Diagnosis]:
    with reading(root) as db:
        (last,) = db.execute("SELECT coalesce(max(id), 0) FROM receipts").fetchone()
    yield Diagnosis(
        "store", "PASS", f"opens; the last receipt is r{last}" if last else "no receipts yet"
    )


def check_settings(root: Path) -> Iterator[Diagnosis]:
    problems = load_settings(root).problems
    yield from (Diagnosis("settings", "FAIL", str(problem)) for problem in problems)
    if not problems:
        yield Diagnosis("settings", "PASS", "every value is valid")


def check_programs(_: Path) -> Iterator[Diagnosis]:
    if shutil.which("bash") is None:
        yield Diagnosis("programs", "FAIL", "bash is not on PATH, and gates run in it")
    if shutil.which("git") is None:
        yield Diagnosis("programs", "WARN", "git is not on PATH, so ignored files count as content")
    if warning := path_warning():
        yield Diagnosis("programs", "WARN", warning)


HOST_CHECKS: dict[str, Callable[[Path, Host], Iterator[Diagnosis]]] = {
    "host settings": host_checks.check_host_settings,
    "registered": host_checks.check_registration,
    "trial": host_checks.check_hooks_answer,
    "last fired": host_checks.check_last_fired,
    "transcripts": host_checks.check_silence,
    "inabilities": host_checks.check_inabilities,
}
CHECKS: dict[str, Callable[[Path], Iterator[Diagnosis]]] = {
    "hook log": check_hook_log,
    "authority record": check_folders,
    "git": check_git,
    "mount": check_mount,
    "store": check_store,
    "settings": check_settings,
    "programs": check_programs,
}


def diagnose(root: Path, host: Host | None = None) -> list[Diagnosis]:
    """It runs no gate, and no command that the project's files name.

    With no `host`, it checks each that has our hooks here, and else the one most likely meant.
    """
    unhooked = [] if host else hosts_without_hooks(root)
    hosts = [host] if host else [h for h in hosts_with(SETUP) if h.setup.registrations(root)]
    hosts = hosts or unhooked[:1] or [DEFAULT_HOST]
    found: list[Diagnosis] = []
    for each in hosts:
        for name, host_check in HOST_CHECKS.items():
            findings = _guarded(root, name, host_check(root, each))
            found += (replace(finding, host=each.name) for finding in findings)
    for other in (each for each in unhooked if each not in hosts):
        detail = f"{other.title} is here too, with no hooks; run `{init_command(other)}`"
        found.append(Diagnosis("registered", "SKIP", detail, other.name))
    for name, check in CHECKS.items():
        found += _guarded(root, name, check(root))
    return found


def _guarded(root: Path, name: str, findings: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    try:
        yield from findings
    except (PlateauError, OSError) as error:
        yield Diagnosis(name, "FAIL", str(problem_of(error).relative_to(root)))
