"""Fit the index's ranking on real transcripts, and score it on repositories left out of the fit.

    python scripts/fit_index.py FOLDER... [--write] [--cache FILE]

Each folder holds one repository's transcripts (`.jsonl` or `.jsonl.xz`). Compactions are too few to
fit on, so a session is also cut every few calls. At each cut, every file and name is an example:
was it sought in the next calls, as `plateau replay` counts that? Two logistic regressions are
fitted, for files and for names. Only real compactions teach the summary's weights.
"""

import argparse
import lzma
import pickle
import random
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from plateau_bridge.hosts.reading import transcript_events
from plateau_bridge.ingest.recorder import Recorder
from plateau_bridge.lab.replay import NEXT_CALLS, Replay, replay_events
from plateau_bridge.lab.replay_recall import FILE, REPLACED, Seen
from plateau_bridge.memory import weights
from plateau_bridge.memory.evidence import SHOWN, Features, SessionFeatures
from plateau_bridge.memory.names import is_compound
from plateau_bridge.model.events import Call, Compaction, Event, Summary
from plateau_bridge.store.connection import memory_store
from plateau_core.settings.load import Settings

CUT_EVERY = 15  # calls
BUDGETS = (8000, 4000)
NEGATIVES_KEPT = 0.06  # of the names that nobody sought; each stands for the others
COMPACTION_WEIGHT = 4  # against another cut's 1
PENALTY = 2.0

Example = tuple[Features, bool, float]  # what was known, whether it was sought, its weight


@dataclass
class Examples:
    files: list[Example] = field(default_factory=list)
    names: list[Example] = field(default_factory=list)


@dataclass
class Cut:
    evidence: SessionFeatures
    known_after: int
    weight: float
    calls: int = 0
    files: set[str] = field(default_factory=set)
    pairs: set[tuple[str, str]] = field(default_factory=set)  # each name with a file that holds it

    def count(self, call: Call, seen: Seen) -> None:
        self.calls += 1
        for sought in seen.sought_by(call, self.known_after):
            edited = sought.files.intersection(call.files) if sought.how == REPLACED else ()
            if sought.how == FILE:
                self.files.add(sought.name)
            else:
                self.pairs.update((sought.name, file) for file in edited or sought.files)

    def add_to(self, examples: Examples, draw: random.Random) -> None:
        weight = self.weight * self.calls / NEXT_CALLS
        for path in self.evidence.files if self.calls else ():
            of_file = self.evidence.of_file(path)
            examples.files.append((of_file, path in self.files, weight))
            for name, features in self.evidence.of_names(path, frozenset(SHOWN)):
                is_sought = (name, path) in self.pairs
                if is_compound(name) and (is_sought or draw.random() < NEGATIVES_KEPT):
                    share = 1 if is_sought else NEGATIVES_KEPT
                    examples.names.append((of_file | features, is_sought, weight / share))


def sessions_in(folder: Path) -> Iterator[list[Event]]:
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(folder.glob("*.jsonl*")):
            plain = Path(scratch, path.stem) if path.suffix == ".xz" else path.resolve()
            if path.suffix == ".xz":
                plain.write_bytes(lzma.decompress(path.read_bytes()))
            yield list(transcript_events(plain, []))


def cuts_in(events: list[Event]) -> list[Cut]:
    root = next((event.cwd for event in events if event.cwd), "/")
    cuts: list[Cut] = []
    with closing(memory_store()) as db:
        recorder, seen = Recorder(db, root, Settings()), Seen(root)
        for event in events:
            is_new = recorder.record([event])
            if isinstance(event, Summary) and not event.agent_id:
                cuts.append(Cut(SessionFeatures(db, event.session), seen.calls, COMPACTION_WEIGHT))
            elif isinstance(event, Call) and is_new:
                for cut in () if event.agent_id else cuts:
                    if cut.calls < NEXT_CALLS:
                        cut.count(event, seen)
                seen.add(event)
                if seen.calls % CUT_EVERY == 0:
                    cuts.append(Cut(SessionFeatures(db, event.session), seen.calls, 1))
    return cuts


