"""`plateau evidence`, read as a Markdown renderer would, and what a closed task keeps."""

import os
import time

from markdown_it import MarkdownIt

from plateau_bridge.review.closing import closed_tasks, kept_changes
from plateau_core.signal.store import set_goal
from plateau_core.tasks.actions import close
from plateau_core.tasks.verify import verify
from tests.support.checks import prompted, standing
from tests.support.plans import PERSON, approved, as_person, row
from tests.support.transcripts import Transcript

SECRET = "ghp_" + "a1B2" * 9
HOSTILE = "`` ` [x](http://e.test) <img src=x> **b** @octocat fixes #12 \\| $x$ :+1: <!--"


def rendered(markdown):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    return [*blocks, *(token for block in blocks for token in block.children or ())]


def test_nothing_in_it_is_markup_a_mention_a_secret_or_a_home_path(project):
    home = os.path.expanduser("~")
    task = approved(project, row("T1", f"true {home}/x | cat # @team", action="a <b>row</b> @you"))
    set_goal(project.root, f"{HOSTILE} {SECRET} {project.root}/cart.py me@example.com")
    project.write("a|b `@c`\n# d.md", "x\n")
    session = Transcript(project.root, start=time.time() + 1)
    session.prompt("go")
    session.say(f"DECISION: {HOSTILE} in /Users/ana/work")
    verify(task)
    markdown = project.plateau("evidence").stdout
    tokens = rendered(markdown)
    assert {t.type for t in tokens}.isdisjoint({"html_inline", "html_block", "link_open", "image"})
    assert [t.type for t in tokens].count("heading_open") == markdown.count("\n##") + 1
    prose = " ".join(token.content for token in tokens if token.type == "text")
    assert not any(word in prose for word in ("octocat", "e.test", "img", "team", "you", "d.md"))
    code = [token.content for token in tokens if token.type == "code_inline"]
    assert "true ~/x | cat # @team" in code and "a|b `＠c` # d.md" in code
    assert sum("＠octocat fixes ＃12" in each for each in code) == 2
    for leak in (SECRET, home, str(project.root), "me@example", "/Users/ana", "@octocat", "#12"):
        assert leak not in markdown


def test_with_no_plan_it_has_the_sessions_checks_and_cost(project):
    session = Transcript(project.root, start=time.time() + 5, model="claude-sonnet-4-5")
    session.prompt("Export the orders")
    session.bash("pytest -q", "3 passed in 0.1s", tokens=100_000)
    session.bash("pnpm --filter @shop/cart test", "Tests  3 passed (3)")
    session.edit("export.py")
    project.write("export.py", "new\n")
    markdown = project.plateau("evidence").stdout
    assert "**Goal:** `Export the orders`" in markdown
    assert "- `pytest -q`: passed, and code was edited since" in markdown
    assert "- `pnpm --filter @shop/cart test`: passed" in markdown
    assert "| `export.py` (added) | +1 | −0 |" in markdown
    assert "USD in 1 session, estimated at list prices" in markdown


def test_it_has_the_standing_checks_and_a_request_that_says_something(project):
    standing(project, "test -f export.py")
    agent = prompted(project)
    agent.prompt("Export the orders as CSV")
    agent.write("export.py", "new\n")
    assert "- `test -f export.py`: not run" in project.plateau("evidence").stdout
    agent.stop()
    markdown = project.plateau("evidence").stdout
    assert "### Standing checks\n\n- `test -f export.py`: passes" in markdown
    assert "**Goal:** `Export the orders as CSV`" in markdown


def test_a_closed_task_keeps_its_evidence_and_its_diff(project):
    task = approved(project, row("T1", "test -f export.py"))
    set_goal(project.root, "ship the export")
    project.write("export.py", f"one\ntoken = '{SECRET}'\n")
    verify(task)
    before = project.plateau("evidence").stdout
    assert as_person(project, "close").returncode == 0
    project.write("export.py", "rewritten later\n")
    assert project.plateau("evidence", "--closed", "1").stdout == before
    [closed] = closed_tasks(project.root)
    assert (closed.goal, closed.size) == ("ship the export", "1 file, +2 −0")
    [file] = kept_changes(closed.folder / "CHANGES.diff", "").files
    assert (file.path, file.added) == ("export.py", 2) and SECRET not in str(file.hunks)


def test_a_task_closed_with_no_evidence_is_listed_and_says_so(project):
    close(approved(project, row("T1", "true")), PERSON)
    assert [task.task_id for task in closed_tasks(project.root)] == ["control"]
    done = project.plateau("evidence", "--closed", "1")
    assert done.returncode == 2 and "no evidence was kept" in done.stderr


def test_checks_past_the_last_ten_are_counted_with_their_failures(project):
    session = Transcript(project.root, start=time.time() + 5)
    session.prompt("Export the orders")
    session.bash("pytest -q", "1 failed in 0.1s", failed=True)
    for number in range(11):
        session.bash(f"pytest tests/test_{number}.py", "1 passed in 0.1s")

    assert "- and 2 earlier commands; 1 failed when last run" in project.plateau("evidence").stdout
