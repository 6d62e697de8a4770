import os

import pytest

from plateau_core.plan.drafts import detect_test_command, draft_from_markdown, find_checklists
from plateau_core.plan.parser import parse_plan
from plateau_core.plan.warnings import plan_warnings
from tests.support.plans import row


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, None),
        ({"Makefile": "test: build\n\tgo\n", "go.mod": "module x"}, "make test"),
        ({"package.json": '{"scripts": {"test": "jest"}}', "yarn.lock": ""}, "yarn test"),
        ({"package.json": r'{"scripts": {"test": "echo \"Error: no test specified\""}}'}, None),
        ({"Cargo.toml": "[package]"}, "cargo test"),
        ({"tests/test_a.py": ""}, "python -m pytest -q"),
        ({"tests/test_a.py": "", "uv.lock": ""}, "uv run pytest -q"),
    ],
)
def test_the_repositorys_own_test_command(project, files, command):
    for name, text in files.items():
        project.write(name, text)
    assert detect_test_command(project.root) == command


def test_a_checklist_becomes_rows(project):
    text = (
        "# Export\n\n- [x] read a | b in `src/a.py`,\n  in full\n"
        "- [ ] fix `tests/test_a.py`; check with `pytest -k a`\n```\n- [ ] an example\n```\n"
    )
    plan = parse_plan(draft_from_markdown(text, "make test"))
    assert [(r.action, r.deliverable, r.command, r.ticked) for r in plan.rows] == [
        ("read a / b in `src/a.py`, in full", "src/a.py", "make test", True),
        ("fix `tests/test_a.py`; check with `pytest -k a`", "-", "pytest -k a", False),
    ]
    assert find_checklists(project.root) == []
    path = project.write("TODO.md", text)
    assert find_checklists(project.root) == [path]


@pytest.mark.parametrize(
    "text", ["- why\n\n1. one\n   - detail\n2. two\n", "* one\n* two", "## one\nx\n## two\n"]
)
def test_any_markdown_has_steps(text):
    assert [r.action for r in parse_plan(draft_from_markdown(text, "x")).rows] == ["one", "two"]


@pytest.mark.parametrize(
    "work",
    [
        "## Changes\n### 1. one\n- detail\n#### 1. finer\n### 2. two\n1. detail\n",
        "## Step 1: one\n- detail\n## Step 2: two\n",
        "## Approach\n**1. one**\n- detail\n\n**2. two**\n",
        "## Changes\n- one\n- two\n",
        "## Changes\n### one\ntext\n### two\ntext\n",
    ],
)
def test_a_plan_mode_plan_gives_its_work_and_then_its_checks(work):
    text = (
        f"# Export\n## Context\n1. a reason\n### Today\n- a fact\n{work}"
        "## Files to modify\n- `src/a.py`\n## Verification\n1. Run `pytest -q`\n2. Look at it\n"
    )
    rows = parse_plan(draft_from_markdown(text, "x")).rows
    found = [(r.action.split()[-1], r.command) for r in rows]
    assert found == [("one", "x"), ("two", "x"), ("-q`", "pytest -q")]


def test_a_draft_invents_no_gate():
    plan = parse_plan(draft_from_markdown("- [ ] one"))
    assert plan.rows == () and "empty gate" in plan.problems[0].message


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("# nothing", "can never be DONE"),
        (row("T1", "true"), "cannot fail"),
        (row("T1", "echo ok && exit 0", "ok"), "cannot fail"),
        (row("T1", "pytest || true"), "hides every failure"),
        (row("T1", "pytest; echo done"), "only its last command"),
        (row("T1", "pytest &"), "background"),
        (row("T1", "test -f out.csv"), "only that a file exists"),
        (row("T1", "CI=1 no-such-runner"), "`no-such-runner` is not on the PATH"),
        (row("T1", "pytest", "exit 1"), "looks for the text"),
        (row("T1", "pytest") + "\n- [ ] docs", "line 2 will not run"),
    ],
)
def test_weak_gates_are_warned_of(text, warning):
    [found] = plan_warnings(parse_plan(text), os.environ["PATH"])
    assert warning in found


def test_an_ordinary_gate_has_no_warning():
    plan = parse_plan(row("T1", "cd api && pytest -q 2>&1 | tail -1", "passed"))
    assert plan_warnings(plan, os.environ["PATH"]) == ()


@pytest.mark.parametrize(
    ("gate", "expect", "warning"),
    [
        ("git diff --quiet", "exit0 (no changes)", "write `exit0` with nothing else"),
        ("`git diff --quiet` (fast)", "exit0", "what the backticks print"),
        ("`git diff --quiet` && `git fsck`", "exit0", "what the backticks print"),
        (r"git log \| grep fix", "exit0", "not a pipe"),
        (r"git grep 'a \| b'", "exit0", None),
        ("`which git` --version", "exit0", None),
    ],
)
def test_markdown_that_bash_would_misread_is_warned_of(gate, expect, warning):
    plan = parse_plan(f"- [ ] T1 | a | b | GATE: {gate} | EXPECT: {expect}")
    found = plan_warnings(plan, os.environ["PATH"])
    assert any(warning in each for each in found) if warning else found == ()
