"""Every shell example in the manual, typed by a person, in order, in a project that is in use."""

import shutil

import pytest

from tests.support.lived_in import live_in
from tests.support.manual import PAGES, TOP, shell_lines
from tests.support.plans import PLAN, as_person, row
from tests.support.ring import Team, point_at

pytestmark = pytest.mark.host

# These need the clone or a package index. CI is `make`, tests/host/test_walk.py installs the wheel,
# and tests/docs/test_manual.py runs the lab's script.
RUN_ELSEWHERE = ("make ", "pipx ", "cd ", ".venv/bin/python -m scripts.measure_lab")
# The project's task is not DONE, and these say so with exit 1. Any other failure is a fault.
MAY_SAY_NO = ("plateau status", "plateau verify")
# What stays open, and something that it shows once it is up.
FULL_SCREEN = {
    "plateau-tui --all": "Board",
    "plateau-tui": "Gates",
    "claude --append-system-prompt": "❯",
    "claude --worktree": "❯",
}


def prepare(page, project):
    live_in(project)
    project.write(PLAN, project.read(PLAN) + row("T3", "test -f README.md") + "\n")
    if "plateau approve" not in shell_lines(page):
        as_person(project, "approve")
        project.plateau("checkpoint")
    if page.name == "ring.md":
        point_at(project, Team(project).ring.root, vouched=False)
    if page.name == "claude-code.md":
        for folder in ("plugin", ".claude-plugin"):
            shutil.copytree(TOP / folder, project.root / folder)


@pytest.mark.parametrize("page", filter(shell_lines, PAGES), ids=lambda page: page.name)
def test_the_examples_run(page, project, host):
    prepare(page, project)
    for line in shell_lines(page):
        if line.startswith(RUN_ELSEWHERE):
            continue
        if sign := next((v for start, v in FULL_SCREEN.items() if line.startswith(start)), None):
            pane = host.pane("bash", "-c", line)
            pane.wait_for(sign)
            pane.close()
            continue
        # The `exit` keeps bash as the parent, from which completion learns the person's shell.
        script = f"{line}; exit $?"
        done = as_person(project, "-c", script, script=shutil.which("bash"), env=host.env)
        assert done.returncode in (0, line.startswith(MAY_SAY_NO)), f"{line}\n{done.output}"
        assert "Traceback" not in done.output, f"{line}\n{done.output}"
