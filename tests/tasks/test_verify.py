import json
import os
import shutil
import signal
import subprocess
import threading
import zlib
from pathlib import Path

import pytest

from plateau_core.content.scanner import measure
from plateau_core.errors import PlateauError
from plateau_core.gates.history import UNKNOWN_FILES
from plateau_core.root import authority_dir
from plateau_core.tasks.approval import request_approval
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.support.plans import approve_task, approved, row, write_plan
from tests.support.project import BIN
from tests.support.waiting import wait_for


def states(task):
    return [gate.state for gate in task_status(task).gates]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def test_identical_commands_run_once(project, log):
    command = f"echo hello | tee -a {log}"
    task = approved(project, row("T1", command, "hello"), row("T2", command, "goodbye"))
    verify(task)
    assert states(task) == ["pass", "fail"] and log.read_text() == "hello\n"


def test_the_originals_artifact_is_written(project):
    verify(approved(project, row("T1", "echo hello", "goodbye")))
    artifact = json.loads(project.read(".plateau/control/gates/T1.gate.json"))
    assert (
        artifact.items()
        >= {
            "task": "T1",
            "gate": "echo hello",
            "expect": "goodbye",
            "raw_exit_code": 0,
            "exit_code": 1,
            "matched": False,
            "timed_out": False,
            "output_tail": "hello\n",
        }.items()
    )


def test_a_recent_result_on_the_same_content_is_reused(project, log):
    project.write("bridge.toml", "[proof]\nenabled = false\n")
    task = approved(project, row("T1", f"echo ran >> {log}"))
    verify(task)
    assert verify(task, reuse_within=600).passed and log.read_text().count("ran") == 1
    verify(task, reuse_within=1e-9)
    project.write("a.py", "")
    verify(task, reuse_within=600)
    assert log.read_text().count("ran") == 3


def test_cheapest_first_and_stop_at_the_first_failure(project):
    task = approved(project, row("T1", "sleep 1"), row("T2", "false"))
    verify(task)
    results = verify(task, cheapest_first=True, stop_at_failure=True).results
    assert [result.id for result in results] == ["T2"]


def test_the_callers_time_limit_is_no_verdict_but_the_gates_own_is(project, monkeypatch):
    task = approved(project, row("T1", "sleep 60"))
    assert verify(task, time_limit=0.3).interrupted and states(task) == ["unrun"]
    monkeypatch.setenv("GATE_TIMEOUT", "0.2s")
    approve_task(task)
    monkeypatch.setenv("GATE_TIMEOUT", "1h")
    assert verify(task).failure.timed_out and states(task) == ["fail"]


def test_settings_are_pinned_at_approval(project):
    project.write("bridge.toml", "[gatekeeper]\nmax_blocks = 7\n[gates]\ntimeout = 30\n")
    task = approved(project, row("T1", "true"))
    project.write("bridge.toml", "[gatekeeper]\nmax_blocks = 1\n[gates]\ntimeout = 1\n")
    approval = task_status(task).approval
    assert (approval.max_blocks, approval.gate_timeout) == (7, 30)


def test_a_run_shows_in_other_processes_until_it_is_killed(project):
    task = approved(project, row("T1", "sleep 60"), row("T2", "true"))
    with subprocess.Popen([BIN / "plateau", "verify"], cwd=project.root) as other:
        try:
            wait_for(lambda: states(task) == ["running", "unrun"])
            assert verify(task, ["T2"], time_limit=0.2).interrupted
        finally:
            other.send_signal(signal.SIGKILL)
    assert states(task) == ["unrun", "unrun"] and verify(task, ["T2"]).passed


def test_cancel(project):
    task = approved(project, row("T1", "echo up; sleep 60"), row("T2", "true"))
    cancel = threading.Event()
    assert verify(task, cancel=cancel, on_output=lambda _: cancel.set()).interrupted
    assert states(task) == ["unrun", "unrun"]


@pytest.mark.parametrize("name", ["README.md", "untracked.py"])
def test_an_edit_during_the_run_makes_it_stale_for_good(project, name):
    project.write("untracked.py", "# shop\n")
    task = approved(project, row("T1", f"echo more >> {name}"))
    assert not verify(task).passed
    project.write(name, "# shop\n")
    assert task_status(task).gates[0].stale_files == (name,)


def test_files_that_a_run_makes_are_not_content(project):
    project.write("left-by-a-manual-run.txt", "0")
    making = "mkdir -p out; echo $RANDOM$$ | tee out/a.js run.log left-by-a-manual-run.txt"
    task = approved(project, row("T1", "true"), row("T2", making))
    verify(task)
    first = task_status(task)
    project.write("run.log", "written by hand")
    project.commit()
    assert task_status(task).state is State.DONE
    verify(task, ["T2"])
    second = task_status(task)
    assert (first.state, second.state, first.content) == (State.DONE, State.DONE, second.content)


