"""A first task from install to uninstall: the installed wheel, the real Claude Code in one tmux
pane and the app at 80 columns in the next. The model's replies are scripted."""

import json
import os

import pytest

from tests.support.agency import finding
from tests.support.desk import Desk
from tests.support.host_api import bash, call, say
from tests.support.project import BIN
from tests.support.waiting import wait_for
from tests.support.wheel import install_wheel

pytestmark = [pytest.mark.host, pytest.mark.timeout(900)]

SETTINGS = ".claude/settings.local.json"
OWN_SETTINGS = {"permissions": {"allow": ["Bash", "Read", "Write"], "defaultMode": "default"}}
PLAN = """\
# Fix the total

- [ ] T1 | sum the prices | cart.py | GATE: sh tests/total.sh | EXPECT: exit0
- [ ] T2 | name the currency | README.md | GATE: grep -q EUR README.md | EXPECT: exit0
"""
TEST = "grep -q sum cart.py || { echo 'expected 5, got 3'; exit 1; }\n"
DECISION = "use sum because max drops items"
QUESTION = "Which currency are the prices in?"
OLD_PROMPT = "plan the fix, and mind the wombats"


@pytest.fixture
def desk(project, host, tmp_path):
    project.write("cart.py", "def total(prices):\n    return max(prices)\n")
    project.write("tests/total.sh", TEST)
    project.commit()
    project.write(SETTINGS, json.dumps(OWN_SETTINGS))
    others = [folder for folder in host.env["PATH"].split(os.pathsep) if folder != str(BIN)]
    host.env["PATH"] = os.pathsep.join([str(install_wheel(tmp_path / "install")), *others])
    agent = host.pane("bash", "--norc", width=201, height=40)
    agent.wait_for("bash")
    return Desk(project, host, agent, agent.split("plateau-tui", width=80))


def test_from_install_to_uninstall(desk):
    install_the_hooks(desk)
    plan_approve_and_arm(desk)
    be_refused_then_blocked(desk)
    compact(desk)
    unblock(desk)
    hand_off(desk)
    finish_and_close(desk)
    audit(desk)
    leave(desk)


def install_the_hooks(desk):
    desk.see("no hooks: press I", "No tests have run yet")
    assert f"Registered the hooks in {SETTINGS}" in desk.shell("plateau init")
    assert "/install/venv/bin/plateau-hook" in desk.project.read(SETTINGS)
    assert "Nothing failed" in desk.shell("plateau doctor")
    desk.see_no("no hooks")
    desk.start_claude()


def plan_approve_and_arm(desk):
    write = call("Write", file_path=".plateau/control/PLAN.md", content=PLAN)
    desk.agent.ask(OLD_PROMPT, call("Read", file_path="cart.py"), write, say("It is planned."))
    desk.agent.wait_for("It is planned.")
    desk.see("2 gates awaits approval", "1 file · 2 calls")

    desk.press("a", "$ sh tests/total.sh", "$ grep -q EUR README.md", "to approve")
    desk.type_the_code("Run the gates before the work?")
    desk.press("n", "Arm the gatekeeper too?", "plan the fix")
    desk.press("Enter", "armed")


def be_refused_then_blocked(desk):
    report = ".plateau/control/BLOCKED.md"
    requests = desk.agent.ask(
        "work through the plan",
        bash("echo 'Prices: see cart.py' >> README.md"),
        say("All done."),
        bash("sed -i.bak s/max/sum/ cart.py && rm cart.py.bak", f"DECISION: {DECISION}"),
        bash(f"echo '{QUESTION}' > {report}"),
        say("I am stuck."),
        bash(f"echo 'class: MISSING-INFO' >> {report}"),
        say("I need an answer."),
    )
    assert "Plateau: not done. Gate T1" in requests[2].news
    assert "expected 5, got 3" in requests[2].news
    assert "it has no `class:` line" in requests[5].news
    desk.agent.wait_for(f"Plateau: BLOCKED: MISSING-INFO: {QUESTION}")
    desk.see_state("BLOCKED")


def compact(desk):
    desk.agent.submit("/compact")
    desk.agent.wait_for("Compacted")
    (request,) = desk.agent.ask("where were we?", say("Waiting for the currency."))
    assert f"decided {DECISION}" in request.text.rpartition("<plateau_index>")[2]
    # The turn ends only once its Stop hook has: unblocking before that would be judged with it.
    desk.agent.wait_for("Waiting for the currency.")
    wait_for(lambda: "· done" in desk.agent.screen.rpartition("Waiting for the currency.")[2])
    desk.press("i", "After a compaction", DECISION)
    desk.press("Escape", "1 Gates")


def unblock(desk):
    desk.press("u", "Reported by the agent", QUESTION)
    desk.app.press("y")
    desk.see_state("EXECUTE")


def hand_off(desk):
    desk.press("c", "Next action", DECISION)
    desk.press("Enter", "what will change")
    desk.press("Enter", "s stage")
    desk.press("s", "type /clear")
    desk.agent.submit("/clear")
    desk.agent.wait_for("the gatekeeper holds this session")
    desk.agent.wait_for("this session has the resume handoff")
    desk.see("took the handoff")


def finish_and_close(desk):
    first, _ = desk.agent.ask("they are euros", bash("echo EUR >> README.md"), say("Named."))
    assert "<plateau_handoff v=1>" in first.text and "max drops items" in first.text
    assert "mind the wombats" in first.text
    desk.agent.wait_for("Plateau: DONE")
    desk.see_state("DONE")
    desk.see("Gates 2/2")
    desk.press("C", "Close the task?")
    desk.press("y")
    desk.see_no("Gates 2/2")


def audit(desk):
    found = finding("cart.py:2", "return sum(prices)", finding="a missing price raises")
    desk.claude.api.script(call("StructuredOutput", **found))
    desk.press("w", "No runs yet")
    desk.press("n", "New run")
    desk.app.press("j", "j")
    desk.press("Enter", "They cannot edit or run anything")
    desk.press("C-s", "finished", "1 finding")
    desk.press("Enter", "a missing price raises", "cart.py:2")


def leave(desk):
    desk.agent.submit("/exit")
    wait_for(lambda: desk.agent.running == "bash", lambda: desk.agent.screen)
    checks = desk.shell("plateau doctor")
    assert "Stop: last fired" in checks and "no failure in the last hour" in checks
    assert "Removed the hooks" in desk.shell("plateau init --uninstall")
    assert json.loads(desk.project.read(SETTINGS)) == OWN_SETTINGS
    assert desk.project.git("diff", "--name-only").split() == ["README.md", "cart.py"]
    assert desk.project.git("ls-files", "--others", "--exclude-standard").split() in (
        [],
        [SETTINGS],
    )

    desk.app.press("q")
    wait_for(lambda: not desk.app.running, lambda: desk.app.screen)
