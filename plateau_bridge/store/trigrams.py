"""An index for finding text anywhere inside a word: which rows hold each run of three letters.

Rows are grouped by id into blocks, and blocks into pages. A page is indexed once it is full, so
recording a call costs nothing more. The index only rules blocks out, and a search still tests each
row that is left. It is plain tables because FTS5 has no trigrams before SQLite 3.34.
"""

from __future__ import annotations

from plateau_bridge.store.connection import transaction
from plateau_bridge.store.schema import BLOCK_ROWS, PAGE_BLOCKS, PAGE_ROWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from sqlite3 import Connection

MAX_ID = 2**63 - 1
_EVERY_BLOCK = 2**PAGE_BLOCKS - 1
_MOST_PROBES = 24

# All that a search of each table may look at.
_TEXT = {
    "receipts": "target || ' ' || reason || ' ' || detail || ' ' || tool || ' ' || kind"
    " || ' ' || agent || ' ' || coalesce(file, '')",
    "knowledge": "path || ' ' || text",
    "sightings": "path || ' ' || defined || ' ' || names",
}


def spans(db: Connection, table: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """The ranges of ids, ascending, outside which no row holds all the words in any case."""
    probes = list(dict.fromkeys(probe for word in words for probe in _probes(word)))[:_MOST_PROBES]
    found, start = [], 0
    pages = "SELECT id, page, changed FROM trigram_pages WHERE source = ? ORDER BY page"
    for page_id, page, changed in db.execute(pages, (table,)).fetchall() if probes else ():
        blocks = _blocks_holding(db, page_id, probes) | changed
        for first, last in _gaps(page, blocks):
            if start < first:
                found.append((start, first - 1))
            start = last + 1
    return [*found, (start, MAX_ID)]


def containing(text: str) -> str:
    """A LIKE pattern, with a backslash as its ESCAPE, that finds `text` as it is written."""
    escaped = text.replace("\\", r"\\").replace("%", r"\%").replace("_", r"\_")
    return f"%{escaped}%"


def _probes(word: str) -> list[str]:
    folded = word.casefold()
    return [folded[at : at + 3] for at in range(max(len(folded) - 2, 1))]


def _blocks_holding(db: Connection, page_id: int, probes: list[str]) -> int:
    """A probe of under three letters is the start of a trigram.

    One that rules a page out is moved to the front, since it is likely to rule out the next.
    """
    query = "SELECT blocks FROM trigrams WHERE page_id = ? AND trigram BETWEEN ? AND ?"
    blocks: int = _EVERY_BLOCK
    for probe in probes:
        holding = 0
        for (bits,) in db.execute(query, (page_id, probe, probe.ljust(3, "\U0010ffff"))):
            holding |= bits
        if not (blocks := blocks & holding):
            probes.insert(0, probes.pop(probes.index(probe)))
            break
    return blocks


def _gaps(page: int, blocks: int) -> Iterator[tuple[int, int]]:
    """The ids of a page that lie outside these blocks."""
    start = page * PAGE_ROWS
    if not blocks:
        yield start, start + PAGE_ROWS - 1
        return
    for block in range(PAGE_BLOCKS):
        if not blocks >> block & 1:
            yield start + block * BLOCK_ROWS, start + (block + 1) * BLOCK_ROWS - 1


def index_full_pages(db: Connection) -> bool:
    """Index one more page of each table, if any is full. The rest is searched row by row."""
    tables = [table for table in _TEXT if _next_full_page(db, table) is not None]
    for table in tables:
        with transaction(db):
            if (page := _next_full_page(db, table)) is not None:  # unless another process just has
                _index_page(db, table, page)
    return bool(tables)


def _next_full_page(db: Connection, table: str) -> int | None:
    if (full := _full_pages(db, table)) == 0:
        return None
    (first,) = db.execute(
        f"SELECT min(rowid) FROM {table} WHERE rowid >="
        f" (SELECT coalesce(max(page) + 1, 0) * {PAGE_ROWS} FROM trigram_pages WHERE source = ?)",
        (table,),
    ).fetchone()
    return int(first) // PAGE_ROWS if first and first // PAGE_ROWS < full else None


def _full_pages(db: Connection, table: str) -> int:
    (last,) = db.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()
    return int(last) // PAGE_ROWS


def _index_page(db: Connection, table: str, page: int) -> None:
    start = page * PAGE_ROWS
    rows = db.execute(
        f"SELECT (rowid - :start) / {BLOCK_ROWS} AS block, group_concat({_TEXT[table]}, ' ')"
        f" FROM {table} WHERE rowid >= :start AND rowid < :start + {PAGE_ROWS} GROUP BY block",
        {"start": start},
    )
    by_word: dict[str, int] = {}
    for block, text in rows:
        for word in set(text.casefold().split()):
            by_word[word] = by_word.get(word, 0) | 1 << block
    by_trigram: dict[str, int] = {}
    for word, blocks in by_word.items():
        for at in range(len(word)):
            trigram = word[at : at + 3]
            by_trigram[trigram] = by_trigram.get(trigram, 0) | blocks
    add_page = "INSERT INTO trigram_pages (source, page) VALUES (?, ?)"
    page_id = db.execute(add_page, (table, page)).lastrowid
    entries = ((page_id, *entry) for entry in sorted(by_trigram.items()))
    db.executemany("INSERT INTO trigrams VALUES (?, ?, ?)", entries)


def drop_emptied_pages(db: Connection) -> None:
    """In the transaction that deleted rows. Ids past the last row may be used again."""
    for table in _TEXT:
        emptied = db.execute(
            "SELECT id FROM trigram_pages WHERE source = ? AND (page >= ? OR NOT EXISTS"
            f" (SELECT 1 FROM {table} WHERE rowid >= page * {PAGE_ROWS}"
            f" AND rowid < (page + 1) * {PAGE_ROWS}))",
            (table, _full_pages(db, table)),
        ).fetchall()
        db.executemany("DELETE FROM trigrams WHERE page_id = ?", emptied)
        db.executemany("DELETE FROM trigram_pages WHERE id = ?", emptied)
