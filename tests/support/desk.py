"""A person's terminal: the real Claude Code in one tmux pane, and the app in another."""

import re
from dataclasses import dataclass

from tests.support.codex import Codex
from tests.support.host import Host, Pane
from tests.support.project import Project
from tests.support.waiting import wait_for


@dataclass(frozen=True)
class Desk:
    project: Project
    claude: Host
    agent: Pane  # a shell, in which Claude Code is started
    app: Pane
    codex: Codex | None = None  # in another worktree

    def shell(self, line):
        """Type a command that must succeed, and return what it printed."""
        self.agent.submit(f'clear; {line}; echo "exit $?"')
        ended = wait_for(
            lambda: re.search(r"(?s)(.*)^exit (\d+)", self.agent.screen, re.MULTILINE),
            lambda: self.agent.screen,
        )
        self.agent.submit("clear")
        wait_for(lambda: "exit" not in self.agent.screen, lambda: self.agent.screen)
        assert ended[2] == "0", ended[0]
        return ended[1]

    def start_claude(self):
        self.agent.submit("claude")
        self.agent.wait_for("❯")

    def quit_claude(self):
        self.agent.submit("/exit")
        wait_for(lambda: self.agent.running == "bash", lambda: self.agent.screen)
        self.agent.submit("clear")

    def ask(self, prompt, *turns):
        """Until the last of `turns`, which is words, is shown and its Stop hook has ended."""
        requests, last = self.agent.ask(prompt, *turns), turns[-1].text
        self.agent.wait_for(last)
        wait_for(
            lambda: "· done" in self.agent.screen.rpartition(last)[2], lambda: self.agent.screen
        )
        return requests

    def press(self, key, *then_shown):
        self.app.press(key)
        self.see(*then_shown)

    def see(self, *texts):
        for text in texts:
            self.app.wait_for(text)

    def see_no(self, text):
        wait_for(lambda: text not in self.app.screen, lambda: self.app.screen)

    def see_state(self, state):
        wait_for(lambda: state in self.app.screen.partition("\n")[0], lambda: self.app.screen)

    def type_the_code(self, *then_shown):
        self.see("to approve")
        self.app.press(re.search(r"Type (\d+) to approve", self.app.screen)[1])
        self.press("Enter", *then_shown)
