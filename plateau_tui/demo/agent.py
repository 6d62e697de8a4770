"""The scripted agent. Its words are fixed; its tools, hooks and transcript are real."""

from __future__ import annotations

import json
import os
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plateau_bridge.hosts.claude_code.transcript_files import folder_name, projects_dir
from plateau_core.files import read_text, write_atomic
from plateau_core.processes import Finished, run_process
from plateau_tui.demo.audience import Audience
from plateau_tui.demo.transcript import MODEL, Transcript, new_id

WINDOW = 200_000
_HOOK = (sys.executable, "-c", "from plateau_bridge.hooks.main import main; main()")


class _Failed(Exception):
    """A tool's error, as the model would read it."""


class ScriptedAgent:
    """It sends each event to `plateau-hook` in the order that Claude Code does."""

    def __init__(
        self, root: Path, audience: Audience, parent: ScriptedAgent | None = None, kind: str = ""
    ):
        self.root, self._audience = root, audience
        self.session: str = parent.session if parent else str(uuid.uuid4())
        folder = Path(projects_dir(), folder_name(root))
        self._main_transcript = folder / f"{self.session}.jsonl"
        self._identity = {"agent_id": uuid.uuid4().hex[:17], "agent_type": kind} if parent else {}
        agent_id = self._identity.get("agent_id", "")
        own = folder / self.session / "subagents" / f"agent-{agent_id}.jsonl"
        path = own if parent else self._main_transcript
        self._transcript = Transcript(path, root, self.session, agent_id)
        self._was_refused = False

    def start(self, source: str = "startup") -> str:
        """What the hooks give the model as the session starts."""
        return _context_in(self._hook("SessionStart", source=source))

    def end(self, reason: str) -> None:
        self._hook("SessionEnd", reason=reason)

    def is_asked(self, prompt: str) -> str:
        """What the hooks give the model with the prompt."""
        self._was_refused = False
        reply = self._hook("UserPromptSubmit", prompt=prompt)
        self._transcript.user(prompt)
        return _context_in(reply)

    def stop(self, words: str) -> bool:
        """Try to end the turn. False if the gatekeeper sends the agent back to work."""
        self._audience.beat()
        self._transcript.reply(words)
        reply = self._hook("Stop", last_assistant_message=words, stop_hook_active=self._was_refused)
        self._was_refused = reply.get("decision") == "block"
        if self._was_refused:
            self._transcript.user(f"Stop hook feedback:\n{reply['reason']}", isMeta=True)
        return not self._was_refused

    def compact(self, summary: str) -> str:
        self._audience.beat()
        self._hook("PreCompact", trigger="auto")
        self._transcript.compaction(summary)
        return self.start("compact")

    def read(self, name: str, reason: str) -> None:
        def run() -> tuple[str, object]:
            content = self._content(name)
            return content, {"type": "text", "file": {"filePath": path, "content": content}}

        path = str(self.root / name)
        self._call("Read", {"file_path": path}, reason, run)

    def write(self, name: str, content: str, reason: str) -> None:
        def run() -> tuple[str, object]:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            write_atomic(path, content)
            return f"Wrote {name}", {"type": "create", "filePath": path, "content": content}

        path = str(self.root / name)
        self._call("Write", {"file_path": path, "content": content}, reason, run)

    def edit(self, name: str, old: str, new: str, reason: str) -> None:
        def run() -> tuple[str, object]:
            content = self._content(name)
            if old not in content:
                raise _Failed("String to replace not found in file.")
            write_atomic(path, content.replace(old, new))
            return f"Updated {name}", {"filePath": path, "oldString": old, "newString": new}

        path = str(self.root / name)
        self._call("Edit", {"file_path": path, "old_string": old, "new_string": new}, reason, run)

    def bash(self, command: str, reason: str) -> None:
        def run() -> tuple[str, object]:
            done = self._run(("bash", "-c", command), merge_stderr=True)
            if done.exit_code:
                raise _Failed(f"Exit code {done.exit_code}\n{done.stdout}")
            return done.stdout, {"stdout": done.stdout, "stderr": "", "interrupted": False}

        self._call("Bash", {"command": command}, reason, run)

    @contextmanager
    def subagent(self, kind: str, task: str, reason: str, report: str) -> Iterator[ScriptedAgent]:
        call = self._announce("Agent", {"subagent_type": kind, "description": task}, reason)
        child = ScriptedAgent(self.root, self._audience, self, kind)
        path = child._transcript.path
        about = {"agentType": kind, "description": task, "toolUseId": call["tool_use_id"]}
        write_atomic(path.with_suffix(".meta.json"), json.dumps(about))
        child._transcript.user(task)
        yield child
        child._transcript.reply(report)
        child._hook("SubagentStop", agent_transcript_path=str(path), last_assistant_message=report)
        response = {"status": "completed", "agentId": child._identity["agent_id"]}
        self._finish(call, report, {**response, "content": [{"type": "text", "text": report}]})

    @contextmanager
    def asking(self, question: str, answer: str) -> Iterator[None]:
        """It waits on the question until the block ends."""
        call = self._announce("AskUserQuestion", {"questions": [{"question": question}]}, "")
        yield
        self._finish(call, answer, answer)

    def _call(
        self, tool: str, given: dict[str, str], reason: str, run: Callable[[], tuple[str, object]]
    ) -> None:
        call = self._announce(tool, given, reason)
        verdict = self._hook("PreToolUse", **call).get("hookSpecificOutput", {})
        if verdict.get("permissionDecision") == "deny":
            denial = f"PreToolUse:{tool} hook error: {verdict['permissionDecisionReason']}"
            self._result(call, denial, denial, failed=True)
            return
        try:
            self._finish(call, *run())
        except _Failed as error:
            self._result(call, str(error), f"Error: {error}", failed=True)
            self._hook("PostToolUseFailure", **call, error=str(error))

    def _announce(self, tool: str, given: dict[str, Any], reason: str) -> dict[str, Any]:
        self._audience.beat()
        call_id = new_id("toolu")
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": given}
        self._transcript.reply(reason, block)
        return {"tool_name": tool, "tool_input": given, "tool_use_id": call_id}

    def _finish(self, call: dict[str, Any], shown: str, response: object) -> None:
        self._hook("PostToolUse", **call, tool_response=response)
        self._result(call, shown, response, failed=False)

    def _result(self, call: dict[str, Any], shown: str, response: object, *, failed: bool) -> None:
        block = {"type": "tool_result", "tool_use_id": call["tool_use_id"], "content": shown}
        self._transcript.user([{**block, "is_error": failed}], toolUseResult=response)

    def _content(self, name: str) -> str:
        content = read_text(self.root / name)
        if content is None:
            raise _Failed("File does not exist.")
        return content

    def _hook(self, event: str, **fields: object) -> dict[str, Any]:
        payload = {
            "hook_event_name": event,
            "session_id": self.session,
            "transcript_path": str(self._main_transcript),
            "cwd": str(self.root),
            "model": MODEL,
            "context_window": {"context_window_size": WINDOW},
            **self._identity,
            **fields,
        }
        output = self._run(_HOOK, stdin=json.dumps(payload)).stdout
        return dict(json.loads(output)) if output.startswith("{") else {}

    def _run(self, argv: tuple[str, ...], stdin: str = "", merge_stderr: bool = False) -> Finished:
        as_an_agent = {
            "CLAUDECODE": "1",
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            "CLAUDE_CODE_SESSION_ID": self.session,
            "CLAUDE_PID": str(os.getpid()),
            "CLAUDE_PROJECT_DIR": str(self.root),
        }
        return run_process(
            argv,
            cwd=self.root,
            env={**os.environ, **as_an_agent},
            stdin=stdin,
            cancel=self._audience.leaving,
            merge_stderr=merge_stderr,
        )


def _context_in(reply: dict[str, Any]) -> str:
    return str(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))
