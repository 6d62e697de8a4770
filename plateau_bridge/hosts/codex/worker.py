"""The agency's worker: a fresh `codex exec` for each assignment, held by Codex's own sandbox."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plateau_bridge.hosts.codex import NAME
from plateau_bridge.hosts.codex.log_steps import usage_of
from plateau_bridge.hosts.codex.settings import config_layers, top_settings
from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.worker_log import WorkerLog
from plateau_bridge.hosts.workers import StreamingWorker, WorkerCommand
from plateau_core.agency.worker import Access, Assignment, Fault
from plateau_core.loose import name_of, object_of, text_of
from plateau_core.processes import Finished

_SANDBOXED = "read any of your files, and edit and run commands in Codex's sandbox, which"
POWERS = {
    Access.NONE: "use no tools",
    Access.READ: (
        "read any of your files, through commands in Codex's read-only sandbox. They cannot "
        "write or reach the network"
    ),
    Access.EDIT: f"{_SANDBOXED} writes only in a worktree of their own and has no network",
    Access.WORK: (
        f"{_SANDBOXED} writes only in the worktree. It has the network only if your Codex "
        "settings allow that"
    ),
}
# All that could act outside the sandbox, outlive the call, or spend tokens that are not reported.
_FEATURES_OFF = (
    *("hooks", "apps", "plugins", "browser_use", "computer_use", "image_generation"),
    *("multi_agent", "goals", "memories", "unbounded_connection_retries"),
)
_SETTINGS = (
    'approval_policy="never"',
    'web_search="disabled"',
    "agents.enabled=false",
    "notify=[]",
    "sandbox_workspace_write.writable_roots=[]",
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=false",
    *(f"features.{name}=false" for name in _FEATURES_OFF),
)
_CALLS = ("command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call")
_MENTION = re.compile(r"\$([A-Za-z0-9][\w:-]{0,80})", re.ASCII)
_MOST_MENTIONS = 1000
_STATUS = re.compile(r"status:? (\d{3})\b")


@dataclass(frozen=True)
class CodexWorker(StreamingWorker):
    def command(self, assignment: Assignment, scratch: Path) -> WorkerCommand:
        writes = assignment.access in (Access.EDIT, Access.WORK)
        program = find_program(NAME)
        argv = [program, "exec", "--json", "--ephemeral", "--skip-git-repo-check"]
        argv += ["--ignore-rules", "-s", "workspace-write" if writes else "read-only"]
        argv += [f"--model={self.model}"] if self.model else []
        argv += (word for each in self._settings(assignment) for word in ("-c", each))
        return WorkerCommand([*argv, "-"], assignment.prompt, {"TMPDIR": str(scratch)})

    def _settings(self, assignment: Assignment) -> list[str]:
        settings = list(_SETTINGS)
        layers = config_layers(assignment.folder).values()
        if servers := {name for layer in layers for name in object_of(layer, "mcp_servers")}:
            settings.append(f"mcp_servers={_table(sorted(servers), 'enabled = false')}")
        # `$name` in a prompt would put the skill of that name beside it.
        if names := sorted(set(_MENTION.findall(assignment.prompt)))[:_MOST_MENTIONS]:
            skills = ", ".join(f'{{name = "{name}", enabled = false}}' for name in names)
            settings.append(f"skills.config=[{skills}]")
        if assignment.access is not Access.WORK:
            settings.append("sandbox_workspace_write.network_access=false")
        if assignment.access is Access.NONE:
            settings += ["features.shell_tool=false", "features.view_image=false"]
        return settings

    def read(self, event: Mapping[str, Any], log: WorkerLog) -> None:
        item = object_of(event, "item")
        match event.get("type"), name_of(item, "type"):
            case "thread.started", _:  # no event names the model
                log.model = log.model or name_of(top_settings(self.root), "model")
            case "item.completed", "agent_message":
                log.said(text_of(item, "text"))
            case "item.started", kind if kind in _CALLS:
                log.called(kind, item.get("command") or item.get("changes") or item.get("tool"))
            case "item.completed", kind if kind in _CALLS:
                log.returned(text_of(item, "aggregated_output", "status"))
                if item.get("status") == "declined":
                    log.refused(kind)
            case "turn.completed", _:
                log.spent(usage_of(object_of(event, "usage")))
            case "turn.failed", _:
                message = text_of(object_of(event, "error"), "message") or "the turn failed"
                status = _STATUS.search(message)
                # The account is out of credit, and no wait mends that.
                fault = Fault.LOGIN if message.startswith("Quota exceeded") else None
                log.failed(message, int(status[1]) if status else 0, fault)

    def read_exit(self, finished: Finished, log: WorkerLog) -> None:
        for _ in range(finished.stderr.count("patch rejected")):
            log.refused("apply_patch")


def _table(keys: Iterable[str], value: str) -> str:
    """Inline, since a dotted path cannot hold a key with a dot in it."""
    entries = (f"{json.dumps(key, ensure_ascii=False)} = {{{value}}}" for key in keys)
    return f"{{{', '.join(entries)}}}"
