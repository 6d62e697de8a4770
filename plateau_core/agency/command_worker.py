"""A worker that is any command: the prompt on its stdin, the answer on its stdout."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from pathlib import Path

from plateau_core.agency.model import RunSpec
from plateau_core.agency.worker import Assignment, Fault, Reply
from plateau_core.authority.storage import record_path, writable_record_path
from plateau_core.errors import PlateauError
from plateau_core.files import hex_digest, write_atomic
from plateau_core.loose import as_text
from plateau_core.processes import run_process
from plateau_core.redact import redact
from plateau_core.text import clip, without_colour

_CANNOT_START = (126, 127)
_MAX_REPLY_CHARS = 100_000
_MAX_SECONDS = 1200


@dataclass(frozen=True)
class CommandWorker:
    """The shell runs it in `folder`, where it was typed."""

    command: str
    folder: str
    timeout: float = _MAX_SECONDS

    @classmethod
    def of(cls, spec: RunSpec) -> CommandWorker:
        # The loop waits for a call under way, so a hung one must not outlast the whole budget.
        timeout = min(_MAX_SECONDS, spec.budget.seconds)
        return cls(spec.command, as_text(spec.options.get("command_folder")), timeout)

    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        finished = run_process(
            ["/bin/sh", "-c", self.command],
            cwd=self.folder,
            stdin=assignment.prompt,
            timeout=self.timeout,
            cancel=cancel,
            keep=_MAX_REPLY_CHARS,
        )
        if finished.cancelled:
            return Reply(fault=Fault.CANCELLED)
        if finished.timed_out:
            detail = f"the command was still going after {finished.seconds:.0f} s"
            return Reply(fault=Fault.NO_ANSWER, detail=detail)
        if code := finished.exit_code:
            last_line = clip(redact(finished.stderr.strip().rpartition("\n")[2]), 200)
            fault = Fault.BROKEN if code in _CANNOT_START else Fault.NO_ANSWER
            detail = f"the command exited {code}: {last_line}".removesuffix(": ")
            return Reply(fault=fault, detail=detail)
        return Reply({"text": without_colour(finished.stdout)})

    def remember(self, root: Path) -> None:
        """It was given on a command line, so a resume may run it again."""
        write_atomic(writable_record_path(root, self._name), "")

    def require_given(self, root: Path) -> None:
        """A run's folder is in the worktree, where a clone or an edit could put any command."""
        if not Path(record_path(root, self._name)).exists():
            cause = f"`{clip(self.command, 200)}` was never given to `plateau eval` here"
            raise PlateauError(cause, fix="resume with `plateau eval --worker-command`")

    @property
    def _name(self) -> str:
        return f"worker-command-{hex_digest(self.command, self.folder)[:32]}"
