"""Questions, grades, the cap, and who may turn probes on. tests/host runs whole probes."""

import shutil
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from plateau_bridge.hosts.claude_code.fork import most_usd
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.lab import spending
from plateau_bridge.lab.experiments import read_experiments
from plateau_bridge.lab.prober import cancel_after_session
from plateau_bridge.lab.questions import ProbeQuestion, grade, next_question
from plateau_bridge.sessions.registry import TrackedSession, save_session
from plateau_bridge.store.connection import reading
from plateau_core.settings.load import load_settings
from tests.support.project import Project
from tests.support.transcripts import Transcript

SPEND = "[lab]\nshadow_probes = true\nprobe_budget_usd = 500\n"


def test_questions_take_each_age_in_turn_and_never_repeat(project):
    session = Transcript(project.root, "s1", start=1_790_000_000)
    session.prompt("work")
    session.read("cart.py", "def add_item(sku, quantity=1):\n    pass\ndef guessable():\n")
    session.say("Reading.")
    session.say("Still reading.", tokens=70_000)
    session.compact()
    session.bash("pytest -q", "KeyError: missing price", failed=True)
    session.say("Thinking.")
    session.edit("tax.py", "def tax_rate(region):\n    pass\n", tokens=40_000)
    session.say("Done.")
    catch_up(project.root)

    asked = []
    with reading(project.root) as db:
        while question := next_question(db, "s1", [each.id for each in asked]):
            asked.append(question)

    assert [(each.kind, each.age, each.crossed) for each in asked] == [
        ("decided", 0, 0),
        ("exec", 29_000, 0),
        ("read", 88_000, 1),
    ]
    assert not any(each.expected in each.prompt for each in asked)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("`DEF add_item(sku,  quantity=1):`", "exact"),
        ("```python\ndef add_item(sku, quantity=1):\n```", "exact"),
        ("def add_item(sku, quantity)", "fuzzy"),
        ("def add_item(...) in cart.py", "wrong"),
        ("UNKNOWN", "wrong"),
    ],
)
def test_grading(reply, verdict):
    question = ProbeQuestion(
        "read", "Quote `add_item` in cart.py.", "def add_item(sku, quantity=1)"
    )
    assert grade(question, reply) == verdict


def test_the_cap_holds_between_processes(project):
    with ProcessPoolExecutor(8, get_context("spawn")) as pool:
        tries = [pool.submit(spending.reserve, project.root, str(n), 0.3, 1.0) for n in range(64)]
    assert sum(each.result() for each in tries) == 3
    assert spending.read_book(project.root).spent == pytest.approx(0.9)


def test_a_probe_is_charged_once_and_in_full_until_its_cost_is_known(project):
    root = project.root
    assert spending.reserve(root, "a", 0.6, 1.0)
    assert not spending.reserve(root, "a", 0.1, 1.0)
    spending.settle(root, "a", 0.6, None, "timed out")
    assert not spending.reserve(root, "b", 0.6, 1.0)
    spending.settle(root, "a", 0.6, 0.1, "")
    assert spending.reserve(root, "b", 0.6, 1.0)


def test_a_price_above_our_list_raises_every_later_reserve(project):
    spending.reserve(project.root, "a", 0.1, 1.0)
    spending.settle(project.root, "a", 0.1, 0.4, "")
    assert not spending.reserve(project.root, "b", 0.2, 1.0)
    assert most_usd("something-new", 50_000) == most_usd("claude-opus-4-1", 50_000) > 0.75


def test_every_experiment_is_off_until_the_person_turns_it_on(project):
    assert read_experiments(project.root).running == []
    project.write(".plateau/config.toml", SPEND)
    assert read_experiments(project.root).running == ["probes $0.00 of $500.00"]


@pytest.mark.parametrize("way", ["tracked", "linked file", "linked folder", "archive", "team"])
def test_a_file_that_came_with_the_project_cannot_spend(project, tmp_path, way):
    shipped = {"tracked": ".plateau/config.toml", "archive": ".plateau/config.toml"}
    project.write(shipped.get(way, "bridge.toml" if way == "team" else "etc/config.toml"), SPEND)
    if way == "linked folder":
        (project.root / ".plateau").symlink_to("etc")
    elif way == "linked file":
        (project.root / ".plateau").mkdir()
        (project.root / ".plateau/config.toml").symlink_to("../etc/config.toml")
    load_settings(project.root)  # its cache is shipped too
    project.git("add", "-f", ".")
    project.commit()
    clone = Project(tmp_path.resolve() / "clone")
    project.git("clone", "-q", ".", clone.root)
    if way == "archive":
        shutil.rmtree(clone.root / ".git")

    settings = load_settings(clone.root)

    assert (settings.flag("lab.shadow_probes"), settings.number("lab.probe_budget_usd")) == (
        False,
        10,
    )
    assert [(p.line, "is ignored" in p.message) for p in settings.problems] == [
        (2, True),
        (3, True),
    ]


def test_following_the_advice_about_a_tracked_file_is_enough(project):
    project.write(".plateau/config.toml", SPEND)
    project.git("add", "-f", ".plateau/config.toml")
    message = load_settings(project.root).problems[0].message

    project.git(*message.split("`")[1].split()[1:])

    assert load_settings(project.root).flag("lab.shadow_probes")


def test_a_probe_is_called_off_once_its_session_has_ended(project):
    session, cancel = TrackedSession("s1"), threading.Event()
    save_session(project.root, session)
    job = (project.root, "s1", cancel, 0)
    threading.Thread(target=cancel_after_session, args=job, daemon=True).start()
    assert not cancel.wait(0.7)

    session.ended_at = 1.0
    save_session(project.root, session)

    assert cancel.wait(30)
