"""Settings worth trying as a canary, found for free by replaying past compactions."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from plateau_bridge.lab.passage import UNKNOWN, PassageLine, ReportPassage
from plateau_bridge.lab.replay import Replay, replay
from plateau_bridge.lab.stats import UNITS_FOR_DIFFERENCE
from plateau_bridge.memory.index import MAX_CHARS
from plateau_bridge.store.bookmarks import main_transcript
from plateau_bridge.store.connection import reading
from plateau_core.errors import StrPath
from plateau_core.files import read_text, write_atomic
from plateau_core.root import relative, writable_path
from plateau_core.settings.load import CANARY_FILE, Settings
from plateau_core.settings.schema import KEYS, Value
from plateau_core.text import counted

MOST_PROPOSALS = 3
MOST_SESSIONS = 8
TUNABLE = tuple(
    name for name in KEYS if name.startswith(("budget.", "selector.", "nodes.", "continuum."))
)
_BUDGET = "budget.compaction_chars"
_SCALED = ("tau_turns", "bridge_quota", "weights.symbol", "weights.file", "weights.command")
_LEAST_SAVING = 0.1


@dataclass(frozen=True)
class Proposal:
    name: str
    observation: str
    key: str
    value: Value
    bet: str
    cost: str

    @property
    def change(self) -> str:
        return f"{self.key} = {json.dumps(self.value)}"


@dataclass(frozen=True)
class Advice:
    source: str  # "replay" or "model"
    basis: str
    proposals: tuple[Proposal, ...] = ()
    caveat: str = ""

    def passages(self) -> Iterator[ReportPassage]:
        caveat = [PassageLine("", self.caveat, tone=UNKNOWN)] if self.caveat else []
        yield ReportPassage(
            "Proposals", (PassageLine("", self.basis), *caveat), f"by {self.source}"
        )
        for each in self.proposals:
            facts = {"seen": each.observation, "change": each.change, "bet": each.bet}
            lines = [PassageLine(label, text) for label, text in facts.items()]
            yield ReportPassage(each.name, (*lines, PassageLine("cost", each.cost)))
        if self.proposals:
            steps = (
                f"Copy bridge.toml, if you have one, to {CANARY_FILE}. Give the copy its own"
                " `version` and one change. `plateau learn` then judges it on real sessions."
            )
            yield ReportPassage("To try one", (PassageLine("", steps),))


def compacted_transcripts(root: StrPath) -> list[str]:
    """Of the newest sessions in the store that compacted, wherever they were imported from."""
    with reading(root) as db:
        query = "SELECT session FROM compactions GROUP BY session ORDER BY max(time) DESC"
        paths = (main_transcript(db, session) for (session,) in db.execute(query).fetchall())
        return list(itertools.islice(filter(os.path.isfile, paths), MOST_SESSIONS))


def propose_by_replay(
    transcripts: Sequence[str],
    settings: Settings,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Advice:
    """Replay under one change at a time. `progress` may raise to stop it."""
    base = replay(transcripts, settings)
    compactions = counted(len(base.trials), "compaction")
    if not base.sought:
        basis = f"Not enough data: in {compactions}, nothing dropped was sought again."
        return Advice("replay", basis if base.trials else "Not enough data: no compaction yet.")
    changes = list(_changes(settings))
    better = []
    for done, (key, value) in enumerate(changes):
        progress(done, len(changes))
        tried = replay(transcripts, settings.with_values({key: value}))
        gain, saving = tried.placed - base.placed, 1 - _size(tried) / max(_size(base), 1)
        if gain > 0 or (gain == 0 and base.placed and saving >= _LEAST_SAVING):
            better.append(((gain, saving), _proposal(key, value, base, tried)))
    best: dict[str, Proposal] = {}
    for _, proposal in sorted(better, key=lambda each: each[0], reverse=True):
        best.setdefault(proposal.key, proposal)
    basis = (
        f"In {compactions}, your settings give back {base.placed} of the"
        f" {counted(base.sought, 'name')} that were dropped and sought again."
        f" Of {len(changes)} changes tried, {len(better) or 'none'} did better."
    )
    is_thin = best and len(base.trials) < UNITS_FOR_DIFFERENCE
    caveat = f"Not enough data to trust these: that takes {UNITS_FOR_DIFFERENCE} compactions."
    return Advice("replay", basis, tuple(best.values())[:MOST_PROPOSALS], caveat if is_thin else "")


def save_advice(root: StrPath, advice: Advice, date: str) -> str:
    """Write `proposals/<date>.md`, beside any other of that day, and say where."""
    sections = [
        f"## {passage.title}\n\n"
        + "\n".join(f"- {f'{n.label}: ' if n.label else ''}{n.text}" for n in passage.lines)
        for passage in advice.passages()
    ]
    text = "\n\n".join([f"# Settings to try, by {advice.source}, {date}", *sections]) + "\n"
    names = (f"{date}{f'-{count}' if count > 1 else ''}.md" for count in itertools.count(1))
    paths = (writable_path(root, "proposals", name) for name in names)
    path = next(path for path in paths if read_text(path) in (None, text))
    write_atomic(path, text)
    return relative(root, path)


def _changes(settings: Settings) -> Iterator[tuple[str, Value]]:
    budget = settings.integer(_BUDGET)
    for size in dict.fromkeys((budget // 2, budget * 3 // 4, MAX_CHARS)):
        if size != budget:
            yield _BUDGET, size
    for key in ("selector.lexical", "continuum.carry"):
        yield key, not settings.flag(key)
    for key in (f"selector.{name}" for name in _SCALED):
        now = settings.number(key)
        for value in (now / 2, now * 2) if now else (float(KEYS[key].default),):
            if not KEYS[key].fault(value):
                yield key, round(value, 3)


def _size(result: Replay) -> float:
    return sum(len(trial.block) for trial in result.trials) / len(result.trials)


def _proposal(key: str, value: Value, base: Replay, tried: Replay) -> Proposal:
    gains = [new.placed - old.placed for old, new in zip(base.trials, tried.trials, strict=False)]
    gives_more = tried.placed > base.placed
    return Proposal(
        name=f"{'Give back more' if gives_more else 'Spend less context'} through {key}",
        observation=(
            f"{tried.placed} of {base.sought} names, against {base.placed};"
            f" better at {counted(sum(gain > 0 for gain in gains), 'compaction')},"
            f" worse at {sum(gain < 0 for gain in gains)}"
        ),
        key=key,
        value=value,
        bet="fewer re-derivations" if gives_more else "fewer tokens, and no more re-derivations",
        cost=f"an index of {_size(tried):,.0f} characters, against {_size(base):,.0f}",
    )
