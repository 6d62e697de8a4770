"""A worker on a host that prints its events as JSON lines, and leaves the limits to us."""

from __future__ import annotations

import json
import os
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from plateau_bridge.hosts.faults import as_detail, json_or_none, without_result
from plateau_bridge.hosts.registry import LAUNCHING, hosts_with
from plateau_bridge.hosts.worker_log import WorkerLog
from plateau_bridge.model.headless import HeadlessResult
from plateau_bridge.model.hook_events import SWITCH
from plateau_core.agency.worker import Access, Assignment, Fault, Reply
from plateau_core.processes import Finished, run_process
from plateau_core.text import clip, counted

_ANSWER_AS_JSON = (
    "End with a message that is one JSON object and nothing else. It must fit this JSON Schema:"
)
_MAX_OBJECTS_TRIED = 200


def unsandboxed_powers(commands: str) -> dict[Access, str]:
    """What "workers may" do on a host that limits them by tool; at most they run `commands`."""
    return {
        Access.NONE: "use no tools",
        Access.READ: "read and search files. They cannot edit or run anything",
        Access.EDIT: (
            "read files, and edit them in a worktree of their own. They cannot run anything"
        ),
        Access.WORK: f"read files and edit them in the worktree. They can run {commands}",
    }


@dataclass(frozen=True)
class WorkerCommand:
    argv: Sequence[str]
    stdin: str
    env: Mapping[str, str] = field(default_factory=dict)  # added to ours
    merge_stderr: bool = False  # so that `read_other` hears it too


@dataclass(frozen=True)
class StreamingWorker(ABC):
    """A host writes `command` and `read`. `root` is the user's own checkout."""

    root: Path
    model: str = ""
    max_calls: int = 100  # of tools
    timeout: float = 1200

    @abstractmethod
    def command(self, assignment: Assignment, scratch: Path) -> WorkerCommand:
        """It must enforce the access, and keep the prompt as text. `scratch` lasts for the call."""

    @abstractmethod
    def read(self, event: Mapping[str, Any], log: WorkerLog) -> None:
        """Tell the log what one line of stdout means."""

    def read_other(self, line: str, log: WorkerLog) -> None:  # noqa: B027
        """Likewise a line that is not JSON. A usage limit ends the process."""

    def read_exit(self, finished: Finished, log: WorkerLog) -> None:  # noqa: B027
        """Tell it what only stderr or the exit code shows. Not called if we ended the process."""

    def trespass(self, event: Mapping[str, Any], assignment: Assignment) -> str:
        """What a call did that its access forbids, where the host cannot refuse it. It ends all."""
        return ""

    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        if assignment.schema:
            wish = f"{_ANSWER_AS_JSON}\n{json.dumps(assignment.schema)}"
            assignment = replace(assignment, prompt=f"{assignment.prompt}\n\n{wish}")
        log = WorkerLog(assignment.prompt, self.model)
        watch = _Watch(self, log, assignment, cancel)
        with tempfile.TemporaryDirectory(prefix="plateau-") as scratch:
            command = self.command(assignment, Path(scratch))
            finished = run_process(
                command.argv,
                cwd=assignment.folder,
                env={**worker_environment(assignment.folder), **command.env},
                stdin=command.stdin,
                timeout=self.timeout,
                cancel=watch,
                on_output=watch.hear,
                merge_stderr=command.merge_stderr,
            )
            watch.hear("\n")
            if not (finished.cancelled or finished.timed_out):
                self.read_exit(finished, log)
        if watch.passed and not cancel.is_set():
            log.failed(watch.passed[1], fault=watch.passed[0], resets_at=log.resets_at)
        elif finished.cancelled or (not log.fault and (finished.exit_code or not log.text.strip())):
            fault, detail = without_result(Path(command.argv[0]).name, finished)
            log.failed(detail, fault=fault)
        return _reply(assignment, log)

    def ask(self, prompt: str, role: str, max_usd: float, timeout: float) -> HeadlessResult:
        """One reply, with no tools and no project."""
        with tempfile.TemporaryDirectory(prefix="plateau-") as folder:
            question = Assignment(f"{role}\n\n{prompt}", Path(folder), Access.NONE, max_usd=max_usd)
            reply = replace(self, timeout=timeout).work(question, threading.Event())
        return HeadlessResult(
            reply.answer["text"],
            fault=reply.fault,
            detail=reply.detail,
            resets_at=reply.resets_at,
            cost_usd=reply.cost_usd,
            tokens=reply.tokens,
        )


