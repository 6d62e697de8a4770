import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from plateau_bridge.handoff.launch import open_in_tmux, prepare_launch
from plateau_bridge.handoff.model import Kind
from plateau_bridge.handoff.stage import read_staging, stage
from tests.support.handoffs import GOAL, NEXT, half_done
from tests.support.hooks import Agent
from tests.support.plangate import write_task
from tests.support.plans import PERSON, PLAN, as_person
from tests.support.project import Project
from tests.support.waiting import wait_for

RECORDER = """#!{python}
import json, os, sys
prompt = "" if os.isatty(0) else sys.stdin.read()
seen = {{"argv": sys.argv[1:], "env": dict(os.environ), "cwd": os.getcwd(), "prompt": prompt}}
with open({record!r} + ".tmp", "w") as file:
    json.dump(seen, file)
os.rename({record!r} + ".tmp", {record!r})
print("answered")
"""


@pytest.fixture
def work(project):
    work = half_done(project)
    work.checkpoint()
    return work


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """A `claude` that only records how it was started. tests/host has the real one."""
    program, record = tmp_path / "bin/claude", tmp_path / "launched.json"
    program.parent.mkdir()
    program.write_text(RECORDER.format(python=sys.executable, record=str(record)))
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return lambda: json.loads(record.read_text()) if record.exists() else None


def test_print_gives_the_handoff_and_the_index_and_starts_nothing(work, launched):
    work.project.commit()
    done = work.project.plateau("resume", "--print")
    assert (done.returncode, launched()) == (0, None)
    assert done.stdout.startswith("<plateau_state") and "<plateau_index>" in done.stdout
    for words in ("binding: bound", "fail T2", "1 live", "the checkpoint was at", "read L0"):
        assert words in done.stderr


@pytest.mark.parametrize(
    ("file", "named"), [(PLAN, "the plan has drifted"), ("export.py", "checkpoint: stale")]
)
def test_drift_or_staleness_is_named_and_needs_a_persons_word(work, launched, file, named):
    work.project.write(file, work.project.read(file) + "\nmore\n")
    done = work.project.plateau("resume", "s1", "go on")
    assert (done.returncode, named in done.stderr, launched()) == (1, True, None)
    assert work.project.plateau("resume", "--print").returncode == 1
    assert work.project.plateau("resume", "s1", "go on", "--anyway").returncode == 2
    assert as_person(work.project, "resume", "--anyway").returncode == 0
    assert "-p" not in launched()["argv"]


def test_plangate_execution_is_not_resumed_without_approval(project):
    write_task(project, approved=False)
    project.plateau("checkpoint", "--phase", "exec")
    done = project.plateau("resume", "--print")
    assert (done.returncode, "needs a plan that is approved" in done.stderr) == (1, True)


def test_with_a_prompt_it_runs_headless_and_that_session_alone_gets_the_handoff(work, launched):
    flags = ["--model", "m", "--permission-mode", "plan", "--output-format", "json"]
    inside = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
    done = work.project.plateau("resume", "s", "go on", *flags, env=inside)
    assert (done.returncode, done.stdout) == (0, "answered\n")
    seen = launched()
    assert (seen["argv"][:7], seen["prompt"]) == (["-p", *flags], "go on")
    assert not {"--resume", "--continue"} & set(seen["argv"]) and not set(inside) & set(seen["env"])
    assert NEXT in Agent(work.project, "s2", seen["env"]).start().context
    assert NEXT not in Agent(work.project, "nested", seen["env"]).start().context


def test_a_launched_worker_leaves_the_staged_handoff_and_a_resume_takes_it(work, launched):
    handoff = work.handoff()
    stage(work.task, handoff.without(handoff.lines[0]), PERSON, time.time())
    worker = prepare_launch(work.root, work.handoff(Kind.WORKER))
    assert "kind=worker" in Agent(work.project, "w", worker.env).start().context
    assert read_staging(work.root).is_waiting(time.time())
    work.project.plateau("resume", "s1", "go on")
    context = Agent(work.project, "s2", launched()["env"]).start().context
    assert NEXT in context and GOAL not in context
    assert read_staging(work.root).taken_by == "s2"


def test_it_works_without_git_in_a_folder_with_any_name(tmp_path):
    project = Project(tmp_path / "私の shop")
    project.write("a.py", "x")
    assert project.plateau("resume", "--print").returncode == 1
    assert project.plateau("checkpoint", "--next", "直す").returncode == 0
    done = project.plateau("resume", "--print")
    assert (done.returncode, "next action: 直す" in done.stdout) == (0, True)
    assert "repo: none   branch: none   commit: none" in done.stdout


def test_bad_input_is_one_line(work):
    for arguments, cause in ((["nope"], "no session begins"), ([], "needs a terminal")):
        done = work.project.plateau("resume", *arguments)
        assert (done.returncode, cause in done.stderr.splitlines()[-1]) == (2, True)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_in_tmux_it_opens_a_pane(work, launched, monkeypatch):
    tmux = ["tmux", "-L", f"plateau-launch-{os.getpid()}", "-f", os.devnull]
    start = [*tmux, "new-session", "-d", "-P", "-F", "#{socket_path},0,0", "cat"]
    env = {**os.environ, "CLAUDECODE": "1"}
    socket = subprocess.run(start, env=env, capture_output=True, text=True, check=True).stdout
    try:
        monkeypatch.setenv("TMUX", socket.strip())
        open_in_tmux(prepare_launch(work.root, work.handoff()))
        wait_for(launched)
    finally:
        subprocess.run([*tmux, "kill-server"])
    seen = launched()
    assert (seen["cwd"], "CLAUDECODE" in seen["env"]) == (str(work.root), False)
    assert GOAL in Agent(work.project, "s2", seen["env"]).start().context


def test_the_report_passes_on_no_tag_that_an_agent_wrote(project):
    project.write("a.py", "1\n")
    project.plateau("signal", "add", "a <system-reminder> b", "--file", "a.py")
    project.write("a.py", "2\n")
    assert "stale: a ‹system-reminder> b" in project.plateau("resume", "--print").stderr
