"""Memory's tables in the receipt store, and the words that they hold. On the hook path."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

# Kinds of knowledge. Calls reveal the first three; a person or the agent states the rest.
SYMBOL, FACT, ERROR = "symbol", "fact", "error"
REQUEST, DECISION, CLAIM, DEAD_END, NEXT = "request", "decision", "claim", "dead end", "next"
STATED = (REQUEST, DECISION, CLAIM, DEAD_END, NEXT)

# An error is superseded when its command fails again without it, and resolved when that passes.
OPEN, SUPERSEDED, RESOLVED = "open", "superseded", "resolved"

# Kinds of arrow.
ASKED, SPAWNED, REVEALED = "asked", "spawned", "revealed"
NAMED, CHECKED, APPLIED = "named", "checked", "applied"

# How a call met a file.
EDITED, OPENED, MATCHED = "edit", "read", "found"
BLAMED, USED, LISTED = "in error", "used", "listed"
RECENT_SIGHTINGS = 1500  # of a session, that the working set draws on

SCHEMA = (
    # `receipt` revealed the node, or was the last call before it was stated (0 if none was).
    # `request` is a row of `requests`. `command` and `state` are an error's.
    """CREATE TABLE knowledge (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, kind TEXT NOT NULL,
        path TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL, agent TEXT NOT NULL,
        time REAL NOT NULL, receipt INTEGER NOT NULL, last_receipt INTEGER NOT NULL,
        uses INTEGER NOT NULL DEFAULT 1, file_hash TEXT, request INTEGER,
        command TEXT, state TEXT, pending INTEGER NOT NULL DEFAULT 0)""",
    "CREATE UNIQUE INDEX knowledge_identity ON knowledge (session, kind, path, name)",
    "CREATE INDEX knowledge_by_kind ON knowledge (session, kind, last_receipt)",
    "CREATE INDEX knowledge_by_place ON knowledge (session, receipt)",
    "CREATE INDEX knowledge_pending ON knowledge (session) WHERE pending",
    "CREATE INDEX knowledge_unresolved ON knowledge (session, last_receipt)"
    " WHERE state != 'resolved'",
    """CREATE TABLE terms (
        session TEXT NOT NULL, term TEXT NOT NULL, node INTEGER NOT NULL,
        PRIMARY KEY (session, term, node)) WITHOUT ROWID""",
    # An end of an arrow is a receipt's id, or minus the id of a row of `knowledge`.
    """CREATE TABLE arrows (
        child INTEGER NOT NULL, parent INTEGER NOT NULL, kind TEXT NOT NULL,
        inferred INTEGER NOT NULL, shared TEXT NOT NULL DEFAULT '',
        PRIMARY KEY (child, parent)) WITHOUT ROWID""",
    "CREATE INDEX arrows_by_parent ON arrows (parent)",
    # The identifiers in each call's input. A `pending` row, here or above, awaits its arrows.
    """CREATE TABLE motives (
        receipt INTEGER PRIMARY KEY, session TEXT NOT NULL, names TEXT NOT NULL,
        pending INTEGER NOT NULL DEFAULT 1)""",
    "CREATE INDEX motives_pending ON motives (session) WHERE pending",
    # The last request and call that each agent's transcript has shown.
    """CREATE TABLE threads (
        session TEXT NOT NULL, agent_id TEXT NOT NULL, request INTEGER,
        receipt INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (session, agent_id)) WITHOUT ROWID""",
    # The names that a call met in a file, most frequent first, parted by spaces.
    """CREATE TABLE sightings (
        session TEXT NOT NULL, receipt INTEGER NOT NULL, path TEXT NOT NULL, how TEXT NOT NULL,
        defined TEXT NOT NULL, names TEXT NOT NULL, file_hash TEXT)""",
    "CREATE INDEX sightings_by_session ON sightings (session, receipt)",
    # The known names and paths that the latest compaction's summary holds, one to a line.
    """CREATE TABLE summaries (
        session TEXT PRIMARY KEY, time REAL NOT NULL, names TEXT NOT NULL)""",
    """CREATE TABLE todos (
        session TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL, status TEXT NOT NULL,
        UNIQUE (session, key))""",
    """CREATE TABLE snapshots (
        session TEXT NOT NULL, compaction INTEGER NOT NULL, time REAL NOT NULL,
        receipt INTEGER NOT NULL, path TEXT NOT NULL, hash TEXT NOT NULL,
        PRIMARY KEY (session, compaction)) WITHOUT ROWID""",
    """CREATE TABLE injections (
        id INTEGER PRIMARY KEY, session TEXT NOT NULL, time REAL NOT NULL, event TEXT NOT NULL,
        compaction INTEGER, receipt INTEGER NOT NULL, budget INTEGER NOT NULL,
        holdout INTEGER NOT NULL, settings_version TEXT NOT NULL, settings_sha TEXT NOT NULL,
        files TEXT NOT NULL, text TEXT NOT NULL)""",
    "CREATE INDEX injections_by_session ON injections (session)",
    """CREATE TABLE lookups (
        session TEXT NOT NULL, time REAL NOT NULL, words TEXT NOT NULL, hits INTEGER NOT NULL)""",
    "CREATE INDEX lookups_by_session ON lookups (session)",
)

_BY_SESSION = (
    *("knowledge", "terms", "threads", "sightings", "summaries"),
    *("todos", "snapshots", "injections", "lookups"),
)


def forget_session(db: Connection, session: str) -> list[str]:
    """Delete a session's rows, before its receipts. Returns its snapshot files, from the root."""
    given = {"session": session}
    files = db.execute("SELECT path FROM snapshots WHERE session = :session", given).fetchall()
    receipts = "SELECT id FROM receipts WHERE session = :session"
    nodes = "SELECT -id FROM knowledge WHERE session = :session"
    db.execute(f"DELETE FROM arrows WHERE child IN ({receipts} UNION ALL {nodes})", given)
    db.execute(f"DELETE FROM motives WHERE receipt IN ({receipts})", given)
    for table in _BY_SESSION:
        db.execute(f"DELETE FROM {table} WHERE session = :session", given)
    return [path for (path,) in files]
