"""`plateau checks` and its verbs."""

from __future__ import annotations

import shlex
import time
from typing import Annotated

import typer

from plateau_bridge.install.register import arming_warnings
from plateau_core.checks.approval import add_check, remove_check, request_check, standing_checks
from plateau_core.checks.runs import run_all, run_unrecorded
from plateau_core.checks.status import ChecksStatus, checks_status, verdict_word
from plateau_core.clock import ago, iso_time
from plateau_core.errors import PlateauError
from plateau_core.gatekeeper.wording import output_tail
from plateau_core.gates.result import GateRun
from plateau_core.presence import prove_presence
from plateau_core.tasks.sandboxed import BY_THE_HOOK, UNRECORDED, is_record_read_only
from plateau_core.text import short_id
from plateau_tui.cli.common import (
    JsonOption,
    RootOption,
    answer,
    confirm_with_code,
    project_root,
    say,
    say_json,
    warn,
)

checks_command = typer.Typer()

Words = Annotated[list[str], typer.Argument(metavar="COMMAND", help="A shell command, in quotes.")]
_UNQUOTED_TOO = {"ignore_unknown_options": True}
_ADD_ONE = "a person adds one with `plateau checks add COMMAND`"
_MOST_SESSIONS = 5


@checks_command.callback(invoke_without_command=True)
def show(context: typer.Context, root: RootOption = None, as_json: JsonOption = False) -> None:
    """List the commands that must pass before a session that edited may stop."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"root": root}}
        return
    status = checks_status(project_root(root))
    if as_json:
        say_json(_as_json(status))
        return
    if not status.checks:
        say(f"This repository has no standing check; {_ADD_ONE}.")
    for check in status.checks:
        ran = f"  ({ago(check.result.finished_at, time.time())})" if check.result else ""
        say(f"{check.state.value:<8}{check.row.command}{ran}")
        for failure in check.result.failures if check.result else ():
            say(f"{'':<8}  {failure}")
    for turn in status.turns[:_MOST_SESSIONS]:
        say(f"session {short_id(turn.session)}: {verdict_word(turn.verdict)}: {turn.reason}")
        for finding in turn.findings[1:]:
            say(f"  finding: {finding}")


@checks_command.command(context_settings=_UNQUOTED_TOO)
def add(words: Words, root: RootOption = None) -> None:
    """Approve a command for every session and worktree of this repository. A person only."""
    presence, project = prove_presence(), project_root(root)
    check, warnings = request_check(project, _command(words))
    say(f"  $ {check.command}\n\n{check.notice}")
    for warning in warnings:
        say(f"warning: {warning}")
    confirm_with_code("approve")
    add_check(project, check, presence)
    say("Added. `plateau checks run` tries it.")
    for warning in arming_warnings(project, None):
        warn(warning)


@checks_command.command(context_settings=_UNQUOTED_TOO)
def remove(words: Words, root: RootOption = None) -> None:
    """Withdraw a check. A person only."""
    presence = prove_presence()
    remove_check(project_root(root), _command(words), presence)
    say("Removed.")


@checks_command.command()
def run(root: RootOption = None) -> None:
    """Run every check afresh, as a stop would. Exit 0 if all pass."""
    project, passes = project_root(root), []
    if not standing_checks(project):
        raise PlateauError("this repository has no standing check", fix=_ADD_ONE)

    def report(result: GateRun) -> None:
        passes.append(result.passed)
        say(f"{'pass' if result.passed else 'fail':<8}{result.command}  ({result.summary})")
        if not result.passed and (shown := output_tail(result)):
            say(shown)

    if is_record_read_only(project):
        run_unrecorded(project, report)
        say(f"{UNRECORDED} {BY_THE_HOOK}")
    else:
        run_all(project, report)
    answer(bool(passes) and all(passes))


def _command(words: list[str]) -> str:
    return words[0] if len(words) == 1 else shlex.join(words)


def _as_json(status: ChecksStatus) -> list[dict[str, object]]:
    return [
        {
            "command": check.row.command,
            "status": check.state.value,
            "finished_at": check.result and iso_time(check.result.finished_at),
            "failures": check.result.failures if check.result else [],
        }
        for check in status.checks
    ]
