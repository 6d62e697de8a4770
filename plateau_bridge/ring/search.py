"""A lookup in full: what sessions recorded here, then what shared memory recalls."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.memory.lookup import LIMIT, Hit, render_hits, search_project
from plateau_bridge.ring.recall import Remembered, recall, render_recalled
from plateau_core.errors import PlateauError, Problem


@dataclass(frozen=True)
class Found:
    words: str
    hits: list[Hit]
    shared: list[Remembered]
    problems: tuple[Problem, ...] = ()

    def render(self) -> str:
        recorded = render_hits(self.words, self.hits) if self.hits or not self.shared else ""
        return "\n\n".join(filter(None, [recorded, render_recalled(self.shared)]))

    def as_json(self) -> list[dict[str, object]]:
        return [*(hit.as_json() for hit in self.hits), *(each.as_json() for each in self.shared)]


def search(
    root: Path, words: str, session: str | None = None, *, asker: str = "", limit: int = LIMIT
) -> Found:
    """Shared entries belong to no session, so asking about one leaves them out."""
    hits = search_project(root, words, session, asker=asker, limit=limit)
    try:
        return Found(words, hits, [] if session else recall(root, words, time.time(), limit))
    except PlateauError as error:  # it must not cost the rest of the answer
        return Found(words, hits, [], (error.problem,))
