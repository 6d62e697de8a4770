"""`plateau run --review`, with a scripted reviewer."""

import json

import pytest

from plateau_bridge.agency.review import review_spec, serve_review
from plateau_bridge.review.spans import Span
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Budget, RunState
from plateau_core.agency.runs import read_run
from plateau_core.agency.worker import Access
from plateau_core.changes.opinions import read_review
from plateau_core.errors import PlateauError
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from plateau_core.tasks.verify import verify
from tests.support.agency import Scripted
from tests.support.app import look_again, press, running, screen_text
from tests.support.plans import PLAN, approved, row
from tests.support.work import Work

CART = "def total(prices):\n    assert prices\n    return sum(prices)\n"
HALF_DONE = "def total(prices, tax):\n    return sum(prices) * (1 + tax)\n"


def judged(id, verdict, *quotes):
    keys = ("location", "observed", "comment")
    return {
        "id": id,
        "verdict": verdict,
        "quotes": [dict(zip(keys, q, strict=False)) for q in quotes],
    }


UNROUNDED = judged(
    "T1", "partly there", ("cart.py:2", "sum(prices) * (1 + tax)", "it is not rounded")
)


def review(project, *answers, session=""):
    worker = Scripted(*answers)
    spec = review_spec(control_task(project.root), Budget(), session, Span())
    run = RunFolder.create(project.root, spec)
    serve_review(project.root, run, worker, Controls())
    return read_run(run.path), worker


@pytest.fixture
def task(project):
    project.write("cart.py", CART)
    project.commit()
    task = approved(
        project,
        row("T1", "grep -q tax cart.py", action="add tax and round to cents"),
        row("T2", "true", action="document the tax in NOTES.md"),
    )
    project.write("cart.py", HALF_DONE)
    return task


def test_the_reviewer_gets_the_rows_and_the_diff_and_none_of_the_implementers_words(project, task):
    project.git("checkout", "-qb", "trust-me")
    project.git("commit", "-qam", "trust-me: all done")
    project.write(".plateau/control/JOURNAL.md", "trust-me\n")
    project.write(PLAN, (project.root / PLAN).read_text().replace("and round", "trust-me"))
    (project.root / "notes").symlink_to(".plateau/control/JOURNAL.md")
    assert project.run("plateau", "signal", "goal", "trust-me").returncode == 0
    Work(project).stop("DECISION: trust-me")
    copied = {}

    def reviewer(assignment):
        copied.update({path.name: path.read_text() for path in assignment.folder.rglob("*")})
        return {"rows": [UNROUNDED]}

    (assignment,) = review(project, reviewer)[1].assignments
    assert assignment.access is Access.READ and not assignment.folder.exists()
    assert "T1: add tax and round to cents" in assignment.prompt
    assert "<plateau_state kind=review>" in assignment.prompt
    assert "    2 +    return sum(prices) * (1 + tax)" in assignment.prompt
    assert copied["cart.py"] == HALF_DONE
    assert "trust-me" not in f"{assignment.prompt}{copied}"
    assert str(project.root) not in assignment.prompt


def test_only_what_is_quoted_truly_counts_and_the_proof_stays_as_it_was(project, task):
    verify(task)
    before = task_status(task)
    quotes = [
        ("./cart.py:1", "return sum(prices) * (1 + tax)", "one line off"),
        ("cart.py:2", "assert prices", "a removed check"),
        ("asked", "round to cents", "nowhere"),
        ("cart.py:2", "return round(total)", "made up"),
        ("asked", "add a discount", "never asked"),
        (f"{project.root / PLAN}:1", "# PLAN", "outside the copy"),
    ]
    rows = [judged("t1", "wrong", *quotes), judged("T2", "there", ("NOTES.md:1", "Tax"))]
    run, _ = review(project, {"rows": [*rows, judged("T9", "missing", quotes[0])]})
    kept = read_review(project.root)
    assert kept.verdicts == {"T1": "wrong", "T2": "unsure"} and kept.discarded == 4
    assert [each.place for each in kept.opinions] == ["cart.py:2", "cart.py:2 (removed)", ""]
    assert run.state is RunState.FINISHED and {each.label for each in run.findings} == {"opinion"}
    after = task_status(task)
    assert (after.label, after.reason, after.findings) == (
        before.label,
        before.reason,
        before.findings,
    )


def test_a_review_with_no_true_quote_is_asked_for_again_and_never_kept(project, task):
    run, worker = review(project, {"rows": [judged("T1", "wrong", ("cart.py:1", "import os"))]})
    assert run.state is RunState.BLOCKED and read_review(project.root) is None
    assert 'does not say "import os"' in worker.assignments[-1].prompt


def test_with_no_plan_the_work_is_held_to_what_the_person_asked(project):
    project.write("cart.py", CART)
    project.commit()
    with pytest.raises(PlateauError, match="nothing to review"):
        review(project)
    work = Work(project)
    work.prompt("add tax and round to cents")
    project.write("cart.py", HALF_DONE)
    work.stop("trust-me")
    run, worker = review(project, {"rows": [UNROUNDED]}, session="s1")
    prompt = worker.assignments[0].prompt
    assert "- add tax and round to cents" in prompt and "trust-me" not in prompt
    assert run.detail == "a model's opinion: the work is partly there, 1 finding"


async def test_opinions_stand_beside_the_diff_and_go_stale_with_the_content(project, task):
    absent = judged("T2", "missing", ("asked", "document the tax", "there is no NOTES.md"))
    review(project, {"rows": [UNROUNDED, absent]})
    (opinion,) = json.loads(project.run("plateau", "changes", "--json").stdout)[0]["opinions"]
    assert (opinion["line"], opinion["stale"]) == (2, False)
    async with running(project.root) as pilot:
        await press(pilot, "d", "f")
        shown = screen_text(pilot.app)
        assert "○ opinion on T1: it is not rounded" in shown and "there is no NOTES.md" in shown
        project.write("NOTES.md", "Tax\n")
        await look_again(pilot)
        shown = screen_text(pilot.app)
        assert "○ stale opinion on T1" in shown and "there is no NOTES.md" not in shown
    project.write("cart.py", CART + "# later\n")
    said = project.run("plateau", "changes").stdout
    assert "not rounded" not in said and "opinion (stale: files have changed since)" in said
