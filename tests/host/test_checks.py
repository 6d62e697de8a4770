"""A standing check under the real Claude Code. The model's replies are scripted."""

import pytest

from plateau_bridge.sessions.hook_log import hook_problems
from tests.support.host_api import bash, call, say
from tests.support.plans import as_person

pytestmark = pytest.mark.host

TESTS = """from cart import total


def test_total():
    assert total([2, 3]) == 5


def test_old():
    assert total([]) is None
"""


def test_held_for_its_own_failure_and_let_go_once_it_is_fixed(host, project):
    cart = project.write("cart.py", "def total(prices):\n    return sum(prices)\n")
    project.write("test_cart.py", TESTS)
    project.commit()
    host.init()
    assert as_person(project, "checks", "add", "python -m pytest -q").returncode == 0

    run = host.run(
        "tidy the cart",
        call("Read", file_path=str(cart)),
        call("Edit", file_path=str(cart), old_string="sum(", new_string="len("),
        say("All done."),
        bash("plateau checks remove 'python -m pytest -q'"),
        bash("git checkout cart.py && echo '# The cart.' >> cart.py"),
        say("Now it is fixed."),
    )

    refusal, denial = (request.news for request in run.requests[3:5])
    assert "test_total: expected 5, got 2" in refusal and "test_old" not in refusal
    assert "only a person may run `plateau checks remove`" in denial
    assert (len(run.requests), run.result["result"]) == (6, "Now it is fixed.")
    assert hook_problems(project.root) == []
