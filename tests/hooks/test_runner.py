import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from plateau_bridge.hooks.main import Output
from plateau_bridge.hooks.table import STEPS
from plateau_bridge.hosts.claude_code.hooks import EVENTS, read_event
from plateau_bridge.model.hook_events import MAX_OUTPUT_CHARS, HookReply
from plateau_bridge.sessions import hook_log
from plateau_bridge.sessions.registry import live_sessions, read_session, tracked_sessions
from plateau_core.signal.store import add_fact, inspect_signal, set_goal
from tests.support.hooks import Agent

ORIGINAL_SETTINGS = [
    ("SessionStart", "parent"),
    ("SessionStart", "inject"),
    ("UserPromptSubmit", "pre"),
    ("PostToolUse", "receipt"),
    ("PostToolUseFailure", "receipt"),
    ("PreCompact", "snapshot"),
    ("Stop", "post"),
    ("Stop", "lift"),
    ("Stop", "handoff --print"),
    ("Stop", "gatekeeper"),
    ("SubagentStop", "lift --agent subagent"),
    ("SubagentStop", "handoff --write --agent subagent"),
    ("SessionEnd", "ledger"),
    ("SessionEnd", "handoff --write --cc"),
]
CALL = {"tool_name": "Bash", "tool_input": {"command": "ls > out"}, "tool_use_id": "toolu_1"}


def failures(project):
    return [problem.message for problem in hook_log.hook_problems(project.root)]


def test_a_prompt_carries_the_signal_checked_again_and_nothing_when_it_is_empty(project):
    agent = Agent(project)
    assert agent.prompt().stdout == ""

    set_goal(project.root, "ship the export")
    add_fact(project.root, "the writer uses tabs", project.write("export.py", "tabs"))
    assert "unchanged): the writer uses tabs" in agent.prompt().context

    project.write("export.py", "commas")
    context = agent.prompt().context
    assert "ship the export" in context
    assert "STALE, check again before relying on: the writer uses tabs" in context


def test_a_stop_gates_the_queues(project):
    project.write(".plateau/pending_carry.json", '["open files with newline set"]')
    forged = [{"claim": "the parser handles quotes", "source": "README.md", "value": "sha256:0"}]
    project.write(".plateau/pending_facts.json", json.dumps(forged))

    answer = Agent(project).stop()

    assert "1 fact refused, 1 lesson carried" in answer.message
    assert inspect_signal(project.root).signal.lessons == ("open files with newline set",)
    assert not answer.refusal


def test_every_mode_in_the_originals_settings_works(project):
    set_goal(project.root, "ship the export")
    project.write(".plateau/pending_carry.json", '["quote every comma"]')

    answers = {
        mode: Agent(project, command=("plateau", "hook", *mode.split())).send(event, **CALL)
        for event, mode in ORIGINAL_SETTINGS
    }

    assert failures(project) == []
    assert "ship the export" in answers["pre"].context
    assert "1 lesson carried" in answers["post"].message
    assert len(project.plateau_json("receipts")) == 1
    assert read_session(project.root, "s1").ended_at


def test_an_event_counts_once_however_it_is_registered(project):
    set_goal(project.root, "ship the export")
    agents = [
        Agent(project),
        Agent(project, command=("plateau-hook", "--global")),
        Agent(project, env={"CLAUDE_PLUGIN_ROOT": "/plugin"}),
        Agent(project, command=("plateau", "hook", "pre")),
    ]

    for _same_words_again in range(3):
        with ThreadPoolExecutor(len(agents)) as pool:
            answers = list(pool.map(lambda agent: agent.prompt("yes"), agents))
        assert sum("ship the export" in answer.context for answer in answers) == 1


