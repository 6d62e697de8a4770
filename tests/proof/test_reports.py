"""What each real runner says of its tests, however a gate reaches it."""

import json
import os
import shutil
import subprocess

import pytest

from plateau_core.proof.reports.compiled import go_events
from plateau_core.proof.reports.model import TestReport
from plateau_core.proof.reports.probe import watch_tests
from plateau_core.text import without_colour
from tests.support.runners import COMMANDS, runner_param, set_up

EXPECT = """\
test("adds", () => { expect(1 + 1).toBe(2) });
test("totals", () => {
  expect(2 + 2).toBe(3);
});
test.skip("later", () => {});
"""
# In each, `adds` passes, `totals` wants 3 and gets 4, and `later` is skipped.
SUITES = {
    "pytest": (
        "test_cart.py",
        "import pytest\ndef test_adds(): assert 1 + 1 == 2\ndef test_totals():\n"
        "    assert sum([2, 2]) == 3\n@pytest.mark.skip\ndef test_later(): pass\n",
    ),
    "unittest": (
        "test_cart.py",
        "import unittest\nclass Cart(unittest.TestCase):\n    def test_adds(self): pass\n"
        "    def test_totals(self):\n        self.assertEqual(3, sum([2, 2]))\n"
        "    @unittest.skip('soon')\n    def test_later(self): pass\n",
    ),
    "node": (
        "cart.test.js",
        'const { test } = require("node:test");\nconst assert = require("node:assert");\n'
        'test("adds", () => {});\ntest("totals", () => {\n  assert.strictEqual(2 + 2, 3);\n});\n'
        'test("later", { todo: true }, () => {});\n',
    ),
    "jest": ("cart.test.js", EXPECT),
    "vitest": ("cart.test.ts", 'import { expect, test } from "vitest";\n' + EXPECT),
    "go": (
        "cart/cart_test.go",
        'package cart\nimport "testing"\nfunc TestAdds(t *testing.T) {}\n'
        'func TestTotals(t *testing.T) {\n\tt.Errorf("Total() = %d, want %d", 2 + 2, 3)\n}\n'
        'func TestLater(t *testing.T) { t.Skip("soon") }\n',
    ),
    "cargo": (
        "src/lib.rs",
        "#[test]\nfn adds() {}\n#[test]\nfn totals() {\n    assert_eq!(two() + 2, 3);\n}\n"
        "#[test]\n#[ignore]\nfn later() {}\nfn two() -> u8 { 2 }\n",
    ),
}
EXITS = {
    "pytest": "import os\ndef test_exit(): os._exit(0)\n",
    "unittest": "import os, unittest\nclass T(unittest.TestCase):\n  def test_a(s): os._exit(0)\n",
    "node": 'require("node:test").test("exit", () => process.exit(0));\n',
    "jest": 'test("exit", () => process.exit(0));\n',
    "go": 'package cart\nimport ("syscall"; "testing")\n'
    "func TestA(t *testing.T) { syscall.Exit(0) }\n",
    "cargo": "#[test]\nfn exit() { std::process::exit(0) }\n",
}
FILTERS = {
    "pytest": "-k nothing",
    "unittest": "-k nothing",
    "node": "--test-name-pattern=nothing",
    "jest": "nothing --passWithNoTests",
    "vitest": "nothing --passWithNoTests",
    "go": "-run Nothing",
    "cargo": "nothing",
}
RUNNERS = [runner_param(runner) for runner in SUITES]


def run(project, command, **options):
    with watch_tests(project.root, os.environ, **options) as probe:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", probe.command(command)],
            cwd=project.root,
            env=probe.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done, probe.report()


def short_names(tests):
    return [test.name.lower().rpartition("test")[2].lstrip("_") for test in tests]


@pytest.fixture
def command(runner, project, monkeypatch):
    project.write(*SUITES[runner])
    return set_up(runner, project, monkeypatch)


@pytest.mark.parametrize("runner", RUNNERS)
def test_names_outcomes_and_values_come_through_make_and_a_pipe(runner, project, command):
    project.write("Makefile", f"test:\n\tPYTHONPATH=. NODE_OPTIONS=--no-warnings {command}\n")
    done, report = run(project, "make test 2>&1 | tail -1")
    assert done.returncode == 2
    assert report.runners == (runner,)
    assert short_names(report.passed + report.failed + report.skipped) == [
        "adds",
        "totals",
        "later",
    ]
    file, text = SUITES[runner]
    [failed] = report.failed
    assert failed.describe() == f"{file}:{failed.line} {failed.name}: expected 3, got 4"
    assert "3" in text.split("\n")[failed.line - 1]
    assert all(test.file == file and test.line for test in report.tests)
    assert not report.ended_early and not report.broken
    assert TestReport.from_json(json.loads(json.dumps(report.as_json()))) == report


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_narrowed_run_leaves_other_files_out(runner, project, command):
    file, text = SUITES[runner]
    other = "tests/other.rs" if runner == "cargo" else file.replace("cart", "other")
    project.write(other, text.replace("3", "4").replace("Errorf", "Logf").replace("dds", "ums"))
    _, whole = run(project, command)
    wanted = [test for test in whole.in_files([other]) if "ums" in test.name]
    done, report = run(project, command, only=wanted, fail_fast=True)
    assert done.returncode == 0, done.stdout
    assert len(wanted) == 1 and wanted[0] in report.passed
    assert not report.in_files([file])


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_filter_that_matches_nothing(runner, project, command):
    assert run(project, f"{command} {FILTERS[runner]}")[1].ran_nothing


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_file_that_does_not_load_is_no_failed_test(runner, project, command):
    file, text = SUITES[runner]
    project.write(file, text + "\n)(\n")
    done, report = run(project, command)
    assert done.returncode and report.broken
    assert not report.failed and not report.ended_early


