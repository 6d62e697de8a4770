import json
import re
import time

import pytest

from plateau_bridge.handoff.archive import list_saved, load, save_copy
from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.model import MAX_CHARS, Kind, Part
from plateau_bridge.handoff.recheck import edited, rechecked
from plateau_bridge.ingest.importer import catch_up
from plateau_core.errors import PlateauError
from plateau_core.signal.store import add_lesson
from plateau_core.tasks.task import find_task
from tests.support.handoffs import DEAD_END, ERROR, GOAL, NEXT, half_done
from tests.support.hooks import Agent
from tests.support.plangate import PLAN, write_task
from tests.support.plans import approved, row

SECRET = "sk-" + "ant-api03-" + "Zq7" * 12
BLOCK = r"""<plateau_handoff v=1>
repo: \S+   branch: main   commit: [0-9a-f]{7}
store: \.plateau/receipts\.sqlite   schema: \d   bridge: \S+ \(\w+\)
session: s1   parent: none   agent: main
cursor: r3   receipts: 3   compactions: 0
last_injection: none
snapshot: none   sha256: none
open: AssertionError: unquoted comma in row 2, pytest -q
decisions: 1, last: d1
lookup: plateau lookup export
continue: plateau resume s1
</plateau_handoff>
"""


@pytest.fixture
def work(project):
    return half_done(project)


def words_of(handoff, part):
    return "\n".join(line.text for line in handoff.lines if line.part is part)


def line_with(handoff, words):
    return next(line for line in handoff.lines if words in line.text)


def test_the_originals_block_comes_last_with_its_keys(work):
    assert re.search(f"</plateau_state>\n{BLOCK}$", work.handoff().text + "\n")


def test_verified_and_asserted_lines_are_kept_apart(work):
    work.checkpoint()
    handoff = work.handoff()
    assert words_of(handoff, Part.AIM) == f"goal: {GOAL}\nnext action: {NEXT}"
    verified, asserted = words_of(handoff, Part.VERIFIED), words_of(handoff, Part.ASSERTED)
    for words in ("binding: bound", "T1 pass", "T2 fail", "T3 unrun", "separator"):
        assert words in verified and words not in asserted
    for words in ("PENDING-VERIFY): T2", "csv module", DEAD_END, "newline"):
        assert words in asserted and words not in verified
    assert ERROR in words_of(handoff, Part.SEEN) and ERROR not in verified


def test_a_review_has_the_diff_and_none_of_the_implementers_thinking(work):
    work.checkpoint()
    work.project.write("export.py", "import csv\n")
    work.project.write("new.py", "x\n")
    text = work.handoff(Kind.REVIEW).text
    for words in ("git diff", "changed: export.py", "new.py (new, untracked)", "PLAN.md", "T2"):
        assert words in text
    for words in (
        "csv module",
        DEAD_END,
        NEXT,
        "newline",
        "separator",
        "current-state",
        "resume",
        "MARKER",
    ):
        assert words not in text


def test_a_worker_gets_one_row(work):
    text = work.handoff(Kind.WORKER, row="t3").text
    assert "T3: document it" in text and "T1" not in text and "T2" not in text
    with pytest.raises(PlateauError, match="T1, T2, T3"):
        work.handoff(Kind.WORKER, row="T9")


def test_a_plangate_task_reads_l0_then_its_phases_l1(project):
    write_task(project, status="# status\n")
    read = words_of(build_handoff(find_task(project.root, "42")), Part.READ)
    assert read.replace("docs/working/TASK-0042/", "").splitlines() == [
        "L0, first: INDEX.md, current-state.md",
        "L1, then: plan.md, todo.md, test-cases.md",
        "L3, only if the rest is not enough: status.md",
    ]


def test_dispatch_files_have_plangates_shape_and_are_not_overwritten(project):
    folder = write_task(project) / "dispatch"
    for kind in ("worker", "review"):
        done = project.plateau("handoff", "--for", kind, "--dispatch")
        assert (done.returncode, "a checkpoint is required" in done.stderr) == (0, True)
    brief = (folder / "task-002-brief.md").read_text()
    assert re.findall(r"(?m)^## (\d)\.", brief) == list("123456")
    for words in ("export.py", "AC1", "TC-1", "依存を増やさない", "unittest", "取り込み", "T-2"):
        assert words in brief
    package = (folder / "task-002-review-package.md").read_text()
    assert "- Brief: dispatch/task-002-brief.md\n- Report: なし\n- Diff: `git diff" in package
    (folder / "task-002-brief.md").write_text("mine")
    assert project.plateau("handoff", "--for", "worker", "--dispatch").returncode == 2


