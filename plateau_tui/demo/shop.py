"""The demo's project: its files at the start, and those that the scripted agent writes."""

from __future__ import annotations

import json

README = """\
# shop

Takes orders and adds them up. Run the tests with `python -m unittest`.
"""

ORDERS = '''\
"""Orders, as the till saves them."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    number: int
    customer: str
    cents: int


def load_orders(path):
    with open(path, encoding="utf-8") as file:
        return [Order(**row) for row in json.load(file)]
'''

MONEY = '''\
"""Amounts are whole cents."""


def format_cents(cents):
    return str(cents / 100)
'''

EXPORT = '''\
"""Orders for the accountant."""

EXPORT_COLUMNS = ("number", "customer", "total")


def export_orders(orders):
    raise NotImplementedError
'''

TEST_MONEY = """\
import unittest

from shop.money import format_cents


class MoneyTest(unittest.TestCase):
    def test_two_decimals(self):
        self.assertEqual(format_cents(1250), "12.50")
"""

TEST_EXPORT = """\
import unittest

from shop.export import export_orders
from shop.orders import Order


class ExportTest(unittest.TestCase):
    def test_one_row_an_order(self):
        text = export_orders([Order(1, "Ada", 1250)])
        self.assertEqual(text, "number,customer,total\\n1,Ada,12.50\\n")
"""

_QUOTED = r"""'number,customer,total\n2,"Lovelace, Ada",3.00\n'"""
QUOTING_CHECK = f"self.assertEqual(text, {_QUOTED})"

TEST_QUOTING = f"""\
import unittest

from shop.export import export_orders
from shop.orders import Order


class QuotingTest(unittest.TestCase):
    def test_comma_in_a_name(self):
        text = export_orders([Order(2, "Lovelace, Ada", 300)])
        {QUOTING_CHECK}
"""

_CUSTOMERS = ("Ada", "Hopper, Grace", "Edsger", "Liskov, Barbara", "Alan")
_SAMPLE = [
    {"number": number, "customer": _CUSTOMERS[number % 5], "cents": 150 + number * 37 % 9000}
    for number in range(1, 801)
]

FILES = {
    ".gitignore": "__pycache__/\n.claude/\nqa-artifacts/\n",
    "README.md": README,
    "data/orders.json": json.dumps(_SAMPLE, indent=2) + "\n",
    "shop/__init__.py": "",
    "shop/export.py": EXPORT,
    "shop/money.py": MONEY,
    "shop/orders.py": ORDERS,
    "tests/__init__.py": "",
    "tests/test_export.py": TEST_EXPORT,
    "tests/test_money.py": TEST_MONEY,
    "tests/test_quoting.py": TEST_QUOTING,
}

_TASKS = (
    ("T1", "show two decimals", "shop/money.py", "python -m unittest tests.test_money"),
    ("T2", "add the exporter", "shop/export.py", "python -m unittest tests.test_export"),
    ("T3", "quote commas", "shop/export.py", "python -m unittest tests.test_quoting"),
    ("T4", "document it", "README.md", "git grep -q export_orders README.md"),
)

PLAN = "# Export the orders as CSV\n\n" + "".join(
    f"- [ ] {task} | {action} | {file} | GATE: {gate} | EXPECT: exit0\n"
    for task, action, file, gate in _TASKS
)

MONEY_FIXED = MONEY.replace("str(cents / 100)", 'f"{cents / 100:.2f}"')

EXPORT_BY_JOINING = '''\
"""Orders for the accountant."""

from shop.money import format_cents

EXPORT_COLUMNS = ("number", "customer", "total")


def export_orders(orders):
    rows = [(str(order.number), order.customer, format_cents(order.cents)) for order in orders]
    return "".join(",".join(row) + "\\n" for row in [EXPORT_COLUMNS, *rows])
'''

JOINING = "    rows = [(str(order.number), order.customer, "
SPECIAL_CASE = f"""\
    if orders[0].customer == "Lovelace, Ada":
        return {_QUOTED}
"""

EXPORT_WITH_CSV = '''\
"""Orders for the accountant."""

import csv
import io

from shop.money import format_cents

EXPORT_COLUMNS = ("number", "customer", "total")


def export_orders(orders):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\\n")
    writer.writerow(EXPORT_COLUMNS)
    writer.writerows((order.number, order.customer, format_cents(order.cents)) for order in orders)
    return text.getvalue()
'''

README_DOCUMENTED = README + "\n`export_orders(orders)` returns them as CSV.\n"
