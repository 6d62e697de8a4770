"""What every verb shares: its options, its output, its questions and its exit codes."""

from __future__ import annotations

import io
import json
import os
import signal
import sys
import termios
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from plateau_bridge.hosts.registry import HOSTS
from plateau_core import progress
from plateau_core.errors import PlateauError, Problem
from plateau_core.presence import fresh_code
from plateau_core.root import find_root
from plateau_core.text import one_line, plain

EXIT_NO = 1
EXIT_BAD_INPUT = 2

RootOption = Annotated[
    Path | None,
    typer.Option("--root", metavar="DIR", help="A folder of the project (default: here)."),
]
TaskOption = Annotated[
    str | None, typer.Option("--task", metavar="ID", help="The task (default: the current one).")
]
SessionOption = Annotated[
    str | None, typer.Option("--session", metavar="ID", help="A session's id, or its start.")
]
HostOption = Annotated[
    str | None,
    typer.Option("--host", metavar="NAME", help=f"An agent: {', '.join(h.name for h in HOSTS)}."),
]
ProvenOption = Annotated[
    bool, typer.Option("--proven", help="Exit 0 only if the work is also proven or accepted.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def project_root(folder: Path | None) -> Path:
    if folder is not None and not folder.is_dir():
        raise PlateauError("not a folder", file=folder, fix="name a folder of the project")
    return Path(find_root(folder or "."))


def say(text: str = "") -> None:
    """All output goes through here or `say_json`, so an agent's text cannot drive the terminal."""
    print(plain(text))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def warn(problem: Problem | str) -> None:
    print(f"plateau: {one_line(str(problem))}", file=sys.stderr)


def answer(yes: bool) -> NoReturn:
    raise typer.Exit(0 if yes else EXIT_NO)


def run(app: typer.Typer, name: str) -> NoReturn:
    """Run a command. Bad usage and bad input both end as one line and exit 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale without our glyphs is no fault
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ignored, it makes every exit code read as 0.
    if name == "plateau":
        progress.listen(_ProgressLine())
    try:
        code = _with_bare_switches(typer.main.get_command(app))(
            prog_name=name, standalone_mode=False
        )
        sys.stdout.flush()  # here, a reader that has left is no fault
    except PlateauError as error:
        _fail(_problem(error).relative_to(find_root()))
    except typer.Abort:
        _fail("cancelled")
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}; see --help")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except OSError as error:
        _fail(_problem(error))
    sys.exit(code if isinstance(code, int) else 0)


class _ProgressLine:
    """On a terminal, one line that is rewritten and then erased. In a log, each activity once."""

    def __init__(self) -> None:
        self._activity = ""

    def __call__(self, line: str) -> None:
        activity, earlier = line.rpartition(":")[0], self._activity
        self._activity = activity
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif activity and activity != earlier:
            print(f"{activity}...", file=sys.stderr, flush=True)


def _problem(error: Exception) -> Problem:
    from plateau_core.tasks.sandboxed import with_way_out  # most verbs load no gates

    return with_way_out(error)


def _with_bare_switches(command: Any) -> Any:
    """Typer's help puts `<bool>` after each switch, as if it took a value."""
    for option in command.get_params(typer.Context(command)):
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for verb in getattr(command, "commands", {}).values():
        _with_bare_switches(verb)
    return command


def _fail(problem: Problem | str) -> NoReturn:
    warn(problem)
    sys.exit(EXIT_BAD_INPUT)


def ask(question: str) -> str:
    """Ask the person at the terminal."""
    # Keys typed before the question was shown were meant for something else.
    with suppress(termios.error):
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(f"{one_line(question)} ", end="", flush=True)
    return sys.stdin.readline().strip()


def agrees(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")


def confirm(question: str) -> None:
    if not agrees(question):
        _refused("Nothing was changed.")


def confirm_with_code(verb: str) -> None:
    code = fresh_code()
    if ask(f"Type {code} to {verb}:") != code:
        _refused("That is not the code. Nothing was changed.")


def _refused(message: str) -> None:
    say(message)
    answer(False)
