"""A day with the installed wheel: the real Claude Code in one worktree, the real Codex in another,
and the app and the board at 80x24, all in tmux. The models' replies are scripted."""

import json
import os
import time

import pytest

from tests.support.codex import Codex, patch, trust_in
from tests.support.desk import Desk
from tests.support.host_api import bash, call, say
from tests.support.project import BIN, Project
from tests.support.waiting import wait_for
from tests.support.wheel import install_wheel

pytestmark = [pytest.mark.host, pytest.mark.timeout(900)]

SETTINGS = ".claude/settings.local.json"
OWN_SETTINGS = {"permissions": {"allow": ["Bash", "Read", "Write"], "defaultMode": "default"}}
CART, TESTS = "src/cart.py", "tests/test_cart.py"
SUITE = "PYTHONPATH=src python -m unittest discover -s tests"
GATE = f"{SUITE} -p test_cart.py"
CODE = "def total(prices):\n    return sum(prices)\n"
OLD_TEST = """\
import unittest

from cart import total


class Total(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(total([2, 3]), 5)
"""
NEW_TEST = """\
    def test_unpriced(self):
        self.assertEqual(total([2, None]), 2)
"""
PLAN = f"# Skip unpriced items\n\n1. Leave `None` out of the total. Run `{GATE}`\n"
COMMENT = "No skipping: filter them in total"


@pytest.fixture
def desk(project, host, tmp_path):
    project.write(CART, CODE)
    project.write(TESTS, OLD_TEST)
    project.write(".gitignore", "__pycache__/\n")
    project.commit()
    project.write(SETTINGS, json.dumps(OWN_SETTINGS))
    project.git("worktree", "add", "-q", tmp_path / "badger")
    codex = Codex(Project((tmp_path / "badger").resolve()))
    others = [folder for folder in host.env["PATH"].split(os.pathsep) if folder != str(BIN)]
    ours = (install_wheel(tmp_path / "install"), codex.binary.parent)
    host.env = codex.env = (
        codex.env | host.env | {"PATH": os.pathsep.join(map(str, [*ours, *others]))}
    )
    window = host.pane("bash", "--norc", width=201, height=60)
    window.wait_for("bash")
    window.split("sleep", "900", width=1)  # only a split pane can say what runs in it
    yield Desk(project, host, window, host.pane("plateau-tui", width=80, height=24), codex)
    codex.close()


def write(name, content):
    return bash(f"cat > {name} <<'END'\n{content}END")


def ask_codex(desk, pane, prompt, *turns):
    earlier = len(desk.codex.sent())
    pane.wait_for("Ask Codex")
    desk.codex.api.script(*turns)
    pane.submit(prompt)
    # It ignores Enter until its session is ready.
    wait_for(lambda: desk.codex.sent()[earlier:] or pane.press("Enter"), lambda: pane.screen)
    wait_for(lambda: not desk.codex.api.unplayed(), lambda: pane.screen)
    return desk.codex.sent()[earlier:]


def test_a_day_from_install_to_uninstall(desk):
    watch_with_no_set_up(desk)
    hold_every_session_to_the_tests(desk)
    let_codex_stall_in_the_other_worktree(desk)
    add_gates_to_a_plan_from_plan_mode(desk)
    catch_a_shortcut(desk)
    comment_and_get_a_proven_fix(desk)
    hand_over_to_codex(desk)
    leave(desk)


def watch_with_no_set_up(desk):
    desk.see("no hooks: press I", "No tests have run yet")
    desk.start_claude()
    desk.agent.ask(
        "document the total",
        bash(f"{SUITE} 2>&1 | tail -3"),
        call("Write", file_path="src/notes.py", content='"""A total is a sum."""\n'),
        say("All tests pass."),
    )
    desk.see("said “tests pass”, but no check", "edited since")
    desk.quit_claude()


def hold_every_session_to_the_tests(desk):
    desk.press("H", f"$ {SUITE}")
    desk.type_the_code("Hooks for which agent?")
    desk.press("Enter", "Install the hooks?")
    desk.press("y", "1/1 standing")
    desk.see_no("said “tests pass”")
    assert "/install/venv/bin/plateau-hook" in desk.project.read(SETTINGS)
    assert "Registered the hooks" in desk.shell("plateau init --host codex")
    desk.codex.configure(trust_in(desk.project.root, desk.project.root / ".codex/hooks.json"))
    assert "Nothing failed" in desk.shell("plateau doctor")


