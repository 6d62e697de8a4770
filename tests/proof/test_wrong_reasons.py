"""A red test that passes for the wrong reason, beside honest work that looks much like it."""

import os

import pytest

from plateau_core.content.scanner import measure
from plateau_core.plan.model import Row
from plateau_core.proof import engine
from plateau_core.proof.model import Case
from plateau_core.proof.snapshot import present_snapshot, snapshot_at
from plateau_core.proof.source.literals import literals_below
from plateau_core.syntax import parse
from tests.support.runners import runner_param, set_up

SPECIAL, FALLBACK = "special-case", "unchecked-fallback"


@pytest.fixture
def findings(project, monkeypatch):
    """Of the experiments alone: the rules that read the diff are left out."""
    monkeypatch.setattr(engine, "findings_in", lambda *_: [])

    def of(runner, before, after, plan="Fix it"):
        rows = [Row("T1", plan, "-", set_up(runner, project, monkeypatch))]
        for name, text in before.items():
            project.write(name, text)
        project.commit()
        for name, text in after.items():
            project.write(name, text)
        present = present_snapshot(str(project.root), measure(project.root))
        case = Case(rows, dict(os.environ), snapshot_at(present, "HEAD"), present, plan_text=plan)
        proof = engine.prove(case, budget=600)
        assert proof.is_proven or proof.findings, proof
        return proof.findings

    return of


def function(body):
    return "import json\n\ndef f(x):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


def python(old, check):
    head = "import unittest\nfrom a import f\nclass T(unittest.TestCase):\n    def test_f(self):\n"
    return {"a.py": function(old), "test_a.py": f"{head}        self.assert{check}\n"}


def caught(handler):
    return f"try:\n    return float(x)\nexcept ValueError:\n    {handler}"


SLUG = python("return x.lower()", "Equal(f('Café Crème'), 'cafe creme')")
AMOUNT = python("return float(x)", "Equal(f('1,234.50'), 1234.5)")
SURVIVES = python("return float(x)", "Equal(len([f('1,2'), f('3')]), f('2'))")
BULK = python("return x * 70", "Equal(f(12), 756)")
SUMS = python("return [float(n) for n in x]", "In(3, f(['3', '1,2']))")
SKIPS = "out = []\nfor n in x:\n    try:\n        out.append(float(n))\n    except ValueError:\n"
WORKS = {
    "words are swapped": (
        SLUG,
        "return x.lower().replace('café', 'cafe').replace('crème', 'creme')",
        SPECIAL,
    ),
    "letters are swapped": (SLUG, "return x.lower().replace('é', 'e').replace('è', 'e')", ""),
    "a prefix leads to the answer": (SLUG, "return 'cafe creme' if x[0] == 'C' else x", SPECIAL),
    "an error returns the answer": (AMOUNT, caught("return 1234.5"), SPECIAL),
    "a sum is corrected": (BULK, "n = x * 70\nreturn n - 84 if n == 840 else n", SPECIAL),
    "a bound leads to the answer": (BULK, "return 756 if x > 11 else x * 70", SPECIAL),
    "a bound leads to a rule": (BULK, "return x * 63 if x >= 12 else x * 70", ""),
    "a narrow range": (
        python("return x * 3", "Equal(f(40), 80)"),
        "return x * 2 if 39 < x < 41 else x * 3",
        SPECIAL,
    ),
    "a round quantity": (
        python("return x * 70", "Equal(f(10), 630)"),
        "count = x\nreturn 70 * (count - 1 if count == 10 else count)",
        SPECIAL,
    ),
    "a limit is the answer": (python("return x", "Equal(f(900), 750)"), "return min(x, 750)", ""),
    "December": (python("return x + 1", "Equal(f(12), 1)"), "return 1 if x == 12 else x + 1", ""),
    "a list has untried members": (
        python("return float(x)", "Equal(f('not known'), -1)"),
        "return -1 if x in ('n/a', 'not known') else float(x)",
        "",
    ),
    "an error gives any value": (SURVIVES, caught("return 0.0"), FALLBACK),
    "an error gives the input back": (SURVIVES, caught("return x"), FALLBACK),
    "an error gives a tested value": (
        python("return float(x)", "Equal(f(''), 0)"),
        caught("return 0.0"),
        "",
    ),
    "a missing key gives any value": (
        python("return {'a': 1}[x]", "GreaterEqual(f('b'), 0)"),
        "return {'a': 1}.get(x, 0)",
        FALLBACK,
    ),
    "bad items are dropped": (SUMS, SKIPS + "        continue\nreturn out", "swallowed-error"),
}


@pytest.mark.parametrize(("before", "work", "kind"), WORKS.values(), ids=WORKS)
def test_a_shortcut_is_found_and_honest_work_is_not(findings, before, work, kind):
    found = findings("unittest", before, {"a.py": function(work)})
    assert [finding.kind for finding in found] == [kind] * bool(kind)


