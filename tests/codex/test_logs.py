"""Codex's logs, in each layout, as events."""

import json
import time

import pytest

from plateau_bridge.board.project import every_session
from plateau_bridge.hosts.codex import transcripts
from plateau_bridge.hosts.reading import named_transcripts, project_transcripts, transcript_events
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.ingest.usage import allowances
from plateau_bridge.model import events as model
from plateau_bridge.model.events import ASIDE, Call, ModelStep, Request
from plateau_bridge.model.verdicts import FAIL, OK
from plateau_bridge.store.connection import reading
from plateau_core.clock import DAY
from tests.support.codex_logs import CodexLog, shown

either_layout = pytest.mark.parametrize("items", [True, False], ids=["items", "older"])


def events_of(log, kind=model.Event):
    problems = []
    events = list(transcript_events(getattr(log, "path", log), problems))
    assert problems == []
    return [event for event in events if isinstance(event, kind)]


def outcomes(log):
    return [(c.command or c.target, c.failed, c.exit_status) for c in events_of(log, Call)]


def curve(log):
    return [step.usage.context for step in events_of(log, ModelStep) if not step.agent_id]


def printed(*parts, state="completed"):
    texts = (each if isinstance(each, str) else json.dumps(each) for each in parts)
    return [{"text": text} for text in (f"Script {state}\nWall time 1 seconds\nOutput:\n", *texts)]


def assert_resumable(path):
    """A reader that takes over after any line tells just what one that read on would have."""

    def facts(passages):
        return [
            {
                key: value
                for key, value in vars(event).items()
                if isinstance(value, str | int | tuple)
            }
            for passage in passages
            for event in passage.events
        ]

    whole = list(transcripts.open_reader(str(path), "s").passages())
    for index, passage in enumerate(whole):
        rest = transcripts.open_reader(str(path), "s", passage.bookmark()).passages()
        assert facts(rest) == facts(whole[index + 1 :]), f"after line {index + 1}"


@either_layout
def test_each_reply_counts_once_and_a_summary_is_set_aside(project, items):
    log = CodexLog(project.root, items)
    log.prompt("fix the cart")
    log.say("I will run the tests.")
    log.command("pytest -q", "1 failed", status=1, tokens=240_000)
    log.compact("We ran the tests.")
    log.finish(tokens=9_000)
    log.begin_turn()
    log.compact("Again.")

    (call,), steps = events_of(log, Call), events_of(log, ModelStep)

    assert curve(log) == [240_000, 9_000]
    assert [step.usage.context for step in steps if step.agent_id == ASIDE] == [999, 999]
    assert (steps[0].model, steps[0].usage.cache_read) == ("gpt-5", 120_000)
    assert (call.step, call.reason) == (steps[0].step, "I will run the tests.")
    assert [each.trigger for each in events_of(log, model.Compaction)] == ["auto", "manual"]
    assert [each.text for each in events_of(log, model.Summary)] == ["We ran the tests.", "Again."]
    assert [each.text for each in events_of(log, model.Text)] == ["I will run the tests.", "Done."]
    assert [each.tokens for each in events_of(log, model.Window)] == [258_400]
    assert_resumable(log.path)


@pytest.mark.parametrize(
    ("tool", "given", "output"),
    [
        (
            "shell",
            {"command": ["bash", "-lc", "pytest -q"], "workdir": "api"},
            json.dumps({"output": "1 failed\n", "metadata": {"exit_code": 1}}),
        ),
        (
            "shell",
            {"command": ["pytest", "-q"], "workdir": "api"},
            {"content": "Exit code: 1\nWall time: 1 seconds\nOutput:\n1 failed\n"},
        ),
        (
            "shell_command",
            {"command": "pytest -q", "workdir": "api"},
            "Exit code: 1\nWall time: 1 seconds\nTotal output lines: 1\nOutput:\n1 failed\n",
        ),
        (
            "exec",
            "const r = await tools.exec_command({cmd: 'pytest -q', \"workdir\": `api`}); text(r)",
            printed({"exit_code": 1, "output": "1 failed\n"}),
        ),
    ],
)
def test_an_older_log_has_a_commands_status_in_its_output(project, tool, given, output):
    log = CodexLog(project.root, items=False)
    log.tool(tool, given, output)

    (call,) = events_of(log, Call)

    assert (call.command, call.exit_status, call.output) == ("pytest -q", 1, "1 failed\n")
    assert (call.kind, call.failed, call.cwd) == ("test", True, str(project.root / "api"))


