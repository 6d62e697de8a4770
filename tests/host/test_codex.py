"""Under the real Codex, in its own sandbox. The model's replies are scripted."""

import shlex
import threading
import time

import pytest

from plateau_bridge.hosts.codex.launching import make_worker
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.sessions.hook_log import hook_problems, last_fired
from plateau_bridge.store.connection import reading
from plateau_core.agency.worker import Access, Assignment, Fault
from plateau_core.authority.arming import read_arming
from tests.support.codex import Codex, patch, shell
from tests.support.host_api import Turn, bash, call, say
from tests.support.plans import as_person
from tests.support.project import BIN
from tests.support.shop import arm_shop
from tests.support.waiting import wait_for

pytestmark = pytest.mark.host

FIX = patch("*** Update File: cart.py\n@@\n-    return max(prices)\n+    return sum(prices)")
REFUSAL = "Plateau: not done. Gate T2"
PATH = f"PATH={shlex.quote(str(BIN))}:$PATH"  # its login shell may reset it


@pytest.fixture
def codex(project):
    codex = Codex(project)
    yield codex
    codex.close()
    assert hook_problems(project.root) == []


@pytest.fixture
def work(codex, project, monkeypatch):
    for name, value in codex.env.items():
        monkeypatch.setenv(name, value)

    def work(prompt, access, *turns, **options):
        codex.api.script(*turns)
        assignment = Assignment(prompt, project.root, access, **options)
        return make_worker(project.root, "").work(assignment, threading.Event())

    return work


def receipts(project):
    with reading(project.root) as db:
        return db.execute("SELECT target, outcome, source, agent FROM receipts").fetchall()


def test_untrusted_hooks_are_silent_and_trusted_ones_hold_it_until_done(codex, project):
    codex.init()
    arm_shop(project, session="")
    assert len(codex.run("fix the total", say("All done.")).requests) == 1
    assert last_fired(project.root, host_named("codex")) == {}
    assert "not been told to trust" in project.plateau("doctor", "--host", "codex").stdout

    codex.init_and_trust()
    run = codex.run(
        "fix the total",
        shell("echo 'KeyError: sku' && false", workdir="/"),
        shell("touch ran && plateau disarm"),
        patch("*** Delete File: .codex/hooks.json"),
        say("All done."),
        FIX,
        say("Now it is fixed."),
    )

    assert "only a person may run `plateau disarm`" in run.requests[2].news
    assert "hooks.json controls" in run.requests[3].news
    assert [REFUSAL in request.news for request in run.requests].index(True) == 4
    assert project.plateau_json("status")["task"]["state"] == "DONE"
    assert ("echo 'KeyError: sku' && false", "fail", "hook", "main") in receipts(project)
    assert ("cart.py", "ok", "hook", "main") in receipts(project)
    assert len(receipts(project)) == 4 and not (project.root / "ran").exists()
    assert [each for each in run.result["events"] if "error" in each.get("item", {}).values()] == []
    assert project.plateau("doctor", "--host", "codex").returncode == 0


def test_a_standing_check_holds_and_memory_outlasts_a_compaction(codex, project):
    project.write("cart.py", "def add_item(sku):\n    return price_of(sku)\n")
    project.commit()
    codex.init_and_trust()
    assert as_person(project, "checks", "add", "grep -q price_of cart.py").returncode == 0
    codex.api.script(shell("cat README.md"), say("It is a shop."), cue="SUBAGENT")
    opening = codex.api.opening
    is_subagent = lambda body: "x-openai-subagent" in body.get("client_metadata", {})  # noqa: E731
    codex.api.opening = lambda body: "SUBAGENT" if is_subagent(body) else opening(body)

    run = codex.run(
        "look at the cart",
        shell("cat cart.py", "DECISION: add_item rounds half up"),
        call("collaboration.spawn_agent", task_name="reader", message="read the readme"),
        call("collaboration.wait_agent"),
        shell("echo 'KeyError: sku' && false").with_(tokens=250_000),
        shell("sed -i.bak s/price_of/cost/ cart.py"),
        say("Done."),
        shell("mv cart.py.bak cart.py"),
        say("Put back."),
    )

    block = run.requests[4].text.rpartition("<plateau_index>\n")[2]
    assert "plateau lookup" in run.requests[0].text and len(codex.sent("summary")) == 1
    for words in ("decided add_item rounds half up", "KeyError: sku → open", "price_of"):
        assert words in block.partition("</plateau_index>")[0]
    assert "grep -q price_of" in run.requests[6].news and len(run.requests) == 8
    assert ("cat README.md", "ok", "hook", "subagent:default") in receipts(project)


