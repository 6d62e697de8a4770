import pytest

from plateau_core.clock import duration, iso_time, parse_time
from plateau_core.text import clip, compact_number, inert, plain, without_colour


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
