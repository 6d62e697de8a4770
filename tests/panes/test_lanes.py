import random

from plateau_tui.screens.receipts.lanes import Link, lay_out


def drawn(nodes, arrows, most_lanes=4):
    """Arrows are words: `ab` is structural and `a~b` inferred."""
    links = [Link(arrow[0], arrow[-1], "~" in arrow) for arrow in arrows.split()]
    rows = lay_out(nodes, links, most_lanes)
    return [
        "".join(stroke.character for stroke in row.strokes).replace("*", node)
        for node, row in zip(nodes, rows, strict=True)
    ]


def test_a_chain_stays_in_one_lane():
    assert drawn("abc", "ab bc") == ["a", "b", "c"]


def test_all_the_calls_of_a_request_share_its_lane():
    assert drawn("rabc", "ra rb rc") == ["r", "├─a", "├─b", "╰─c"]


def test_an_inferred_arrow_is_dashed():
    assert drawn("rabcd", "ra rb rc rd a~c") == ["r", "├─a", "├─┆─b", "├─┴╌c", "╰─d"]
    assert drawn("abc", "ac b~c") == ["a", "│ b", "c╌╯"]


def test_a_parent_above_the_first_row_enters_from_the_top():
    assert drawn("ab", "ra rb") == ["├─a", "╰─b"]


def test_structural_arrows_get_the_lanes_when_there_are_too_few():
    assert drawn("abcde", "a~d be", most_lanes=2) == ["a", "b", "│ c", "│ d", "e"]


def test_arrows_that_point_up_or_nowhere_are_ignored():
    assert drawn("ab", "ba aa az") == ["a", "b"]


def test_any_graph_keeps_to_its_lanes():
    draw = random.Random(4)
    for _ in range(500):
        nodes, most = list(range(draw.randint(1, 30))), draw.randint(1, 6)
        links = [
            Link(draw.randint(-6, 30), draw.randint(0, 30), draw.random() < 0.5) for _ in range(60)
        ]
        rows = lay_out(nodes, links, most)
        assert len(rows) == len(nodes)
        assert all(row.strokes[row.column].character == "*" for row in rows)
        assert all(len(row.strokes) < 2 * most for row in rows)
