import pytest

from tests.support.ring import Team


@pytest.fixture
def team(project, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):  # so that commit ids are the same in every run
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    project.git("commit", "-q", "--amend", "--reset-author", "--no-edit")
    return Team(project)


@pytest.fixture
def ada(team):
    return team.member("Ada")


@pytest.fixture
def bob(team):
    return team.member("Bob")
