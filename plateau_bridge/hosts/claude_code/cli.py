"""Starting `claude`: where it is, what it inherits, and one headless call with its result."""

from __future__ import annotations

import json
import os
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from plateau_bridge.hosts.claude_code import NAME
from plateau_bridge.hosts.claude_code.results import parse_result
from plateau_bridge.hosts.faults import find_program
from plateau_bridge.model.headless import HeadlessResult
from plateau_core.errors import StrPath
from plateau_core.loose import as_mapping
from plateau_core.processes import run_process

# What ties a process to the session that started it. Login, gateway and model are not among them.
SESSION_IDENTITY = frozenset(
    {
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_REMOTE_SESSION_ID",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_SSE_PORT",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PID",
        "CLAUDE_PLUGIN_DATA",
        "CLAUDE_PLUGIN_ROOT",
        "CLAUDE_PROJECT_DIR",
    }
)
# Without this, `@/path` anywhere in a prompt inlines that file, whatever the tools.
_NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
_MAX_OUTPUT_CHARS = 8_000_000
# On Ctrl+C it prints what it has spent; on SIGTERM it prints nothing.
_WIND_UP_SECONDS = 3.0


@dataclass(frozen=True)
class HeadlessCall:
    """One `claude -p`. By default it has no tools, hooks or MCP servers, and leaves no session."""

    prompt: str
    folder: StrPath
    tools: Sequence[str] = ()
    schema: Mapping[str, Any] | None = None
    system_prompt: str = ""
    model: str = ""
    max_turns: int | None = None
    max_usd: float | None = None
    timeout: float = 600
    # A project's own settings can run commands and redirect the API, so they are opt-in.
    setting_sources: Sequence[str] = ("user",)
    settings: Mapping[str, Any] = field(default_factory=dict)
    resume: str = ""  # a session to fork; the original is left as it was
    transcript: bool = False  # fill `HeadlessResult.transcript`
    env: Mapping[str, str] = field(default_factory=dict)


def child_environment(base: Mapping[str, str] | None = None) -> dict[str, str]:
    """Our environment without the identity of any session that we are running inside."""
    inherited = os.environ if base is None else base
    return {name: value for name, value in inherited.items() if name not in SESSION_IDENTITY}


def call_claude(call: HeadlessCall, cancel: threading.Event | None = None) -> HeadlessResult:
    """Run the call to its end. Only a missing `claude` raises; other faults are in the result."""
    settings = {
        **call.settings,
        "disableAllHooks": True,
        "env": {**as_mapping(call.settings.get("env")), **_NO_ATTACHMENTS},
    }
    # Settings may hold a gateway's key, and arguments are visible to every user of the machine.
    with tempfile.NamedTemporaryFile("w", prefix="plateau-", suffix=".json") as file:
        json.dump(settings, file)
        file.flush()
        finished = run_process(
            [find_program(NAME), *_arguments(call), "--settings", file.name],
            cwd=call.folder,
            env={**child_environment(), **call.env, **_NO_ATTACHMENTS},
            stdin=as_message(call.prompt),
            timeout=call.timeout,
            cancel=cancel,
            keep=_MAX_OUTPUT_CHARS,
            wind_up=_WIND_UP_SECONDS,
        )
    return parse_result(finished)


def as_message(prompt: str) -> str:
    """A prompt that cannot be read as a slash command, a shell escape or a flag."""
    return prompt if prompt[:1].isalnum() else f"Message:\n{prompt}"


def _arguments(call: HeadlessCall) -> list[str]:
    arguments = [
        "-p",
        *("--output-format", "stream-json" if call.transcript else "json"),
        *("--tools", ",".join(call.tools)),
        *("--permission-mode", "dontAsk"),
        *("--setting-sources", ",".join(call.setting_sources)),
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
    ]
    optional = {
        "--json-schema": call.schema and json.dumps(call.schema),
        "--system-prompt": call.system_prompt,
        "--model": call.model,
        "--max-turns": call.max_turns,
        "--max-budget-usd": call.max_usd and f"{max(call.max_usd, 0.0001):.4f}",
        "--resume": call.resume,
    }
    for flag, value in optional.items():
        if value:
            arguments += [flag, str(value)]
    if call.resume:
        arguments.append("--fork-session")
    if call.transcript:
        arguments.append("--verbose")
    return arguments
