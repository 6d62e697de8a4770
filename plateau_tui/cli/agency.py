"""`plateau-agency`: audit a repository, or fix it one pull request at a time."""

from __future__ import annotations

import shlex
from dataclasses import asdict, replace
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from plateau_bridge.agency.driver import reopen_run, with_worker
from plateau_core.agency.config import AuditConfig, AuditOptions, parse_config
from plateau_core.agency.folder import RUNS, RunFolder
from plateau_core.agency.jobs import audit_spec
from plateau_core.agency.model import MAX_JOBS, Budget, RunSpec, RunState
from plateau_core.agency.runs import Run, covered_items, read_run
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import read_json
from plateau_core.text import counted
from plateau_tui.cli import driving
from plateau_tui.cli.common import JsonOption, answer, project_root, run, say_json, warn


class Mode(str, Enum):
    AUDIT = "audit"
    WRITE = "write"


def agency_command(
    repo: Annotated[Path, typer.Option(metavar="PATH", help="The repository, or a folder of it.")],
    mode: Annotated[
        Mode | None, typer.Option(help="audit (the default) only reads; write opens PRs.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=MAX_JOBS, help="Workers side by side (default 1).")
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="RUN", help="Continue a run: its id, or its RESUME.json.")
    ] = None,
    stub: Annotated[bool, typer.Option("--stub", help="Call no model; try the plumbing.")] = False,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, as JSON.")] = None,
    base: Annotated[str, typer.Option(metavar="BRANCH", help="What fixes start from (main).")] = "",
    pr_cap: Annotated[
        int | None, typer.Option(min=0, help="Pull requests to open at most (default 8).")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run-pr", help="Stop at the commit.")] = False,
    test: Annotated[
        str, typer.Option("--test-command", metavar="CMD", help="Gates each fix, once allowed.")
    ] = "",
    setup: driving.SetupOption = None,
    steps: driving.StepsOption = None,
    seconds: driving.SecondsOption = None,
    usd: driving.DollarsOption = None,
    attempts: driving.AttemptsOption = None,
    target_seconds: Annotated[float, typer.Option(min=0, help="Only reported, in kpis.")] = 7200,
    host: driving.HostOption = "",
    model: driving.ModelOption = "",
    run_id: driving.RunIdOption = "",
    detach: driving.DetachOption = False,
    as_json: JsonOption = False,
) -> None:
    """Give each tracked source file, riskiest first, to a fresh worker.

    A finding counts only if its quotes are in the files. Exits 0 when finished or paused.
    """
    root = project_root(repo)
    limits = {"steps": steps, "seconds": seconds, "usd": usd, "attempts": attempts}
    earlier = None if resume is None else _earlier_run(root, resume)

    def amended(options: AuditOptions) -> AuditOptions:
        settings = _read_config(config, options.config, test, setup or "")
        return replace(
            options, config=settings, pr_cap=options.pr_cap if pr_cap is None else pr_cap
        )

    if earlier and (spec := earlier.spec):
        _refuse_a_change(spec, mode, stub, dry_run, base)
        folder = RunFolder.open(root, str(earlier.folder))
        budget = driving.with_limits(spec.budget, **limits)
        spec = replace(with_worker(spec, host, model), budget=budget, jobs=jobs or spec.jobs)
        spec = replace(spec, options=asdict(amended(AuditOptions.from_json(spec.options))))
        driving.ask_to_allow(root, spec)
        reopen_run(root, folder, spec)
    else:
        kind, budget = (mode or Mode.AUDIT).value, driving.with_limits(Budget(), **limits)
        covered = _inherited(earlier, stub) if earlier else ()
        options = AuditOptions(target_seconds=target_seconds, within=_within(root, repo))
        options = amended(replace(options, covered=covered, base=base, dry_run=dry_run))
        spec = audit_spec(root, RunSpec(kind, budget, jobs or 1, stub, model, host=host), options)
        folder = driving.start(root, spec, run_id)
    again = f"plateau-agency --repo {shlex.quote(str(repo))} --resume"
    seen = driving.follow(root, folder, again, detach, as_json)
    if as_json:
        say_json(driving.run_json(seen))
    answer(driving.went_well(seen) or seen.state is RunState.PAUSED)


def _within(root: Path, repo: Path) -> str:
    top, given = root.resolve(), repo.resolve()
    return f"{given.relative_to(top)}/" if top in given.parents else ""


def _earlier_run(root: Path, name: str) -> Run:
    given = Path(name)
    folder = given.parent if given.is_file() else given if given.is_dir() else root / RUNS / name
    if not any((folder / file).is_file() for file in ("run.json", "coverage.json")):
        raise PlateauError("no such run", file=name, fix="`plateau run --list` lists them")
    RunFolder(folder).read_spec()  # a damaged or newer run must not pass for the original's
    return read_run(folder.resolve())


def _refuse_a_change(
    spec: RunSpec, mode: Mode | None, stub: bool, dry_run: bool, base: str
) -> None:
    """Ignoring one of these flags would spend or push what the person meant not to."""
    if spec.kind not in [known.value for known in Mode]:
        raise PlateauError(f"that run is of the kind {spec.kind}", fix="use `plateau run --resume`")
    moved = spec.kind == "write" and base not in ("", spec.options.get("base"))
    pushes = spec.kind == "write" and not spec.options.get("dry_run")
    if (
        (mode and mode.value != spec.kind)
        or (stub and not spec.stub)
        or (dry_run and pushes)
        or moved
    ):
        fix = "leave out --mode, --stub, --base and --dry-run-pr, or start a new run"
        raise PlateauError(f"a resumed run stays as it was started ({spec.kind})", fix=fix)


def _inherited(original: Run, stub: bool) -> tuple[str, ...]:
    if original.stub and not stub:
        raise PlateauError("a stub run covered nothing", file=original.folder, fix="start anew")
    covered = covered_items(original.folder)
    warn(f"{original.id} continues in a new run, with {counted(len(covered), 'item')} covered")
    return covered


def _read_config(path: Path | None, earlier: AuditConfig, test: str, setup: str) -> AuditConfig:
    """The flags, over the file, over what the run had."""
    config = earlier
    if path:
        if not path.exists():
            raise PlateauError("no such file", file=path)
        stored = read_json(path)
        config = parse_config({} if stored is None else stored, path)
        if config.unused:
            warn(Problem(path, f"these have no effect: {', '.join(config.unused)}"))
    return replace(
        config,
        test_command=test or config.test_command or earlier.test_command,
        setup_command=setup or config.setup_command or earlier.setup_command,
    )


def main() -> None:
    app = typer.Typer(pretty_exceptions_enable=False)
    app.command()(agency_command)
    run(app, "plateau-agency")
