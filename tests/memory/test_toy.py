"""The carry rule against its ground truth, alone and then through the installed hooks."""

import json

import pytest

from plateau_bridge.memory.carry import Placed, carry
from tests.support.transcripts import Transcript
from tests.support.work import Work, line_with

CLIENT = """import requests

def charge(order, retries=0, timeout=2):
    return requests.post(GATEWAY, json=build_request(order), timeout=timeout)
"""
REFUND = """def refund(order):
    return post(build_request(order))
"""


@pytest.fixture
def toy(reference_data):
    return json.loads(reference_data("continuum_toy.json").read_text())


@pytest.mark.parametrize("arm", ["truncated", "continuum"])
@pytest.mark.parametrize("turn", range(1, 9))
def test_the_rule_gives_each_expected_result(toy, arm, turn):
    nodes = {
        node["id"]: Placed(
            node["turn"], node["kind"] in toy["knowledge_kinds"], node["truncated_only"]
        )
        for node in toy["nodes"]
        if arm == "truncated" or not node["truncated_only"]
    }
    arrows = [(edge["src"], edge["dst"]) for edge in toy["edges"]]

    result = carry(nodes, arrows, turn, toy["window_requests"], enabled=arm == "continuum")

    assert toy["expected"][arm][str(turn)] == {
        "reachable": result.reachable,
        "rederived_actions": result.rederived,
        "carried": sorted(result.carried),
        "window_cutoff": result.cutoff,
    }


def test_the_rule_carries_old_knowledge_through_actions_and_survives_a_cycle():
    nodes = {"old": Placed(1, True), "act": Placed(1, False), "new": Placed(2, True)}
    nodes |= {"now": Placed(3, False), "aside": Placed(1, True), "later": Placed(4, True)}
    arrows = [("old", "act"), ("act", "new"), ("new", "now"), ("now", "act"), ("later", "now")]

    assert carry(nodes, arrows, 3, window=2).carried == ("old",)
    assert carry(nodes, arrows, 3, window=0).carried == ("new", "old")
    assert carry(nodes, arrows, 3, window=3).reachable == "all"
    assert carry(nodes, arrows, 3, window=2, enabled=False).reachable == "0/1"


def play(work):
    """The continuum arm, scripted, one prompt a turn. Returns its nodes and turn 5's block."""
    ids = {}
    work.prompt("The checkout test fails now and then")
    timeout = "E   TimeoutError: payment.charge took too long\n1 failed"
    ids["a1"] = work.bash("pytest -q", timeout, "I'll reproduce it first.", failed=True)
    work.stop()
    work.prompt("Look into it")
    ids["a2"] = work.read("payment/client.py", CLIENT, "The TimeoutError comes from the client.")
    work.stop()
    work.prompt("Go on")
    hit = "orders/checkout.py:12:    with db.transaction(): charge(order)"
    ids["a3"] = work.grep(r"charge\(", hit, "charge() has no retries. Who calls it?")
    work.stop()
    work.prompt("Fix it")
    work.say(
        "DECISION: give charge() retries=2 and an idempotency key, as it runs in a transaction"
    )
    new = "def charge(order, idempotency_key, retries=2"
    ids["a4"] = work.edit("payment/client.py", "def charge(order, retries=0", new, "Applying that.")
    work.stop()
    work.prompt("Does it work?")
    missing = "FAILED tests/test_refund.py::test_refund - KeyError: 'idempotency_key'"
    ids["a5"] = work.bash("pytest -q", missing, "Checking.", failed=True)
    block = work.compact()
    work.stop()
    work.prompt("Why is that?")
    reason = "test_refund broke on the idempotency key that I added."
    ids["a6"] = work.read("payment/refund.py", REFUND, reason)
    work.stop()
    work.prompt("Mend that too")
    ids["a7"] = work.edit(
        "payment/refund.py", "(order))", "(order, None))", "refund() passes none."
    )
    ids["a8"] = work.bash("pytest -q", "9 passed", "Checking.")
    work.stop()
    work.prompt("Now subscriptions")
    reason = "They also charge in a transaction, so the same idempotency key and retries apply."
    ids["a9"] = work.edit("billing/subscriptions.py", "", "renew(plan)\n", reason)
    work.stop()
    requests, errors = work.nodes("request"), work.nodes("error")
    symbols = {node.name: node.id for node in work.nodes("symbol")}
    ids |= {"q1": requests[0].id, "q2": requests[7].id, "e1": errors[0].id, "e2": errors[1].id}
    ids |= {"f1": symbols["charge"], "f2": work.nodes("fact")[0].id, "f3": symbols["refund"]}
    return ids | {"d1": work.nodes("decision")[0].id}, block


def test_the_hooks_draw_all_fourteen_arrows_and_carry_the_first_error(toy, project):
    work = Work(project, processes=True)
    ids, block = play(work)
    labels = {node: label for label, node in ids.items()}
    rows = work.rows("SELECT parent, child, inferred FROM arrows")
    drawn = {(labels.get(parent), labels.get(child)): inferred for parent, child, inferred in rows}
    edges = [edge for edge in toy["edges"] if edge["src"] in ids and edge["dst"] in ids]
    because = {(edge["src"], edge["dst"]) for edge in edges if edge["rel"] == "because"}

    assert len(because) == 14
    assert {(edge["src"], edge["dst"]) for edge in edges} <= set(drawn)
    assert line_with(block, "TimeoutError").endswith("◉")
    spurious = {arrow for arrow, inferred in drawn.items() if inferred} - because
    assert spurious == {("f1", "a4")}


@pytest.mark.parametrize("prompt_hook", [True, False])
@pytest.mark.parametrize("clock", [None, 1_700_000_000, 4_000_000_000])
def test_the_first_error_is_carried_whatever_the_transcripts_clock(work, clock, prompt_hook):
    work.transcript = Transcript(work.project.root, work.session, start=clock)
    if not prompt_hook:
        work.prompt = work.transcript.prompt

    _, block = play(work)

    assert line_with(block, "error", "TimeoutError").endswith("◉")
    assert line_with(block, "decided give charge() retries=2").endswith("◉")
    assert "→ open (pytest -q)" in line_with(block, "KeyError")
