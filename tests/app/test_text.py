"""The choke point, and cutting text to a width."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plateau_tui import look
from plateau_tui.widgets.text import diff, line, spread, text


@pytest.mark.parametrize("words", ["[/bold]", "[@click=app.quit]x[/]", "list[int]", "[/"])
def test_markup_stays_literal(words):
    assert (text(words).plain, list(text(words).spans)) == (words, [])


def test_no_control_character_survives():
    assert text("a\x1b]0;title\x07b\x9b", ("\x1bc", look.BAD)).plain == "a�]0;title�b��c"


def test_a_programs_colours_leave_no_litter():
    assert line("\x1b[31mFAILED\x1b[0m\n  twice").plain == "FAILED twice"


@settings(derandomize=True, deadline=None)
@given(st.text("a 日本é"), st.text("b語"), st.integers(4, 60))
def test_a_row_is_exactly_as_wide_as_asked(left, right, width):
    assert spread(text(left), text(right), width).cell_length == width


def test_a_diff_colours_changes_but_not_file_names():
    shown = diff("--- a\n+++ b\n-old\n+new\n same\n")
    tones = {shown.plain[span.start : span.end]: span.style for span in shown.spans}
    assert tones == {"--- a": look.MUTED, "+++ b": look.MUTED, "-old": look.BAD, "+new": look.GOOD}
