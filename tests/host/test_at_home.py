"""The plugin, the MCP server, the status line and the waiting notice under the real Claude Code."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest

from plateau_bridge.hosts.claude_code.settings import PLUGIN
from plateau_bridge.hosts.claude_code.status_line import _PERIODS
from plateau_bridge.sessions.accepted_plan import accepted_plan
from plateau_core.agency.contract import contract
from plateau_core.tasks.actions import arm
from plateau_core.tasks.task import control_task
from plateau_core.tasks.verify import verify
from scripts.write_plugin import ROOT
from tests.support.host_api import bash, call, say
from tests.support.plans import PERSON, PLAN, approve_task, approved, armed, row
from tests.support.waiting import wait_for

pytestmark = pytest.mark.host


def claude(host, *arguments):
    command = [host.binary, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=host.project.root, env=host.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def plugin(host):
    claude(host, "plugin", "marketplace", "add", ROOT)
    claude(host, "plugin", "install", PLUGIN)


@pytest.mark.parametrize("folder", [ROOT, ROOT / "plugin"], ids=["marketplace", "plugin"])
def test_it_validates(host, folder):
    report = claude(host, "plugin", "validate", folder)
    assert report.rstrip().endswith("Validation passed"), report  # and not "passed with warnings"


def test_the_plugin_alone_holds_a_session_to_its_gates(host, project, plugin):
    armed(project, "", row("T1", "test -f shipped"))
    run = host.run("ship it", say("Done."), bash("touch shipped"), say("Now it is."))

    assert "Gate T1" in run.requests[1].news
    assert project.plateau("status").returncode == 0
    doctor = project.plateau("doctor")
    assert doctor.returncode == 0 and "WARN" not in doctor.stdout, doctor.stdout


def test_beside_init_each_event_counts_once(host, project, plugin):
    host.init("--parent")
    project.plateau("signal", "goal", "ship the export")
    run = host.run("go", bash("echo hello"), say("Said."))

    assert run.requests[0].text.count("ship the export") == 1
    assert run.requests[0].text.count(contract("parent")) == 1
    assert len(project.plateau_json("receipts")) == 1


def test_without_the_package_work_goes_on(host, project, plugin):
    folders = host.env["PATH"].split(os.pathsep)
    host.env["PATH"] = os.pathsep.join(f for f in folders if not shutil.which("plateau", path=f))
    pane = host.interactive()
    pane.ask("go", bash("touch made"), say("Made it."))
    pane.wait_for("Made it.")

    assert pane.screen.count("not on PATH") == 1 and "error" not in pane.screen
    assert (project.root / "made").exists()


def test_each_command_expands_and_may_run_what_it_needs(host, project, plugin):
    approved(project, row("T1", "test -f shipped"))
    only_its_own = ("--permission-mode", "dontAsk", "--allowedTools", "Read")
    expected = {
        "status": "control EXECUTE",
        "checkpoint the parser": "control EXECUTE",
        "orchestrate ship it": "control EXECUTE",
        "gate the parser": "The person added: the parser",
        "handoff review": "named one: review",
        "run ship it": "The task: ship it",
    }
    for command, words in expected.items():
        host.api.script(say("Seen."))
        claude(host, "-p", f"/plateau:{command}", *only_its_own)
        assert words in host.sent()[-1].text, command


def test_the_checkpoint_command_leaves_a_draft_for_the_person(host, project, plugin):
    host.run("/plateau:checkpoint", say("NEXT: quote commas\nDEAD END: splitting on commas"))
    draft = project.plateau_json("checkpoint", "--dry-run")["diff"]
    assert "quote commas" in draft and "splitting on commas" in draft


def test_a_worker_sees_its_contract_and_its_step_alone(host, plugin):
    step = {"description": "Step 1", "prompt": "STEP-ONE", "run_in_background": False}
    host.api.script(say("did it; carry: none"), cue="STEP-ONE")
    run = host.run(
        "/plateau:run the-whole-task",
        call("Skill", skill="plateau:gates"),
        call("Agent", subagent_type="plateau:worker", **step),
        say("Finished."),
    )
    (worker,) = host.sent("STEP-ONE")
    assert "A gate that can fail" in run.requests[1].news
    assert contract("worker") in worker.text and "the-whole-task" not in worker.text


def test_orchestrate_followed_to_the_letter_ends_done(host, project, plugin):
    def hand_on(request):
        briefs.append(request.news)
        step = {"description": "T1", "prompt": "ROW-ONE", "run_in_background": False}
        return call("Agent", subagent_type="plateau:worker", **step)

    briefs, plan = [], row("T1", "test -f shipped") + "\n"
    # No shell command is allowed but those that the slash command allows itself.
    tools = ("--permission-mode", "dontAsk", "--allowedTools", "Write,Agent")
    host.api.script(
        bash("plateau signal goal 'ship it'"),
        call("Write", file_path=str(project.root / PLAN), content=plan),
        say("Please approve and arm."),
    )
    command = ("-p", "/plateau:orchestrate ship it", "--output-format", "json", *tools)
    first = json.loads(claude(host, *command))
    task = control_task(project.root)
    approve_task(task)
    arm(task, first["session_id"], PERSON)

    made = call("Write", file_path=str(project.root / "shipped"), content="yes")
    host.api.script(made, say("made it; carry: none"), cue="ROW-ONE")
    host.api.script(
        bash("plateau verify T1"),
        bash("plateau checkpoint --next 'T1: ship it'"),
        bash("plateau handoff --for worker --row T1"),
        hand_on,
        bash("plateau verify"),
        say("DONE."),
    )
    second = json.loads(claude(host, *command, "--resume", first["session_id"]))

    assert first["permission_denials"] == second["permission_denials"] == []
    assert "goal: ship it" in briefs[0] and "gate T1 fail" in briefs[0]
    assert "checkpoint is required" not in briefs[0]
    assert project.plateau_json("status")["gatekeeper"]["verdict"] == "ALLOW_DONE"


def test_the_mcp_server(host, project):
    pytest.importorskip("mcp")
    host.init()
    approved(project, row("T1", "test -f shipped"))
    project.write("shipped", "")
    claude(host, "mcp", "add", "plateau", "--", "plateau", "mcp")
    run = host.run(
        "go",
        call("mcp__plateau__record_decision", decision="use tabs because the shop does"),
        call("mcp__plateau__verify"),
        say("Verified."),
        flags=("--allowedTools", "mcp__plateau", "--tools", "Bash"),
        # By default the host waits only a moment for a server, then starts without it.
        env={"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": "60000"},
    )
    assert "only DONE means finished" in run.requests[0].text
    assert "control DONE" in run.requests[2].news
    assert "use tabs" in project.plateau("lookup", "tabs", "--session", run.session).stdout


def test_the_status_line_drops_done_while_the_agent_is_idle(host, project):
    theirs = {"statusLine": {"type": "command", "command": "echo my own line"}}
    project.write(".claude/settings.local.json", json.dumps(theirs))
    host.init("--statusline")
    task = approved(project, row("T1", "test -f README.md -a -f shipped"))
    project.write("shipped", "")
    verify(task)
    pane = host.interactive()
    pane.ask("hello", say("Hello.", tokens=42_000))
    pane.wait_for("plateau DONE · 1/1 gates · context 42k")
    assert "my own line" in pane.screen
    wait_for(lambda: project.plateau_json("curve")["window"])

    project.write("README.md", "# changed\n")
    pane.wait_for("plateau VERIFY · 0/1 gates, 1 stale")


def test_the_usage_limits_have_the_names_that_the_host_describes(host):
    """It sends none to an API key, but its own helper for status lines is told their shape."""
    step = {"description": "Set up", "prompt": "SET-UP", "run_in_background": False}
    host.api.script(say("Done."), cue="SET-UP")
    host.run("go", call("Agent", subagent_type="statusline-setup", **step), say("Done."))
    described = host.sent("SET-UP")[0].text.partition('"rate_limits": {')[2]
    shape = r'"(\w+)": \{.*\s+"used_percentage": number.*\s+"resets_at": number.*epoch seconds'
    assert set(re.findall(shape, described)) == set(_PERIODS)


def test_the_app_says_that_the_agent_waits_and_jumps_to_it(host):
    def active():
        return panes.tmux("display", "-p", "#{pane_id}").strip()

    def app():
        return panes.tmux("capture-pane", "-p", "-t", "%1")

    host.init()
    panes = host.pane(host.binary, "--permission-mode", "default")
    panes.wait_for("❯")
    panes.ask("go", bash("touch asked; sleep 60"))
    panes.tmux("new-window", "-c", host.project.root, "exec plateau-tui")
    panes.wait_for("waiting for permission: Bash touch asked")
    assert active() == "%1"
    panes.press("@")
    wait_for(lambda: active() == "%0")

    panes.press("Enter")
    wait_for(lambda: "waiting for" not in app(), app)
    panes.press("Escape")
    wait_for(lambda: "Nothing needs you" in app(), app)


def test_a_plan_accepted_in_plan_mode_is_kept(host, project):
    def write_the_plan(request):
        words = (word.strip("`.,") for word in request.text.split())
        file = next(word for word in words if "/plans/" in word and word.endswith(".md"))
        return call("Write", file_path=file, content="# CSV export\n\n1. Add the exporter\n")

    def is_accepted():
        time.sleep(1)  # the dialog takes a key only after a pause in typing
        pane.press("2")
        return "proceed" not in pane.screen

    host.init()
    pane = host.pane(host.binary, "--permission-mode", "plan")
    pane.wait_for("❯")
    pane.ask("plan it", write_the_plan, call("ExitPlanMode"))
    pane.wait_for("proceed")
    assert accepted_plan(project.root) is None
    wait_for(is_accepted, lambda: pane.screen)
    assert wait_for(lambda: accepted_plan(project.root), lambda: pane.screen).title == "CSV export"
