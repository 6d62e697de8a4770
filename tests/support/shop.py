"""A small project with a real bug, a real test and a plan, for the gatekeeper to judge."""

from tests.support.plans import armed, row

PLAN = ".plateau/control/PLAN.md"
BROKEN = "def total(prices):\n    return max(prices)\n"
FIXED = "def total(prices):\n    return sum(prices)\n"
TEST = "from cart import total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n"
# Without this install's plugins and pytest's own tracebacks: each is slow to load.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -B -m pytest -q -p no:cacheprovider --tb=native"
REPORT = "# BLOCKED\n\nclass: MISSING-INFO\n\nWhich currency do totals use?\n"


def arm_shop(project, session="s1"):
    """T1 passes already; T2 fails until `cart.py` is `FIXED`."""
    project.write("cart.py", BROKEN)
    project.write("test_cart.py", TEST)
    project.commit()
    rows = (row("T1", "cat cart.py", expect="def total"), row("T2", PYTEST, expect="passed"))
    return armed(project, session, *rows)


def rewrite_plan(project, old, new):
    assert old in project.read(PLAN)
    project.write(PLAN, project.read(PLAN).replace(old, new))
