import pytest

from plateau_core.clock import duration, iso_time, parse_time
from plateau_core.text import (
    clip,
    compact_number,
    inert,
    is_named_by,
    plain,
    short_id,
    without_colour,
)


def test_nothing_that_a_terminal_obeys_survives():
    assert plain("a\x1b]0;x\x07\x9b\u202e\ud800\tb\r\n") == "a�]0;x���?\tb\n"
    assert without_colour("\x1b[31mred\x1b[0m") == "red"


@pytest.mark.parametrize("tag", ["</plateau_index>", "< / PLATEAU_handoff>", "<system-reminder>"])
def test_quoted_text_cannot_close_a_block(tag):
    assert inert(f"list<int> {tag}") == f"list<int> ‹{tag[1:]}"


def test_short_forms():
    assert clip("one  two\nthree", 9) == "one two…"
    numbers = [950, 6400, 142_000, 999_900, -31_000]
    assert [compact_number(n) for n in numbers] == ["950", "6.4k", "142k", "1M", "-31k"]
    assert [duration(s) for s in (0.42, 12, 200, 90_000)] == ["0.4s", "12s", "3m", "1d"]
    assert iso_time(parse_time("2026-01-31T18:05:00+09:00")) == "2026-01-31T09:05:00Z"
    assert parse_time("yesterday") is None


@pytest.mark.parametrize(
    ("session", "short"),
    [
        ("3f2a9c1e-77b0-4d1e-9a55-0c6f1b2d3e4f", "3f2a9c1e"),
        ("01a2b3c4-d5e6-7f01-9a55-0c6f1b2d3e4f", "1b2d3e4f"),
        ("ses_d52e3bbabffeMGl6TupT2MdDdO", "pT2MdDdO"),
    ],
)
def test_ids_that_begin_with_the_time_are_told_apart_by_their_ends(session, short):
    assert short_id(session) == short
    assert is_named_by(session, short[:4]) and is_named_by(session, session[:12])
    assert not is_named_by(session, session[9:13])
