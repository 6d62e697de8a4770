"""The two hooks that every session pays for: the guard, and a Stop with nothing armed."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import BIN, Figure, against_python, scratch, seconds_of
from plateau_core.presence import Presence
from plateau_core.tasks.actions import arm
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.task import control_task, write_plan

_PLAN = "- [ ] T1 | ship it | src/app.py | GATE: test -f shipped | EXPECT: exit0\n"
_SHELL = {"command": 'cd src && pytest -q -k "export and not slow" 2>&1 | tail -20 > "$HOME/log"'}
_EDIT = {"file_path": "src/app.py", "old_string": "a" * 1000, "new_string": "b" * 1000}


def measure(scale: int) -> Iterator[Figure]:
    """No figure depends on the size of anything, so `scale` changes nothing."""
    with scratch() as folder:
        root = folder / "shop"
        subprocess.run(["git", "init", "-q", root], check=True)
        (root / "bridge.toml").write_text("[budget]\nstartup_chars = 5000\n")
        task, person = control_task(root), Presence("bench")
        write_plan(task, _PLAN)
        approve(request_approval(task), person)

        shell = partial(_fire, root, "PreToolUse", tool_name="Bash", tool_input=_SHELL)
        edit = partial(_fire, root, "PreToolUse", tool_name="Edit", tool_input=_EDIT)
        _fire(root, "PostToolUse", tool_name="Bash", tool_input=_SHELL, tool_use_id="toolu_1")
        yield against_python("guard, a shell command", shell, 3)
        yield against_python("guard, an edit", edit, 3)
        yield against_python("Stop, nothing armed", partial(_fire, root, "Stop"), 8)
        _fire(root, "UserPromptSubmit", prompt="ship it")
        yield against_python("Stop, with the turn's snapshot", partial(_fire, root, "Stop"), 8)
        arm(task, "s1", person)
        yield against_python("guard, an edit while armed", edit, 3)


def _fire(root: Path, event: str, **fields: object) -> float:
    payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(root), **fields}
    return seconds_of([BIN / "plateau-hook"], json.dumps(payload), root)
