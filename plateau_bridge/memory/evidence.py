"""What a session shows of each file and name, as the numbers that the ranking weighs.

Every feature lies near 0 to 1, and none knows a programming language. `weights` holds a weight for
each; after changing one, fit again with `scripts/fit_index.py`.
"""

from __future__ import annotations

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.memory.definitions import is_prose
from plateau_bridge.memory.names import file_names, is_compound, words
from plateau_bridge.memory.summary import Kept, kept_by_summary
from plateau_bridge.store.memory_tables import (
    BLAMED,
    EDITED,
    LISTED,
    MATCHED,
    OPENED,
    RECENT_SIGHTINGS,
    USED,
)

Features = dict[str, float]

# The closest contact first. The first three show a file's text; the others only mention the file.
CHANNELS = {EDITED: "edit", OPENED: "read", MATCHED: "search"} | dict.fromkeys(
    (BLAMED, USED, LISTED), "output"
)
SHOWN = (EDITED, OPENED, MATCHED)
_HORIZON = 300  # calls, after which evidence fades no more
_DELEGATED = 0.4  # a subagent's calls count for less, and age the rest less
_SIGHTINGS_A_FILE = 30
_RECENT_WORDS = 60  # calls whose reasons are read
_RECENT_REQUESTS = 5
_IS_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)(?:[/_.-])|[a-z]Tests?\.")


class Meeting(NamedTuple):
    """One call's sight of one file."""

    receipt: int
    how: str
    age: float  # in calls
    weight: float  # less when the call met many files, or was a subagent's
    defined: str
    names: str
    file_hash: str | None


def _recency(age: float) -> float:
    return max(1 - math.log1p(age) / math.log1p(_HORIZON), 0.05)


def _warmth(meeting: Meeting) -> float:
    return meeting.weight / (1 + meeting.age / 8)


def _amount(count: float) -> float:
    return math.log1p(count) / 3


class SessionFeatures:
    def __init__(self, db: Connection, session: str, pace: float = 1.0, most_uses: int = 3) -> None:
        """`pace` scales every age, and each of `most_uses` lets four more meetings count."""
        self._most_uses = 4 * most_uses
        self.summary: Kept = kept_by_summary(db, session)
        self.files = _without_fragments(_meetings(db, session, pace))  # the newest first
        self._said, self._searched = _words_said(db, session, pace)
        self._heat = {path: sum(map(_warmth, met)) for path, met in self.files.items()}
        self._folder_heat: dict[str, float] = defaultdict(float)
        self._stem_heat: dict[str, float] = defaultdict(float)
        self._printed: dict[str, float] = {}  # names in output that was about some file
        for path, met in self.files.items():
            self._folder_heat[os.path.dirname(path)] += self._heat[path]
            self._stem_heat[_stem(path)] += self._heat[path]
            for each in met[:_SIGHTINGS_A_FILE]:
                if each.how not in SHOWN or is_prose(path):
                    _raise_all(self._printed, each.names.split(), _recency(each.age))
        opened = (path for path, met in self.files.items() if _uses(met))
        self._places = {path: place for place, path in enumerate(opened)}

    def of_file(self, path: str) -> Features:
        met, name = self.files[path], os.path.basename(path)
        counts = Counter(each.how for each in met)
        heat = self._heat[path]
        features = {"file: base": 1.0}
        for each in reversed(met):
            channel = f"file: {CHANNELS[each.how]} recency"
            features[channel] = max(features.get(channel, 0), _recency(each.age) * each.weight**0.5)
        place = self._places.get(path)
        return features | {
            "file: prose recency": self._said.get(name, 0.0),
            "file: heat": math.log(heat + 0.01) / 3,
            "file: folder's heat": _amount(self._folder_heat[os.path.dirname(path)] - heat + 1e-9),
            "file: namesakes' heat": _amount(self._stem_heat[_stem(path)] - heat + 1e-9),
            "file: edits": _amount(min(counts[EDITED], self._most_uses)),
            "file: reads": _amount(min(counts[OPENED], self._most_uses)),
            "file: never opened": place is None,
            "file: among the last opened": 0 if place is None else 1 / (1 + place / 3),
            "file: read since its last edit": _recency(met[0].age) * (met[0].how == OPENED),
            "file: test": bool(_IS_TEST.search(path)),
            "file: Markdown or data": is_prose(path),
            "file: outside the project": os.path.isabs(path),
            "file: no folder": "/" not in path,
            **self._summary_features(path),
        }

    def _summary_features(self, path: str) -> Features:
        if not self.summary.places:
            return {}
        place = self.summary.places.get(path)
        return {
            "summary: there is one": 1.0,
            "summary: names the file": place is not None,
            "summary: names it near its end": (place or 0.0) ** 4,
        }

    def of_names(self, path: str, channels: frozenset[str]) -> Iterator[tuple[str, Features]]:
        """The names that calls of these kinds saw in the file, each with its own features."""
        met = [each for each in self.files[path] if each.how in channels][:_SIGHTINGS_A_FILE]
        found: dict[str, Features] = {}
        for each in reversed(met):
            channel, recency = f"name: {CHANNELS[each.how]} recency", _recency(each.age)
            defined, names = each.defined.split(), each.names.split()
            focus = recency / math.sqrt(1 + (len(defined) + len(names)) / 10)
            for rank, name in [*((-1, name) for name in defined), *enumerate(names)]:
                features = found.setdefault(name, {"name: sightings": 0, "name: focus": 0})
                features[channel] = recency
                features["name: sightings"] += 1
                features["name: focus"] = max(features["name: focus"], focus)
                if rank < 0:
                    features["name: defined"] = 1.0
                else:
                    features["name: much used"] = 1 / (1 + rank / 10)
        for name, features in found.items():
            features["name: share of sightings"] = features["name: sightings"] / len(met)
            features["name: sightings"] = _amount(features["name: sightings"])
            features["name: file's names"] = _amount(len(found) / 10)
            features["name: searched for"] = self._searched.get(name, 0.0)
            features["name: prose recency"] = self._said.get(name, 0.0)
            features["name: output recency"] = self._printed.get(name, 0.0)
            features["name: length"] = _amount(len(name))
            features["name: capitals"] = name.isupper()
            features["name: plain word"] = not is_compound(name)
            yield name, features