@pytest.mark.parametrize("runner", [runner_param(runner) for runner in EXITS])
def test_a_run_that_exits_with_0_halfway(runner, project, command):
    project.write(SUITES[runner][0], EXITS[runner])
    assert run(project, command)[1].ended_early


@pytest.mark.parametrize(
    ("runner", "line", "summary"),
    [
        runner_param("pytest", "PYTHONPATH=. $(dirname {python})/pytest -q", "1 failed, 1 passed"),
        runner_param("pytest", "python -m pytest -q -n 1", "1 failed, 1 passed"),
        runner_param("unittest", "python -m unittest discover -v", "failures=1, skipped=1"),
        runner_param("node", "npm test", "# fail 1"),
        runner_param("node", "node --test --test-reporter=spec", "ℹ fail 1"),
        runner_param("jest", "npm test -- --coverage --reporters default", "1 failed, 1 skipped"),
        runner_param("vitest", "npx vitest run --reporter verbose", "1 failed | 1 passed"),
        runner_param("go", "cd cart && go test -v", "--- PASS: TestAdds"),
        runner_param("go", "go test ./...", "--- FAIL: TestTotals"),
        runner_param("cargo", "cargo -q test 2>/dev/null", "1 passed; 1 failed; 1 ignored"),
    ],
)
def test_the_runner_still_prints_its_own_summary(runner, project, command, line, summary):
    project.write("package.json", json.dumps({"scripts": {"test": COMMANDS[runner]}}))
    done, report = run(project, line.format(python=shutil.which("python")))
    assert summary in without_colour(done.stdout)
    assert [(test.expected, test.got) for test in report.failed] == [("3", "4")]


@pytest.mark.parametrize("runner", ["pytest"])
def test_a_runner_that_a_test_starts_is_not_heard(project, command):
    project.write(
        "test_outer.py",
        "import subprocess\ndef test_outer():\n"
        "    assert subprocess.run(['pytest', 'test_cart.py']).returncode == 1\n",
    )
    assert short_names(run(project, "pytest test_outer.py")[1].tests) == ["outer"]


@pytest.mark.parametrize("runner", ["pytest"])
def test_a_test_finds_the_real_programs(project, command):
    real = shutil.which("python")
    project.write(
        "test_a.py", f"import shutil\ndef test_a(): assert shutil.which('python') == {real!r}"
    )
    assert run(project, "pytest test_a.py")[1].passed


@pytest.mark.parametrize("runner", ["pytest"])
def test_pytest_exit_ends_a_run_early(project, command):
    project.write("test_a.py", "import pytest\ndef test_a(): pytest.exit('', returncode=0)\n")
    done, report = run(project, command)
    assert done.returncode == 0 and report.ended_early


def test_an_unknown_runner_and_the_projects_own_sitecustomize_are_left_alone(project):
    project.write("site/sitecustomize.py", "print('ours')\n")
    done, report = run(project, "PYTHONPATH=site python -c 'exit(3)'")
    assert (done.stdout, done.returncode) == ("ours\n", 3)
    assert not report.known and not report.ran_nothing


def test_a_sentence_before_gos_values_is_not_taken_for_one(tmp_path):
    said = '    a_test.go:7: Did not get expected message. Expected "a", got "b"\n'
    records = [{"Test": "TestA", "Output": said}, {"Test": "TestA", "Action": "fail"}]
    failure = next(go_events(records, str(tmp_path)))
    assert (failure["expected"], failure["got"]) == ('"a"', '"b"')


@pytest.mark.parametrize("runner", ["pytest"])
def test_pytest_is_heard_with_its_plugins_turned_off(project, command):
    check = "'plateau' not in os.environ.get('PYTEST_PLUGINS', '')"
    project.write("test_a.py", f"import os\ndef test_a(): assert {check}")
    report = run(project, f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {command}")[1]
    assert short_names(report.passed) == ["a", "adds"]


@pytest.mark.parametrize("runner", ["unittest"])
def test_long_values_are_shown_where_they_differ(project, command):
    project.write(
        "test_a.py",
        "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n"
        "        got = 'row, ' * 400\n        self.assertEqual(got + 'apple', got + 'ample')\n"
        "    def test_b(self):\n        self.assertListEqual(['apple pie'], ['apple pies'])\n",
    )
    long, listed = run(project, command)[1].in_files(["test_a.py"])
    assert "ample" in long.describe() and "apple" in long.describe()
    assert "? " not in listed.message
