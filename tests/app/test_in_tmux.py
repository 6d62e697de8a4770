"""The installed command in a real terminal, with nothing replaced."""

import os
import re
import shutil
import tempfile
from types import SimpleNamespace

import pytest

from tests.support.host import Pane
from tests.support.plans import row, write_plan
from tests.support.transcripts import Transcript
from tests.support.waiting import wait_for

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


@pytest.fixture
def terminal(project):
    write_plan(project, row("T1", "grep -q CSV README.md", action="document it"))
    editor = project.write(".git/editor", "#!/bin/sh\necho in the editor; read -r _\n")
    editor.chmod(0o755)
    host = SimpleNamespace(project=project, env={**os.environ, "EDITOR": str(editor)})
    with tempfile.TemporaryDirectory() as short_path:
        shell = ("sh", "-c", "plateau-tui; echo ended with $?; read -r _")
        pane = Pane(host, f"{short_path}/tmux", shell, 80, 24)
        yield pane
        pane.close()


def test_from_approval_to_done_and_stale(project, terminal):
    terminal.wait_for("awaits approval")
    terminal.press("a")
    code = wait_for(lambda: re.search(r"Type (\d+) to approve", terminal.screen))[1]
    terminal.press(code, "Enter")
    terminal.wait_for("Arm the gatekeeper too?")
    terminal.press("Escape")
    terminal.wait_for("verify all")

    terminal.press("v")
    terminal.wait_for("exit 1")
    Transcript(project.root).bash("echo from the agent")
    terminal.wait_for("echo from the agent")
    project.write("README.md", "CSV\n")
    terminal.wait_for("README.md changed")
    terminal.press("v")
    terminal.wait_for("Needs you: DONE")
    wait_for(lambda: terminal.tmux("display", "-p", "#{window_bell_flag}") == "1\n")

    terminal.press("y")
    terminal.wait_for("tmux's paste buffer")
    assert "$ grep -q CSV README.md" in terminal.tmux("show-buffer")

    terminal.press("e")
    terminal.wait_for("in the editor")
    terminal.press("Enter")
    terminal.wait_for("Gates 1/1")
    terminal.press("q")
    terminal.wait_for("ended with 0")
