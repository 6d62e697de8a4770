"""Most tests fork their commands from a warm process. A user starts them cold."""

import pytest

from tests.support.plans import approved, row


@pytest.mark.parametrize(
    ("line", "status"),
    [("plateau status", 1), ("plateau verify T9", 2), ("plateau-hook --help", 0)],
)
def test_a_forked_command_answers_as_a_new_one_does(project, line, status):
    approved(project, row("T1", "false", action="café"))
    warm, cold = (project.run(*line.split(), env={"PLATEAU_TEST_COLD": on}) for on in ("", "1"))
    assert (warm.returncode, warm.stdout, warm.stderr) == (status, cold.stdout, cold.stderr)
    assert cold.returncode == status and cold.stdout + cold.stderr
