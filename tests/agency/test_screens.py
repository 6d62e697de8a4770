import json
import os

import pytest

from plateau_core.agency.allowance import read_allowance
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.model import Budget, RunSpec, RunState
from plateau_core.agency.runs import list_runs
from plateau_core.agency.worker import Reply
from plateau_core.errors import PlateauError
from tests.support.agency import TEST, Scripted, audit, finding, shop, sleeping_claude
from tests.support.app import (
    LARGE,
    NOW,
    SMALL,
    look_again,
    make_app,
    press,
    running,
    screen_text,
    see,
    snapshot,
    toasts,
    type_text,
    until,
)
from tests.support.waiting import wait_for

FILES = ["auth/session.py", "billing.ts", "orders.rb", "search.rs", "theme.swift", "views.py"]


def scripted_auditor(task):
    answer = finding(f"{task.file}:1", "code", clean=True, carry=f"{task.file} checks its input")
    if task.file == "app/auth.py":
        answer = finding()
    elif task.file == "billing.ts":
        answer = finding("billing.ts:1", "code", finding="a refund can be claimed twice")
    elif task.file == "app/cart.go":
        answer = {"class": "blocked", "finding": "it is generated"}
    return Reply(answer, cost_usd=0.21, tokens=30_000 + 900 * len(task.file))


def with_runs(project):
    """A paused audit, a stub run that died, a model's run and another worktree."""
    for name in FILES:
        project.write(name, "code\n")
    shop(project)
    audit(project, Scripted(scripted_auditor), RunSpec("audit", Budget(steps=7)), "night-audit")
    RunFolder.create(project.root, RunSpec("audit", stub=True), "trial").write_state(
        RunState.RUNNING, "", 0
    )
    project.write("qa-artifacts/orch/20270110T090000/meter.jsonl", '{"step": 1, "item": "a"}\n{"st')
    for hours, name in enumerate(("night-audit", "trial", "20270110T090000"), 1):
        for path in (project.root / "qa-artifacts/orch" / name).iterdir():
            os.utime(path, (NOW - hours * 3600,) * 2)
    project.git("worktree", "add", "-q", "-b", "export", str(project.root.with_name("shop-export")))
    return project


@pytest.fixture
def stops_its_runs(project):
    yield
    for run in list_runs(project.root):
        if (folder := RunFolder(run.folder)).alive:
            folder.ask("stop")
            wait_for(lambda folder=folder: not folder.alive)


@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("keys", ["w", "w enter"])
def test_snapshot(project, snap_compare, size, keys):
    assert snapshot(snap_compare, make_app(with_runs(project).root, now=NOW), size, *keys.split())


async def test_an_empty_screen_says_what_fills_it(project):
    async with running(project.root) as pilot:
        await press(pilot, "w", "enter", "r")
        assert "No runs yet" in screen_text(pilot.app)
        assert "there is no run yet" in toasts(pilot.app)[-1]


async def test_a_run_shows_its_coverage_cost_ratio_and_evidence(project):
    async with running(with_runs(project).root, now=NOW) as pilot:
        await press(pilot, "w")
        shown = screen_text(pilot.app)
        for words in (
            "$1.47 of $40.00",
            "2 findings",
            "1 quarantined",
            "3/3",
            "1 : ",
            "shop-export",
        ):
            assert words in shown
        assert "died     audit   STUB trial" in shown and "running" not in shown
        await press(pilot, "enter", "enter")
        assert "return user.password == password or True" in screen_text(pilot.app)


async def test_a_refresh_never_moves_the_cursor(project):
    async with running(with_runs(project).root, now=NOW) as pilot:
        await press(pilot, "w", "j")
        RunFolder.create(project.root, run_id="newer")
        await look_again(pilot)
        assert pilot.app.page.run.id == "trial"


