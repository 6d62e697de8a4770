"""One hook event and the reply to it, in no host's words. On the hook path."""

from __future__ import annotations

import time

from plateau_core.root import find_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

# Kinds of event.
SESSION_START, SESSION_END = "session start", "session end"
PROMPT, TURN_END, TURN_FAILURE = "prompt", "turn end", "turn failure"
BEFORE_CALL, AFTER_CALL = "before a call", "after a call"
ASKING, REMINDER = "asking", "reminder"  # the session waits for the person; it still does
BEFORE_COMPACTION, SUBAGENT_END = "before a compaction", "subagent end"
ANSWERED = "answered"  # and no longer does
INTERRUPT = "interrupt"  # the person cut the turn short, so no turn end follows

# What a session can wait for.
PERMISSION, ANSWER, IDLE = "permission", "answer", "idle"

A_COMMAND, A_PATH, A_PATCH = "command", "path", "patch"  # what a tool's input holds

EVERYONE = "*"  # as whom a message is for

# `PLATEAU_HOOKS=off` is for workers.
SWITCH = "PLATEAU_HOOKS"
# What quick.sh adds: the session has no pass for this event; the host is not waiting.
NO_PASS_FLAG, TICKET_OPTION = "--no-pass", "--ticket"
# No event prints more, whatever its host would take.
MAX_OUTPUT_CHARS = 9_500


class ToolInput:
    """Where the payload of a tool's call says what it will do, for `quick.sh` to read."""

    __slots__ = ("folder_key", "holds", "key")

    def __init__(self, key: str, holds: str, folder_key: str = "") -> None:
        self.key = key
        self.holds = holds  # A_COMMAND, A_PATH or A_PATCH
        self.folder_key = folder_key  # one that moves the call to another folder


class HostEvent:
    """One of a host's own events that we register for."""

    __slots__ = ("inputs", "kind", "timeout", "tools", "watch")

    def __init__(
        self,
        kind: str,
        timeout: int,
        tools: tuple[str, ...] = (),
        *,
        inputs: Mapping[str, ToolInput] | None = None,
        watch: str = "",
    ) -> None:
        self.kind = kind
        self.timeout = timeout  # seconds that the host waits
        self.tools = tools  # the only tools that it is called for; none means all
        self.inputs = inputs or {}  # before a call, by tool; any other tool waits for Python
        self.watch = watch  # after a call, it is awaited if the transcript has gained this word


class HookEvent:
    """A host fills in what it knows, and the rest reads as empty."""

    def __init__(
        self, host: str, payload: dict[str, Any], environ: Mapping[str, str], folder: str = ""
    ) -> None:
        self._arrived = time.monotonic()
        self.host = host
        self.payload = payload  # only its host reads it
        self.environ = environ
        self.root = find_root(folder or ".")

        self.name = ""  # the host's own, for people and logs
        self.kind = ""  # empty for an event that we have no use for
        self.session = ""
        self.transcript = ""
        self.cwd = ""
        self.agent_id = ""  # empty for the main agent
        self.agent_type = ""
        self.model = ""
        self.window = 0  # the context window, in tokens
        self.compacts_at = 0  # how much of it the host lets a session fill
        self.host_pid = 0
        self.headless = False
        self.channel = ""  # tells apart two registrations that run the same command

        self.tool = ""
        self.call_id = ""
        self.shell_command = ""
        self.edited_files: tuple[str, ...] = ()  # absolute paths that a tool is about to write
        self.awaits = ""  # PERMISSION, ANSWER or IDLE

        self.source = ""  # of a start: startup, resume, fork, clear or compact
        self.starts_late = False  # this start's context must wait for the first prompt
        # Gives the source of a start whose context is due now, as after an unannounced compaction.
        self.missed_start: Callable[[HookEvent], str] | None = None
        self.is_owed = False  # one is due, but cannot go with this event
        self.trigger = ""  # of a compaction: manual or auto
        self.end_reason = ""  # `clear` if a new session follows in the same process
        self.error = ""  # why a turn failed, such as `rate_limit`
        self.prompt = ""
        self.prompt_id = ""
        self.from_person = False  # a prompt that somebody typed
        self.last_message = ""
        self.subagent_running = False  # or a workflow of them
        self.teammates = 0  # how many the session has, idle or not
        self.teammate = ""  # the name of the one that this event is about
        self.messaged = ""  # the name of the one that this call sends a message to
        self.planning = False  # the host lets the agent edit nothing
        self.is_summariser = False  # the subagent that ended wrote a compaction's summary
        self.summary = ""

        # Set by the runner.
        self.mode = ""  # of `plateau hook MODE`
        self.arguments: tuple[str, ...] = ()  # what followed `plateau hook MODE`
        self.happened_at = 0.0  # when the call began or ended, if the host has not waited for us
        self.copies: dict[str, str] = {}  # by real path, where its files were copied to then
        self.unnoted_calls: list[tuple[float, dict[str, str]]] = []  # those two, if a hook died
        self.room = 0  # characters that this step may still print
        self.blocked = False  # an earlier step has refused this stop

    def option(self, flag: str) -> str:
        """The value given to one of the original's options, such as `--query`."""
        return option_in(self.arguments, flag)

    @property
    def age(self) -> float:
        """Seconds of the host's timeout that are already spent."""
        return time.monotonic() - self._arrived

    @property
    def agent(self) -> str:
        """`main` or `subagent:<type>`."""
        return f"subagent:{self.agent_type}" if self.agent_id else "main"


def option_in(arguments: Sequence[str], flag: str) -> str:
    for argument, following in zip(arguments, (*arguments[1:], ""), strict=False):
        if argument == flag:
            return following
        if argument.startswith(flag + "="):
            return argument.removeprefix(flag + "=")
    return ""


class HookReply:
    """`context` goes to the model (before a compaction, its summariser), `message` to the person.

    `refusal` blocks a stop or denies a tool call, and tells the model why. Nothing grants one.
    """

    __slots__ = ("context", "message", "refusal")

    def __init__(self, *, context: str = "", message: str = "", refusal: str = "") -> None:
        self.context = context
        self.message = message
        self.refusal = refusal


class Registration:
    """One entry of a host's settings that calls us."""

    __slots__ = ("event", "file", "mode", "parent", "program", "timeout")

    def __init__(
        self,
        file: str,
        event: str,
        timeout: float,
        program: str,
        mode: str = "",
        parent: bool = False,
    ) -> None:
        self.file = file
        self.event = event  # the host's name for it
        self.timeout = timeout  # seconds
        self.program = program
        self.mode = mode  # of the original's `plateau hook MODE`
        self.parent = parent  # it asks for the parent's rules
