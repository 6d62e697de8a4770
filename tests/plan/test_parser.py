import random
import textwrap

import pytest

from plateau_core.files import decode
from plateau_core.plan.binding import plan_hash
from plateau_core.plan.model import Row
from plateau_core.plan.parser import parse_plan

CLEAN = "- [ ] T1 | add export | src/csv.py | GATE: pytest -q | tail -1 | EXPECT: 3 passed"
FIELDS = ("T1", "add export", "src/csv.py", "pytest -q | tail -1", "3 passed")


def fields(row):
    return row.id, row.action, row.deliverable, row.command, row.expect


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("- [ ]", "* [ ]"),
        CLEAN.replace("- [ ]", "+ []"),
        CLEAN.replace("- [ ]", "-[ ]"),
        CLEAN.replace("- [ ]", "12. [ ]"),
        CLEAN.replace("- [ ]", "1)"),
        CLEAN.replace("- [ ]", "\t  - [ ]"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("T1", "**T1**"),
        CLEAN.replace("T1", "`T1`"),
        CLEAN.replace("pytest -q | tail -1", "`pytest -q | tail -1`"),
        CLEAN.replace("3 passed", "`3 passed`"),
        CLEAN.replace("GATE:", "gate :").replace("EXPECT:", "Expect:"),
        CLEAN.replace("GATE:", "**GATE:**").replace("EXPECT:", "**EXPECT**:"),
        CLEAN.replace(" | GATE: ", "|GATE:").replace(" | EXPECT: ", "|EXPECT:"),
        CLEAN.replace(" | GATE: ", "｜GATE："),
        CLEAN.replace(" | GATE", "\n  | GATE").replace(" | EXPECT", " |\nEXPECT"),
        CLEAN.replace(" | GATE", "\n  - GATE").replace(" | EXPECT", "\n  - EXPECT"),
        CLEAN.replace("-q |", "-q \\\n    |"),
        CLEAN + "\nA paragraph that follows.",
        CLEAN + "\n  - a note under it",
        f"```\n{CLEAN.replace('T1', 'T9')}\n```\n{CLEAN}",
        f"````md\n```\n{CLEAN}\n```\n````\n{CLEAN}",
    ],
)
def test_rows_as_people_and_models_type_them(text):
    plan = parse_plan(text)
    assert [fields(row) for row in plan.rows] == [FIELDS]
    assert plan.problems == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings_line_ends_and_ticks_change_neither_rows_nor_binding(encoding):
    saved = f"# 計画 plan\n\n{CLEAN.replace('[ ]', '[X]')}".replace("\n", "\r\n").encode(encoding)
    [row] = parse_plan(decode(saved)).rows
    assert (fields(row), row.ticked, row.line) == (FIELDS, True, 3)
    clean = f"# 計画 plan\n\n{CLEAN}\n".encode()
    assert plan_hash(saved, exact_bytes=False) == plan_hash(clean, exact_bytes=False)
    assert plan_hash(saved, exact_bytes=True) != plan_hash(clean, exact_bytes=True)


@pytest.mark.parametrize("mark", "~/-x✅")
def test_marking_progress_in_a_box_keeps_the_row_and_the_binding(mark):
    marked = CLEAN.replace("[ ]", f"[{mark}]")
    [row] = parse_plan(marked).rows
    assert (fields(row), row.ticked) == (FIELDS, mark in "x✅")
    assert plan_hash(marked.encode(), False) == plan_hash(CLEAN.encode(), False)