def _uses(met: list[Meeting]) -> int:
    return sum(each.how in (EDITED, OPENED) for each in met)


def _stem(path: str) -> str:
    """The same for `cart.py`, `test_cart.py` and `cart.test.ts`."""
    stem = os.path.basename(path).partition(".")[0]
    return stem.removeprefix("test_").removesuffix("_test").removesuffix("Test")


def _raise_all(table: dict[str, float], keys: list[str], value: float) -> None:
    for key in keys:
        if table.get(key, 0.0) < value:
            table[key] = value


def _meetings(db: Connection, session: str, pace: float) -> dict[str, list[Meeting]]:
    rows = db.execute(
        "SELECT receipt, path, how, defined, names, file_hash, agent_id != ''"
        " FROM sightings s JOIN receipts ON id = receipt WHERE s.session = ?"
        " ORDER BY receipt DESC LIMIT ?",
        (session, RECENT_SIGHTINGS),
    ).fetchall()
    crowd = Counter(row[0] for row in rows)
    files: dict[str, list[Meeting]] = defaultdict(list)
    age, previous = -1.0, 0
    for receipt, path, how, defined, names, file_hash, delegated in rows:
        share = _DELEGATED if delegated else 1.0
        age, previous = age + share * (receipt != previous), receipt
        weight = share / math.sqrt(crowd[receipt])
        files[path].append(
            Meeting(receipt, how, max(age, 0) * pace, weight, defined, names, file_hash)
        )
    return files


def _without_fragments(files: dict[str, list[Meeting]]) -> dict[str, list[Meeting]]:
    """Output often gives a path from some other folder: `cart.py` for `src/cart.py`.

    Such a mention counts for the opened file that it ends, the newest if there are several.
    """
    opened: dict[str, list[str]] = defaultdict(list)
    for path, met in files.items():
        if _uses(met):
            opened[os.path.basename(path)].append(path)
    kept = dict(files)
    for path, met in files.items():
        wholes = [whole for whole in opened[os.path.basename(path)] if whole.endswith(f"/{path}")]
        if wholes and not _uses(met):
            mentions = [each._replace(how=LISTED) for each in kept.pop(path)]
            kept[wholes[0]] = sorted(kept[wholes[0]] + mentions, key=lambda each: each.age)
    return kept


def _words_said(
    db: Connection, session: str, pace: float
) -> tuple[dict[str, float], dict[str, float]]:
    """How lately the agent or the person wrote each word, and a search asked for each name."""
    said: dict[str, float] = {}
    searched: dict[str, float] = {}
    calls = db.execute(
        "SELECT reason, CASE kind WHEN 'edit' THEN '' ELSE names END, request FROM receipts"
        " LEFT JOIN motives ON receipt = id WHERE receipts.session = ? ORDER BY id DESC LIMIT ?",
        (session, _RECENT_WORDS),
    ).fetchall()
    texts = [(reason, age) for age, (reason, _, _) in enumerate(calls) if reason]
    requests = db.execute(
        "SELECT id, text FROM requests WHERE session = ? ORDER BY time DESC, id DESC LIMIT ?",
        (session, _RECENT_REQUESTS),
    )
    for number, text in requests:
        texts.append((text, sum((request or 0) >= number for _, _, request in calls)))
    todos = "SELECT text FROM todos WHERE session = ? AND status IN ('pending', 'in_progress')"
    texts += [(text, 3) for (text,) in db.execute(todos, (session,))]
    for text, age in texts:
        files = [os.path.basename(file) for file in file_names(text, 40)]
        _raise_all(said, files + words(text), _recency(age * pace))
    for age, (_, names, _) in enumerate(calls):
        _raise_all(searched, (names or "").split(), _recency(age * pace))
    return said, searched
