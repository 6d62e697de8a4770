"""`plateau-tui`. It parses with argparse: importing Typer would delay the first frame by half."""

from __future__ import annotations

import argparse
import gc
import signal
import sys
from pathlib import Path
from typing import NoReturn

from plateau_core.errors import PlateauError
from plateau_core.repository import git_dir
from plateau_core.root import STATE_DIR, find_root
from plateau_core.text import one_line
from plateau_core.version import VERSION
from plateau_tui.runtime.head_start import start_ahead
from plateau_tui.runtime.lazy_dataclasses import compile_dataclasses_lazily

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {one_line(message)}\n")


def _parser() -> _Parser:
    parser = _Parser(
        prog="plateau-tui",
        description="Gates, signal, receipts and context of a coding agent, live. ? shows keys.",
        allow_abbrev=False,
    )
    parser.add_argument("path", nargs="?", metavar="PATH", help="a folder of the project")
    parser.add_argument("--task", metavar="ID", help="the task (default: the current one)")
    parser.add_argument("--all", action="store_true", help="every session on the machine")
    parser.add_argument("--demo", action="store_true", help="try it with a scripted agent")
    parser.add_argument("--theme", choices=("dark", "light"), help="default: dark, or $COLORFGBG")
    parser.add_argument("--version", action="version", version=f"plateau-tui {VERSION}")
    return parser


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if options.demo and (options.path or options.task):
        parser.error("--demo makes a project of its own; leave out PATH and --task")
    if options.all and (options.demo or options.task):
        parser.error("--all starts on the board; leave out --task and --demo")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Ignored, it makes every exit code read as 0.
    try:
        if options.demo:
            _require_terminal()
            from plateau_tui.demo.run import run_demo

            sys.exit(run_demo(options.theme))
        else:
            root = _root_of(options.path or ".", options.task)
            _require_terminal()
            is_named = options.path or options.task
            board = options.all or not (is_named or _is_project(root))
            sys.exit(_run(root, options.task, options.theme, board))
    except PlateauError as error:
        parser.error(str(error))


def _root_of(path: str, task_id: str | None) -> Path:
    if not Path(path).is_dir():
        raise PlateauError("not a folder", file=path, fix="name a folder of the project")
    root = Path(find_root(path))
    if task_id:
        from plateau_core.tasks.task import current_task

        current_task(root, task_id)
    return root


def _is_project(root: Path) -> bool:
    """The home folder's `.plateau/` holds only settings."""
    has_state = (root / STATE_DIR).is_dir() and root != Path.home().resolve()
    return has_state or git_dir(root) is not None


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise PlateauError("this is not a terminal", fix="scripts can use `plateau status`")


def _run(root: Path, task_id: str | None, theme: str | None, board: bool) -> int:
    # Starting makes many objects and few cycles; the default collects far too often.
    gc.disable()
    compile_dataclasses_lazily()
    head_starts = {} if board else start_ahead(root, task_id)
    try:
        from plateau_bridge.model.price_list import PRICE_LIST
        from plateau_tui.app import PlateauApp

        PRICE_LIST.is_kept_out = True
        app = PlateauApp(root, task_id, theme=theme, board=board, head_starts=head_starts)
        gc.freeze()
        # The older generations must follow closely, or their garbage would wait for days.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 1, 1)
        gc.enable()
        app.run()
    finally:
        for each in head_starts.values():
            each.stop()
    return app.return_code or 0
