"""Proof that the hooks work: a scripted session, sent through the shell as the host sends it."""

from __future__ import annotations

import json
import os
import site
import tempfile
from collections.abc import Iterator
from pathlib import Path

from plateau_bridge.hooks.table import HOOKS, SWITCH
from plateau_bridge.install.check import Check
from plateau_bridge.install.entries import hook_command
from plateau_bridge.sessions.hook_log import hook_problems, last_fired
from plateau_bridge.store.connection import reading
from plateau_core.processes import run_process

_CALL: dict[str, object] = {"tool_name": "Bash", "tool_input": {"command": "plateau approve"}}
_FIELDS: dict[str, dict[str, object]] = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "a trial by plateau doctor"},
    "PreToolUse": _CALL,
    "PostToolUse": {**_CALL, "tool_use_id": "first", "tool_response": {"stdout": ""}},
    "PostToolUseFailure": {**_CALL, "tool_use_id": "second", "error": "Exit code 2"},
}


def check_hooks_answer(_: Path) -> Iterator[Check]:
    with tempfile.TemporaryDirectory(prefix="plateau-doctor-") as name:
        faults = _faults(Path(name).resolve())
    yield from (Check("trial", "FAIL", fault) for fault in faults)
    if not faults:
        detail = f"{len(HOOKS)} scripted events ran in a scratch project, and were recorded"
        yield Check("trial", "PASS", detail)


def _faults(scratch: Path) -> list[str]:
    project = scratch / "project"
    (project / ".git").mkdir(parents=True)
    (project / ".git" / "HEAD").touch()  # so that no folder above it is taken for the root
    environment = {
        **os.environ,
        SWITCH: "",
        "HOME": str(scratch),
        "CLAUDE_PROJECT_DIR": str(project),
        "CLAUDE_CONFIG_DIR": str(scratch / "host"),
        "XDG_STATE_HOME": str(scratch / "state"),
    }
    # A `pip install --user` is found through the home folder, which the trial moves.
    environment.setdefault("PYTHONUSERBASE", site.getuserbase())
    answers = {}
    for event in HOOKS:
        payload = {"hook_event_name": event, "session_id": "trial", **_FIELDS.get(event, {})}
        shell = ["/bin/sh", "-c", hook_command()]
        done = run_process(
            shell, cwd=project, env=environment, stdin=json.dumps(payload), timeout=30
        )
        if event not in last_fired(project):
            cause = done.stderr.strip().rpartition("\n")[2] or "no output"
            return [f"the {event} hook did not run: {cause}"]
        answers[event] = done.stdout
    faults = [problem.message for problem in hook_problems(project)]
    if '"deny"' not in answers["PreToolUse"]:
        faults.append("the guard let an agent run `plateau approve`")
    with reading(project) as db:
        if db.execute("SELECT count(*) FROM receipts").fetchone() != (2,):
            faults.append("two calls did not leave two receipts")
    return faults
