"""What the conformance suite needs to know of OpenCode."""

import json
import sqlite3
from contextlib import closing

from tests.support.opencode import StoredSession, bash_part, tool_part

CAPTURES = [
    f"host-captures/opencode/{name}" for name in ("01-fix-test", "02-subagents", "07-worker")
]
OWN_WORDS = (
    r"tool\.execute\.|session\.idle|chat\.message|oldString|patchText|todowrite|callID"
    r"|\.opencode\b|opencode\.db|OPENCODE_|OpenCode"
)


def refusal_in(stdout):
    return json.loads(stdout).get("refusal", "")


def context_in(stdout):
    return json.loads(stdout).get("context", "")


def write_session(root):
    session = StoredSession(root)
    session.prompt("fix the cart")
    session.reply(bash_part("pytest -q", "1 failed", exit=1))
    session.reply(tool_part("edit", filePath="cart.py", oldString="old", newString="new"))
    return session.path, lambda: session.reply(bash_part("pytest -q", "1 passed"))


def unpacked(capture, folder):
    """A capture has its database as SQL, and the hooks' arguments as OpenCode gave them."""
    with closing(sqlite3.connect(folder / "opencode.db")) as db:
        db.executescript(next(capture.rglob("opencode.db.sql")).read_text())
        replies = "part JOIN message ON message.id = message_id"
        query = f"SELECT json_extract(part.data, '$.callID'), message.time_created FROM {replies}"
        times = dict(db.execute(query))
    lines = (capture / "hooks.jsonl").read_text().splitlines()
    sent = (_as_sent(json.loads(line), times) for line in lines)
    (folder / "hooks.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in sent if each))
    return folder


def _as_sent(hook, times):
    properties, output = hook.get("properties", {}), hook.get("output", {})
    given = hook.get("input") or properties.get("part") or properties
    state = given.get("state", {})
    return given.get("sessionID") and {
        "session_id": given["sessionID"],
        "cwd": "/home/dev/demo-app",
        "hook_event_name": "tool.failed" if state else hook["hook_event_name"],
        "tool_name": given.get("tool"),
        "call_id": given.get("callID"),
        "replied_at": times.get(given.get("callID")),
        "tool_input": state.get("input") or given.get("args") or output.get("args"),
        **properties,
        **output,
        **state,
    }
