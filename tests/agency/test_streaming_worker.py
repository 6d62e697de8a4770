"""The limits and the reading of answers that every host but Claude Code shares."""

import json
import sys
import threading
from dataclasses import dataclass

import pytest

from plateau_bridge.hosts.faults import reset_time
from plateau_bridge.hosts.workers import StreamingWorker, WorkerCommand, last_object
from plateau_bridge.model.events import Usage
from plateau_core.agency.worker import Access, Assignment, Fault

FOREVER = "while True: tell('called', 'read'); tell('returned', 'x' * 4000); time.sleep(0.01)"
_START = "import json, sys, time\ndef tell(*row): print(json.dumps({'row': row}), flush=True)\n"


@dataclass(frozen=True)
class Scripted(StreamingWorker):
    script: str = ""

    def command(self, assignment, scratch):
        return WorkerCommand([sys.executable, "-S", "-c", _START + self.script], assignment.prompt)

    def read(self, event, log):
        name, *values = event["row"]
        if name == "spent":
            values[0] = Usage(*values[0])
        getattr(log, name)(*values)


@pytest.fixture
def work(tmp_path):
    def work(script, model="", max_calls=100, **terms):
        worker = Scripted(tmp_path, model, max_calls, script=script)
        return worker.work(Assignment("Go.", tmp_path, **terms), threading.Event())

    return work


def test_the_schema_is_in_the_prompt_and_the_last_message_is_the_answer(work):
    script = "tell('said', '{\"early\": 1}'); tell('called', 'read'); tell('returned', '')\n"
    script += "tell('said', 'Done: ```json\\n', True)\n"
    script += "tell('said', json.dumps({'asked': sys.stdin.read()}) + '\\n```', True)"
    reply = work(script, schema={"type": "object"})
    assert reply.fault is None and list(reply.answer) == ["asked"]
    assert reply.answer["asked"].endswith(json.dumps({"type": "object"}))
    assert work("tell('said', 'All fine.')", schema={"type": "object"}).fault is Fault.NO_ANSWER


@pytest.mark.parametrize("model", ["gpt-5", "no-such-model", ""])
def test_a_worker_that_never_reports_is_stopped_at_its_dollars(work, model):
    reply = work(FOREVER, model, max_usd=0.1)
    assert reply.fault is Fault.OVER_BUDGET and 0.1 <= reply.cost_usd < 1


def test_a_worker_is_stopped_at_its_calls_and_may_make_none_without_access(work):
    assert work(FOREVER, max_calls=3).detail == "the worker went past its limit of 3 tool calls"
    script = "tell('called', 'read'); tell('said', '18')"
    assert work(script, access=Access.NONE).fault is Fault.NO_ANSWER


@pytest.mark.parametrize(
    ("model", "report", "usd"),
    [
        ("openai/gpt-5", "[100_000, 0, 0, 10_000]", 0.225),
        ("no-such-model", "[100_000, 0, 0, 10_000]", 0.75),
        ("no-such-model", "[100_000, 0, 0, 10_000], 0.3", 0.3),
        ("no-such-model", "[0, 0, 0, 0]", 0.05),
    ],
)
def test_reported_tokens_replace_the_estimate_and_a_paid_answer_is_kept(work, model, report, usd):
    reply = work(f"tell('said', 'ok'); tell('spent', {report})", model, max_usd=0.01)
    assert (reply.fault, reply.answer) == (None, {"text": "ok"})
    assert reply.cost_usd == pytest.approx(usd, abs=0.001)


def test_a_usage_limit_is_free_and_a_host_that_cannot_start_is_broken(work):
    reply = work("tell('failed', 'You have hit your usage limit. Try again in 2 hours.'); 1 / 0")
    assert reply.fault is Fault.USAGE_LIMIT and reply.resets_at and reply.cost_usd == 0
    assert work("sys.exit('unknown flag')").fault is Fault.BROKEN


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Your quota will reset after 2h3m4s.", 7384),
        ("Try again in 1 day 2 hours 5 minutes.", 93_900),
        ("or try again at Jan 2nd, 1970 3:15 AM (UTC).", 98_100),
        ("retry in 500ms", None),
    ],
)
def test_each_hosts_way_to_name_a_reset(text, seconds):
    assert reset_time(text, 0) == seconds


def test_a_part_of_a_broken_answer_is_not_the_answer():
    assert last_object('{"rows": [{"id": "T1"}, {"id": ') is None
    assert last_object('Use {braces}. {"a": {"b": 1}} So {}.') == {"a": {"b": 1}}