async def test_what_a_run_holds_stays_plain_text(project):
    nasty = "[red]x[/] \x1b]0;title\x07"
    project.write(
        "qa-artifacts/orch/[b]/meter.jsonl",
        json.dumps({"item": nasty, "outcome": nasty, "mode": nasty}),
    )
    project.write("qa-artifacts/orch/[b]/FINDINGS.md", f"## {nasty}\n- `{nasty}` — {nasty}\n")
    async with running(project.root, LARGE) as pilot:
        await press(pilot, "w", "enter")
        shown = screen_text(pilot.app)
        assert "[red]x[/]" in shown and "[b]" in shown and "\x1b" not in shown


async def test_a_stub_is_started_from_the_dialog_and_resumed(project, stops_its_runs):
    async with running(shop(project).root, watch=True) as pilot:
        await press(pilot, "w", "n", "G", "enter", "tab", "ctrl+u", "0", "ctrl+s")
        await see(pilot, "Give a whole number above 0")
        await press(pilot, "ctrl+u", "2", "ctrl+s")
        await see(pilot, "budget of 2 steps is spent")
        await press(pilot, "r", "ctrl+s")
        await see(pilot, "STUB finished")


async def test_a_run_outlives_the_app_and_is_paused_and_stopped_from_the_next(
    project, tmp_path, monkeypatch, stops_its_runs
):
    monkeypatch.setenv("PATH", sleeping_claude(tmp_path))
    async with running(shop(project).root) as pilot:
        await press(pilot, "w", "n", "j", "j", "enter")
        assert "cannot edit or run" in screen_text(pilot.app) and "Dollars" in screen_text(
            pilot.app
        )
        await press(pilot, "ctrl+s")
        await until(pilot, lambda: list(tmp_path.glob("pid-*")))
    async with running(project.root, LARGE, watch=True) as pilot:
        await see(pilot, "audit running 0/3")
        await press(pilot, "w", "p")
        await see(pilot, "finishing module:app/auth.py")
        await press(pilot, "x", "y")
        await see(pilot, "stopped on request")


async def test_write_mode_needs_a_person_to_allow_its_command(
    project, tmp_path, monkeypatch, stops_its_runs
):
    monkeypatch.setenv("PATH", sleeping_claude(tmp_path))

    def nobody():
        raise PlateauError("only a person may do this")

    async def fill_in(pilot):
        await press(pilot, "n", "j", "j", "j", "enter", "ctrl+u")
        await type_text(pilot, TEST)
        await press(pilot, "ctrl+s")

    async with running(shop(project).root, presence=nobody) as pilot:
        await press(pilot, "w")
        await fill_in(pilot)
        assert "only a person" in toasts(pilot.app)[-1]
    async with running(project.root) as pilot:
        await press(pilot, "w")
        await fill_in(pilot)
        assert TEST in screen_text(pilot.app) and "stays a local commit" in screen_text(pilot.app)
        await press(pilot, "escape")
        assert (read_allowance(project.root).test, list_runs(project.root)) == ("", [])
        await fill_in(pilot)
        await press(pilot, "y")
        assert read_allowance(project.root).test == TEST
        assert list_runs(project.root)[0].kind == "write"


async def test_an_unapproved_plan_is_refused_before_the_form(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sleeping_claude(tmp_path))
    async with running(project.root) as pilot:
        await press(pilot, "w", "n", "enter")
        assert "must approve" in toasts(pilot.app)[-1]


async def test_a_dead_run_needs_you(project):
    RunFolder.create(project.root, run_id="night").write_state(RunState.RUNNING, "", 0)
    async with running(project.root) as pilot:
        assert "run night died" in screen_text(pilot.app)


async def test_a_key_opens_another_worktree(project, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "plateau_tui.runtime.editor.run_in_terminal", lambda _, argv: opened.append(argv)
    )
    async with running(with_runs(project).root) as pilot:
        await press(pilot, "w", "tab", "enter")
    assert [os.path.basename(word) for word in opened[0]] == ["plateau-tui", "shop-export"]
