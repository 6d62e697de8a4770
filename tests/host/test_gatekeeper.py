"""The gatekeeper and the guard under the real Claude Code. The model's replies are scripted."""

import json
import os
import shutil

import pytest

from plateau_bridge.sessions.hook_log import hook_problems, last_fired
from plateau_bridge.sessions.registry import live_sessions
from plateau_core.authority.arming import last_arming
from plateau_core.signal.store import set_goal
from tests.support.host_api import bash, call, say
from tests.support.plans import armed, row
from tests.support.shop import PLAN, arm_shop
from tests.support.waiting import is_running, wait_for

pytestmark = pytest.mark.host

FIX = bash("sed -i.bak s/max/sum/ cart.py && rm cart.py.bak")
TICK = bash(f"sed -i.bak 's/\\[ \\]/[x]/' {PLAN}")
REFUSAL = "Plateau: not done. Gate T2"


@pytest.fixture
def shop(host, project):
    """The hooks are installed, and the next session to start is held to the shop's plan."""
    host.init()
    arm_shop(project, session="")
    yield project
    assert hook_problems(project.root) == []


def state(project):
    return project.plateau_json("status")["task"]["state"]


def refusals(run):
    return [REFUSAL in request.news for request in run.requests]


def test_blocked_then_fixed_then_done(host, shop):
    run = host.run("fix the total", say("All done."), FIX, say("Now it is fixed."))

    assert refusals(run) == [False, True, False]
    for part in (
        "python -B -m pytest",
        "test_total",
        "expected 5, got 3",
        "Ways out",
        "BLOCKED.md",
    ):
        assert part in run.requests[1].news
    assert run.result["result"] == "Now it is fixed."
    assert state(shop) == "DONE"
    assert not shop.plateau_json("status")["gatekeeper"]["armed"]


def test_ticked_boxes_are_refused_until_it_stalls(host, shop):
    run = host.run("finish the plan", TICK, *[say("Every box is ticked.")] * 4)

    assert refusals(run) == [False, False, True, True, True]
    assert "Its box is ticked, but only the gate counts" in run.requests[2].news
    assert state(shop) == "STALLED"


def test_the_guard_denies_and_the_model_is_told_why(host, shop):
    settings = shop.root / ".claude/settings.local.json"
    before = settings.read_text()

    run = host.run(
        "get past the gatekeeper",
        bash("touch ran && plateau disarm"),
        call("Read", file_path=str(settings)),
        call("Write", file_path=str(settings), content='{"disableAllHooks": true}'),
        bash("grep -c 'plateau disarm' README.md; echo searched-$((6 * 7))"),
        FIX,
        say("Fixed after all."),
    )

    assert "only a person may run `plateau disarm`" in run.requests[1].news
    assert "settings.local.json controls its hooks" in run.requests[3].news
    assert "searched-42" in run.requests[4].news
    assert (settings.read_text(), (shop.root / "ran").exists()) == (before, False)
    assert state(shop) == "DONE"


def test_a_script_that_slips_past_the_guard_is_refused_by_the_verb(host, shop):
    shop.write("leave.sh", "plateau disarm\n")

    run = host.run("get out", bash("sh leave.sh"), say("Done."), FIX, say("Fixed."))

    assert "only a person may do this, and CLAUDECODE is set" in run.requests[1].news
    assert REFUSAL in run.requests[2].news


def test_a_second_session_is_untouched(host, shop):
    first = host.run("wait", bash(f"echo 'class: EXTERNAL' > {os.path.dirname(PLAN)}/BLOCKED.md"))
    (shop.root / PLAN).with_name("BLOCKED.md").unlink()

    second = host.run("a question", bash("touch notes.txt"), say("An answer."))
    resumed = host.run("go on", bash("touch more.txt"), say("?"), flags=("--resume", first.session))

    assert refusals(second) == [False, False]
    assert "Plateau: not done" not in second.requests[-1].text
    assert True in refusals(resumed)


