"""Release 0.1.0, installed from its commit and really used, is upgraded in place."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from plateau_core.root import authority_home
from plateau_core.version import VERSION
from tests.formats import first_release
from tests.formats.freeze import SAMPLES, thaw
from tests.robustness.apart import Child, on_each_write
from tests.robustness.readers import verb
from tests.robustness.soundness import assert_sound
from tests.support.hooks import Agent, Answer
from tests.support.lived_in import SESSION
from tests.support.project import Project
from tests.support.ring import point_at, promoted, synced
from tests.support.wheel import TOP, install_wheel

FIRST_RELEASE = "c7a7b65"


@pytest.fixture
def checkout(tmp_path):
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=TOP, capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the first release's commit")
    (folder := tmp_path / "first").mkdir()
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


def fire(project, settings, event, session, env=None, **fields):
    """Run the one command that a settings file registers for the event, as the host would."""
    ((entry,),) = (group["hooks"] for group in json.loads(settings.read_text())["hooks"][event])
    done = subprocess.run(
        entry["command"],
        shell=True,
        cwd=project.root,
        env={**os.environ, "CLAUDE_PROJECT_DIR": str(project.root), **(env or {})},
        input=Agent(project, session).payload(event, **fields),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return Answer(done.stdout)


def assert_same_library(library):
    for name, then in library.items():
        now = [list(each) for each in first_release.parameters(name)]
        assert not any(required for *_, required in now[len(then) :]), name
        assert now[: len(then)] == then, name


def test_all_that_it_stored_and_installed_carries_on(checkout, tmp_path, monkeypatch):
    scripts = install_wheel(tmp_path, checkout)
    monkeypatch.setenv("PATH", f"{scripts}{os.pathsep}{os.environ['PATH']}")
    day = subprocess.run(
        [scripts / "python", "-", tmp_path],
        cwd=checkout,
        input=Path(first_release.__file__).read_text(),
        capture_output=True,
        text=True,
    )
    assert day.returncode == 0, day.stderr
    then, project = json.loads(day.stdout), Project((tmp_path / "shop").resolve())
    before = then["answers"]
    assert "paused" in [run["state"] for run in before["run --list"]]

    install_wheel(tmp_path)

    assert VERSION in project.run(scripts / "plateau", "version").stdout
    assert_same_library(then["library"])
    status = project.plateau_json("status")
    assert (status["task"]["binding"], status["problems"]) == ("bound", [])
    assert [gate["status"] for gate in status["gates"]] == ["pass", "fail"]
    assert status["gatekeeper"]["session"] == SESSION
    for old, new in zip(before["receipts"], project.plateau_json("receipts"), strict=True):
        assert old.items() <= new.items()

    # Its hook settings deliver its staged handoff, and its arming with it.
    settings = project.root / ".claude/settings.local.json"
    started = fire(project, settings, "SessionStart", "next", source="startup")
    assert "ship the CSV export" in started.context
    call = {"tool_name": "Bash", "tool_input": {"command": "plateau disarm"}}
    assert fire(project, settings, "PreToolUse", "next", **call).refusal
    assert "T2" in fire(project, settings, "Stop", "next").refusal

    # So does its plugin, with no settings beside it.
    settings.rename(tmp_path / "settings.json")
    plugin, env = checkout / "plugin/hooks/hooks.json", {"CLAUDE_PLUGIN_ROOT": checkout / "plugin"}
    assert "T2" in fire(project, plugin, "Stop", "next", env, stop_hook_active=True).refusal
    (tmp_path / "settings.json").rename(settings)
    assert project.run(scripts / "plateau", "init").returncode == 0  # and no REVIEW follows
    project.write("export.py", "import csv\n" + project.read("export.py"))
    assert project.plateau_json("verify")["task"]["state"] == "DONE"

    further = ("--repo", ".", "--resume", "paused", "--max-steps", 20, "--json")
    resumed = project.run("plateau-agency", *further)
    assert json.loads(resumed.stdout)["state"] == "finished"
    ledger = project.read("qa-artifacts/orch/paused/ledger.jsonl").splitlines()
    assert len({json.loads(line)["id"] for line in ledger}) == len(ledger) > 1

    promoted(project, "round the totals last")
    assert project.plateau("sync").returncode == 0
    project.git("clone", "-q", ".", str(tmp_path / "mate/shop"))
    point_at(mate := Project(tmp_path / "mate/shop"), tmp_path / "ring.git")
    synced(mate)
    shared = mate.plateau("sync", "list").stdout
    assert "open the export with newline" in shared and "round the totals last" in shared


@pytest.mark.parametrize("use", ["status", "import"])
def test_its_first_use_may_be_killed_at_any_write(project, tmp_path, use):
    thaw(SAMPLES / "0.1.0", project)
    root, places = project.root, {project.root: "project", Path(authority_home()): "records"}
    for place, name in places.items():
        shutil.copytree(place, tmp_path / name)

    def stored():
        status = json.loads(verb(root, "status --json"))
        handoffs = json.loads(verb(root, "handoff --list --json"))
        return {
            "approval": (status["task"]["binding"], status["problems"]),
            "results": [gate["status"] for gate in status["gates"]],
            "arming": status["gatekeeper"]["session"],
            "signal": status["signal"],
            "receipts": verb(root, "receipts --json"),
            "runs": re.findall(r'"id": "\w+"', verb(root, "run --list --json")),
            "has handoffs": bool(handoffs),
        }

    def killed_at(last):
        writes = itertools.count()
        on_each_write(lambda _: next(writes) == last and os.kill(os.getpid(), signal.SIGKILL))
        verb(root, use)

    verb(root, use)
    whole = stored()
    for last in itertools.count():
        for place, name in places.items():
            shutil.rmtree(place)
            shutil.copytree(tmp_path / name, place)
        victim = Child(lambda _, last=last: killed_at(last))
        victim.finish()
        assert stored() == whole, f"killed at write {last}"
        assert_sound(root)
        if not victim.killed:
            break
    assert last > 0
