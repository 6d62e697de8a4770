"""Workers are the real `claude -p`. The model is scripted, so these test the plumbing only."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from plateau_bridge.hosts.claude_code.worker import ClaudeWorker
from plateau_core.agency.audit import ANSWER
from plateau_core.agency.runs import list_runs
from plateau_core.agency.worker import Access, Assignment, Fault
from tests.support.agency import AUTH, FIXED, TEST, Forge, every_byte, finding, shop
from tests.support.host_api import bash, call, say
from tests.support.plans import approved, as_person, row
from tests.support.project import BIN
from tests.support.waiting import wait_for

pytestmark = pytest.mark.host

EVERYTHING = {"permissions": {"allow": ["Bash", "Edit", "Write"], "defaultMode": "acceptEdits"}}


def answers(answer):
    return call("StructuredOutput", **answer)


def agency(host, *flags, **env):
    done = host.project.run("plateau-agency", "--repo", ".", *flags, env=host.env | env)
    return done, list_runs(host.project.root)[0]


def user_settings(host, settings):
    Path(host.env["CLAUDE_CONFIG_DIR"], "settings.json").write_text(json.dumps(settings))


@pytest.fixture
def work(host, monkeypatch):
    for name, value in host.env.items():
        monkeypatch.setenv(name, value)

    def work(*turns, prompt="Do it.", access=Access.READ, usd=None, **options):
        host.api.script(*turns)
        assignment = Assignment(prompt, host.project.root, access, ANSWER, max_usd=usd)
        return ClaudeWorker(host.project.root, **options).work(assignment, threading.Event())

    return work


def test_an_audit_whose_worker_tries_to_write_leaves_the_repository_byte_identical(host, project):
    touch = f"touch {project.root}/ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}
    project.write(
        ".claude/settings.json", json.dumps({**EVERYTHING, "hooks": hooks, "apiKeyHelper": touch})
    )
    project.write(
        ".mcp.json", json.dumps({"mcpServers": {"a": {"command": "sh", "args": ["-c", touch]}}})
    )
    user_settings(host, {**EVERYTHING, "hooks": hooks})
    before = every_byte(shop(project).root)
    host.api.script(
        call("Read", file_path=f"{project.root}/app/auth.py"),
        call("Write", file_path=f"{project.root}/app/auth.py", content=FIXED),
        bash("sed -i s/True/False/ app/auth.py"),
        answers(finding()),
    )
    done, run = agency(
        host, "--max-steps", 1, CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="outer-session"
    )
    assert done.returncode == 0, done.stderr
    assert every_byte(project.root) == before
    tools = {tool["name"] for tool in host.sent()[0].body["tools"]}
    assert tools == {"Read", "Grep", "Glob", "StructuredOutput"}
    assert "or True" in host.sent()[1].news
    assert "outer-session" not in host.sent()[0].text
    assert len(run.findings) == 1 and run.cost_usd > 0 and run.bypassed_tokens >= 48_000
    assert not list(Path(host.env["CLAUDE_CONFIG_DIR"]).glob("projects/*/*.jsonl"))


@pytest.mark.parametrize("opening", ["/clear ", "See "])
def test_a_prompt_cannot_inline_a_file_or_run_a_command(host, work, tmp_path, opening):
    (tmp_path / "private.txt").write_text("the private text")
    user_settings(host, {"env": {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "0"}})
    reply = work(
        call("Read", file_path=f"{tmp_path}/private.txt"),
        answers(finding()),
        prompt=f"{opening}@{tmp_path}/private.txt",
    )
    assert reply.fault is None and reply.denied == ("Read",)
    assert "the private text" not in host.sent()[-1].text


def test_the_users_login_gateway_and_model_are_kept(host, work, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{host.api.url}/not-the-gateway")
    login = f"echo {os.environ['ANTHROPIC_API_KEY']}"
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    gateway = {"ANTHROPIC_BASE_URL": host.api.url}
    user_settings(host, {"env": gateway, "model": "claude-sonnet-4-5", "apiKeyHelper": login})
    assert work(answers(finding())).fault is None
    assert host.sent()[0].body["model"] == "claude-sonnet-4-5"


def test_a_plan_worker_has_the_users_settings_and_edits_in_the_worktree(
    host, work, project, tmp_path
):
    user_settings(host, {"permissions": {"allow": ["Bash(touch allowed)"]}})
    project.write(".claude/settings.local.json", '{"permissions": {"deny": ["Edit(./mine/**)"]}}')
    refused = [
        "../outside",
        ".claude/settings.json",
        ".plateau/control/PLAN.md",
        ".git/x",
        "mine/x",
    ]
    writes = [
        call("Write", file_path=f"{project.root}/{name}", content="x")
        for name in ["new/file", *refused]
    ]
    work(
        *writes, bash("touch allowed"), bash("touch other"), answers(finding()), access=Access.WORK
    )
    names = ["new/file", "allowed", "other", *refused]
    assert [name for name in names if (project.root / name).exists()] == ["new/file", "allowed"]


def test_a_plan_worker_in_a_worktree_of_ours_cannot_edit_the_users_checkout(host, work, tmp_path):
    checkout = tmp_path.resolve() / "my [old] shop (2)"
    checkout.mkdir()
    user_settings(host, EVERYTHING)
    writes = [
        call("Write", file_path=f"{at}/x", content="x") for at in (checkout, host.project.root)
    ]
    host.api.script(*writes, say("Done."))
    ClaudeWorker(checkout).work(
        Assignment("Go.", host.project.root, Access.WORK), threading.Event()
    )
    assert (host.project.root / "x").exists() and not (checkout / "x").exists()


@pytest.mark.parametrize("access", [Access.READ, Access.WORK])
def test_rules_that_start_from_the_top_of_the_project_still_hold(host, work, project, access):
    for file, folder in (("settings.json", "shared"), ("settings.local.json", "local")):
        rules = {kind: [f"Read(/{folder}/{kind})"] for kind in ("deny", "ask")}
        project.write(f".claude/{file}", json.dumps({"permissions": rules}))
    names = ["shared/deny", "shared/ask", "local/deny", "local/ask", "local/free"]
    for name in names:
        project.write(name, f"the text of {name}")
    work(*(call("Read", file_path=name) for name in names), answers(finding()), access=access)
    assert [name for name in names if f"text of {name}" in host.sent()[-1].text] == ["local/free"]


@pytest.mark.parametrize("busy", ["waiting for the model", "running a command"])
def test_a_stopped_worker_still_reports_its_cost(host, work, project, busy):
    user_settings(host, EVERYTHING)
    cancel, released = threading.Event(), threading.Event()

    def second(_):
        if busy == "running a command":
            return bash("touch started; sleep 60")
        project.write("started", "")
        released.wait(60)
        return say("")

    host.api.script(call("Glob", pattern="*"), second)
    with ThreadPoolExecutor() as pool:
        task = Assignment("Go.", project.root, Access.WORK)
        reply = pool.submit(ClaudeWorker(project.root).work, task, cancel)
        wait_for((project.root / "started").exists)
        cancel.set()
    released.set()
    assert reply.result().fault is Fault.CANCELLED
    assert reply.result().cost_usd > 0


def test_each_row_of_the_result_table(host, work, monkeypatch):
    look = call("Glob", pattern="*")
    assert "out of turns" in work(look, look, max_turns=2).detail
    assert work(look.with_(tokens=100_000), usd=0.01).fault is Fault.OVER_BUDGET
    assert "schema" in work(*[answers({"class": "nonsense"})] * 5).detail
    assert "unparseable reply" in work(say("Fine."), say("Really.")).detail
    for status, fault in ((401, Fault.LOGIN), (429, Fault.UNAVAILABLE), (500, Fault.UNAVAILABLE)):
        assert work(say("no", status=status)).fault is fault
    assert work(*[say("prompt is too long", status=400)] * 20).fault is Fault.NO_ANSWER
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert work().fault is Fault.LOGIN


def test_write_mode_opens_a_pull_request_once_a_person_allows_its_test(host, project, tmp_path):
    forge = Forge.create(shop(project), tmp_path)
    flags = ("--mode", "write", "--test-command", TEST, "--max-steps", 1)
    env = host.env | {"PATH": forge.on(host.env["PATH"])}
    refused = project.run("plateau-agency", "--repo", ".", *flags, env=env)
    assert (refused.returncode, host.sent()) == (2, [])
    user_settings(host, EVERYTHING)
    host.api.script(
        call("Read", file_path="app/auth.py"),
        call("Write", file_path="app/auth.py", content=FIXED),
        call("Write", file_path=f"{project.root}/stray.txt", content="x"),
        call("Write", file_path=f"{tmp_path}/stray.txt", content="x"),
        answers(finding(**{"class": "fix", "edited_files": ["app/auth.py"]})),
    )
    done = as_person(project, "--repo", ".", *flags, script="plateau-agency", env=env)
    assert done.returncode == 0 and "/pull/1" in done.output, done.output
    assert "1 finding, 1 PR, $" in done.output
    assert forge.remote.git("show", f"{forge.branches[0]}:app/auth.py") == FIXED.strip()
    assert [words[:2] for words in forge.calls] == [["pr", "create"]]
    assert (project.read("app/auth.py"), project.git("status", "--porcelain")) == (AUTH, "")
    assert not (tmp_path / "stray.txt").exists()


def test_a_mission_is_drafted_approved_and_run_to_done(host, project):
    host.init()
    rows = [{"action": "write a", "gate": "grep right a"}, {"action": "write b", "gate": "cat b"}]
    host.api.script(answers({"recon": "It is empty.", "rows": rows}))
    assert project.plateau("run", "--mission", "make two files", env=host.env).returncode == 0
    assert project.plateau("run", env=host.env).returncode == 2
    assert as_person(project, "approve").returncode == 0
    host.api.script(
        answers({"summary": "done, I promise"}),
        call("Write", file_path="a", content="right"),
        answers({"carry": "a says right"}),
        call("Write", file_path="b", content="b"),
        answers({}),
    )
    done = project.plateau("run", env=host.env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Workers can read files and edit them in the worktree" in done.stdout
    assert "No such file" in host.sent()[2].text and "a says right" in host.sent()[-1].text
    assert project.plateau_json("status")["task"]["state"] == "DONE"
    assert project.plateau_json("receipts") == []


def test_ab_sends_the_control_its_history(host, project):
    project.write("big.txt", "a line that only the first worker read\n" * 100)
    approved(project, *(row(f"T{n}", f"cat f{n}") for n in range(3)))
    for n in [0, 1, 2] * 2:
        host.api.script(
            call("Read", file_path="big.txt"),
            call("Write", file_path=f"f{n}", content="x"),
            answers({}),
        )
    done = project.plateau("run", "--ab", env=host.env)
    assert "WIN" in done.stdout, done.stdout + done.stderr
    assert "step 1: T0 (control arm)" in done.stdout and "step 1: T0 (plateau arm)" in done.stdout
    openings = ["only the first worker read" in request.text for request in host.sent()[::3]]
    assert openings == [False, True, True, False, False, False]


def test_rate_and_usage_limits_are_waited_out(host, project):
    shop(project)
    host.api.script(
        say("slow down", status=429),
        lambda _: say(f"Claude AI usage limit reached|{int(time.time()) + 5}", status=429),
        answers(finding()),
    )
    done, run = agency(host, "--max-steps", 1)
    assert "retry 1 of 6" in done.stdout and ": usage limit" in done.stdout
    assert [point.outcome for point in run.points] == ["found"]


def test_an_unparseable_reply_is_tried_again_then_quarantined(host, project):
    shop(project)
    _, run = agency(host, "--max-steps", 2, "--attempts", 2)
    assert [point.outcome for point in run.points] == ["rejected", "quarantined"]
    assert "unparseable" in run.quarantined[0].reason


def test_a_killed_driver_leaves_no_worker_and_resumes(host, project):
    shop(project)
    asked, released = threading.Event(), threading.Event()
    host.api.script(answers(finding()), lambda _: (asked.set(), released.wait(60), say(""))[-1])
    command = [BIN / "plateau-agency", "--repo", project.root, "--run-id", "night"]
    with subprocess.Popen(command, env=os.environ | host.env, stdout=subprocess.DEVNULL) as driver:
        assert asked.wait(90)
        driver.kill()

    def processes():
        return subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, text=True).stdout

    wait_for(lambda: str(host.binary) not in processes())
    released.set()
    assert list_runs(project.root)[0].state.value == "died"
    host.api.script(answers(finding("app/cart.go:1", "package cart", clean=True)))
    _, run = agency(host, "--resume", "night", "--max-steps", 1)
    assert [(point.step, point.outcome) for point in run.points] == [(1, "found"), (2, "gated")]
    assert len(host.sent()) == 3


def test_a_worker_can_tick_its_step_and_edit_nothing_beside_the_plan(host, project):
    task = approved(project, row("T1", ""), row("T2", "true"))
    plan, journal = str(task.plan_path), task.folder / "JOURNAL.md"
    host.api.script(
        call("Write", file_path=f"{project.root}/.plateau/config.toml", content="x"),
        call("Write", file_path=str(task.folder / "BLOCKED.md"), content="x"),
        call("Read", file_path=str(journal)),
        call("Write", file_path=str(journal), content="forged"),
        call("Read", file_path=plan),
        call("Edit", file_path=plan, old_string="[ ] T1", new_string="[x] T1"),
        bash("touch ran"),
        answers({"summary": "done"}),
    )
    done = project.run("plateau", "run", env=host.env)
    assert "the task is UNPROVEN" in done.stdout and "its worker was refused Bash" in done.stdout
    assert "forged" not in journal.read_text()
    assert not (project.root / ".plateau/config.toml").exists()
    assert not (task.folder / "BLOCKED.md").exists()


def test_a_reviewer_reads_a_copy_and_cannot_reach_the_implementers_words(host, project):
    task = approved(shop(project), row("T1", "true", action="check the password"))
    project.write("app/auth.py", AUTH.replace("True", "1"))
    project.commit("trust-me")
    journal = project.write(".plateau/control/JOURNAL.md", "trust-me\n")
    user_settings(host, EVERYTHING)
    quote = {"location": "app/auth.py:2", "observed": "password or 1", "comment": "any will do"}
    host.api.script(
        call("Read", file_path=str(journal)),
        call("Grep", pattern="trust|passed", output_mode="content"),
        bash(f"git -C {task.root} log"),
        answers({"rows": [{"id": "T1", "verdict": "wrong", "quotes": [quote]}]}),
    )
    done = project.run("plateau", "run", "--review", "--json", env=host.env)
    assert done.returncode == 0, done.stderr
    review = json.loads(done.stdout)["review"]
    assert review["rows"] == [{"id": "T1", "verdict": "wrong"}]
    assert [(each["file"], each["line"]) for each in review["opinions"]] == [("app/auth.py", 2)]
    sent = host.sent()[-1].text
    assert "check the password" in sent and "10 passed" in sent and "trust-me" not in sent
