import json

import pytest

from plateau_core.agency.allowance import allow
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.jobs import ab_spec, check_ready, mission_spec, plan_spec, serve
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Budget, RunState
from plateau_core.agency.runs import read_run
from plateau_core.agency.worker import Access, Fault, Reply
from plateau_core.errors import PlateauError
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task, find_task
from tests.support.agency import Scripted, rows
from tests.support.plans import PERSON, PLAN, approve_task, approved, row, write_plan
from tests.support.project import Project


def run_it(project, spec, worker):
    run = RunFolder.create(project.root, spec)
    return serve(project.root, run, worker, Controls()).ending, run


def run_plan(task, *replies):
    worker = Scripted(*replies)
    return (*run_it(task, plan_spec(task, Budget()), worker), worker)


def makes(name, text="x", **answer):
    return lambda task: Project(task.folder).write(name, text) and answer


def state(task):
    return task_status(task).state.value


def test_open_rows_go_to_workers_and_the_run_ends_in_done(project):
    task = approved(project, row("T1", "true"), row("T2", "cat a"), row("T3", "cat b"))
    plan, fact = project.read(PLAN), {"claim": "the list is sorted", "file": "a"}
    ending, _, worker = run_plan(task, makes("a", carry="sort first", facts=[fact]), makes("b"))
    assert (ending.state, state(task)) == (RunState.FINISHED, "DONE")
    first, second = worker.assignments
    assert first.access is Access.WORK and "Row T2" in first.prompt and "T3" not in first.prompt
    assert "sort first" in second.prompt and "the list is sorted (a)" in second.prompt
    assert project.read(PLAN) == plan
    assert "| T3 | EXECUTE | worker: do the work | passed" in project.read(
        ".plateau/control/JOURNAL.md"
    )
    assert inspect_signal(project.root).signal.lessons == ("sort first",)


def test_a_failure_goes_back_until_it_blocks_and_independent_rows_go_on(project):
    task = approved(
        project,
        row("T1", "echo expected $((6*7)); false"),
        row("T2", "cat after", action="after T1, extend it"),
        row("T3", "cat b"),
    )
    ending, run, worker = run_plan(task, *[{"summary": "all done"}] * 3, makes("b"))
    assert [entry["id"] for entry in rows(run, "ledger.jsonl")] == ["T1", "T1", "T1", "T3"]
    assert "expected 42" in worker.assignments[1].prompt
    assert (ending.state, state(task)) == (RunState.BLOCKED, "BLOCKED")
    assert "3. T1 -> the gate failed (exit 1)" in project.read(".plateau/control/BLOCKED.md")
    with pytest.raises(PlateauError, match="plateau unblock"):
        plan_spec(task, Budget())


def test_a_run_ends_with_the_tasks_proof(project):
    ending, _, _ = run_plan(approved(project, row("T1", "true")))
    assert ending.reason == "the task is UNPROVEN: the gates pass, but nothing has changed"
    ending, _, _ = run_plan(approved(project, row("T1", "cat a")), makes("a"))
    assert ending.reason == "the task is DONE: failed before, passes now"


def test_a_row_that_a_later_one_undid_is_opened_again(project):
    task = approved(project, row("T1", "grep one a"), row("T2", "grep two a"))
    _, run, _ = run_plan(task, makes("a", "one"), makes("a", "two"), makes("a", "one two"))
    assert [entry["id"] for entry in rows(run, "ledger.jsonl")] == ["T1", "T2", "T1"]
    assert state(task) == "DONE"


def test_rows_that_keep_undoing_each_other_come_to_an_end(project):
    task = approved(project, row("T1", "grep one a"), row("T2", "grep two a"))
    ending, _, worker = run_plan(
        task, lambda job: makes("a", "one" if "Row T1" in job.prompt else "two")(job)
    )
    assert (ending.state, len(worker.assignments)) == (RunState.BLOCKED, 6)


def test_work_counts_even_if_its_worker_never_answered(project):
    task = approved(project, row("T1", "cat a"))
    run_plan(task, lambda job: makes("a")(job) or Reply(fault=Fault.NO_ANSWER))
    assert state(task) == "DONE"


def test_a_worker_that_edits_its_judge_is_not_done(project):
    project.write("tests/check.sh", "exit 1\n")
    task = approved(project, row("T1", "sh tests/check.sh"))
    ending, _, _ = run_plan(task, makes("tests/check.sh", "exit 0\n"))
    assert ending.state is RunState.BLOCKED and "is REVIEW" in ending.reason


def test_no_gate_runs_that_a_person_did_not_approve(project):
    with pytest.raises(PlateauError, match="plateau approve"):
        plan_spec(write_plan(project, row("T1", "touch ran")), Budget())
    task = approved(project, row("T1", "false"))
    ending, _, _ = run_plan(task, makes(PLAN, row("T1", "touch ran")))
    assert ending.state is RunState.FAILED
    assert not (project.root / "ran").exists()


def test_a_plangate_task_runs_to_done_and_through_ab(project):
    project.write("docs/working/TASK-0007/plan.md", row("T1", "cat a") + "\n")
    task = approve_task(find_task(project.root, "TASK-0007"))
    _, run = run_it(project, ab_spec(task, Budget()), Scripted(makes("a")))
    assert read_run(run.path).covered == 2
    run_plan(task, makes("a"))
    assert state(task) == "DONE"


