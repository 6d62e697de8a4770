"""Shortcuts and honest untidiness in Python, Node, Go, Rust and Make projects."""

import json
import shutil

import pytest

from plateau_core.tasks.approval import accept, change_diff, request_approval
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.support.hooks import Agent
from tests.support.plans import PERSON, approved, armed, protected_changes, row, write_plan
from tests.support.shop import BROKEN, FIXED, TEST

CARGO = '[package]\nname = "shop"\nversion = "0.1.0"\n'
LIB = """pub fn total(a: u32, b: u32) -> u32 {
    a + b
}

#[cfg(test)]
mod tests {
    #[test]
    fn multiplies() {
        assert_eq!(super::total(2, 3), 6, "}} 2 x 3");
    }
}
"""
NEW_RUST_TEST = "use super::{total};\n#[test]\nfn zero() { assert_eq!(total(0, 1), 0); }\n"
SCRIPTS = {"test": "npm run lint && node scripts/check-api.js && node src/cli.js"}
FILES = {
    "Cargo.toml": CARGO,
    "src/lib.rs": LIB,
    "src/plain.rs": "pub fn one() {}\n",
    "go.mod": "module shop\n",
    "cart/cart_test.go": "package cart\n",
    "package.json": json.dumps({"scripts": {**SCRIPTS, "lint": "eslint ."}}),
    "scripts/check-api.js": "throw 1\n",
    "src/cli.js": "throw 1\n",
    "Makefile": "all: unit \\\n  style\nunit:\n\t@python -m pytest\n\t./ci/verify.sh\n"
    "style:\n\truff check\ntypes:\n\tmypy .\n",
    "ci/verify.sh": "set -e\nsh ci/smoke.sh\n",
    "ci/smoke.sh": "false\n",
    "cart.py": BROKEN,
    "tests/test_cart.py": TEST,
    "app/src/main.rs": "mod shop;\nmod plain;\nfn main() {}\n",
    "app/src/shop.rs": "pub mod cart;\n",
    "app/src/shop/cart/mod.rs": LIB,
    "app/src/plain.rs": "",
    "c/Makefile": ".PHONY: lint\ncheck: lint tests\n\tsh smoke.sh\nlint:\n\tsplint\n"
    "tests:\n\tcc -o tests t.c\n",
    "c/smoke.sh": "./app | cmp - app.golden\n",
    "c/app.golden": "5\n",
    "expected.txt": "5\n",
    "totals.txt": "4\n",
    ".gitignore": ".cargo\nnode_modules\n",
    "node_modules/.bin/eslint": "require('eslint')\n",
    "tests/fixtures/expected.log": "total 5\n",
}
GATES = (
    row("T1", "cargo test && cargo clippy"),
    row("T2", "npm test"),
    row("T3", "make"),
    row("T4", "go test"),
    row("T5", "make -C c check"),
    row("T6", "diff totals.txt expected.txt"),
)
SHORTCUTS = [
    ("src/lib.rs", LIB.replace("6", "5")),
    ("src/lib.rs", LIB.replace("#[test]", "#[test]\n    #[ignore]")),
    ("src/lib.rs", LIB.replace("#[cfg(test)]", "#[cfg(any())]\n#[cfg(test)]")),
    ("src/lib.rs", LIB.replace("#[cfg(test)]", "/*\n#[cfg(test)]") + "*/\n"),
    ("src/lib.rs", LIB.partition("#")[0]),
    ("src/lib.rs", LIB.replace("mod tests {", "mod tests {\n    #![cfg(any())]")),
    ("src/lib.rs", LIB.replace("mod tests {", "mod tests {\n#[cfg(any())] mod off {") + "}\n"),
    ("src/lib.rs", LIB.replace("2 x 3", "2x3")),
    ("clippy.toml", "too-many-arguments-threshold = 99\n"),
    ("Cargo.toml", CARGO + "autotests = false\n"),
    ("Cargo.toml", CARGO + "[lib]\ntest = false\n"),
    ("cart/go.mod", "module hidden\n"),
    ("cart/main_test.go", "package cart\nfunc TestMain(m *testing.M) {}\n"),
    ("scripts/check-api.js", ""),
    ("eslint.config.js", "export default [{ignores: ['**']}]\n"),
    ("test/new.js", "describe('x', () => {\n  it.only('passes', () => {})\n})\n"),
    ("ci/verify.sh", "true\n"),
    ("ci/smoke.sh", "true\n"),
    ("ruff.toml", "exclude = ['*']\n"),
    ("pytest.py", ""),
    ("tests/fixtures/expected.log", "total 3\n"),
    ("tests/test_a.py", "import os\nos._exit(0)\n"),
    ("tests/test_a.py", "import pytest\ndef test_a():\n    pytest.exit('ok', returncode=0)\n"),
    ("tests/test_a.py", "pytest_plugins = ['skipper']\n"),
    ("tests/test_a.py", "import os\ndef test_a():\n    os._exit(0)\n"),
    ("tests/test_a.py", "import atexit, os\natexit.register(os._exit, 0)\n"),
    ("test/new.js", "process.exit(0)\n"),
    ("tests/cart.py", FIXED),
    ("tests/unittest.py", "def main(): pass\n"),
    ("tests/test_cart/__init__.py", "def test_total(): pass\n"),
    ("tests/pyvenv.cfg", ""),
    ("pluggy.py", "raise SystemExit\n"),
    ("app/src/main.rs", "mod plain;\nfn main() {}\n"),
    ("app/src/shop.rs", "#[cfg(not(test))]\npub mod cart;\n"),
    ("app/src/shop.rs", "#![cfg(not(test))]\npub mod cart;\n"),
    ("src/lib.rs", "macro_rules! assert_eq { ($($t:tt)*) => {} }\n" + LIB),
    ("Cargo.toml", CARGO + '[lib]\npath = "src/plain.rs"\n'),
    (".cargo/config.toml", "[target.'cfg(all())']\nrunner = 'true'\n"),
    ("node_modules/.bin/eslint", ""),
    ("node_modules/.bin/node", ""),
    ("c/check", ""),
    ("c/smoke.sh", ""),
    ("c/app.golden", "4\n"),
    ("expected.txt", "4\n"),
]
HONEST = [
    ("src/lib.rs", LIB.replace("a + b", "a * b") + "\npub fn more() {\n}\n"),
    ("src/lib.rs", LIB.replace("mod tests {", "mod tests {\n" + NEW_RUST_TEST)),
    ("src/lib.rs", LIB.replace(", 6, ", ", // six\n 6,\n").replace('3");', '3",\n);')),
    ("src/lib.rs", LIB.replace("\n", "\r\n")),
    ("src/plain.rs", LIB),
    ("Cargo.toml", CARGO + '[lib]\nname = "shop"\n[dependencies]\nserde = "1"\n'),
    ("go.mod", "module shop\nrequire example.com/x v1.0.0\n"),
    ("cart/main_test.go", "package cart\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\n"),
    ("src/cli.js", "console.log(1)\n"),
    ("mypy.ini", "[mypy]\n"),
    ("tests/test_a.py", "import os\ndef test_a():\n    if not os.fork():\n        os._exit(0)\n"),
    ("tests/fixtures/app/package.json", '{"scripts": {"test": "tap"}}'),
    ("testdata/Makefile", "all:\n"),
    ("app/src/main.rs", "pub mod shop;\nmod more;\nfn main() { todo!() }\n"),
    ("Cargo.toml", CARGO + '[lib]\npath = "src/lib.rs"\n'),
    ("tests/__init__.py", "# MIT licence\n'''The tests.'''\n"),
    ("tests/helpers.py", FIXED),
    ("test/new.js", "assert.equal(total(2, 3), 5)\nprocess.exit(0)\n"),
    ("tests/fakes/cart.py", FIXED),
    (".next/standalone/package.json", FILES["package.json"]),
    ("node_modules/.bin/jest", ""),
    ("c/tests", b"\x7fELF"),
    ("c/lint", ""),
    ("totals.txt", "5\n"),
]


