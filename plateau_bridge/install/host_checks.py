"""The checks of `plateau doctor` that concern one host's hooks."""

from __future__ import annotations

import json
import os
import shutil
import site
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from plateau_bridge.hosts.registry import DEFAULT_HOST, DENY_CALL, TRANSCRIPTS, Host
from plateau_bridge.install.program import (
    hook_command,
    hook_program,
    init_command,
    program_for_hosts,
)
from plateau_bridge.install.register import in_words
from plateau_bridge.model.hook_events import AFTER_CALL, BEFORE_CALL, INTERRUPT, SWITCH
from plateau_bridge.sessions.hook_log import hook_problems, last_fired
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.store.connection import reading
from plateau_core.clock import ago
from plateau_core.errors import PlateauError
from plateau_core.processes import run_process
from plateau_core.root import relative
from plateau_core.text import short_id

_FORBIDDEN = "plateau approve"
# A hook follows every reply, except one that is still being written or that the person cut short.
_REPLIES_WITHOUT_A_HOOK = 1

Status = Literal["PASS", "WARN", "FAIL", "SKIP"]


@dataclass(frozen=True)
class Diagnosis:
    name: str
    status: Status
    detail: str
    host: str = ""  # empty for a check that concerns none

    @property
    def label(self) -> str:
        return self.name if self.host in ("", DEFAULT_HOST.name) else f"{self.host} {self.name}"

    def __str__(self) -> str:
        return f"{self.status}: {self.label}: {self.detail}"


def check_host_settings(root: Path, host: Host = DEFAULT_HOST) -> Iterator[Diagnosis]:
    for file in host.setup.settings_files(root):
        try:
            host.setup.registrations_in(file)
        except PlateauError as error:
            fault = error.problem.relative_to(root)
            yield Diagnosis("host settings", "FAIL", f"{fault}; {host.title} runs no hook in it")
    for obstacle in host.setup.obstacles(root):
        yield Diagnosis("host settings", "FAIL", in_words(root, obstacle))
    if os.environ.get(SWITCH) == "off":
        yield Diagnosis(
            "host settings", "WARN", f"{SWITCH}=off, so sessions from here record nothing"
        )


def check_registration(root: Path, host: Host = DEFAULT_HOST) -> Iterator[Diagnosis]:
    found, events = host.setup.registrations(root), host.hooks.EVENTS
    fix = f"run `{init_command(host)}`"
    files = " and ".join(dict.fromkeys(relative(root, entry.file) for entry in found))
    covered = {entry.event for entry in found if shutil.which(entry.program)}
    missing = [event for event in events if event not in covered]
    if not found:
        yield Diagnosis("registered", "FAIL", f"no settings file registers the hooks; {fix}")
    elif not covered:
        yield Diagnosis("registered", "FAIL", f"{files}: {found[0].program} is gone; {fix}")
    elif missing:
        # An install by 0.1.0 lacks only this one, and loses little by it.
        works = all(entry.mode for entry in found) or missing == list(host.event_names(INTERRUPT))
        status: Status = "WARN" if works else "FAIL"
        yield Diagnosis("registered", status, f"{files}: nothing on {', '.join(missing)}; {fix}")
    else:
        repeated = "; an event still counts once" if len(found) > len(events) else ""
        yield Diagnosis("registered", "PASS", f"{len(events)} events, in {files}{repeated}")
    for program in dict.fromkeys(entry.program for entry in found if not entry.mode):
        located = shutil.which(program) or program  # the plugin finds it on PATH
        real = Path(located).resolve()
        if covered and real.parent != hook_program().resolve().parent:
            yield Diagnosis("registered", "WARN", f"{program} is not this install; {fix}")
        elif covered and os.path.isabs(program) and real.name != program_for_hosts().name:
            slow = f"{files}: every tool call waits for Python; {fix} to make the hooks faster"
            yield Diagnosis("registered", "WARN", slow)


def check_last_fired(root: Path, host: Host = DEFAULT_HOST) -> Iterator[Diagnosis]:
    fired, events, now = last_fired(root, host), host.hooks.EVENTS, time.time()
    for event in events:
        if event in fired:
            yield Diagnosis(event, "PASS", f"last fired {ago(fired[event], now)}")
    if not fired:
        yield Diagnosis("events", "SKIP", "none has fired here yet")
    elif unfired := [event for event in events if event not in fired]:
        yield Diagnosis("events", "SKIP", f"not fired here yet: {', '.join(unfired)}")


