"""What a release stored still opens, and what it offered to programs is still offered."""

import json

import pytest

from tests.formats.freeze import RING_KEY, SAMPLES, answers, interface, thaw
from tests.support.hooks import Agent
from tests.support.lived_in import SESSION
from tests.support.project import Project
from tests.support.ring import point_at, synced


@pytest.fixture(params=sorted(SAMPLES.iterdir()), ids=lambda sample: sample.name)
def sample(request):
    return request.param


@pytest.fixture
def released(sample):
    return json.loads((sample / "released.json").read_text())


def keys_in(value, path=""):
    if isinstance(value, dict):
        inner = (keys_in(item, f"{path}.{key}") for key, item in value.items())
        return {f"{path}.{key}" for key in value}.union(*inner)
    return (
        set().union(*(keys_in(item, path) for item in value)) if isinstance(value, list) else set()
    )


def test_every_command_flag_mode_and_name_is_still_there(released):
    then, now = released["interface"], interface()
    for command, flags in then["commands"].items():
        assert set(flags) <= set(now["commands"][command]), command
    assert set(then["hook modes"]) <= set(now["hook modes"])
    assert set(then["python"]) <= set(now["python"])


def test_stored_work_opens_whole_and_answers_with_the_same_keys(project, sample, released):
    thaw(sample, project)
    then, now = released["answers"], answers(project, released["answers"])
    assert keys_in(then) - keys_in(now) == set()
    status = now["status"]
    assert (status["task"]["binding"], status["problems"]) == ("bound", [])
    assert [gate["status"] for gate in status["gates"]] == ["pass", "fail"]
    assert status["gatekeeper"]["armed"]
    assert now["signal"]["live"] == then["signal"]["live"] != []
    assert [call["outcome"] for call in now["receipts"]] == ["ok", "fail", "ok"]
    assert now["curve"]["points"] == then["curve"]["points"]
    assert "use the csv module" in json.dumps(now["why r3"]["ancestors"])
    assert len(now["handoff --list"]) == len(then["handoff --list"]) > 0
    assert [run["id"] for run in now["run --list"]] == ["night"]
    assert now["report"]["rows"] == then["report"]["rows"] != []


def test_a_staged_handoff_is_still_delivered(project, sample):
    thaw(sample, project)
    assert "ship the CSV export" in Agent(project, "next").start().context


def test_checks_comments_the_baseline_and_the_ring_carry_on(project):
    thaw(SAMPLES / "0.2.0", project)
    (check,) = project.plateau_json("checks")
    assert (check["command"], check["status"]) == ("test -f export.py", "pass")
    told = Agent(project, SESSION).prompt().context
    assert "Name the separator." in told and "Quote the commas" in told
    assert '+    return ",".join(cells)' in project.plateau("changes", "--patch").stdout

    project.write("export.py", "import csv\n" + project.read("export.py"))
    gates = project.plateau_json("verify")["gates"]
    assert [gate["evidence"] for gate in gates] == ["kept", "shown"]

    project.git("clone", "-q", ".", "../mate")
    mate = Project(project.root.parent / "mate")
    point_at(mate, project.root.parent / "ring.git", RING_KEY)
    synced(mate)
    assert "open the export with newline" in mate.plateau("sync", "list").stdout
