import json
import os
import random

import pytest

from plateau_core.plangate.contents import declared_mode, read_contents
from plateau_core.plangate.folders import task_folders
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.markdown import items_of
from plateau_core.plangate.phases import Phase, phase_of
from plateau_core.plangate.position import Documents, read_position
from plateau_core.plangate.slots import find_slots
from plateau_core.plangate.survey import survey_folder
from tests.support.plangate import PHASE_SPELLINGS, PLAN, STUB_STATE, write_task


def survey(folder):
    return survey_folder(Documents(folder), read_position(folder))


@pytest.mark.parametrize("spelling", PHASE_SPELLINGS)
def test_every_spelling_of_the_phase_is_read(tmp_path, spelling):
    (tmp_path / "INDEX.md").write_text(f"# TASK-0001 INDEX\n\n{spelling}\n")
    assert read_position(tmp_path).text(PositionField.PHASE) == "exec"


def test_a_column_header_and_a_note_on_timing_are_not_fields():
    text = "# T\n\n> 更新タイミング: 毎回\n\n| フェーズ | 説明 |\n|---|---|\n| A | 要件 |\n"
    assert find_slots(text) == []


@pytest.mark.parametrize("nothing", ["なし", "- なし（判定待ち）", "None", "none."])
def test_no_blockers_reads_as_empty(tmp_path, nothing):
    (tmp_path / "current-state.md").write_text(f"## ブロッカー\n\n{nothing}\n")
    assert read_position(tmp_path).items(PositionField.BLOCKERS) == ()


@pytest.mark.parametrize(
    ("wording", "phase"),
    [
        ("A — PBI INPUT 作成中", Phase.REQUIREMENTS),
        ("Parent C-3 APPROVED", Phase.PLAN),
        ("C3-WAIT", Phase.APPROVAL),
        ("Child C-3 ゲート待ち", Phase.APPROVAL),
        ("C-3 APPROVED（昨日）", Phase.EXEC),
        ("EXEC-READY", Phase.EXEC),
        ("exec 完了 → commit 待ち", Phase.VERIFY),
        ("WF-05 Verify & Handoff", Phase.VERIFY),
        ("V-3 fix-loop完了 → C-4", Phase.PR_REVIEW),
        ("完了（Done）", Phase.DONE),
        ("計画完了クローズ（理由）", Phase.DONE),
        ("Phase B: 試験導入", None),
        *((word, phase) for phase in Phase for word in phase.value),
    ],
)
def test_phase_wordings(wording, phase):
    assert phase_of(wording) is phase


@pytest.mark.parametrize(
    ("section", "mode"),
    [
        ("## Mode判定\n**モード**: `full`（standard ではない）", "high-risk"),
        ("## Mode 判定\n\n**ultra-light**（light 未満）", "ultra-light"),
        ("## Mode\n- 規模: light 相当\n- **最終判定**: critical", "critical"),
        ("## Goal\nlight bulbs", ""),
    ],
)
def test_modes(section, mode):
    assert declared_mode(f"# Plan\n\n{section}\n") == mode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "current-state.md").write_bytes(STUB_STATE.replace("\n", "\r\n").encode(encoding))
    assert read_position(tmp_path).next_action == ("要件を埋める",)


def test_no_break_spaces_read_as_spaces(tmp_path):
    (tmp_path / "current-state.md").write_text("##\xa0Next\xa0action\n\n-\xa0run\xa0it\n")
    assert read_position(tmp_path).next_action == ("run it",)


def test_an_unreadable_file_is_named_and_the_other_is_still_read(project):
    folder = write_task(project, current_state=None)
    os.mkfifo(folder / "current-state.md")
    position = read_position(folder)
    assert position.phase is Phase.REQUIREMENTS
    assert [problem.message for problem in position.problems] == ["not a regular file"]


def test_contents_keep_non_goals_apart_and_leave_a_persons_todos_out(project):
    contents = read_contents(Documents(write_task(project)), PLAN)
    assert contents.goal == "注文を CSV に書き出せるようにする。"
    assert contents.constraints == ("依存を増やさない", "Non-goals: Excel 形式")
    assert list(map(str, contents.open_todos)) == ["T-2: 書き出しを実装する", "T-3: テストを足す"]


def test_forbidden_files_are_not_among_those_to_touch(tmp_path):
    plan = "## Files\n### 更新\n- a.py\n### 触らない（forbidden_files）\n- bin/\n"
    contents = read_contents(Documents(tmp_path), plan)
    assert contents.target_files == ("更新: a.py",)
    assert contents.forbidden_files == ("触らない（forbidden_files）: bin/",)


def test_contradictions_are_shown_with_their_place(project):
    status = "## C-3 Gate: APPROVED\n"
    index = "# I\n\n- **Phase**: C-2\n- **モード**: light\n"
    folder = write_task(project, approved=False, status=status, INDEX=index, handoff="x")
    assert survey(folder).contradictions == (
        'current-state.md:4 says "A — 要件を書いている", but handoff.md exists',
        'INDEX.md:3 says "C-2", but handoff.md exists',
        "status.md says APPROVED, but prose is not approval (no c3.json)",
        "handoff.md reports the task complete, but the plan is unapproved",
        "the mode is standard in plan.md, but light in INDEX.md",
    )


def test_only_task_folders_are_tasks(project):
    for name in ("TASK-0010", "TASK-0002", "TASK-XXXX", "PBI-7", "_audit", "templates"):
        project.write(f"docs/working/{name}/plan.md", "x")
    project.write("docs/working/TASK-0003.md", "x")
    assert [folder.name for folder in task_folders(project.root)] == ["TASK-0002", "TASK-0010"]


def test_real_folders_have_the_expected_bindings(reference_data):
    root = reference_data("plangate-tasks")
    expected = json.loads((root / "expected.json").read_text())
    found = {folder.name: survey(folder).binding for folder in task_folders(root)}
    assert found == {task: facts["binding"] for task, facts in expected.items()}


def test_any_jumble_gives_slots_inside_the_text():
    chance = random.Random(5)
    parts = [*PHASE_SPELLINGS, "\n", "\n", "```", "---", "|", ":", " / ", "## ", "- ", "次", "（"]
    for _ in range(2000):
        text = "".join(chance.choices(parts, k=chance.randrange(14)))
        assert all(0 <= slot.start <= slot.end <= len(text) for slot in find_slots(text))


def test_a_wrapped_bullet_is_one_item(tmp_path):
    (tmp_path / "todo.md").write_text("- [ ] T-1: ask for\n      the key [Owner: human]\n  - now\n")
    plan = "## Files\n\n- `a.py`\n  - its tests\n- `b.py`, which we\n  must not touch\n"
    contents = read_contents(Documents(tmp_path), plan)
    assert contents.target_files == ("`a.py`", "its tests")
    assert contents.forbidden_files == ("`b.py`, which we must not touch",)
    assert [(t.text, t.for_a_person) for t in contents.todos] == [("ask for the key", True)]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("**never** touch `vendor/**` or `a**b`", "never touch `vendor/**` or `a**b`"),
        ("src/**/*.py, docs/** and **/*.md", None),
        ("pass **kwargs on", None),
        ("2**8 and 2**9", None),
        ("これは**必須**。**`a.py`** も、**A**/**B** も", "これは必須。`a.py` も、A/B も"),
    ],
)
def test_bold_is_dropped_and_globs_are_not(written, read):
    assert items_of(f"- {written}") == (read or written,)
