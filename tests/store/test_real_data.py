import json
import shutil

import pytest

from plateau_bridge.ingest.importer import import_files
from plateau_bridge.memory.notes import statements
from plateau_bridge.sessions.turns import list_turns
from plateau_bridge.store.connection import reading
from plateau_bridge.store.memory_tables import DECISION
from plateau_bridge.store.receipts import receipt_detail
from plateau_bridge.store.sessions import list_sessions
from tests.support.hooks import Agent
from tests.support.store import curve_of_session, imported, stored


def test_sessions_of_real_work(project, reference_data):
    assert import_files(project.root, [reference_data("real-sessions")]).problems == []
    with reading(project.root) as db:
        sessions = sorted(session.id for session in list_sessions(db))
        for session in sessions:
            delegated = next(
                call for call in stored(project.root, session=session) if call.agent != "main"
            )
            assert receipt_detail(db, delegated.id).spawned_by
    curves = [curve_of_session(project.root, session) for session in sessions]
    assert [(len(curve.points), len(curve.compactions)) for curve in curves] == [(152, 1), (217, 1)]
    calls = [stored(project.root, session=session, agent="main") for session in sessions]
    assert [len(each) for each in calls] == [186, 242]
    assert stored(project.root, agent="unknown") == []


@pytest.mark.parametrize(
    ("name", "calls", "denied"), [("01-fix-test", 7, ["rm test_calc.py"]), ("02-subagents", 4, [])]
)
def test_hooks_and_transcript_agree(project, reference_data, name, calls, denied):
    folder = reference_data(f"claude-code-captures/{name}")
    for line in (folder / "hooks.jsonl").read_text().splitlines():
        payload = json.loads(line)
        event = payload.pop("hook_event_name")
        if event in ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure"):
            Agent(project).send(event, **payload)

    def facts():
        receipts = stored(project.root)
        return {(r.call_id, r.agent, r.kind, r.target, r.outcome, r.request) for r in receipts}

    from_hooks = facts()
    assert import_files(project.root, [folder]).receipts == len(denied)
    from_both = facts()
    assert len(from_hooks) == calls and from_hooks <= from_both
    assert [fact[3] for fact in from_both - from_hooks] == denied  # no hook fires for those
    with reading(project.root) as db:
        assert len(list_turns(db, payload["session_id"])) == 1
    shutil.rmtree(project.root / ".plateau")
    import_files(project.root, [folder])
    assert facts() == from_both


def test_a_resumed_and_compacted_session(project, reference_data):
    folder = reference_data("claude-code-captures/03-resume-compact")
    (session,) = import_files(project.root, [folder]).sessions
    curve = curve_of_session(project.root, session)
    assert len(curve.compactions) == 2 and curve.limit.tokens == 975_593


def test_the_originals_store(project, reference_data):
    folder = reference_data("original-store")
    shutil.copytree(folder / ".plateau", project.root / ".plateau")
    expected = json.loads((folder / "expected.json").read_text())
    assert len(imported(project.root)) == expected["row_counts"]["receipts"] == 40
    with reading(project.root) as db:
        decisions = statements(db, expected["session_id"], DECISION)
    assert [node.text for node in decisions] == expected["decisions"]
