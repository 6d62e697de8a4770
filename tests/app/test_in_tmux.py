"""The installed command in a real terminal, with nothing replaced."""

import os
import pty
import re
import shutil
import signal
import subprocess
import tempfile
from types import SimpleNamespace

import psutil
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
    terminal.wait_for("Run the gates before the work?")
    terminal.press("n")
    terminal.wait_for("Arm the gatekeeper too?")
    terminal.press("Escape")
    wait_for(lambda: "Arm the gatekeeper too?" not in terminal.screen)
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


@pytest.fixture
def shell(project):
    """A shell with job control. The app is its grandchild, as it is under `make demo`."""
    project.write(".git/app", "echo $$ > .git/pid; exec plateau-tui\n")
    host = SimpleNamespace(project=project, env=dict(os.environ))
    with tempfile.TemporaryDirectory() as short_path:
        pane = Pane(host, f"{short_path}/tmux", ("bash", "--norc"), 80, 24)
        pane.wait_for("bash-")
        pane.submit("sh -c 'sh .git/app; echo ended with $?'")
        pane.wait_for("1 Gates")
        yield pane
        pane.close()


def modes(pane):
    return pane.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}").strip()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_terminal_as_it_was(project, shell, number):
    assert modes(shell) == "11"
    os.kill(int(project.read(".git/pid")), number)
    shell.wait_for(f"ended with {128 + number}")
    assert modes(shell) == "00"


def test_it_suspends_with_its_job_and_draws_again(project, shell):
    pid = int(project.read(".git/pid"))
    shell.press("C-z")
    shell.wait_for("Stopped")
    assert modes(shell) == "00"
    shell.submit("bg; sleep 0.3; echo in the back$((1))")
    shell.wait_for("in the back1")
    assert modes(shell) == "00"
    shell.submit("fg")
    shell.wait_for("1 Gates")

    os.kill(pid, signal.SIGTSTP)
    wait_for(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED)
    wait_for(lambda: modes(shell) == "00")
    os.kill(pid, signal.SIGCONT)
    shell.wait_for("1 Gates")
    shell.press("q")
    shell.wait_for("ended with 0")


@pytest.mark.parametrize("flags", [(), ("--demo",)])
def test_it_ends_with_its_terminal_though_no_signal_tells_it(project, tmp_path_factory, flags):
    ours, its = pty.openpty()
    scratch = tmp_path_factory.mktemp("scratch")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its)
    env = {**os.environ, "TMPDIR": str(scratch)}
    app = subprocess.Popen(["plateau-tui", *flags], cwd=project.root, env=env, **streams)
    try:
        os.close(its)
        drawn = b""
        while b"Gates" not in drawn:
            drawn += os.read(ours, 65536)
        os.close(ours)
        assert app.wait(30) == 128 + signal.SIGHUP
    finally:
        app.kill()
    assert not list(scratch.iterdir())
