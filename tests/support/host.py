"""A real agent, in an empty environment, talking to a scripted API on loopback."""

import copy
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from scripts.install_hosts import installed_binary
from tests.support.host_api import MessagesApi
from tests.support.waiting import PATIENCE_SECONDS, wait_for

_KEY = "scripted-" + "0" * 24
_FROM_THE_TEST = ("PATH", "HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "LANG", "TERM")
_ALLOWED_TOOLS = ("--allowedTools", "Bash,Read,Edit,Write,Agent", "--permission-mode", "default")


@dataclass(frozen=True)
class Run:
    result: dict  # what `--output-format json` printed
    requests: list  # the main agent's, in order

    @property
    def session(self):
        return self.result["session_id"]


class RealAgent:
    """A subclass names its program and its API, and adds to `env` what aims one at the other."""

    def __init__(self, project, name, api):
        binary = installed_binary(name)
        assert binary, f"{name} is not installed: run `make test-host`"
        self.project, self.name, self.api = project, name, api()
        self._panes = []
        # Short, because tmux's socket goes in it.
        self._folder = Path(tempfile.mkdtemp(prefix="host-"))
        self.binary = self._folder / name
        self.binary.symlink_to(binary)
        self.env = {each: os.environ[each] for each in _FROM_THE_TEST} | {
            "PATH": f"{self._folder}{os.pathsep}{os.environ['PATH']}",
            "TMPDIR": str(self._folder),
            "SHELL": shutil.which("bash"),
        }

    def init(self, *flags):
        named = ("--host", self.name) if self.name != "claude" else ()
        done = self.project.plateau("init", *named, *flags)
        assert done.returncode == 0, done.stderr

    def sent(self, route="main"):
        return [request for request in self.api.requests if request.route == route]

    def execute(self, arguments, stdin, turns, env=None, timeout=PATIENCE_SECONDS * 2):
        """One run without a terminal: the finished process, and the main agent's requests."""
        self.api.script(*turns)
        earlier = len(self.sent())
        done = subprocess.run(
            [self.binary, *arguments],
            input=stdin,
            cwd=self.project.root,
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        return done, self.sent()[earlier:]

    def pane(self, *argv, width=100, height=40):
        """Any command, in a tmux of the test's own, with the host's environment."""
        socket = self._folder / f"tmux-{len(self._panes)}"
        self._panes.append(Pane(self, socket, argv, width, height))
        return self._panes[-1]

    def close(self):
        for pane in self._panes:
            pane.close()
        self.api.close()
        shutil.rmtree(self._folder, ignore_errors=True)


class Host(RealAgent):
    """Claude Code."""

    def __init__(self, project):
        super().__init__(project, "claude", MessagesApi)
        self.env |= {
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
        }
        self._skip_first_run_questions()

    def _skip_first_run_questions(self):
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [_KEY[-20:]], "rejected": []},
            "projects": {str(self.project.root): {"hasTrustDialogAccepted": True}},
        }
        config = Path(self.env["CLAUDE_CONFIG_DIR"])
        config.mkdir(parents=True, exist_ok=True)
        (config / ".claude.json").write_text(json.dumps(answers))

    def run(self, prompt, *turns, flags=(), env=None):
        """One `claude -p`, answered by `turns`."""
        arguments = ("-p", "--output-format", "json", *_ALLOWED_TOOLS, *flags)
        done, requests = self.execute(arguments, prompt, turns, env)
        assert done.stdout.startswith("{"), done.stderr
        return Run(json.loads(done.stdout), requests)

    def interactive(self, *flags):
        """`claude` in a pane, ready for a prompt."""
        pane = self.pane(self.binary, *_ALLOWED_TOOLS, *flags)
        pane.wait_for("❯")
        return pane


class Pane:
    def __init__(self, host, socket, argv, width, height):
        self._host, self._socket = host, socket
        self._target = ()  # whichever pane has the focus
        place = ("-x", width, "-y", height, "-c", host.project.root)
        self.tmux("new-session", "-d", *place, "exec " + shlex.join(map(str, argv)))

    def tmux(self, *args):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self._socket, *map(str, args)]
        return subprocess.run(command, env=self._host.env, capture_output=True, text=True).stdout

    def split(self, *argv, width):
        """A second pane, to the right. From now on each keeps to its own, wherever the focus is."""
        self._target = ("-t", self.tmux("display-message", "-p", "#D").strip())
        place = ("-h", "-l", width, "-c", self._host.project.root, *self._target)
        beside = copy.copy(self)
        opened = self.tmux("split-window", "-P", "-F", "#D", *place, "exec " + shlex.join(argv))
        beside._target = ("-t", opened.strip())
        return beside

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", *self._target)

    @property
    def running(self):
        """The program in the foreground of a split pane; empty once the pane has closed."""
        panes = self.tmux("list-panes", "-F", "#D #{pane_current_command}").splitlines()
        return dict(pane.split(" ", 1) for pane in panes).get(self._target[1], "")

    def wait_for(self, text):
        wait_for(lambda: text in self.screen, lambda: f"for {text!r} in:\n{self.screen}")

    def press(self, *keys):
        self.tmux("send-keys", *self._target, *keys)

    def submit(self, line):
        """Type a line, and press Enter once it shows: sent together, they read as a paste."""
        shown = self.screen.count(line[:40])
        self.press("-l", line)
        wait_for(lambda: self.screen.count(line[:40]) > shown, lambda: self.screen)
        self.press("Enter")

    def ask(self, prompt, *turns):
        """Submit a prompt, and return the main agent's requests once `turns` are all played."""
        api, earlier = self._host.api, len(self._host.sent())
        api.script(*turns)
        self.submit(prompt)
        pressed = time.monotonic()

        def is_played():
            nonlocal pressed
            # A busy host may take Enter for part of a paste.
            if time.monotonic() - pressed > 5 and len(self._host.sent()) == earlier:
                self.press("Enter")
                pressed = time.monotonic()
            return not api.unplayed()

        wait_for(is_played, lambda: self.screen)
        return self._host.sent()[earlier:]

    def close(self):
        self.tmux("kill-server")
