"""What a tool call waits for on each host, through the command that `init` registers."""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

from bench.harness import Figure, against_python, scratch, seconds_of
from plateau_bridge.hosts.registry import DEFAULT_HOST, HOOKS, Host, hosts_with
from plateau_bridge.install.program import hook_command
from plateau_bridge.model import hook_events as kinds
from plateau_core.checks.approval import add_check, request_check
from plateau_core.presence import Presence
from plateau_core.root import authority_home
from plateau_core.tasks.actions import arm, disarm
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.task import control_task, write_plan

_PLAN = "- [ ] T1 | ship it | src/app.py | GATE: test -f shipped | EXPECT: exit0\n"
_COMMAND = 'cd src && pytest -q -k "export and not slow" 2>&1 | tail -20 > "$HOME/log"'
_PATCH = (
    f"*** Begin Patch\n*** Update File: src/app.py\n@@\n-{'a' * 1000}\n+{'b' * 1000}\n*** End Patch"
)
_PERSON = Presence("bench")
_serial = itertools.count()


def measure(scale: int) -> Iterator[Figure]:
    """No figure depends on the size of anything, so `scale` changes nothing."""
    with scratch() as folder:
        root = folder / "shop"
        (root / "src").mkdir(parents=True)
        subprocess.run(["git", "init", "-q", root], check=True)
        (root / "src/app.py").write_text("price = 1\n" * 200)
        (folder / "log.jsonl").touch()
        write_plan(task := control_task(root), _PLAN)
        approve(request_approval(task), _PERSON)
        hosts, stop = hosts_with(HOOKS), partial(fire, DEFAULT_HOST, root, kinds.TURN_END)

        yield against_python("Stop, nothing armed", stop, 8, pairs=9)
        for host in hosts:
            yield from _calls(host, root, "unarmed", 1)
        yield against_python("Stop, with the turn's snapshot", stop, 8, pairs=9)
        removing = partial(_call, DEFAULT_HOST, root, kinds.A_COMMAND, "rm -rf build && make")
        yield against_python("claude, unarmed: a command that the guard reads", removing, 1, 9)
        for host in hosts:
            arm(task, host.name, _PERSON)
            yield from _calls(host, root, "armed", 2.5)
            disarm(root, _PERSON)
        add_check(root, request_check(root, "test -d src")[0], _PERSON)
        for host in hosts:
            yield from _calls(host, root, "standing checks", 2.5)


def _calls(host: Host, root: Path, standing: str, target: float) -> Iterator[Figure]:
    fire(host, root, kinds.PROMPT, prompt="ship it")
    for name, holds in (("a shell call", kinds.A_COMMAND), ("an edit", "")):
        run = partial(_call, host, root, holds)
        yield against_python(f"{host.name}, {standing}: {name}", run, target, pairs=9)


def _call(host: Host, root: Path, holds: str, command: str = _COMMAND) -> float:
    """Both hooks of one call. The receipt is then awaited off the clock, as during a reply."""
    inputs = host.hooks.EVENTS[host.event_names(kinds.BEFORE_CALL)[0]].inputs.items()
    tool, given = next(each for each in inputs if (each[1].holds == kinds.A_COMMAND) == bool(holds))
    values = {kinds.A_COMMAND: command, kinds.A_PATH: f"{root}/src/app.py", kinds.A_PATCH: _PATCH}
    tool_input = {given.key: values[given.holds]}
    if given.holds == kinds.A_PATH:
        tool_input |= {"old_string": "a" * 1000, "new_string": "b" * 1000}
    serial = f"call{next(_serial)}"
    call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": serial, "call_id": serial}
    seconds = fire(host, root, kinds.BEFORE_CALL, **call)
    seconds += fire(host, root, kinds.AFTER_CALL, **call, tool_response={"stdout": "ok\n" * 700})
    while list(Path(authority_home(), "passes", host.name).glob("ticket.*")):
        time.sleep(0.005)
    return seconds


def fire(host: Host, root: Path, kind: str, **fields: object) -> float:
    """The seconds that one event's hook takes. Each host has one session, named after it."""
    heading = {"session_id": host.name, "transcript_path": f"{root.parent}/log.jsonl"}
    heading |= {"cwd": str(root), "hook_event_name": host.event_names(kind)[0]}
    with patch.dict(os.environ, PWD=str(root)):
        shell = ["/bin/sh", "-c", hook_command(host)]
        return seconds_of(shell, json.dumps({**heading, **fields}), root)
