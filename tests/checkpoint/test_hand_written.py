"""A checkpoint over position files that a person or an agent wrote."""

import time

import pytest

from plateau_bridge.handoff.checkpointing import begin_checkpoint
from plateau_core.checkpoint.overview import overview_of
from plateau_core.checkpoint.save import save_update
from plateau_core.plangate.folders import task_folders
from plateau_core.tasks.blocker import CLASSES, block, unblock
from plateau_core.tasks.task import find_task
from tests.support.plangate import STUB_STATE, write_task
from tests.support.plans import PERSON

STATE = "docs/working/TASK-0042/current-state.md"
POSITION_FILES = ("INDEX.md", "current-state.md")


def checkpoint(root, task_id="42"):
    task = find_task(root, task_id)
    draft = begin_checkpoint(task, None)
    save_update(draft.update(draft.checkpoint, now=0))
    return overview_of(task, time.time())


def copies(root):
    return {path.read_bytes() for path in (root / ".plateau/replaced").glob("*.md")}


def test_a_file_is_copied_first_whenever_someone_else_has_written_in_it(project):
    write_task(project, INDEX=None)
    assert ".plateau/replaced/" in project.plateau("checkpoint").stdout
    assert ".plateau/replaced/" not in project.plateau("checkpoint", "--next", "ours").stdout
    assert copies(project.root) == {STUB_STATE.encode()}
    edited = project.read(STATE).replace("- ours (asserted)", "- ask Ana about the rounding")
    project.write(STATE, edited)
    project.plateau("checkpoint", "--next", "something else")
    assert copies(project.root) == {STUB_STATE.encode(), edited.encode()}


@pytest.mark.parametrize("label", ["次のアクション", "残タスク"])
def test_the_next_action_of_an_earlier_phase_is_not_carried_on_or_deleted(project, label):
    write_task(project, todo=None, current_state=STUB_STATE.replace("次のアクション", label))
    for _ in range(2):
        assert checkpoint(project.root).gaps == ("no next action is recorded",)
        assert "\n要件の途中。 (outdated)\n" in project.read(STATE)
        mark = " (outdated)" if label == "次のアクション" else ""
        assert f"\n1. 要件を埋める{mark}\n" in project.read(STATE)
    assert project.plateau("checkpoint", "--next", "実装する").returncode == 0


def test_a_list_kept_under_two_headings_is_read_whole_and_stays_apart(project):
    lists = "## 完了済\n\n- a{0}\n{1}\n## 直近の作業\n\n- b{0}\n".format
    blockers = "\n## ブロッカー\n\nなし\n\n## Blockers (outside)\n\n- no key\n"
    write_task(project, todo=None, current_state=f"# T\n\n{lists('', '')}{blockers}")
    project.plateau("checkpoint", "--done", "c")
    assert lists(" (PENDING-VERIFY)", "- c (PENDING-VERIFY)\n") + blockers in project.read(STATE)
    assert "blocker: no key" in project.plateau("handoff").stdout


def test_a_decision_is_never_added_to_a_log_that_it_would_spoil(project):
    log = write_task(project) / "decision-log.jsonl"
    log.write_bytes(wide := '{"decision": "古い"}\r\n'.encode("utf-16"))
    done = project.plateau("checkpoint", "--decision", "use csv")
    assert (done.returncode, "decision-log.jsonl" in done.stderr) == (2, True)
    assert (log.read_bytes(), project.read(STATE)) == (wide, STUB_STATE)
    assert "decision: 古い" in project.plateau("handoff").stdout


def test_one_line_in_another_encoding_hides_no_other_decision(project):
    log = write_task(project) / "decision-log.jsonl"
    log.write_bytes('{"decision": "古い決定"}'.encode("cp932"))
    for _ in range(2):
        project.plateau("checkpoint", "--decision", "use csv")
    assert log.read_bytes().count(b"use csv") == 1
    assert [problem.line for problem in checkpoint(project.root).problems] == [1]


def test_a_next_action_that_the_person_clears_is_gone(project):
    write_task(project, current_state="# T\n\nPhase: exec\n\n## Next\n\n- old\n")
    project.plateau("checkpoint", "--next", "")
    assert "## Next\n\nnone\n" in project.read(STATE)


def test_a_phase_that_is_right_keeps_each_files_own_remarks(project):
    index = "# T\n\n> フェーズ: exec（山田が担当）\n"
    folder = write_task(project, INDEX=index, current_state="# T\n\nPhase: exec, since Monday\n")
    checkpoint(project.root)
    assert (folder / "INDEX.md").read_text().startswith(index)
    assert "Phase: exec, since Monday\n" in project.read(STATE)


def test_a_recorded_block_stands_and_one_of_ours_lifts_by_itself(project):
    write_task(project, "TASK-0041", current_state="# T\n\nPhase: BLOCKED（鍵待ち）\n", INDEX=None)
    assert checkpoint(project.root, "41").stated_phase == "BLOCKED（鍵待ち）"
    write_task(project)
    task = find_task(project.root, "42")
    block(task, PERSON, next(iter(CLASSES)), "no key")
    assert checkpoint(project.root).phase == "BLOCKED"
    unblock(task, PERSON)
    assert checkpoint(project.root).phase == "exec"
    assert "no key" not in project.read(STATE)


def test_the_goal_option_is_refused_where_the_plan_holds_the_goal(project):
    assert project.plateau("checkpoint", "--goal", "ship it", "--next", "look").returncode == 0
    assert "goal: ship it" in project.plateau("handoff").stdout
    write_task(project)
    done = project.plateau("checkpoint", "--task", "42", "--goal", "other")
    assert (done.returncode, "plan.md" in done.stderr) == (2, True)
    assert project.read(STATE) == STUB_STATE


def test_no_real_folder_loses_a_byte_and_a_second_checkpoint_changes_nothing(reference_data):
    root = reference_data("plangate-tasks")
    for folder in task_folders(root):
        before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        assert checkpoint(root, folder.name).freshness.state == "fresh", folder.name
        for path, data in before.items():
            if path.name in POSITION_FILES:
                headings = {line for line in data.split(b"\n") if line.startswith(b"#")}
                assert headings <= set(path.read_bytes().split(b"\n")) and data in copies(root)
            else:
                assert path.read_bytes() == data
        again = begin_checkpoint(find_task(root, folder.name), None)
        assert again.update(again.checkpoint, now=0).diff == "", folder.name
