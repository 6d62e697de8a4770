"""The Changes screen, and the ways into it."""

from plateau_core.agency.allowance import allow
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.jobs import ab_spec, plan_spec, serve
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Budget, RunSpec
from plateau_core.agency.worker import Reply
from plateau_core.changes.comments import read_comments
from plateau_core.tasks.review import accept_review, request_review
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from plateau_tui.runtime import clipboard
from plateau_tui.screens.changes.diff_list import _shared_start
from tests.support.agency import TEST, Scripted, audit, fix, shop
from tests.support.app import LARGE, look_again, press, running, screen_text, see, toasts, type_text
from tests.support.hooks import Agent
from tests.support.plans import PERSON, approved, row
from tests.support.transcripts import Transcript

CART = "".join(f"item_{number} = {number}\n" for number in range(1, 61))


async def test_reading_marking_and_commenting(project):
    project.write("cart.py", CART)
    project.commit()
    agent = Agent(project)
    agent.start()
    agent.prompt("raise two prices")
    edited = CART.replace("= 5\n", "= 500\n").replace("= 50\n", "= '[b]\x1b[2J'\n")
    project.write("cart.py", edited)
    project.write("tax.py", "rate = 20\n")
    agent.stop()
    async with running(project.root) as pilot:
        await press(pilot, "d")
        assert "turn 1: raise two prices" in screen_text(pilot.app)
        await press(pilot, "enter", "]", "j", "j", "j", "j", "j", "c")
        await type_text(pilot, "why a string?")
        await press(pilot, "enter")
        assert "+ item_50 = '[b]�[2J'" in screen_text(pilot.app)
        assert "» why a string? (waits for the session)" in screen_text(pilot.app)
        assert [(c.session, c.line) for c in read_comments(project.root)] == [("s1", 50)]

        project.write("cart.py", "import tax\n" + edited)
        await look_again(pilot)
        assert pilot.app.screen.diff.line.new == 51
        await press(pilot, "space")
        assert "2/2 tax.py" in screen_text(pilot.app)
        await press(pilot, "/", *"item_5", "enter", "escape")
        assert "✔ M cart.py" in screen_text(pilot.app)

        assert "why a string?" in agent.prompt().context
        project.write("cart.py", CART + "more = 1\n")
        await look_again(pilot)
        assert "changed again" in screen_text(pilot.app)
        await press(pilot, "s", "j", "j", "enter", *"nowhere", "enter")
        assert "there is no commit nowhere" in screen_text(pilot.app)


def test_a_changed_word_is_shaded_whole():
    assert _shared_start('say("Invalid")', 'say("Invisible")') == len('say("')


async def test_comments_are_copied_withdrawn_and_edited(project, monkeypatch, tmp_path):
    monkeypatch.setattr(clipboard, "copy_with_program", lambda text: None)
    editor = project.write(".git/vim", f'#!/bin/sh\necho "$1" > {tmp_path}/line\n')
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", str(editor))
    project.write("cart.py", CART)
    project.commit()
    project.write("cart.py", CART.replace("= 30\n", "= 300\n"))
    async with running(project.root) as pilot:
        await press(pilot, "d", "enter", "j", "c", *"a", "enter", "c", *"b", "enter")
        quoted = "- cart.py:30\n  > item_30 = 300\n"
        assert pilot.app.clipboard == f"{quoted}  a\n{quoted}  b"

        agent = Agent(project)
        agent.start()
        agent.prompt()
        await look_again(pilot)
        await press(
            pilot, "s", "j", "enter", "enter", "c", "x", "enter", "x", "c", "y", "enter", "Y"
        )
        assert pilot.app.clipboard == f"{quoted}  y"
        assert [comment.text for comment in read_comments(project.root)] == ["a", "b", "y"]
        assert "cart.py" not in agent.prompt().context
        await press(pilot, "Y")
        assert "no comment is waiting" in toasts(pilot.app)[-1]

        await press(pilot, "+", "+", "e")
        assert len(pilot.app.screen.file.hunks[0].lines) == 61
        assert (tmp_path / "line").read_text() == "+30\n"


