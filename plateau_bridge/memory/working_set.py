"""The working set: the files, names and commands that the agent is likeliest to want again.

Fitted `weights` turn each one's `evidence` into a chance of being sought in the next calls, and
`selection` buys the most chance that the budget allows.
"""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cached_property
from sqlite3 import Connection

from plateau_bridge.memory.evidence import CHANNELS, SHOWN, Features, Meeting, SessionFeatures
from plateau_bridge.memory.failures import command_of
from plateau_bridge.memory.freshness import GONE, STALE, Disk
from plateau_bridge.memory.lines import safe
from plateau_bridge.memory.names import is_compound
from plateau_bridge.memory.terms import Terms, term_of
from plateau_bridge.memory.weights import FILE_WEIGHTS, NAME_WEIGHTS
from plateau_bridge.model import events
from plateau_bridge.store.memory_tables import EDITED, MATCHED, OPENED
from plateau_core.settings.load import Settings
from plateau_core.settings.schema import KEYS
from plateau_core.text import clip

FILE = "file"
_FILES = 250
_FILES_WITH_NAMES = 70
_CALLS = 4
_RECENT_CALLS = 200

# The setting that scales the names seen in each way.
_SCALES = {EDITED: "symbol", OPENED: "read", MATCHED: "search"}
_CALL_CHANCE = {events.TEST: 0.20, events.COMMAND: 0.02, events.TOOL: 0.05}
_SUMMARISED = 0.05  # the worth of what the host's summary has kept: a line adds only its place
_DEFINED = 1.5  # a name is more use beside its definition than beside a use
_PLAIN_WORD = 0.4  # `render` may be any of many, so its file tells less
_ASKED_FOR = 0.5  # the least chance of what the request names, however old
_STICKY = 1.2


class WorkingItem:
    """A file or a repeated call that may get a line."""

    def __init__(self, kind: str, subject: str, outcome: str, receipt: int) -> None:
        self.kind, self.subject, self.outcome, self.receipt = kind, subject, outcome, receipt
        self.uses = 0
        self.chance = 0.0
        self.names: dict[str, float] = {}  # each with its own chance
        self.defined: set[str] = set()
        self.file_hash: str | None = None
        self.freshness = ""
        self.is_asked_for = False

    @cached_property
    def safe_subject(self) -> str:
        """Made safe whole, as a tag may span a slash."""
        return safe(self.subject)


def score(features: Features, weights: dict[str, float]) -> float:
    """The logarithm of the odds."""
    return sum(weights.get(name, 0.0) * value for name, value in features.items())


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


