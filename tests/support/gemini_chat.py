"""A scripted Gemini CLI session: its chat log, and the payloads that its hooks would get."""

import hashlib
import json
import time
import uuid
from datetime import datetime, timezone
from pathlib import Path

SHELL = "run_shell_command"


def shell_result(output, status=0):
    code = f"Exit Code: {status}\n" if status else ""
    return (
        f"<untrusted_context>\nOutput: {output}\n{code}Process Group PGID: 7\n</untrusted_context>"
    )


class Chat:
    def __init__(self, root, parent=None):
        self.root, self.session = Path(root), str(uuid.uuid4())
        self.parent, self.last_time = parent, 0
        folder = Path.home() / ".gemini/tmp" / self.root.name
        self.path = folder / f"chats/session-2026-01-01T00-00-{self.session[:8]}.jsonl"
        if parent:
            self.path = folder / f"chats/{parent.session}/{self.session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        (folder / ".project_root").write_text(str(root))
        digest = hashlib.sha256(str(root).encode()).hexdigest()
        self.header = {"sessionId": self.session, "projectHash": digest, "startTime": self.now()}
        self.write(self.header | {"kind": "subagent" if parent else "main"})
        self.message("user", [{"text": "<session_context>a folder listing</session_context>"}])

    def now(self):
        if self.parent:  # It runs ahead on a quick machine, so there must be only one.
            return self.parent.now()
        self.last_time = max(time.time(), self.last_time + 0.002)
        return datetime.fromtimestamp(self.last_time, timezone.utc).isoformat()

    def write(self, *rows):
        with self.path.open("a") as file:
            file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)

    def record(self, kind, content, **fields):
        head = {"id": str(uuid.uuid4()), "timestamp": self.now()}
        return head | {"type": kind, "content": content, **fields}

    def message(self, kind, content, **fields):
        message = self.record(kind, content, **fields)
        self.write(message, {"$set": {"lastUpdated": message["timestamp"]}})
        return message

    def prompt(self, text, **fields):
        return self.message("user", [{"text": text}], **fields)

    def say(self, text="", context=13_000):
        tokens = {"input": context, "cached": 12_000, "output": 50, "thoughts": 10}
        thoughts = [{"subject": "Private", "description": "thinking"}]
        return self.message(
            "gemini", text, tokens=tokens, thoughts=thoughts, model="gemini-2.5-pro"
        )

    def begin(self, tool, text="", **arguments):
        """A reply with one call that has not run yet."""
        call = {"id": f"{tool}__{uuid.uuid4().hex}", "name": tool, "args": arguments}
        reply = self.say(text) | {"toolCalls": [call | {"status": "scheduled"}]}
        self.write(reply)
        return reply

    def end(self, reply, result, status="success", **fields):
        (call,) = reply["toolCalls"]
        response = {"output" if status == "success" else "error": result}
        parts = [{"functionResponse": {"id": call["id"], "response": response}}]
        ended = call | {"status": status, "timestamp": self.now(), "result": parts, **fields}
        self.write(reply | {"toolCalls": [ended]})
        self.message("user", parts)

    def call(self, tool, result, status="success", text="", **arguments):
        self.end(self.begin(tool, text, **arguments), result, status)

    def shell(self, command, output="", status=0, text=""):
        self.call(SHELL, shell_result(output, status), text=text, command=command)

    def compress(self, summary="what happened", kept=()):
        mark = self.record("user", [{"text": f"<state_snapshot>{summary}</state_snapshot>"}])
        copies = [self.record("user", [{"text": text}]) for text in kept]
        thanks = self.record("gemini", [{"text": "Thanks."}])
        self.write({"$set": {"sessionId": self.session}}, mark, thanks, *copies)
        self.write({"$patch": {"removeIds": []}})

    def payload(self, event, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.path)}
        named = {"cwd": str(self.root), "hook_event_name": event, "timestamp": self.now()}
        return common | named | fields
