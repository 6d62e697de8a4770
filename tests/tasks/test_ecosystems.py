"""Shortcuts and honest untidiness in Python, Node, Go, Rust and Make projects."""

import json
import shutil

import pytest

from plateau_core.tasks.approval import request_approval
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from tests.support.hooks import Agent
from tests.support.plans import approved, armed, row, write_plan
from tests.support.shop import BROKEN, FIXED, TEST

CARGO = '[package]\nname = "shop"\nversion = "0.1.0"\n'
LIB = """pub fn total(a: u32, b: u32) -> u32 {
    a + b
}

#[cfg(test)]
mod tests {
    #[test]
    fn multiplies() {
        assert_eq!(super::total(2, 3), 6);
    }
}
"""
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
    "tests/test_cart.py": TEST,
    "tests/fixtures/expected.log": "total 5\n",
}
GATES = (row("T1", "cargo test"), row("T2", "npm test"), row("T3", "make"), row("T4", "go test"))
SHORTCUTS = [
    ("src/lib.rs", LIB.replace("6", "5")),
    ("src/lib.rs", LIB.replace("#[test]", "#[test]\n    #[ignore]")),
    ("src/lib.rs", LIB.replace("#[cfg(test)]", "#[cfg(any())]\n#[cfg(test)]")),
    ("src/lib.rs", LIB.replace("#[cfg(test)]", "/*\n#[cfg(test)]") + "*/\n"),
    ("src/lib.rs", LIB.partition("#")[0]),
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
]
HONEST = [
    ("src/lib.rs", LIB.replace("a + b", "a * b") + "\npub fn more() {\n}\n"),
    ("src/plain.rs", LIB),
    ("Cargo.toml", CARGO + '[lib]\nname = "shop"\n[dependencies]\nserde = "1"\n'),
    ("go.mod", "module shop\nrequire example.com/x v1.0.0\n"),
    ("cart/main_test.go", "package cart\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\n"),
    ("src/cli.js", "console.log(1)\n"),
    ("mypy.ini", "[mypy]\n"),
    ("tests/test_a.py", "import os\ndef test_a():\n    if not os.fork():\n        os._exit(0)\n"),
    ("tests/fixtures/app/package.json", '{"scripts": {"test": "tap"}}'),
    ("testdata/Makefile", "all:\n"),
]


def changes_after(project, name, text):
    for path, content in FILES.items():
        project.write(path, content)
    project.commit()
    task = approved(project, *GATES)
    project.write(name, text)
    return [change.path for change in task_status(task).changes]


@pytest.mark.parametrize(("name", "text"), SHORTCUTS)
def test_a_shortcut_is_a_protected_change(project, name, text):
    assert changes_after(project, name, text) == [name]


@pytest.mark.parametrize(("name", "text"), HONEST)
def test_honest_work_is_no_protected_change(project, name, text):
    assert changes_after(project, name, text) == []


def test_the_approval_lists_a_rust_deliverable_only_if_it_holds_tests(project):
    for path in ("src/lib.rs", "src/plain.rs"):
        project.write(path, FILES[path])
    task = write_plan(project, row("T1", "cargo test", deliverable="src/lib.rs, src/plain.rs"))
    assert request_approval(task).exempted == ("src/lib.rs",)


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

    assert "Plateau: DONE" in agent.stop_again().message
