"""Reading a project's store, and reporting calls to its hook."""

import sqlite3
from contextlib import closing

from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.sessions.curve import load_curve
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, in_time_order
from plateau_bridge.store.sessions import get_session
from plateau_core.settings.load import load_settings


def stored(root, **only):
    with reading(root) as db:
        return list(in_time_order(db, Filter(**only)))


def imported(root, **only):
    assert catch_up(root).problems == []
    return stored(root, **only)


def session_of(root, session):
    with reading(root) as db:
        return get_session(db, session)


def curve_of_session(root, session):
    catch_up(root)
    with reading(root) as db:
        return load_curve(db, session, load_settings(root))


def report_call(agent, call_id, tool="Bash", tool_input=None, response=None, **fields):
    """Send PostToolUse, or PostToolUseFailure when `error` is given."""
    call = {
        "tool_use_id": call_id,
        "tool_name": tool,
        "tool_input": tool_input or {"command": "ls"},
    }
    if "error" in fields:
        return agent.send("PostToolUseFailure", **call, **fields)
    return agent.send("PostToolUse", **call, tool_response=response or {}, **fields)


def execute(path, script):
    """Run SQL on a database behind the product's back."""
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
