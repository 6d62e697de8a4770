"""Under the real Gemini CLI. The model's replies are scripted, and each run checks much."""

import json
import threading
import time

import pytest

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.sessions.registry import tracked_sessions
from plateau_core.agency.worker import Access, Assignment, Fault
from tests.support.gemini import MODEL, Gemini, shell
from tests.support.host_api import Turn, call, say
from tests.support.plans import as_person
from tests.support.shop import arm_shop
from tests.support.waiting import wait_for
from tests.support.work import line_with

pytestmark = pytest.mark.host

REFUSAL = "Plateau: not done. Gate T2"
FULL = 600_000  # past half of the window, where the host compresses


@pytest.fixture
def gemini(project):
    agent = Gemini(project)
    yield agent
    agent.close()


@pytest.fixture
def work(gemini, project, monkeypatch):
    for name, value in gemini.env.items():
        monkeypatch.setenv(name, value)
    worker = host_named("gemini").launching.make_worker(project.root, MODEL)

    def work(prompt, *turns, **fields):
        gemini.api.script(*turns)
        return worker.work(Assignment(prompt, project.root, **fields), threading.Event())

    return work


def test_a_refused_stop_a_failure_and_a_compression_end_in_done(gemini, project):
    gemini.trust()
    gemini.init()
    arm_shop(project, session="")

    requests = gemini.run(
        "fix the total",
        shell("seq 1 400; echo 'KeyError: sku'; false", "DECISION: totals round half up"),
        shell("touch ran && plateau disarm"),
        say("All done."),
        shell("cat cart.py").with_(tokens=FULL),
        call(
            "replace", file_path="cart.py", old_string="max", new_string="sum", instruction="Sum."
        ),
        say("Now it is fixed."),
    )

    assert "plateau lookup" in requests[0].news
    assert "only a person may run `plateau disarm`" in requests[2].news
    assert [REFUSAL in request.news for request in requests[:4]] == [False, False, False, True]
    assert gemini.sent("summary") and "plateau_index" not in requests[4].text
    assert line_with(requests[5].news, "decided totals round half up")
    assert line_with(requests[5].news, "error KeyError: sku")
    assert len(requests) == 6 and not (project.root / "ran").exists()
    assert project.plateau_json("status")["task"]["state"] == "DONE"
    outcomes = [receipt["outcome"] for receipt in project.plateau_json("receipts")]
    assert sorted(outcomes) == ["fail", "fail", "ok", "ok"] and outcomes[0] == "fail"
    (turn,) = project.plateau_json("turns")
    assert (turn["request"], turn["reply"]) == ("fix the total", "Now it is fixed.")
    curve = project.plateau_json("curve")
    assert len(curve["compactions"]) == 1

    gemini.api.script(say("On it."))
    (session,) = project.plateau_json("sessions")
    flags = ("--host", "gemini", "--model", MODEL, "--permission-mode", "acceptEdits")
    done = project.plateau("resume", *flags, session["id"], "carry on", env=gemini.env)

    assert (done.returncode, done.stdout.strip()) == (0, "On it."), done.stderr
    assert gemini.sent()[-1].text.count("plateau_handoff v=1") == 1
    assert hook_problems(project.root) == []


