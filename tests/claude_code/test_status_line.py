import json
import os
import re
import subprocess
import time

import pytest

from plateau_bridge.hooks.status_line import status_line
from plateau_core.tasks import quick_status_kept
from plateau_core.tasks.actions import arm, close
from plateau_core.tasks.blocker import report_blocker
from plateau_core.tasks.quick_status import _kept, _still_true, quick_status
from plateau_core.tasks.verify import verify
from plateau_core.text import without_colour
from tests.gates.test_content import settled
from tests.support.app import look_again, running, screen_text
from tests.support.plans import PERSON, PLAN, approve_task, approved, row, write_plan
from tests.support.transcripts import Transcript
from tests.support.waiting import wait_for

LOCAL = ".claude/settings.local.json"
THEIRS = {"type": "command", "command": "printf 'it'\"'\"'s %s\\n' $(grep -o s1)", "padding": 2}
CONTEXT = {
    "context_window_size": 200_000,
    "used_percentage": 21,
    "current_usage": {"input_tokens": 2_000, "cache_read_input_tokens": 40_000},
}


def payload(project, **fields):
    return json.dumps({"session_id": "s1", "cwd": str(project.root), **fields})


def shown(project, stdin=None, **fields):
    done = project.run("plateau-hook", "--statusline", stdin=stdin or payload(project, **fields))
    assert (done.returncode, done.stderr) == (0, "")
    return without_colour(done.stdout).rstrip("\n")


def installed_line(project, file=None):
    entry = json.loads((file or project.root / LOCAL).read_text())["statusLine"]
    output = subprocess.check_output(entry["command"], shell=True, input=payload(project).encode())
    return output.decode().splitlines()


def settle(project):
    """Until a measurement is kept, so that the next line has one to be fooled by."""
    root = str(project.root)
    wait_for(lambda: quick_status(root) and _still_true(root, _kept(root)))


@pytest.fixture
def done(project):
    project.write("src/app.py", "A = 1\n")
    project.write("tests/test_app.py", "assert True\n")
    project.write(".gitignore", "conftest.py\n*.tmp\n")
    project.write("conftest.py", "")
    project.commit()
    task = approved(project, row("T1", "test -f README.md -a -f shipped"))
    project.write("shipped", "")
    project.commit()
    verify(task)
    settle(project)
    assert shown(project) == "plateau DONE · 1/1 gates"
    return task


def test_it_follows_a_task_from_start_to_end(project):
    def after(step):
        settle(project)
        step()
        return shown(project).removeprefix("plateau ")

    task = write_plan(project)
    task.plan_path.unlink()
    rows = row("T1", "test -f README.md"), row("T2", "test -f new")
    assert shown(project, context_window=CONTEXT) == "plateau no plan · context 42k (21%)"
    assert after(lambda: write_plan(project, *rows)) == "PLAN · 0/2 gates"
    assert after(lambda: approve_task(task)) == "EXECUTE · 0/2 gates"
    assert after(lambda: arm(task, "s1", PERSON)) == "EXECUTE · 0/2 gates · armed"
    assert after(lambda: verify(task)) == "EXECUTE · 1/2 gates, 1 failing · armed"
    assert after(lambda: report_blocker(task, "EXTERNAL", "down")).startswith("BLOCKED")
    assert after(lambda: project.write("new", "")) == "BLOCKED · 0/2 gates, 2 stale · armed"
    assert after(lambda: verify(task)) == "DONE · 2/2 gates · armed"
    assert after(project.commit) == "DONE · 2/2 gates · armed"
    assert after(lambda: close(task, PERSON)) == "no plan"


