"""Plays the host: sends events to the installed `plateau-hook` as Claude Code would."""

import json
from dataclasses import dataclass, field

from tests.support.project import Project


@dataclass(frozen=True)
class Answer:
    stdout: str

    @property
    def output(self):
        return json.loads(self.stdout) if self.stdout.startswith("{") else {}

    @property
    def context(self):
        return self.output.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def message(self):
        return self.output.get("systemMessage", "")

    @property
    def refusal(self):
        """Why the Stop was blocked or the call denied; empty if it was not."""
        denial = self.output.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")
        return self.output["reason"] if self.output.get("decision") == "block" else denial


@dataclass
class Agent:
    project: Project
    session: str = "s1"
    env: dict = field(default_factory=dict)
    command: tuple = ("plateau-hook",)

    def payload(self, event, **fields):
        usual = {"session_id": self.session, "cwd": str(self.project.root)}
        return json.dumps({**usual, "hook_event_name": event, **fields})

    def send(self, event, **fields):
        env = {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": str(self.project.root), **self.env}
        done = self.project.run(*self.command, stdin=self.payload(event, **fields), env=env)
        assert (done.returncode, done.stderr) == (0, "")
        return Answer(done.stdout)

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text="go on"):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self, **fields):
        return self.send("Stop", **{"stop_hook_active": False, **fields})

    def stop_again(self):
        return self.stop(stop_hook_active=True)

    def end(self, reason="other"):
        return self.send("SessionEnd", reason=reason)

    def bash(self, command):
        """Ask the guard about a command. Nothing is run."""
        return self.send("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def edit(self, path):
        """Ask the guard about an edit. Nothing is written."""
        target = {"file_path": str(self.project.root / path)}
        return self.send("PreToolUse", tool_name="Write", tool_input=target)
