import os
import shutil
import subprocess

from plateau_bridge.handoff.stage import read_staging
from plateau_bridge.install.doctor import check_programs
from plateau_core.agency.runs import list_runs
from plateau_core.tasks.model import Binding, State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from plateau_tui.demo.sandbox import sandbox
from tests.support.app import press, screen_text, see, until
from tests.support.demo import approve_and_arm, demo, go_on, told


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_the_whole_story_through_the_real_hooks(home):
    before = files_under(home)
    async with demo() as pilot:
        root = pilot.app.root

        def status():
            return task_status(control_task(root))

        await told(pilot, "It wrote a plan")
        await press(pilot, "space")
        assert status().binding is Binding.UNAPPROVED
        assert "scripted agent" in screen_text(pilot.app)

        await approve_and_arm(pilot)
        await told(pilot, "ran the gates: refused")
        assert "T3 is ticked, but its gate fails" in screen_text(pilot.app)

        await go_on(pilot, "gutted")
        assert status().state is State.REVIEW

        await go_on(pilot, "compacted")
        await press(pilot, "i", "j")
        assert "csv.writer" in pilot.app.screen.text_to_copy()
        await press(pilot, "escape")

        await go_on(pilot, "hard-coded")
        assert [finding.kind for finding in status().findings] == ["special-case"]
        await press(pilot, "1", "G", "enter")
        assert 'if orders[0].customer == "Lovelace, Ada":' in screen_text(pilot.app)
        await press(pilot, "escape")
        assert " UNPROVEN " in screen_text(pilot.app)

        await go_on(pilot, "/clear")
        await press(pilot, "c", "enter", "enter", "s")
        while pilot.app.screen is not pilot.app.main:
            await press(pilot, "escape")
        await go_on(pilot, "fixed the code")
        assert read_staging(root).taken_by == pilot.app.scope.session
        assert status().proof.value == "proven"
        assert "DONE: failed before, passes now" in screen_text(pilot.app)

        await press(pilot, "d", "enter", "c", *"why?", "enter")
        assert "why? (waits for the session)" in screen_text(pilot.app)
        await press(pilot, "escape", "escape")

        await go_on(pilot, "Two more agents")
        await press(pilot, "B")
        await see(pilot, "Is a refund a negative order")
        await press(pilot, "enter")
        await until(pilot, lambda: pilot.app.root.name == "refunds" and pilot.app.started)
        await see(pilot, "Needs you: the agent is waiting: Is a refund")
        assert "Two more agents" in screen_text(pilot.app)
        await press(pilot, "B", "/", *"carry")
        await see(pilot, "Carry on.")
        await press(pilot, "enter")
        await until(pilot, lambda: pilot.app.root == root and pilot.app.started)

        await go_on(pilot, "It got your comments")
        assert status().state is State.VERIFY

        [run] = list_runs(root)
        assert (run.stub, run.state.value, run.covered) == (True, "finished", 8)
        await press(pilot, "4", "=", "enter", "enter")
        assert "stub" in screen_text(pilot.app).lower()
    assert not root.parent.exists()
    assert files_under(home) == before


async def test_quitting_in_the_first_scene_cleans_up():
    async with demo() as pilot:
        root = pilot.app.root
    assert not root.parent.exists()


def test_the_agent_finds_plateau_when_it_is_on_no_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(shutil.which("git")))
    with sandbox() as root:
        subprocess.run(["plateau", "signal", "goal", "ship it"], cwd=root, check=True)
        assert "ship it" in (root / ".plateau/signal.json").read_text()


def test_the_sandbox_has_no_claude_and_keeps_the_marks_of_an_agent(monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    outside = dict(os.environ)
    with sandbox():
        launched = subprocess.run(["claude"], capture_output=True, text=True)
        assert "never launches" in launched.stderr
        assert "CLAUDECODE" in os.environ and "GIT_DIR" not in os.environ
    assert dict(os.environ) == outside


def test_doctor_knows_the_demos_own_commands():
    with sandbox() as root:
        assert list(check_programs(root)) == []
