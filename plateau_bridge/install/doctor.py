"""`plateau doctor`. A check takes the root and yields its findings; add yours to `CHECKS`."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from plateau_bridge.hooks.table import HOOKS, SWITCH
from plateau_bridge.hosts.claude_code.settings import (
    hooks_disabled_by,
    read_settings,
    registrations,
    settings_files,
)
from plateau_bridge.install.check import Check, Status
from plateau_bridge.install.entries import hook_program
from plateau_bridge.install.on_path import path_warning
from plateau_bridge.install.silence import check_silence
from plateau_bridge.install.trial import check_hooks_answer
from plateau_bridge.sessions.hook_log import hook_problems, last_fired
from plateau_bridge.store.connection import reading
from plateau_core.authority.arming import read_arming
from plateau_core.clock import ago
from plateau_core.errors import PlateauError, problem_of
from plateau_core.root import authority_dir, relative, state_path
from plateau_core.settings.load import load_settings

_INIT = "run `plateau init`"


def check_host_settings(root: Path) -> Iterator[Check]:
    for file in settings_files(root):
        try:
            read_settings(file)
        except PlateauError as error:
            fault = error.problem.relative_to(root)
            yield Check("host settings", "FAIL", f"{fault}; Claude Code ignores the whole file")
    if file := hooks_disabled_by(root):
        yield Check("host settings", "FAIL", f"{relative(root, file)} sets disableAllHooks")
    if os.environ.get(SWITCH) == "off":
        yield Check("host settings", "WARN", f"{SWITCH}=off, so sessions from here record nothing")


def check_registration(root: Path) -> Iterator[Check]:
    found = registrations(root)
    files = " and ".join(dict.fromkeys(relative(root, entry.file) for entry in found))
    covered = {entry.event for entry in found if shutil.which(entry.program)}
    missing = [event for event in HOOKS if event not in covered]
    if not found:
        yield Check("registered", "FAIL", f"no settings file registers the hooks; {_INIT}")
    elif not covered:
        yield Check("registered", "FAIL", f"{files}: {found[0].program} is gone; {_INIT}")
    elif missing:
        status: Status = "WARN" if all(entry.mode for entry in found) else "FAIL"
        yield Check("registered", status, f"{files}: nothing on {', '.join(missing)}; {_INIT}")
    else:
        repeated = "; an event still counts once" if len(found) > len(HOOKS) else ""
        yield Check("registered", "PASS", f"{len(HOOKS)} events, in {files}{repeated}")
    for program in dict.fromkeys(entry.program for entry in found if not entry.mode):
        located = shutil.which(program) or program  # the plugin finds it on PATH
        if covered and os.path.realpath(located) != os.path.realpath(hook_program()):
            yield Check("registered", "WARN", f"{program} is not this install; {_INIT}")


def check_last_fired(root: Path) -> Iterator[Check]:
    fired, now = last_fired(root), time.time()
    for event in HOOKS:
        if event in fired:
            yield Check(event, "PASS", f"last fired {ago(fired[event], now)}")
    if not fired:
        yield Check("events", "SKIP", "none has fired here yet")
    elif unfired := [event for event in HOOKS if event not in fired]:
        yield Check("events", "SKIP", f"not fired here yet: {', '.join(unfired)}")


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


CHECKS: dict[str, Callable[[Path], Iterator[Check]]] = {
    "host settings": check_host_settings,
    "registered": check_registration,
    "trial": check_hooks_answer,
    "last fired": check_last_fired,
    "transcripts": check_silence,
    "hook log": check_hook_log,
    "authority record": check_folders,
    "store": check_store,
    "settings": check_settings,
    "programs": check_programs,
}


def diagnose(root: Path) -> list[Check]:
    """It runs no gate, and no command that the project's files name."""
    found: list[Check] = []
    for name, check in CHECKS.items():
        try:
            found.extend(check(root))
        except (PlateauError, OSError) as error:
            found.append(Check(name, "FAIL", str(problem_of(error).relative_to(root))))
    return found
