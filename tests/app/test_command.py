"""`plateau-tui` refuses bad input in one line."""

import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "missing: not a folder"),
        (["--task", "TASK-0009"], "there is no task TASK-0009"),
        (["--demo", "."], "leave out PATH"),
        (["--bogus"], "--bogus"),
        ([], "this is not a terminal"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(project, arguments, message):
    done = project.run("plateau-tui", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not (project.root / ".plateau").exists()


def test_both_programs_give_the_same_version(project):
    said = [project.run(program, "--version").stdout for program in ("plateau", "plateau-tui")]
    assert said == [project.plateau("version").stdout] * 2 != ["", ""]


def test_help_shows_arguments_once_and_switches_with_no_value(project):
    said = project.plateau("verify", "--help").stdout
    assert "plateau verify [OPTIONS] [ID]... " in said
    assert "--trust" in said and "<bool>" not in said
