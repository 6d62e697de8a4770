"""Scripted logs in Codex's layouts: with an item for each command and edit, or without."""

import itertools
import json
import time
from datetime import datetime, timezone
from pathlib import Path

_serial = itertools.count(1)


def new_id(moment):
    """Like Codex's, it begins with the time."""
    digits = f"{int(moment * 1000):012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{next(_serial):012x}"


class CodexLog:
    def __init__(self, cwd, items=True, start=None, **meta):
        self.cwd, self.items = str(cwd), items
        self.time = start or time.time() - 600
        self.session = new_id(self.time)
        began = datetime.fromtimestamp(self.time, timezone.utc)
        name = f"{began:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.session}.jsonl"
        self.path = Path.home() / ".codex/sessions" / name
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.total, self.turn = 0, ""
        layout = {"history_mode": "paginated"} if items else {}
        own = {"id": self.session, "cwd": self.cwd, "cli_version": "0.177.3", "source": "cli"}
        self.write("session_meta", **own | layout | meta)

    def write(self, kind, /, pause=0.1, **payload):
        self.time += pause
        stamp = datetime.fromtimestamp(self.time, timezone.utc).isoformat(timespec="milliseconds")
        row = {"timestamp": stamp.replace("+00:00", "Z"), "type": kind, "payload": payload}
        with self.path.open("a") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")

    def event(self, kind, /, **fields):
        self.write("event_msg", type=kind, **fields)

    def item(self, kind, /, **fields):
        self.event("item_completed", turn_id=self.turn, item={"type": kind, **fields})

    def message(self, role, text):
        self.write("response_item", type="message", role=role, content=[{"text": text}])

    def begin_turn(self, mode="default"):
        self.turn = new_id(self.time + 1)
        facts = {"model_context_window": 258_400, "collaboration_mode_kind": mode}
        self.event("task_started", turn_id=self.turn, **facts)
        self.write("turn_context", cwd=self.cwd, model="gpt-5")

    def prompt(self, text, mode="default"):
        self.begin_turn(mode)
        self.message("user", "<environment_context>scripted</environment_context>")
        self.message("user", text)
        if self.items:
            self.item("UserMessage", content=[{"type": "text", "text": text}])
        else:
            self.event("user_message", message=text)

    def say(self, text):
        if self.items:
            self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        else:
            self.event("agent_message", message=text)
        self.message("assistant", text)

    def finish(self, text="Done.", tokens=12_000):
        self.say(text)
        self.usage(tokens)
        self.event("task_complete", last_agent_message=text)

    def usage(self, tokens=12_000, limits=None):
        last = {"input_tokens": tokens, "cached_input_tokens": tokens // 2, "output_tokens": 50}
        self.total += tokens
        if self.items:
            self.write("token_usage_record", model="gpt-5", usage=last)
        info = {"last_token_usage": last, "total_token_usage": {"input_tokens": self.total}}
        for _ in range(2):  # as Codex repeats it
            self.event("token_count", info=info, rate_limits=limits)

    def call(self, tool, given, tokens=12_000):
        call = {"call_id": f"call_{next(_serial):024}", "name": tool}
        if isinstance(given, str):
            self.write("response_item", type="custom_tool_call", input=given, **call)
        else:
            self.write("response_item", type="function_call", arguments=json.dumps(given), **call)
        self.usage(tokens)
        return call["call_id"]

    def result(self, call_id, output):
        self.write("response_item", type="function_call_output", call_id=call_id, output=output)

    def tool(self, tool, given, output):
        self.result(call_id := self.call(tool, given), output)
        return call_id

    def command(self, command, output="", status=0, tokens=12_000):
        call_id = self.call("exec_command", {"cmd": command}, tokens)
        if self.items:
            self.ran(call_id, command, output, status)
        self.result(call_id, shown(f"exited with code {status}", output))
        return call_id

    def ran(self, call_id, command, output, status):
        facts = {"aggregated_output": output, "exit_code": status, "cwd": f"file://{self.cwd}"}
        self.item("CommandExecution", id=call_id, command=["/bin/bash", "-lc", command], **facts)

    def edit(self, file, old, new):
        diff = f"@@\n-{old}\n+{new}\n"
        call_id = self.call("apply_patch", f"*** Begin Patch\n*** Update File: {file}\n{diff}")
        if self.items:
            changes = {f"{self.cwd}/{file}": {"type": "update", "unified_diff": diff}}
            self.item("FileChange", id=call_id, changes=changes, status="completed")
        self.result(call_id, f"Exit code: 0\nWall time: 0.1 seconds\nOutput:\nSuccess.\nM {file}\n")

    def compact(self, summary):
        self.message("assistant", summary)
        self.usage(999)
        self.write("compacted", message=summary)

    def spawn(self, role=None, start=None):
        spawn = {"parent_thread_id": self.session, "agent_role": role}
        source = {"subagent": {"thread_spawn": spawn}}
        return CodexLog(self.cwd, self.items, start or self.time, source=source)


def shown(state, output):
    """A command's result as the model sees it."""
    return f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess {state}\nOutput:\n{output}"
