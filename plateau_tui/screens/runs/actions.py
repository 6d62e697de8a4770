"""Starting, pausing, stopping and resuming runs from the app."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from plateau_bridge.agency.driver import (
    check_worker,
    drive_detached,
    new_run,
    powers,
    reopen_run,
    terms,
    worker_hosts,
)
from plateau_bridge.agency.review import review_spec
from plateau_bridge.review.spans import Span
from plateau_core.agency import jobs
from plateau_core.agency.allowance import allow, read_allowance
from plateau_core.agency.config import AuditConfig, AuditOptions
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.mission import check_no_plan
from plateau_core.agency.model import MAX_JOBS, Budget, RunSpec
from plateau_core.agency.runs import Run, read_run
from plateau_core.drafting.suite import detect_test_command
from plateau_core.errors import PlateauError
from plateau_core.tasks.task import Task, current_task
from plateau_tui import look
from plateau_tui.runtime.cockpit import Action, Cockpit
from plateau_tui.screens.runs.screen import RunList, RunsPage
from plateau_tui.screens.runs.view import run_name
from plateau_tui.widgets.dialogs.form import Field, Form
from plateau_tui.widgets.dialogs.picker import Picker
from plateau_tui.widgets.dialogs.viewer import Confirm
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.page import if_possible
from plateau_tui.widgets.text import fit, joined, line, lines, text

_KINDS = {
    "plan": ("Run the plan", "a fresh worker for each open row"),
    "mission": ("Draft a plan", "from a mission; read-only"),
    "audit": ("Audit", "each source file; read-only"),
    "write": ("Audit and fix", "in worktrees, a branch for each fix"),
    "ab": ("Compare", "the plan twice: history against signal"),
    "review": ("Review", "a model's opinion of the changes; read-only"),
    "stub": ("Try a stub", "an audit with no model, for free"),
}
_LOCAL, _PUSHED = "stays a local commit", "becomes a PR"


def show_runs(app: Cockpit) -> None:
    app.open(RunList())


async def start_run(app: Cockpit) -> None:
    rows = [
        ListRow(kind, text(fit(line(name), 15), line(about, look.MUTED)))
        for kind, (name, about) in _KINDS.items()
    ]
    kind = await app.ask(Picker("New run", rows))
    if kind is None:
        return
    task = await app.blocking(current_task, app.root, app.scope.task_id)
    session = app.scope.session or ""
    fields = await app.blocking(_own_fields, task, kind, session)
    host: str | None = ""
    intro = "No model is called."
    if kind != "stub":
        if (host := await _choose_host(app, kind)) is None:
            return
        intro = await app.blocking(powers, RunSpec(kind, host=host))
    fields += _budget_fields(Budget())
    values = await app.ask(Form(_KINDS[kind][0], fields, intro=lines([intro]), verb="start"))
    if values is None:
        return
    spec = replace(await app.blocking(_spec, task, kind, session, values), host=host or "")
    if await _consent(app, spec):
        await _launch(app, await app.blocking(new_run, app.root, spec))


async def _choose_host(app: Cockpit, kind: str) -> str | None:
    """It asks only where several agents are installed."""
    hosts = await app.blocking(worker_hosts, kind)
    if len(hosts) == 1:
        return hosts[0].name
    rows = [ListRow(host.name, line(host.title)) for host in hosts]
    name: str | None = await app.ask(Picker("Whose workers?", rows))
    return name


async def resume_run(app: Cockpit) -> None:
    run = _selected(app)
    if run.spec is None or not run.resumable:
        raise PlateauError(f"the {run_name(run)} is {run.state.value}, so it cannot be resumed")
    spent = [] if run.cost_usd is None else [f"It has spent ${run.cost_usd:,.2f}."]
    intro = lines([await app.blocking(powers, run.spec), *spent])
    form = Form(f"Resume {run.id}", _budget_fields(run.spec.budget), intro=intro, verb="resume")
    if (values := await app.ask(form)) is None:
        return
    spec = replace(run.spec, budget=_budget(run.spec.budget, values))
    if await _consent(app, spec):
        folder = await app.blocking(RunFolder.open, app.root, str(run.folder))
        await app.blocking(reopen_run, app.root, folder, spec)
        await _launch(app, folder)


async def pause_run(app: Cockpit) -> None:
    run = _selected(app)
    await app.change(RunFolder(run.folder).ask, "pause")
    app.tell("It will pause once its present steps are done.")


async def stop_run(app: Cockpit) -> None:
    run = _selected(app)
    if not run.state.live:
        raise PlateauError(f"{run.id} is not running")
    body = text("Its workers end now. Finished steps are kept, and it can be resumed.")
    if await app.ask(Confirm(f"Stop {run.id}?", body, "stop it")):
        await app.change(RunFolder(run.folder).ask, "stop")


def _selected(app: Cockpit) -> Run:
    run = app.page.run if isinstance(app.page, RunsPage) else None
    if run is None:
        raise PlateauError("there is no run yet", fix="n starts one")
    if run.spec is None:
        raise PlateauError(f"another program wrote the {run_name(run)}, so we cannot steer it")
    return run


async def _consent(app: Cockpit, spec: RunSpec) -> bool:
    """A run that executes commands or pushes is shown in full first."""
    await app.blocking(check_worker, spec)
    commands = jobs.commands_of(spec)
    if not any(commands):
        return True
    presence = app.presence() if await app.blocking(jobs.needs_allowing, app.root, spec) else None
    title, verb = (
        ("Allow these commands?", "allow and start") if presence else ("Start it?", "start")
    )
    if not await app.ask(Confirm(title, joined("\n\n", terms(spec)), verb)):
        return False
    if presence:
        await app.blocking(allow, app.root, presence, *commands)
    return True


async def _launch(app: Cockpit, folder: RunFolder) -> None:
    await app.change(drive_detached, app.root, folder)
    if not isinstance(app.page, RunsPage):
        await app.open(RunList())
    if isinstance(app.page, RunList):
        app.page.select(await app.blocking(read_run, folder.path))
    app.tell(f"Started {folder.id}. It goes on if you quit.")


def _own_fields(task: Task, kind: str, session: str) -> list[Field]:
    """What this kind asks for. One that cannot start is refused before anything is typed."""
    if kind == "mission":
        check_no_plan(task)
        return [Field("mission", "Mission", required=True, multiline=True)]
    if kind == "review":
        review_spec(task, Budget(), session, Span())
    if kind in ("plan", "ab"):
        jobs.plan_spec(task, Budget())
    allowed = read_allowance(task.root)
    setup = Field("setup", "Set-up command", allowed.setup, "optional, run in each worktree")
    workers = Field(
        "jobs", "Workers side by side", "1", required=True, check=_above_zero(int, MAX_JOBS)
    )
    if kind == "write":
        test = allowed.test or detect_test_command(task.root) or ""
        return [
            Field("test", "Test command", test, "a fix must pass it", required=True),
            setup,
            Field("publish", "A fix that passes", choices=(_LOCAL, _PUSHED)),
            workers,
        ]
    return {"ab": [setup], "audit": [workers]}.get(kind, [])


def _budget_fields(budget: Budget) -> list[Field]:
    number = partial(Field, required=True, check=_above_zero(float))
    return [
        number("usd", "Dollars", f"{budget.usd:g}", "for the whole run"),
        number("steps", "Steps", str(budget.steps), "before it pauses", check=_above_zero(int)),
        number("minutes", "Minutes", f"{budget.seconds / 60:g}", "before it pauses"),
    ]


def _above_zero(parse: Callable[[str], float], most: float = 1e9) -> Callable[[str], str]:
    def check(value: str) -> str:
        try:
            number = parse(value)
        except ValueError:
            number = math.nan
        wanted = "a whole number" if parse is int else "a number"
        return "" if 0 < number <= most else f"Give {wanted} above 0, and at most {most:,.0f}"

    return check


def _budget(budget: Budget, values: Mapping[str, str]) -> Budget:
    seconds = float(values["minutes"]) * 60
    return replace(budget, usd=float(values["usd"]), steps=int(values["steps"]), seconds=seconds)


def _spec(task: Task, kind: str, session: str, values: Mapping[str, str]) -> RunSpec:
    budget = _budget(Budget(), values)
    match kind:
        case "plan":
            return jobs.plan_spec(task, budget)
        case "review":
            return review_spec(task, budget, session, Span())
        case "mission":
            return jobs.mission_spec(task, values["mission"], budget)
        case "ab":
            return jobs.ab_spec(task, budget, setup=values["setup"])
    stub = kind == "stub"
    spec = RunSpec("audit" if stub else kind, budget, int(values.get("jobs", 1)), stub)
    config = AuditConfig(test_command=values.get("test", ""), setup_command=values.get("setup", ""))
    options = AuditOptions(config, dry_run=values.get("publish") != _PUSHED)
    return jobs.audit_spec(task.root, spec, options)


def show_step_diff(app: Cockpit) -> None:
    page = RunsPage.of(app)
    if not (page.run and page.step):
        raise PlateauError("no step is selected", fix="open a run, and pick one of its steps")
    patch = (page.arm or page.run).folder / str(page.step) / "change.diff"
    whose = f"{page.run.id}'s {page.arm.id} arm" if page.arm else page.run.id
    app.perform("changes-kept", (patch, f"in step {page.step} of {whose}"))


_PLACE = RunsPage.place
ACTIONS = [
    Action(
        "run-open",
        "enter",
        "open",
        "Open what is selected",
        lambda app: RunsPage.of(app).open_selected(),
        _PLACE,
        90,
        if_possible("open"),
    ),
    Action(
        "run-diff",
        "d",
        "diff",
        "Show what the step changed",
        show_step_diff,
        _PLACE,
        88,
        if_possible("diff"),
    ),
    Action("run-start", "n", "new", "Start a run of workers", start_run, _PLACE, 85),
    Action(
        "run-pause",
        "p",
        "pause",
        "Pause the run after its present steps",
        pause_run,
        _PLACE,
        80,
        if_possible("stop"),
    ),
    Action(
        "run-stop",
        "x",
        "stop",
        "Stop the run and its workers now",
        stop_run,
        _PLACE,
        79,
        if_possible("stop"),
    ),
    Action(
        "run-resume", "r", "resume", "Resume the run", resume_run, _PLACE, 78, if_possible("resume")
    ),
]
