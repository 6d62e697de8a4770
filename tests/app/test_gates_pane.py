"""The Gates pane, on real plans and real gates."""

import pytest

from plateau_core.tasks.task import current_task
from plateau_core.tasks.verify import verify
from tests.support.app import look_again, press, running, screen_text, see, settle, toasts, until
from tests.support.plans import approved, row, write_plan
from tests.support.waiting import is_running, wait_for


def waits_for(file):
    return f"echo started; echo $$ > {file}.pid; until [ -e {file} ]; do sleep 0.02; done"


def worked(project):
    """A gate that fails on the baseline and passes now."""
    approved(project, row("T1", "test -f export.txt"))
    project.write("export.txt", "rows\n")


async def test_opening_runs_nothing_and_an_unapproved_gate_is_refused(project, tmp_path):
    write_plan(project, row("T1", f"touch {tmp_path}/ran"))
    async with running(project.root) as pilot:
        assert "not approved" in screen_text(pilot.app)
        await press(pilot, "v", "V")
        assert toasts(pilot.app) == ["no gate runs until you approve the plan; press a"] * 2
    assert not (tmp_path / "ran").exists()


async def test_v_runs_the_selected_gate_and_shift_v_all_of_them(project):
    approved(project, row("T1", "test -f README.md"), row("T2", "echo no such row; exit 3"))
    async with running(project.root) as pilot:
        await press(pilot, "j", "v")
        screen = screen_text(pilot.app)
        assert "Gates 0/2 · 1 fail" in screen
        assert "exit 3" in screen
        assert "no such row" in screen
        await press(pilot, "V")
        assert "Gates 1/2 · 1 fail" in screen_text(pilot.app)


async def test_a_source_edit_turns_a_pass_stale_and_names_the_file(project):
    worked(project)
    async with running(project.root, watch=True) as pilot:
        await press(pilot, "v")
        await see(pilot, " DONE ")
        project.write("README.md", "edited\n")
        await see(pilot, "README.md changed")
        assert " VERIFY " in screen_text(pilot.app)


async def test_output_shows_while_a_gate_runs(project, tmp_path):
    approved(project, row("T1", waits_for(tmp_path / "go").replace("started", "half$((1+1))")))
    async with running(project.root) as pilot:
        await pilot.press("v")
        await see(pilot, "half2")
        assert "running" in screen_text(pilot.app)
        (tmp_path / "go").touch()
        await see(pilot, "Gates 1/1")


@pytest.mark.parametrize("key", ["x", "q"])
async def test_cancelling_or_quitting_leaves_no_process(project, tmp_path, key):
    approved(project, row("T1", waits_for(tmp_path / "go")))
    pid_file = tmp_path / "go.pid"
    async with running(project.root) as pilot:
        await pilot.press("v")
        pid = await until(pilot, lambda: pid_file.exists() and pid_file.read_text().strip())
        await pilot.press(key)
    wait_for(lambda: not is_running(pid))
    wait_for(lambda: project.plateau_json("status")["gates"][0]["status"] != "running")
    assert project.plateau_json("status")["gates"][0]["status"] == "unrun"


async def test_a_ticked_box_whose_gate_fails_needs_the_person(project):
    approved(project, row("T1", "test -f README.md"), row("T2", "echo unquoted comma; exit 1"))
    plan = ".plateau/control/PLAN.md"
    project.write(plan, project.read(plan).replace("[ ]", "[x]"))
    async with running(project.root) as pilot:
        await press(pilot, "V")
        assert "Needs you: T2 is ticked, but its gate fails" in screen_text(pilot.app)
        await press(pilot, "n")
        assert "a tick is only a claim" in screen_text(pilot.app)
        assert "unquoted comma" in screen_text(pilot.app)


async def test_a_refresh_keeps_the_cursor_on_its_gate(project):
    write_plan(project, row("T1", "false"), row("T2", "false"))
    async with running(project.root) as pilot:
        await press(pilot, "j")
        write_plan(project, row("T0", "false"), row("T1", "false"), row("T2", "false"))
        await look_again(pilot)
        assert pilot.app.main.pane("gates").selected_gate.row.id == "T2"


async def test_hostile_text_in_a_plan_and_in_output_stays_text(project):
    command = r"printf '[/bold]\033]0;title\007[@click=app.quit]x[/]'; false"
    approved(project, row("T1", command))
    async with running(project.root) as pilot:
        await press(pilot, "v", "z")
        assert "[/bold]�]0;title�[@click=app.quit]x[/]" in screen_text(pilot.app)


async def test_e_opens_the_plan_and_the_edit_shows_as_drift(project, monkeypatch):
    approved(project, row("T1", "test -f missing"))
    monkeypatch.setenv("EDITOR", "sed -i.bak s/missing/README.md/")
    async with running(project.root) as pilot:
        await press(pilot, "e")
        assert "Needs you: the approved plan changed after approval" in screen_text(pilot.app)


async def test_leaving_the_template_untouched_writes_no_plan(project, monkeypatch):
    monkeypatch.setenv("EDITOR", "true")
    async with running(project.root) as pilot:
        await press(pilot, "e")
        assert "No tests have run yet" in screen_text(pilot.app)
    assert not (project.root / ".plateau").exists()


async def test_done_rings_once_and_not_again_on_opening(project, monkeypatch):
    worked(project)
    rings = []
    monkeypatch.setattr("plateau_tui.app.PlateauApp.bell", lambda app: rings.append(app))
    async with running(project.root) as pilot:
        await press(pilot, "v", "R")
        assert "Needs you: DONE" in screen_text(pilot.app) and toasts(pilot.app) == []
    async with running(project.root) as pilot:
        await settle(pilot)
    assert len(rings) == 1


async def test_the_notice_of_done_goes_when_the_pass_turns_stale(project):
    worked(project)
    async with running(project.root) as pilot:
        await press(pilot, "h")  # a screen with no "needs you" line
        verify(current_task(project.root))
        await look_again(pilot)
        await until(pilot, lambda: toasts(pilot.app))
        pilot.app.tell("other news", seconds=600)
        project.write("README.md", "changed")
        await look_again(pilot)
        assert toasts(pilot.app) == ["other news"]


async def test_steps_stand_among_the_gates_and_a_title_outranks_the_time(project):
    title = "quote export commas"
    approved(project, row("T1", "", action="add it"), row("T2", "true", action=title))
    async with running(project.root) as pilot:
        await press(pilot, "v")
        assert "T1 is a step" in toasts(pilot.app)[0]
        await press(pilot, "j", "v")
        screen = screen_text(pilot.app)
        assert "1 step open" in screen and screen.index("☐ T1 add it") < screen.index(title)