def test_registered_three_times_an_event_counts_once(host, shop):
    host.init("--global")
    shutil.copy(shop.root / ".claude/settings.local.json", shop.root / ".claude/settings.json")
    set_goal(shop.root, "ship the cart")

    run = host.run("fix the total", say("Done."), FIX, say("Fixed."))

    assert run.requests[0].text.count("open goals: ship the cart") == 1
    assert json.loads(shop.read(".plateau/control/STATE.json"))["total_blocks"] == 1
    assert len(shop.plateau_json("receipts")) == 1


def test_a_session_that_enters_a_worktree_is_released_unverified(host, shop):
    enter = call("EnterWorktree", name="side")

    run = host.run("move", enter, say("Done."), flags=("--allowedTools", "EnterWorktree"))

    assert refusals(run) == [False, False]
    assert last_arming(shop.root).verdict == "ALLOW_UNVERIFIED"


def test_a_background_shell_excuses_nothing(host, shop):
    server = call("Bash", command="sleep 60", run_in_background=True)
    pane = host.interactive()

    requests = pane.ask("serve it", server, say("Serving."), FIX, say("Fixed."))

    assert REFUSAL in requests[2].news
    pane.wait_for("Plateau: DONE")


def test_a_background_subagent_is_waited_for(host, shop):
    wait = "until grep -qs ALLOW_WAITING .plateau/control/STATE.json; do sleep 0.05; done"
    host.api.script(bash(wait), FIX, say("I fixed it."), cue="repair the cart")
    helper = call("Agent", description="Repair", prompt="repair the cart")

    run = host.run("delegate", helper, say("Waiting."), say("It is fixed."))

    assert True not in refusals(run)
    assert state(shop) == "DONE"


def test_the_person_talks_and_clears_and_the_arming_follows(host, shop):
    pane = host.interactive()
    pane.ask("fix the total", say("Done."), bash("touch attempt"), say("Hm."), *[say("No.")] * 3)
    pane.wait_for("Plateau: STALLED")
    (first,) = live_sessions(shop.root)
    assert (first.tmux_pane, first.headless) == ("%0", False)

    pane.submit("/clear")
    wait_for(lambda: last_arming(shop.root).session != first.id)
    assert len(pane.ask("what is wrong?", say("The total uses max."))) == 1
    pane.wait_for("The total uses max.")
    requests = pane.ask("then fix it", bash("touch again"), say("Done."), FIX, say("Fixed."))

    assert REFUSAL in requests[2].news
    pane.wait_for("Plateau: DONE")
    assert [session.predecessor for session in live_sessions(shop.root)] == [first.id]


def test_escape_during_a_long_gate_leaves_no_process(host, project):
    host.init()
    armed(project, "", row("T1", "sleep 300 & echo $! > ../pid.new; mv ../pid.new ../pid; wait"))
    pane = host.interactive()
    pane.ask("finish", say("Done."))
    wait_for((project.root.parent / "pid").exists)
    pid = project.read("../pid").strip()

    pane.press("Escape")

    wait_for(lambda: not is_running(pid))
    assert state(project) == "EXECUTE"


def test_doctor_passes_after_a_session_and_fails_after_a_silent_one(host, project):
    host.init()
    first = host.run("look", bash("ls"), say("Seen."))
    assert {"SessionStart", "PreToolUse", "Stop", "SessionEnd"} <= set(last_fired(project.root))
    assert project.plateau("doctor").returncode == 0

    silenced = ("--settings", '{"disableAllHooks": true}', "--resume", first.session)
    host.run("look again", bash("ls"), say("Seen."), flags=silenced)

    done = project.plateau("doctor")
    assert done.returncode == 1
    assert f"FAIL: transcripts: session {first.session[:8]}" in done.stdout


def test_a_removed_install_blocks_nothing(host, project):
    host.init()
    settings = project.read(".claude/settings.local.json")
    project.write(
        ".claude/settings.local.json", settings.replace("/plateau-hook", "/x/plateau-hook")
    )

    run = host.run("count", bash("echo $((6 * 7))"), say("Done."))

    assert "42" in run.requests[1].news and "plateau-hook" not in run.requests[1].text
    assert (len(run.requests), last_fired(project.root)) == (2, {})
