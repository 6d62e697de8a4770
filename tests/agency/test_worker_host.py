"""`--worker-host`, with a shell script in place of the agent."""

import json
import os

import pytest

from plateau_bridge.agency.driver import powers, with_worker
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.model import RunSpec
from plateau_core.agency.runs import list_runs
from plateau_core.errors import PlateauError
from tests.support.agency import finding, shop, sleeping_claude
from tests.support.app import press, running, see

ANSWER = {"type": "text", "part": {"text": json.dumps(finding())}}
CALL = {"type": "tool_use", "part": {"tool": "read", "state": {"output": "x"}}}


@pytest.fixture
def opencode(tmp_path):
    """Returns an environment whose `opencode` runs a script, in which `$answer` is an event."""

    def install(script):
        events = f"answer='{json.dumps(ANSWER)}'\ncall='{json.dumps(CALL)}'"
        (tmp_path / "opencode").write_text(f"#!/bin/sh\n{events}\n{script}\n")
        (tmp_path / "opencode").chmod(0o755)
        return {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}

    return install


def audit(project, env, *flags):
    done = project.run("plateau-agency", "--repo", ".", "--json", *flags, env=env)
    return json.loads(done.stdout), done.stderr


def test_the_host_is_kept_across_a_pause_at_a_budget_that_it_never_reports_on(project, opencode):
    env = opencode('while :; do echo "$call"; sleep 0.01; done')
    flags = ("--worker-host", "opencode", "--run-id", "r", "--max-usd", 0.1)
    report, said = audit(shop(project), env, *flags)
    assert (report["state"], report["steps"]) == ("paused", 0) and report["cost_usd"] >= 0.1
    assert "OpenCode workers can read" in said and "an unknown model's at $5" in said
    env = opencode("printf '%s\\n' \"$answer\"")
    report, _ = audit(project, env, "--resume", "r", "--max-usd", 9, "--max-steps", 1)
    assert report["worker_host"] == "opencode" and len(report["findings"]) == 1


def test_a_run_stored_without_a_host_has_claude_codes_workers(project):
    run = RunFolder.create(project.root, RunSpec("audit", model="opus"))
    stored = json.loads((run.path / "run.json").read_text())
    del stored["host"], stored["command"]
    (run.path / "run.json").write_text(json.dumps(stored))
    assert with_worker(run.spec(), "claude", "").model == "opus"
    moved = with_worker(run.spec(), "opencode", "")
    assert (moved.host, moved.model) == ("opencode", "")


def test_an_experiment_cannot_change_hosts_and_an_unknown_host_is_named():
    with pytest.raises(PlateauError, match="one model"):
        with_worker(RunSpec("ab"), "opencode", "")
    with pytest.raises(PlateauError, match="unknown host 'cursor'"):
        powers(RunSpec("audit", host="cursor"))


async def test_the_app_asks_whose_workers_when_several_are_installed(
    project, opencode, tmp_path, monkeypatch
):
    opencode("exit 1")
    monkeypatch.setenv("PATH", sleeping_claude(tmp_path))
    async with running(shop(project).root) as pilot:
        await press(pilot, "w", "n", "j", "j", "enter")
        await see(pilot, "Whose workers?")
        await press(pilot, "G", "enter")
        await see(pilot, "OpenCode workers can read")
        await press(pilot, "ctrl+s")
        await see(pilot, "failed")
    assert list_runs(project.root)[0].spec.host == "opencode"
