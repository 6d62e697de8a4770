"""No input crashes or hangs a parser. PLATEAU_TEST_EXAMPLES=20000 searches for longer."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plateau_bridge.memory.definitions import definitions
from plateau_core.plan.parser import MAX_ROW_CHARS, parse_plan
from tests.robustness.parsers import MARKS, PARSERS, parse

EXAMPLES = int(os.environ.get("PLATEAU_TEST_EXAMPLES", "300"))
SEARCH = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
SOUP = st.lists(st.sampled_from(MARKS) | st.characters(), max_size=40).map("".join)
# Work that grows with the square of this takes minutes, and so meets the suite's timeout.
LONG_LINE = 200_000


@SEARCH
@given(SOUP)
def test_a_parser_answers_or_refuses_in_our_own_words(source):
    for name in PARSERS:
        parse(name, source)


@SEARCH
@given(SOUP.filter(lambda words: "\n" not in words and "\r" not in words))
def test_a_plan_row_is_read_or_named(words):
    plan = parse_plan(f"- [ ] T1 | act {words} | out | GATE: true | EXPECT: exit0\n")
    assert plan.rows or plan.problems


@pytest.mark.parametrize("name", PARSERS)
def test_long_lines_do_not_hang_it(name):
    length = MAX_ROW_CHARS - 100 if name.startswith("gate") else LONG_LINE
    for mark in (" ", "a", "1", "a.", "a/", "(", "[", "`", "*", "|", '"', "\\", "<", "=", ":"):
        parse(name, f"x{mark * (length // len(mark))}!")


def test_a_modifier_alone_on_its_line_defines_nothing():
    ruby = "class Cart\n  private\n\n  def line_total\n  end\nend\n"
    assert [found.name for found in definitions(ruby, 10)] == ["Cart", "line_total"]