@either_layout
def test_a_slow_command_ends_when_it_is_polled_and_one_never_polled_proves_nothing(project, items):
    log = CodexLog(project.root, items)
    log.prompt("test it")
    slow = log.tool("exec_command", {"cmd": "pytest"}, shown("running with session ID 7", "F"))
    log.tool("exec_command", {"cmd": "npm test"}, shown("running with session ID 8", ""))
    log.tool("write_stdin", {"session_id": 7}, shown("running with session ID 7", "F\n"))
    poll = log.call("write_stdin", {"session_id": 7})
    if items:
        log.ran(slow, "pytest", "FF\n2 failed", 1)
    log.result(poll, shown("exited with code 1", "2 failed"))
    log.finish()

    ended, *left = events_of(log, Call)

    assert (ended.call_id, ended.output, ended.exit_status) == (slow, "FF\n2 failed", 1)
    assert len(left) == (not items) and not any(c.outcome for each in left for c in each.checks)
    assert_resumable(log.path)


@either_layout
def test_a_refused_command_and_a_patch_that_does_not_apply_are_failures(project, items):
    log = CodexLog(project.root, items)
    patch = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"
    missed = "apply_patch verification failed: Failed to find expected lines"
    log.tool("exec_command", {"cmd": "pytest"}, "exec_command failed: rejected by user")
    log.tool("apply_patch", patch, missed)
    denied = printed("Script error:\nCommand blocked by PreToolUse hook: no", state="failed")
    log.tool("exec", 'await tools.exec_command({cmd: "rm x"})', denied)
    script = f"const patch = {json.dumps(patch)};\ntext(await tools.apply_patch(patch))"
    log.tool("exec", script, printed(f"Script error:\n{missed}", state="failed"))

    calls, cart = events_of(log, Call), str(project.root / "cart.py")

    assert [(call.target, call.failed, call.was_stopped) for call in calls] == [
        ("pytest", True, True),
        (cart, True, False),
        ("rm x", True, True),
        (cart, True, False),
    ]
    assert not calls[0].checks[0].outcome and calls[3].detail == missed


def test_a_script_gives_each_of_its_calls_once(project):
    log = CodexLog(project.root)
    code = """await tools.update_plan({plan: [{step: "Read", status: "completed"},
        {status: 'pending', step: 'It\\'s next'}]});
    text(await tools.exec_command({cmd: "ls"})); text(await tools.exec_command({cmd: "make"}))"""
    script = log.call("exec", code)
    log.ran("exec-1", "ls", "a\n", 0)
    log.ran("exec-2", "make", "no rule", 2)
    log.result(script, printed({"exit_code": 0, "output": "a\n"}, {"exit_code": 2, "output": ""}))

    todos = events_of(log, Call)[-1].todos.items

    assert outcomes(log) == [("ls", False, 0), ("make", True, 2), ("update_plan", False, None)]
    assert [(each.text, each.status) for each in todos] == [
        ("Read", "completed"),
        ("It's next", "pending"),
    ]
    assert_resumable(log.path)


@either_layout
def test_a_patch_given_to_the_shell_is_one_edit_of_all_its_files(project, items):
    log = CodexLog(project.root, items)
    body = "*** Add File: b.py\n+new\n*** Update File: a.py\n*** Move to: c.py\n-old"
    command = f"apply_patch <<'P'\n*** Begin Patch\n{body}\n*** End Patch\nP"
    call_id = log.call("exec_command", {"cmd": command})
    if items:
        moved = {"type": "update", "unified_diff": "@@\n-old\n", "move_path": "c.py"}
        changes = {"b.py": {"type": "add", "content": "new\n"}, "a.py": moved}
        log.item("FileChange", id="another", changes=changes)
    log.result(call_id, "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess.")

    (edit,) = events_of(log, Call)

    assert edit.files == tuple(str(project.root / name) for name in ("a.py", "b.py", "c.py"))
    assert (edit.kind, edit.replaced, edit.written, edit.failed) == ("edit", "old", "new", False)


def test_an_open_call_is_known_until_the_turn_is_cut_short(project):
    log = CodexLog(project.root)
    log.prompt("deploy it")
    log.call("exec", 'text(await tools.exec_command({cmd: "make deploy"}))')
    reader = transcripts.open_reader(str(log.path), log.session)
    *_, last = reader.passages()

    assert [call.command for call in reader.unfinished()] == ["make deploy"]
    assert "deploy" not in last.bookmark()

    log.event("turn_aborted", reason="interrupted")
    assert [call.was_stopped for call in events_of(log, Call)] == [True]
    assert isinstance(events_of(log)[-1], model.Interruption)


