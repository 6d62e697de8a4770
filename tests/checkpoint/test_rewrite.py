import random

import pytest

from plateau_core.checkpoint.decisions import LoggedDecision, read_decision_log
from plateau_core.checkpoint.rewrite import rewrite
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.slots import find_slots
from tests.support.plangate import PHASE_SPELLINGS

VALUES = {
    PositionField.UPDATED: ("2026-02-03 04:05",),
    PositionField.PHASE: ("verify",),
    PositionField.DONE: ("one | two", "## three"),
    PositionField.NEXT: ("Phase: run it", "then stop"),
    PositionField.BLOCKERS: (),
}


def read_back(text):
    said = {}
    for slot in (slot for slot in find_slots(text) if slot.field in VALUES):
        said[slot.field] = tuple(dict.fromkeys((*said.get(slot.field, ()), *slot.items)))
    return said


@pytest.mark.parametrize("spelling", PHASE_SPELLINGS)
def test_a_value_is_replaced_under_the_label_already_used(spelling):
    text = f"# T\n\n{spelling}\n\n## 注意点\n\n- Phase: keep me\n"
    after = rewrite(text, {PositionField.PHASE: ("verify",)}, japanese=True)
    assert after.replace("verify", "exec").replace('"', "") == (
        text.replace("✅ **exec**", "exec").replace("**exec**", "exec").replace('"', "")
    )


def test_an_unchanged_value_keeps_its_formatting():
    text = "# T\n\n## 完了済\n\n- [x] **one**\n   - two\n"
    assert rewrite(text, {PositionField.DONE: ("one", "two")}, japanese=True) == text


@pytest.mark.parametrize(
    ("before", "items", "after"),
    [
        ("1. a\n   - b\n2. c", ("a", "b", "d"), "1. a\n   - b\n- d"),
        ("- [x] **a**\n- b", ("new", "a (asserted)"), "- new\n- [x] **a** (asserted)"),
        ("### Me\n- a\n\n### You\n- b", ("a", "b", "c"), "### Me\n- a\n\n### You\n- b\n- c"),
        ("a\n```\nls\n```", ("a (asserted)", "ls (asserted)"), "a (asserted)\n```\nls\n```"),
        ("1. a\n2. b", ("b", "a"), "- b\n- a"),
        (
            "a\n\n**重要**: 本番は\n触らない\n\n> 注",
            ("b",),
            "- b\n\n**重要**: 本番は\n触らない\n\n> 注",
        ),
        ("> a", ("b",), "- b"),
        ("- a\n  b\n- c\n  d", ("a b (asserted)",), "- a\n  b (asserted)"),
        ("- a\n**Blockers**: no key", ("b",), "- b\n**Blockers**: no key"),
        ("<!-- one\nline -->\n- a", ("a", "b"), "<!-- one\nline -->\n- a\n- b"),
        ("|n|do|\n|-|-|\n| 1 | a |", ("1 | a (asserted)",), "|n|do|\n|-|-|\n| 1 | a (asserted) |"),
    ],
)
def test_a_list_is_edited_in_place_and_a_closing_note_stays(before, items, after):
    frame = "# T\n\n## Next\n\n{}\n\n## Other\n".format
    assert rewrite(frame(before), {PositionField.NEXT: items}, japanese=False) == frame(after)


@pytest.mark.parametrize(
    "form", ["## Phase\n\n| Phase | {} |\n| Owner | Ana |", "## Phase\n\n```yaml\nphase: {}\n```"]
)
def test_a_table_or_yaml_under_the_heading_keeps_its_shape(form):
    after = rewrite(form.format("exec"), {PositionField.PHASE: ("verify",)}, japanese=False)
    assert after.replace('"', "") == form.format("verify")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "## Next\n\n- a\n\n## Log\n\n### Next\n\n- z",
            "## Next\n\n- b\n\n## Log\n\n### Next\n\n- z",
        ),
        ("## Status\n\n### Next\n\n- a", "## Status\n\n### Next\n\n- b"),
        ("## Phase\n\nexec\n\n**Next**:\n- a", "## Phase\n\nexec\n\n**Next**:\n- b"),
    ],
)
def test_a_label_inside_another_section_counts_unless_it_is_history(before, after):
    assert rewrite(before, {PositionField.NEXT: ("b",)}, japanese=False) == after


@pytest.mark.parametrize("top", ["", "---\nowner: Ana\n---\n"])
def test_a_file_with_no_title_gets_its_date_at_the_top(top):
    body = "```\nls\n```\n\n## Notes\n"
    after = rewrite(top + body, {PositionField.UPDATED: ("today",)}, japanese=False)
    assert after == f"{top}> Updated: today\n\n{body}"


def test_a_list_set_off_from_its_label_by_a_blank_line_is_read():
    assert read_back("**Next**:\n\n- a\n- b\n") == {PositionField.NEXT: ("a", "b")}


def test_missing_fields_are_added_in_the_templates_spelling():
    values = {
        PositionField.UPDATED: ("today",),
        PositionField.PHASE: ("exec",),
        PositionField.BLOCKERS: (),
    }
    assert rewrite("# T\n", values, japanese=True) == (
        "# T\n\n> 更新: today\n\n## フェーズ: exec\n\n## ブロッカー\n\nなし\n"
    )


def test_what_is_written_reads_back_from_any_file_and_a_second_write_changes_nothing():
    chance = random.Random(7)
    blocks = [
        *PHASE_SPELLINGS,
        "**完了済み**:\n- a\n- b",
        "**次のアクション**: x",
        "**ブロッカー**:",
        "## 次（明日）\n1. x\n   - y",
        "## ブロッカー",
        "## 参照\n- link",
        "```\nleft open",
    ]
    for _ in range(1000):
        text = "\n\n".join(["# T", *chance.sample(blocks, chance.randrange(6))]) + "\n"
        after = rewrite(text, VALUES, japanese=True)
        assert read_back(after) == VALUES, text
        assert rewrite(after, VALUES, japanese=True) == after, text


def test_the_decision_log_takes_every_shape_and_names_bad_lines(tmp_path):
    lines = [
        LoggedDecision("use csv because it is built in", "human").log_line(0, "exec", "T-1"),
        '{"ts": "2026-01-02", "event": "approved"}',
        "",
        '{"ts": "2026-01-02", "decision": "short form", "by": "agent"}',
        '{"torn',
        "[]",
    ]
    (tmp_path / "decision-log.jsonl").write_text("\n".join(lines))
    log = read_decision_log(tmp_path)
    assert log.decisions == (
        LoggedDecision("use csv — it is built in", "human"),
        LoggedDecision("short form"),
    )
    assert (log.lines, [problem.line for problem in log.problems]) == (5, [5, 6])
    assert log.holds(LoggedDecision("use csv because it is built in"))