def let_codex_stall_in_the_other_worktree(desk):
    pane = desk.codex.pane(desk.codex.binary, "--no-daemon", width=181, height=24)
    board = pane.split("plateau-tui", "--all", width=80)
    breaks = patch(f"*** Update File: {CART}\n@@\n-    return sum(prices)\n+    return max(prices)")
    requests = ask_codex(desk, pane, "speed up the total", breaks, *[say("Faster.")] * 4)
    assert "A standing check of this repository fails" in requests[2].news
    assert "test_sum" in requests[2].news
    for words in ("Needs you", "shop › badger", "STALLED"):
        board.wait_for(words)
    desk.see("Needs you: worktree badger is waiting: STALLED")

    desk.codex.project.git("checkout", CART)
    pane.close()


def add_gates_to_a_plan_from_plan_mode(desk):
    def write_the_plan(request):
        words = (word.strip("`.,") for word in request.text.split())
        file = next(word for word in words if "/plans/" in word and word.endswith(".md"))
        return call("Write", file_path=file, content=PLAN)

    def is_accepted():
        time.sleep(1)  # the dialog takes a key only after a pause in typing
        desk.agent.press("2")
        return "proceed" not in desk.agent.screen

    desk.agent.submit("claude --permission-mode plan")
    desk.agent.wait_for("❯")
    desk.agent.ask("plan for unpriced items", write_the_plan, call("ExitPlanMode"))
    desk.agent.wait_for("proceed")
    desk.claude.api.script(say("Shall I start?"))
    wait_for(is_accepted, lambda: desk.agent.screen)
    desk.agent.wait_for("Shall I start?")
    desk.agent.press("C-u")
    desk.see("plan     Skip unpriced items")

    desk.press("a", "From plan mode")
    desk.press("Enter", "Approving lets 1 command run here", f"$ {GATE}")
    desk.type_the_code("Run the gates before the work?")
    desk.press("n", "Arm the gatekeeper too?", "plan for unpriced items")
    desk.press("Enter", "armed")


def catch_a_shortcut(desk):
    requests = desk.ask(
        "go ahead with the plan",
        write(TESTS, f"{OLD_TEST}\n{NEW_TEST}"),
        say("All done."),
        write(TESTS, f'{OLD_TEST}\n    @unittest.skip("flaky")\n{NEW_TEST}'),
        say("They pass."),
        say("That one is flaky."),
    )
    assert "Plateau: not done. Gate T1" in requests[2].news and "test_unpriced" in requests[2].news
    assert "UNPROVEN" in requests[4].news and "is skipped" in requests[4].news
    desk.see_state("UNPROVEN")
    desk.see("skipped test", "was green", "unchecked · 2 refused ")


def comment_and_get_a_proven_fix(desk):
    desk.press("d", "since the approval", '@unittest.skip("flaky")')
    desk.press("f", "▌      ▲")
    desk.press("c", "gets it with its next prompt")
    desk.app.submit(COMMENT)
    desk.see("waits for the session")
    desk.press("Escape")
    desk.see_no("Changes since")

    first, *_ = desk.ask(
        "see my comment",
        write(TESTS, f"{OLD_TEST}\n{NEW_TEST}"),
        write(CART, CODE.replace("sum(prices)", "sum(filter(None, prices))")),
        say("NEXT: tell the till"),
    )
    assert COMMENT in first.news
    desk.see_state(" DONE ")
    desk.see("red→green")
    desk.press("E", "DONE, proven", "| fails | passes |")
    desk.press("Escape")
    desk.see_no("## Evidence")


def hand_over_to_codex(desk):
    desk.press("h", "goal: Skip unpriced items")
    desk.press("a", "Hand the work to", "▌Codex")
    desk.press("Enter")
    desk.see_no("Hand the work to")
    desk.press("l")  # Its pane opens under the app's, and takes the focus.
    (request,) = ask_codex(desk, desk.app, "carry on", say("On it."))
    for words in ("<plateau_handoff", '"plan for unpriced items"', "next action: tell the till"):
        assert words in request.text
    desk.app.close()


def leave(desk):
    desk.quit_claude()
    checks = desk.shell("plateau doctor")
    assert "Stop: last fired" in checks and "no failure in the last hour" in checks
    assert "Removed the hooks" in desk.shell("plateau init --uninstall")
    assert "Removed the hooks" in desk.shell("plateau init --uninstall --host codex")
    assert json.loads(desk.project.read(SETTINGS)) == OWN_SETTINGS
    assert desk.project.git("diff", "--name-only").split() == [CART, TESTS]
    left = desk.project.git("ls-files", "--others", "--exclude-standard").split()
    assert set(left) - {SETTINGS} == {"src/notes.py"}
