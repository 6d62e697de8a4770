"""The agency's worker: a fresh `opencode run` for each assignment."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from plateau_bridge.hosts.faults import find_program, json_or_none
from plateau_bridge.hosts.opencode import NAME
from plateau_bridge.hosts.opencode.database import WORKER_TITLE
from plateau_bridge.hosts.opencode.messages import usage_of
from plateau_bridge.hosts.worker_log import WorkerLog
from plateau_bridge.hosts.workers import StreamingWorker, WorkerCommand, unsandboxed_powers
from plateau_bridge.model.patches import read_patch
from plateau_core.agency.folder import RUNS
from plateau_core.agency.worker import Access, Assignment, Fault
from plateau_core.commented_json import blank_comments, blank_trailing_commas
from plateau_core.files import text_or_empty
from plateau_core.host_paths import HOST_FOLDERS, host_config_dir
from plateau_core.loose import as_number, count_of, json_object, name_of, object_of, text_of
from plateau_core.plangate.folders import WORKING
from plateau_core.processes import Finished
from plateau_core.text import without_colour

POWERS = unsandboxed_powers(
    "every command that your OpenCode settings allow without asking, which by default is any "
    "command, with no sandbox"
)
_READING = ("read", "grep", "glob")
_SECRETS = {"*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"}  # the host would ask
_NEVER_EDITED = (
    *(".git", "opencode.json", "opencode.jsonc", f"{WORKING}/*/plan.md"),
    *(f"{folder}/*" for folder in (".git", ".plateau", RUNS, *HOST_FOLDERS)),
    f"{WORKING}/*/approvals/*",
)
_REFUSALS = ("The user ", "Model tried to call unavailable tool")
_LIMITS = ("usagelimit", "usage_limit", "usage limit", "free usage exceeded")
_FAILED_REQUEST = r'message="stream error" .* small=false .* error\.error=("(?:[^"\\]|\\.)*")'
_LONG_WAIT_SECONDS = 120


def inline_config() -> dict[str, Any]:
    """What the person already gives OpenCode through its environment."""
    return _parsed(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))


class OpenCodeWorker(StreamingWorker):
    def command(self, assignment: Assignment, scratch: Path) -> WorkerCommand:
        trusts_project = assignment.access is Access.WORK  # only a person's approval leads here
        # An agent's own rules come last, and so outrank all others. No file can know this name.
        agent = "build" if trusts_project else f"plateau-{os.urandom(6).hex()}"
        rules, config = self._rules(assignment), inline_config()
        config |= {
            "agent": {
                **object_of(config, "agent"),
                agent: {"mode": "primary", "permission": rules},
            },
            "share": "disabled",
            "snapshot": False,
            # Otherwise the first call that needs a permission ends the run, with no answer.
            "experimental": {**object_of(config, "experimental"), "continue_loop_on_deny": True},
        }
        env = {"OPENCODE_DISABLE_AUTOUPDATE": "1"}
        if not trusts_project:
            # A project's files can add tools, start servers and redirect the API.
            config |= {"formatter": False, "lsp": False}
            env |= {"OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
            # For a release that does not find the agent, and falls back to its default one.
            env |= {"OPENCODE_PERMISSION": json.dumps(rules)}
        program = find_program(NAME)
        argv = [program, "run", "--format", "json", "--pure", "--agent", agent]
        argv += ["--title", WORKER_TITLE, "--print-logs", "--log-level", "ERROR"]
        argv += [f"--model={self.model}"] * bool(self.model)
        env["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
        # On stdin, `/new` and `@file` are plain text.
        return WorkerCommand(argv, assignment.prompt, env, merge_stderr=True)

    def _rules(self, assignment: Assignment) -> dict[str, object]:
        """The last one that matches decides. `--agent plan` would still run commands."""
        edits = self._edit_rules(assignment)
        if assignment.access is Access.WORK:
            # A subagent's steps are not reported, so no budget could hold them.
            return {"edit": edits, "task": "deny"}
        rules: dict[str, object] = {"*": "deny"}
        if assignment.access is not Access.NONE:
            rules |= {tool: {"*": "allow", **self._withheld(tool)} for tool in _READING}
        return rules | ({"edit": edits} if assignment.access is Access.EDIT else {})

    def _edit_rules(self, assignment: Assignment) -> dict[str, str]:
        edits = {"*": "allow", **dict.fromkeys(("../*", *_NEVER_EDITED), "deny")}
        edits |= self._withheld("edit")
        return edits | ({assignment.may_edit: "allow"} if assignment.may_edit else {})

    def trespass(self, event: Mapping[str, Any], assignment: Assignment) -> str:
        """Of a patch that moves a file, the host checks only where it comes from."""
        state = object_of(object_of(event, "part"), "state")
        patch = text_of(object_of(state, "input"), "patchText")
        if state.get("status") != "completed" or "Move to:" not in patch:
            return ""
        rules, folder = self._edit_rules(assignment), os.path.realpath(assignment.folder)
        for file in read_patch(patch.replace("\0", "")).files:
            name = os.path.relpath(os.path.realpath(os.path.join(folder, file)), folder)
            # In lower case, since macOS takes any case for the same file.
            matching = [each for each in rules if fnmatchcase(name.lower(), each.lower())]
            if rules[matching[-1]] == "deny" and name != assignment.may_edit:
                return f"the worker moved a file to {name}, which it may not edit"
        return ""

    def _withheld(self, tool: str) -> dict[str, str]:
        """What the person's own settings keep from a tool stays kept from it."""
        withheld = dict(_SECRETS) if tool == "read" else {}
        for settings in self._settings():
            for pattern, action in object_of(object_of(settings, "permission"), tool).items():
                # The host would expand `{file:…}` in a pattern.
                if action != "allow" and pattern != "*" and "{" not in pattern:
                    withheld[pattern] = "deny"
        return withheld

    def _settings(self) -> Iterator[dict[str, Any]]:
        for folder in (Path(host_config_dir(NAME)), self.root, self.root / ".opencode"):
            for name in ("opencode.json", "opencode.jsonc"):
                yield _parsed(text_or_empty(folder / name))

    def read(self, event: Mapping[str, Any], log: WorkerLog) -> None:
        part = object_of(event, "part")
        match event.get("type"):
            case "step_start":
                log.fault, log.detail = None, ""  # a retry has got through
            case "text":
                log.said(text_of(part, "text"))
            case "tool_use":
                state, tool = object_of(part, "state"), name_of(part, "tool")
                log.called(tool, state.get("input"))
                log.returned(text_of(state, "error", "output"))
                if text_of(state, "error").startswith(_REFUSALS):
                    log.refused(tool)
            case "step_finish":
                log.spent(usage_of(object_of(part, "tokens")), as_number(part.get("cost")))
            case "error":
                _read_error(object_of(event, "error"), log)

    def read_other(self, line: str, log: WorkerLog) -> None:
        """While it waits to retry, for hours if it is told to, only its log says so."""
        failure = re.search(_FAILED_REQUEST, line)
        if failure and log.fault in (None, Fault.UNAVAILABLE):  # an error event says more
            message = str(json_or_none(failure[1])).removeprefix("AI_APICallError: ")
            is_limit = any(words in message.lower() for words in _LIMITS)
            log.failed(message, fault=Fault.USAGE_LIMIT if is_limit else Fault.UNAVAILABLE)

    def read_exit(self, finished: Finished, log: WorkerLog) -> None:
        if 0 < finished.exit_code < 128 and '"sessionID"' not in finished.stdout:
            cause = without_colour(finished.stdout[-2000:])
            log.failed(f"opencode exited {finished.exit_code}: {cause}", fault=Fault.BROKEN)


def _read_error(error: dict[str, Any], log: WorkerLog) -> None:
    name, data = name_of(error, "name"), object_of(error, "data")
    message, status = text_of(data, "message") or name, count_of(data, "statusCode")
    wait = as_number(object_of(data, "responseHeaders").get("retry-after"))
    words = f"{message} {text_of(data, 'responseBody')}".lower()
    if name == "ContextOverflowError":
        return  # it compacts and goes on, or exits with no answer
    if name == "ProviderAuthError" or "insufficient_quota" in words:
        log.failed(message, fault=Fault.LOGIN)  # no wait brings a key or credit
    elif status == 429 and (wait > _LONG_WAIT_SECONDS or any(each in words for each in _LIMITS)):
        resets_at = time.time() + wait if wait else None
        log.failed(message, fault=Fault.USAGE_LIMIT, resets_at=resets_at)
    else:
        log.failed(message, status, Fault.BROKEN if "model not found" in words else None)


def _parsed(text: str) -> dict[str, Any]:
    return json_object(blank_trailing_commas(blank_comments(text)))
