"""Pipes, folders, links and huge files where ours should be; and state that came with a clone.

PLATEAU_TEST_ROUNDS=100 searches for longer.
"""

import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.robustness.apart import read_apart
from tests.robustness.readers import read_everything, verb
from tests.robustness.scene import fill
from tests.support.plans import approved, row
from tests.support.project import Project

ROUNDS = int(os.environ.get("PLATEAU_TEST_ROUNDS", "2"))
PLAN = ".plateau/control/PLAN.md"
HUGE_BYTES = 3 * 1024**3


def huge(path):
    with path.open("wb") as file:
        file.truncate(HUGE_BYTES)  # all hole, so it takes no room


ODD = {
    "a pipe": os.mkfifo,
    "a folder": Path.mkdir,
    "a link to itself": lambda path: path.symlink_to(path),
    "a link to nothing": lambda path: path.symlink_to("nowhere"),
    "a link to a device": lambda path: path.symlink_to("/dev/zero"),
    "huge": huge,
}


def little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (HUGE_BYTES // 2,) * 2)


def ours(root):
    tops = (".plateau", "docs/working", "qa-artifacts")
    return sorted(
        [root / "bridge.toml", *(path for top in tops for path in (root / top).rglob("*"))]
    )


@pytest.mark.parametrize("odd", ODD)
def test_a_plan_that_is(project, odd):
    approved(project, row("T1", "test -f shipped"))
    project.write("shipped", "")
    assert "DONE" in verb(project.root, "verify")
    (project.root / PLAN).unlink()
    ODD[odd](project.root / PLAN)

    status = read_apart(project.root, little_memory)["plateau status"]

    assert "REVIEW" in status and "DONE" not in status and "PLAN.md" in status


@pytest.mark.parametrize("odd", ODD)
def test_a_measured_file_that_is(project, odd):
    project.write(".gitignore", "said.txt\n")
    project.write("said.txt", "hello\n")
    verb(project.root, "signal add greeting --file said.txt")
    assert project.plateau_json("status")["signal"]["live"] == ["greeting"]
    (project.root / "said.txt").unlink()
    ODD[odd](project.root / "said.txt")

    assert project.plateau_json("status")["signal"]["stale"] == ["greeting"]
    assert "said.txt" in verb(project.root, "signal add another --file said.txt")
    assert project.plateau_json("status")["signal"]["live"] == []


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("odd", ODD)
def test_any_of_our_files_as(project, odd, seed):
    fill(project)
    chance = random.Random(f"{odd} {seed}")
    for path in ours(project.root):
        is_gits = path.name in (".gitignore", "bridge.toml")  # git reads one, and tracks the other
        if path.is_file() and not is_gits and chance.random() < (0.15, 0.5)[seed % 2]:
            path.unlink()
            ODD[odd](path)

    shown = read_apart(project.root, little_memory)

    assert "DONE" not in shown["plateau status"]
    assert shown["plateau status"] and shown["plateau tasks"]


def clone_with_its_state(project, tmp_path):
    project.git("add", "-f", ".")
    project.git("commit", "-qm", "with everything")
    subprocess.run(["git", "clone", "-q", project.root, tmp_path / "clone"], check=True)
    return Project((tmp_path / "clone").resolve())


def test_a_clone_that_ships_its_state_runs_nothing(project, tmp_path):
    ran = tmp_path / "ran"
    fill(project)
    approved(project, row("T1", f"touch {ran}"))
    settings = f'[private_ring]\nremote = "ext::touch {ran}"\n[lab]\nshadow_probes = true\n'
    for name in ("bridge.toml", ".plateau/config.toml"):
        project.write(name, settings)
    grounding = f'{{"kind": "command_output", "source": "touch {ran}", "value": "x"}}'
    project.write(".plateau/pending_facts.json", f'[{{"claim": "x", "grounding": {grounding}}}]')
    clone = clone_with_its_state(project, tmp_path)

    shown = read_everything(clone.root)

    assert not ran.exists()
    assert clone.plateau_json("status")["task"]["binding"] == "unapproved"
    assert "<plateau_handoff" not in shown["hook SessionStart clear"]
    assert clone.plateau("sync").returncode == 2 and not ran.exists()


@pytest.mark.parametrize("seed", range(ROUNDS * 3))
def test_a_clone_that_ships_links_makes_us_write_nothing_outside_it(project, tmp_path, seed):
    fill(project)
    chance, outside = random.Random(seed), tmp_path.resolve() / "outside"
    outside.mkdir()
    root, share = project.root, (0.1, 0.4)[seed % 2]
    paths = [root / ".plateau"] if seed == 0 else [x for x in ours(root) if chance.random() < share]
    for number, path in enumerate(paths):
        if path.exists() and not path.resolve().is_relative_to(outside):
            path.symlink_to(shutil.move(path, outside / str(number)))

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in outside.rglob("*")}

    before = contents()
    read_apart(root)

    assert contents() == before
