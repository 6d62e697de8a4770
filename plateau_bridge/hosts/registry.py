"""The hosts, and the only way to their folders. On the hook path."""

from __future__ import annotations

from plateau_core.errors import PlateauError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from plateau_bridge.hosts.protocols import (
        Forking,
        Hooks,
        Launching,
        LoggedLimits,
        Setup,
        StatusLine,
        Transcripts,
    )

# The parts of a host: each is a module of its folder, and is loaded when first used.
HOOKS, TRANSCRIPTS, SETUP, LAUNCHING = "hooks", "transcripts", "setup", "launching"
STATUS_LINE = "status_line"
PARTS = (HOOKS, TRANSCRIPTS, SETUP, LAUNCHING, STATUS_LINE)
# What a host may be unable to do though it has the part.
REFUSE_STOP, DENY_CALL, FORK = "refuse_stop", "deny_call", "fork"
USAGE_LIMITS = "usage_limits"  # tell how much of each is spent, in its status line or its logs


class Host:
    def __init__(
        self,
        name: str,
        title: str,
        *,
        folder: str,
        session_variable: str = "",
        todo_tools: tuple[str, ...] = (),
        clear_command: str = "/clear",
        has_daemon: bool = False,
        cannot: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name  # as in `--host`, and the program that a person runs
        self.title = title
        self.folder = folder
        self.session_variable = session_variable  # names the session in the agent's shell
        self.todo_tools = todo_tools  # whose receipts date the agent's to-do list
        self.clear_command = clear_command  # what a person types for a fresh session in its place
        self.has_daemon = has_daemon  # one process serves all terminals, and ends a session late
        # A part, an ability or any other key -> a sentence that tells a person what is missing.
        self.cannot = cannot or {}

    def can(self, ability: str) -> bool:
        return ability not in self.cannot

    @property
    def hooks(self) -> Hooks:
        part: Hooks = self._load(HOOKS)
        return part

    @property
    def transcripts(self) -> Transcripts:
        part: Transcripts = self._load(TRANSCRIPTS)
        return part

    @property
    def setup(self) -> Setup:
        part: Setup = self._load(SETUP)
        return part

    @property
    def launching(self) -> Launching:
        part: Launching = self._load(LAUNCHING)
        return part

    @property
    def forking(self) -> Forking:
        part: Forking = self._load(LAUNCHING if self.can(FORK) else FORK)
        return part

    @property
    def logged_limits(self) -> LoggedLimits:
        part: LoggedLimits = self._load(TRANSCRIPTS if self.can(USAGE_LIMITS) else USAGE_LIMITS)
        return part

    @property
    def status_line(self) -> StatusLine:
        part: StatusLine = self._load(STATUS_LINE)
        return part

    def event_names(self, kind: str) -> list[str]:
        return [name for name, event in self.hooks.EVENTS.items() if event.kind == kind]

    def _load(self, part: str) -> Any:
        if not self.can(part):
            raise PlateauError(self.cannot[part])
        return __import__(f"{__package__}.{self.folder}.{part}", fromlist=["__name__"])


# The first is the default.
HOSTS = (
    Host(
        "claude",
        "Claude Code",
        folder="claude_code",
        session_variable="CLAUDE_CODE_SESSION_ID",
        todo_tools=("TodoWrite", "TaskCreate", "TaskUpdate"),
    ),
    Host(
        "codex",
        "Codex",
        folder="codex",
        session_variable="CODEX_SESSION_ID",
        todo_tools=("update_plan",),
        has_daemon=True,
        cannot={
            STATUS_LINE: "Codex has no status line that a command can fill.",
            FORK: "Codex has no limit on what one reply costs, so the lab has no probes there.",
            "steering": "Codex lets no hook steer its summary; the index comes after it.",
        },
    ),
    Host(
        "gemini",
        "Gemini CLI",
        folder="gemini",
        todo_tools=("write_todos",),
        cannot={
            STATUS_LINE: "Gemini CLI has no status line that a command can fill.",
            FORK: "Gemini CLI cannot fork a session, so the lab cannot probe one.",
            "steering": "Gemini CLI lets no hook steer its summary, and the index comes only with"
            " the next tool call or prompt after a compression.",
            "planning": "Gemini CLI does not tell hooks of its plan mode, so an armed session is"
            " held there too.",
            USAGE_LIMITS: "Gemini CLI records no usage limit until one is reached.",
        },
    ),
    Host(
        "opencode",
        "OpenCode",
        folder="opencode",
        session_variable="OPENCODE_SESSION_ID",  # set by our plugin
        todo_tools=("todowrite",),
        clear_command="/new",
        cannot={
            STATUS_LINE: "OpenCode has no status line that a command can fill.",
            FORK: "OpenCode cannot ask a copy of a session unseen, so the lab has no probes there.",
            USAGE_LIMITS: "OpenCode does not record how much of a usage limit is spent.",
        },
    ),
)
DEFAULT_HOST = HOSTS[0]


def host_named(name: str) -> Host:
    """No name means the default."""
    for host in HOSTS:
        if name in (host.name, ""):
            return host
    known = ", ".join(host.name for host in HOSTS)
    raise PlateauError(f"unknown host {name[:40]!r}", fix=f"name one of: {known}")


def hosts_with(part: str) -> list[Host]:
    return [host for host in HOSTS if host.can(part)]


def calling_session(environ: Mapping[str, str]) -> str:
    """The session, if any, whose agent is running this command."""
    return next(filter(None, (environ.get(host.session_variable) for host in HOSTS)), "")
