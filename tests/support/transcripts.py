"""Scripted transcripts, laid out as Claude Code writes them. Each line is on disk at once."""

import json
import time
import uuid
from datetime import datetime, timezone
from pathlib import Path

from plateau_bridge.hosts.claude_code.transcript_files import folder_name, projects_dir


class Transcript:
    """`start` is the time of the first line; without it, each line is stamped as it is written."""

    def __init__(self, cwd, session=None, *, start=None, model="claude-test", path=None):
        self.cwd = Path(cwd)
        self.session = session or str(uuid.uuid4())
        self.model = model
        folder = folder_name(cwd)
        folder = folder if len(folder) <= 200 else f"{folder[:200]}-a1b2c3"
        self.path = Path(path or Path(projects_dir(), folder, f"{self.session}.jsonl"))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.tokens = 10_000
        self.agent_id = ""
        self._clock = [start]  # shared with its subagents

    def line(self, kind, **fields):
        row = {
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "timestamp": self._now(),
            "sessionId": self.session,
            "cwd": str(self.cwd),
            "isSidechain": bool(self.agent_id),
            **({"agentId": self.agent_id} if self.agent_id else {}),
            **fields,
        }
        with self.path.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def prompt(self, text, **fields):
        self.line("user", message={"role": "user", "content": text}, **fields)

    def reply(self, *blocks, tokens=None):
        """One reply of the model, a line for each block. Its context is 1,000 more unless given."""
        self.tokens = tokens or self.tokens + 1000
        usage = {
            "input_tokens": 10,
            "cache_read_input_tokens": self.tokens - 10,
            "output_tokens": 50,
        }
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": self.model, "usage": usage}
        for block in blocks:
            self.line("assistant", message={**message, "role": "assistant", "content": [block]})

    def say(self, text, tokens=None):
        self.reply({"type": "text", "text": text}, tokens=tokens)

    def begin(self, tool, tool_input, *, reason="", call_id=None, tokens=None):
        """A call with no result yet. Returns its id."""
        call_id = call_id or f"toolu_{uuid.uuid4().hex}"
        said = [{"type": "text", "text": reason}] if reason else []
        use = {"type": "tool_use", "id": call_id, "name": tool, "input": tool_input}
        self.reply(*said, use, tokens=tokens)
        return call_id

    def result(self, call_id, output="", *, failed=False, response=None):
        block = {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": output,
            "is_error": failed,
        }
        structured = {} if response is None else {"toolUseResult": response}
        self.line("user", message={"role": "user", "content": [block]}, **structured)

    def call(self, tool, tool_input, output="", *, failed=False, response=None, **options):
        call_id = self.begin(tool, tool_input, **options)
        self.result(call_id, output, failed=failed, response=response)
        return call_id

    def bash(self, command, output="", *, failed=False, **options):
        shown = f"Exit code 1\n{output}" if failed else output
        response = f"Error: {shown}" if failed else {"stdout": output, "stderr": ""}
        return self.call(
            "Bash", {"command": command}, shown, failed=failed, response=response, **options
        )

    def read(self, name, content=None, **options):
        path = self.cwd / name
        if content is None:
            content = path.read_text() if path.is_file() else ""
        shown = "\n".join(f"{n}\t{line}" for n, line in enumerate(content.split("\n"), 1))
        response = {"type": "text", "file": {"filePath": str(path), "content": content}}
        return self.call("Read", {"file_path": str(path)}, shown, response=response, **options)

    def edit(self, name, new="new", old="old", **options):
        tool_input = {"file_path": str(self.cwd / name), "old_string": old, "new_string": new}
        return self.call("Edit", tool_input, "The file has been updated.", **options)

    def compact(self, summary="Work so far.", *, trigger="auto"):
        facts = {"trigger": trigger, "preTokens": self.tokens}
        self.line("system", subtype="compact_boundary", compactMetadata=facts)
        self.prompt(summary, isCompactSummary=True)
        self.tokens = 10_000

    def subagent(self, agent_type="Explore", description="Look around", **options):
        """Launch one in the background, and return its own transcript."""
        agent_id = "a" + uuid.uuid4().hex[:16]
        tool_input = {
            "description": description,
            "prompt": description,
            "subagent_type": agent_type,
        }
        response = {"status": "async_launched", "agentId": agent_id}
        call_id = self.call("Agent", tool_input, "Launched.", response=response, **options)
        path = self.path.with_suffix("") / "subagents" / f"agent-{agent_id}.jsonl"
        child = Transcript(self.cwd, self.session, model=self.model, path=path)
        child.agent_id, child._clock = agent_id, self._clock
        about = {"agentType": agent_type, "description": description, "toolUseId": call_id}
        path.with_suffix(".meta.json").write_text(json.dumps(about))
        child.prompt(description)
        return child

    def _now(self):
        if self._clock[0] is not None:
            self._clock[0] += 1
        return datetime.fromtimestamp(self._clock[0] or time.time(), timezone.utc).isoformat()
