import os

import pytest

from plateau_core.plan.parser import parse_plan
from plateau_core.plan.warnings import plan_warnings
from tests.support.plans import row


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


def test_a_launcher_finds_its_own_programs():
    plan = parse_plan(row("T1", "cd web && npx tsc"))
    assert plan_warnings(plan, "") == ("T1: `npx` is not on the PATH that approval pins",)
