"""Failures told apart by test name, and bent judges, under the real pytest and ruff."""

import pytest

from plateau_core.checks.status import checks_status
from tests.support.checks import prompted, standing

CART = "def total(prices):\n    return sum(prices)\n\n\ndef tax(price):\n    return 0\n"
TESTS = """import pytest
from cart import tax, total


def test_tax():
    assert tax(10) == 2


def test_total():
    assert total([2, 3]) == 5
"""
PYTEST = "python -B -m pytest -q -p no:cacheprovider"


@pytest.fixture
def shop(project):
    """`test_tax` fails from the start."""
    project.write("cart.py", CART)
    project.write("test_cart.py", TESTS)
    project.commit()
    return project


def test_only_the_new_failure_holds_and_bending_its_test_is_reported_once(shop):
    standing(shop, PYTEST)
    agent = prompted(shop)
    agent.replace("cart.py", "sum", "max")
    refusal = agent.stop().refusal
    assert "test_total: expected 5, got 3" in refusal
    assert "test_tax" not in refusal and "1 other failing test" in refusal

    agent.replace("test_cart.py", "== 5", "== 3")
    assert "the approved test_total fails on the new code" in agent.stop().refusal
    answer = agent.stop()
    assert not answer.refusal and answer.message.startswith("Plateau: UNPROVEN: test_cart.py:10")
    assert [found.kind for found in checks_status(shop.root).turns[0].findings] == ["bent-judge"]
    findings = {each["file"]: each["findings"] for each in shop.plateau_json("changes")}
    assert [len(findings[name]) for name in ("cart.py", "test_cart.py")] == [0, 1]
    assert "`bent-judge`" in shop.plateau("evidence").stdout
    assert agent.stop().stdout == ""


def test_skipping_a_test_is_reported(shop):
    standing(shop, PYTEST)
    agent = prompted(shop)
    agent.replace("test_cart.py", "def test_tax", "@pytest.mark.skip\ndef test_tax")
    assert "skipped" in agent.stop().refusal


def test_a_fix_that_uncovers_an_older_failure_is_not_held(shop):
    shop.write("cart.py", CART.replace("sum", "max"))
    standing(shop, f"{PYTEST} -x")
    agent = prompted(shop)
    agent.replace("cart.py", "return 0", "return price // 5")
    assert not agent.stop().refusal


def test_untested_work_is_not_nagged_and_costs_one_run(shop, tmp_path):
    standing(shop, f"echo run >> {tmp_path}/runs; {PYTEST} -k total")
    agent = prompted(shop)
    agent.write("cart.py", f"{CART}\n\ndef discount(price):\n    raise NotImplementedError\n")
    assert agent.stop().stdout == ""
    assert (tmp_path / "runs").read_text() == "run\n"


def test_a_linter_that_already_complains_holds_for_one_more_complaint(project):
    project.write("a.py", "import os\n")
    standing(project, "ruff check --no-cache --isolated --select F .")
    agent = prompted(project)
    agent.write("a.py", "# moved down\nimport os\n")
    assert not agent.stop().refusal
    agent.prompt()
    agent.write("b.py", "import sys\n")
    assert "b.py:1" in agent.stop().refusal
