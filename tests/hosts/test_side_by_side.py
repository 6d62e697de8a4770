"""Several hosts in one repository: their labels, arming, and handing work from one to another."""

import os
import time

import pytest

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.launch import prepare_launch
from plateau_bridge.handoff.stage import read_staging, stage
from plateau_bridge.hooks.main import run_steps
from plateau_bridge.hosts.registry import DEFAULT_HOST, HOSTS, host_named
from plateau_bridge.ingest.recorder import record_live
from plateau_bridge.install.register import install_hooks
from plateau_bridge.model.events import HOOK, Origin, UsageLimit
from plateau_bridge.model.hook_events import BEFORE_CALL, SESSION_START, TURN_END
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.store.connection import reading
from plateau_bridge.store.sessions import list_sessions
from plateau_core.authority.arming import read_arming
from plateau_core.errors import PlateauError
from plateau_core.tasks.actions import arm
from tests.hosts.test_conformance import samples, scripted
from tests.support.app import press, running, screen_text, see, until
from tests.support.handoffs import GOAL, half_done
from tests.support.plans import PERSON, as_person

CODEX, GEMINI, OPENCODE = map(host_named, ("codex", "gemini", "opencode"))


@pytest.fixture
def work(project):
    """Session s1 of the default host is still open, and is armed."""
    work = half_done(project)
    send(project, DEFAULT_HOST, "s1")
    arm(work.task, "s1", PERSON)
    return work


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Programs that only say how they were started. tests/host has the real ones."""
    for host in HOSTS[1:]:
        (tmp_path / host.name).write_text(f"#!/bin/sh\necho {host.name} started\n")
        (tmp_path / host.name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")


def send(project, host, session, kind=SESSION_START, environ=None):
    event = scripted(host, project, kind)
    event.session, event.environ = session, {**event.environ, **(environ or {})}
    return run_steps(event).render()


@pytest.mark.parametrize("host", HOSTS[1:], ids=lambda host: host.name)
def test_only_the_chosen_host_takes_the_handoff_once_and_is_then_held(project, work, host):
    stage(work.task, work.handoff(), PERSON, time.time(), host)

    for other in (other for other in HOSTS if other is not host):
        assert GOAL not in send(project, other, f"a-{other.name}")
    assert GOAL in samples(host).context_in(send(project, host, "heir"))
    assert GOAL not in send(project, host, "later")
    assert read_arming(work.root).session == "heir"
    assert "not done" in samples(host).refusal_in(send(project, host, "heir", TURN_END))


def test_a_handoff_staged_for_no_other_host_stays_with_its_own(project):
    work = half_done(project)
    stage(work.task, work.handoff(), PERSON, time.time())

    assert GOAL not in send(project, GEMINI, "other")
    assert GOAL in send(project, DEFAULT_HOST, "own")


def test_a_launch_by_no_person_gives_the_handoff_and_leaves_the_arming(project, work, on_path):
    launch = prepare_launch(work.root, work.handoff(), host=OPENCODE)

    assert GOAL not in send(project, GEMINI, "other", environ=launch.env)
    assert GOAL in send(project, OPENCODE, "heir", environ=launch.env)
    assert read_arming(work.root).session == "s1"


def test_the_arming_never_goes_to_a_host_that_could_not_be_held(work, on_path):
    with pytest.raises(PlateauError, match="plateau init --host opencode"):
        prepare_launch(work.root, work.handoff(), host=OPENCODE, presence=PERSON)

    assert read_staging(work.root) is None


def test_a_person_can_launch_a_host_that_will_ask_for_trust(work, on_path):
    install_hooks(work.root, host=CODEX)

    with pytest.raises(PlateauError, match="trust"):
        prepare_launch(work.root, work.handoff(), host=CODEX, presence=PERSON, headless=True)
    launch = prepare_launch(work.root, work.handoff(), host=CODEX, presence=PERSON)

    assert "trust" in launch.warning and read_staging(work.root).host == "codex"


def test_a_persons_resume_starts_the_other_host_and_moves_the_arming(project, work, on_path):
    install_hooks(work.root, host=OPENCODE)
    work.checkpoint()

    assert "opencode started" in as_person(project, "resume", "--host", "opencode").output
    assert GOAL in send(project, OPENCODE, "heir")
    assert read_arming(work.root).session == "heir"


def test_arming_can_wait_for_one_hosts_next_session(project, work):
    said = as_person(project, "arm", "--host", "gemini").output

    assert "next session of Gemini CLI" in said and "plateau init --host gemini" in said
    send(project, OPENCODE, "other")
    send(project, GEMINI, "meant")
    assert read_arming(work.root).session == "meant"


@pytest.mark.parametrize("name", [".codex/config.toml", "opencode.json", ".opencode/plugins/a.js"])
def test_an_armed_session_may_change_no_hosts_settings(project, work, name):
    def answer(session):
        event = scripted(DEFAULT_HOST, project, BEFORE_CALL, f"echo > {name}")
        event.session = session
        return run_steps(event).refusal

    assert "controls its hooks" in answer("s1") and not answer("free")


def test_a_fresh_session_in_place_ends_one_that_did_not_say_so(project, work):
    for session, source in (("old", "startup"), ("new", "clear")):
        event = scripted(OPENCODE, project, SESSION_START)
        event.session, event.source, event.host_pid = session, source, os.getpid()
        run_steps(event)
        if session == "old":
            arm(work.task, "old", PERSON)

    assert read_arming(work.root).session == "new" and not read_session(work.root, "old").live


async def test_each_hosts_first_session_appears_while_the_app_runs(project):
    async with running(project.root, watch=True) as pilot:
        for host in HOSTS[1:]:
            samples(host).write_session(project.root)
            await until(pilot, lambda host=host: host.name in hosts_recorded(project))
        await press(pilot, "s")
        assert all(f"{host.name} · 2 calls" in screen_text(pilot.app) for host in HOSTS[1:])


def hosts_recorded(project):
    with reading(project.root) as db:
        return [each.host for each in list_sessions(db) if each.receipts == 2]


def test_every_hosts_sessions_are_listed_with_their_host(project):
    for host in HOSTS:
        samples(host).write_session(project.root)

    sessions = project.plateau_json("receipts", "--sessions")
    printed = project.plateau("receipts").stdout

    assert sorted(each["host"] for each in sessions) == sorted(host.name for host in HOSTS)
    assert all(f"{each['id']}  {each['host']}" in printed for each in sessions)
    found = project.plateau("lookup", "cart", "--session", sessions[0]["id"]).stdout
    assert f"fix the cart [{sessions[0]['host']}]" in found


def test_a_handoff_names_another_host_and_resumes_in_it(project, on_path):
    work = half_done(project)
    samples(OPENCODE).write_session(project.root)
    (session,) = (s for s in project.plateau_json("receipts", "--sessions") if s["id"] != "s1")

    handoff = build_handoff(work.task, session["id"])

    assert "the session ran in: OpenCode" in handoff.text
    assert prepare_launch(work.root, handoff).host is OPENCODE


@pytest.mark.parametrize(
    ("host", "file"), [("gemini", ".gemini/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_init_names_the_other_hosts_and_leaves_a_shared_file_in_view(project, host, file):
    project.write(file, "{}")

    plain, other = project.plateau("init"), project.plateau("init", "--host", host)

    assert f"`plateau init --host {host}`" in plain.stdout
    assert f"git does not ignore {file}" in other.stdout
    assert project.git("status", "--short", "-uall").split() == ["??", file]


async def test_a_usage_limit_offers_another_agent(project, work, on_path):
    record_live(work.root, [UsageLimit(Origin("s1", HOOK, str(work.root)), time.time() + 600)])
    install_hooks(work.root)
    async with running(work.root) as pilot:
        await see(pilot, "usage limit: hand over to another agent")
        pilot.app.perform("hand-over")
        await see(pilot, "Hand the work to")
        await press(pilot, "G", "enter")
        await see(pilot, "for a fresh session in OpenCode")
        await press(pilot, "s")
        assert ".opencode/plugins/plateau.js" in screen_text(pilot.app)
        await press(pilot, "y")
        await see(pilot, "handoff staged: start opencode here")
