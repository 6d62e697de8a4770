"""A project in which a scripted agent has filled every field that it controls."""

import json
import os
import time

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.checkpointing import begin_checkpoint
from plateau_bridge.handoff.stage import stage
from plateau_bridge.hooks.status_line import status_line
from plateau_core.checkpoint.save import save_update
from plateau_core.signal import store as signal
from plateau_core.tasks.blocker import report_blocker
from plateau_core.tasks.task import current_task
from plateau_core.tasks.verify import verify
from tests.support import agency, plangate, ring
from tests.support.plans import PERSON, armed, row
from tests.support.work import Work

SESSION = "s1"


def fill(project, text="ordinary words", *, git=True, blocked=False):
    """Without `git`, it makes no commit and leaves out what needs one."""
    odd_file = "app/" + text.replace("/", "∕")[:120] + ".py"
    project.write(odd_file, "def check():\n    return True\n")
    project.write("said.txt", f"{text}\n")
    project.write("bridge.toml", f"version = {json.dumps(text[:200])}\n[gates]\ntimeout = 60\n")
    if git:
        agency.shop(project)
        project.commit(text)
    task = _plan(project, text)
    _signal(project, text, odd_file)
    work = _session(project, text, odd_file)
    _plangate_task(project, text)
    if git:
        _audit(project, text)
        _ring(project, text)
    for each in (task, current_task(project.root, "TASK-0042")):
        draft = begin_checkpoint(each, SESSION)
        save_update(draft.update(draft.checkpoint, time.time()))
    if blocked:
        report_blocker(task, "EXTERNAL", text, text, text)
    stage(task, build_handoff(task, SESSION), PERSON, time.time())
    status_line(gauges(project.root, text), ())
    work.send("PermissionRequest", tool_name="Bash", tool_input={"command": text})
    project.write(".plateau/pending_carry.json", json.dumps([f"queued {text}"]))
    fact = {"claim": text, "grounding": {"kind": "file_hash", "source": text, "value": text}}
    project.write(".plateau/pending_facts.json", json.dumps([fact]))
    return work


def gauges(root, text=""):
    """What the host gives the status line."""
    usage = {"context_window_size": 200_000, "current_usage": {"input_tokens": 50_000}}
    payload = {
        "session_id": SESSION,
        "cwd": str(root),
        "model": {"id": text, "display_name": text},
        "context_window": usage,
        "rate_limits": {"five_hour": {"used_percentage": 95, "resets_at": time.time() + 600}},
    }
    return json.dumps(payload).encode()


def _plan(project, text):
    task = armed(
        project,
        SESSION,
        row("T1", "cat said.txt", action=f"pass {text}"),
        row("T2", "cat said.txt; cat said.txt >&2; false", action=text, deliverable=text),
        row("T3", f"true # {text}", ticked=True),
    )
    verify(task, ["T1", "T2"])
    return task


def _signal(project, text, odd_file):
    signal.set_goal(project.root, f"goal {text}")
    signal.set_stance(project.root, f"stance {text}")
    signal.add_lesson(project.root, f"lesson {text}")
    signal.add_pointer(project.root, f"pointer {text}")
    signal.add_fact(project.root, f"fact {text}", "said.txt")
    signal.add_fact(project.root, f"stale {text}", odd_file)


def _session(project, text, odd_file):
    earlier = Work(project, "s0")
    earlier.send("SessionStart", source="startup")
    earlier.prompt(text)
    earlier.bash("ls", text)
    earlier.send("SessionEnd", reason=text)

    work = Work(project, SESSION)
    work.env["CLAUDE_PID"] = str(os.getpid())
    work.transcript.model = text
    work.send("SessionStart", source="startup", model=text)
    work.prompt(f"fix check {text}")
    work.read(odd_file, reason=text)
    work.bash(f"pytest -q {text}", f"FAILED test_a.py::{text}\nValueError: {text}", failed=True)
    for mark in ("DECISION", "FACT", "DEAD END", "NEXT"):
        work.say(f"{mark}: check the {mark.lower()} {text}")
    work.edit(odd_file, "True", f"True  # {text}", reason=text)
    work.grep(text, f"{odd_file}:1:{text}")
    work.call(text, {"query": text}, {"content": text})
    work.call("TodoWrite", {"todos": [{"content": text, "status": "in_progress"}]}, {})
    work.call("ExitPlanMode", {"plan": f"1. {text}"}, {"plan": f"1. {text}"})
    helper = work.transcript.subagent(text, text)
    helper.bash(text, text)
    stopped = {"agent_id": helper.agent_id, "agent_transcript_path": str(helper.path)}
    work.send("SubagentStop", agent_type=text, last_assistant_message=text, **stopped)
    work.compact(text)
    work.bash("git status", text)
    work.say(text)
    work.send("StopFailure", error=text)
    return work


def _plangate_task(project, text):
    folder = plangate.write_task(
        project,
        plan=plangate.PLAN.replace("依存を増やさない", text),
        todo=plangate.TODO.replace("書き出しを実装する", text),
        current_state=plangate.STUB_STATE.replace("要件の途中。", text),
        pbi_input=plangate.REQUIREMENTS.replace("取り込み", text),
    )
    plangate.write_c3(folder, approved_by=text)


def _audit(project, text):
    found = agency.finding(finding=text, recommendation=text, pattern_key=text, carry=text)
    worker = agency.Scripted(found, agency.finding(text, text), {"class": text, "carry": text}, {})
    agency.audit(project, worker, run_id="first")


def _ring(project, text):
    remote = project.root.parent / "ring.git"
    project.git("init", "-q", "--bare", str(remote))
    ring.point_at(project, remote)
    ring.promoted(project, f"check {text}", files=["said.txt"])
    ring.synced(project)
