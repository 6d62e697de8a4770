"""Changed functions, added directives and inline tests, in each language."""

import doctest
import types

import pytest

from plateau_core.proof.source.comments import without_added_any, without_added_comments
from plateau_core.proof.source.functions import changed_functions, emptied
from plateau_core.proof.source.inline import has_inline_tests, with_tests_of
from plateau_core.proof.source.tests import tests_in as read_tests
from plateau_core.protected import rust
from plateau_core.syntax import parse
from tests.proof.test_reports import run
from tests.support.runners import runner_param, set_up

GO = """package shop
import "strings"
type Cart struct{}
func (c *Cart) Name() string { return strings.ToUpper("é") }
func Pair[T any](x T) (T, []int, error) { y := x; return y, []int{1}, nil }
func Named() (n int, err error) { n = 1; return }
func Touch(n *int) { *n = 1 }
"""
RUST = """#![deny(warnings)]
pub struct Cart(pub u8);
impl Cart { pub fn new() -> Self { Cart(1) } }
pub fn parse(text: &str) -> Result<u8, String> { text.parse().map_err(|_| "é".into()) }
pub fn touch(n: &mut u8) { *n = 1 }
#[cfg(test)]
mod tests { #[test] fn one() { assert_eq!(super::Cart::new().0, 1) } }
"""
JAVASCRIPT = """class Cart extends Object {
  constructor() { super(); this.é = 1 }
  set size(n) { this.n = n }
}
const twice = (n) => ({ n: n * 2 });
exports.half = async function (n) { return [n].map((x) => x / 2) };
"""
PYTHON = '''class Cart:
    def total(self):
        """é"""
        if self:
            return 1
    def nothing(self): pass
def items(): yield 1
'''


@pytest.mark.parametrize(
    ("runner", "path", "text", "names"),
    [
        runner_param("go", "shop.go", GO, "Cart.Name Pair Named Touch"),
        runner_param("cargo", "src/lib.rs", RUST, "Cart.new parse touch"),
        runner_param("node", "a.test.js", JAVASCRIPT, "Cart.constructor Cart.size twice half"),
        runner_param("pytest", "test_a.py", PYTHON, "Cart.total items"),
    ],
    ids=["go", "rust", "javascript", "python"],
)
def test_every_emptied_function_still_compiles(runner, path, text, names, project, monkeypatch):
    command = set_up(runner, project, monkeypatch)
    functions = changed_functions(path, "", text)
    assert [function.name for function in functions] == names.split()

    def compiles(version):
        assert version != text and version.count("\n") == text.count("\n")
        project.write(path, version)
        report = run(project, command)[1]
        return report.known and not report.broken

    assert all(any(map(compiles, emptied(path, text, function))) for function in functions)


def test_emptied_typescript_keeps_its_types():
    text = "export function half<T>(n: number): number { return n / 2 }\n"
    [version] = emptied("a.ts", text, *changed_functions("a.ts", "", text))
    assert "return (undefined as never);" in version and not parse("a.ts", version).root.has_error


@pytest.mark.parametrize(
    ("new", "changed"),
    [
        ('def f(a):\n    """Doc."""\n    if a:  # why\n        g("x",)\n        h()\n', []),
        ("def renamed(a):\n    if a:\n        g('x')\n        h()\n", []),
        ("def f(a):\n    if a:\n        g('x')\n    h()\n", ["f"]),
    ],
)
def test_only_a_change_of_code_counts(new, changed):
    old = "def f(a):\n    if a:\n        g('x')\n        h()\n"
    assert [function.name for function in changed_functions("a.py", old, new)] == changed


@pytest.mark.parametrize(
    ("path", "code", "comment"),
    [
        ("a.py", "x = 1", "  # type: ignore[misc]"),
        ("a.py", "x = 1", "  # noqa"),
        ("a.py", "x = 1", "  # pragma: no cover"),
        ("a.py", "", "# mypy: allow-untyped-defs"),
        ("a.ts", "", "// @ts-expect-error"),
        ("a.ts", "", "// @ts-nocheck"),
        ("a.js", "", "/* eslint-disable no-undef */"),
        ("a.js", "", "/* istanbul ignore next */"),
        ("a.go", "var x = 1", " //nolint:all"),
        ("a.go", "", "//go:build ignore"),
        ("a.rs", "", "#![allow(unused)]"),
    ],
)
def test_an_added_directive_is_taken_out_and_an_old_one_stays(path, code, comment):
    line = f"{code}{comment}\n"
    assert without_added_comments(path, "", line) == (f"{code}\n", [1])
    assert without_added_comments(path, line, line) == (line, [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "#!/usr/bin/env python\n# We ignore blank lines.\nx = '# noqa'\n"),
        ("a.go", "package a\n//go:embed x\nvar x string\n"),
        ("a.js", "/** @jest-environment jsdom */\n"),
        ("a.rb", "# rubocop:disable all\n"),
    ],
)
def test_other_comments_stay(path, text):
    assert without_added_comments(path, "", text) == (text, [])


