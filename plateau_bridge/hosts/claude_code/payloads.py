"""One hook event, read from Claude Code's payload and environment. On the hook path."""

from __future__ import annotations

import os
import time

from plateau_bridge.hosts.claude_code.fields import MACHINE_PROMPTS, count_of, object_of, text_of
from plateau_core.root import find_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_EDIT_TARGETS = {
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "Write": "file_path",
    "NotebookEdit": "notebook_path",
}
ACTING_TOOLS = ("Bash", *_EDIT_TARGETS)


class HookEvent:
    """Any field may be missing or of the wrong type; it then reads as empty."""

    def __init__(self, payload: dict[str, Any], environ: Mapping[str, str] = os.environ) -> None:
        self._arrived = time.monotonic()
        self.payload = payload
        self.environ = environ
        self.name = self.text("hook_event_name")
        self.session = self.text("session_id")
        self.transcript = self.text("transcript_path")
        self.cwd = self.text("cwd")
        # `cwd` follows the agent's `cd`; the project's folder does not.
        self.root = find_root(environ.get("CLAUDE_PROJECT_DIR") or self.cwd or ".")

        self.agent_id = self.text("agent_id")
        self.agent_type = self.text("agent_type")

        self.tool = self.text("tool_name")
        self.tool_input = object_of(payload, "tool_input")
        self.tool_use_id = self.text("tool_use_id")
        self.tool_response: Any = payload.get("tool_response")
        self.error = self.text("error")  # of a failed call, or of StopFailure

        self.source = self.text("source")  # startup, resume, fork, clear or compact
        self.trigger = self.text("trigger")  # of a compaction: manual or auto
        self.end_reason = self.text("reason")
        self.prompt = self.text("prompt")
        self.last_message = self.text("last_assistant_message")
        self.model = self.text("model")

        # Set by the runner.
        self.mode = ""  # of `plateau hook MODE`
        self.arguments: tuple[str, ...] = ()  # what followed `plateau hook MODE`
        self.room = 0  # characters that this step may still print
        self.blocked = False  # an earlier step has refused this Stop

    def text(self, key: str) -> str:
        return text_of(self.payload, key).replace("\0", "")

    def option(self, flag: str) -> str:
        """The value given to one of the original's options, such as `--query`."""
        for argument, following in zip(self.arguments, (*self.arguments[1:], ""), strict=False):
            if argument == flag:
                return following
            if argument.startswith(flag + "="):
                return argument.removeprefix(flag + "=")
        return ""

    @property
    def age(self) -> float:
        """Seconds of the host's timeout that are already spent."""
        return time.monotonic() - self._arrived

    @property
    def agent(self) -> str:
        """`main` or `subagent:<type>`."""
        return f"subagent:{self.agent_type}" if self.agent_id else "main"

    @property
    def is_summariser(self) -> bool:
        """A compaction ends with the SubagentStop of an agent that has no type or transcript."""
        return self.name == "SubagentStop" and not self.agent_type

    @property
    def summary(self) -> str:
        """What the summariser hands to the session, which is not the notes that it made first."""
        text = self.last_message if self.is_summariser else ""
        return text.partition("</analysis>")[2] or text

    @property
    def from_person(self) -> bool:
        is_prompt = self.name == "UserPromptSubmit"
        return is_prompt and not self.prompt.lstrip().startswith(MACHINE_PROMPTS)

    @property
    def subagent_running(self) -> bool:
        tasks = self.payload.get("background_tasks")
        return isinstance(tasks, list) and any(
            isinstance(task, dict)
            and task.get("type") == "subagent"
            and task.get("status", "running") in ("running", "pending")
            for task in tasks
        )

    @property
    def window(self) -> int:
        """The context window that the host states, or 0."""
        return count_of(object_of(self.payload, "context_window"), "context_window_size")

    @property
    def host_pid(self) -> int:
        pid = self.environ.get("CLAUDE_PID", "")
        return int(pid) if pid.isdecimal() and len(pid) < 10 else 0

    @property
    def headless(self) -> bool:
        return self.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    @property
    def shell_command(self) -> str:
        return text_of(self.tool_input, "command").replace("\0", "") if self.tool == "Bash" else ""

    @property
    def edited_file(self) -> str:
        """The absolute path that an editing tool is about to write, else nothing."""
        path = text_of(self.tool_input, _EDIT_TARGETS.get(self.tool, "")).replace("\0", "")
        return path and os.path.join(self.cwd or self.root, os.path.expanduser(path))