def edit_and_put_the_time_back(project):
    path = project.root / "src/app.py"
    before = path.stat()
    path.write_text("A = 2\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "an edit of the same size and time": edit_and_put_the_time_back,
    "a new file": lambda p: p.write("src/deep/new.py", ""),
    "a deleted file": lambda p: (p.root / "src/app.py").unlink(),
    "the executable bit": lambda p: (p.root / "src/app.py").chmod(0o755),
    "an ignored runner's configuration": lambda p: p.write("conftest.py", "skip = True\n"),
    "the plan": lambda p: p.write(PLAN, p.read(PLAN).replace("README.md", ".gitignore")),
    "the host's settings": lambda p: p.write(LOCAL, '{"disableAllHooks": true}'),
    "a blocker": lambda p: p.write(".plateau/control/BLOCKED.md", "class: EXTERNAL\ndown\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_done_does_not_outlive_a_change(project, done, change):
    CHANGES[change](project)
    state = project.plateau_json("status")["task"]["state"]
    assert state != "DONE"
    assert shown(project).startswith(f"plateau {state} ")


def test_nor_a_file_that_the_users_own_rules_stop_hiding(project, home):
    rules = home / "ignored"
    rules.write_text("secret.py\n")
    project.git("config", "core.excludesFile", str(rules))
    project.write("secret.py", "")
    verify(approved(project, row("T1", "test -f README.md")))
    settle(project)
    rules.write_text("")
    assert shown(project) == "plateau VERIFY · 0/1 gates, 1 stale"


@pytest.mark.parametrize(
    ("name", "old", "new"), [("link", "gone", "lost"), ("src/link", "app.py", "../src/app.py")]
)
def test_nor_a_link_that_is_pointed_at_what_looks_the_same(project, done, name, old, new):
    (link := project.root / name).symlink_to(old)
    settled(project)
    verify(done)
    settle(project)
    link.unlink()
    link.symlink_to(new)
    assert shown(project) == "plateau VERIFY · 0/1 gates, 1 stale"


def drawn_quickly(project):
    """The line, which must have come without the imports that a measurement takes."""
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = project.run("plateau-hook", "--statusline", stdin=payload(project), env=env)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "plateau_core.tasks.quick_status" in imported
    assert not imported & {"dataclasses", "sqlite3", "typer"}
    return without_colour(done.stdout).strip().removeprefix("plateau ")


@pytest.mark.parametrize("change", list(CHANGES)[:4])
def test_an_edit_needs_no_measurement(project, done, change):
    CHANGES[change](project)
    assert drawn_quickly(project) == "VERIFY · 0/1 gates, 1 stale"


def test_nor_does_a_tick_or_an_action_of_ours(project, done):
    project.write(PLAN, project.read(PLAN).replace("[ ]", "[x]"))
    assert drawn_quickly(project) == "DONE · 1/1 gates"
    arm(done, "s1", PERSON)
    assert drawn_quickly(project) == "DONE · 1/1 gates · armed"
    project.write("src/app.py", "A = 2\n")
    report_blocker(done, "EXTERNAL", "down")
    assert drawn_quickly(project) == "BLOCKED · 0/1 gates, 1 stale · armed"
    verify(done)
    assert drawn_quickly(project) == "DONE · 1/1 gates · armed"
    project.write("src/app.py", "A = 3\n")
    assert drawn_quickly(project) == "BLOCKED · 0/1 gates, 1 stale · armed"


def test_nor_does_staging_or_a_file_that_came_and_went(project, done):
    project.write("src/app.py", "A = 2\n")
    verify(done)
    settle(project)
    project.write("src/.app.py.swap", "").unlink()
    project.git("add", "-u")
    assert drawn_quickly(project) == "DONE · 1/1 gates"

    project.write("src/notes.tmp", "")
    settle(project)
    project.git("add", "-f", "src/notes.tmp")
    assert shown(project) == "plateau VERIFY · 0/1 gates, 1 stale"


def test_nor_does_a_run_under_way(project, done):
    seen = []
    verify(done, on_start=lambda _: seen.append(drawn_quickly(project)))
    assert seen == ["gates running"]


def edit_and_undo(project):
    project.write("src/app.py", "A = 2\n")
    assert "VERIFY" in shown(project)
    project.write("src/app.py", "A = 1\n")


HARMLESS = {
    "an edit that is undone": edit_and_undo,
    "an ignored file": lambda p: p.write("src/notes.tmp", ""),
    "a cache": lambda p: p.write("src/__pycache__/app.pyc", ""),
    "a run's record": lambda p: p.write("qa-artifacts/orch/night/FINDINGS.md", ""),
    "an empty folder": lambda p: (p.root / "src/new").mkdir(),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_done_outlives_what_is_not_content(project, done, change):
    HARMLESS[change](project)
    assert shown(project) == "plateau DONE · 1/1 gates"


@pytest.fixture
def rationed(project, done, monkeypatch):
    """Draws in this process, where the project counts as very large."""

    def draw():
        return status_line(payload(project).encode(), []).strip().removeprefix("plateau ")

    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(quick_status_kept, "seconds_between_looks", lambda files: 3600)
    wait_for(lambda: "ago" in draw())
    return draw


def test_between_looks_at_a_very_large_project_a_pass_is_shown_as_past(project, rationed):
    project.write("src/app.py", "A = 2\n")

    assert re.fullmatch(r"was DONE · 1/1 gates passed \d+s ago", rationed())
    assert quick_status(str(project.root)).gates == {"stale": 1}  # as the board asks
    assert "1 stale" in rationed()


@pytest.mark.parametrize("sign", ["UserPromptSubmit", "PostToolUse", "git", "time"])
def test_it_looks_again_at_any_sign_of_a_change(project, rationed, monkeypatch, sign):
    project.write("src/app.py", "A = 2\n")
    if sign == "git":
        project.git("add", "-u")
    elif sign == "time":
        monkeypatch.setattr(quick_status_kept, "seconds_between_looks", lambda files: 1e-9)
    else:
        project.run("plateau-hook", stdin=payload(project, hook_event_name=sign))

    assert without_colour(rationed()) == "VERIFY · 0/1 gates, 1 stale"


def test_a_look_that_finds_no_change_shows_a_present_pass(project, rationed):
    project.run("plateau-hook", stdin=payload(project, hook_event_name="UserPromptSubmit"))
    assert rationed() == "\x1b[32mDONE\x1b[0m · 1/1 gates"


def test_a_gates_own_product_may_come_and_go(project):
    verify(approved(project, row("T1", "date > run.log")))
    for change in (lambda: project.write("run.log", "more"), (project.root / "run.log").unlink) * 2:
        settle(project)
        change()
        assert shown(project) == "plateau UNPROVEN · 1/1 gates"


@pytest.mark.parametrize("stdin", ["[]", '{"context_window": 3, "rate_limits": [], "cwd": 1}', " "])
def test_odd_input_still_gets_a_line(project, stdin):
    assert shown(project, stdin) == "plateau no plan"


def test_broken_input_is_named(project):
    assert shown(project, "{oops").startswith("plateau: ")


def test_the_users_own_is_kept_and_given_back(project):
    before = project.write(LOCAL, json.dumps({"statusLine": THEIRS}, indent=4)).read_bytes()
    for flags in (["--statusline"], ["--statusline"], []):
        project.plateau("init", *flags)
        assert installed_line(project) == ["it's s1", "plateau no plan"]
    assert json.loads(project.read(LOCAL))["statusLine"]["padding"] == 2

    project.plateau("init", "--no-statusline")
    assert json.loads(project.read(LOCAL))["statusLine"] == THEIRS
    project.plateau("init", "--statusline")
    project.plateau("init", "--uninstall")
    assert (project.root / LOCAL).read_bytes() == before


def test_one_in_the_projects_shared_settings_is_shown_and_not_copied_back(project):
    project.write(".claude/settings.json", json.dumps({"statusLine": THEIRS}))
    assert shown(project) == "plateau no plan"  # a clone's command runs only after `init`
    project.plateau("init", "--statusline")
    assert installed_line(project) == ["it's s1", "plateau no plan"]
    project.plateau("init", "--uninstall")
    assert not (project.root / LOCAL).exists()


def test_one_in_the_users_settings_is_followed_and_shown_once(project, home):
    project.plateau("init", "--statusline")
    user = project.write(home / ".claude/settings.json", json.dumps({"statusLine": THEIRS}))
    assert installed_line(project) == ["it's s1", "plateau no plan"]
    project.plateau("init", "--statusline", "--global")
    assert installed_line(project) == installed_line(project, user)
    assert installed_line(project) == ["it's s1", "plateau no plan"]


@pytest.mark.parametrize(
    ("context", "words"),
    [
        ({"used_percentage": 4, "total_input_tokens": 17_010}, " · context 17k (4%)"),
        ({"used_percentage": 4}, " · context 4%"),
        ({"used_percentage": None, "current_usage": None, "total_input_tokens": 0}, ""),
    ],
)
def test_it_shows_as_much_of_the_context_as_it_is_told(project, context, words):
    assert shown(project, context_window=context) == f"plateau no plan{words}"


def test_a_gateways_spend_limit_shows_too(project):
    limits = {"spend_limit": {"used_percentage": 104.2, "resets_at": 4e9, "period": "daily"}}
    assert shown(project, rate_limits=limits) == "plateau no plan · spend limit 104%"


async def test_the_window_and_the_limits_reach_the_context_pane(project):
    def report(percent):
        limits = {
            "five_hour": {"used_percentage": percent, "resets_at": int(now) + 7300},
            "seven_day": {"used_percentage": 12.5, "resets_at": int(now) - 1},
        }
        fields = {"context_window": CONTEXT, "model": {"id": "claude-test"}}
        return shown(project, rate_limits=limits, **fields)

    now = time.time()
    Transcript(project.root, "s1").say("Hello.", tokens=42_000)
    async with running(project.root, now=now) as pilot:
        assert "no known limit" in screen_text(pilot.app)
        assert report(81.4).endswith("context 42k (21%) · 5h limit 81%")
        assert report(40).endswith("context 42k (21%)")  # an idle session's old figure
        await look_again(pilot)
        screen = screen_text(pilot.app)
    assert "167k (compaction)" in screen
    assert "5h limit 81%, resets in 2h" in screen
    assert "7d" not in screen