@pytest.mark.parametrize(
    ("output", "outcome"),
    [("", ""), ("=== 1 failed in 0.1s ===", FAIL), ("Build failed: no\n1 passed in 0.1s", OK)],
)
def test_a_script_that_prints_no_status_is_judged_by_its_output(project, output, outcome):
    log = CodexLog(project.root, items=False)
    log.tool("exec", 'text((await tools.exec_command({cmd: "pytest"})).output)', printed(output))

    (call,) = events_of(log, Call)

    assert (call.checks[0].outcome, call.failed) == (outcome, outcome == FAIL)


def test_questions_plans_limits_and_rewinds(project):
    log = CodexLog(project.root)
    log.prompt("# Context from my IDE setup:\nx.py\n## My request for Codex:\nplan a cart", "plan")
    asked = {"questions": [{"id": "db", "question": "Which store?"}]}
    log.tool("request_user_input", asked, json.dumps({"answers": {"db": {"answers": ["SQLite"]}}}))
    log.item("Plan", text="# A cart\n1. Add it")
    log.prompt("Implement the plan.")
    log.prompt("a wrong turn")
    log.event("thread_rolled_back", num_turns=1)
    log.event("task_complete", error={"codex_error_info": "usage_limit_exceeded"})

    catch_up(project.root)

    with reading(project.root) as db:
        asked = db.execute("SELECT text, answers FROM requests WHERE NOT rewound ORDER BY time")
        assert asked.fetchall() == [
            ("plan a cart", '{"Which store?":"SQLite"}'),
            ("Implement the plan.", None),
        ]
        session = db.execute("SELECT host, plan, limited > 0 FROM sessions").fetchone()
    assert session == ("codex", "# A cart\n1. Add it", 1)


@either_layout
def test_subagents_belong_to_their_session_at_any_depth_and_on_any_day(project, items):
    log = CodexLog(project.root, items, start=time.time() - 3 * DAY)
    log.prompt("look around")
    child = log.spawn("explorer", start=time.time() - 60)
    child.prompt("a task, which nobody typed")
    child.command("ls")
    child.spawn().command("pwd")
    CodexLog(project.root, source={"subagent": {"other": "guardian"}}).command("true")
    CodexLog(project.root.parent / "elsewhere").prompt("another project")

    calls = events_of(log, Call)

    assert project_transcripts(project.root) == [str(log.path)]
    assert {(call.session, call.agent, call.command) for call in calls} == {
        (log.session, "subagent:explorer", "ls"),
        (log.session, "subagent:default", "pwd"),
    }
    assert [each.text for each in events_of(log, Request)] == ["look around"]
    assert curve(log) == []


def test_an_older_fork_does_not_count_what_it_copied(project):
    parent = CodexLog(project.root, items=False)
    parent.prompt("first way")
    parent.command("ls", tokens=5_000)
    fork = CodexLog(project.root, False, parent.time + 60, forked_from_id=parent.session)
    for row in map(json.loads, parent.path.read_text().splitlines()):
        fork.write(row["type"], pause=0, **row["payload"])
    fork.total = parent.total
    fork.prompt("second way")
    fork.finish(tokens=6_000)

    assert [each.text for each in events_of(fork, Request)] == ["second way"]
    assert (curve(fork), outcomes(fork)) == ([6_000], [])
    assert_resumable(fork.path)


def test_a_log_with_only_what_the_model_saw_still_has_its_prompts(project):
    log = CodexLog(project.root, items=False)
    for role, text in (("user", "<environment_context>"), ("user", "hello"), ("assistant", "Hi")):
        log.message(role, text)

    assert [(type(each), each.text) for each in events_of(log)] == [
        (Request, "hello"),
        (model.Text, "Hi"),
    ]


@pytest.mark.parametrize("wrong", [None, 7, ["x"], {"x": 1}, "\ud800\x00"], ids=ascii)
@either_layout
def test_no_field_of_the_wrong_type_stops_the_reading(project, items, wrong):
    log = CodexLog(project.root, items)
    log.prompt("go")
    log.command("ls")
    log.edit("a.py", "x", "y")
    log.compact("so far")
    log.finish()
    for row in map(json.loads, log.path.read_text().splitlines()[1:]):
        payload, item = row["payload"], row["payload"].get("item", {})
        spoiled = [{key: wrong} for key in payload] + [{"item": item | {k: wrong}} for k in item]
        for change in spoiled:
            log.write(row["type"], **payload | change)
    log.write("a_later_kind", type="unknown")
    log.prompt("still here")

    assert catch_up(project.root).problems == []
    assert events_of(log, Request)[-1].text == "still here"


