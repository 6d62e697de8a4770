"""What each part of a host provides. A part is a module; only type checks and tests import this."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, Protocol

from plateau_bridge.model.events import Call, Event, Heading
from plateau_bridge.model.gauges import CompactionPoint, Gauges, LimitUsage
from plateau_bridge.model.headless import HeadlessResult
from plateau_bridge.model.hook_events import HookEvent, HookReply, HostEvent, Registration
from plateau_core.agency.worker import Access, Worker
from plateau_core.errors import Problem, StrPath


class Hooks(Protocol):
    """Payloads in, replies out. It is loaded at every tool call, so it must import little."""

    @property
    def EVENTS(self) -> Mapping[str, HostEvent]:
        """The events that we register for, by the host's names, in the order of a session."""

    def read_event(
        self, payload: dict[str, Any], environ: Mapping[str, str], assumed: str = ""
    ) -> HookEvent:
        """Any field may be missing or of the wrong type. `assumed` names an unnamed event."""

    def finished_call(self, event: HookEvent, now: float) -> list[Event]:
        """The `Call` of an AFTER_CALL event, then whatever else it tells."""

    def format_reply(self, event: HookEvent, reply: HookReply) -> str:
        """The hook's stdout, less what this event cannot carry. Empty if that is everything."""

    def output_size(self, text: str) -> int:
        """Its size as the host counts it, which is kept within MAX_OUTPUT_CHARS."""


class Passage(Protocol):
    """The events of one entry of a transcript."""

    @property
    def reader(self) -> Reader: ...

    size: int  # its share of `Reader.unread`
    time: float
    events: list[Event]

    def bookmark(self) -> str:
        """Where a later reader takes over. It is stored, so it holds no text of the session."""


class Reader(Protocol):
    """One source from a bookmark on; from the top if it was rewritten since."""

    path: str
    bookmark: str | None
    unread: int  # roughly, in bytes; 0 if nothing is new

    def passages(self) -> Iterator[Passage]: ...

    def unfinished(self) -> list[Call]:
        """Once `passages` has run out: the calls with no result yet, if the log shows those."""

    def problems(self) -> list[Problem]:
        """What had to be skipped."""


class Transcripts(Protocol):
    """A `path` is a file, or any text that names one record to this host, such as `DATABASE#ID`."""

    def home(self) -> str:
        """The folder under which the host keeps them."""

    def project_folders(self, root: StrPath) -> list[str]:
        """Trees in which a change may be news of this project's sessions."""

    def status_folders(self) -> list[str]:
        """Single folders of the same kind."""

    def candidates(self, root: StrPath) -> list[str]:
        """The main transcripts that may be this project's. It is asked at every change."""

    def every_transcript(self) -> list[str]:
        """The main transcripts of all projects. It is asked often, so it opens none of them."""

    def named(self, path: str) -> list[str]:
        """This host's main transcripts in a file or under a folder, which exists."""

    def read_heading(self, path: str) -> Heading:
        """`is_transcript` is false for what is missing, or is another host's."""

    def belongs_to(self, root: StrPath, heading: Heading) -> bool: ...

    def subagent_files(self, path: str) -> list[str]: ...

    def stamp(self, path: str) -> object:
        """A cheap value that changes when the session or one of its subagents writes."""

    def written_at(self, path: str) -> float:
        """When it last changed; 0 if it is gone."""

    def open_reader(self, path: str, session: str, bookmark: str | None = None) -> Reader:
        """Raises FileNotFoundError if it is gone."""

    def replies_since(self, heading: Heading, since: float) -> int:
        """How many times the model has replied after that time; a large count may be cut short."""

    def version_at(self, path: str, moment: float) -> str:
        """The host's version then, or nothing."""

    def summary_tokens(self, path: str, since: float) -> int:
        """What compactions spent after that time, beyond the steps that readers report."""

    def compaction_point(self, root: StrPath, window: int) -> CompactionPoint | None:
        """Where it compacts in a window of that size, or 0 if unknown, by its own settings."""

    def running_sessions(self) -> Mapping[str, int] | None:
        """Each session that runs now, with its process. None if the host keeps no such list."""

    def awaited_now(self, pid: int, session: str) -> str | None:
        """PERMISSION, ANSWER, IDLE, or nothing while it works. None if only hooks can tell."""


class LoggedLimits(Protocol):
    """More of the transcripts part, for a host that tells its USAGE_LIMITS with no status line."""

    def usage_limits(self, session: str) -> list[LimitUsage]:
        """As that session last heard. It is asked at every tick."""


class Setup(Protocol):
    """Our entries in the host's settings, whatever their format. It reads, and never writes."""

    @property
    def RESTART_ADVICE(self) -> str:
        """What to do when the hooks are registered but silent."""

    def settings_files(self, root: StrPath) -> list[str]:
        """Each file that decides whether our hooks run in this project."""

    def own_settings(self, root: StrPath, user_wide: bool) -> str:
        """The one that `plateau init` edits."""

    def registrations_in(self, file: str) -> list[Registration]:
        """None if it is missing. Raises PlateauError if it is damaged."""

    def registrations(self, root: StrPath) -> list[Registration]:
        """All that are in force here. Damaged files are passed over."""

    def obstacles(self, root: StrPath) -> list[Problem]:
        """What keeps registered hooks from running: a switch in a file, or trust not yet given."""

    def has_status_line(self, file: str) -> bool: ...

    def with_hooks(self, file: str, command: str, status_line: bool, root: StrPath | None) -> bytes:
        """The file with our entries; its present bytes if it has them. No `root` is user-wide."""

    def without_hooks(self, file: str, backup: str) -> bytes | None:
        """The file without them; `backup` if nothing else has changed. None removes it."""

    def trial_environment(self, project: str, home: str) -> dict[str, str]:
        """What the host sets for a hook, with its own files moved into `home`."""

    def trial_payload(self, event: str, command: str) -> dict[str, Any]:
        """A scripted event for `plateau doctor`. Each call in it gives `command` to the shell."""


class Launching(Protocol):
    """Starting the host: a fresh session, a worker, or one question."""

    @property
    def SESSION_IDENTITY(self) -> Set[str]:
        """The variables that tie a process to the session that started it."""

    @property
    def CONFIG_VARIABLES(self) -> Sequence[str]:
        """Those that say where its files are."""

    @property
    def POWERS(self) -> Mapping[Access, str]:
        """What a worker can do, to follow "Workers can"."""

    def session_command(self, flags: Sequence[str], headless: bool, start_hook: str) -> list[str]:
        """A headless one reads stdin. A `start_hook` is given if ours are not registered."""

    def make_worker(self, root: Path, model: str) -> Worker: ...

    def ask(self, prompt: str, role: str, max_usd: float, timeout: float) -> HeadlessResult:
        """One reply, with no tools and no project."""


class Forking(Protocol):
    """More of the launching part, for a host that can FORK."""

    def most_usd(self, model: str, context: int) -> float:
        """An upper bound on the cost of one `ask_fork`."""

    def ask_fork(
        self,
        root: StrPath,
        transcript: str,
        size: int,
        model: str,
        question: str,
        cancel: threading.Event,
    ) -> HeadlessResult:
        """Ask a copy of the session as it stood at `size` bytes."""


class StatusLine(Protocol):
    """For a host that shows a command's output under its prompt."""

    def read_gauges(self, payload: dict[str, Any]) -> Gauges: ...

    def their_line(self, payload: bytes, arguments: Sequence[str]) -> str:
        """What the person's own status line prints."""