def examples_in(folder: Path) -> Examples:
    examples, draw = Examples(), random.Random(0)
    for events in sessions_in(folder):
        for cut in cuts_in(events):
            cut.add_to(examples, draw)
    return examples


def fit(examples: list[Example]) -> dict[str, float]:
    """Logistic regression with a ridge penalty, by Newton's method."""
    names = sorted({name for features, _, _ in examples for name in features})
    x = np.array([[features.get(name, 0.0) for name in names] for features, _, _ in examples])
    y = np.array([is_sought for _, is_sought, _ in examples], dtype=float)
    weight = np.array([weight for _, _, weight in examples])
    ridge, fitted = PENALTY * np.eye(len(names)), np.zeros(len(names))
    for _ in range(30):
        chance = 1 / (1 + np.exp(-x @ fitted))
        slope = x.T @ (weight * (chance - y)) + ridge @ fitted
        step = np.linalg.solve((x.T * (weight * chance * (1 - chance))) @ x + ridge, slope)
        fitted -= step
        if abs(step).max() < 1e-3:
            break
    return {name: round(float(value), 2) for name, value in zip(names, fitted, strict=True)}


def adopt(repositories: list[Examples]) -> None:
    """Put weights fitted on these in the place of the shipped ones, in this process."""
    for table, examples in (
        (weights.FILE_WEIGHTS, [each for found in repositories for each in found.files]),
        (weights.NAME_WEIGHTS, [each for found in repositories for each in found.names]),
    ):
        table.clear()
        table.update(fit(examples))


def replayed(folder: Path, budget: int) -> Replay:
    settings = Settings().with_values({"budget.compaction_chars": budget})
    compacted = (
        events for events in sessions_in(folder) if any(isinstance(e, Compaction) for e in events)
    )
    return Replay(tuple(trial for events in compacted for trial in replay_events(events, settings)))


def score_left_out(examples: dict[Path, Examples]) -> None:
    results: dict[int, list[Replay]] = {budget: [] for budget in BUDGETS}
    for folder in examples:
        adopt([found for other, found in examples.items() if other != folder])
        for budget in BUDGETS:
            results[budget].append(result := replayed(folder, budget))
            print(f"{folder.name}, left out, at {budget}: {result.placed} of {result.sought}")
    for budget, each in results.items():
        placed, sought = sum(r.placed for r in each), sum(r.sought for r in each)
        print(f"all at {budget}: {placed} of {sought} ({placed / max(sought, 1):.0%})")


def write_weights() -> None:
    text = '"""The weight of each feature in `evidence`. Written by `scripts/fit_index.py`."""\n'
    for name in ("FILE_WEIGHTS", "NAME_WEIGHTS"):
        rows = "".join(f'    "{key}": {value},\n' for key, value in getattr(weights, name).items())
        text += f"\n{name} = {{\n{rows}}}\n"
    Path(weights.__file__).write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, help="one for each repository")
    parser.add_argument("--write", action="store_true", help="fit on all, and save the weights")
    parser.add_argument("--cache", type=Path, help="keep the examples; delete it to renew them")
    options = parser.parse_args()
    folders = [folder for folder in options.folders if any(folder.glob("*.jsonl*"))]
    if len(folders) < 2:
        parser.error("name at least two folders that hold transcripts")
    if options.cache and options.cache.exists():
        examples = pickle.loads(options.cache.read_bytes())
    else:
        examples = {folder: examples_in(folder) for folder in folders}
        if options.cache:
            options.cache.write_bytes(pickle.dumps(examples))
    if options.write:
        adopt(list(examples.values()))
        write_weights()
    else:
        score_left_out(examples)


if __name__ == "__main__":
    main()
