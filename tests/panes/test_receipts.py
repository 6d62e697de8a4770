import sqlite3
import threading

import pytest

from plateau_bridge.ingest.importer import import_files
from plateau_tui.runtime.section import ViewScope
from plateau_tui.screens.receipts.pane import ReceiptsPane
from plateau_tui.screens.receipts.view import REACH, Query, ReceiptsSection
from tests.support.app import NOW, look_again, press, running, screen_text, see, toasts
from tests.support.hooks import Agent
from tests.support.sessions import export_session, long_session
from tests.support.transcripts import Transcript

WIDE = (160, 40)


def selected(pilot):
    page = pilot.app.screen
    return (page.list if page.place == "why" else ReceiptsPane.of(pilot.app).list).selected.node


def calls(pilot):
    return [e.receipt.id for e in ReceiptsPane.of(pilot.app).list.graph.entries if e.receipt]


def row_with(pilot, words):
    return next(row for row in screen_text(pilot.app).split("\n") if words in row)


async def test_an_empty_pane_says_what_fills_it_and_every_key_is_harmless(project):
    async with running(project.root) as pilot:
        await press(pilot, "3", "enter", "left", "right", "F", "g", "G", "z", "/", "s")
        assert "No calls yet." in screen_text(pilot.app)
        assert "There are no receipts to search yet." in toasts(pilot.app)
    assert not (project.root / ".plateau/receipts.sqlite").exists()


async def test_it_follows_the_end_until_the_cursor_is_moved(project):
    transcript = long_session(project, 30)
    async with running(project.root) as pilot:
        await press(pilot, "3", "l")
        transcript.bash("echo newer")
        await look_again(pilot)
        assert selected(pilot).id == 31

        await press(pilot, "k", "k")
        before = screen_text(pilot.app).split("\n").index(row_with(pilot, "r29"))
        for _ in range(2 * REACH):
            transcript.bash("echo more")
        await look_again(pilot)
        assert selected(pilot).id == 29
        assert "r29" in screen_text(pilot.app).split("\n")[before]

        await press(pilot, "G")
        assert selected(pilot).id == 31 + 2 * REACH


async def test_paging_passes_every_receipt_and_holds_few(project):
    long_session(project, 260)
    async with running(project.root, WIDE) as pilot:
        await press(pilot, "3", "l", "z", "g")
        assert selected(pilot).text == "count"
        seen = set()
        while selected(pilot).receipt < 260:
            before = selected(pilot).receipt
            await press(pilot, "pagedown")
            assert 0 < selected(pilot).receipt - before < 40
            assert len(calls(pilot)) <= 2 * REACH
            seen |= set(calls(pilot))
        assert seen == set(range(1, 261))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["f"], [5]),
        (["S"], [3]),
        (["k", "F"], [1, 6]),
        (["/", *"pytest", "enter"], [5, 7]),
        (["/", *"pytest", "enter", "f"], [5]),
        (["/", *"bg", "left", "i", "enter"], [4]),
    ],
)
async def test_filters_narrow_the_list_and_escape_clears_them(project, keys, expected):
    export_session(project)
    async with running(project.root) as pilot:
        await press(pilot, "3", "l", *keys)
        assert calls(pilot) == expected
        assert f"{len(expected)} of 7" in screen_text(pilot.app)
        await press(pilot, "escape")
        assert len(calls(pilot)) == 7


async def test_a_search_reaches_past_the_window_and_leaves_the_cursor_on_its_find(project):
    long_session(project, 300)
    async with running(project.root) as pilot:
        await press(pilot, "/", *"zz")
        assert "no match" in screen_text(pilot.app)
        await press(pilot, "escape", "/", *"call-7.", "enter")
        assert calls(pilot) == [7]
        await press(pilot, "escape")
        assert selected(pilot).id == 7
        assert "r8 " in screen_text(pilot.app)


