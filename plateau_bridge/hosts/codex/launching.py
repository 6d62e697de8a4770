"""Starting Codex: a fresh session, a worker, or one question."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from plateau_bridge.hosts.codex import NAME
from plateau_bridge.hosts.codex.hooks import EVENTS
from plateau_bridge.hosts.codex.worker import POWERS as POWERS
from plateau_bridge.hosts.codex.worker import CodexWorker
from plateau_bridge.hosts.faults import find_program
from plateau_bridge.model.headless import HeadlessResult
from plateau_core.errors import PlateauError
from plateau_core.processes import run_process

SESSION_IDENTITY = frozenset(
    {
        *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID"),
        *("CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    }
)
CONFIG_VARIABLES = ("CODEX_HOME",)
_OWN_PROCESS = "--no-daemon"
_SANDBOXES = {
    "plan": "read-only",
    "acceptEdits": "workspace-write",
    **{name: name for name in ("read-only", "workspace-write", "danger-full-access")},
}


def session_command(flags: Sequence[str], headless: bool, start_hook: str) -> list[str]:
    program, flags = find_program(NAME), _translated(flags)
    if headless and start_hook:
        raise PlateauError(
            "`codex exec` skips hooks that are not trusted, so it would not get the handoff",
            fix="run `plateau init --host codex`, then start `codex` once and trust them",
        )
    if headless:
        return [program, "exec", *flags, "-"]
    # The shared daemon keeps its first launch's environment, and ours names the handoff.
    has_daemon = _OWN_PROCESS in run_process([program, "--help"], cwd=".", timeout=30).stdout
    command = [program, *[_OWN_PROCESS] * has_daemon]
    if start_hook:  # Codex asks the person whether to trust it
        line, timeout = json.dumps(start_hook, ensure_ascii=False), EVENTS["SessionStart"].timeout
        entry = f'{{type = "command", command = {line}, timeout = {timeout}}}'
        command += ["-c", f"hooks.SessionStart=[{{hooks = [{entry}]}}]"]
    return [*command, *flags]


def _translated(flags: Sequence[str]) -> list[str]:
    """From the options of `plateau resume`, each followed by its value."""
    words = []
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        if flag == "--output-format":
            words += ["--json"] * value.endswith("json")
        elif flag != "--permission-mode":
            words.append(f"{flag}={value}")
        elif value in _SANDBOXES:
            words.append(f"--sandbox={_SANDBOXES[value]}")
        elif value != "default":
            fix = f"name one of: default, {', '.join(_SANDBOXES)}"
            raise PlateauError(f"Codex has no permission mode {value[:40]!r}", fix=fix)
    return words


def make_worker(root: Path, model: str) -> CodexWorker:
    return CodexWorker(root, model)


def ask(prompt: str, role: str, max_usd: float, timeout: float) -> HeadlessResult:
    return make_worker(Path(), "").ask(prompt, role, max_usd, timeout)
