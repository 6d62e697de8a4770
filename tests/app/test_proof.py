"""Proof as the app shows it, on real gates and real copies."""

from dataclasses import replace

from plateau_core.agency.folder import RunFolder
from plateau_core.agency.model import RunSpec, RunState
from plateau_core.tasks.review import source_of
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from plateau_core.tasks.verify import verify
from plateau_tui import look
from plateau_tui.screens.gates.view import TaskSection
from tests.app import scenes
from tests.support.app import press, running, screen_text, see, settle, toasts, type_code, until
from tests.support.plans import approved, row, write_plan
from tests.support.waiting import is_running, wait_for

SECTION = TaskSection(None, None, None)


def status_of(project):
    return task_status(control_task(project.root))


async def test_done_states_its_evidence_and_each_rows(project):
    scenes.proven(project)
    async with running(project.root) as pilot:
        screen = screen_text(pilot.app)
        assert "Needs you: DONE: T1 failed before, passes now" in screen
        assert "red→green" in screen and "was green" in screen
        await press(pilot, "z")
        assert "Shown: it fails without the work." in screen_text(pilot.app)


async def test_a_finding_opens_its_lines_and_one_code_accepts_the_work(project):
    scenes.unproven(project)
    async with running(project.root) as pilot:
        header, needs, *_ = screen_text(pilot.app).splitlines()
        assert " UNPROVEN " in header and "UNPROVEN: cart.py:2" in needs
        assert "Gates 2/2 · 1 finding" in screen_text(pilot.app)
        await press(pilot, "t")
        assert "UNPROVEN" in screen_text(pilot.app) and "DONE " not in screen_text(pilot.app)
        await press(pilot, "escape", "j", "j", "enter")
        assert "▸ 2     if prices == [19, 23]:" in screen_text(pilot.app)
        await press(pilot, "p")
        assert "Accept the work, with 1 finding" in screen_text(pilot.app)
        assert "+        return 42" in screen_text(pilot.app)
        await type_code(pilot)
        assert "DONE: the gates pass, and a person accepted" in screen_text(pilot.app)


async def test_one_code_accepts_every_protected_change_unless_the_work_moved(project):
    for name in "ab":
        project.write(f"tests/test_{name}.sh", f"test -f {name}.py\n")
    verify_both = "sh tests/test_a.sh && sh tests/test_b.sh"
    task = approved(project, row("T1", verify_both))
    for name in "ab":
        project.write(f"tests/test_{name}.sh", "true\n")
    verify(task)
    async with running(project.root, size=(80, 40)) as pilot:
        await press(pilot, "p")
        project.write("tests/test_b.sh", "exit 0\n")
        await type_code(pilot)
        assert "the work changed since it was shown" in toasts(pilot.app)[0]
        await press(pilot, "V", "p")
        assert all(f"-test -f {name}.py" in screen_text(pilot.app) for name in "ab")
        await type_code(pilot)
    assert status_of(project).label == "DONE"


async def test_approval_gives_notice_and_a_baseline_run_marks_what_is_green(project):
    write_plan(project, row("T1", "test -f export.py"), row("T2", "test -f README.md"))
    async with running(project.root) as pilot:
        await press(pilot, "a")
        assert "altered" in screen_text(pilot.app)
        await type_code(pilot)
        assert status_of(project).gates[1].result is None
        await press(pilot, "y")
        await see(pilot, "Arm the gatekeeper too?")
        assert status_of(project).gates[1].result is not None
        assert toasts(pilot.app) == []
        await press(pilot, "escape")
        assert toasts(pilot.app) == ["Green already, without the work: T2."]
        assert "was green" in screen_text(pilot.app)


async def test_no_baseline_run_is_offered_once_the_work_has_begun(project):
    approved(project, row("T1", "test -f old"))
    project.write("export.py", "")
    write_plan(project, row("T1", "test -f new"))
    async with running(project.root) as pilot:
        await press(pilot, "a")
        await type_code(pilot)
        assert "Arm the gatekeeper too?" in screen_text(pilot.app)


async def test_proof_shows_its_progress_and_can_be_cancelled(project, tmp_path):
    pid_file = tmp_path / "copy.pid"
    hangs_without_the_work = f"test -f export.txt || {{ echo $$ > {pid_file}; sleep 600; }}"
    approved(project, row("T1", hangs_without_the_work))
    project.write("export.txt", "done\n")
    async with running(project.root) as pilot:
        await pilot.press("V")
        pid = await until(pilot, lambda: pid_file.exists() and pid_file.read_text().strip())
        pilot.app.look_again()
        await see(pilot, " PROVING ")
        await see(pilot, "Proving: ")
        assert "x cancel" in screen_text(pilot.app) and "UNPROVEN" not in screen_text(pilot.app)
        await pilot.press("x")
        await settle(pilot)
        assert " UNPROVEN " in screen_text(pilot.app)
        assert "V take the proof" in screen_text(pilot.app)
    wait_for(lambda: not is_running(pid))


async def test_a_pass_after_a_failure_on_the_same_files_is_marked_flaky(project, tmp_path):
    task = approved(project, row("T1", f"test -f {tmp_path}/luck"), row("T2", "false"))
    verify(task)
    (tmp_path / "luck").touch()
    verify(task)
    async with running(project.root) as pilot:
        assert "flaky" in screen_text(pilot.app).splitlines()[3]


def test_an_edited_test_needs_nobody_while_gates_fail(project):
    scenes.cheated(project)
    status = status_of(project)
    assert status.changes and not list(SECTION.needs(status))


def test_nothing_rings_between_the_gates_and_their_proof(project):
    task = approved(project, row("T1", "true"))
    before = task_status(task)
    verify(task)
    after = task_status(task)
    between = replace(after, experiments=None)
    assert not list(SECTION.alerts(before, between))
    [alert] = SECTION.alerts(between, after)
    assert (alert.title, alert.good) == ("UNPROVEN", False) and "nothing has changed" in alert.text
    assert ("UNPROVEN", look.WARN) in [(each.text, each.tone) for each in SECTION.badges(after)]


def test_a_findings_lines_come_from_the_content_or_the_baseline_alone(project, tmp_path):
    project.write("gone.py", "x = 1\n")
    approved(project, row("T1", "true"))
    (project.root / "gone.py").unlink()
    (outside := tmp_path / "outside.py").write_text("y = 2\n")
    source, changed = source_of(status_of(project), "gone.py")
    assert source == "x = 1\n" and "-x = 1" in changed
    assert source_of(status_of(project), str(outside)) == ("", "")


async def test_a_run_that_ends_unproven_is_amber_on_the_runs_screen(project):
    for name, label in {"doubted": "UNPROVEN", "shown": "DONE"}.items():
        folder = RunFolder.create(project.root, RunSpec("plan"), name)
        folder.write_state(RunState.FINISHED, f"the task is {label}: why", 0)
    async with running(project.root) as pilot:
        await press(pilot, "w")
        await see(pilot, f"{look.ALERT.glyph} UNPROVEN")
        assert f"{look.PASS.glyph} finished" in screen_text(pilot.app)
