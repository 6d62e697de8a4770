"""A worker: a fresh `gemini` without a terminal for each assignment."""

from __future__ import annotations

import os
import re
import shutil
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from plateau_bridge.hosts.faults import find_program
from plateau_bridge.hosts.gemini import NAME
from plateau_bridge.hosts.gemini.chat_files import WORKER, home
from plateau_bridge.hosts.gemini.chat_reader import ChatReader
from plateau_bridge.hosts.gemini.policy import policy_paths
from plateau_bridge.hosts.worker_log import WorkerLog
from plateau_bridge.hosts.workers import StreamingWorker, WorkerCommand, unsandboxed_powers
from plateau_bridge.model.events import ModelStep, Usage
from plateau_core.agency.worker import Assignment, Fault, Reply
from plateau_core.files import remove
from plateau_core.loose import count_of, object_of, text_of
from plateau_core.processes import Finished

POWERS = unsandboxed_powers(
    "only the commands that your Gemini CLI settings and policies already allow without asking"
)
# A relaunched host would inherit the trust of `--skip-trust`, and load the project's own settings.
_ENVIRONMENT = {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_CLI_TRUST_WORKSPACE": ""}
_REFUSALS = ("tool_not_registered", "policy_violation")
_LOGIN_EXIT = 41
_POLICY_ERROR = "Policy file error in worker.toml"
_STATUS = re.compile(r"""\b(?:status|code)"?:? ?([45]\d\d)\b""")


def as_message(prompt: str) -> str:
    """The host runs a leading `/command`, and puts a file in place of any `@path` but `\\@path`."""
    escaped = re.sub(r"(?<!\\)@", r"\\@", prompt)
    if escaped != prompt:
        return f"In this message, \\@ stands for a plain at sign.\n\n{escaped}"
    return prompt if prompt[:1].isalnum() else f"Message:\n{prompt}"


class _Session:
    """One worker's chat log. Only that has its tokens before the end."""

    def __init__(self) -> None:
        self.id = WORKER + os.urandom(12).hex()
        self.tools: dict[str, str] = {}  # by call
        self.counted: dict[str, list[int]] = {}  # by model: fresh, cached and output tokens
        self._bookmark: str | None = None

    def logs(self) -> list[Path]:
        """A log's name has only the start of its session's id."""
        named = Path(home()).glob(f"*/chats/session-*-{self.id[:8]}.jsonl")
        return [path for path in named if self.id in _first_line(path)]

    def count_steps(self, log: WorkerLog) -> None:
        for path in self.logs():
            passages = list(ChatReader(str(path), self.id, self._bookmark).passages())
            self._bookmark = passages[-1].bookmark() if passages else self._bookmark
            for step in (event for passage in passages for event in passage.events):
                if isinstance(step, ModelStep):
                    usage, log.model = step.usage, step.model
                    self._count(log, step.model, [usage.fresh, usage.cache_read, usage.output])

    def count_rest(self, log: WorkerLog, model: str, stats: Mapping[str, Any]) -> None:
        """The totals at the end also cover the router and subagents."""
        given, cached = count_of(stats, "input_tokens"), count_of(stats, "cached")
        output = max(count_of(stats, "total_tokens") - given, count_of(stats, "output_tokens"))
        pairs = zip((given - cached, cached, output), self.counted.get(model, [0] * 3), strict=True)
        self._count(log, model, [max(total - counted, 0) for total, counted in pairs])

    def _count(self, log: WorkerLog, model: str, tokens: list[int]) -> None:
        before = self.counted.get(model, [0] * 3)
        self.counted[model] = [sum(pair) for pair in zip(before, tokens, strict=True)]
        log.spent(Usage(tokens[0], 0, tokens[1], tokens[2]), model=model)


def _first_line(path: Path) -> str:
    try:
        with path.open(errors="replace") as file:
            return file.readline(1000)
    except OSError:
        return ""


@dataclass(frozen=True)
class GeminiWorker(StreamingWorker):
    session: _Session = field(default_factory=_Session)

    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        """No flag keeps the host from logging, so the log is removed afterwards."""
        fresh = replace(self, session=_Session())
        try:
            return StreamingWorker.work(fresh, assignment, cancel)
        finally:
            for path in fresh.session.logs():
                remove(path)
                shutil.rmtree(path.parent / fresh.session.id, ignore_errors=True)

    def command(self, assignment: Assignment, scratch: Path) -> WorkerCommand:
        argv = [
            find_program(NAME),
            *("--output-format", "stream-json", "--session-id", self.session.id),
            *("--skip-trust", "--approval-mode", "default"),
            *("--extensions", "none", "--allowed-mcp-server-names", "plateau-none"),
            *(f"--policy={path}" for path in policy_paths(assignment, scratch)),
            *[f"--model={self.model}"] * bool(self.model),
        ]
        return WorkerCommand(argv, as_message(assignment.prompt), _ENVIRONMENT)

    def read(self, event: Mapping[str, Any], log: WorkerLog) -> None:
        error, session = object_of(event, "error"), self.session
        match event.get("type"):
            case "message" if event.get("role") == "assistant":
                log.said(text_of(event, "content"), more=True)
            case "tool_use":
                session.count_steps(log)
                session.tools[text_of(event, "tool_id")] = text_of(event, "tool_name")
                log.called(text_of(event, "tool_name"), event.get("parameters"))
            case "tool_result":
                session.count_steps(log)
                log.returned(text_of(event, "output") or text_of(error, "message"))
                if error.get("type") in _REFUSALS:
                    log.refused(session.tools.get(text_of(event, "tool_id"), ""))
            case "result":
                session.count_steps(log)
                models = object_of(object_of(event, "stats"), "models")
                for model in models:
                    session.count_rest(log, model, object_of(models, model))
                if any(map(any, session.counted.values())):
                    log.settle()  # the chat log may have been ahead of these events
                if event.get("status") == "error":
                    log.failed(text_of(error, "message") or "gemini gave no reply")

    def read_exit(self, finished: Finished, log: WorkerLog) -> None:
        """Its exit code is the HTTP status modulo 256, which can look like a signal's."""
        if _POLICY_ERROR in finished.stderr:
            cause = finished.stderr.partition(_POLICY_ERROR)[2]
            log.failed(f"gemini did not take the worker's limits{cause}", fault=Fault.BROKEN)
        elif finished.exit_code == _LOGIN_EXIT:
            log.failed(log.detail or finished.stderr, fault=Fault.LOGIN)
        elif log.fault and "TerminalQuotaError" in finished.stderr:
            log.failed(log.detail, fault=Fault.USAGE_LIMIT)
        elif log.fault:
            stated = map(int, _STATUS.findall(log.detail))
            coded = (status for status in range(400, 600) if status % 256 == finished.exit_code)
            log.failed(log.detail, next(stated, 0) or next(coded, 0) * (finished.exit_code > 1))