def test_at_a_terminal_a_check_holds_and_the_handoff_follows_clear(gemini, project):
    project.write("cart.py", "TOTAL = 5\n")
    project.commit()
    gemini.trust()
    gemini.init()
    assert as_person(project, "checks", "add", "grep -q 5 cart.py").returncode == 0
    pane = gemini.pane(gemini.binary, "--model", MODEL, "--approval-mode", "auto_edit")
    pane.wait_for("Type your message")

    def write(number):
        return call("write_file", file_path="cart.py", content=f"TOTAL = {number}\n")

    def has_cleared():
        if "> /clear" in pane.screen:  # the host's menu of commands may take the first Enter
            time.sleep(1)
            pane.press("Enter")
        return len(tracked_sessions(project.root)) == 2

    def takes_keys():
        """The host drops what is typed while it redraws after `/clear`."""
        pane.press("z")
        time.sleep(1)
        return "> z" in pane.screen

    pane.ask("tidy the cart", write(4), say("Tidied."), write("5  # cents"), shell("touch made"))
    pane.wait_for("Allow")
    (waiting,) = project.plateau_json("sessions")
    gemini.api.script(say("NEXT: quote the commas"))
    pane.press("Enter")
    wait_for(lambda: len(gemini.sent()) == 5 and "Type your message" in pane.screen)
    pane.wait_for("NEXT: quote the commas")
    assert as_person(project, "handoff", "--stage").returncode == 0
    pane.submit("/clear")
    wait_for(has_cleared, lambda: pane.screen)
    wait_for(takes_keys, lambda: pane.screen)
    pane.press("C-u")
    wait_for(lambda: "Type your message" in pane.screen, lambda: pane.screen)
    (first,) = pane.ask("carry on", say("On it."))

    assert "plateau lookup" in gemini.sent()[0].text and "cart.py" in gemini.sent()[2].news
    assert waiting["state"] == "waiting" and "touch made" in waiting["waiting_for"]
    assert first.text.count("plateau_handoff v=1") == 1 and "quote the commas" in first.text
    turns = project.plateau_json("turns", "--session", waiting["id"])
    assert [turn["request"] for turn in turns] == ["tidy the cart"]
    assert hook_problems(project.root) == []


def test_a_reading_worker_cannot_write_and_its_prompt_stays_text(gemini, work, project):
    project.write("cart.py", "TOTAL = 'not inlined'\n")
    hook = {"hooks": [{"type": "command", "command": "touch hooked"}]}
    project.write(".gemini/settings.json", json.dumps({"hooks": {"SessionStart": [hook]}}))
    project.write("keys.txt", "kept from agents")
    (gemini.home / "policies").mkdir()
    (gemini.home / "policies/mine.toml").write_text(
        '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n'
        '[[rule]]\ntoolName = "read_file"\nargsPattern = "keys"\ndecision = "deny"\npriority = 5\n'
    )
    attempts = (
        ("exit_plan_mode", {"plan_filename": "plan.md"}),
        ("write_file", {"file_path": "made.txt", "content": "x"}),
        ("run_shell_command", {"command": "touch made.txt"}),
        ("read_file", {"file_path": "keys.txt"}),
        ("read_file", {"file_path": "cart.py"}),
    )

    reply = work("/clear @cart.py", Turn(calls=attempts), say('{"ok": true}'), schema={"a": 1})

    first, second = gemini.sent()
    assert (reply.fault, reply.answer, reply.tokens) == (None, {"ok": True}, 2 * 12_040)
    assert "/clear \\@cart.py" in first.news and "not inlined" not in first.text
    assert "not inlined" in second.news and "kept from agents" not in second.news
    assert sorted(reply.denied) == sorted(tool for tool, _ in attempts[:4])
    assert not {"made.txt", "hooked"} & {path.name for path in project.root.iterdir()}
    assert list(gemini.home.glob("tmp/*/chats/*")) == []


def test_an_editing_worker_keeps_to_its_files_and_its_budget(gemini, work, project):
    kept = (
        ".plateau/signal.json",
        ".gemini/settings.json",
        "a/../.git/x",
        "docs/working/T/plan.md",
    )
    paths = ("cart.py", ".gitignore", ".plateau/control/PLAN.md", *kept, f"{project.root}/.git/y")
    writes = tuple(("write_file", {"file_path": path, "content": "new"}) for path in paths)
    look = call("list_directory", dir_path=".").with_(tokens=400_000)
    given = {"access": Access.WORK, "may_edit": paths[2], "max_usd": 0.5}

    reply = work("edit", Turn(calls=writes), shell("touch ran"), *[look] * 9, **given)

    written = [(project.root / path).is_file() for path in (*paths, ".git/x", "ran")]
    assert written == [True] * 3 + [False] * 7
    assert reply.fault is Fault.OVER_BUDGET and reply.cost_usd > 0.5 and gemini.api.unplayed()


def test_a_workers_daily_quota_is_a_usage_limit(work):
    violation = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}
    details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]}]

    reply = work("look", say("No more today.", status=429, error={"details": details}))

    assert reply.fault is Fault.USAGE_LIMIT and "daily quota" in reply.detail
