"""The little that the board keeps of a transcript, brought up to date from its bookmarks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from plateau_bridge.hosts.reading import woven
from plateau_bridge.ingest.storable import safe_line
from plateau_bridge.model import events
from plateau_bridge.model.events import Call, Event, ModelStep
from plateau_bridge.model.hook_events import ANSWER, PERMISSION
from plateau_bridge.model.prices import step_cost
from plateau_bridge.sessions.turns import UNKNOWN, is_code
from plateau_core.root import find_root, relative

if TYPE_CHECKING:
    from plateau_bridge.hosts.protocols import Passage, Reader, Transcripts

STALE = "stale"
LIMITED = "(stopped by a usage limit)"  # in place of its last words
_LINE_CHARS, _WORDS_CHARS = 200, 400
_MARKDOWN = re.compile(r"\*\*|`|(?<!\S)(?:#+|---) |(?:\| *)*\|(?: *:?---+:? *\|)+ ?")
_MOST_CHECKS = 8
_REPEATED_STEPS = 8  # a step is reported again as its reply grows
_TITLE_REQUESTS = 5
# Each kind of title outranks those before it.
_ONE_WORD, _REQUEST, _HOSTS_TITLE, _CHOSEN_TITLE = 1, 2, 3, 4


@dataclass
class Digest:
    """Its text is masked, and its fields are plain JSON, so that it can be kept between runs."""

    session: str
    cwd: str
    title: str = ""
    title_rank: int = 0
    requests: int = 0
    last_words: str = ""
    last_event: float = 0.0
    turn_is_over: bool = True
    context: int | None = None
    cost: float | None = 0.0  # None once a step's model has no known price
    step_costs: dict[str, float] = field(default_factory=dict)
    checks: dict[str, tuple[str, float]] = field(default_factory=dict)  # command: outcome, time
    edited: float = 0.0  # when code last was
    open_calls: dict[str, tuple[str, str, str, float]] = field(default_factory=dict)
    """File -> its first call with no result: what it would ask for, its kind, its words, when."""
    bookmarks: dict[str, str] = field(default_factory=dict)
    read_to: float = 0.0  # `written_at` when it was last read to its end

    def latest_checks(self) -> tuple[tuple[str, str], ...]:
        """Each command's last outcome, newest first. One that an edit followed is stale."""
        return tuple(
            (command, STALE if time < self.edited else outcome)
            for command, (outcome, time) in reversed(self.checks.items())
        )


