"""OpenCode for tests: a database written as it writes one, and the real CLI on a scripted API."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from plateau_bridge.hosts.opencode.places import data_folder, session_path
from tests.support.host import RealAgent
from tests.support.host_api import ScriptedApi, call, event_stream, serial, text_in

_SCHEMA = """PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT,
    title TEXT, version TEXT, time_created INTEGER, time_updated INTEGER);
CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id TEXT,
    time_created INTEGER, time_updated INTEGER, data TEXT);
CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT,
    time_created INTEGER, time_updated INTEGER, data TEXT);
CREATE TABLE IF NOT EXISTS credential (secret TEXT);"""


def _milliseconds():
    """The present, but never the same twice."""
    last = 0
    while True:
        yield (last := max(last + 1, int(time.time() * 1000)))


_ticks = _milliseconds()


def _named(prefix):
    return f"{prefix}_{next(serial):012x}AbCdEfGhIjKlMn"


def tool_part(tool, output="", status="completed", metadata=None, call_id="", **arguments):
    state = {"status": status, "input": arguments, "metadata": metadata or {}}
    state["error" if status == "error" else "output"] = output
    return {"type": "tool", "tool": tool, "callID": call_id or _named("call"), "state": state}


def bash_part(command, output="", exit=0, **fields):
    return tool_part("bash", output, metadata={"exit": exit}, command=command, **fields)


def text_part(text, **fields):
    return {"type": "text", "text": text, **fields}


class StoredSession:
    """A scripted session in the database."""

    def __init__(self, folder, title="New session - 2026-01-02T03:04:05.678Z", parent=None):
        self.database = Path(data_folder(), "opencode.db")
        self.database.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.database)) as db:
            db.executescript(_SCHEMA)
        self.id, self.folder, now = _named("ses"), str(folder), next(_ticks)
        self.path = session_path(str(self.database), self.id)
        self.agent = "explore" if parent else "build"
        row = (self.id, parent and parent.id, self.folder, title, "1.19.5", now, now)
        self.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            return db.execute(statement, values).fetchall()

    def message(self, data, *parts, created=None):
        name, now = _named("msg"), next(_ticks)
        row = (name, self.id, created or now, now, json.dumps(data))
        self.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", *row)
        for part in parts:
            self.part(name, part)
        return name

    def part(self, message, data, name=None):
        name, now = name or _named("prt"), next(_ticks)
        row = (name, message, self.id, now, now, json.dumps(data))
        self.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)", *row)
        return name

    def prompt(self, text, **fields):
        return self.message({"role": "user"}, text_part(text, **fields))

    def reply(self, *parts, context=12_000, is_over=True, **fields):
        tokens = {"input": 1000, "output": 40, "reasoning": 10}
        tokens["cache"] = {"read": context - 1000, "write": 0}
        data = {"role": "assistant", "agent": self.agent, "modelID": "demo", "cost": 0.25}
        name = self.message(data | {"tokens": tokens} | fields, *parts)
        if is_over:
            self.complete(name)
        return name

    def complete(self, message):
        self.part(message, {"type": "step-finish"})
        ended = "data = json_set(data, '$.time.completed', ?1), time_updated = ?1"
        self.execute(f"UPDATE message SET {ended} WHERE id = ?2", next(_ticks), message)

    def fork(self):
        copy = StoredSession(self.folder, "Cart (fork #1)")
        own = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2"
        for name, created, data in self.execute(own, self.id):
            parts = self.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", name)
            copy.message(json.loads(data), *(json.loads(p) for (p,) in parts), created=created)
        return copy


def shell(command, text=""):
    return call("bash", text, command=command, description="Run it")


class ChatCompletionsApi(ScriptedApi):
    def serves(self, path):
        return path == "/v1/chat/completions"

    def opening(self, body):
        return text_in([each for each in body["messages"] if each["role"] == "user"][:1])

    def errand(self, request):
        if request.body.get("tools"):
            return "main"
        return "side" if "title generator" in text_in(request.body["messages"][0]) else "summary"

    def render(self, turn, request):
        calls = [
            {
                "index": index,
                "id": f"call_{index}",  # as some providers do: the same in every reply
                "type": "function",
                "function": {"name": tool, "arguments": json.dumps(arguments)},
            }
            for index, (tool, arguments) in enumerate(turn.calls)
        ]
        deltas = [{"content": turn.text}] * bool(turn.text) + [{"tool_calls": [c]} for c in calls]
        ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": turn.tokens, "completion_tokens": 40}
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        return event_stream([*chunks, {"choices": [ending], "usage": usage}, "[DONE]"])


class OpenCode(RealAgent):
    def __init__(self, project):
        super().__init__(project, "opencode", ChatCompletionsApi)
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
        self.env["TMPDIR"] += "/tmp"  # it makes a folder there that has its program's name
        Path(self.env["TMPDIR"]).mkdir()
        self.env["npm_config_offline"] = "true"  # it would install a package beside each plugin
        model = {"limit": {"context": 200_000, "output": 8_000}, "cost": {"input": 3, "output": 15}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.api.url}/v1", "apiKey": "scripted"},
            "models": {"demo": model},
        }
        settings = {"model": "scripted/demo", "enabled_providers": ["scripted"]}
        settings |= {"provider": {"scripted": provider}, "share": "disabled", "snapshot": False}
        file = Path(self.env["HOME"], ".config", "opencode", "opencode.json")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings))
