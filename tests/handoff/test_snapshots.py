import time

import pytest

from tests.support.app import LARGE, SMALL, make_app, press, settle
from tests.support.handoffs import half_done
from tests.support.plangate import write_c3, write_task
from tests.support.project import Project

# Later than any run, so that the dates inside the files are old.
NOW = 4_000_000_000.0
SIZES = pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The same commits and the same remote every time."""
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-01-02T03:04:05Z")
    time.tzset()
    project = Project.create(tmp_path / "shop")
    project.git("remote", "add", "origin", "git@example.test:shop.git")
    return project


def matches(snap_compare, project, size, keys):
    async def prepare(pilot):
        await settle(pilot)
        await press(pilot, *keys)
        if pilot.app.screen.is_modal:
            # The panes behind a dialog have snapshots of their own.
            pilot.app.screen.styles.background = "black"
        await settle(pilot)

    return snap_compare(make_app(project.root, now=NOW), terminal_size=size, run_before=prepare)


@SIZES
@pytest.mark.parametrize("keys", ["c", "c enter", "h", "r"])
def test_the_loop(snap_compare, project, size, keys):
    work = half_done(project)
    if keys in ("h", "r"):
        work.checkpoint()
        project.write("config.py", "SEPARATOR = ';'\n")
    assert matches(snap_compare, project, size, keys.split())


@SIZES
def test_tasks(snap_compare, project, size):
    write_c3(write_task(project, "TASK-0040"), plan_hash="sha256:" + "0" * 64)
    write_task(project, "TASK-0041", approved=False, INDEX=None, current_state=None)
    write_task(project)
    assert matches(snap_compare, project, size, ["t"])
