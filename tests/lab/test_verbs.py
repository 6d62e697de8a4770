"""fit, propose and learn."""

import json
import os

import pytest
import tomli

from plateau_bridge.lab import learn
from plateau_bridge.ledger.ledger import save_team_rows
from plateau_core.errors import PlateauError
from tests.support.ledgers import simulate, trial
from tests.support.plans import PERSON, as_person
from tests.support.transcripts import Transcript

SEEDED = '# seeded\n[[cell]]\nmodel_id = "{}"  # mine\nbridge_version = "3.0"\nalpha = 0.5\n'


def test_fit_replaces_its_own_cell_and_keeps_the_others(project):
    project.write("model.toml", SEEDED.format("another"))
    save_team_rows(project.root, simulate(0, 5))
    project.plateau("fit", "--date", "2026-01-01")
    save_team_rows(project.root, simulate(0, 8))
    assert project.plateau("fit", "--date", "2026-02-02").stdout.startswith("Wrote 1 cell")

    text = project.read("model.toml")
    _, cell = tomli.loads(text)["cell"]
    assert '"another"  # mine' in text
    assert (cell["run_id"], cell["sessions"]) == ("plateau fit 2026-02-02", 8)
    assert set(cell["lambda_by_lag"]) == {"l0", "l1", "l2"}


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (simulate(0, 4), "needs 5"),
        (simulate(0, 9, probes=0), "no shadow probe"),
        (simulate(0, 9), "seeded by hand"),
    ],
)
def test_fit_says_why_it_wrote_nothing(project, rows, reason):
    project.write("model.toml", SEEDED.format("claude-simulated"))
    save_team_rows(project.root, rows)
    assert reason in project.plateau("fit").stdout
    assert project.read("model.toml") == SEEDED.format("claude-simulated")


def test_fit_refuses_bad_input(project):
    project.write("model.toml", "[[cell]]\nalpha = \n")
    save_team_rows(project.root, simulate(0, 5))
    for flags, message in (((), "model.toml:2: not valid TOML"), (("--date", "../x"), "a date")):
        done = project.plateau("fit", *flags)
        assert (done.returncode, message in done.stderr) == (2, True)
    assert project.read("model.toml") == "[[cell]]\nalpha = \n"


def test_propose_finds_the_setting_that_loses_names(project):
    project.write("bridge.toml", "[budget]\ncompaction_chars = 400\n")
    session = Transcript(project.root, start=1_790_000_000)
    session.prompt("tidy up")
    modules = [f"shop/private_module_{number}.py" for number in range(30)]
    for name in modules:
        session.read(name, "def shared_helper(): pass\n")
    session.compact()
    for name in modules:
        session.read(name, "")

    advice = project.plateau_json("propose", "--date", "2026-01-01")

    best = advice["proposals"][0]
    assert (best["key"], best["value"]) == ("budget.compaction_chars", 8000)
    assert "Not enough data" in advice["caveat"]
    assert "private_module" not in project.read("proposals/2026-01-01.md")
    assert project.read("bridge.toml").endswith("400\n")


def test_with_no_data_nothing_is_proposed_or_written(project):
    for flags in ((), ("--model",)):
        assert "Not enough data" in project.plateau("propose", *flags).stdout
    assert project.plateau_json("learn")["verdict"] is None
    assert project.git("status", "--porcelain") == ""


def committed_trial(project, **options):
    rows = trial(project, **options)
    project.commit()
    return rows


def test_a_person_promotes(project):
    committed_trial(project)
    done = as_person(project, "learn")

    assert done.returncode == 0, done.output
    settings = tomli.loads(project.read("bridge.toml"))
    assert (settings["version"], settings["selector"]) == ("3.1", {"tau_turns": 6})
    assert not (project.root / "bridge.canary.toml").exists()
    assert "24 canary and 24 incumbent" in project.read("proposals/promote-3.1.md")


def test_nobody_else_does(project):
    committed_trial(project)
    assert project.plateau("learn").returncode == 2
    assert as_person(project, "learn", env={"CLAUDECODE": "1"}).returncode == 2
    assert as_person(project, "learn", reply=lambda _: "n").returncode == 1
    assert as_person(project, "learn", "--dry-run").returncode == 0
    assert project.plateau_json("learn")["verdict"] == "promote"
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("count", "verdict"), [(24, "keep"), (60, "retire")])
def test_other_verdicts_change_nothing(project, count, verdict):
    committed_trial(project, pi=0.2, count=count)
    assert f"{verdict}:" in as_person(project, "learn").output
    assert project.git("status", "--porcelain") == ""


def test_a_leak_stops_a_promotion_before_anything_changes(project, worked):
    committed_trial(project, version="for-add_item")
    done = as_person(project, "learn")
    assert (done.returncode, "'add_item'" in done.output) == (2, True)
    assert project.git("status", "--porcelain") == ""


def test_a_symbol_that_is_one_of_our_own_words_is_no_leak(project, worked):
    worked.read("app.py", "def incumbent(): pass\ndef sessions(): pass\n")
    committed_trial(project)
    assert project.plateau_json("learn")["verdict"] == "promote"


@pytest.mark.parametrize(
    ("line", "message"),
    [("# ghp_" + "a1" * 18, ":8: would publish a secret"), ("sticky = 3", ":8: selector.sticky")],
)
def test_a_bad_canary_is_refused_with_its_line(project, line, message):
    trial(project)
    project.write("bridge.canary.toml", project.read("bridge.canary.toml") + line + "\n")
    done = as_person(project, "learn")
    assert (done.returncode, f"bridge.canary.toml{message}" in done.output) == (2, True)


def test_what_is_promoted_is_what_was_shown(project):
    _, promotion = learn.learn(project.root, trial(project))
    project.write("bridge.canary.toml", 'version = "other"\n')
    with pytest.raises(PlateauError, match="changed since"):
        learn.promote(project.root, promotion, PERSON)


def test_open_pr_pushes_the_promotion_and_nothing_else(project, tmp_path):
    committed_trial(project)
    remote, gh = tmp_path / "remote.git", tmp_path / "bin/gh"
    gh.parent.mkdir()
    gh.write_text("#!/bin/sh\necho https://example.invalid/shop/pull/7\n")  # scripted
    gh.chmod(0o755)
    env = {"PATH": f"{gh.parent}{os.pathsep}{os.environ['PATH']}"}
    assert "no remote" in as_person(project, "learn", "--open-pr", env=env).output
    assert project.git("status", "--porcelain") == ""
    project.git("init", "-q", "--bare", remote)
    project.git("remote", "add", "origin", remote)
    project.git("push", "-q", "origin", "main")
    project.write("unpushed.txt", "")
    project.commit()

    done = as_person(project, "learn", "--open-pr", env=env)

    assert "/pull/7" in done.output
    pushed = project.git(
        "-C", remote, "diff", "--name-only", "--no-renames", "main", "plateau/learn-3.1"
    )
    assert pushed.split() == ["bridge.canary.toml", "bridge.toml", "proposals/promote-3.1.md"]
    assert project.git("branch", "--show-current") == "main"


def test_doctor_gives_each_setting_its_origin_and_each_fault_its_line(project):
    project.write("bridge.toml", "[lab]\nholdout_rate = 0.3\ncanary_share = 7\n")
    done = project.plateau("doctor", "--json")
    assert json.loads(done.stdout)["settings"]["lab.holdout_rate"] == {
        "value": 0.3,
        "origin": "bridge.toml:2",
    }
    assert "bridge.toml:3: lab.canary_share must be from 0 to 1" in done.stdout