def test_a_file_that_appeared_during_a_run_counts_once_it_is_edited(project):
    task = approved(project, row("T1", "echo go"))
    verify(task, on_output=lambda _: project.write("agent.py", "good"))
    project.write("agent.py", "broken")
    assert task_status(task).gates[0].stale_files == ("agent.py",)
    verify(task)
    project.write("agent.py", "good")
    assert states(task) == ["stale"]


def test_cached_bytecode_cannot_pass_for_edited_code(project):
    source = project.write("app.py", "assert 1 == 1\n")
    task = approved(project, row("T1", "python -c 'import app'"))
    assert verify(task).passed and list(project.root.glob("__pycache__/app.*.pyc"))
    old = source.stat()
    source.write_text("assert 1 == 2\n")
    os.utime(source, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert verify(task).failure


def test_a_result_belongs_to_its_command(project):
    task = approved(project, row("T1", "true"), row("T2", "echo a"), row("T3", "echo b"))
    verify(task)
    write_plan(project, row("T1", "true"), row("T2", "echo c"), row("T4", "echo d"))
    assert [(gate.row.id, gate.detail) for gate in task_status(task).gates[1:]] == [
        ("T2", "stale: its gate changed"),
        ("T4", "not approved"),
        ("T3", "removed from the plan"),
    ]
    approve_task(task)
    assert states(task) == ["pass", "stale", "unrun"] and task_status(task).passed_earlier == []


@pytest.mark.parametrize("name", ["results.json", "protected.json", "approval.json"])
@pytest.mark.parametrize("text", ['{"version": 1, "res', '{"version": 1}', "[]"])
def test_a_damaged_record_is_named_is_not_done_and_can_be_redone(project, name, text):
    task = approved(project, row("T1", "true"))
    verify(task)
    Path(task.record_path(name)).write_text(text)
    status = task_status(task)
    assert status.state is not State.DONE and status.problems[0].file.endswith(name)
    if name == "protected.json":  # Lost pins are never replaced without a word.
        with pytest.raises(PlateauError, match="delete this file"):
            approve_task(task)
        Path(task.record_path(name)).unlink()
        assert task_status(task).state is not State.DONE
        assert "protected files is lost" in request_approval(task).warnings[-1]
    verify(approve_task(task))
    assert task_status(task).state is State.DONE


def test_a_newer_record_is_refused(project):
    task = approved(project, row("T1", "true"))
    Path(task.record_path("approval.json")).write_text('{"version": 2}')
    assert "newer plateau-tui" in task_status(task).problems[0].message


def test_a_record_in_the_first_format_still_reads(project):
    project.write("tests/test_a.py", "assert True\n")
    task = write_plan(project, row("T1", "echo ok", "ok"))
    shutil.copytree(Path(__file__).parent / "record_v1", authority_dir(project.root))
    status = task_status(task)
    assert (status.state, status.arming.session, status.problems) == (State.DONE, "s1", ())


def test_a_manifest_is_kept_only_while_a_result_refers_to_it(project):
    task = approved(project, row("T1", "test 1"), row("T2", "test 2"))
    for turn, gates in enumerate([["T1"], ["T2"], ["T1"], ["T2"], []]):
        project.write("app.py", f"x = {turn}\n")
        verify(task, gates)
        kept = list(Path(task.record_path("manifests")).iterdir())
        assert len(kept) == (2 if turn and gates else 1)


@pytest.mark.parametrize("kept", ["as now", "by release 0.1.0", "cut short"])
def test_the_files_that_staled_a_result_are_named_from_its_manifest(project, kept):
    project.write("old.py", "")
    verify(task := approved(project, row("T1", "test 1")))
    [manifest] = Path(task.record_path("manifests")).iterdir()
    if kept == "by release 0.1.0":
        manifest.write_bytes(zlib.compress(json.dumps(measure(project.root).digests).encode()))
    elif kept == "cut short":
        manifest.write_bytes(manifest.read_bytes()[:-1])

    project.write("old.py", "x = 1\n")
    edited = task_status(task).gates[0].stale_files
    (project.root / "old.py").rename(project.root / "new.py")
    moved = task_status(task).gates[0].stale_files

    named = (("old.py",), ("new.py", "old.py"))
    assert (edited, moved) == (((UNKNOWN_FILES,),) * 2 if kept == "cut short" else named)
