"""`plateau doctor`. A check takes the root and yields its findings; add yours to `CHECKS`."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from plateau_bridge.hosts.registry import DEFAULT_HOST, SETUP, Host, hosts_with
from plateau_bridge.install import host_checks
from plateau_bridge.install.host_checks import Check
from plateau_bridge.install.program import path_warning
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.store.connection import reading
from plateau_core.authority.arming import read_arming
from plateau_core.errors import PlateauError, problem_of
from plateau_core.root import authority_dir, state_path
from plateau_core.settings.load import load_settings


def check_hook_log(root: Path) -> Iterator[Check]:
    problems = hook_problems(root)
    yield from (Check("hook log", "WARN", str(problem)) for problem in problems)
    if not problems:
        yield Check("hook log", "PASS", "no failure in the last hour")


def check_folders(root: Path) -> Iterator[Check]:
    read_arming(root)
    for name, folder in (("state", state_path(root)), ("authority record", authority_dir(root))):
        nearest = next(path for path in (Path(folder), *Path(folder).parents) if path.exists())
        if nearest.is_dir() and os.access(nearest, os.W_OK):
            yield Check(name, "PASS", folder)
        else:
            yield Check(name, "FAIL", f"{nearest} is not a folder that we can write")


def check_store(root: Path) -> Iterator[Check]:
    with reading(root) as db:
        (last,) = db.execute("SELECT coalesce(max(id), 0) FROM receipts").fetchone()
    yield Check(
        "store", "PASS", f"opens; the last receipt is r{last}" if last else "no receipts yet"
    )


def check_settings(root: Path) -> Iterator[Check]:
    problems = load_settings(root).problems
    yield from (Check("settings", "FAIL", str(problem)) for problem in problems)
    if not problems:
        yield Check("settings", "PASS", "every value is valid")


def check_programs(_: Path) -> Iterator[Check]:
    if shutil.which("bash") is None:
        yield Check("programs", "FAIL", "bash is not on PATH, and gates run in it")
    if shutil.which("git") is None:
        yield Check("programs", "WARN", "git is not on PATH, so ignored files count as content")
    if warning := path_warning():
        yield Check("programs", "WARN", warning)


HOST_CHECKS: dict[str, Callable[[Path, Host], Iterator[Check]]] = {
    "host settings": host_checks.check_host_settings,
    "registered": host_checks.check_registration,
    "trial": host_checks.check_hooks_answer,
    "last fired": host_checks.check_last_fired,
    "transcripts": host_checks.check_silence,
    "inabilities": host_checks.check_inabilities,
}
CHECKS: dict[str, Callable[[Path], Iterator[Check]]] = {
    "hook log": check_hook_log,
    "authority record": check_folders,
    "store": check_store,
    "settings": check_settings,
    "programs": check_programs,
}


def diagnose(root: Path, host: Host | None = None) -> list[Check]:
    """It runs no gate, and no command that the project's files name.

    With no `host`, it checks each that has our hooks here, and else the default.
    """
    hosts = [host] if host else [h for h in hosts_with(SETUP) if h.setup.registrations(root)]
    found: list[Check] = []
    for each in hosts or [DEFAULT_HOST]:
        if len(hosts) > 1:
            found.append(Check("host", "PASS", each.title))
        for name, host_check in HOST_CHECKS.items():
            found += _guarded(root, name, host_check(root, each))
    for name, check in CHECKS.items():
        found += _guarded(root, name, check(root))
    return found


def _guarded(root: Path, name: str, findings: Iterator[Check]) -> Iterator[Check]:
    try:
        yield from findings
    except (PlateauError, OSError) as error:
        yield Check(name, "FAIL", str(problem_of(error).relative_to(root)))