class Digester:
    """Follows one session. Pricing is a step of its own, since the price list is slow to load."""

    def __init__(self, transcripts: Transcripts, path: str, digest: Digest) -> None:
        self.digest = digest
        self.unpriced: list[ModelStep] = []
        self._transcripts, self._path = transcripts, path
        self._said = self._root = ""

    def skim(self) -> None:
        """As far as its first real request, for a title."""
        self._read([self._path], lambda: self.digest.title_rank >= _REQUEST)

    def read(self, enough: Callable[[], bool]) -> bool:
        """Whether it got to the end before `enough` held."""
        return self._read([self._path, *self._transcripts.subagent_files(self._path)], enough)

    def price(self) -> None:
        digest = self.digest
        for step in self.unpriced:
            cost = step_cost(step)
            if cost is None or digest.cost is None:
                digest.cost = None
                break
            digest.cost += cost - digest.step_costs.pop(step.step, 0)
            digest.step_costs[step.step] = cost
            _keep_last(digest.step_costs, _REPEATED_STEPS * max(len(digest.bookmarks), 1))
        self.unpriced = []

    def _read(self, files: list[str], enough: Callable[[], bool]) -> bool:
        readers = [reader for reader in self._readers(files) if reader.unread > 0]
        if any(map(self._starts_again, readers)):
            self.digest, self.unpriced = Digest(self.digest.session, self.digest.cwd), []
            return self._read(files, enough)
        last: dict[str, Passage] = {}
        is_whole = True
        for passage in woven(map(self._passages, readers)):
            if last and enough():  # only now, or a file's end could go unnoticed
                is_whole = False
                break
            last[passage.reader.path] = passage
            for event in passage.events:
                self._take(event)
        self.digest.bookmarks |= {file: passage.bookmark() for file, passage in last.items()}
        if self._said:
            self.digest.last_words, self._said = _closing_words(self._said), ""
        return is_whole

    def _passages(self, reader: Reader) -> Iterator[Passage]:
        yield from reader.passages()
        self._note_open_calls(reader)

    def _readers(self, files: list[str]) -> Iterator[Reader]:
        digest = self.digest
        for file in files:
            try:
                yield self._transcripts.open_reader(
                    file, digest.session, digest.bookmarks.get(file)
                )
            except FileNotFoundError:
                continue

    def _starts_again(self, reader: Reader) -> bool:
        """Whether it was rewritten, so that what was counted would be counted twice."""
        if reader.path not in self.digest.bookmarks:
            return False
        return self._transcripts.open_reader(reader.path, "").unread == reader.unread

    def _take(self, event: Event) -> None:
        digest = self.digest
        if isinstance(event, events.Title):
            self._name(event.text, _CHOSEN_TITLE if event.is_chosen else _HOSTS_TITLE)
            return
        digest.last_event = max(digest.last_event, event.time)
        if isinstance(event, ModelStep):
            self.unpriced.append(event)
        elif isinstance(event, Call):
            self._note_work(event)
        if not event.agent_id:
            self._follow_turn(event)

    def _follow_turn(self, event: Event) -> None:
        digest = self.digest
        if isinstance(event, ModelStep):
            digest.context = event.usage.context
        elif isinstance(event, events.Text):
            self._said, digest.turn_is_over = event.text, True
        elif isinstance(event, events.UsageLimit):
            self._said, digest.turn_is_over = LIMITED, True
        elif isinstance(event, events.Interruption):
            digest.turn_is_over = True
        elif isinstance(event, Call):
            digest.turn_is_over = False
        elif isinstance(event, (events.Request, events.RefusedStop)):
            digest.turn_is_over = False
            if type(event) is events.Request:
                self._begin_turn(event.text)

    def _begin_turn(self, request: str) -> None:
        digest = self.digest
        digest.requests += 1
        self._said = digest.last_words = ""
        rank = _REQUEST if " " in request and not request.startswith("[Image ") else _ONE_WORD
        if rank > digest.title_rank and digest.requests <= _TITLE_REQUESTS:
            self._name(_gist(request), rank)

    def _name(self, title: str, rank: int) -> None:
        if title and rank >= self.digest.title_rank:
            self.digest.title, self.digest.title_rank = safe_line(title, _LINE_CHARS), rank

    def _note_work(self, call: Call) -> None:
        digest = self.digest
        is_edit = call.kind == events.EDIT and not call.failed
        if is_edit and any(is_code(self._named(file), set()) for file in call.files):
            digest.edited = max(digest.edited, call.time)
        for check in call.checks:
            command = safe_line(check.command, _LINE_CHARS)
            digest.checks.pop(command, None)
            digest.checks[command] = (check.outcome or UNKNOWN, call.time)
            _keep_last(digest.checks, _MOST_CHECKS)

    def _note_open_calls(self, reader: Reader) -> None:
        calls = reader.unfinished()
        self.digest.open_calls.pop(reader.path, None)
        if calls:
            call = min(calls, key=lambda each: (not each.question, each.kind == events.AGENT))
            asks = ANSWER if call.question or call.plan else PERMISSION
            words = safe_line(self._words_for(call), _WORDS_CHARS)
            self.digest.open_calls[reader.path] = (asks, call.kind, words, call.time)

    def _words_for(self, call: Call) -> str:
        if call.question or call.command:
            return call.question or call.command
        if call.plan:
            return f"Go ahead with this plan? {call.target}"
        return call.tool if call.target == call.tool else f"{call.tool} {self._named(call.target)}"

    def _named(self, path: str) -> str:
        self._root = self._root or find_root(self.digest.cwd)
        return relative(self.digest.cwd, relative(self._root, path))


def _gist(request: str) -> str:
    """One that only introduces a document, as a pasted plan's does, goes by that one's heading."""
    opening, _, rest = request.partition("\n")
    is_introduction = opening.rstrip().endswith(":") and rest.lstrip().startswith("# ")
    return rest.lstrip()[2:].partition("\n")[0] if is_introduction else request


def _closing_words(reply: str) -> str:
    """A reply that ends on a question is shown by that, and any other by its opening."""
    ending = reply.rstrip().rpartition("\n\n")[2]
    words = ending if ending.rstrip("*_ ").endswith("?") else reply
    return _MARKDOWN.sub("", safe_line(words, _WORDS_CHARS)).strip()


def _keep_last(entries: dict[str, float] | dict[str, tuple[str, float]], count: int) -> None:
    while len(entries) > count:
        del entries[next(iter(entries))]