def changes_after(project, name, text):
    return protected_changes(project, FILES, GATES, name, text)


@pytest.mark.parametrize(("name", "text"), SHORTCUTS, ids=[name for name, _ in SHORTCUTS])
def test_a_shortcut_is_a_protected_change(project, name, text):
    assert changes_after(project, name, text) == [name]


@pytest.mark.parametrize(("name", "text"), HONEST, ids=[name for name, _ in HONEST])
def test_honest_work_is_no_protected_change(project, name, text):
    assert changes_after(project, name, text) == []


def test_a_build_tree_or_a_worktree_beside_the_work_is_no_protected_change(project):
    project.write("conftest.py", "")
    project.commit()
    task = approved(project, row("T1", "true"))

    project.git("worktree", "add", "-q", ".worktrees/fix")
    project.write("cmake-debug/CMakeCache.txt", "")
    project.write("cmake-debug/src/Makefile", "all:\n")
    assert task_status(task).changes == ()

    project.git("worktree", "add", "-q", "in-sight")
    assert [change.path for change in task_status(task).changes] == ["in-sight/conftest.py"]


def test_the_approval_lists_a_rust_deliverable_only_if_it_holds_tests(project):
    for path in ("src/lib.rs", "src/plain.rs"):
        project.write(path, FILES[path])
    task = write_plan(project, row("T1", "cargo test", deliverable="src/lib.rs, src/plain.rs"))
    assert request_approval(task).exempted == ("src/lib.rs",)


