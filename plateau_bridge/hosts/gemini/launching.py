"""Starting Gemini CLI: a fresh session, a worker, or one question."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.gemini import NAME
from plateau_bridge.hosts.gemini.worker import POWERS as POWERS
from plateau_bridge.hosts.gemini.worker import GeminiWorker
from plateau_bridge.model.headless import HeadlessResult
from plateau_core.errors import PlateauError

SESSION_IDENTITY = frozenset(
    {"GEMINI_CLI", "GEMINI_CWD", "GEMINI_PLANS_DIR", "GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID"}
)
CONFIG_VARIABLES = ("GEMINI_CLI_HOME",)
_MODES = {"acceptEdits": "auto_edit", "bypassPermissions": "yolo"}  # Claude Code's names for them


def session_command(flags: Sequence[str], headless: bool, start_hook: str) -> list[str]:
    """It is headless by itself when its stdin is a pipe. No flag registers a hook."""
    program = find_program(NAME)
    if start_hook:
        raise PlateauError(
            "Gemini CLI can be given a handoff only by our hooks",
            fix="run `plateau init --host gemini`, or copy the handoff instead",
        )
    return [program, *map(_in_its_words, ["", *flags], flags)]


def _in_its_words(before: str, word: str) -> str:
    if before != "--permission-mode":
        return "--approval-mode" if word == "--permission-mode" else word
    return _MODES.get(word, word)


def make_worker(root: Path, model: str) -> GeminiWorker:
    return GeminiWorker(root, model)


def ask(prompt: str, role: str, max_usd: float, timeout: float) -> HeadlessResult:
    return make_worker(Path(), "").ask(prompt, role, max_usd, timeout)
