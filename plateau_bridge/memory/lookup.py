"""Full-text search over everything recorded: knowledge, the names met in files, and calls."""

from __future__ import annotations

import contextlib
import os
import time
from dataclasses import dataclass
from itertools import islice
from sqlite3 import Connection

from plateau_bridge.memory import history
from plateau_bridge.memory.freshness import Disk
from plateau_bridge.memory.graph import ACTION_COLUMNS, KNOWLEDGE_COLUMNS, Node
from plateau_bridge.memory.terms import is_common
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import reading, store_path, transaction, writing
from plateau_bridge.store.trigrams import containing, spans
from plateau_core.errors import PlateauError, StrPath
from plateau_core.redact import redact
from plateau_core.text import clip, encodable

LIMIT = 20
_MAX_WORDS = 12
_CANDIDATES = 300
_SIGHTING = "file"
_KIND_ORDER = (
    memory_tables.DECISION,
    memory_tables.ERROR,
    memory_tables.SYMBOL,
    memory_tables.FACT,
    _SIGHTING,
    memory_tables.REQUEST,
)

# (table, the columns of a Node, the text that is searched, which rows count)
_SOURCES = (
    ("knowledge", KNOWLEDGE_COLUMNS, "path || ' ' || text", "kind NOT IN ('symbol', 'fact')"),
    ("knowledge", KNOWLEDGE_COLUMNS, "path || ' ' || text", "kind IN ('symbol', 'fact')"),
    (
        "sightings",
        f"receipt, '{_SIGHTING}', defined || ' ' || names, session, '', 0, receipt, receipt, path,"
        " file_hash, how, ''",
        "path || ' ' || defined || ' ' || names",
        "1",
    ),
    (
        "receipts",
        ACTION_COLUMNS.replace("|| target", "|| target || ' ' || detail || ' ' || reason"),
        "target || ' ' || detail || ' ' || reason",
        "target NOT LIKE '%plateau lookup%'",
    ),
)


@dataclass(frozen=True)
class Hit:
    node: Node
    text: str
    matched: tuple[str, ...]  # the words that it holds
    is_complete: bool  # it holds them all
    freshness: str

    def as_json(self) -> dict[str, object]:
        node = self.node
        return {
            "key": node.key,
            "kind": node.kind,
            "text": self.text,
            "session": node.session,
            "receipt": node.last_receipt,
            "file": node.file or None,
            "state": node.state or None,
            "freshness": self.freshness or None,
            "matched": list(self.matched),
        }


def search_project(
    root: StrPath, words: str, session: str | None = None, *, asker: str = "", limit: int = LIMIT
) -> list[Hit]:
    """Search, and record that the session `asker` looked something up."""
    with reading(root) as db:
        hits = lookup(db, words, session, limit, Disk(root))
    if os.path.exists(store_path(root)):
        # A read-only or busy store costs the lab one count, and must not cost the answer.
        with contextlib.suppress(PlateauError), writing(root, wait=1) as db, transaction(db):
            history.record_lookup(db, asker, time.time(), words, len(hits))
    return hits


def lookup(
    db: Connection,
    words: str,
    session: str | None = None,
    limit: int = LIMIT,
    disk: Disk | None = None,
) -> list[Hit]:
    """What holds all the words; failing that, the most of them. Any case, anywhere in a word."""
    stems = stems_of(words)
    nodes = _candidates(db, stems, session)
    telling = {word: stem for word, stem in stems.items() if len(word) > 2 and not is_common(word)}
    if not nodes and len(stems) > 1:
        nodes = [
            node for each in telling.items() for node in _candidates(db, dict([each]), session)
        ]
    scored = [(_matched(node, stems), node) for node in nodes]
    scored.sort(key=lambda each: (-len(each[0]), _rank(each[1]), -each[1].last_receipt))
    disk = disk or Disk(None)
    hits: dict[str, Hit] = {}
    for matched, node in scored:
        if len(hits) == limit:
            break
        text = _shown(node, stems)
        identity = f"{_SIGHTING} {node.file}" if node.kind == _SIGHTING else text
        if matched and identity not in hits:
            freshness = disk.freshness(node.file, node.file_hash)
            hits[identity] = Hit(node, text, matched, len(matched) == len(stems), freshness)
    return list(hits.values())


def stems_of(words: str) -> dict[str, str]:
    """Each word, and the part of it that must be found: `retries` finds `retry` too."""
    given = [word.strip("\"'`,;?") or word for word in encodable(words).replace("\0", " ").split()]
    if not given:
        raise PlateauError("nothing to look up", fix="give one or more words")
    stems = {}
    for word in given[:_MAX_WORDS]:
        stem = word[:200]
        if stem.isalpha() and stem.isascii() and len(stem) > 5 and not stem.endswith("ss"):
            stem = stem.removesuffix("ies").removesuffix("s")
        stems[word] = stem
    return stems


def _candidates(db: Connection, stems: dict[str, str], session: str | None) -> list[Node]:
    # LIKE ignores the case of ASCII only, so other scripts are tried in each usual spelling.
    spellings = [
        [stem] if stem.isascii() else list({stem, stem.lower(), stem.upper(), stem.capitalize()})
        for stem in stems.values()
    ]
    patterns = [containing(each) for group in spellings for each in group]
    nodes: list[Node] = []
    tables = {table for table, *_ in _SOURCES}
    likely = {table: spans(db, table, stems.values())[::-1] for table in tables}
    for table, columns, text, rows in _SOURCES:
        like = f"{text} LIKE ? ESCAPE '\\'"
        holds = [f"({' OR '.join([like] * len(group))})" for group in spellings]
        conditions = " AND ".join([rows, *["+session = ?"] * bool(session), *holds])
        query = (
            f"SELECT {columns} FROM {table} WHERE {conditions} AND rowid BETWEEN ? AND ?"
            " ORDER BY rowid DESC"
        )
        values = [*([session] if session else []), *patterns]
        found = (row for span in likely[table] for row in db.execute(query, [*values, *span]))
        nodes += [Node(*row) for row in islice(found, _CANDIDATES)]
    return nodes


def _matched(node: Node, stems: dict[str, str]) -> tuple[str, ...]:
    text = f"{node.file} {node.text}".casefold()
    return tuple(word for word, stem in stems.items() if stem.casefold() in text)


def _rank(node: Node) -> int:
    return _KIND_ORDER.index(node.kind) if node.kind in _KIND_ORDER else len(_KIND_ORDER)


def _shown(node: Node, stems: dict[str, str]) -> str:
    if node.kind != _SIGHTING:
        is_whole = node.is_stated and node.kind != memory_tables.REQUEST
        return node.label if is_whole else clip(node.label, 240)
    names = node.text.split()
    wanted = [
        name for name in names if any(stem.casefold() in name.casefold() for stem in stems.values())
    ]
    listed = ", ".join((wanted or names)[:8])
    return f"{node.file}: {listed}" if listed else node.file


def render_hits(words: str, hits: list[Hit]) -> str:
    if not hits:
        return f"No match for: {clip(redact(words), 200)}"
    lines = [] if hits[0].is_complete else ["Nothing holds all those words. These hold some:"]
    for hit in hits:
        notes = "".join(f" [{note}]" for note in (hit.node.state, hit.freshness) if note)
        lines.append(f"{hit.node.key} {hit.node.kind} {hit.text}{notes}")
    return "\n".join(lines)