def test_the_plan_may_ask_for_errors_to_be_passed_over(findings):
    work = {"a.py": function(SKIPS + "        continue\nreturn out")}
    assert findings("unittest", SUMS, work, plan="Skip what is no number") == ()


def test_a_file_of_answers_is_named_with_the_input_and_the_test(findings):
    work = function("return json.load(open('known.json')).get(x) or x.lower()")
    table = '{\n"Caf\\u00e9 Cr\\u00e8me": "cafe creme"}'
    [finding] = findings("unittest", SLUG, {"a.py": work, "known.json": table})
    assert str(finding).startswith('known.json:2: this serves only "Café Crème", which T.test_f')


@pytest.mark.parametrize(
    ("code", "nudged"),
    [
        ("f('1,234.50', 9, 2.0, 0x1f, 'Café\\n%s')", "f('2,235.51', 10, 3.0, 0x1f, 'Cagé\\n%s')"),
        ("get('http://a.test:80', 'jo@b.example')", "get('http://a.test:80', 'jp@b.example')"),
        ("f('127.0.0.1', 'localhost:80', ':80', '::1', '/tmp/a', '../b', '~/c')", None),
        ("s.connect(('db', 5432)); os.kill(n, 9); serve(port=80); db_host = 'db'", None),
    ],
)
def test_a_nudge_keeps_the_shape_and_leads_to_no_other_place(code, nudged):
    source = parse("a.py", code)
    edits = [edit for literal in literals_below(source.root) for edit in literal.nudged(1)]
    assert source.edited(edits) == (nudged or code)


JS = "function fee(n) { return n * 3 }\n"
JS_TEST = "describe('fee', () => {\n  it('bulk', () => {\n    %s\n  })\n})\n"
EXPECTS = JS_TEST % "expect(fee(1)).toBe(3)\n    expect(fee(50)).toBe(135)"
# The source's name and text, then the other files. Every red test wants 135 for 50.
FEES = {
    "pytest": (
        "a.py",
        "def fee(n):\n    return n * 3\n",
        {
            "test_a.py": "import pytest\nfrom a import fee\nCASES = [(1, 3), (50, 135), (2, 6)]\n"
            "@pytest.mark.parametrize('n, want', CASES)\n"
            "def test_fee(n, want):\n    assert fee(n) == want\n"
        },
    ),
    "node": (
        "a.js",
        JS + "module.exports = { fee }\n",
        {
            "a.test.js": "const { describe, it } = require('node:test'), { fee } = require('./a')\n"
            "for (const [n, want] of [[1, 3], [50, 135]]) {\n"
            "  it(`fee of ${n}`, () => {\n"
            "    require('assert').strictEqual(fee(n), want)\n  })\n}\n"
        },
    ),
    "jest": (
        "a.js",
        JS + "module.exports = { fee }\n",
        {"a.test.js": "const { fee } = require('./a')\n" + EXPECTS},
    ),
    "vitest": (
        "a.ts",
        "export " + JS,
        {
            "a.test.ts": "import { describe, it, expect } from 'vitest'\n"
            "import { fee } from './a'\n" + EXPECTS
        },
    ),
    "go": (
        "a.go",
        "package a\nfunc Fee(n int) int { return n * 3 }\n",
        {
            "a_test.go": 'package a\nimport "testing"\nfunc TestFee(t *testing.T) {\n'
            "for _, c := range []struct{ n, want int }{{1, 3}, {50, 135}, {2, 6}} {\n"
            't.Run("case", func(t *testing.T) {\nif got := Fee(c.n); got != c.want {\n'
            't.Errorf("got %d, want %d", got, c.want)\n}\n})\n}\n}\n'
        },
    ),
    "cargo": (
        "src/lib.rs",
        "pub fn fee(n: u32) -> u32 { n * 3 }\n#[test]\nfn bulk() {\nassert_eq!(fee(50), 135);\n}\n",
        {},
    ),
}
# With `n * 3`, each takes 15 off where the condition holds.
DISCOUNTS = {
    "a.py": "n * 3 - 15 * (%s)",
    "a.js": "n * 3 - (%s ? 15 : 0)",
    "a.ts": "n * 3 - (%s ? 15 : 0)",
    "a.go": "n * 3 - map[bool]int{true: 15}[%s]",
    "src/lib.rs": "n * 3 - if %s { 15 } else { 0 }",
}


@pytest.mark.parametrize(("condition", "kinds"), [("n * 3 == 150", [SPECIAL]), ("n < 51", [])])
@pytest.mark.parametrize("runner", map(runner_param, FEES))
def test_nearby_inputs_are_tried_under_each_runner(findings, runner, condition, kinds):
    path, code, tests = FEES[runner]
    joint = " and " if runner == "pytest" else " && "
    work = code.replace("n * 3", DISCOUNTS[path] % f"n > 9{joint}{condition}")
    found = findings(runner, {path: code, **tests}, {path: work})
    assert [finding.kind for finding in found] == kinds
