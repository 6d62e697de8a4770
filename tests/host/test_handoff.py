"""The daily loop under the real Claude Code. Assertions are on what the model was sent."""

import pytest

from plateau_bridge.handoff.stage import read_staging
from plateau_bridge.sessions.hook_log import read_log
from plateau_core.authority.arming import read_arming
from plateau_core.signal.store import set_goal
from tests.support.host_api import bash, call, say
from tests.support.plans import approved, as_person, row
from tests.support.waiting import wait_for

pytestmark = pytest.mark.host

GOAL = "ship the CSV export"
NEXT = "quote the commas in write_row"
SECRET = "ghp_" + "Qx7" * 12
PROMPT = "start the exporter"
OLD = ("OLD-THINKING", "OLD-OUTPUT", SECRET)


def working_turns(project):
    source = "def write_row(cells):\n    return ','.join(cells)\n"
    last_words = f"OLD-REPLY\nDECISION: use csv because TOKEN={SECRET} works\nNEXT: {NEXT}"
    return (
        call("Write", file_path=str(project.root / "export.py"), content=source),
        bash(f"API_TOKEN={SECRET} printf 'OLD-%s' OUTPUT", "OLD-REASON"),
        say(last_words, thinking="OLD-THINKING"),
    )


def assert_carries_state_only(request):
    for words in ("<plateau_handoff v=1>", GOAL, NEXT, "use csv", "<plateau_index>", "write_row"):
        assert words in request.text
    assert [words for words in OLD if words in request.text] == []


@pytest.fixture
def planned(project):
    approved(project, row("T1", "grep -q csv export.py", action="quote commas"))
    set_goal(project.root, GOAL)


def test_work_checkpoint_stage_and_only_the_next_session_gets_it(host, project, planned):
    host.init()
    old = host.run(PROMPT, *working_turns(project))
    assert "OLD-OUTPUT" in old.requests[-1].text
    assert project.plateau("checkpoint").returncode == 0
    assert as_person(project, "handoff", "--stage").returncode == 0

    new = host.run("carry on", say("On it."))
    assert_carries_state_only(new.requests[0])
    assert read_staging(project.root).taken_by == new.session != old.session

    second = host.run("something else", say("Fine."))
    assert NEXT not in second.requests[0].text and "<plateau_h" not in second.requests[0].text
    assert read_log(project.root) == []


def test_five_keys_in_two_panes(host, project, planned):
    host.init()
    agent = host.interactive()
    agent.ask(PROMPT, *working_turns(project))
    agent.wait_for(NEXT)
    assert as_person(project, "arm").returncode == 0
    app = host.pane("plateau-tui", width=80, height=24)
    app.wait_for("quote commas")
    for key, shown in (
        ("c", NEXT),
        ("Enter", "will change"),
        ("Enter", "s stage"),
        ("s", "/clear"),
    ):
        app.press(key)
        app.wait_for(shown)

    side = host.run("a side question", say("An answer."))
    assert NEXT not in side.requests[0].text

    agent.submit("/clear")
    successor = wait_for(lambda: read_staging(project.root).taken_by, lambda: agent.screen)
    app.wait_for(successor[:8])
    assert read_arming(project.root).session == successor
    requests = agent.ask("carry on", bash("echo '# csv' >> export.py"), say("Done."))
    assert_carries_state_only(requests[0])
    app.wait_for("Gates 1/1")
    app.wait_for("UNPROVEN")  # a comment is all that satisfied the gate


def test_with_no_plan_and_no_checkpoint_r_opens_a_pane(host, project):
    host.init()
    host.run("add a CSV export to the shop", bash("echo OLD-OUTPUT > /dev/null"), say("OLD-REPLY"))
    app = host.pane("plateau-tui", width=100, height=50)
    app.wait_for("add a CSV export")
    for key, shown in (
        ("r", "launch a fresh claude"),
        ("Enter", "this session has the resume handoff"),
    ):
        app.press(key)
        app.wait_for(shown)
    first = app.ask("carry on", say("On it."))[0].text  # the new pane has the focus
    assert 'goal: "add a CSV export to the shop"' in first
    assert "> OLD-REPLY" in first
    assert [words for words in OLD if words in first] == []


@pytest.mark.parametrize("hooks", [True, False])
def test_resume_starts_a_new_session_with_the_handoff(host, project, planned, hooks):
    if hooks:
        host.init()
    old = host.run(PROMPT, *working_turns(project))
    project.plateau("checkpoint")
    host.api.script(say("Resumed."))
    done = project.plateau("resume", old.session[:8], "carry on", env=host.env)
    assert (done.returncode, done.stdout.strip()) == (0, "Resumed."), done.stderr
    assert_carries_state_only(host.sent()[-1])
    assert host.sent()[-1].text.count("<plateau_handoff v=1>") == 1
