"""The working set: the files, names and commands that the agent is likeliest to want again.

Each sighting is evidence, which fades with the calls made since. Evidence becomes a chance of
being sought, and `selection` buys the most chance that the budget allows. Nothing here knows a
programming language.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from sqlite3 import Connection

from plateau_bridge.memory.failures import command_of
from plateau_bridge.memory.freshness import GONE, STALE, Disk
from plateau_bridge.memory.names import is_compound
from plateau_bridge.memory.summary import kept_by_summary
from plateau_bridge.memory.terms import Terms, term_of
from plateau_bridge.model import events
from plateau_bridge.store import memory_tables
from plateau_core.settings.load import Settings
from plateau_core.settings.schema import KEYS
from plateau_core.text import clip

_FILES = 110
_CALLS = 8
_FILES_IN_PLAY = 35  # the next calls can open only so many, however many have been seen
_SIGHTINGS_A_FILE = 40
_NAMES_A_FILE = 80
_RECENT_CALLS = 200

# How a call met a file -> (the weight that scales it, evidence for the file, and for a name in it).
_EVIDENCE = {
    memory_tables.EDITED: ("symbol", 0.50, 0.07),
    memory_tables.OPENED: ("read", 0.50, 0.025),
    memory_tables.MATCHED: ("search", 0.30, 0.03),
    memory_tables.BLAMED: ("error", 0.20, 0.02),
    memory_tables.USED: ("command", 0.20, 0.05),
    memory_tables.LISTED: ("search", 0.20, 0.01),
}
_DISTANCE = {how: rank for rank, how in enumerate(_EVIDENCE)}
_CALL_EVIDENCE = {events.TEST: 0.20, events.COMMAND: 0.04, events.SEARCH: 0.03, events.TOOL: 0.05}
_SOUGHT = 0.15  # a name that the agent has searched for once may well be searched for again
_DEFINED = 1.6
_PLAIN_WORD = 0.15  # `filter` or `length`, used but not defined here, is seldom worth seeking
_ELSEWHERE = 0.3  # use of a name in other files counts for this one too
_REPEATED = 0.3  # the worth of a name that a likelier file's line also holds
_SUMMARISED = 0.2  # the worth of what the host's summary has kept: a line adds only its place
_DELEGATED = 0.4  # a subagent's calls count for less, and age the rest less
_ASKED_FOR = 2.5
_NAMED = 1.0
_STICKY = 1.2


@dataclass
class WorkingItem:
    """A file or a repeated call that may get a line."""

    kind: str
    subject: str
    outcome: str
    receipt: int
    uses: int = 0
    chance: float = 0.0
    names: dict[str, float] = field(default_factory=dict)  # each with its own chance
    defined: set[str] = field(default_factory=set)
    file_hash: str | None = None
    freshness: str = ""
    is_refreshed: bool = False
    is_asked_for: bool = False


@dataclass
class _Trail:
    """One file's sightings, newest first, as (how, strength, defined, names, searched for)."""

    entry: WorkingItem
    sightings: list[tuple[str, float, str, str, str]] = field(default_factory=list)


