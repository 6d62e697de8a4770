"""A pipe hides a run's exit status, so each runner's own verdict is read."""

import pytest

from tests.support.hooks import Agent

RUNS = [
    ("ctest", "50% tests passed, 1 tests failed out of 2", "100% tests passed, 0 tests failed"),
    ("prove -l", "Result: FAIL", "Result: PASS"),
    ("cargo test", "error: could not compile `shop`", "test result: ok. 2 passed; 0 failed"),
    ("rake test", "3 runs, 0 failures, 1 errors", "3 runs, 0 failures, 0 errors"),
    ("mvn test", "[INFO] BUILD FAILURE", "Tests run: 3, Failures: 0\n[INFO] BUILD SUCCESS"),
]


@pytest.mark.parametrize(("command", "red", "green"), RUNS, ids=[run[0] for run in RUNS])
def test_a_piped_run_has_its_runners_verdict(project, command, red, green):
    for number, output in enumerate((red, green)):
        Agent(project).send(
            "PostToolUse",
            tool_name="Bash",
            tool_input={"command": f"{command} 2>&1 | tail"},
            tool_response={"stdout": output},
            tool_use_id=f"call-{number}",
        )
    assert [each["outcome"] for each in project.plateau_json("receipts")] == ["fail", "ok"]