async def test_closing_offers_the_diff_and_the_closed_task_keeps_it(project):
    task = approved(project, row("T1", "test -f export.txt"))
    project.write("export.txt", "exported = True\n")
    verify(task)
    async with running(project.root) as pilot:
        assert "review the changes" in screen_text(pilot.app)
        await press(pilot, "C")
        assert "Not marked as read: 1 file, +1 −0" in screen_text(pilot.app)
        await press(pilot, "d")
        assert "+ exported = True" in screen_text(pilot.app)
        await press(pilot, "space", "C")
        assert "Not marked as read" not in screen_text(pilot.app)
        await press(pilot, "y")
        (project.root / "export.txt").unlink()
        await press(pilot, "t")
        assert "1 file, +1 −0" in screen_text(pilot.app)
        await press(pilot, "enter")
        await see(pilot, "`test -f export.txt`")
        await press(pilot, "escape", "d")
        assert "+ exported = True" in screen_text(pilot.app)


async def test_a_runs_step_opens_only_its_own_diff(project):
    class Writer:
        def work(self, assignment, cancel):
            name = "one" if "Row T1" in assignment.prompt else "two"
            project.write(f"{name}.txt", f"from step {name}\n")
            return Reply({"summary": "done"})

    task = approved(project, row("T1", "test -f one.txt"), row("T2", "test -f two.txt"))
    run = RunFolder.create(project.root, plan_spec(task, Budget()))
    serve(project.root, run, Writer(), Controls())
    async with running(project.root, LARGE) as pilot:
        await press(pilot, "w", "enter", "d")
        await see(pilot, "+ from step two")
        assert "one.txt" not in screen_text(pilot.app)


async def test_each_arms_step_opens_its_own_diff_and_names_what_was_refused(project):
    class Writer:
        def work(self, assignment, cancel):
            (assignment.folder / "one.txt").write_text(f"from {assignment.folder.name}\n")
            return Reply({"summary": "done"}, denied=("WebFetch",))

    task = approved(project, row("T1", "test -f one.txt"))
    run = RunFolder.create(project.root, ab_spec(task, Budget()))
    serve(project.root, run, Writer(), Controls())
    async with running(project.root) as pilot:
        await press(pilot, "w", "enter")
        assert "control 1" in screen_text(pilot.app)
        assert "refused: WebFetch" in screen_text(pilot.app)
        await press(pilot, "d")
        await see(pilot, "+ from plateau", 5)
        await press(pilot, "escape", "j", "d")
        await see(pilot, "+ from control", 5)


async def test_a_fixs_commit_opens_its_diff(project):
    allow(shop(project).root, PERSON, TEST, "")
    audit(project, Scripted(fix()), RunSpec("write", Budget(steps=1)), dry_run=True)
    async with running(project.root) as pilot:
        await press(pilot, "w", "enter", "G", "d")
        await see(pilot, "M app/auth.py", 5)


async def test_a_finding_stands_under_its_line_and_in_the_evidence(project):
    project.write("cart.py", "def total():\n    return 1\n")
    project.commit()
    task = approved(project, row("T1", "grep -q 'return 2' cart.py"))
    project.write("cart.py", "def total():\n    return 2\n\n\ndef tax():\n    return 3\n")
    verify(task)
    [finding] = task_status(task).findings
    async with running(project.root, LARGE) as pilot:
        await press(pilot, "d", "f")
        diff = pilot.app.screen.diff
        assert (diff.line.new, diff.row.remark.words) == (finding.line, finding.message)
    accept_review(request_review(task), PERSON)
    markdown = project.plateau("evidence").stdout
    assert "**Result:** DONE, accepted" in markdown and "| fails | passes |" in markdown
    assert f"`{finding}` (accepted by a person)" in markdown
    assert "`the work, with 1 finding`" in markdown


async def test_an_edits_receipt_opens_that_edit_alone(project):
    session = Transcript(project.root)
    session.prompt("raise the price, twice")
    session.edit("cart.py", "price = 2", "price = 1")
    session.edit("cart.py", "price = 3", "price = 2")
    async with running(project.root, LARGE) as pilot:
        await see(pilot, "raise the price")
        await press(pilot, "3", "d")
        assert "- price = 1" in screen_text(pilot.app) and "+ price = 3" in screen_text(pilot.app)
        await press(pilot, "escape", "l", "G", "d")
        assert "+ price = 3" in screen_text(pilot.app) and "price = 1" not in screen_text(pilot.app)