class WorkingSet:
    def __init__(
        self, db: Connection, session: str, settings: Settings, disk: Disk, query: Terms | None
    ) -> None:
        self._db = db
        self._session = session
        self._settings = settings
        self._disk = disk
        self._query = query
        self._horizon = self._fading_calls()
        self._weights = {kind: self._weight(kind) for kind, _, _ in _EVIDENCE.values()}
        self._most_uses = max(settings.integer("selector.degree_cap"), 1)
        self.files_seen = 0

    def entries(self, sticky: frozenset[str]) -> list[WorkingItem]:
        """Likeliest first."""
        files = self._files(sticky) if self._weight("file") else []
        entries = sorted(files + self._calls(), key=lambda entry: -entry.chance)
        _discount(entries, kept_by_summary(self._db, self._session))
        return entries

    def _weight(self, kind: str) -> float:
        """A setting, as a multiple of its default."""
        name = f"selector.weights.{kind}"
        return self._settings.number(name) / (float(KEYS[name].default) or 1.0)

    def _fading_calls(self) -> float:
        receipts, turns = self._db.execute(
            "SELECT (SELECT receipts FROM sessions WHERE id = :session),"
            " (SELECT count(*) FROM requests WHERE session = :session)",
            {"session": self._session},
        ).fetchone()
        calls_a_turn = min(max((receipts or 0) / max(turns, 1), 15), 30)
        return float(self._settings.number("selector.tau_turns") * calls_a_turn) or 90.0

    def _fade(self, age: float) -> float:
        """To a sixteenth at the horizon, and slowly after: work does come back to old files."""
        return 1 / (1 + 3 * age / self._horizon) ** 2

    def _trails(self) -> dict[str, _Trail]:
        rows = self._db.execute(
            "SELECT s.receipt, path, how, defined, s.names, file_hash, agent_id != '',"
            " coalesce(motives.names, '') FROM sightings s JOIN receipts ON id = s.receipt"
            " LEFT JOIN motives USING (receipt) WHERE s.session = ?"
            " ORDER BY s.receipt DESC LIMIT ?",
            (self._session, memory_tables.RECENT_SIGHTINGS),
        ).fetchall()
        crowd: dict[int, int] = defaultdict(int)
        for row in rows:
            crowd[row[0]] += 1
        trails: dict[str, _Trail] = {}
        age, previous = 0.0, 0
        for receipt, path, how, defined, names, file_hash, delegated, asked in rows:
            share = _DELEGATED if delegated else 1.0
            age, previous = age + share * (receipt != previous), receipt
            if path not in trails:
                trails[path] = _Trail(WorkingItem("file", path, how, receipt))
            _update(trails[path].entry, how, receipt, file_hash)
            strength = share * self._fade(age) / math.sqrt(crowd[receipt])
            sought = (
                asked
                if how in (memory_tables.MATCHED, memory_tables.OPENED, memory_tables.USED)
                else ""
            )
            trails[path].sightings.append((how, strength, defined, names, sought))
        return trails

    def _files(self, sticky: frozenset[str]) -> list[WorkingItem]:
        trails = list(_without_fragments(self._trails()).values())
        self.files_seen = len(trails)
        cap, weight = self._most_uses, self._weight("file")
        for trail in trails:
            uses = sorted(_EVIDENCE[how][1] * strength for how, strength, *_ in trail.sightings)
            entry = trail.entry
            entry.chance = sum(uses[-cap:]) * weight * (_STICKY if entry.subject in sticky else 1)
            self._weigh_request(trail)
        trails.sort(key=lambda trail: -trail.entry.chance)
        trails = trails[:_FILES]
        if any(trail.entry.file_hash for trail in trails):  # the session's files are on this disk
            trails = [trail for trail in trails if self._may_exist(trail.entry)]
        for trail in trails:
            self._gather_names(trail)
        entries = [trail.entry for trail in trails]
        self._weigh_names(entries)
        return entries

    def _may_exist(self, entry: WorkingItem) -> bool:
        """Something that only looked like a file name in some output gets no line."""
        is_sure = entry.outcome not in (
            memory_tables.BLAMED,
            memory_tables.USED,
            memory_tables.LISTED,
        )
        return is_sure or not self._disk.is_missing(entry.subject)

    def _weigh_request(self, trail: _Trail) -> None:
        """A file that the request names, or whose definition it names, comes back however old."""
        entry, query = trail.entry, self._query
        if query is None or not (query.spelling or query.files):
            return
        stem = entry.subject.rpartition("/")[2].partition(".")[0]
        defined = " ".join(["", *(sighting[2] for sighting in trail.sightings), ""])
        names = (query.spelling[term] for term in query.exact)
        if query.names_file(entry.subject) or any(f" {name} " in defined for name in names):
            entry.is_asked_for, entry.chance = True, entry.chance * _ASKED_FOR + _NAMED
        elif term_of(stem) in query.spelling:
            entry.is_asked_for, entry.chance = True, entry.chance * _ASKED_FOR

    def _gather_names(self, trail: _Trail) -> None:
        entry = trail.entry
        evidence: dict[str, float] = defaultdict(float)
        searched = set()
        heat = max(strength for _, strength, *_ in trail.sightings)
        for how, strength, defined, names, sought in trail.sightings[:_SIGHTINGS_A_FILE]:
            kind, _, base = _EVIDENCE[how]
            if how in (
                memory_tables.EDITED,
                memory_tables.OPENED,
            ):  # what was read long ago is near a new edit
                strength = math.sqrt(strength * heat)
            strength *= self._weights[kind]
            if not strength:
                continue
            for listed, factor in ((defined.split(), _DEFINED), (names.split(), 1.0)):
                for rank, name in enumerate(listed):
                    evidence[name] += strength * base * factor / (1 + rank / 30)
            entry.defined.update(defined.split())
            for name in sought.split():
                if name in evidence:
                    evidence[name] += strength * _SOUGHT
                    searched.add(name)
        asked = self._query.spelling if self._query else {}
        for name in evidence:
            if name not in entry.defined and name not in searched and not is_compound(name):
                evidence[name] *= _PLAIN_WORD
            elif asked and term_of(name) in asked:
                evidence[name] = evidence[name] * _ASKED_FOR + _SOUGHT
                entry.is_asked_for = True
        likeliest = sorted(evidence.items(), key=lambda item: -item[1])[:_NAMES_A_FILE]
        entry.names = dict(likeliest)
        self._refresh(entry)

    def _refresh(self, entry: WorkingItem) -> None:
        """Keep only the names that the file still holds, and note whether it has changed."""
        content = self._disk.content(entry.subject) if entry.file_hash and entry.names else None
        entry.freshness = self._disk.freshness(entry.subject, entry.file_hash)
        if content is not None:
            entry.names = {name: p for name, p in entry.names.items() if name.encode() in content}
            entry.is_refreshed = entry.freshness == STALE
        elif entry.freshness == GONE:
            entry.names, entry.chance = {}, entry.chance / 2

    def _weigh_names(self, entries: list[WorkingItem]) -> None:
        """Turn evidence into chances. A name is worth most beside the file that has most of it."""
        total: dict[str, float] = defaultdict(float)
        home: dict[str, tuple[float, str]] = {}
        for entry in entries:
            for name, evidence in entry.names.items():
                total[name] += evidence
                claim = (evidence * (2 if name in entry.defined else 1), entry.subject)
                home[name] = max(home.get(name, claim), claim)
        repeats: dict[str, int] = defaultdict(int)
        for rank, entry in enumerate(entries):
            entry.chance = _chance(entry.chance) / (1 + (rank / _FILES_IN_PLAY) ** 2)
            for name, evidence in entry.names.items():
                if home[name][1] == entry.subject:
                    entry.names[name] = _chance(evidence + _ELSEWHERE * (total[name] - evidence))
                else:
                    repeats[name] += 1
                    entry.names[name] = _REPEATED * _chance(evidence) / repeats[name]

    def _calls(self) -> list[WorkingItem]:
        rows = self._db.execute(
            "SELECT id, kind, target, outcome FROM receipts WHERE session = ?"
            " ORDER BY id DESC LIMIT ?",
            (self._session, _RECENT_CALLS),
        )
        entries: dict[str, WorkingItem] = {}
        for age, (receipt, kind, target, outcome) in enumerate(rows):
            if kind in _CALL_EVIDENCE and (weight := self._weight(kind)):
                result = "pass" if (kind, outcome) == (events.TEST, "ok") else outcome
                newest = WorkingItem(kind, clip(target, 120), result, receipt)
                entry = entries.setdefault(command_of(kind, target), newest)
                entry.uses += 1
                if entry.uses <= self._most_uses:
                    entry.chance += _chance(_CALL_EVIDENCE[kind] * weight * self._fade(age))
        return sorted(entries.values(), key=lambda entry: -entry.chance)[:_CALLS]


