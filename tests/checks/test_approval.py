"""Who may add and remove a standing check."""

import shutil

import pytest

from plateau_core.checks.approval import request_check
from plateau_core.errors import PlateauError
from tests.support.checks import standing
from tests.support.hooks import Agent
from tests.support.plans import as_person
from tests.support.project import Project


def commands(project):
    return [check["command"] for check in project.plateau_json("checks")]


def test_a_person_adds_one_with_a_code_and_removes_it(project):
    assert as_person(project, "checks", "add", "true", reply=lambda _: "0").returncode == 1
    assert commands(project) == []

    added = as_person(project, "checks", "add", "grep", "-q", "a shop", "README.md")
    assert "altered copies" in added.output and "no hooks" in added.output
    assert commands(project) == ["grep -q 'a shop' README.md"]
    assert project.plateau("checks", "run").returncode == 1

    assert as_person(project, "checks", "remove", "grep").returncode == 2
    assert as_person(project, "checks", "remove", "grep -q 'a shop' README.md").returncode == 0
    assert commands(project) == []


@pytest.mark.parametrize("verb", ["add", "remove"])
def test_an_agent_does_neither(project, verb):
    standing(project, "true")
    assert project.plateau("checks", verb, "true").returncode == 2
    assert as_person(project, "checks", verb, "true", env={"CLAUDECODE": "1"}).returncode == 2
    assert "only a person" in Agent(project).bash(f"cd . && plateau checks {verb} true").refusal


def test_an_agent_may_list_and_run_them_but_not_drop_the_hooks(project):
    agent = Agent(project)
    assert not agent.bash("plateau init --uninstall").refusal
    standing(project, "true")
    assert not agent.bash("plateau checks --json; plateau checks run").refusal
    assert "standing checks" in agent.bash("plateau init --uninstall").refusal


def test_another_repository_at_the_same_path_inherits_none(project):
    standing(project, "true")
    shutil.rmtree(project.root)
    assert commands(Project.create(project.root)) == []


@pytest.mark.parametrize("command", [" ", "a\nb", "echo \x1b[2J", "x" * 3000])
def test_a_command_that_cannot_be_shown_whole_is_refused(project, command):
    with pytest.raises(PlateauError, match="the command is"):
        request_check(project.root, command)


def test_a_command_that_is_weak_or_rewrites_gets_a_warning(project):
    assert "hides every failure" in request_check(project.root, "pytest || true")[1][0]
    assert request_check(project.root, "ruff format .")[1] == ["it rewrites the source"]
