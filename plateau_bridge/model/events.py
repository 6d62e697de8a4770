"""What happens in a session, whoever reports it: a hook, a transcript or the original's store.

On the hook path, so these are plain classes. Their text is raw; whoever stores it redacts it.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plateau_bridge.model.checks import Check
    from plateau_bridge.model.hook_events import HookEvent

MAIN = "main"
UNKNOWN_SUBAGENT = "subagent:unknown"
ASIDE = "aside"  # the agent id of steps that were paid for, but are not in the context

# Sources. A spooled call came from a hook, but without its input and output.
HOOK, TRANSCRIPT, ORIGINAL, SPOOL = "hook", "transcript", "original", "spool"

# Kinds of call.
READ, EDIT, SEARCH, TEST, COMMAND = "read", "edit", "search", "test", "command"
AGENT, TOOL = "agent", "tool"


class Origin:
    """Who is acting, where, and how we heard of it."""

    def __init__(
        self, session: str, source: str, cwd: str = "", agent_id: str = "", agent_type: str = ""
    ) -> None:
        self.session = session
        self.source = source
        self.cwd = cwd
        self.agent_id = agent_id  # empty for the main agent
        self.agent_type = agent_type


def origin_of(event: HookEvent) -> Origin:
    return Origin(event.session, HOOK, event.cwd, event.agent_id, event.agent_type)


class Event:
    def __init__(self, origin: Origin, time: float) -> None:
        self.session = origin.session
        self.source = origin.source
        self.cwd = origin.cwd
        self.agent_id = origin.agent_id
        self.agent = agent_label(origin.agent_id, origin.agent_type)
        self.time = time


def agent_label(agent_id: str, agent_type: str) -> str:
    if agent_type and agent_id:
        return f"subagent:{agent_type}"
    return UNKNOWN_SUBAGENT if agent_id else MAIN


class Request(Event):
    """A prompt that a person typed. It begins a turn."""

    def __init__(
        self, origin: Origin, time: float, text: str, prompt_id: str = "", line_id: str = ""
    ) -> None:
        super().__init__(origin, time)
        self.text = text
        self.prompt_id = prompt_id  # the same in the hook and the transcript, where there is one
        self.line_id = line_id  # its line in the transcript
        self.follows: str | None = None  # the line before it, where a transcript can branch
        self.id = 0  # its row in `requests`, once recorded


class MachinePrompt(Request):
    """One that a timer or another session sent. It withdraws what a hook took for a request."""


class Answer(Event):
    """What the person chose or typed when the agent put a question to them through a tool."""

    def __init__(self, origin: Origin, time: float, question: str, text: str) -> None:
        super().__init__(origin, time)
        self.question = question
        self.text = text


class Rewind(Event):
    """The conversation goes on from the line `to`. A request that followed it is abandoned."""

    def __init__(self, origin: Origin, time: float, to: str) -> None:
        super().__init__(origin, time)
        self.to = to


class RefusedStop(Event):
    """A hook, ours or another, sent the agent back to work."""

    def __init__(self, origin: Origin, time: float, key: str, reason: str) -> None:
        super().__init__(origin, time)
        self.key = key
        self.reason = reason


class Title(Event):
    def __init__(self, origin: Origin, time: float, text: str, is_chosen: bool = False) -> None:
        super().__init__(origin, time)
        self.text = text
        self.is_chosen = is_chosen  # by the person, which outranks the host's own


class Text(Event):
    """Words that the agent addressed to the person. Never its thinking."""

    def __init__(self, origin: Origin, time: float, text: str, step: str = "") -> None:
        super().__init__(origin, time)
        self.text = text
        self.step = step


class Todo:
    """An item of the agent's own to-do list. In an update, an empty field stays as it was."""

    def __init__(self, key: str, text: str, status: str) -> None:
        self.key = key  # empty for a new item that takes the next number
        self.text = text
        self.status = status  # pending, in_progress, completed or deleted


class TodoChange:
    REPLACE, ADD, UPDATE = "replace", "add", "update"

    def __init__(self, action: str, items: list[Todo]) -> None:
        self.action = action
        self.items = items