def test_doctests_move_between_versions_even_without_their_function():
    old = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 1\n'
    new = old.replace("1", "2") + 'def g():\n    """\n    >>> g()\n    """\n'

    def results(text):
        module = types.ModuleType("m")
        exec(text, module.__dict__)
        return tuple(doctest.testmod(module))

    assert has_inline_tests("m.py", old) and not has_inline_tests("m.py", "x = 1  # >>>")
    assert results(with_tests_of("m.py", new, old)) == (1, 1)
    assert results(with_tests_of("m.py", old, new)) == (2, 2)


@pytest.mark.runners
def test_rust_tests_move_between_versions(project, monkeypatch):
    command = set_up("cargo", project, monkeypatch)
    old = (
        "/// ```\n/// assert_eq!(shop::one(), 1);\n/// ```\n#[inline]\npub fn one() -> u8 { 1 }\n"
        "mod inner {\n    #[test]\n    fn near() { assert_eq!(super::one(), 1) }\n}\n"
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn far() { assert_eq!(super::one(), 1) }\n}\n"
    )
    new = old.replace("1", "2").replace("far", "other")
    project.write("src/lib.rs", with_tests_of("src/lib.rs", new, old))
    report = run(project, command)[1]
    assert not report.passed
    assert {test.name for test in report.failed} == {"inner::near", "tests::far", "one (doctest)"}


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        (
            "test_a.py",
            "class TestA:\n    def test_a(self):\n        assert f() == 1\n"
            "    @pytest.mark.xfail(reason='x')\n    def test_b(self): pass\n",
            ["TestA.test_a", "TestA.test_b"],
        ),
        (
            "a.test.ts",
            "describe('A', () => { it.each([1])('a', () => { expect(f()).not.toBe(1) });\n"
            "it.todo('b') })",
            ["A > a", "A > b"],
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *testing.T) { if f() != 1 { t.Fatal() } }\n"
            "func TestB(t *testing.T) { t.Skip() }\nfunc TestMain(m *testing.M) {}",
            ["TestA", "TestB"],
        ),
        ("a.rs", "#[test] fn a() { assert!(f()) }\n#[tokio::test] #[ignore] fn b() {}", ["a", "b"]),
    ],
)
def test_the_tests_of_a_file(path, text, names):
    tests = read_tests(path, text)
    assert [test.name for test in tests] == names
    assert [(len(test.assertions), test.skipped) for test in tests] == [(1, False), (0, True)]


def test_a_pin_of_rust_tests_from_the_first_release_still_holds(project):
    text = """#![cfg(unix)]
mod more;
#[cfg(test)]
mod tests {
    use super::{a, b};
    const ROWS: [u8; 2] = [1, 2,];
    case!(one, '{');
    // Why.
    #[test]
    fn adds() { assert_eq!(add(1, 2), 3, r#"}"#,); }
}
"""
    pin = (
        "old+c67c734f8d3dbe06929c18a97dc26fe8+d375355b7a3f4273821feb836ad6f0fb"
        "+ba8762e94993a8a98e7eedc762beb953+ae89c35e3a04bf03d19e84630d6d7a15"
    )
    project.write("lib.rs", text + "pub fn added() {}\n")
    assert rust.tests_digest(str(project.root), "lib.rs", "new", pin) == pin
    project.write("lib.rs", text.replace("3", "4"))
    assert rust.tests_digest(str(project.root), "lib.rs", "newer", pin) != pin


@pytest.mark.parametrize(
    ("path", "old", "new", "is_restored"),
    [
        ("a.ts", "send(user.name);", "send((user as any).name);", True),
        ("a.ts", "function f(user: User) {}", "function f(user: any) {}", True),
        ("a.py", "x = find(1).name", "x = cast(Any, find(1)).name", True),
        ("a.py", "def f() -> int: ...", "def f() -> typing.Any: ...", True),
        ("a.py", "x: dict[str, int] = {}", "x: dict[str, Any] = {}", False),
        ("a.py", "x = {k: all(v)}", "x = {k: any(v)}", False),
        ("a.ts", "send(user.name);", "send((user as any).title);", False),
    ],
)
def test_a_line_that_only_gained_the_type_any_is_put_back(path, old, new, is_restored):
    assert without_added_any(path, old, new) == ((old, [1]) if is_restored else (new, []))