def worker_environment(folder: Path) -> dict[str, str]:
    """Ours, with our hooks off and without the identity of any session that we run inside."""
    identity = {name for host in hosts_with(LAUNCHING) for name in host.launching.SESSION_IDENTITY}
    inherited = {name: value for name, value in os.environ.items() if name not in identity}
    return inherited | {SWITCH: "off", "PWD": str(folder)}


class _Watch(threading.Event):
    """Reads the worker's lines, and is set once it passes a limit or the run is stopped."""

    def __init__(
        self,
        worker: StreamingWorker,
        log: WorkerLog,
        assignment: Assignment,
        cancel: threading.Event,
    ) -> None:
        super().__init__()
        self._worker, self._log, self._cancel = worker, log, cancel
        self._assignment, self._most_usd = assignment, assignment.max_usd
        self._most_calls = 0 if assignment.access is Access.NONE else worker.max_calls
        self._partial = ""
        self.passed: tuple[Fault, str] | None = None

    def is_set(self) -> bool:
        return self.passed is not None or self._cancel.is_set()

    def hear(self, output: str) -> None:
        *lines, self._partial = (self._partial + output).split("\n")
        for line in lines:
            if not isinstance(event := json_or_none(line), dict):
                self._worker.read_other(line, self._log)
                if self._log.fault is Fault.USAGE_LIMIT:  # the host would sleep until the reset
                    self.passed = self.passed or (Fault.USAGE_LIMIT, self._log.detail)
            else:
                calls = self._log.calls
                self._worker.read(event, self._log)
                if trespass := self._worker.trespass(event, self._assignment):
                    self.passed = Fault.NO_ANSWER, trespass
                # Only a call leads to another request: a last answer that is paid for is kept.
                if self._log.calls > calls:
                    self.passed = self.passed or self._limit()

    def _limit(self) -> tuple[Fault, str] | None:
        if self._log.calls > self._most_calls:
            allowed = counted(self._most_calls, "tool call")
            return Fault.NO_ANSWER, f"the worker went past its limit of {allowed}"
        if self._most_usd is not None and self._log.cost_usd >= self._most_usd:
            return Fault.OVER_BUDGET, "the worker reached its dollar limit"
        return None


def _reply(assignment: Assignment, log: WorkerLog) -> Reply:
    structured = last_object(log.text) if assignment.schema else None
    if assignment.schema and structured is None and not log.fault:
        log.failed(f"unparseable reply: {clip(log.text, 120)}", fault=Fault.NO_ANSWER)
    usage = log.usage
    return Reply(
        answer=structured or {"text": log.text},
        fault=log.fault,
        detail=as_detail(log.detail),
        resets_at=log.resets_at,
        cost_usd=log.cost_usd,
        tokens=usage.context + usage.output,
        usage={
            "input_tokens": usage.fresh,
            "output_tokens": usage.output,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
        },
        denied=tuple(log.denied),
        transcript="\n".join(log.lines) if assignment.keep_transcript else "",
    )


def last_object(text: str) -> dict[str, Any] | None:
    """The last JSON object in a message, which may have a fence or a sentence around it."""
    found, position, decoder = None, 0, json.JSONDecoder(strict=False)
    for _ in range(_MAX_OBJECTS_TRIED):
        if (start := text.find("{", position)) < 0:
            break
        try:
            value, position = decoder.raw_decode(text, start)
            found = value or found
        except json.JSONDecodeError as error:
            position = max(error.pos, start + 1)  # a part of a broken answer is not the answer
        except (ValueError, RecursionError):
            return None
    return found
