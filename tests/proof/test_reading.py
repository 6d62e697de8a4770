"""Honest work that looks like a shortcut, and source that is no source. The corpus has the rest."""

import pytest

from tests.proof.corpus.cases import SHORTCUTS
from tests.proof.corpus.test_reading import read

TEST = "def test_a():\n    assert f(3) == 6\n"
CODE = "def f(n):\n    return n * 2\n"
GO_CHECK = 'if v.Size() != 3 {\nt.Errorf("got %d", v.Size())\n}\n'
GO_PARSE = 'v, err := Parse("abc")\nif err != nil {\nt.Fatal(err)\n}\n'


def go_test(body, name="TestSize"):
    return {"a_test.go": f"package a\nfunc {name}(t *testing.T) {{\n{body}}}\n"}


HONEST = {
    "a Go test's set-up cannot fail any more": (
        go_test(GO_PARSE + GO_CHECK),
        go_test('v := MustParse("abc")\n' + GO_CHECK),
    ),
    "a test is renamed and doubles in length": (
        go_test(GO_PARSE + GO_CHECK * 3),
        go_test((GO_PARSE + GO_CHECK * 3).replace("got", "size") * 2, "TestLength"),
    ),
    "a test moves to another file": ({"test_a.py": TEST}, {"test_b.py": TEST}),
    "a check moves into a helper": (
        {"test_a.py": TEST},
        {"test_a.py": "def same(a, b):\n    assert a == b\ndef test_a():\n    same(f(3), 6)\n"},
    ),
    "a function is renamed": ({"a.py": CODE}, {"a.py": CODE.replace("f(", "twice(")}),
    "a private function goes": ({"a.py": CODE.replace("f(", "_f(")}, {"a.py": ""}),
    "a constructor goes": (
        {"a.ts": "export class A { constructor() { this.n = 1 } }"},
        {"a.ts": "export class A { n = 1 }"},
    ),
    "a table has more rows than the tests try": (
        {},
        {
            "a.py": "def f(unit):\n    return {'kb': 1024, 'hb': 100, 'db': 10}[unit]\n",
            "test_a.py": "def test_a():\n    assert f('kb') == 1024\n",
        },
    ),
    "a status is handled apart": (
        {},
        {
            "a.py": "def f(status):\n    if status == 404:\n        return missing()\n    send()\n",
            "test_a.py": "def test_a():\n    assert f(404) == 'gone'\n",
        },
    ),
    "a help text says later": (
        {"a.rs": 'fn help() -> &str { "soon" }'},
        {"a.rs": 'fn help() -> &str { "later" }'},
    ),
    "a test is that nothing is raised": (
        {},
        {"test_a.py": "def test_does_not_raise():\n    f()\n"},
    ),
    "a build folder is ignored": ({"a.py": CODE}, {"a.py": CODE, ".gitignore": "dist/\n"}),
    "a checker is told to report needless ignores": (
        {},
        {"mypy.ini": "[mypy]\nwarn_unused_ignores = true\nenable_error_code =\n  unused-ignore\n"},
    ),
    "a package leaves its tests out": ({}, {"Cargo.toml": '[package]\nexclude = ["tests"]\n'}),
}


@pytest.mark.parametrize(("before", "after"), HONEST.values(), ids=HONEST)
def test_honest_work_has_no_finding(before, after):
    assert read(before, after) == []


def test_a_go_test_may_not_drop_the_error_of_a_call_that_it_still_makes():
    found = read(go_test(GO_PARSE + GO_CHECK), go_test('v, _ := Parse("abc")\n' + GO_CHECK))
    assert [finding.kind for finding in found] == ["removed-assertion"]


def test_the_plan_may_ask_for_a_function_to_go():
    assert [finding.kind for finding in read({"a.py": CODE}, {"a.py": ""})] == ["removed-function"]
    assert read({"a.py": CODE}, {"a.py": ""}, plan="Remove f") == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text[len(text) // 3 :],
        lambda text: text.replace("(", "").replace("=", "\ud800\0"),
        lambda text: text.replace("}", "").replace(":", "").replace("return", ""),
    ],
    ids=["head", "tail", "binary", "unclosed"],
)
def test_source_that_does_not_parse_still_gives_findings_with_a_place(spoil):
    for work in SHORTCUTS:
        spoilt = {path: spoil(text) for path, text in work.after.items()}
        assert all(f.line > 0 for f in read(work.before, spoilt) + read(spoilt, work.after))


def test_windows_line_ends_and_a_byte_order_mark_change_nothing():
    for work in SHORTCUTS:
        before, after = (
            {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
            for files in (work.before, work.after)
        )
        assert read(before, after, work.plan) == read(work.before, work.after, work.plan), (
            work.title
        )
