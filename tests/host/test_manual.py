"""Every shell example in the manual, typed by a person, in order, in a project that is in use."""

import shutil

import pytest

from tests.support.lived_in import live_in
from tests.support.manual import PAGES, TOP, shell_lines
from tests.support.plans import PLAN, as_person, row
from tests.support.ring import Team, point_at

pytestmark = pytest.mark.host

# CI is `make`, and installing needs a package index: tests/host/test_walk.py installs the wheel.
SET_UP_ELSEWHERE = ("make ", "pipx ", "pip ", "cd ")
# What stays open, and something that it shows once it is up.
FULL_SCREEN = {"plateau-tui": "Gates", "claude --append-system-prompt": "❯"}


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
        if line.startswith(SET_UP_ELSEWHERE):
            continue
        if sign := next((v for start, v in FULL_SCREEN.items() if line.startswith(start)), None):
            pane = host.pane("bash", "-c", line)
            pane.wait_for(sign)
            pane.close()
            continue
        # The `exit` keeps bash as the parent, from which completion learns the person's shell.
        script = f"{line}; exit $?"
        done = as_person(project, "-c", script, script=shutil.which("bash"), env=host.env)
        assert done.returncode in (0, 1), f"{line}\n{done.output}"
        assert "Traceback" not in done.output, f"{line}\n{done.output}"