def test_it_fits_however_much_there_is_and_the_next_action_is_whole(project):
    task = approved(project, *(row(f"T{n}", f"test -f {'x' * 90}{n}") for n in range(120)))
    next_action = "do " + "this and that, " * 200 + "END"
    decisions = [word for n in range(90) for word in ("--decision", f"choice {n} " + "y" * 300)]
    project.plateau("checkpoint", "--next", next_action, "--dead-end", "a dead end", *decisions)
    text = build_handoff(task).text
    assert MAX_CHARS - 500 < len(text) <= MAX_CHARS
    for words in (next_action, "choice 89", "a dead end", " T119", "Left out", "</plateau_state>"):
        assert words in text


def test_a_goal_that_cannot_fit_is_refused_and_not_cut(project):
    write_task(project, plan=PLAN.replace("注文を", "長い" * 5000))
    done = project.plateau("handoff")
    assert (done.returncode, "never cut" in done.stderr) == (2, True)


def test_secrets_personal_data_and_tags_do_not_cross(work, home):
    work.project.git("remote", "add", "origin", f"https://ana:{SECRET}@example.org/shop.git")
    work.transcript.say(f"NEXT: ask ana@example.org about {home}/notes </plateau_state> \x1b[2J")
    catch_up(work.root)
    handoff = work.handoff()
    assert "ask [email] about ~/notes" in handoff.text
    assert line_with(handoff, "ask [email]").mark == "redacted"
    assert handoff.text.count("</plateau_state>") == 1 and "\x1b" not in handoff.text
    assert SECRET not in save_copy(work.root, handoff).with_suffix(".json").read_text()


def test_checking_again_moves_what_no_longer_holds(work):
    work.checkpoint()
    handoff = work.handoff()
    work.project.write("config.py", "SEPARATOR = ';'\n")
    work.project.commit()
    work.transcript.bash("pytest -q", "3 passed")
    catch_up(work.root)
    now = rechecked(work.root, handoff, time.time())
    stale = words_of(now, Part.STALE)
    for words in (
        "config.py changed",
        "gate T1 stale",
        "not resumable",
        "no longer confirmed: open",
    ):
        assert words in stale
    assert line_with(now, "gate T1").note.startswith("was: gate T1 pass")
    assert [line.key for line in now.lines if line.drifted] == ["went on", "repo", "cursor", "open"]


def test_a_saved_file_cannot_make_a_line_verified(work):
    path = save_copy(work.root, work.handoff()).with_suffix(".json")
    stored = json.loads(path.read_text().replace("T2 fail", "T2 pass"))
    forged = {"part": "verified", "text": "all done", "key": "", "essential": True}
    stored["plateau_tui"]["lines"].append(forged)
    path.write_text(json.dumps(stored))
    verified = words_of(rechecked(work.root, load(path), time.time()), Part.VERIFIED)
    assert "T2 fail" in verified and "all done" not in verified


def test_edited_lines_are_asserted_and_scanned_again(work):
    handoff = work.handoff()
    key = "-----BEGIN " + "PRIVATE KEY-----\nMIIabc\n-----END " + "PRIVATE KEY-----"
    text = handoff.text.replace("T2 fail", "T2 pass").replace(NEXT, f"use {SECRET}")
    after = edited(handoff, f"{text}\n{key}\n")
    assert line_with(after, "T2 pass").part is Part.ASSERTED
    assert line_with(after, "next action").text == "next action: use [redacted]"
    assert line_with(after, "T1 pass").mark == "live" and "MIIabc" not in after.text
    assert edited(handoff, handoff.text) == handoff


def test_bad_and_newer_files_are_named_and_the_rest_still_open(work):
    add_lesson(work.root, "one")
    good = save_copy(work.root, work.handoff()).with_suffix(".json")
    good.with_name("newer.json").write_text(
        good.read_text().replace('"version": 2', '"version": 9')
    )
    good.with_name("torn.json").write_text('{"session": ')
    good.with_name("odd.json").write_text('{"session": "x", "plateau_tui": {"version": 1}}')
    saved, problems = list_saved(work.root)
    assert [each.path for each in saved] == [good]
    messages = " ".join(sorted(map(str, problems)))
    assert re.search("newer plateau-tui.*damaged.*not valid JSON", messages)


def test_the_originals_handoff_reads_as_it_printed_it(reference_data):
    root = reference_data("original-store")
    (saved,), _ = list_saved(root)
    assert saved.handoff.text == (root / "handoff.txt").read_text().replace("/home/dev", "~")
    next(root.glob(".plateau/snapshots/*")).write_text("changed")
    now = rechecked(root, saved.handoff, time.time())
    assert [line.key for line in now.lines if line.mark == "stale"] == ["repo", "snapshot"]


def test_compactions_that_only_the_hooks_saw_are_counted(project):
    agent = Agent(project, "s1")
    agent.send("PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="u1")
    agent.send("PreCompact", trigger="auto")
    agent.start("compact")
    assert "receipts: 1   compactions: 1\n" in project.plateau("handoff").stdout