def test_usage_limits_are_the_accounts_latest_until_they_reset(project):
    log, codex = CodexLog(project.root), host_named("codex")
    week = {"used_percent": 12.0, "window_minutes": 10_079, "resets_at": 900}
    for limit_id, percent in (("codex", 10), ("codex", 42.5), ("one_model", 99)):
        hours = {"used_percent": percent, "window_minutes": 300, "resets_at": 500}
        log.usage(limits={"limit_id": limit_id, "primary": hours, "secondary": week})

    def words(now, host=codex):
        return [each.words for each in allowances(project.root, now, host, log.session)]

    assert words(100) == ["5h limit 42%", "7d limit 12%"]
    assert words(600) == ["7d limit 12%"]
    assert words(100, host_named("claude")) == words(100, host_named("gemini")) == []


@pytest.mark.parametrize(("configured", "tokens"), [("", 244_800), ("100_000", 100_000)])
def test_where_it_compacts(project, home, configured, tokens):
    if configured:
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(f"model_auto_compact_token_limit = {configured}")

    assert transcripts.compaction_point(project.root, 258_400).tokens == tokens


def test_the_recorded_sessions(reference_data):
    folder = reference_data("host-captures/codex")
    logs = {path.name[:2]: named_transcripts([path]) for path in folder.glob("0[12347]-*")}
    (compacted,), (limited,) = logs["03"], logs["07"]
    parent, fork = logs["02"]

    assert [(failed, status) for _, failed, status in outcomes(logs["01"][0].path)] == [
        *[(False, 0)] * 2,
        (True, 1),
        *[(True, None)] * 2,
        (False, None),
        (True, 3),
        *[(False, 0)] * 2,
    ]
    assert [call.agent for call in events_of(parent.path, Call)].count("subagent:default") == 1
    assert (len(curve(parent.path)), curve(fork.path)) == (5, [16_500])
    assert curve(compacted.path) == [244_000, 245_000, 14_000, 14_500]
    assert len(events_of(limited.path, model.UsageLimit)) == 1
    for path in folder.rglob("rollout-*.jsonl"):
        assert_resumable(path)


def test_a_patch_is_found_by_each_of_its_files_and_settles_their_errors(project):
    log = CodexLog(project.root, False)
    log.prompt("fix the cart")
    cart = "*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"
    log.tool("apply_patch", f"*** Begin Patch\n{cart}", "apply_patch verification failed: no line")
    done = "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."
    log.tool("apply_patch", f"*** Begin Patch\n*** Add File: a.md\n+new\n{cart}", done)

    found = project.plateau_json("receipts", "--file", "cart.py")

    assert [each["target"] for each in found] == ["cart.py", "a.md, cart.py"]
    assert "no line [resolved]" in project.plateau("lookup", "verification").stdout


def test_turns_and_sessions_say_that_a_usage_limit_stopped_the_session(project):
    log = CodexLog(project.root)
    log.prompt("fix the cart")
    log.event("task_complete", error={"codex_error_info": "usage_limit_exceeded"})

    assert "A usage limit stopped it" in project.plateau("turns").stdout
    assert "(codex, stopped by a usage limit" in project.plateau("sessions").stdout


@either_layout
def test_a_command_that_outlives_its_turn_leaves_the_session_idle(project, items):
    log = CodexLog(project.root, items, start=time.time() - 5)
    log.prompt("serve it")
    slow = log.tool("exec_command", {"cmd": "npm start"}, shown("running with session ID 7", ""))
    log.finish()
    if items:
        log.ran(slow, "npm start", "", 0)

    (session,), _ = every_session(project.root)

    assert session.activity.state == "idle"
    assert_resumable(log.path)


def test_calls_that_a_gateway_numbers_alike_in_two_sessions_are_two_receipts(project):
    for command in ("make", "pytest"):
        log = CodexLog(project.root)
        log.prompt("try it")
        log.ran("call_0", command, "", 0)

    catch_up(project.root)

    with reading(project.root) as db:
        assert sorted(db.execute("SELECT target FROM receipts")) == [("make",), ("pytest",)]
