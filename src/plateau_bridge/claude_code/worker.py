"""The agency's worker: a fresh `claude -p` for each assignment."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plateau_bridge.claude_code.cli import Call, call_claude
from plateau_core.agency.folder import RUNS
from plateau_core.agency.loose import as_list, as_mapping
from plateau_core.agency.worker import Access, Assignment, Fault, Reply
from plateau_core.files import read_json
from plateau_core.git import git_value
from plateau_core.text import clip

_PROJECT_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
# `--tools` is the real restriction: what it leaves out is gone, whatever any settings allow.
_READING = ("Read", "Grep", "Glob")
_TOOLS = {
    Access.READ: _READING,
    Access.EDIT: (*_READING, "Edit", "Write"),
    Access.WORK: (*_READING, "Edit", "Write", "Bash"),
}
_NEVER_EDITED = (".git", ".git/**", ".claude/**", ".plateau/**", f"{RUNS}/**", "docs/working/**")
# Left alone, it retries a refused login for three minutes. The loop has its own backoff.
_RETRIES = ("CLAUDE_CODE_MAX_RETRIES", "4")

POWERS = {
    Access.READ: "read and search files. They cannot edit or run anything",
    Access.EDIT: "read files, and edit them in a worktree of their own. They cannot run anything",
    Access.WORK: (
        "read files and edit them in the worktree. They can run only the commands that your "
        "Claude Code settings (user, project and local) already allow without asking"
    ),
}


@dataclass(frozen=True)
class ClaudeWorker:
    """`root` is the user's own checkout, whose settings apply in our worktrees too."""

    root: Path
    model: str = ""
    max_turns: int = 40
    timeout: float = 1200

    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        trusts_project = assignment.access is Access.WORK  # only a person's approval leads here
        call = Call(
            assignment.prompt,
            assignment.folder,
            tools=_TOOLS[assignment.access],
            schema=assignment.schema,
            model=self.model,
            max_turns=self.max_turns,
            max_usd=assignment.max_usd,
            timeout=self.timeout,
            setting_sources=("user", "project") if trusts_project else ("user",),
            settings=self._settings(assignment),
            transcript=assignment.keep_transcript,
            env={_RETRIES[0]: os.environ.get(*_RETRIES), "PLATEAU_HOOKS": "off"},
        )
        result = call_claude(call, cancel)
        fault, detail = result.fault, result.detail
        if fault is None and assignment.schema and result.structured is None:
            fault, detail = (
                Fault.NO_ANSWER,
                f"unparseable reply: {clip(result.text, 120) or 'empty'}",
            )
        return Reply(
            answer=result.structured or {"text": result.text},
            fault=fault,
            detail=detail,
            resets_at=result.resets_at,
            cost_usd=result.cost_usd,
            tokens=result.tokens,
            usage=result.usage or None,
            denied=result.denied,
            transcript=result.transcript,
        )

    def _settings(self, assignment: Assignment) -> dict[str, Any]:
        """The user's local settings, the project's denials, and edits in the worker's folder."""
        shipped = git_value(self.root, "ls-files", "--", _LOCAL_SETTINGS) is not None
        local = as_mapping(read_json(self.root / _LOCAL_SETTINGS))
        project = as_mapping(read_json(self.root / _PROJECT_SETTINGS))
        own = {} if shipped else local  # a committed file is the repository's, not the user's
        allow, deny = _rules(own, "allow"), _rules(local, "deny") + _rules(project, "deny")
        if assignment.access is not Access.READ:
            allow.append("Edit(./**)")
            deny += [f"Edit(./{path})" for path in _NEVER_EDITED]
        permissions = {**as_mapping(own.get("permissions")), "allow": allow, "deny": deny}
        return {**own, "permissions": permissions}


def _rules(settings: Mapping[str, Any], kind: str) -> list[str]:
    rules = as_list(as_mapping(settings.get("permissions")).get(kind))
    return [rule for rule in rules if isinstance(rule, str)]
