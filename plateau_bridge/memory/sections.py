"""The lines that come before the working set: requests, lineage, open errors and statements."""

from __future__ import annotations

import re
from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.memory import notes
from plateau_bridge.memory.freshness import Disk
from plateau_bridge.memory.graph import Node
from plateau_bridge.memory.lineage import carried_knowledge
from plateau_bridge.memory.lines import ASKED_FOR, CARRIED, index_line, safe
from plateau_bridge.memory.names import words
from plateau_bridge.memory.summary import SHORT_REQUEST, kept_by_summary
from plateau_bridge.memory.terms import Terms, term_of
from plateau_bridge.sessions.standing_requests import read_standing
from plateau_bridge.sessions.wording import says_something
from plateau_bridge.store import memory_tables
from plateau_core.errors import StrPath
from plateau_core.settings.load import Settings
from plateau_core.text import clip, one_line

_STATEMENTS = 60
_ERRORS = 20
_RULE_CUES = re.compile(
    r"(?i)\b(?:never|always|don['’]?t|do not|must|only|avoid|instead|without|keep|prefer|make sure"
    r"|remember|from now|no \w+|should(?:n['’]?t)?|use)\b"
)
# Kind of node -> (its word in a line, the setting that weighs it).
_KINDS = {
    memory_tables.DECISION: ("decided", "decided"),
    memory_tables.CLAIM: ("stated", "decided"),
    memory_tables.DEAD_END: ("dead end", "decided"),
    memory_tables.NEXT: ("next", "decided"),
    memory_tables.ERROR: ("error", "error"),
    memory_tables.SYMBOL: ("symbol", "symbol"),
    memory_tables.FACT: ("read", "read"),
}


class IndexSection(NamedTuple):
    noun: str  # what to call the lines that are left out
    share: float  # of the budget, before the working set has had its part
    lines: list[str]  # most important first
    unlisted: int = 0  # older ones that were not even fetched
    order: tuple[int, ...] = ()  # each line's place in the block, if that is not its importance

    def place(self, position: int) -> int:
        return self.order[position] if self.order else position


def request_section(db: Connection, session: str, root: StrPath | None) -> IndexSection:
    """The person's short requests, whole, less those dropped or that the summary quotes.

    A summary of a summary loses instructions first. No wording tells an instruction from an errand,
    so a cue only decides which go in when they do not all fit.
    """
    quoted = kept_by_summary(db, session).requests
    dropped = read_standing(root, session).dropped if root else ()
    asked = {
        one_line(text): number
        for number, text in notes.short_requests(db, session, SHORT_REQUEST)
        if number not in quoted and says_something(text) and one_line(text) not in dropped
    }
    ranked = sorted(asked, key=lambda text: (not _RULE_CUES.search(text), -asked[text]))
    lines = [safe(f"the person said: {text}") for text in ranked]
    return IndexSection("request", 0.15, lines, order=tuple(asked[text] for text in ranked))


class Knowledge:
    def __init__(
        self, db: Connection, session: str, settings: Settings, disk: Disk, query: Terms | None
    ) -> None:
        self._db = db
        self._session = session
        self._settings = settings
        self._disk = disk
        self._query = query
        lineage = carried_knowledge(db, session) if settings.flag("continuum.carry") else []
        self._carried = {node.id: node for node in lineage}

    def sections(self) -> list[IndexSection]:
        failures = notes.open_errors(self._db, self._session, _ERRORS)
        errors = [each.error for each in sorted(failures, key=lambda each: not each.is_test)]
        stated, total = self._statements()
        listed = {node.id for node in errors + stated}
        lineage = [node for node in self._carried.values() if node.id not in listed]
        # A definition can be read again; why something failed or was chosen cannot.
        lineage.sort(
            key=lambda node: node.stored_kind in (memory_tables.SYMBOL, memory_tables.FACT)
        )
        return [
            IndexSection("ancestor", 0.06, self._lines(lineage)),
            IndexSection("open error", 0.07, self._lines(errors)),
            IndexSection("statement", 0.17, self._lines(stated), total - len(stated)),
        ]

    def _statements(self) -> tuple[list[Node], int]:
        """The next step, then what the request descends from or names, then the newest."""
        db, session = self._db, self._session
        if not self._settings.flag("nodes.decided_facts"):
            return [], 0
        kinds = (memory_tables.DECISION, memory_tables.DEAD_END, memory_tables.CLAIM)
        found = {node.id: node for node in self._carried.values() if node.is_stated}
        for kind in kinds:
            found |= {node.id: node for node in notes.statements(db, session, kind, _STATEMENTS)}
        ranked = sorted(
            found.values(),
            key=lambda node: (node.id not in self._carried, not self._is_asked_for(node), node.id),
        )
        step = notes.statements(db, session, memory_tables.NEXT, 1)
        return step + ranked, len(step) + sum(
            notes.count_nodes(db, session, each) for each in kinds
        )

    def _is_asked_for(self, node: Node) -> bool:
        if self._query is None or not self._query.spelling:
            return False
        shared = self._query.spelling.keys() & map(term_of, words(node.text[:300]))
        return len(shared) > 1 or bool(shared & self._query.exact)

    def _lines(self, nodes: list[Node]) -> list[str]:
        weight = self._settings.number
        wanted = (
            node for node in nodes if weight(f"selector.weights.{_KINDS[node.stored_kind][1]}")
        )
        # A settled error that several commands gave is several nodes, but worth one line.
        lines: dict[str, str] = {}
        for node in wanted:
            is_settled = node.state in (memory_tables.RESOLVED, memory_tables.SUPERSEDED)
            lines.setdefault(node.text if is_settled else node.key, self._line(node))
        return list(lines.values())

    def _line(self, node: Node) -> str:
        word = _KINDS[node.stored_kind][0]
        subject, outcome, detail = f"{word} {node.text}", "", ""
        if node.state == memory_tables.OPEN:
            outcome, detail = node.state, clip(notes.failure_of(self._db, node).target, 80)
        elif node.stored_kind == memory_tables.ERROR:  # it only explains later work, so it is brief
            subject, outcome = f"{word} {clip(node.text, 100)}", node.state
        elif not node.is_stated:
            subject, detail = f"{word} {node.file}", clip(node.text, 140)
            outcome = "defined" if node.stored_kind == memory_tables.SYMBOL else "found"
        return index_line(
            node.last_receipt,
            subject,
            outcome,
            detail,
            freshness=self._disk.freshness(node.file, node.file_hash),
            marks=(ASKED_FOR * self._is_asked_for(node), CARRIED * (node.id in self._carried)),
        )
