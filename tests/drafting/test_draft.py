"""Drafts from the plans that people and other tools write."""

import json
import os

import pytest

from plateau_core.drafting.draft import draft_from_file, draft_from_markdown
from plateau_core.drafting.sources import find_plans
from plateau_core.errors import PlateauError
from plateau_core.plan.parser import parse_plan
from plateau_core.plan.warnings import plan_warnings


@pytest.fixture
def draft(tmp_path):
    def drafted(text, suite=""):
        plan = parse_plan(draft_from_markdown(tmp_path, text, suite))
        assert plan.problems == ()
        return plan

    return drafted


def rows(plan):
    return [(row.id, row.action, row.command) for row in plan.all_rows]


def test_a_checklist_becomes_steps_and_the_suite_is_one_gate(draft):
    plan = draft(
        "# Export\n\n- [x] read a | b in `src/a.py`,\n  in full\n"
        "- [ ] fix `tests/test_a.py`; check with `pytest -k a`\n```\n- [ ] an example\n```\n",
        "make test",
    )
    assert [(r.action, r.deliverable, r.command, r.ticked) for r in plan.all_rows] == [
        ("read a / b in `src/a.py`, in full", "src/a.py", "", True),
        ("fix `tests/test_a.py`; check with `pytest -k a`", "-", "pytest -k a", False),
        ("the tests pass", "-", "make test", False),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "- why\n\n1. one\n   - detail\n2. two\n",
        "* one\n* two",
        "## one\nx\n## two\n",
        "## Context\n1. why\n## Changes\n### 1. one\n- more\n#### 1. finer\n### 2. two\n1. detail",
        "## Step 1: one\n- detail\n## Step 2: two\n## Files to modify\n- `a.py`",
        "## Approach\n**1. one**\n- detail\n\n**2. two**\n",
        "## Changes\n### one\ntext\n### two\ntext\n",
    ],
)
def test_any_markdown_has_steps_and_no_invented_gate(draft, text):
    assert rows(draft(text)) == [("T1", "one", ""), ("T2", "two", "")]


@pytest.mark.parametrize(
    "phases",
    [
        "- [completed] one\n- [in_progress] two",
        "### Phase 1: one\n- **Status:** complete\n### Phase 2: two\n- **Status:** pending",
        "## Phase 1: one (done)\n### Phase 2: two [pending]",
        "| # | Phase | Status |\n|--|--|--|\n| 1 | one | ✅ done |\n| 2 | two | pending |",
    ],
)
def test_phases_keep_their_state_and_decisions_are_not_work(draft, phases):
    plan = draft(f"# Plan\n## Decisions Made\n- cents\n## Phases\n{phases}\n## Constraints\n- none")
    assert [(row.action, row.ticked) for row in plan.all_rows] == [("one", True), ("two", False)]


@pytest.mark.parametrize(
    ("said", "command", "expect"),
    [
        ("Run: `pytest a.py`\nExpected: PASS", "pytest a.py", "exit0"),
        ("Run:\n\n```bash\npytest \\\n  a.py\n```\n\nExpected: PASS", "pytest a.py", "exit0"),
        ("  - **Verify:** `./till --refund 3` prints `37`", "./till --refund 3", "37"),
        ("Run: go test ./...", "go test ./...", "exit0"),
        ("```sh\ncd api\n$ node a.js\n```\nExpected: `ok`", "node a.js", "ok"),
        ("```sh\ncd api\nnpm test  # all\n```", "cd api && npm test", "exit0"),
        ("Run: `node a.js`\nExpected output:\n```\n37\n```", "node a.js", "37"),
        ("Run: `grep -r old src`\nExpected: no output", "! grep -r old src", "exit0"),
        ("Run: `cd a && tsc` and `cargo test`", "(cd a && tsc) && cargo test", "exit0"),
        ("Run: `cd {root}/api && pytest`", "cd ./api && pytest", "exit0"),
        ("Run: `pytest`\nExpected: no failures", "pytest", "exit0"),
        ("  - Install `pytest`, and call `make_slip(order)`", "", "exit0"),
        ("```bash\ngit commit -m 'run pytest'\n```", "", "exit0"),
        ("```python\npytest.main()\n```", "", "exit0"),
    ],
)
def test_a_step_takes_its_own_command(draft, tmp_path, said, command, expect):
    plan = draft(f"- [ ] one\n{said.format(root=tmp_path)}\n- [ ] two\n")
    assert [row.gate for row in plan.all_rows] == [(command, expect), ("", "exit0")]
    assert plan.left_out == ()


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ("`npm run dev`", "does not end"),
        ("`ruff check --fix .`", "rewrites"),
        ("`git push origin main`", "changes things"),
        ("`pytest <file>`", "blank to fill in"),
        ("`curl localhost:3000`", "needs a server"),
        ("`cat slip.txt`", "read its output"),
        ("`cd /srv && pytest`", "outside the project"),
        ("`pytest -k old` should fail", "meant to fail"),
        ("Look at the slip", "names no command"),
    ],
)
def test_a_check_that_cannot_be_a_gate_is_named_at_approval(draft, check, why):
    plan = draft(f"## Steps\n1. one\n## Verification\n- {check}\n- `git diff --check`")
    assert [row.command for row in plan.all_rows] == ["", "git diff --check"]
    [warning] = plan_warnings(plan, os.environ["PATH"])
    assert warning.startswith("left out: ") and why in warning


