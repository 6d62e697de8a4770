"""Which knowledge a text names. On the hook path.

One rare identifier names a node, and so do two rare words, or one with the node's file. A term
that many nodes hold names none of them, and a file alone names nothing.
"""

from __future__ import annotations

from plateau_bridge.memory.terms import Terms, term_of
from plateau_bridge.store.memory_tables import FACT, STATED, SYMBOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

MAX_NAMED = 4
ENOUGH = 1.0
_EXACT, _WORD, _SAME_FILE = 1.0, 0.5, 0.5
_RARE = 10  # the most nodes that may hold a term
_MAX_TERMS = 40


class Match:
    __slots__ = ("in_file", "kind", "name", "node", "score", "terms", "text")

    def __init__(self, node: int, kind: str, name: str, text: Terms, *, in_file: bool) -> None:
        self.node = node
        self.kind = kind
        self.name = name
        self.text = text
        self.in_file = in_file
        self.terms: set[str] = set()
        self.score = _SAME_FILE if in_file else 0.0

    @property
    def shared(self) -> str:
        """The words in common, as the text spelled them."""
        words = [word for term, word in self.text.spelling.items() if term in self.terms]
        whole = [word for word in words if sum(word in other for other in words) == 1]
        return ", ".join(whole[:4])

    @property
    def is_definition(self) -> bool:
        """Whether the text uses the very name that this node defines."""
        return self.kind in (SYMBOL, FACT) and term_of(self.name) in self.terms


def matches(db: Connection, session: str, text: Terms, before: int) -> list[Match]:
    """Nodes known before the receipt `before` that share a rare term with the text, best first."""
    found: dict[int, Match] = {}
    for term in sorted(text.spelling, key=lambda term: term not in text.exact)[:_MAX_TERMS]:
        holders = db.execute(
            "SELECT id, kind, path, name, receipt FROM terms JOIN knowledge ON id = node"
            " WHERE terms.session = ? AND term = ? ORDER BY node LIMIT ?",
            (session, term, _RARE + 1),
        ).fetchall()
        known = [holder for holder in holders if holder[4] < before]
        for node, kind, path, name, _ in known if len(known) <= _RARE else ():
            if node not in found:
                in_file = bool(path) and text.names_file(path)
                found[node] = Match(node, kind, name, text, in_file=in_file)
            found[node].terms.add(term)
            found[node].score += _EXACT if term in text.exact else _WORD
    return sorted(found.values(), key=lambda match: (-match.score, -match.node))


def named(candidates: list[Match]) -> list[Match]:
    """The few that the text really names: statements, then definitions, then the rest."""
    strong = [
        match
        for match in candidates
        if match.score >= ENOUGH and not _is_namesake(match, candidates)
    ]
    strong.sort(key=lambda match: (match.kind not in STATED, not match.is_definition))
    chosen: list[Match] = []
    for match in strong:
        adds_nothing = len(match.terms) == 1 and any(match.terms <= each.terms for each in chosen)
        if match.kind in STATED or match.is_definition or not adds_nothing:
            chosen.append(match)
    return chosen[:MAX_NAMED]


def _is_namesake(match: Match, candidates: list[Match]) -> bool:
    """Several files define `parse`, and the text does not say that it means this one."""
    if not match.is_definition or match.in_file:
        return False
    return any(other is not match and other.name == match.name for other in candidates)
