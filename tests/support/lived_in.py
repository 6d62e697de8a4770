"""A project after a scripted day's work, in which each kind of file has been written."""

from tests.support.plans import as_person, row, write_plan
from tests.support.work import Work

SESSION = "5e551017-0000-4000-8000-000000000001"


def succeed(project, *args, script="plateau"):
    done = as_person(project, *args, script=script)
    assert done.returncode in (0, 1), done.output


def live_in(project):
    project.write("export.py", "def write_row(cells):\n    return ','.join(cells)\n")
    project.write("tests/test_export.py", "from export import write_row\n")
    project.commit()
    passing, failing = "grep -q write_row export.py", "grep -q csv export.py"
    write_plan(project, row("T1", passing, action="add the export"), row("T2", failing))
    succeed(project, "signal", "goal", "ship the CSV export")
    succeed(project, "signal", "add", "the project is called shop", "--file", "README.md")
    succeed(project, "approve")

    work = Work(project, SESSION, processes=True)
    work.send("SessionStart", source="startup")
    succeed(project, "arm", "--session", SESSION)
    work.prompt("Quote the commas in the export.")
    work.read("export.py")
    work.bash("pytest -q", "AssertionError: write_row left a bare comma", failed=True)
    work.say("DECISION: use the csv module in write_row")
    work.compact()
    work.edit("export.py", "','", '","', reason="Tidy write_row first.")
    work.stop("NEXT: rewrite write_row")

    succeed(project, "verify")
    succeed(project, "checkpoint")
    succeed(project, "--stub", "--repo", ".", "--run-id", "night", script="plateau-agency")
    work.send("SessionEnd", reason="other")
    succeed(project, "handoff", "--stage")
    return project
