"""Starting Claude Code: a fresh session, a worker, or one question."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from plateau_bridge.hosts.claude_code import NAME
from plateau_bridge.hosts.claude_code.cli import SESSION_IDENTITY as SESSION_IDENTITY
from plateau_bridge.hosts.claude_code.cli import HeadlessCall, call_claude
from plateau_bridge.hosts.claude_code.fork import ask_fork as ask_fork
from plateau_bridge.hosts.claude_code.fork import most_usd as most_usd
from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.claude_code.worker import POWERS as POWERS
from plateau_bridge.hosts.claude_code.worker import ClaudeWorker
from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.json_settings import hook_groups
from plateau_bridge.model.headless import HeadlessResult

CONFIG_VARIABLES = ("CLAUDE_CONFIG_DIR",)


def session_command(flags: Sequence[str], headless: bool, start_hook: str) -> list[str]:
    """It is never `--resume`: the conversation stays behind."""
    command = [find_program(NAME), *["-p"] * headless, *flags]
    if headless and any(flag.endswith("stream-json") for flag in flags):
        command.append("--verbose")  # which that format needs
    if start_hook:
        start = hook_groups(EVENTS, start_hook)["SessionStart"]
        command += ["--settings", json.dumps({"hooks": {"SessionStart": start}})]
    return command


def make_worker(root: Path, model: str) -> ClaudeWorker:
    return ClaudeWorker(root, model)


def ask(prompt: str, role: str, max_usd: float, timeout: float) -> HeadlessResult:
    # Away from the project, so that the host adds nothing of it to the request.
    with tempfile.TemporaryDirectory(prefix="plateau-") as folder:
        call = HeadlessCall(
            prompt, folder, system_prompt=role, max_turns=1, max_usd=max_usd, timeout=timeout
        )
        return call_claude(call)
