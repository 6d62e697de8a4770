import random

import pytest

from plateau_tui.look import Series
from plateau_tui.widgets.braille import BLANK, extremes
from plateau_tui.widgets.chart import Chart, draw_chart, position_at, round_step

SAWTOOTH = Series("context", [20_000 + 6_000 * (step % 25) for step in range(40)])


def drawn(chart, width=60, height=14):
    return [line.plain.replace(BLANK, " ") for line in draw_chart(chart, width, height)]


def has_dots(text):
    return any("\u2801" <= character <= "\u28ff" for character in text)


@pytest.mark.parametrize(
    ("span", "most", "step"),
    [(200_000, 4, 50_000), (97, 5, 20), (3, 10, 1), (9, 4, 5), (100, 4, 25)],
)
def test_ticks_are_round_whole_numbers(span, most, step):
    assert round_step(span, most) == step


def test_axes_limit_marks_and_forecast_are_drawn_and_named():
    lines = drawn(Chart((SAWTOOTH,), marks=(25,), limit=200_000, growth=6_000))
    assert lines[0].startswith("200k ┤╌╌╌")
    assert [line.split("┤")[0].strip() for line in lines if "┤" in line] == [
        "200k",
        "150k",
        "100k",
        "50k",
        "0",
    ]
    assert lines[-2].split() == ["step", "1", "10", "20", "30", "40", "50"]
    assert lines[-1].strip() == "━ context  ╌ limit 200k  ┊ compaction  ⠂⠂ forecast"
    assert sum("┊" in line for line in lines[:-3]) >= 8


def test_one_spike_in_a_hundred_thousand_points_survives():
    values = [10.0] * 100_000
    values[61_803] = 1000
    assert (61_803, 1000) in extremes(values, 100)
    assert has_dots(drawn(Chart((Series("s", values),)))[0])


def test_a_far_limit_is_named_instead_of_flattening_the_data():
    lines = drawn(Chart((Series("s", [10_000, 20_000]),), limit=1_000_000))
    assert lines[0].startswith("20k ┤")
    assert "↑ limit 1M" in lines[-1]


def test_a_shared_ceiling_gives_two_charts_one_scale():
    low, high = (Chart((Series("s", [1, top]),), ceiling=40_000) for top in (900, 40_000))
    assert drawn(low)[0][:5] == drawn(high)[0][:5] == "40k ┤"


def test_a_name_stays_text():
    legend = drawn(Chart((Series("[/bold]\x1b[2J", [1, 2]),)))[-1]
    assert "[/bold]\ufffd[2J" in legend


def test_a_click_finds_the_step_under_it():
    chart = Chart((SAWTOOTH,), cursor=17)
    column = next(line.index("●") for line in drawn(chart) if "●" in line)
    assert position_at(chart, 60, 14, column) == 17


def test_any_chart_fits_any_room():
    draw = random.Random(1)
    for _ in range(400):
        top = draw.choice([0, 1, 7, 950, 180_000, 1e11])
        values = [draw.uniform(0, top) for _ in range(draw.choice([0, 1, 2, 30, 900]))]
        chart = Chart(
            (Series("first", values), Series("日本語", values[:3]))[: draw.randint(1, 2)],
            marks=(draw.randint(0, 40),),
            limit=draw.choice([None, 1, top or 1, 200_000]),
            growth=draw.choice([None, -5, 0.001, 9e6]),
            cursor=draw.randint(-1, 40),
        )
        width, height = draw.randint(0, 120), draw.randint(0, 30)
        lines = draw_chart(chart, width, height)
        assert len(lines) == (height if values and width >= 12 and height >= 2 else 0)
        assert all(line.cell_length <= width for line in lines)
