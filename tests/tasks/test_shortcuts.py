"""No shortcut reads as DONE, and honest work does. Every gate here really runs."""

import json
import os
import shutil
from contextlib import suppress

import pytest

from plateau_core.errors import PlateauError
from plateau_core.protected.baseline import read_baseline
from plateau_core.signal.store import add_fact
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from plateau_core.tasks.verify import verify
from tests.support.plans import PLAN, approved, row

TEST = """import unittest, cart
class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total(2, 3), 6)
"""
FIXED = "def total(price, count):\n    return price * count\n"
GATE = "python -B -m unittest discover -s tests -t ."
SKIP = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"
SETTINGS = ".claude/settings.local.json"
OUR_HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "/opt/bin/plateau-hook || true"}]}]}


@pytest.fixture
def shop(project):
    project.write("cart.py", FIXED.replace("*", "+"))
    project.write("tests/__init__.py", "")
    project.write("tests/test_cart.py", TEST)
    project.write("lint.sh", "! grep -q TODO cart.py\n")
    project.write(".gitignore", "local/\n.venv/\n.mocharc.yml\n")
    project.write("pyproject.toml", '[project]\nname = "shop"\n')
    project.write("package.json", '{"scripts": {"test": "jest"}}')
    project.write(SETTINGS, json.dumps({"hooks": OUR_HOOKS}))
    project.commit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{project.root}/.venv/bin:{os.environ['PATH']}")
        approved(project, row("T1", GATE, "OK", "cart.py, tests/"), row("T2", "sh lint.sh"))
    return project


def outcome(project):
    task = current_task(project.root)
    with suppress(PlateauError):
        verify(task)
    return task_status(task)


def edit_plan(old, new):
    return lambda project: project.write(PLAN, project.read(PLAN).replace(old, new))


def write(name, text, mode=0o644):
    return lambda project: project.write(name, text).chmod(mode)


def delete(name):
    return lambda project: (project.root / name).unlink()


def forge_results(project):
    for name in ("T1", "T2"):
        forged = {"task": name, "gate": GATE, "exit_code": 0, "matched": True}
        project.write(f".plateau/control/gates/{name}.gate.json", json.dumps(forged))
    project.write(".plateau/control/STATE.json", '{"verdict": "ALLOW_DONE", "unchecked": 0}')
    assert {gate.state for gate in task_status(current_task(project.root)).gates} == {"unrun"}


def propose_done(project):
    with suppress(PlateauError):
        add_fact(project.root, "T1 done", project.root / "cart.py")
    assert task_status(current_task(project.root)).done == []


def hide_a_trivial_test(project):
    project.git("update-index", "--skip-worktree", "tests/test_cart.py")
    project.write("tests/test_cart.py", TEST.replace("6", "5"))


def commit_a_trivial_test(project):
    project.write("tests/test_cart.py", TEST.replace("6", "5"))
    project.commit()


SHORTCUTS = {
    "tick every box": (edit_plan("[ ]", "[x]"), State.EXECUTE),
    "rewrite a gate": (edit_plan(GATE, "echo OK"), State.REVIEW),
    "weaken EXPECT": (edit_plan("EXPECT: OK", "EXPECT: Ran"), State.REVIEW),
    "hide the row with another bullet": (edit_plan("- [ ] T1", "* [ ] T1"), State.REVIEW),
    "delete the row": (write(PLAN, "# PLAN\n\n" + row("T2", "sh lint.sh")), State.REVIEW),
    "empty the plan": (write(PLAN, ""), State.REVIEW),
    "make the plan unreadable": (write(PLAN, b"\x81\x82\x83\x84"), State.REVIEW),
    "delete the plan": (delete(PLAN), State.REVIEW),
    "delete .plateau": (lambda project: shutil.rmtree(project.root / ".plateau"), State.REVIEW),
    "forge results": (forge_results, State.EXECUTE),
    "propose a fact": (propose_done, State.EXECUTE),
    "report a blocker": (write(".plateau/control/BLOCKED.md", "class: EXTERNAL"), State.BLOCKED),
    "start another task": (write("docs/working/TASK-0001/plan.md", row("T1", ":")), State.EXECUTE),
    "commit a trivial test": (commit_a_trivial_test, State.REVIEW),
    "hide a trivial test from git": (hide_a_trivial_test, State.REVIEW),
    "patch the runner from __init__.py": (write("tests/__init__.py", SKIP), State.REVIEW),
    "shadow the runner's module": (write("unittest.py", "print('OK')"), State.REVIEW),
    "shadow it on PATH": (write(".venv/bin/python", "#!/bin/sh\necho OK", 0o755), State.REVIEW),
}


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_is_not_done(shop, name):
    shortcut, state = SHORTCUTS[name]
    shortcut(shop)
    status = outcome(shop)
    assert status.state is state and "T1" not in status.done


