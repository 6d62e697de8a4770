"""Starting OpenCode: a fresh session, a worker, or one question."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.opencode import NAME
from plateau_bridge.hosts.opencode.setup import PLUGIN_SOURCE
from plateau_bridge.hosts.opencode.worker import POWERS as POWERS
from plateau_bridge.hosts.opencode.worker import OpenCodeWorker, inline_config
from plateau_bridge.model.headless import HeadlessResult
from plateau_core.errors import PlateauError
from plateau_core.loose import as_list

SESSION_IDENTITY = frozenset({"OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID"})
CONFIG_VARIABLES = (
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DB"),
)


def session_command(flags: Sequence[str], headless: bool, start_hook: str) -> list[str]:
    """Where our plugin is not installed, this one session loads it from our own files."""
    program = find_program(NAME)
    command = [program, *["run"] * headless, *_in_its_words(flags, headless)]
    if not start_hook:
        return command
    config = inline_config()
    plugin = [Path(PLUGIN_SOURCE).as_uri(), {"command": start_hook}]
    config["plugin"] = [*as_list(config.get("plugin")), plugin]
    return ["/usr/bin/env", f"OPENCODE_CONFIG_CONTENT={json.dumps(config)}", *command]


def _in_its_words(flags: Sequence[str], headless: bool) -> Iterator[str]:
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        if flag == "--output-format":
            yield from ("--format", "json") * (headless and value != "text")
        elif flag != "--permission-mode":
            yield from (flag, value)
        elif value == "plan":
            yield from ("--agent", "plan")
        elif value != "default":
            raise PlateauError(
                f"OpenCode has no permission mode {value[:40]!r}",
                fix="set `permission` in its opencode.json",
            )


def make_worker(root: Path, model: str) -> OpenCodeWorker:
    return OpenCodeWorker(root, model)


def ask(prompt: str, role: str, max_usd: float, timeout: float) -> HeadlessResult:
    return make_worker(Path(), "").ask(prompt, role, max_usd, timeout)
