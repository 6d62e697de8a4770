"""Writing knowledge nodes, their terms and their arrows. On the hook path."""

from __future__ import annotations

from plateau_bridge.memory.terms import Terms, is_common, term_of
from plateau_bridge.model.events import Event
from plateau_bridge.store.memory_tables import REVEALED, SYMBOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection

    from plateau_bridge.memory.observe import Observed

_MAX_TERMS = 48


def find_node(db: Connection, session: str, kind: str, path: str, name: str) -> int | None:
    """Nodes of different sessions, kinds or files are different nodes, whatever their name."""
    row = db.execute(
        "SELECT id FROM knowledge WHERE session = ? AND kind = ? AND path = ? AND name = ?",
        (session, kind, path, name),
    ).fetchone()
    return row[0] if row else None


def add_node(
    db: Connection, event: Event, kind: str, path: str, name: str, text: str, receipt: int
) -> int:
    cursor = db.execute(
        "INSERT INTO knowledge"
        " (session, kind, path, name, text, agent, time, receipt, last_receipt)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (event.session, kind, path, name, text, event.agent, event.time, receipt, receipt),
    )
    return cursor.lastrowid or 0


def add_terms(db: Connection, session: str, node: int, terms: Iterable[str]) -> None:
    rows = [(session, term, node) for term in terms][:_MAX_TERMS]
    db.executemany("INSERT OR IGNORE INTO terms VALUES (?, ?, ?)", rows)


def add_arrow(
    db: Connection, parent: int, child: int, kind: str, *, inferred: bool, shared: str = ""
) -> None:
    """The first arrow between two nodes stands."""
    db.execute(
        "INSERT OR IGNORE INTO arrows VALUES (?, ?, ?, ?, ?)",
        (child, parent, kind, inferred, shared),
    )


def reveal(
    db: Connection, event: Event, receipt: int, finding: Observed, file_hash: str | None
) -> int:
    """Record what a call revealed. Seen again, it keeps its place and takes the new text."""
    node = find_node(db, event.session, finding.kind, finding.path, finding.name)
    if node is not None:
        db.execute(
            "UPDATE knowledge SET text = ?, last_receipt = ?, uses = uses + 1, file_hash = ?"
            " WHERE id = ? AND last_receipt < ?",
            (finding.text, receipt, file_hash, node, receipt),
        )
        return node
    node = add_node(db, event, finding.kind, finding.path, finding.name, finding.text, receipt)
    if file_hash:
        db.execute("UPDATE knowledge SET file_hash = ? WHERE id = ?", (file_hash, node))
    add_arrow(db, receipt, -node, REVEALED, inferred=False)
    add_terms(db, event.session, node, _terms_of(finding))
    return node


def _terms_of(finding: Observed) -> list[str]:
    if not finding.name.isidentifier():  # an error or a search hit
        return list(Terms(finding.text).spelling)
    names = [finding.name]
    if finding.kind == SYMBOL and "=" in finding.text:  # a default such as `retries=0` is a fact
        parameters = finding.text.partition("(")[2].split(",")
        names += [
            each.partition("=")[0].partition(":")[0].strip() for each in parameters if "=" in each
        ]
    return [term_of(name) for name in names if name.isidentifier() and not is_common(name)]