def _discount(entries: list[WorkingItem], summarised: frozenset[str]) -> None:
    for entry in entries:
        for name in summarised.intersection(entry.names):
            entry.names[name] *= _SUMMARISED
        if entry.subject in summarised and not entry.is_asked_for and entry.freshness != STALE:
            entry.chance *= _SUMMARISED


def _chance(evidence: float) -> float:
    return 1 - math.exp(-evidence)


def _update(entry: WorkingItem, how: str, receipt: int, file_hash: str | None) -> None:
    """Take in an older sighting. A line names the closest contact that the agent had."""
    if _DISTANCE[how] < _DISTANCE[entry.outcome]:
        if entry.outcome not in (memory_tables.EDITED, memory_tables.OPENED):
            entry.receipt = receipt
        entry.outcome = how
    if how in (memory_tables.EDITED, memory_tables.OPENED):
        # Only the newest counts: an older hash would call the agent's own later edit a change.
        entry.file_hash = entry.file_hash if entry.uses else file_hash
        entry.uses += 1


def _without_fragments(trails: dict[str, _Trail]) -> dict[str, _Trail]:
    """Output often gives a path from some other folder: `cart.py` for `src/cart.py`."""
    endings: dict[str, list[str]] = defaultdict(list)
    for path, trail in trails.items():
        if trail.entry.uses:
            endings[path.rpartition("/")[2]].append(path)
    return {
        path: trail
        for path, trail in trails.items()
        if trail.entry.uses
        or not any(whole.endswith(f"/{path}") for whole in endings[path.rpartition("/")[2]])
    }