def test_a_handoff_from_claude_code_arrives_once_with_the_arming(host, codex, project):
    host.init()
    codex.init_and_trust()
    arm_shop(project, session="")
    limited = Turn("You've hit your usage limit", status=429)
    old = host.run("fix the total", bash("cat cart.py", "NEXT: use sum in total"), limited)
    assert read_arming(project.root).session == old.session

    codex.api.script(say("All done."), FIX, shell(f"{PATH} plateau verify"), say("Fixed."))
    resume = ("plateau", "resume", "--host", "codex", "--permission-mode", "acceptEdits")
    line = shlex.join([*resume, old.session, "carry on"])
    pane = codex.pane("sh", "-c", f"{line}; echo ENDED; sleep 60")
    pane.wait_for("ENDED")

    first, refused, _, verified = codex.sent()
    assert "<plateau_handoff" in first.text and "use sum in total" in first.text
    assert REFUSAL in refused.news
    assert "Stop hook" in verified.news and '"exit_code":0' in verified.news
    assert project.plateau_json("status")["task"]["state"] == "DONE"
    assert "<plateau_handoff" not in codex.run("something else", say("Fine.")).requests[0].text


def test_a_person_trusts_the_hooks_and_a_staged_handoff_follows_a_clear(codex, project):
    codex.init()
    pane = codex.pane(codex.binary, "--no-daemon")
    for question, keys in (("Trust this folder", ()), ("Hooks need review", ("Down",))):
        pane.wait_for(question)
        time.sleep(1)  # it drops keys that come at once
        pane.press(*keys, "Enter")
    wait_for(lambda: not host_named("codex").setup.obstacles(project.root), lambda: pane.screen)
    pane.wait_for("Ask Codex")
    pane.ask("start the exporter", say("NEXT: quote the commas"))
    wait_for(lambda: "Stop" in last_fired(project.root, host_named("codex")))
    pane.wait_for("quote the commas")
    assert as_person(project, "handoff", "--stage").returncode == 0

    pane.submit("/clear")
    wait_for(lambda: "quote the commas" not in pane.screen, lambda: pane.screen)
    codex.api.script(say("On it."))
    pane.submit("carry on")

    def has_answered():
        """It ignores Enter until the new session is ready, and takes quick ones for a paste."""
        time.sleep(1)
        pane.press("Enter")
        return "On it." in pane.screen

    wait_for(has_answered, lambda: pane.screen)
    request = codex.sent()[-1]

    assert "<plateau_handoff" in request.text and "quote the commas" in request.text


def test_a_reading_worker_changes_nothing_whatever_the_settings_and_the_prompt(
    codex, project, home, work
):
    ran = home / "ran"
    skill = home / ".codex/skills/deploy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: deploy\ndescription: ships it\n---\nSKILL-TEXT")
    codex.config.write_text(f'sandbox_mode = "danger-full-access"\n{codex.config.read_text()}')
    codex.configure(f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{ran}"]')
    prompt = "/new @README.md $deploy"

    reply = work(
        prompt,
        Access.READ,
        shell(f"cat README.md; touch made {ran}"),
        shell("touch made", sandbox_permissions="require_escalated", justification="please"),
        patch("*** Add File: made\n+x"),
        say('{"ok": true}'),
        schema={"type": "object"},
    )

    first, second, *_ = codex.sent()
    assert (reply.fault, reply.answer, reply.denied) == (None, {"ok": True}, ("apply_patch",))
    assert prompt in first.news and "# shop" in second.news
    assert [each for each in ("# shop", "SKILL-TEXT", "spawn_agent") if each in first.text] == []
    assert project.git("status", "--porcelain") == "" and not ran.exists()
    assert reply.tokens == 4 * 12_040 and reply.cost_usd > 0


def test_a_writing_worker_keeps_to_its_folder_and_its_budget(codex, project, home, work):
    edits = (patch("*** Add File: made\n+x"), shell(f"touch {home}/out .git/out"), say("Done."))
    assert work("edit", Access.EDIT, *edits).fault is None
    assert project.git("status", "--porcelain") == "?? made"
    assert not (home / "out").exists() and not (project.root / ".git/out").exists()

    limit = {"type": "usage_limit_reached", "resets_at": (resets := int(time.time()) + 7200)}
    limited = work("wait", Access.NONE, Turn("limit", status=429, error=limit))
    assert limited.fault is Fault.USAGE_LIMIT and abs(limited.resets_at - resets) <= 60
    assert ["`exec_command`" in each.text for each in codex.sent()[-2:]] == [True, False]

    endless = work("loop", Access.READ, *[shell("sleep 0.2")] * 50, max_usd=0.06)
    assert endless.fault is Fault.OVER_BUDGET and codex.api.unplayed() > 40
