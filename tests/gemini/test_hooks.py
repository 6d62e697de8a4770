"""Where Gemini CLI's hooks differ from Claude Code's. The payloads and logs are scripted."""

import json
import os
import subprocess

import pytest

from plateau_bridge.hooks.main import run_steps
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.sessions.hook_log import hook_problems
from plateau_bridge.sessions.registry import read_session
from plateau_core.authority.arming import read_arming
from tests.support.gemini_chat import SHELL, Chat, shell_result
from tests.support.project import BIN
from tests.support.shop import arm_shop

HOOKS = host_named("gemini").hooks


@pytest.fixture
def chat(project):
    chat = Chat(project.root)
    send(chat, "SessionStart", source="startup")
    ask(chat, "fix the cart")
    yield chat
    assert hook_problems(project.root) == []


def event_of(chat, name, **fields):
    return HOOKS.read_event(chat.payload(name, **fields), {})


def send(chat, name, **fields):
    return json.loads(run_steps(event_of(chat, name, **fields)).render() or "{}")


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def ask(chat, text):
    answer = send(chat, "BeforeAgent", prompt=text)
    chat.prompt(text)
    return context(answer)


def run(chat, command, output="", status=0, text="", by=None):
    reply, result = (by or chat).begin(SHELL, text, command=command), shell_result(output, status)
    call = {"tool_name": SHELL, "tool_input": {"command": command}}
    answer = send(chat, "AfterTool", **call, tool_response={"llmContent": result})
    (by or chat).end(reply, result)
    return context(answer)


def test_a_call_with_no_id_is_one_receipt_once_the_log_is_read(chat, project):
    chat.call(SHELL, "Tool execution blocked: no", "error", command="make")
    run(chat, "make", "broken", status=2)
    run(chat, "make", "built")
    delegation, child = chat.begin("invoke_agent", agent_name="scout"), Chat(project.root, chat)
    run(chat, "make", "built again", by=child)
    chat.end(delegation, "Done.", agentId=child.session)

    assert catch_up(project.root).receipts == 2  # the two that no hook saw
    made = [each for each in project.plateau_json("receipts") if each["target"] == "make"]
    assert sorted((each["agent"], each["outcome"]) for each in made) == [
        *[("main", "fail")] * 2,
        ("main", "ok"),
        ("subagent:scout", "ok"),
    ]


def test_the_index_follows_a_compression_once(chat):
    run(
        chat, "cat notes", "<state_snapshot>only output</state_snapshot>", text="DECISION: round up"
    )
    assert run(chat, "ls") == ""

    chat.compress()

    assert run(chat, "cat big", "x" * 39_000) == ""  # the host would cut it off
    assert "decided round up" in run(chat, "ls")
    assert run(chat, "ls") == "" and "plateau_index" not in ask(chat, "go on")

    chat.compress()

    assert "decided round up" in ask(chat, "and on")


def test_the_installed_program_answers_a_call_only_after_a_compression(project):
    chat = Chat(project.root)

    def quick(name, **fields):
        payload = json.dumps(chat.payload(name, **fields))
        done = subprocess.run(
            [BIN / "plateau-hook-quick", "--host", "gemini"],
            input=payload,
            capture_output=True,
            text=True,
        )
        return context(json.loads(done.stdout or "{}"))

    def after(output):
        call = {"tool_name": SHELL, "tool_input": {"command": "ls"}}
        return quick("AfterTool", **call, tool_response={"llmContent": output})

    quick("BeforeAgent", prompt="fix the cart")
    chat.say("DECISION: round up")
    assert after("a") == ""

    chat.compress()

    assert after("x" * 39_000) == "" and "decided round up" in after("b")
    quick("SessionEnd")


def test_a_subagent_does_not_get_its_parents_index(chat, project):
    run(chat, "ls", text="DECISION: round up")
    chat.compress()
    delegation = chat.begin("invoke_agent")

    assert run(chat, "ls", by=Chat(project.root, chat)) == ""

    chat.end(delegation, "Done.")
    assert "decided round up" in run(chat, "ls")


def test_a_resumed_session_gets_no_index_for_an_old_compression(chat):
    run(chat, "ls", text="DECISION: round up")
    chat.compress()
    ask(chat, "go on")
    send(chat, "SessionStart", source="resume", transcript_path="/a/stub.jsonl")

    assert "plateau_index" not in ask(chat, "again")


def test_after_clear_the_arming_moves_and_the_first_prompt_brings_the_context(chat, project):
    arm_shop(project, session=chat.session)
    send(chat, "SessionEnd", reason="clear")
    fresh = Chat(project.root)

    assert context(send(fresh, "SessionStart", source="clear")) == ""
    assert "plateau lookup" in ask(fresh, "carry on")
    assert "plateau lookup" not in ask(fresh, "and on")
    assert read_arming(project.root).session == fresh.session
    assert read_session(project.root, fresh.session).pid


def test_a_refusal_is_no_prompt_of_the_persons_so_the_cap_is_reached(chat, project):
    arm_shop(project, session=chat.session)
    refusals = 0
    while reason := send(chat, "AfterAgent", prompt_response="Done.").get("reason"):
        refusals += 1
        assert refusals < 10 and not event_of(chat, "BeforeAgent", prompt=reason).from_person
        ask(chat, reason)
        chat.say("Done.")

    assert refusals and project.plateau_json("status")["task"]["state"] == "STALLED"
    assert [turn["request"] for turn in project.plateau_json("turns")] == ["fix the cart"]


def test_the_log_tells_the_last_words_and_another_hooks_refusal(chat):
    chat.say("Looking.")
    chat.say("Which unit?")
    stop = event_of(chat, "AfterAgent", prompt_response="Looking.\nWhich unit?")
    chat.message("warning", "Agent execution blocked: Lint first.")

    assert stop.last_message == "Which unit?"
    assert not event_of(chat, "BeforeAgent", prompt="Lint first.").from_person
    assert event_of(chat, "BeforeAgent", prompt="cents").from_person


def test_the_guard_follows_a_commands_own_folder(chat, project):
    arm_shop(project, session=chat.session)
    given = {"command": "echo {} > settings.json", "dir_path": ".gemini"}

    answer = send(chat, "BeforeTool", tool_name=SHELL, tool_input=given)

    assert answer["decision"] == "deny" and "controls its hooks" in answer["reason"]


def test_a_request_for_permission_is_a_wait(chat, project):
    details = {"type": "exec", "command": "rm -r build"}

    send(chat, "Notification", notification_type="ToolPermission", details=details)

    (session,) = project.plateau_json("sessions")
    assert session["state"] == "waiting" and "rm -r build" in session["waiting_for"]


def test_the_quick_program_is_not_taken_for_the_host(project):
    chat = Chat(project.root)
    payload = chat.payload("SessionStart", source="startup")
    command = f"{BIN}/plateau-hook-quick --host gemini || true"
    subprocess.run(command, shell=True, input=json.dumps(payload), text=True, check=True)
    session = read_session(project.root, payload["session_id"])
    assert (session.pid, session.live) == (os.getpid(), True)