def test_a_search_that_nobody_waits_for_is_abandoned(project, monkeypatch):
    session = long_session(project, 20).session
    monkeypatch.setattr("plateau_tui.screens.receipts.view._STEPS_BETWEEN_CHECKS", 10)
    section = ReceiptsSection(None, None, threading.Event())
    section.question = Query(words="call-7.")
    assert section.load(ViewScope(project.root, session=session)).matching == 1
    section.stopping.set()
    assert section.load(ViewScope(project.root, session=session)).abandoned


async def test_a_zoom_shows_request_reason_result_and_the_kind_of_each_arrow(project):
    export_session(project)
    async with running(project.root, WIDE) as pilot:
        await press(pilot, "3", "l", "z")
        assert "fix the export test" in row_with(pilot, "Request ")
        assert "Check the fix." in row_with(pilot, "Reason ")
        assert "ok" in row_with(pilot, "Result ")
        assert "╌╌ inferred: checks this edit" in screen_text(pilot.app)
        assert "── made for this request" in screen_text(pilot.app)


async def test_arrows_walk_to_causes_and_back(project):
    export_session(project)
    async with running(project.root, WIDE) as pilot:
        await press(pilot, "3", "l")
        assert "↑" in row_with(pilot, "r6 edit")
        assert "↑" not in row_with(pilot, "r5 test")
        await press(pilot, "left", "left")
        assert selected(pilot).kind == "decision"
        assert "↓" in row_with(pilot, "r7 test")
        await press(pilot, "right", "right")
        assert selected(pilot).id == 7


async def test_a_walk_finds_a_cause_far_outside_the_window(project):
    long_session(project, 250)
    async with running(project.root) as pilot:
        await press(pilot, "3", "l", "left")
        assert selected(pilot).kind == "request"
        await press(pilot, "right")
        assert selected(pilot).id == 250


async def test_the_lineage_holds_only_relatives_and_leads_back_to_the_list(project):
    export_session(project)
    async with running(project.root) as pilot:
        await press(pilot, "3", "l", "enter")
        shown = screen_text(pilot.app)
        assert "why r7" in shown and "use the csv module" in shown
        assert "big.json" not in shown
        await press(pilot, "left", "o")
        assert pilot.app.screen is pilot.app.main
        assert selected(pilot).id == 6


async def test_a_subagents_calls_come_under_the_call_that_waited_for_them(project):
    transcript = Transcript(project.root)
    transcript.prompt("look")
    waiting = transcript.begin("Agent", {"description": "Look around"})
    child = Transcript(
        project.root,
        transcript.session,
        path=transcript.path.with_suffix("") / "subagents/agent-a1.jsonl",
    )
    child.agent_id = "a1"
    child.bash("ls")
    transcript.result(waiting, "Seen.", response={"status": "completed", "agentId": "a1"})
    async with running(project.root) as pilot:
        await press(pilot, "3", "l")
        entries = ReceiptsPane.of(pilot.app).list.graph.entries
        assert [entry.receipt.tool for entry in entries if entry.receipt] == ["Agent", "Bash"]


async def test_a_node_turns_stale_when_its_file_changes(project):
    path = project.write("export.py", "x = 1\n")
    response = {"type": "text", "file": {"filePath": str(path), "content": "x = 1\n"}}
    call = {"tool_name": "Read", "tool_input": {"file_path": str(path)}, "tool_use_id": "t1"}
    Agent(project).send("PostToolUse", tool_response=response, **call)
    async with running(project.root) as pilot:
        await press(pilot, "3", "l")
        assert "live" in row_with(pilot, "r1 read")
        path.write_text("x = 2\n")
        await look_again(pilot)
        assert "stale" in row_with(pilot, "r1 read")
        path.unlink()
        await look_again(pilot)
        assert "gone" in row_with(pilot, "r1 read")


async def test_a_tool_with_no_subject_is_named_once(project):
    Transcript(project.root, "s1").call("ExitPlanMode", {}, "ok")
    async with running(project.root, WIDE) as pilot:
        await press(pilot, "3", "l")
        assert row_with(pilot, "ExitPlanMode").count("ExitPlanMode") == 1