class WorkingSet:
    def __init__(
        self, db: Connection, session: str, settings: Settings, disk: Disk, query: Terms | None
    ) -> None:
        self._db = db
        self._session = session
        self._settings = settings
        self._disk = disk
        self._query = query or Terms("")
        self._pace = 1 / (self._scale("selector.tau_turns") or 1.0)
        self._most_uses = max(settings.integer("selector.degree_cap"), 1)
        self._evidence = SessionFeatures(db, session, self._pace, self._most_uses)
        self.files_seen = len(self._evidence.files)

    def entries(self, sticky: frozenset[str]) -> list[WorkingItem]:
        """The files, likeliest first, then the calls."""
        files = self._files(sticky) if self._weight(FILE) else []
        kept = self._evidence.summary
        for entry in files:
            for name in kept.names.intersection(entry.names):
                entry.names[name] *= _SUMMARISED
            is_news = entry.is_asked_for or entry.freshness in (STALE, GONE)
            if entry.subject in kept.places and not is_news:
                entry.chance *= _SUMMARISED
        return files + self._calls()

    def _scale(self, setting: str) -> float:
        """A setting, as a multiple of its default."""
        return self._settings.number(setting) / (float(KEYS[setting].default) or 1.0)

    def _weight(self, kind: str) -> float:
        return self._scale(f"selector.weights.{kind}")

    def _files(self, sticky: frozenset[str]) -> list[WorkingItem]:
        features = {path: self._evidence.of_file(path) for path in self._evidence.files}
        entries = [_entry(path, met) for path, met in self._evidence.files.items()]
        for entry in entries:
            entry.chance = _chance(score(features[entry.subject], FILE_WEIGHTS))
            entry.chance *= self._weight(FILE) * (_STICKY if entry.subject in sticky else 1)
            if self._is_asked_for(entry):
                entry.is_asked_for, entry.chance = True, max(entry.chance, _ASKED_FOR)
        entries = sorted(entries, key=lambda entry: -entry.chance)[:_FILES]
        if any(entry.file_hash for entry in entries):  # the session's files are on this disk
            # What only looked like a file name in some output gets no line.
            entries = [e for e in entries if e.uses or not self._disk.is_missing(e.subject)]
        for entry in [entry for entry in entries if entry.outcome in SHOWN][:_FILES_WITH_NAMES]:
            self._rank_names(entry, score(features[entry.subject], NAME_WEIGHTS))
            self._refresh(entry)
        _settle_names(entries)
        return entries

    def _is_asked_for(self, entry: WorkingItem) -> bool:
        """The request names the file, or something that it defines."""
        names = (self._query.spelling[term] for term in self._query.exact)
        return self._query.names_file(entry.subject) or not entry.defined.isdisjoint(names)

    def _rank_names(self, entry: WorkingItem, file_score: float) -> None:
        scales = {how: self._weight(kind) for how, kind in _SCALES.items()}
        channels = frozenset(how for how, scale in scales.items() if scale)
        for name, features in self._evidence.of_names(entry.subject, channels):
            is_plain = not is_compound(name)
            if is_plain and name not in entry.defined and not features["name: searched for"]:
                continue  # an older release stored words such as `Fatalf` and `byte`
            seen = (how for how in channels if f"name: {CHANNELS[how]} recency" in features)
            scale = max(scales[how] for how in seen)
            chance = _chance(file_score + score(features, NAME_WEIGHTS)) * scale
            entry.names[name] = min(chance * (_PLAIN_WORD if is_plain else 1), 1.0)
            if entry.is_asked_for and term_of(name) in self._query.exact:
                entry.names[name] = max(chance, _ASKED_FOR)

    def _refresh(self, entry: WorkingItem) -> None:
        """Keep only the names that the file still holds, and note whether it has changed."""
        content = self._disk.content(entry.subject) if entry.names else None
        entry.freshness = self._disk.freshness(entry.subject, entry.file_hash)
        if content is not None:
            entry.names = {name: p for name, p in entry.names.items() if name.encode() in content}
        elif entry.freshness == GONE:
            entry.names, entry.chance = {}, entry.chance / 2

    def _calls(self) -> list[WorkingItem]:
        rows = self._db.execute(
            "SELECT id, kind, target, outcome FROM receipts WHERE session = ?"
            " ORDER BY id DESC LIMIT ?",
            (self._session, _RECENT_CALLS),
        )
        entries: dict[str, WorkingItem] = {}
        for age, (receipt, kind, target, outcome) in enumerate(rows):
            if kind in _CALL_CHANCE and (weight := self._weight(kind)):
                result = "pass" if (kind, outcome) == (events.TEST, "ok") else outcome
                newest = WorkingItem(kind, clip(target, 120), result, receipt)
                entry = entries.setdefault(command_of(kind, target), newest)
                entry.uses += 1
                if entry.uses <= self._most_uses:
                    entry.chance += _CALL_CHANCE[kind] * weight / (1 + age * self._pace / 30) ** 2
        return sorted(entries.values(), key=lambda entry: -entry.chance)[:_CALLS]


def _entry(path: str, met: list[Meeting]) -> WorkingItem:
    """A line names the closest contact that the agent had."""
    opened = [each for each in met if each.how in (EDITED, OPENED)]
    hows = {each.how for each in met}
    closest = next(how for how in CHANNELS if how in hows)
    entry = WorkingItem(FILE, path, closest, (opened or met)[0].receipt)
    entry.uses = len(opened)
    entry.defined = {name for each in opened for name in each.defined.split()}
    # Only the newest counts: an older hash would call the agent's own later edit a change.
    entry.file_hash = opened[0].file_hash if opened else None
    return entry


def _settle_names(entries: list[WorkingItem]) -> None:
    """A name that several files hold is given once, beside the likeliest, with all its chances."""
    holders: dict[str, list[WorkingItem]] = defaultdict(list)
    for entry in entries:
        for name in entry.names:
            holders[name].append(entry)
    for name, files in holders.items():
        if len(files) > 1:
            home = max(files, key=lambda e: e.names[name] * (_DEFINED if name in e.defined else 1))
            missed = math.prod(1 - entry.names.pop(name) for entry in files)
            home.names[name] = 1 - missed