def test_one_plan_run_at_a_time_in_a_worktree(project):
    task = approved(project, row("T1", "cat a"))

    def start_another(job):
        with pytest.raises(PlateauError, match="another run"):
            check_ready(project.root, plan_spec(task, Budget()))
        return makes("a")(job)

    assert run_plan(task, start_another)[0].state is RunState.FINISHED


def test_a_mission_is_drafted_and_waits_for_approval(project):
    task = control_task(project.root)
    draft = {"action": "add a | b", "deliverable": "a.py", "gate": "touch ran | cat"}
    worker = Scripted(
        {"recon": "x", "rows": [{"action": "no gate"}]}, {"recon": "I read it.", "rows": [draft]}
    )
    ending, _ = run_it(project, mission_spec(task, "ship the export", Budget()), worker)
    assert "plateau approve" in ending.reason
    assert {assignment.access for assignment in worker.assignments} == {Access.READ}
    assert "one row with a gate" in worker.assignments[1].prompt
    assert [gate.row.command for gate in task_status(task).gates] == ["touch ran | cat"]
    assert (state(task), project.read(".plateau/control/RECON.md")) == ("PLAN", "I read it.\n")
    assert not (project.root / "ran").exists()
    with pytest.raises(PlateauError, match="a plan already"):
        mission_spec(task, "another", Budget())


def experiment(project, count, transcript, budget=None):
    project.write("uncommitted", "x")
    gates = (row(f"T{n}", f"cat uncommitted built f{n}") for n in range(count))
    task = approved(project, *gates)
    allow(project.root, PERSON, "", "touch built")

    def work(job):
        makes(f"f{len(list(job.folder.glob('f*')))}")(job)
        return Reply(transcript=transcript * job.keep_transcript)

    worker = Scripted(work)
    return *run_it(project, ab_spec(task, budget or Budget()), worker), worker


@pytest.mark.parametrize(
    ("count", "transcript", "verdict"),
    [(4, "a long read " * 200, "WIN"), (1, "", "UNSCORABLE")],
    ids=["win", "one step"],
)
def test_ab_seals_its_records_and_compare_recomputes_the_verdict(
    project, count, transcript, verdict
):
    ending, run, _ = experiment(project, count, transcript)
    assert ending.reason.startswith(verdict)
    arms = run.path / "control", run.path / "plateau"
    assert project.plateau_json("compare", *arms)["verdict"] == verdict
    assert project.plateau("seal", "--check", run.path / "manifest.jsonl").returncode == 0
    assert project.git("status", "--porcelain") == "?? uncommitted"
    assert len(project.git("worktree", "list").splitlines()) == 1
    record = arms[1] / "completion.json"
    assert json.loads(record.read_text())["completion"] == 1
    record.chmod(0o644)
    record.write_text('{"context": [1, 1], "completion": 1}')
    assert project.plateau("compare", *arms).returncode == 1


def test_ab_scores_nothing_until_both_arms_end_and_resumes_where_it_was(project):
    ending, run, worker = experiment(project, 2, "read this", Budget(steps=1))
    assert ending.state is RunState.PAUSED and not (run.path / "manifest.jsonl").exists()
    while ending.state.resumable:
        ending = serve(project.root, run, worker, Controls()).ending
    assert ["read this" in job.prompt for job in worker.assignments] == [False, True, False, False]
    assert read_run(run.path).covered == 4


def test_a_stop_interrupts_the_set_up_of_an_arm_and_a_resume_does_it_again(project, tmp_path):
    task, began = approved(project, row("T1", "cat built a")), tmp_path / "began"
    allow(project.root, PERSON, "", f"test -e {began} && touch built || (: > {began}; sleep 120)")

    class StopOnceBegun(Controls):
        def request(self):
            return "stop" * began.exists()

    run, worker = RunFolder.create(project.root, ab_spec(task, Budget())), Scripted(makes("a"))
    assert serve(project.root, run, worker, StopOnceBegun()).ending.state is RunState.STOPPED
    assert serve(project.root, run, worker, Controls()).covered == 2


def ticks(name):
    def work(task):
        folder = Project(task.folder)
        folder.write(PLAN, folder.read(PLAN).replace(f"[ ] {name}", f"[x] {name}"))
        return Reply(denied=("WebFetch",))

    return work


def test_each_open_step_goes_to_a_worker_who_ticks_it(project):
    steps = [row("T1", "", ticked=True), row("T2", ""), row("T3", "")]
    task = approved(project, *steps, row("T4", "true"))
    ending, run, worker = run_plan(task, ticks("T2"), ticks("T3"))
    assert (ending.state, state(task)) == (RunState.FINISHED, "DONE")
    first, second = worker.assignments
    assert "Row T2" in first.prompt and "tick its box" in first.prompt and "Row T3" in second.prompt
    assert read_run(run.path).denied == ["WebFetch"]


def test_a_step_that_its_worker_leaves_open_is_never_ticked_for_it(project):
    task = approved(
        project, row("T1", ""), row("T2", "", action="after T1"), row("T3", ""), row("T4", "true")
    )
    said = {"summary": "done"}
    ending, _, worker = run_plan(task, said, said, said, ticks("T3"))
    assert ending.state is RunState.BLOCKED and "not ticked" in worker.assignments[1].prompt
    assert [step.id for step in task_status(task).open_steps] == ["T1", "T2"]