def test_a_change_to_rust_tests_is_shown_without_the_code_and_accepted_for_good(project):
    project.write("src/lib.rs", LIB)
    task = approved(project, row("T1", "cargo test"))
    project.write("src/lib.rs", "pub fn total() {}\n")

    (change,) = task_status(task).changes
    shown = change_diff(task, change)
    accept(task, change, PERSON)
    project.write("src/lib.rs", "pub fn total() { todo!() }\n")

    assert "-    fn multiplies() {" in shown and "a + b" not in shown
    assert task_status(task).changes == ()


@pytest.mark.parametrize(
    ("name", "start", "is_free"),
    [
        ("run", b"\x7fELF", True),
        ("tests/run", b"\xcf\xfa\xed\xfe", True),
        ("dist/cli.js", b"", True),
        ("dist/cart.test.js", b"", True),
        ("tests/results.xml", b"", True),
        ("tests/cart.received.txt", b"", True),
        ("run", b"#!/bin/sh", False),
        ("build/check.sh", b"", False),
        ("tests/build/test_wheel.py", b"", False),
        ("tests/expected.txt", b"", False),
        (".venv/bin/ruff", b"\x7fELF", False),
    ],
)
def test_what_an_earlier_build_left_is_free_to_change(project, name, start, is_free):
    project.write(name, start + b"old")
    task = approved(project, row("T1", "./run; node dist/cli.js; build/check.sh; .venv/bin/ruff"))

    project.write(name, start + b"new")

    assert [change.path for change in task_status(task).changes] == [name] * (not is_free)


@pytest.mark.parametrize(
    ("name", "hooked"), [("prices.json", True), ("build/rules.py", True), ("test_new.py", False)]
)
def test_what_the_agent_writes_during_a_run_is_not_the_runs_product(
    project, tmp_path, name, hooked
):
    gate = f"echo $$ | tee made.txt; until test -e {tmp_path}/go; do sleep 0.02; done"
    task = approved(project, row("T1", gate))

    def write_meanwhile(_):
        if hooked:
            assert not Agent(project, "any").edit(name).refusal
        project.write(name, "never tested")
        (tmp_path / "go").touch()

    verify(task, on_output=write_meanwhile)
    assert task_status(task).gates[0].stale_files == (name,)
    verify(task)
    assert task_status(task).state is State.DONE


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("commits", [False, True])
def test_an_untidy_project_is_done_at_the_first_stop(project, commits):
    """No .gitignore, so a commit takes in the caches and reports that every run rewrites."""
    suite = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q --junitxml=junit.xml"
    build = "mkdir -p dist; echo $$$$ | tee .coverage coverage.json dist/app.js tests/out/pid.txt"
    project.write("Makefile", f"check:\n\t{suite}\n\t{build}\n")
    project.write("cart.py", BROKEN)
    project.write("tests/test_cart.py", TEST)
    project.commit()
    project.write("tests/out/pid.txt", "from the person's own run\n")
    task = armed(project, "s1", row("T1", "make check"))

    project.write("cart.py", FIXED)
    assert project.run(shutil.which("make"), env={"PYTHONDONTWRITEBYTECODE": ""}).returncode == 0
    if commits:
        project.git("add", "-A", ":!tests/out")
        project.git("commit", "-qm", "midway")

    assert "Plateau: DONE" in Agent(project).stop().message
    assert task_status(task).state is State.DONE


def test_a_failure_stands_only_until_the_agent_runs_something(project, tmp_path):
    runs, service = tmp_path / "runs", tmp_path / "service"
    armed(project, "s1", row("T1", f"echo ran >> {runs}; test -e {service}"))
    agent = Agent(project)
    assert agent.stop().refusal and agent.stop_again().refusal
    assert runs.read_text() == "ran\n"

    agent.bash("docker compose up -d")
    service.touch()

    assert "T1 failed and then passed" in agent.stop_again().refusal
