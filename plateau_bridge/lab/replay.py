"""Replaying past sessions: what would the index have given back at each compaction?

Events go through the real recorder into a store in memory, and each block is built by the hook's
own code before anything later is recorded. The disk is never consulted: it has moved on.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, pairwise

from plateau_bridge.hosts.reading import named_transcripts, project_transcripts, transcript_events
from plateau_bridge.ingest.recorder import Recorder
from plateau_bridge.lab.replay_recall import Seen, Sought
from plateau_bridge.memory.arrows import lift_arrows
from plateau_bridge.memory.index import MAX_CHARS
from plateau_bridge.memory.injection import give_index
from plateau_bridge.model.events import Call, Compaction, Event, Summary
from plateau_bridge.store.connection import memory_store
from plateau_core.errors import Problem, StrPath
from plateau_core.redact import redact
from plateau_core.settings.load import Settings
from plateau_core.text import clip

NEXT_CALLS = 30


@dataclass(frozen=True)
class SoughtName:
    """One name that the summary dropped and the agent sought again."""

    name: str
    how: str
    in_index: bool
    in_baseline: bool
    in_file_list: bool


@dataclass(frozen=True)
class ReplayedCompaction:
    """One compaction."""

    session: str
    compaction: int
    block: str
    calls_after: int
    outcomes: tuple[SoughtName, ...]

    @property
    def placed(self) -> int:
        return sum(outcome.in_index for outcome in self.outcomes)

    @property
    def baseline(self) -> int:
        return sum(outcome.in_baseline for outcome in self.outcomes)

    @property
    def file_list(self) -> int:
        return sum(outcome.in_file_list for outcome in self.outcomes)


@dataclass(frozen=True)
class Replay:
    trials: tuple[ReplayedCompaction, ...]
    problems: tuple[Problem, ...] = ()  # lines that could not be read

    @property
    def sought(self) -> int:
        return sum(len(trial.outcomes) for trial in self.trials)

    @property
    def placed(self) -> int:
        return sum(trial.placed for trial in self.trials)

    @property
    def baseline(self) -> int:
        return sum(trial.baseline for trial in self.trials)

    @property
    def file_list(self) -> int:
        return sum(trial.file_list for trial in self.trials)

    def share(self, count: int) -> float | None:
        return count / self.sought if self.sought else None


@dataclass
class _Watch:
    """A compaction whose next calls are still being counted."""

    session: str
    number: int
    block: str
    baseline: str  # the most recent calls, one to a line, in the same budget
    file_list: str  # and a line for each file
    known_after: int
    summary: str = ""
    calls: int = 0
    sought: dict[str, Sought] = field(default_factory=dict)

    def trial(self) -> ReplayedCompaction:
        outcomes = (
            SoughtName(
                redact(each.name),
                each.how,
                each.is_placed(self.block),
                each.is_placed(self.baseline),
                each.is_placed(self.file_list),
            )
            for each in self.sought.values()
            if not each.is_in_summary(self.summary)
        )
        return ReplayedCompaction(
            self.session, self.number, self.block, self.calls, tuple(outcomes)
        )


def find_transcripts(root: StrPath, named: Sequence[StrPath] = ()) -> list[str]:
    """The transcripts in the files and folders that are named, else the project's own."""
    if named:
        return [heading.path for heading in named_transcripts(named)]
    return project_transcripts(root)


def replay(paths: Iterable[StrPath], settings: Settings) -> Replay:
    """Measure these transcripts under these settings. It writes nothing."""
    trials: list[ReplayedCompaction] = []
    problems: list[Problem] = []
    for path in paths:
        trials += replay_events(transcript_events(path, problems), settings)
    return Replay(tuple(trials), tuple(problems))


def replay_events(events: Iterable[Event], settings: Settings) -> Iterator[ReplayedCompaction]:
    """The trials of one session."""
    settings = settings.with_values({"lab.holdout_rate": 0.0})
    budget = min(settings.integer("budget.compaction_chars"), MAX_CHARS)
    watches: list[_Watch] = []
    recent: deque[str] = deque(maxlen=400)
    with closing(memory_store()) as db:
        recorder, seen = None, Seen("")
        for event, summary in _with_summaries(events):
            if recorder is None or (event.cwd and not seen.calls):
                root = event.cwd or "/"
                recorder, seen = Recorder(db, root, settings), Seen(root)
            if isinstance(event, Compaction) and not event.agent_id:
                recorder.record([summary] if summary else [])
                lift_arrows(db, event.session)
                watch = _Watch(
                    event.session,
                    len(watches),
                    block=give_index(db, None, event.session, settings),
                    baseline=_first_that_fit(reversed(recent), budget),
                    file_list=_first_that_fit(seen.file_lines(), budget),
                    known_after=seen.calls,
                )
                watches.append(watch)
            elif isinstance(event, Summary) and watches and not event.agent_id:
                watches[-1].summary = event.text
            is_new = recorder.record([event])
            if isinstance(event, Call) and is_new:
                _count(event, seen, watches)
                seen.add(event)
                recent.append(_call_line(event))
    yield from (watch.trial() for watch in watches)


def _with_summaries(events: Iterable[Event]) -> Iterator[tuple[Event, Summary | None]]:
    """A transcript has the summary just after its compaction. The hooks have it before."""
    for event, following in pairwise(chain(events, [None])):
        if event:
            yield event, following if isinstance(following, Summary) else None


def _count(call: Call, seen: Seen, watches: list[_Watch]) -> None:
    """Only the main agent receives the index, so only its calls seek."""
    for watch in () if call.agent_id else watches:
        if watch.calls < NEXT_CALLS:
            watch.calls += 1
            for each in seen.sought_by(call, watch.known_after):
                watch.sought.setdefault(each.name, each)


def _call_line(call: Call) -> str:
    return clip(f"{call.tool} {call.target} {call.written[:400]}", 200)


def _first_that_fit(lines: Iterable[str], budget: int) -> str:
    kept = []
    for line in dict.fromkeys(lines):
        budget -= len(line) + 1
        if budget < 0:
            break
        kept.append(line)
    return "\n".join(kept)