@pytest.mark.parametrize(
    ("command", "stdin", "cause"),
    [
        ("plateau-hook", "", "no event on stdin"),
        ("plateau-hook", "\x00\x1b[2J not json", "not valid JSON"),
        ("plateau-hook", "[1]", "not a JSON object"),
        ("plateau-hook", "[" * 100_000, "past our limits"),
        ("plateau-hook", '{"hook_event_name": "Later"}', "unknown event 'Later'"),
        ("plateau-hook", '{"hook_event_name": 7}', "unknown event ''"),
        ("plateau-hook --later", '{"hook_event_name": "Stop"}', "unknown argument '--later'"),
        ("plateau hook", "{}", "unknown mode ''"),
        ("plateau hook later", "{}", "unknown mode 'later'"),
        ("plateau hook post extra", "{}", "unknown argument 'extra'"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_blocks_nothing_and_is_logged(project, command, stdin, cause):
    done = project.run(*command.split(), stdin=stdin)

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert cause in failures(project)[0]


@pytest.mark.parametrize("wrong", [None, 7, ["x"], {"x": 1}, "\ud800\x00../"], ids=ascii)
def test_fields_of_the_wrong_type_read_as_empty(project, wrong):
    names = ("session_id", "transcript_path", "tool_name", "tool_input", "tool_response", "prompt")
    names += ("source", "background_tasks", "context_window", "agent_id", "reason", "error")

    for event in EVENTS:
        assert not Agent(project).send(event, **dict.fromkeys(names, wrong)).refusal

    assert failures(project) == []


def test_a_project_that_cannot_be_written_blocks_nothing_and_still_reports(project):
    project.write(".plateau", "a file, where our folder should be")

    assert [Agent(project).send(event, **CALL).refusal for event in EVENTS] == [""] * len(EVENTS)
    assert any(".plateau" in failure for failure in failures(project))


def test_a_corrupt_store_blocks_nothing_and_the_other_steps_still_run(project):
    project.write(".plateau/receipts.sqlite", "not a database " * 100)
    set_goal(project.root, "ship the export")

    assert "ship the export" in Agent(project).prompt().context
    assert any("receipts.sqlite" in failure for failure in failures(project))


def test_a_cloned_link_cannot_lead_a_hook_outside_the_project(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (project.root / ".plateau").mkdir()
    for name in ("hooks", "sessions"):
        (project.root / ".plateau" / name).symlink_to(outside)

    Agent(project).start()

    assert list(outside.iterdir()) == []
    assert any("leads outside the project" in failure for failure in failures(project))


def test_a_removed_project_is_not_brought_back(project):
    gone = project.root.parent / "removed"

    for event in ("SessionEnd", "Later"):
        Agent(project, env={"CLAUDE_PROJECT_DIR": str(gone)}).send(event)

    assert not gone.exists()


def test_a_locked_store_blocks_nothing_and_loses_no_call(project):
    agent = Agent(project)
    agent.prompt()

    with closing(sqlite3.connect(project.root / ".plateau/receipts.sqlite")) as other_writer:
        other_writer.execute("BEGIN IMMEDIATE")
        assert agent.send("PostToolUse", **CALL).stdout == ""
    agent.stop()

    assert len(project.plateau_json("receipts")) == 1


def test_the_log_is_bounded_redacted_and_forgets_after_an_hour(project):
    event = read_event({"cwd": str(project.root)}, {})
    secret = "ghp_" + "a1" * 18
    for number in range(1200):
        hook_log.write(event, hook_log.FAILED, "step", f"{number} {secret} " + "x" * 900)

    files = list((project.root / ".plateau/hooks").iterdir())
    assert sum(file.stat().st_size for file in files) < 2.1 * hook_log.MAX_LOG_BYTES
    assert not any(secret in file.read_text() for file in files)
    assert "1199" in failures(project)[0]
    assert hook_log.hook_problems(project.root, hook_log.read_log(project.root)[-1].at + 3601) == []


def test_the_switch_for_workers_records_and_injects_nothing(project):
    set_goal(project.root, "ship the export")
    worker = Agent(project, env={"PLATEAU_HOOKS": "off"})

    assert [worker.send(event, **CALL).stdout for event in EVENTS] == [""] * len(EVENTS)
    assert tracked_sessions(project.root) == []
    assert worker.bash("plateau approve").refusal


def test_sessions_are_tracked_from_start_to_end(project):
    agent = Agent(project, env={"CLAUDE_PID": str(os.getpid()), "TMUX_PANE": "%3"})

    agent.send("SessionStart", source="startup", transcript_path="/t/s1.jsonl")
    agent.send("StopFailure", error="rate_limit")
    (session,) = live_sessions(project.root)
    assert (session.id, session.tmux_pane, session.transcript) == ("s1", "%3", "/t/s1.jsonl")
    assert session.failure == "rate_limit"

    agent.end()
    assert live_sessions(project.root) == []
    agent.start("resume")
    assert [session.failure for session in live_sessions(project.root)] == [""]
    assert set(hook_log.last_fired(project.root)) == {"SessionStart", "StopFailure", "SessionEnd"}


def test_a_session_whose_host_was_killed_is_not_live(project):
    with subprocess.Popen(["true"]) as host:
        pass

    Agent(project, env={"CLAUDE_PID": str(host.pid)}).start()

    assert [session.live for session in tracked_sessions(project.root)] == [False]


def test_a_cleared_session_is_followed_by_the_next_of_its_own_process(project):
    for session, pid in (("ours", "11"), ("theirs", "22")):
        Agent(project, session, {"CLAUDE_PID": pid}).end("clear")
    for session, pid in (("next", "11"), ("stranger", "33"), ("unknown", "")):
        Agent(project, session, {"CLAUDE_PID": pid}).start("clear")

    followed = {s.id: s.predecessor for s in tracked_sessions(project.root) if s.predecessor}
    assert followed == {"next": "ours"}


@pytest.mark.parametrize("line", ["[r1] a short line", '"quoted" \\ ' * 9, "日本語の行"])
def test_the_handoff_comes_whole_and_the_index_gives_way(line):
    def block(tag, size):
        return (
            f"<{tag}>\n"
            + f"{line}\n" * (size // len(json.dumps(line, ensure_ascii=False)))
            + f"</{tag}>"
        )

    output, handoff = Output(read_event({}, {}, "SessionStart")), block("plateau_handoff", 8000)
    output.add(HookReply(context=handoff, message="taken over"))
    assert 1000 < output.room < 1600
    output.add(HookReply(context=block("plateau_index", 8000)))

    printed = output.render()
    context = json.loads(printed)["hookSpecificOutput"]["additionalContext"]
    assert len(printed) <= MAX_OUTPUT_CHARS
    assert context.startswith(f"{handoff}\n<plateau_index>\n{line}")
    assert context.endswith("…\n</plateau_index>")


def test_context_is_never_sent_at_a_stop_where_it_would_force_a_turn():
    output = Output(read_event({}, {}, "Stop"))
    output.add(HookReply(context="more"))

    assert output.render() == ""


def loaded_by(project, event, *command, **fields):
    """The modules that one event imports, on a PATH whose git would leave a mark."""
    mark = project.root.parent / "git-ran"
    project.write("../bin/git", f"#!/bin/sh\n: > {mark}\n").chmod(0o755)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", shutil.which(command[0]), *command[1:]],
        input=Agent(project).payload(event, **fields),
        env={**os.environ, "PATH": str(project.root.parent / "bin")},
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "plateau_bridge.hooks.table" in imported
    return imported | ({"git"} if mark.exists() else set())


@pytest.mark.parametrize("event", EVENTS)
def test_no_hook_loads_the_interfaces(project, event):
    assert not loaded_by(project, event, "plateau-hook", **CALL) & {"typer", "textual", "rich"}


def test_the_originals_command_loads_no_interface_either(project):
    assert not loaded_by(project, "Stop", "plateau", "hook", "post") & {"typer", "textual"}


@pytest.mark.parametrize("event", ["PreToolUse", "Stop"])
def test_the_guard_and_an_unarmed_stop_run_no_git_and_parse_no_toml(project, event):
    project.write("bridge.toml", "[budget]\nstartup_chars = 5000\n")
    project.write(".plateau/control/PLAN.md", "- [ ] T1 | a | b | GATE: false | EXPECT: exit0\n")
    Agent(project).send("PostToolUse", **CALL)
    Agent(project).stop()

    heavy = {"git", "tomli", "tomllib", "subprocess"}
    assert not loaded_by(project, event, "plateau-hook", **CALL) & heavy


@pytest.mark.parametrize("event", ["UserPromptSubmit", "Stop"])
def test_a_turn_with_no_plan_loads_nothing_slow(project, event):
    Agent(project).send("UserPromptSubmit", prompt="fix the rates")
    Agent(project).send("PostToolUse", **CALL)

    loaded = loaded_by(project, event, "plateau-hook", prompt="and the tax")
    assert "plateau_core.changes.moments" in loaded
    assert not loaded & {"dataclasses", "typing"}


def test_the_index_of_a_session_with_no_plan_loads_no_dataclasses(project):
    Agent(project).send("PostToolUse", **CALL)

    loaded = loaded_by(project, "SessionStart", "plateau-hook", source="compact")
    assert "plateau_bridge.memory.index" in loaded and "dataclasses" not in loaded


def test_the_manual_lists_the_table():
    manual = (Path(__file__).parents[2] / "docs/hooks.md").read_text()

    for event, hook in EVENTS.items():
        steps = ", ".join(f"`{step}`" for step in STEPS[hook.kind])
        assert f"| `{event}` | {steps} | {hook.timeout} s |" in manual
