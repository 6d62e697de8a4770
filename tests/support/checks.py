"""Standing checks, and a scripted session that really makes its edits between its hooks."""

import itertools
import subprocess

from plateau_core.checks.approval import add_check, request_check
from tests.support.hooks import Agent
from tests.support.plans import PERSON

_CALLS = itertools.count()


def standing(project, *commands):
    for command in commands:
        add_check(project.root, request_check(project.root, command)[0], PERSON)


class Editor(Agent):
    def call(self, tool, tool_input, act):
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"t{next(_CALLS)}"}
        assert not self.send("PreToolUse", **call).refusal
        act()
        self.send("PostToolUse", tool_response={}, **call)

    def write(self, name, text):
        target = {"file_path": str(self.project.root / name), "content": text}
        self.call("Write", target, lambda: self.project.write(name, text))

    def replace(self, name, old, new):
        text = self.project.read(name)
        assert old in text
        self.write(name, text.replace(old, new))

    def shell(self, command, meanwhile=lambda: None):
        def run():
            subprocess.run(command, shell=True, cwd=self.project.root, capture_output=True)
            meanwhile()

        self.call("Bash", {"command": command}, run)


def prompted(project, session="s1"):
    editor = Editor(project, session)
    editor.prompt()
    return editor