def test_a_box_inside_a_command_is_bound():
    plans = [f"- [ ] T1 | a | b | GATE: grep '- [{box}]' f | EXPECT: exit0" for box in " x"]
    assert len({plan_hash(plan.encode(), exact_bytes=False) for plan in plans}) == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("- [ ] write the docs", "no `| GATE:`"),
        ("- [ ] T2 | a | b | GATE true | EXPECT: exit0", "no `| GATE:`"),
        ("- T2 add it GATE: true EXPECT: exit0", "no `| GATE:`"),
        ("- [ ] T2 | a | b | GATE: true", "no `| EXPECT:`"),
        ("- [ ] T2 | a | b | EXPECT: exit0 | GATE: true", "move it to the end"),
        ("- [ ] T2 | a | b | GATE: | EXPECT: exit0", "empty gate"),
        ("- [ ] T2 | a | b | GATE: a\0b | EXPECT: exit0", "NUL"),
        ("- [ ] T2 | a | b | GATE: a | EXPECT: x | GATE: b | EXPECT: y", "two gates"),
        ("- [ ] a/../../x | a | b | GATE: true | EXPECT: exit0", "unsafe id"),
        ("- [ ] | a | b | GATE: true | EXPECT: exit0", "unsafe id"),
        ("- [ ] t1 | a | b | GATE: true | EXPECT: exit0", "duplicate id t1 (first on line 1)"),
        ("- [?] T2 | a | b | GATE: true | EXPECT: exit0", "unsafe id"),
        ("| T2 | a | b | GATE: true | EXPECT: exit0 |", "does not start with"),
        ("> - [ ] T2 | a | b | GATE: true | EXPECT: exit0", "does not start with"),
        ("<!-- - [ ] T2 | a | b | GATE: true | EXPECT: exit0 -->", "commented out"),
        (f"- [ ] T2 | a | b | GATE: {'x' * 30_000} | EXPECT: exit0", "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_near_miss_is_named_with_its_line(line, cause):
    plan = parse_plan(f"{CLEAN}\n\n{line}\n", "PLAN.md")
    [problem] = plan.problems
    assert (problem.file, problem.line) == ("PLAN.md", 3) and cause in problem.message
    assert len(plan.rows) == 1


def test_rows_that_a_fence_swallows_are_named():
    assert "never closed" in parse_plan(f"{CLEAN}\n```\n{CLEAN}").problems[0].message
    assert "inside a code fence" in parse_plan(f"```\n{CLEAN}\n```").problems[0].message


@pytest.mark.parametrize(
    "expect", ["", "exit0", "EXIT 0", "exit code: 0", "`exit0`", "`exit0`.", "**exit0**", "exits 0"]
)
def test_spellings_of_exit_zero(expect):
    assert parse_plan(CLEAN.replace("3 passed", expect)).rows[0].expect == "exit0"


def test_a_substitution_keeps_its_backticks():
    command = "`which python` -V && test -n `date`"
    assert parse_plan(f"- [ ] T1 | a | b | GATE: {command} | EXPECT:").rows[0].command == command


def test_a_deliverable_names_exact_files():
    row = Row("T1", "", "`tests/a b.py`, ./src/{x,y}.py; tests/", "true")
    assert {"tests/a b.py", "src/x.py", "src/y.py", "tests"} <= set(row.files)


def test_real_plans(reference_data):
    original = reference_data("original-store") / ".plateau/control/PLAN.md"
    assert [row.ticked for row in parse_plan(original.read_text()).rows] == [True, True, False]
    plans = list(reference_data("plangate-tasks").rglob("plan.md"))
    assert plans and not any(parse_plan(p.read_text(), allow_todos=True).problems for p in plans)


def random_row(rng, number):
    def words(pool):
        return " ".join(rng.choices(pool, k=rng.randint(1, 5)))

    return Row(
        f"T{number}",
        words(["add", "the", "輸出", "(quoted)", "naïve", "a:b"]),
        words(["src/a.py,", "docs/b.md"]),
        "run " + words(["-q", "| sort", "&& x", "'a b'", "$(y)", "2>&1", "|| z"]),
        rng.choice(["exit0", "OK", "3 passed", "a | b"]),
        rng.random() < 0.5,
    )


def as_typed(rng, row):
    text = row.as_text().replace("-", rng.choice(["-", "*", "+", "7."]), 1)
    if rng.random() < 0.3:
        text = text.replace(row.id, f"**{row.id}**", 1)
    if rng.random() < 0.3:
        text = text.replace("GATE:", "gate:").replace("EXPECT:", "expect:")
    if rng.random() < 0.3:
        text = text.replace(row.command, f"`{row.command}`")
    indent = " " * rng.randint(0, 4)
    width = rng.choice([30, 45, 60, 500])
    lines = textwrap.wrap(text, width, break_on_hyphens=False, subsequent_indent="  ")
    return [indent + line for line in lines]


@pytest.mark.parametrize("seed", range(20))
def test_any_styling_reads_back_the_same_rows(seed):
    rng = random.Random(seed)
    rows = [random_row(rng, number) for number in range(40)]
    lines = []
    for row in rows:
        lines += as_typed(rng, row) + rng.choice([[], [""], ["", "## Next", "Some prose.", ""]])
    plan = parse_plan(rng.choice(["\n", "\r\n"]).join(lines))
    assert [(fields(row), row.ticked) for row in plan.rows] == [
        (fields(row), row.ticked) for row in rows
    ]
    assert plan.problems == ()


@pytest.mark.parametrize("seed", range(20))
def test_one_slip_of_the_hand_never_loses_a_row_silently(seed):
    rng = random.Random(seed)
    for _ in range(50):
        lines = [random_row(rng, number).as_text() for number in range(4)]
        victim = rng.randrange(4)
        place = rng.randrange(len(lines[victim]))
        slip = rng.choice(["", "|", "`", " ", "*", "[", "#", "\0", "é"])
        lines[victim] = lines[victim][:place] + slip + lines[victim][place + 1 :]
        plan = parse_plan("\n".join(lines))
        seen = {item.line for item in (*plan.rows, *plan.problems)}
        assert seen == {1, 2, 3, 4}, lines


@pytest.mark.parametrize("unit", ["| ", "|", " ", "`", "*", "- [ ]", "| GATE:", "a\n ", "```\n"])
def test_long_repeats_do_not_hang(unit):
    plan = parse_plan(f"{CLEAN}\n\n- [ ] T2 |{unit * 100_000}x")
    assert plan.rows[0].id == "T1" and plan.problems[0].line == 3


@pytest.mark.parametrize(
    "gate",
    [
        "none",
        "None.",
        "`none`",
        "N/A",
        "none (by eye)",
        "none | EXPECT: exit0",
        "none\n  EXPECT: -",
    ],
)
def test_a_row_with_no_gate_is_a_step(gate):
    plan = parse_plan(
        f"- [x] T1 | write it | a.py | GATE: {gate}\nSome prose.\n"
        "- [ ] T2 | check it | - | GATE: none-such | EXPECT: exit0\n"
    )
    [step], [check] = plan.steps, plan.rows
    assert (step.id, step.is_step, step.ticked, plan.problems) == ("T1", True, True, ())
    assert check.command == "none-such" and plan.all_rows == [step, check]
    assert parse_plan(step.as_text()).steps == (step,)
