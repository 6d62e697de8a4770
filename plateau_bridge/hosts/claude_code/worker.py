"""The agency's worker: a fresh `claude -p` for each assignment."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import Any

from plateau_bridge.hosts.claude_code.cli import HeadlessCall, call_claude
from plateau_bridge.hosts.claude_code.settings import (
    local_settings,
    shared_settings,
    user_settings,
)
from plateau_bridge.hosts.json_settings import read_settings
from plateau_bridge.hosts.workers import unsandboxed_powers
from plateau_bridge.model.hook_events import SWITCH
from plateau_core.agency.folder import RUNS
from plateau_core.agency.worker import Access, Assignment, Fault, Reply
from plateau_core.files import names_in
from plateau_core.git import git_value
from plateau_core.host_paths import HOST_FOLDERS
from plateau_core.loose import as_list, as_mapping
from plateau_core.plangate.folders import WORKING
from plateau_core.root import is_inside
from plateau_core.text import clip

_FROM_THE_TOP = re.compile(r"^(Read|Grep|Glob|\w*Edit|Write)\(/(?!/)")
_GLOB_MARKS = re.compile(r"[][()*\\]")
# `--tools` is the real restriction: what it leaves out is gone, whatever any settings allow.
_READING = ("Read", "Grep", "Glob")
_TOOLS = {
    Access.NONE: (),
    Access.READ: _READING,
    Access.EDIT: (*_READING, "Edit", "Write"),
    Access.WORK: (*_READING, "Edit", "Write", "Bash"),
}
_NEVER_EDITED = (
    ".git",
    ".git/**",
    *(f"{folder}/**" for folder in HOST_FOLDERS),
    ".plateau/**",
    f"{RUNS}/**",
    f"{WORKING}/*/plan.md",
    f"{WORKING}/*/approvals/**",
)
# What we read from beside a plan, and so refuse by name even before it exists.
_NOT_YET_THERE = (
    "BLOCKED.md",
    "RECON.md",
    "STATE.json",
    "INDEX.md",
    "current-state.md",
    "gates",
    "handoff",
)
# Left alone, it retries a refused login for three minutes. The loop has its own backoff.
_RETRIES = ("CLAUDE_CODE_MAX_RETRIES", "4")

POWERS = unsandboxed_powers(
    "only the commands that your Claude Code settings (user, project and local) already allow "
    "without asking"
)


@dataclass(frozen=True)
class ClaudeWorker:
    """`root` is the user's own checkout, whose settings apply in our worktrees too."""

    root: Path
    model: str = ""
    max_turns: int = 40
    timeout: float = 1200

    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        trusts_project = assignment.access is Access.WORK  # only a person's approval leads here
        call = HeadlessCall(
            assignment.prompt,
            assignment.folder,
            tools=_TOOLS[assignment.access],
            schema=assignment.schema,
            model=self.model,
            max_turns=self.max_turns,
            max_usd=assignment.max_usd,
            timeout=self.timeout,
            setting_sources=("user", "project") if trusts_project else (),
            settings=self._settings(assignment),
            transcript=assignment.keep_transcript,
            env={_RETRIES[0]: os.environ.get(*_RETRIES), SWITCH: "off"},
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
        """Local settings are passed on, because a worktree of ours does not have them."""
        local, shared = (read_settings(at(self.root)) for at in (local_settings, shared_settings))
        denied = [
            rule
            for settings in (local, shared)
            for top in dict.fromkeys([self.root, assignment.folder])
            for rule in _refusals(settings, top)
        ]
        if git_value(self.root, "ls-files", "--", local_settings(self.root)):
            local = {}  # a committed file is the repository's, not the user's
        if assignment.access is Access.WORK:
            settings, permissions = local, dict(as_mapping(local.get("permissions")))
            allowed = _rules(local, "allow", assignment.folder)
        else:
            # Login, gateway and model, but no allow rule: a bare `Write` would reach any folder.
            user = read_settings(user_settings())
            environment = {**as_mapping(user.get("env")), **as_mapping(local.get("env"))}
            settings, permissions = user | local | {"env": environment}, {}
            allowed = []
            denied += _refusals(user, Path(user_settings()).parent)
        if assignment.access in (Access.EDIT, Access.WORK):
            allowed.append("Edit(./**)")
            denied += [f"Edit(./{path})" for path in _off_limits(assignment)]
            if not is_inside(self.root, assignment.folder):
                denied.append(f"Edit({_pattern(self.root)}/**)")
        rules = {"allow": allowed, "ask": [], "deny": list(dict.fromkeys(denied))}
        return settings | {"permissions": permissions | rules}


def _off_limits(assignment: Assignment) -> Iterator[str]:
    """A refusal outranks any permission, so one that covers `may_edit` becomes narrower ones."""
    opened = PurePath(assignment.may_edit)
    for pattern in _NEVER_EDITED:
        if not (assignment.may_edit and fnmatch(assignment.may_edit, pattern)):
            yield pattern
        else:
            yield f"{opened.parts[0]}/*.*"
            for kept in (opened, *opened.parents)[:-2]:
                beside = {*names_in(assignment.folder / kept.parent), *_NOT_YET_THERE} - {kept.name}
                for name in sorted(_GLOB_MARKS.sub("?", name) for name in beside):
                    yield from (f"{kept.parent}/{name}", f"{kept.parent}/{name}/**")


def _refusals(settings: Mapping[str, Any], top: Path) -> list[str]:
    """Nobody is there to ask, so a rule that asks refuses."""
    return _rules(settings, "deny", top) + _rules(settings, "ask", top)


def _rules(settings: Mapping[str, Any], kind: str, top: Path) -> list[str]:
    """`Read(/secrets/**)` starts from where its file applies, and we move it to another file."""
    rules = as_list(as_mapping(settings.get("permissions")).get(kind))
    return [
        _FROM_THE_TOP.sub(lambda match: f"{match[1]}({_pattern(top)}/", rule)
        for rule in rules
        if isinstance(rule, str)
    ]


def _pattern(folder: Path) -> str:
    """An absolute path as a rule spells it."""
    return f"/{_GLOB_MARKS.sub('?', str(folder))}"