async def test_what_the_agent_wrote_stays_text(project):
    hostile = "[/bold][@click=app.quit]x[/] \x1b]0;title\x07"
    transcript = Transcript(project.root)
    transcript.prompt(hostile)
    transcript.bash(f"echo {hostile}", hostile, failed=True, reason=f"DECISION: {hostile}")
    transcript.say("done")
    async with running(project.root, WIDE) as pilot:
        for keys in (["3", "l", "z"], ["enter"], ["escape", "i"], ["escape", "s"], ["escape", "4"]):
            await press(pilot, *keys)
            assert "[/bold][@click=app.quit]x[/]" in screen_text(pilot.app)
            assert "\x1b" not in screen_text(pilot.app)


async def test_the_newest_session_is_followed_unless_one_is_pinned(project):
    export_session(project)
    async with running(project.root, now=NOW) as pilot:
        await press(pilot, "3", "l")
        await press(pilot, "s", "j", "enter")
        assert "pinned" in row_with(pilot, "Receipts")
        newer = Transcript(project.root, start=NOW)
        newer.bash("echo newer")
        await look_again(pilot)
        assert len(calls(pilot)) == 7
        await press(pilot, "s", "g", "enter")
        assert calls(pilot) == [8]


async def test_injections_show_a_preview_and_exactly_what_was_sent(project):
    transcript = export_session(project)
    async with running(project.root) as pilot:
        await press(pilot, "i")
        assert "<plateau_index" in pilot.app.screen.text_to_copy()
        assert pilot.app.screen.list.count == 1
        sent = Agent(project, transcript.session).send("SessionStart", source="compact").context
        await look_again(pilot)
        await press(pilot, "j")
        assert "After a compaction" in screen_text(pilot.app)
        assert pilot.app.screen.text_to_copy() == sent


@pytest.mark.parametrize("opening", [("i",), ("3", "l", "enter")])
async def test_the_details_of_a_screen_scroll_while_its_list_has_the_focus(project, opening):
    export_session(project)
    async with running(project.root, (60, 10)) as pilot:
        await press(pilot, *opening)
        top = screen_text(pilot.app)
        await press(pilot, "J")
        assert screen_text(pilot.app) != top and toasts(pilot.app) == []
        await press(pilot, "K")
        assert screen_text(pilot.app) == top


async def test_a_store_from_a_newer_version_is_a_problem_in_the_pane(project):
    export_session(project)
    async with running(project.root, WIDE) as pilot:
        db = sqlite3.connect(project.root / ".plateau/receipts.sqlite")
        db.execute("PRAGMA user_version = 99")
        db.close()
        await look_again(pilot)
        await press(pilot, "3", "l", "z")
        assert "written by a newer plateau-tui" in screen_text(pilot.app)


async def test_an_unreadable_transcript_is_not_called_no_calls(project):
    Transcript(project.root).path.write_text('{"type": "user"}\n', encoding="utf-16")
    async with running(project.root, WIDE) as pilot:
        await press(pilot, "3", "l", "z")
        await see(pilot, "UTF-16")
        assert "No calls yet" not in screen_text(pilot.app)


async def test_the_ui_thread_never_opens_the_store(project, monkeypatch):
    long_session(project, 200)
    threads, connect = set(), sqlite3.connect

    def noting(*args, **options):
        threads.add(threading.current_thread())
        return connect(*args, **options)

    monkeypatch.setattr(sqlite3, "connect", noting)
    async with running(project.root) as pilot:
        await press(pilot, "3", "l", "g", "z", "right", "enter", "o", "f", "i", "escape", "s")
    assert threads and threading.current_thread() not in threads


async def test_real_sessions_can_be_browsed(project, reference_data):
    import_files(project.root, sorted(reference_data("real-sessions").glob("*.jsonl")))
    async with running(project.root) as pilot:
        await press(pilot, "3", "l", "z", "g", "pagedown", "right", "enter")
        assert "ancestor" in screen_text(pilot.app)
