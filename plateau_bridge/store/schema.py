"""The store's tables. docs/receipts.md describes them."""

from __future__ import annotations

from plateau_bridge.store import memory_tables as memory_tables

_RECORD = (
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        folder TEXT NOT NULL,             -- where it started
        started REAL NOT NULL,
        updated REAL NOT NULL,            -- its last event
        recorded REAL NOT NULL,           -- when we last added to it
        receipts INTEGER NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        settings_version TEXT NOT NULL,
        settings_role TEXT NOT NULL,
        window INTEGER,                   -- as the host stated it
        window_model TEXT,
        limited REAL,                     -- when it last met a usage limit
        plan TEXT,                        -- last accepted in plan mode
        planned REAL
    )""",
    "CREATE INDEX sessions_by_time ON sessions (updated)",
    """CREATE TABLE requests (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session TEXT NOT NULL,
        time REAL NOT NULL,
        prompt_id TEXT NOT NULL,
        line_id TEXT NOT NULL,            -- empty until the transcript shows it
        text TEXT NOT NULL
    )""",
    "CREATE INDEX requests_by_time ON requests (session, time)",
    "CREATE INDEX requests_by_line ON requests (session, line_id)",
    """CREATE TABLE receipts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session TEXT NOT NULL,
        call_id TEXT NOT NULL UNIQUE,
        time REAL NOT NULL,
        source TEXT NOT NULL,
        agent TEXT NOT NULL,
        agent_id TEXT NOT NULL,
        tool TEXT NOT NULL,
        kind TEXT NOT NULL,
        target TEXT NOT NULL,
        outcome TEXT NOT NULL,
        detail TEXT NOT NULL,
        reason TEXT NOT NULL,
        file TEXT,
        hash TEXT,
        request INTEGER,
        step TEXT NOT NULL                -- empty until the transcript shows it
    )""",
    "CREATE INDEX receipts_by_session ON receipts (session, id)",
    "CREATE INDEX receipts_failed ON receipts (session, id) WHERE outcome = 'fail'",
    "CREATE INDEX receipts_delegated ON receipts (session, agent_id) WHERE agent_id != ''",
    """CREATE TABLE steps (
        session TEXT NOT NULL,
        agent_id TEXT NOT NULL,
        position INTEGER NOT NULL,        -- from 0, for each agent
        step TEXT NOT NULL,
        time REAL NOT NULL,
        request INTEGER,
        model TEXT NOT NULL,
        context INTEGER NOT NULL,
        cache_write INTEGER NOT NULL,
        cache_read INTEGER NOT NULL,
        output INTEGER NOT NULL,
        receipt INTEGER,                  -- its call that moved the most text
        receipt_chars INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (session, agent_id, position)
    ) WITHOUT ROWID""",
    "CREATE UNIQUE INDEX steps_by_name ON steps (step, session)",
    """CREATE TABLE compactions (
        session TEXT NOT NULL,
        key TEXT NOT NULL,
        source TEXT NOT NULL,
        time REAL NOT NULL,
        trigger TEXT NOT NULL,
        tokens INTEGER NOT NULL,
        model TEXT NOT NULL,
        position INTEGER NOT NULL,        -- of the main agent's first step after it
        PRIMARY KEY (session, key)
    )""",
    "CREATE INDEX compactions_by_model ON compactions (model, time) WHERE trigger = 'auto'",
    """CREATE TABLE subagents (
        session TEXT NOT NULL,
        agent_id TEXT NOT NULL,
        agent TEXT NOT NULL,
        call_id TEXT NOT NULL,            -- the call that spawned it
        PRIMARY KEY (session, agent_id)
    )""",
    "CREATE TABLE bookmarks (source TEXT PRIMARY KEY, session TEXT NOT NULL, place TEXT NOT NULL)",
    "CREATE INDEX bookmarks_by_session ON bookmarks (session)",
    "CREATE TABLE pruned (session TEXT PRIMARY KEY, until REAL NOT NULL)",
)

# The text index: see `trigrams`.
BLOCK_ROWS = 32
PAGE_BLOCKS = 63  # a bit for each, in one of SQLite's integers
PAGE_ROWS = BLOCK_ROWS * PAGE_BLOCKS


def _on_change(table: str, *columns: str) -> str:
    differs = " OR ".join(f"new.{column} != old.{column}" for column in columns)
    return f"""CREATE TRIGGER {table}_changed AFTER UPDATE OF {", ".join(columns)} ON {table}
        WHEN {differs} BEGIN UPDATE trigram_pages
        SET changed = changed | (1 << (new.id % {PAGE_ROWS} / {BLOCK_ROWS}))
        WHERE source = '{table}' AND page = new.id / {PAGE_ROWS}; END"""


_TRIGRAMS = (
    # `changed` and `blocks` have a bit for each block. One that has changed is never ruled out.
    """CREATE TABLE trigram_pages (
        id INTEGER PRIMARY KEY, source TEXT NOT NULL, page INTEGER NOT NULL,
        changed INTEGER NOT NULL DEFAULT 0, UNIQUE (source, page))""",
    """CREATE TABLE trigrams (
        page_id INTEGER NOT NULL, trigram TEXT NOT NULL, blocks INTEGER NOT NULL,
        PRIMARY KEY (page_id, trigram)) WITHOUT ROWID""",
    _on_change("receipts", "reason", "agent"),
    _on_change("knowledge", "text"),
)

# Only columns with defaults and new tables, so that it is instant on a store of any size. What
# they hold is read again from the transcripts, whose bookmarks are `outdated`.
_TURNS = (
    "ALTER TABLE sessions ADD COLUMN host TEXT NOT NULL DEFAULT 'claude'",
    "ALTER TABLE requests ADD COLUMN follows TEXT",  # the transcript's line before it
    "ALTER TABLE requests ADD COLUMN rewound INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE requests ADD COLUMN reply TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE requests ADD COLUMN replied REAL NOT NULL DEFAULT 0",
    "ALTER TABLE requests ADD COLUMN answers TEXT",  # JSON: to the agent's questions in that turn
    "ALTER TABLE requests ADD COLUMN todos_before TEXT",  # JSON: the list that the turn changed
    "CREATE INDEX requests_by_branch ON requests (session, follows)",
    # Whether its checks, commits and edits were taken from its whole input and output.
    "ALTER TABLE receipts ADD COLUMN examined INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE receipts ADD COLUMN other_files TEXT NOT NULL DEFAULT ''",  # one to a line
    "ALTER TABLE steps ADD COLUMN cache_write_hour INTEGER NOT NULL DEFAULT 0",  # a dearer part
    "ALTER TABLE steps ADD COLUMN cost REAL",  # in dollars, where the host recorded it
    "ALTER TABLE sessions ADD COLUMN compacts_at INTEGER NOT NULL DEFAULT 0",  # if the host said
    "ALTER TABLE bookmarks ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0",
    "UPDATE bookmarks SET outdated = 1 WHERE session != ''",
    "CREATE INDEX receipts_edits ON receipts (session, file, id) WHERE kind = 'edit'",
    "CREATE INDEX knowledge_open ON knowledge (session, last_receipt) WHERE state = 'open'",
    "DROP TRIGGER receipts_changed",
    _on_change("receipts", "reason", "agent", "kind", "target", "detail"),
    """CREATE TABLE checks (
        session TEXT NOT NULL, receipt INTEGER NOT NULL, position INTEGER NOT NULL,
        kind TEXT NOT NULL, command TEXT NOT NULL, folder TEXT NOT NULL, outcome TEXT NOT NULL,
        PRIMARY KEY (session, receipt, position)) WITHOUT ROWID""",
    """CREATE TABLE commits (
        session TEXT NOT NULL, receipt INTEGER NOT NULL, position INTEGER NOT NULL,
        hash TEXT NOT NULL, subject TEXT NOT NULL,
        PRIMARY KEY (session, receipt, position)) WITHOUT ROWID""",
    """CREATE TABLE refused_stops (
        session TEXT NOT NULL, key TEXT NOT NULL, time REAL NOT NULL, reason TEXT NOT NULL,
        PRIMARY KEY (session, key)) WITHOUT ROWID""",
    """CREATE TABLE titles (
        session TEXT NOT NULL, is_chosen INTEGER NOT NULL, text TEXT NOT NULL,
        PRIMARY KEY (session, is_chosen)) WITHOUT ROWID""",
)

# Entry n takes a store from version n to n + 1. A released entry never changes, and
# `connection.VERSION` is their number: hooks check it without loading this module.
MIGRATIONS = ((*_RECORD, *memory_tables.SCHEMA, *_TRIGRAMS), _TURNS)