def check_inabilities(_: Path, host: Host) -> Iterator[Diagnosis]:
    yield from (Diagnosis("cannot", "SKIP", sentence) for sentence in host.cannot.values())


def check_silence(root: Path, host: Host = DEFAULT_HOST) -> Iterator[Diagnosis]:
    """Notices a session whose transcript grows while no hook fires."""
    if not host.can(TRANSCRIPTS):
        return
    transcripts, fired = host.transcripts, last_fired(root, host)
    registered = [os.path.getmtime(found.file) for found in host.setup.registrations(root)]
    since = max([*registered, *fired.values()], default=0.0)
    written = {path: transcripts.written_at(path) for path in transcripts.candidates(root)}
    for path in sorted(written, key=written.__getitem__, reverse=True):
        if written[path] > since and (session := _silent_session(root, host, path, since)):
            detail = (
                f"session {short_id(session)} wrote {ago(written[path], time.time())}, and the "
                f"hooks were silent; {host.setup.RESTART_ADVICE}"
            )
            yield Diagnosis("transcripts", "FAIL", detail)
            return
    if fired:
        yield Diagnosis("transcripts", "PASS", "no session has worked since the last hook")
    else:
        yield Diagnosis("transcripts", "SKIP", "no session has run here with the hooks yet")


def _silent_session(root: Path, host: Host, path: str, since: float) -> str:
    heading = host.transcripts.read_heading(path)
    is_silent = host.transcripts.belongs_to(root, heading) and (
        read_session(root, heading.session) is None
        or host.transcripts.replies_since(heading, since) > _REPLIES_WITHOUT_A_HOOK
    )
    return heading.session if is_silent else ""


def check_hooks_answer(_: Path, host: Host = DEFAULT_HOST) -> Iterator[Diagnosis]:
    """A scripted session, sent through the shell as the host sends it."""
    with tempfile.TemporaryDirectory(prefix="plateau-doctor-") as name:
        faults = _faults(Path(name).resolve(), host)
    yield from (Diagnosis("trial", "FAIL", fault) for fault in faults)
    if not faults:
        detail = (
            f"{len(host.hooks.EVENTS)} scripted events ran in a scratch project, and were recorded"
        )
        yield Diagnosis("trial", "PASS", detail)


def _faults(scratch: Path, host: Host) -> list[str]:
    project = scratch / "project"
    (project / ".git").mkdir(parents=True)
    (project / ".git" / "HEAD").touch()  # so that no folder above it is taken for the root
    environment = {
        **os.environ,
        SWITCH: "",
        "HOME": str(scratch),
        **host.setup.trial_environment(str(project), str(scratch)),
        "XDG_STATE_HOME": str(scratch / "state"),
    }
    # A `pip install --user` is found through the home folder, which the trial moves.
    environment.setdefault("PYTHONUSERBASE", site.getuserbase())
    answers = {}
    for event in host.hooks.EVENTS:
        payload = json.dumps(host.setup.trial_payload(event, _FORBIDDEN))
        # The spare descriptor keeps the pipe open until a receipt in the background is taken too.
        shell = ["/bin/sh", "-c", f"{{ {hook_command(host)}; }} 3>&1 | cat"]
        done = run_process(shell, cwd=project, env=environment, stdin=payload, timeout=30)
        if event not in last_fired(project, host):
            cause = done.stderr.strip().rpartition("\n")[2] or "no output"
            return [f"the {event} hook did not run: {cause}"]
        answers[event] = done.stdout
    faults = [problem.message for problem in hook_problems(project)]
    denied = any("only a person" in answers[event] for event in host.event_names(BEFORE_CALL))
    if host.can(DENY_CALL) and not denied:
        faults.append(f"the guard let an agent run `{_FORBIDDEN}`")
    with reading(project) as db:
        if db.execute("SELECT count(*) FROM receipts").fetchone() != (
            len(host.event_names(AFTER_CALL)),
        ):
            faults.append("the calls did not leave a receipt each")
    return faults
