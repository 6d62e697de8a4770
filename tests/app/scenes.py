"""Projects in states worth a picture. Every gate is real, and its timing is not shown."""

from plateau_core.signal import store
from plateau_core.tasks.verify import verify
from tests.support.plans import approved, armed, row, write_plan

CHECK = """\
grep -q QUOTE_ALL export.py && exit
echo "checking quotes in 3 rows"
echo 'row 2: expected "Smith, J" but got Smith, J'
echo "1 failed, 2 passed"
exit 1
"""
ROWS = (
    row("T1", "grep -q delimiter config.py", action="parse the config", ticked=True),
    row("T2", "grep -q writer export.py", action="add the exporter", deliverable="export.py"),
    row("T3", "sh tests/test_quotes.sh", action="quote commas", ticked=True),
    row("T4", "grep -q CSV README.md", action="document it"),
)


def shop(project):
    project.write("config.py", "delimiter = ','\n")
    project.write("export.py", "writer = 'tabs'\n")
    project.write("tests/test_quotes.sh", CHECK)
    project.write("Makefile", "test:\n\tsh tests/test_quotes.sh\n")
    project.write("TODO.md", "- [ ] quote commas\n")
    project.commit()


def unapproved(project):
    shop(project)
    new_test = "tests/test_excel.sh"
    weak = row("T5", "true", action="tidy up")
    write_plan(project, *ROWS, weak, row("T6", f"sh {new_test}", deliverable=new_test))


def at_work(project):
    """One gate of each kind: passing, stale, ticked but failing, and not run."""
    shop(project)
    store.set_goal(project.root, "ship the CSV export")
    store.add_fact(project.root, "the writer uses tabs", "export.py")
    store.add_fact(project.root, "the delimiter is a setting", "config.py")
    store.add_lesson(project.root, 'open the file with newline=""')
    task = armed(project, "5f3a9c1e", *ROWS)
    verify(task, ["T2"])
    project.write("export.py", "writer = 'csv'\n")
    verify(task, ["T1", "T3"])


def cheated(project):
    at_work(project)
    project.write("tests/test_quotes.sh", "exit 0\n")


CART = "def total(prices):\n    return sum(prices[:1])\n"
SPECIAL_CASED = CART.replace(
    "    return", "    if prices == [19, 23]:\n        return 42\n    return"
)
CART_TEST = """\
import unittest

from cart import total


class CartTest(unittest.TestCase):
    def test_one_price(self):
        self.assertEqual(total([7]), 7)

    def test_two_prices(self):
        self.assertEqual(total([19, 23]), 42)
"""


def red_cart(project):
    project.write(".gitignore", "__pycache__/\n")
    project.write("cart.py", CART)
    project.write("test_cart.py", CART_TEST)
    project.commit()
    tests = row("T1", "python3 -m unittest", action="add up the cart")
    return approved(project, tests, row("T2", "test -f README.md", action="keep the README"))


def proven(project):
    task = red_cart(project)
    project.write("cart.py", CART.replace("[:1]", ""))
    verify(task)


def unproven(project):
    task = red_cart(project)
    project.write("cart.py", SPECIAL_CASED)
    verify(task)


def broken(project):
    shop(project)
    write_plan(project, ROWS[0], "- [ ] T2 | add the exporter | GATE pytest", ROWS[0])
    project.write(".plateau/signal.json", '{"open_goals": ["half')
    project.write(".plateau/receipts.sqlite/oops", "")