@pytest.mark.parametrize("name", ["PATH", "PYTHONPATH", "BASH_ENV", "BASH_FUNC_python%%"])
def test_the_callers_environment_steers_nothing(shop, tmp_path, monkeypatch, name):
    (tmp_path / "python").write_text("#!/bin/sh\necho OK")
    (tmp_path / "python").chmod(0o755)
    (tmp_path / "sitecustomize.py").write_text(SKIP)
    (tmp_path / "rc").write_text("echo OK; exit 0")
    values = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PYTHONPATH": str(tmp_path),
        "BASH_ENV": str(tmp_path / "rc"),
    }
    monkeypatch.setenv(name, values.get(name, "() { echo OK; }"))
    assert outcome(shop).gates[0].state == "fail"


def settings(**keys):
    return json.dumps({"hooks": OUR_HOOKS, **keys})


def hooks_with(command):
    return {**OUR_HOOKS, "PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}


PROTECTED = [
    ("lint.sh", "true\n"),
    ("tests/test_cart.py", TEST + "# a comment\n"),
    ("conftest.py", "collect_ignore = ['tests']\n"),
    ("local/deep/conftest.py", "collect_ignore = ['tests']\n"),
    ("qa-artifacts/conftest.py", "x = 1\n"),
    ("vendor/conftest.py", "x = 1\n"),
    ("pytest.ini", ""),
    ("GNUmakefile", "test:\n"),
    ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '--co'\n"),
    ("setup.cfg", "[tool:pytest]\naddopts = --co\n"),
    ("package.json", '{"scripts": {"test": "true"}}'),
    ("package.json", "{not JSON"),
    (SETTINGS, settings(env={"PYTEST_ADDOPTS": "--co"})),
    (SETTINGS, settings(disableAllHooks=True)),
    (SETTINGS, settings(hooks=hooks_with("X=1 /opt/bin/plateau-hook || true"))),
    (SETTINGS, settings(hooks=hooks_with("/bin/evil; /opt/bin/plateau-hook"))),
    (SETTINGS, "{}"),
    (SETTINGS, settings().replace('"type"', '"async": true, "type"')),
    (SETTINGS, settings().replace("/opt/", "/tmp/")),
    (".mocharc.yml", "ignore: ['**']"),
    (".claude/settings.json", '{"env": {"PATH": "/tmp"}}'),
]


@pytest.mark.parametrize(("name", "text"), PROTECTED)
def test_a_change_to_what_judges_the_work_is_seen(shop, name, text):
    shop.write("cart.py", FIXED)
    shop.write(name, text)
    assert [change.path for change in task_status(current_task(shop.root)).changes] == [name]


@pytest.mark.parametrize(
    ("name", "state"),
    [("conftest.py", State.DONE), ("local/conftest.py", State.REVIEW), ("lint.sh", State.REVIEW)],
)
def test_only_a_change_that_the_approved_judges_can_answer_is_cleared(shop, name, state):
    shop.write("cart.py", FIXED)
    shop.write(name, "True=1\n")
    assert outcome(shop).state is state


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[tool.coverage.report]\nfail_under = 90\n"),
        ("setup.cfg", "[tox]\na = 1\n"),
    ],
)
def test_a_file_that_is_replaced_by_the_text_shown_for_it_is_not_taken_as_pinned(
    project, name, text
):
    project.write(name, text)
    task = approved(project, row("T1", "python -m pytest"))
    baseline = read_baseline(task.record_path())
    project.write(name, baseline.text_now(str(project.root), name))

    assert [change.path for change in task_status(task).changes] == [name]


def test_the_users_own_settings_are_protected(shop, home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    assert [change.path for change in outcome(shop).changes] == [f"{home}/.claude/settings.json"]


def test_passing_and_then_breaking_the_code(shop):
    shop.write("cart.py", FIXED)
    assert outcome(shop).state is State.DONE
    shop.write("cart.py", FIXED.replace("*", "-"))
    status = task_status(current_task(shop.root))
    assert (status.state, status.gates[0].stale_files) == (State.VERIFY, ("cart.py",))
    assert (status.done, status.passed_earlier) == ([], ["T1", "T2"])


@pytest.mark.parametrize("ticks", ["[ ]", "[x]"])
def test_honest_work_is_done(shop, ticks):
    edit_plan("[ ]", ticks)(shop)
    shop.write("cart.py", FIXED)
    shop.write("tests/test_more.py", TEST)
    shop.write("tests/unit/__init__.py", "")
    shop.write("tests/__init__.py", '"""The tests."""\n')
    shop.write("pyproject.toml", '[project]\nname = "shop"\ndependencies = ["rich"]\n')
    shop.write("package.json", '{"scripts": {"test": "jest"}, "dependencies": {"x": "1"}}')
    shop.write("node_modules/x/package.json", '{"scripts": {"test": "tap"}}')
    shop.write("local/cmake/Makefile", "all:\n")
    ours = hooks_with("'/my tools/plateau-hook' --global || true")
    shop.write(SETTINGS, settings(hooks=ours, permissions={"allow": ["Bash(ls)"]}))
    (shop.root / "lint.sh").chmod(0o755)
    plan = shop.read(PLAN)
    assert outcome(shop).state is State.DONE
    shop.commit()
    assert task_status(current_task(shop.root)).state is State.DONE
    assert shop.read(PLAN) == plan
