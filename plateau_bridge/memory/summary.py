"""What the host's summary kept, so that the index spends its room on the rest."""

from __future__ import annotations

import os
from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.memory.names import words
from plateau_bridge.memory.notes import short_requests
from plateau_bridge.model.events import Summary
from plateau_bridge.store.memory_tables import RECENT_SIGHTINGS
from plateau_core.text import holds_word

_LONGEST = 200_000
SHORT_REQUEST = 400  # characters


class Kept(NamedTuple):
    names: frozenset[str]
    places: dict[str, float]  # where it last names each file, from 0 at its start to 1 at its end
    requests: frozenset[int]  # the short ones that it quotes whole


def note_summary(db: Connection, summary: Summary) -> None:
    """Only names and paths that the store already holds are kept, never the summary's text.

    A line is a name, or a path with a tab and its place, or `#` and a request's number.
    """
    text = summary.text[-_LONGEST:]
    said = words(text)
    rows = db.execute(
        "SELECT path, defined || ' ' || names FROM sightings WHERE session = ?"
        " ORDER BY receipt DESC LIMIT ?",
        (summary.session, RECENT_SIGHTINGS),
    ).fetchall()
    kept = {name for _, names in rows for name in names.split()}.intersection(said)
    kept.update(f"{path}\t{place:.2f}" for path, place in _places({row[0] for row in rows}, text))
    requests = short_requests(db, summary.session, SHORT_REQUEST)
    flowing = " ".join(said)
    kept.update(f"#{number}" for number, asked in requests if " ".join(words(asked)) in flowing)
    db.execute(
        "INSERT INTO summaries VALUES (?, ?, ?) ON CONFLICT (session) DO UPDATE"
        " SET time = excluded.time, names = excluded.names WHERE excluded.time >= time",
        (summary.session, summary.time, "\n".join(sorted(kept))),
    )


def _places(paths: set[str], text: str) -> list[tuple[str, float]]:
    """A file's bare name stands for it, unless the summary gives that name with another folder."""
    found = []
    for path in paths:
        folder, name = os.path.split(path)
        with_folder = f"{os.path.basename(folder)}/{name}"
        if name and holds_word(text, name) and (with_folder in text or f"/{name}" not in text):
            found.append((path, text.rfind(name) / len(text)))
    return found


def kept_by_summary(db: Connection, session: str) -> Kept:
    """Nothing, once the main agent has worked on: the next summary may drop any of them."""
    row = db.execute(
        "SELECT names FROM summaries WHERE session = :session AND time >= coalesce((SELECT time"
        " FROM receipts WHERE session = :session AND agent_id = '' ORDER BY id DESC LIMIT 1), 0)",
        {"session": session},
    ).fetchone()
    lines = row[0].split("\n") if row else []
    placed = (line.rpartition("\t") for line in lines)
    return Kept(
        frozenset(lines),
        {path: float(place) for path, _, place in placed if path and _is_number(place)},
        frozenset(int(line[1:]) for line in lines if line[:1] == "#" and line[1:].isdecimal()),
    )


def _is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()