class Call(Event):
    """A finished tool call.

    The recorder settles it before anything else sees it: `target`, `detail` and `reason` are then
    redacted and clipped, `files` are named from the root, and `hashes` and `request` are filled.
    """

    def __init__(self, origin: Origin, time: float, call_id: str, tool: str) -> None:
        super().__init__(origin, time)
        self.call_id = call_id
        # Where hooks are given no id: what a hook's report and the log's share, and the former's
        # time by the host's clock.
        self.likeness, self.hooked_at = "", time
        self.tool = tool
        self.command = ""  # the whole of what it gave a shell
        self.exit_status: int | None = None  # of that command, where the host tells
        self.checks: list[Check] = []  # the tests, builds and lints in it, each with its outcome
        self.commits: list[tuple[str, str]] = []  # that it made: hash, if shown, and subject
        self.pattern = ""  # the text that a search tool looked for
        self.glob = ""  # or the file names
        self.within = ""  # the file or folder that it looked in
        self.plan = ""  # one that it put to the person
        self.question = ""  # likewise
        self.todos: TodoChange | None = None
        self.output = ""  # for a read, the file's text without line numbers
        self.written = ""  # the text that an edit put in
        self.replaced = ""  # and the text that it took out
        self.names: dict[str, str] = {}  # what its file defines, where a source kept only that
        self.kind = TOOL
        self.target = tool  # the file, command or pattern
        self.files: tuple[str, ...] = ()  # read or edited, through the shell too
        self.hashes: dict[str, str] = {}  # of those files at that moment, where known
        self.is_late = False  # a hook that the host did not wait for, so its files may be newer
        self.failed = False
        self.was_stopped = False  # denied, rejected or interrupted: its failure is no result
        self.detail = ""  # the error line, or the result in a few words
        self.reason = ""  # what the agent said before it, in the same reply
        self.description = ""  # the agent's own label for it
        self.step = ""  # the reply that made it; only transcripts know
        self.request: int | None = None


def stand_in_id(likeness: str, hooked_at: float) -> str:
    """How a call's id begins until the log gives its own. Those of like calls sort by time."""
    return f"{likeness}@{hooked_at:015.3f}"


class Usage:
    def __init__(self, fresh: int, cache_write: int, cache_read: int, output: int) -> None:
        self.fresh = fresh
        self.cache_write = cache_write
        self.cache_write_hour = 0  # the part of it that is kept for an hour, and costs more
        self.cache_read = cache_read
        self.output = output
        self.context = fresh + cache_write + cache_read
        self.cost: float | None = None  # in dollars, where the host recorded it


class ModelStep(Event):
    """One reply of the model, and the context that it was given."""

    def __init__(self, origin: Origin, time: float, step: str, model: str, usage: Usage) -> None:
        super().__init__(origin, time)
        self.step = step
        self.model = model
        self.usage = usage


class Compaction(Event):
    def __init__(
        self, origin: Origin, time: float, key: str, trigger: str = "", tokens: int = 0
    ) -> None:
        super().__init__(origin, time)
        self.key = key
        self.trigger = trigger  # "auto", "manual", or empty when unknown
        self.tokens = tokens  # the context just before


class Summary(Event):
    """What the host kept at the compaction just before. Its text is never stored."""

    def __init__(self, origin: Origin, time: float, text: str) -> None:
        super().__init__(origin, time)
        self.text = text


class Spawn(Event):
    """The call `call_id` started the subagent `child_id`."""

    def __init__(
        self, origin: Origin, time: float, call_id: str, child_id: str, child_type: str
    ) -> None:
        super().__init__(origin, time)
        self.call_id = call_id
        self.child_id = child_id
        self.child = agent_label(child_id, child_type)


class PlanAccepted(Event):
    """The person accepted this plan in the host's plan mode."""

    def __init__(self, origin: Origin, time: float, text: str) -> None:
        super().__init__(origin, time)
        self.text = text


class Interruption(Event):
    """The turn is over, but not on a reply: it was cut short, it failed, or a call outlived it."""


class UsageLimit(Event):
    """Work stopped because the account's usage limit was reached."""


class Window(Event):
    """The host stated the size of the main agent's context window."""

    def __init__(self, origin: Origin, time: float, tokens: int, model: str = "") -> None:
        super().__init__(origin, time)
        self.tokens = tokens
        self.model = model
        self.compacts_at = 0  # if it said that too


class Heading:
    """What the start of a session's transcript says of it."""

    def __init__(self, host: str, path: str, session: str) -> None:
        self.host = host
        self.path = path  # a file, or whatever else names one session's record to its host
        self.session = session
        self.cwd = ""
        self.is_transcript = False
        self.opened = 0.0  # the time of its first entry
        self.is_fork = False  # it repeats another session's calls
