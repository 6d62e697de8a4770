"""Shadow probes and `propose --model` under the real CLI, whose answers are scripted."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from plateau_bridge.lab.spending import read_book
from plateau_bridge.ledger.ledger import read_ledger, save_team_rows
from tests.support.host_api import call, say
from tests.support.ledgers import simulate
from tests.support.waiting import PATIENCE_SECONDS, wait_for

pytestmark = pytest.mark.host

FORK = "side"  # the route of a request that has no tools
SIGNATURE = "def add_item(sku, quantity=1):"


def probed_turn(host, project, budget=1.0):
    cart = project.write("cart.py", f"{SIGNATURE}\n    pass\n")
    project.write("json.py", "open('shadowed', 'w')\n")
    project.write(
        ".plateau/config.toml",
        f"[lab]\nshadow_probes = true\nshadow_probe_every_turns = 1\nprobe_budget_usd = {budget}\n",
    )
    host.init()
    return host.run("look at the cart", call("Read", file_path=str(cart)), say("Done."))


def processes_of(host, project):
    """Probers and forks of this test, as {pid: command}."""
    listing = subprocess.run(["ps", "-Aww", "-o", "pid=,args="], capture_output=True, text=True)
    rows = (line.split(None, 1) for line in listing.stdout.splitlines())
    return {
        int(pid): args
        for pid, args in rows
        if f"{project.root} " in args or str(host.binary) in args
    }


def transcripts(host):
    folder = Path(host.env["CLAUDE_CONFIG_DIR"], "projects")
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def waiting_probe(host, project):
    """A probe whose answer is held back: what releases it, its processes, and the prober's pid."""
    release = threading.Event()
    host.api.script(lambda _: release.wait(PATIENCE_SECONDS * 2) and say("late"), cue=FORK)
    probed_turn(host, project)
    wait_for(lambda: host.sent(FORK))
    running = processes_of(host, project)
    (prober,) = [pid for pid, args in running.items() if "lab.prober" in args]
    return release, running, prober


def test_a_probe_asks_a_copy_while_the_session_goes_its_way(host, project):
    release = threading.Event()
    host.api.script(lambda _: release.wait(PATIENCE_SECONDS) and say(SIGNATURE), cue=FORK)

    probed_turn(host, project)  # it has ended, with the probe's answer still held back
    before = transcripts(host)
    (request,) = wait_for(lambda: host.sent(FORK))
    reserved = read_book(project.root).spent
    release.set()
    wait_for(lambda: not processes_of(host, project))

    assert "look at the cart" in request.text
    assert "Quote the line that defines `add_item`" in request.news
    assert not request.body.get("tools")
    assert len(host.sent(FORK)) == 1
    assert transcripts(host) == before
    assert not any(b"Quote the line" in text for text in before.values())
    assert not (project.root / "shadowed").exists()
    assert 0 < read_book(project.root).spent < reserved
    (row,) = project.plateau_json("report")["rows"]
    assert [(probe["kind"], probe["verdict"]) for probe in row["probes"]] == [("read", "exact")]


def test_a_probe_that_might_pass_the_cap_is_never_sent(host, project):
    probed_turn(host, project, budget=0.05)
    wait_for(lambda: read_book(project.root).trouble and not processes_of(host, project))

    assert (host.sent(FORK), read_book(project.root).spent) == ([], 0)
    assert "more than the cap leaves" in project.plateau("report").stdout


def test_an_api_error_is_not_graded_or_retried(host, project):
    host.api.script(say("overloaded", status=500), cue=FORK)
    probed_turn(host, project)
    wait_for(lambda: read_book(project.root).trouble and not processes_of(host, project))

    assert len(host.sent(FORK)) == 1
    assert project.plateau_json("report")["rows"][0]["probes"] == []


def test_a_killed_probe_takes_its_fork_along_and_stays_charged(host, project):
    release, running, prober = waiting_probe(host, project)
    assert len(running) > 1

    os.kill(prober, signal.SIGKILL)
    wait_for(lambda: not processes_of(host, project))
    release.set()

    assert read_book(project.root).spent > 0.1


def test_a_held_out_compaction_reaches_the_ledger_when_the_session_ends(host, project):
    read = call("Read", file_path=str(project.write("cart.py", SIGNATURE)))
    project.write("bridge.toml", "[lab]\nholdout_rate = 1\n")
    host.init()
    resume = ("--resume", host.run("look", read, say("Done.")).session)
    host.run("/compact", flags=resume)
    last = host.run("go on", read, say("Done."), flags=resume)

    (row,) = read_ledger(project.root).own
    (usage,) = last.result["modelUsage"].values()
    assert [(each.index, each.holdout_percent) for each in row.compactions] == [("withheld", 100)]
    assert (row.turns, row.rederivations) == (2, 1)
    assert row.tokens == usage["inputTokens"] + usage["outputTokens"]
    assert host.sent(FORK) == []


def test_a_model_proposes_through_one_call_with_no_tools(host, project):
    project.write("CLAUDE.md", "The project's private notes.\n")
    save_team_rows(project.root, simulate(0, 6))
    offered = [
        {"name": "Fade slower", "key": "selector.tau_turns", "value": 6, "bet": "more recall"},
        {"name": "Spend more", "key": "lab.probe_budget_usd", "value": 900},
        {"name": "Too much", "key": "selector.bridge_quota", "value": 7},
    ]
    host.api.script(say(f"```json\n{json.dumps(offered)}\n```"), cue="Report:")

    advice = project.plateau_json("propose", "--model", env=host.env)

    (request,) = host.api.requests
    assert not request.body.get("tools")
    assert "private notes" not in request.text
    assert str(project.root) not in request.text
    assert [each["name"] for each in advice["proposals"]] == ["Fade slower"]
    assert "selector.tau_turns = 6" in project.read(advice["file"])


def test_a_probe_that_is_told_to_end_removes_its_copy_of_the_transcript(host, project):
    release, running, prober = waiting_probe(host, project)
    (copy,) = {Path(word) for word in " ".join(running.values()).split() if "fork.jsonl" in word}
    assert copy.exists()

    os.kill(prober, signal.SIGTERM)
    wait_for(lambda: not processes_of(host, project))
    release.set()

    assert not copy.exists()
    assert "no answer" in read_book(project.root).trouble
