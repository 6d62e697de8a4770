"""The kinds of run: describing a new one, checking that it can start, and serving it."""

from __future__ import annotations

import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from plateau_core.agency.ab import Experiment
from plateau_core.agency.allowance import not_allowed, read_allowance, require_allowed
from plateau_core.agency.audit import AuditJob
from plateau_core.agency.command_worker import CommandWorker
from plateau_core.agency.config import AuditOptions
from plateau_core.agency.evaluation.job import EvalJob
from plateau_core.agency.fix import FixJob
from plateau_core.agency.folder import RunFolder, held, is_locked
from plateau_core.agency.loop import Controls, Report, serve_forever
from plateau_core.agency.mission import MissionJob, check_no_plan
from plateau_core.agency.model import Budget, RunSpec
from plateau_core.agency.plan import PlanJob, runnable_status
from plateau_core.agency.publish import check_can_publish
from plateau_core.agency.remotes import Remotes
from plateau_core.agency.worker import Access, Worker
from plateau_core.authority.storage import record_path, writable_record_path
from plateau_core.drafting.suite import detect_test_command
from plateau_core.errors import PlateauError
from plateau_core.git import current_branch, git_value, head_commit, raise_if_refused
from plateau_core.loose import as_text
from plateau_core.redact import redact
from plateau_core.signal.store import inspect_signal
from plateau_core.tasks.task import Task, find_task

ACCESS = {
    "plan": Access.WORK,
    "mission": Access.READ,
    "ab": Access.WORK,
    "audit": Access.READ,
    "write": Access.EDIT,
    "review": Access.READ,
    "eval": Access.NONE,
}
_MAX_MISSION_CHARS = 8000
_PLAN_LOCK = "plan-run.lock"
_PLAN_BUSY = "another run is working on a plan in this worktree"


def plan_spec(task: Task, budget: Budget, model: str = "") -> RunSpec:
    if blocker := runnable_status(task).blocker:
        fix = "a person must settle it, then run `plateau unblock`"
        raise PlateauError(f"the task is BLOCKED ({blocker.why})", fix=fix)
    # Rows that fail must not end the run for the others, and attempts are capped anyway.
    return RunSpec(
        "plan", replace(budget, stall_steps=None), model=model, options={"task": task.id}
    )


def mission_spec(task: Task, mission: str, budget: Budget, model: str = "") -> RunSpec:
    check_no_plan(task)
    if not 0 < len(mission.strip()) <= _MAX_MISSION_CHARS:
        raise PlateauError(f"a mission takes 1 to {_MAX_MISSION_CHARS:,} characters")
    options = {"task": task.id, "mission": redact(mission.strip())}
    return RunSpec("mission", budget, model=model, options=options)


def ab_spec(task: Task, budget: Budget, model: str = "", setup: str | None = None) -> RunSpec:
    _require_commit(task.root)
    setup = read_allowance(task.root).setup if setup is None else setup
    options = {"task": task.id, "setup": setup}
    return replace(plan_spec(task, budget, model), kind="ab", options=options)


def audit_spec(root: Path, spec: RunSpec, options: AuditOptions) -> RunSpec:
    """`spec`, of the kind `audit` or `write`, with its options settled."""
    if not (root / ".git").exists():
        raise PlateauError("not a git repository", file=root, fix="only tracked files are audited")
    raise_if_refused(root)
    if spec.kind == "write":
        options = _for_writing(root, options)
        if not (options.config.test_command or spec.stub):
            raise PlateauError("found no way to test a fix", file=root, fix="give --test-command")
    elif not AuditJob(root, options).items():
        fix = "add some with `git add`" + ", or widen source_globs" * bool(
            options.config.source_globs
        )
        raise PlateauError("has no tracked source files", file=root / options.within, fix=fix)
    return replace(spec, options=asdict(options))


def commands_of(spec: RunSpec) -> tuple[str, str]:
    """The test and set-up commands that the driver itself would run."""
    if spec.kind != "write":
        return "", as_text(spec.options.get("setup"))
    config = AuditOptions.from_json(spec.options).config
    return ("", "") if spec.stub else (config.test_command, config.setup_command)


def needs_allowing(root: Path, spec: RunSpec) -> bool:
    return bool(not_allowed(root, *commands_of(spec)))


def check_ready(root: Path, spec: RunSpec) -> None:
    """Refuse, before anything is written, a run that could not get anywhere."""
    if spec.kind not in ACCESS:
        raise PlateauError(f"a run of the kind {spec.kind} belongs to the program that started it")
    require_allowed(root, *commands_of(spec))
    if spec.command:
        CommandWorker.of(spec).require_given(root)
    if spec.kind in ("plan", "ab"):
        runnable_status(_task(root, spec))
    if spec.kind == "plan" and is_locked(Path(record_path(root, _PLAN_LOCK))):
        raise PlateauError(_PLAN_BUSY, fix="pause or stop it first")
    if spec.kind == "write" and not spec.stub:
        if git_value(root, "var", "GIT_COMMITTER_IDENT") is None:
            raise PlateauError("git does not know who you are", fix="set user.name and user.email")
        if not AuditOptions.from_json(spec.options).dry_run:
            check_can_publish(root)


def serve(root: Path, run: RunFolder, worker: Worker, controls: Controls) -> Report:
    spec = run.spec()
    match spec.kind:
        case "plan":
            with held(Path(writable_record_path(root, _PLAN_LOCK)), _PLAN_BUSY):
                job = PlanJob(_task(root, spec), inspect_signal(root).signal)
                return serve_forever(job, worker, run, controls)
        case "mission":
            mission = MissionJob(_task(root, spec), as_text(spec.options.get("mission")))
            return serve_forever(mission, worker, run, controls)
        case "ab":
            return Experiment(_task(root, spec), worker, run, controls).serve()
        case "eval":
            with tempfile.TemporaryDirectory(prefix="plateau-") as empty:
                return serve_forever(EvalJob(root, run, Path(empty)), worker, run, controls)
    options = AuditOptions.from_json(spec.options)
    audit = FixJob(root, options, run) if spec.kind == "write" else AuditJob(root, options)
    return serve_forever(audit, worker, run, controls)


def _task(root: Path, spec: RunSpec) -> Task:
    return find_task(root, as_text(spec.options.get("task")))


def _require_commit(root: Path) -> None:
    raise_if_refused(root)
    if head_commit(root) is None:
        raise PlateauError("has no commit to make a worktree from", file=root, fix="commit first")


def _for_writing(root: Path, options: AuditOptions) -> AuditOptions:
    _require_commit(root)
    allowed, config = read_allowance(root), options.config
    test, setup = config.test_command, config.setup_command
    if not test:
        test, setup = allowed.test or detect_test_command(root) or "", setup or allowed.setup
    config = replace(config, test_command=test, setup_command=setup)
    for base in filter(None, [options.base] if options.base else ["main", current_branch(root)]):
        # A pull request starts from what the remote has, so it never carries unpushed commits.
        places = [Remotes.of(root).base_ref(base), f"refs/heads/{base}"]
        for place in reversed(places) if options.dry_run else places:
            if commit := git_value(root, "rev-parse", "-q", "--verify", f"{place}^{{commit}}"):
                return replace(options, config=config, base=base, commit=commit)
    raise PlateauError(f"has no branch {options.base or 'main'}", file=root, fix="give --base")