def test_a_check_outside_the_work_is_named_too(draft):
    [note] = draft("- [ ] one\n## Notes\nAfterwards, `pytest -k slow` must hold.").left_out
    assert note.startswith("`pytest -k slow`")


def test_a_command_that_many_rows_name_runs_once_after_them(draft):
    plan = draft("- [ ] one: `npm test`\n- [ ] two: `npm test`\n- [ ] three", "npm test")
    assert [row.command for row in plan.all_rows] == ["", "", "npm test", ""]


def test_superpowers_gates_the_green_run_and_not_the_red(draft):
    run = "Run: `pytest a.py`\nExpected:"
    plan = draft(
        f"### Task 2: Slip\n- [ ] **Step 1: Run it**\n{run} FAIL with `no slip`\n"
        f"- [ ] **Step 2: Run it again**\n{run} PASS\n"
    )
    assert rows(plan) == [
        ("T2.1", "Run it (Slip)", ""),
        ("T2.2", "Run it again (Slip)", "pytest a.py"),
    ]
    assert plan.left_out == ()


def test_spec_kit_keeps_its_ids(draft):
    plan = draft("## Phase 1: Setup\n- [X] T001 [P] [US1] Add src/till.py\n- [ ] T002 Use it", "x")
    assert rows(plan) == [
        ("T001", "Add src/till.py", ""),
        ("T002", "Use it", ""),
        ("C1", "the tests pass", "x"),
    ]
    assert plan.steps[0].deliverable == "src/till.py"


def test_kiro_gives_its_leaves_and_names_what_is_optional(draft):
    plan = draft(
        "- [-] 1. Till\n  - [x] 1.1 Refund\n    - _Requirements: 1.2_\n"
        "  - [ ]* 1.2 Property tests\n- [ ] 2. Slip\n"
    )
    assert rows(plan) == [("T1.1", "Refund", ""), ("T2", "Slip", "")]
    assert plan.left_out == ("1 task marked as optional or for later",)


def test_ralphs_stories(tmp_path):
    lint = "Lint passes: ruff check . exits 0."
    stories = [
        {"id": "US-1", "title": "Refund", "acceptanceCriteria": [lint], "passes": True},
        {"id": "US-2", "title": "Slip", "acceptanceCriteria": [lint, "pytest -k slip passes"]},
    ]
    (path := tmp_path / "prd.json").write_text(json.dumps({"userStories": stories}))
    plan = parse_plan(draft_from_file(tmp_path, path, ""))
    assert [(row.id, row.command, row.ticked) for row in plan.all_rows] == [
        ("US-1", "", True),
        ("US-2", "pytest -k slip", False),
        ("C1", "ruff check .", False),
    ]


@pytest.mark.parametrize(("text", "cause"), [("{", "JSON"), ("{}", "no story"), (" ", "empty")])
def test_a_bad_source_is_named(tmp_path, text, cause):
    (path := tmp_path / "prd.json").write_text(text)
    with pytest.raises(PlateauError, match=f"prd.json.*{cause}"):
        draft_from_file(tmp_path, path, "")


def test_plans_are_found_where_their_tools_keep_them(tmp_path):
    plans = {
        "specs/001-refund/tasks.md": "spec-kit",
        "openspec/changes/refund/tasks.md": "OpenSpec",
        ".kiro/specs/refund/tasks.md": "Kiro",
        "docs/superpowers/plans/2026-01-01-release.md": "superpowers",
        "task_plan.md": "planning-with-files",
        ".ralph/fix_plan.md": "Ralph",
        "TODO.md": "a checklist",
    }
    others = ["RELEASING.md", "docs/release-checklist.md", "openspec/changes/archive/a/tasks.md"]
    for name in (*plans, *others, "specs/000-done/tasks.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("- [x] one\n" + "- [ ] two\n" * ("done" not in name))
    found = {str(plan.path.relative_to(tmp_path)): plan.kind for plan in find_plans(tmp_path)}
    assert found == plans


def test_a_designs_milestones_are_its_work_and_its_chapters_are_not(draft):
    design = "## 1. Principles\n## 2. Milestones\n### Milestone 1: a\n### Milestone 2: b\n## 3. FAQ"
    assert rows(draft(design)) == [("T1", "a", ""), ("T2", "b", "")]
    work = "## 1. Backend\n### Step 1: a\n### Step 2: b\n## 2. Frontend"
    assert rows(draft(work)) == [("T1", "Backend", ""), ("T2", "Frontend", "")]


def test_a_table_of_states_outranks_notes_on_some_of_its_rows(draft):
    plan = draft("| 1. a | complete |\n| 2. b | not started |\n\n### Phase 1: a\nIt went well.\n")
    assert [(row.action, row.ticked) for row in plan.all_rows] == [("a", True), ("b", False)]


def test_two_phases_in_one_heading_keep_their_title(draft):
    assert rows(draft("## Phase 1+2: a\n## Phase 3: b"))[0] == ("T1", "Phase 1+2: a", "")
