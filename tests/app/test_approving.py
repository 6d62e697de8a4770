"""Drafting, approving and accepting, through their dialogs."""

from plateau_core.presence import prove_presence
from tests.support.app import press, running, screen_text, see, toasts, type_code, type_text, until
from tests.support.plans import approved, row, write_plan

PLAN = ".plateau/control/PLAN.md"


def binding(project):
    return project.plateau_json("status")["task"]["binding"]


async def test_the_dialog_shows_exact_commands_and_weak_gates_then_offers_arming(project):
    write_plan(project, row("T1", "grep -q 'a  b' list[int].py"), row("T2", "true"))
    async with running(project.root) as pilot:
        await press(pilot, "a")
        dialog = screen_text(pilot.app)
        assert "$ grep -q 'a  b' list[int].py" in dialog
        assert "▲ T2" in dialog
        await type_code(pilot)
        await press(pilot, "n")
        assert "Arm the gatekeeper too?" in screen_text(pilot.app)
    assert binding(project) == "bound"


async def test_keys_meant_for_another_pane_approve_nothing(project):
    write_plan(project, row("T1", "false"))
    async with running(project.root) as pilot:
        await press(pilot, *"ay", "enter", *"yes", "enter", "enter")
        assert "That is not the code" in screen_text(pilot.app)
    assert binding(project) == "unapproved"


async def test_a_key_pressed_twice_opens_one_dialog(project):
    write_plan(project, row("T1", "false"))
    async with running(project.root) as pilot:
        pilot.app.perform("approve")
        pilot.app.perform("approve")
        await see(pilot, "to approve")
        await press(pilot, "escape")
        assert pilot.app.screen is pilot.app.main


async def test_inside_an_agent_no_dialog_opens(project, monkeypatch):
    write_plan(project, row("T1", "false"))
    monkeypatch.setenv("CLAUDECODE", "1")
    async with running(project.root, presence=prove_presence) as pilot:
        await press(pilot, *"aApbCDP")
        assert pilot.app.screen is pilot.app.main
        assert ["CLAUDECODE is set" in toast for toast in toasts(pilot.app)] == [True] * 7


async def test_a_plan_swapped_under_the_dialog_is_not_approved(project):
    write_plan(project, row("T1", "false"))
    async with running(project.root) as pilot:
        await press(pilot, "a")
        write_plan(project, row("T1", "true"))
        await type_code(pilot)
        assert toasts(pilot.app) == [f"{PLAN}: changed since it was shown; read it again"]
    assert binding(project) == "unapproved"


async def test_a_long_plan_says_how_much_is_unread(project):
    write_plan(project, *(row(f"T{n}", f"test -f file{n}") for n in range(12)))
    async with running(project.root) as pilot:
        await press(pilot, "a")
        assert "more to read" in screen_text(pilot.app)
        await press(pilot, *["pagedown"] * 4)
        assert "file11" in screen_text(pilot.app)
        assert "more to read" not in screen_text(pilot.app)


async def test_drift_is_shown_as_a_diff_and_settled_by_approving(project):
    approved(project, row("T1", "test -f old"))
    write_plan(project, row("T1", "test -f new"))
    async with running(project.root) as pilot:
        await press(pilot, "n")
        assert "Changed since you approved it" in screen_text(pilot.app)
        assert "test -f old" in screen_text(pilot.app)
        await type_code(pilot)
    assert binding(project) == "bound"


async def test_a_deleted_plan_can_be_restored(project):
    approved(project, row("T1", "false")).plan_path.unlink()
    async with running(project.root) as pilot:
        await press(pilot, "n", "r")
    assert binding(project) == "bound"


async def test_rejecting_needs_a_reason_and_ends_the_approval(project):
    approved(project, row("T1", "false"))
    async with running(project.root) as pilot:
        await press(pilot, "a", "ctrl+r", "ctrl+s")
        assert "Fill in “Reason”" in screen_text(pilot.app)
        await type_text(pilot, "too vague")
        await press(pilot, "enter")
    assert binding(project) == "unapproved"
    assert "too vague" in project.read(".plateau/control/JOURNAL.md")


async def test_a_plan_from_the_test_command_is_written_only_once_approved(project):
    project.write("Makefile", "test:\n\ttest -f README.md\n")
    async with running(project.root) as pilot:
        await press(pilot, "a", "enter")
        assert "$ make test" in screen_text(pilot.app)
        assert not (project.root / PLAN).exists()
        await type_code(pilot)
        await press(pilot, "y", "escape")
        await until(pilot, lambda: "Every gate is green already" in str(toasts(pilot.app)))
        assert "Gates 1/1" in screen_text(pilot.app)
        assert "UNPROVEN: the gates pass, but nothing has changed" in screen_text(pilot.app)


async def test_a_plan_from_a_checklist(project):
    project.write("TODO.md", "- [ ] parse the config\n- [ ] add the exporter\n")
    async with running(project.root) as pilot:
        await press(pilot, "a")
        assert "TODO.md" in screen_text(pilot.app)
        await press(pilot, "enter")
        await type_text(pilot, "sh check.sh")
        await press(pilot, "enter")
        await type_code(pilot)
    status = project.plateau_json("status")
    assert [step["action"] for step in status["steps"]] == ["parse the config", "add the exporter"]
    assert [gate["command"] for gate in status["gates"]] == ["sh check.sh"]


async def test_a_weakened_test_is_review_until_its_diff_is_accepted(project):
    project.write("tests/test_it.sh", "test -f export.py\n")
    approved(project, row("T1", "sh tests/test_it.sh"))
    project.write("tests/test_it.sh", "true\n")
    async with running(project.root) as pilot:
        await press(pilot, "v")
        assert " REVIEW " in screen_text(pilot.app)
        await press(pilot, "G", "enter")
        assert "-test -f export.py" in screen_text(pilot.app)
        await type_code(pilot)
        assert " DONE " in screen_text(pilot.app)


async def test_a_plangate_task_is_named_in_the_header_and_approved_in_its_own_file(project):
    project.write("docs/working/TASK-0042/plan.md", f"# 計画\n\n{row('T1', 'test -f README.md')}\n")
    async with running(project.root, task_id="TASK-0042") as pilot:
        assert "TASK-0042" in screen_text(pilot.app).splitlines()[0]
        await press(pilot, "a")
        await type_code(pilot)
    assert "APPROVED" in project.read("docs/working/TASK-0042/approvals/c3.json")
    assert binding(project) == "bound"
