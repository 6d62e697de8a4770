"""Which knowledge a text names. On the hook path.

One rare identifier names a node. Plain words name a statement, which is made of them, and it takes
two. A search hit is named only along with what was searched for. A term that many nodes hold names
none of them, and a file alone names nothing.
"""

from __future__ import annotations

import json
from itertools import filterfalse, islice

from plateau_bridge.memory.names import is_compound
from plateau_bridge.memory.observe import HIT
from plateau_bridge.memory.terms import Terms, term_of
from plateau_bridge.store.memory_tables import ERROR, FACT, STATED, SYMBOL
from plateau_core.text import holds_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable
    from sqlite3 import Connection

    Holder = tuple[int, str, str, str, int, int]  # a node, its kind, path, name and two receipts
    Holders = dict[str, list[Holder]]

MAX_NAMED = 4
ENOUGH = 1.0
_EXACT, _WORD, _SAME_FILE = 1.0, 0.5, 0.5
_RARE = 10  # the most nodes that may hold a term
_MAX_TERMS = 40
_FRESH = 10  # calls for which a plain word may still mean an error or a search hit
_RECENT = 40  # and a definition in another file


class Match:
    __slots__ = ("in_file", "kind", "name", "node", "score", "terms", "text")

    def __init__(self, node: int, kind: str, name: str, text: Terms, *, in_file: bool) -> None:
        self.node = node
        self.kind = kind
        self.name = name
        self.text = text
        self.in_file = in_file
        self.terms: set[str] = set()
        self.score = _SAME_FILE if in_file and not name.startswith(HIT) else 0.0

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

    @property
    def is_beside_the_point(self) -> bool:
        """A search hit that shares only words which happened to stand on its line."""
        is_hit = self.kind == FACT and self.name.startswith(HIT)
        return is_hit and self.terms.isdisjoint(map(term_of, self.name.split()[1:]))


def holders_of(db: Connection, session: str, texts: Iterable[Terms]) -> Holders:
    """The first few nodes that hold each of their terms. Most terms have none, and are left out."""
    terms = sorted({term for text in texts for term in text.spelling})
    held = db.execute(
        "SELECT value FROM json_each(?)"
        " WHERE EXISTS (SELECT 1 FROM terms WHERE session = ? AND term = value)",
        (json.dumps(terms, ensure_ascii=False), session),
    ).fetchall()
    nodes = (
        "SELECT id, kind, path, name, receipt, last_receipt FROM terms JOIN knowledge ON id = node"
        " WHERE terms.session = ? AND term = ? ORDER BY node LIMIT ?"
    )
    return {term: db.execute(nodes, (session, term, _RARE + 1)).fetchall() for (term,) in held}


def matches(
    holders: Holders,
    text: Terms,
    before: int,
    is_everyday: Callable[[str], bool] = lambda _: False,
) -> list[Match]:
    """Nodes known before the receipt `before` that share a rare term with the text, best first.

    A plain word that `is_everyday` is too usual here to point at anything.
    """
    scored: dict[str, list[tuple[Match, float]]] = {}
    found: dict[int, Match] = {}
    for term in filter(holders.__contains__, text.spelling):
        known = [holder for holder in holders[term] if holder[4] < before]
        for node, kind, path, name, _, last in known if len(known) <= _RARE else ():
            in_file = bool(path) and text.names_file(path)
            if score := _score(text, term, kind, name, in_file=in_file, age=before - last):
                if node not in found:
                    found[node] = Match(node, kind, name, text, in_file=in_file)
                scored.setdefault(term, []).append((found[node], score))
    if not scored:
        return []
    for term in _telling_terms(text, scored, is_everyday):
        for match, score in scored[term]:
            match.terms.add(term)
            match.score += score
    kept = (match for match in found.values() if match.terms and not match.is_beside_the_point)
    return sorted(kept, key=lambda match: (-match.score, -match.node))


def _telling_terms(
    text: Terms, scored: Collection[str], is_everyday: Callable[[str], bool]
) -> list[str]:
    """Those that scored and are among its first terms. Few score, so the costly test comes last."""
    exact = [term for term in text.spelling if term in text.exact][:_MAX_TERMS]
    plain = [term for term in text.spelling if term not in text.exact]
    room = _MAX_TERMS - len(exact)
    places = [place for place, term in enumerate(plain) if term in scored] if room else []
    if places and places[-1] >= room:  # whether it is among the first depends on all before it
        plain = list(islice(filterfalse(is_everyday, plain[: places[-1] + 1]), room))
    else:
        plain = list(filterfalse(is_everyday, (plain[place] for place in places)))
    return [term for term in exact + plain if term in scored]


def _score(text: Terms, term: str, kind: str, name: str, *, in_file: bool, age: int) -> float:
    """A plain word is taken for code only if it is written as code, just as it is defined."""
    word = text.spelling[term]
    if name.isupper() and name.isidentifier() and not (word.isupper() or in_file):
        return 0.0  # `session_id` is not some script's `SESSION_ID`
    if kind in STATED or is_compound(word):
        return _EXACT if term in text.exact else _WORD
    if kind == ERROR:
        return _EXACT * (term in text.quoted and age <= _FRESH)
    if name.startswith(HIT):
        return _WORD * (age <= _FRESH and holds_word(text.prose, word))
    if term_of(name) != term:  # a parameter with a default
        return _EXACT * (term in text.exact)
    is_meant = term in text.exact if in_file else term in text.quoted and age <= _RECENT
    return _EXACT * (word == name and is_meant)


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
