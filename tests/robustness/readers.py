"""Everything that reads a project, run in this process: verbs, hooks, tools and the app's loads.

Each reader returns what it would show. It may refuse clearly; any other exception escapes.
"""

import contextlib
import io
import os
import sys
import threading
from functools import partial
from unittest import mock

from plateau_bridge.hooks.main import run_steps
from plateau_bridge.hooks.status_line import status_line
from plateau_bridge.hosts.claude_code.hooks import read_event
from plateau_bridge.mcp.server import as_reply
from plateau_bridge.mcp.tools import Tools
from plateau_bridge.sessions import hook_log
from plateau_core.errors import PlateauError
from plateau_tui.cli.common import run
from plateau_tui.cli.main import build_app
from plateau_tui.registry import FEATURES
from plateau_tui.runtime import following  # noqa: F401
from plateau_tui.runtime.section import Section, ViewScope
from plateau_tui.screens.receipts.view import DetailSection, LineageSection
from tests.robustness.scene import SESSION, gauges
from tests.support.hooks import Answer
from tests.support.transcripts import Transcript

RUN = "qa-artifacts/orch/first"
LOOKING_VERBS = (
    "status",
    "status --json",
    "status --task TASK-0042",
    "tasks",
    "signal",
    "receipts",
    "receipts --sessions",
    "curve",
    "lookup check",
    "why r4",
    "handoff",
    "handoff --task TASK-0042",
    "handoff --for worker",
    "handoff --for review",
    "handoff --list",
    "handoff --last",
    "checkpoint --dry-run",
    "resume --print",
    "run --list",
    f"compare {RUN} {RUN}",
    "report",
    "sync list",
    "sync candidates",
    "sync --dry-run",
    "prune --dry-run",
)
WRITING_VERBS = (
    "import",
    "verify T1 T2",
    "signal gate",
    "signal lesson again",
    "checkpoint --next onward",
    "checkpoint --task TASK-0042",
    "handoff --write",
    "tasks --pick control",
)
CALL = {"tool_name": "Bash", "tool_input": {"command": "rm tests/run.sh"}, "tool_use_id": "t"}
EVENTS = (
    ("UserPromptSubmit", {"prompt": "go on"}),
    ("PreToolUse", CALL),
    ("PostToolUse", CALL),
    ("Notification", {"notification_type": "idle_prompt"}),
    ("PreCompact", {"trigger": "auto"}),
    ("SessionStart", {"source": "compact"}),
    ("Stop", {}),
    ("SessionEnd", {"reason": "clear"}),
    ("SessionStart", {"source": "clear", "session_id": "s2"}),
)
TOOLS = {"status": (), "signal": (), "lookup": ("check",), "why": ("r4",), "handoff": ()}


def every_reader():
    """By name. Those that write come last."""
    build_app()  # so that a forked child has every verb's imports already
    readers = {f"plateau {line}": partial(verb, line=line) for line in LOOKING_VERBS}
    readers |= {f"app {kind.__name__}": partial(_section, kind=kind) for kind in _sections()}
    readers |= {f"tool {name}": partial(_tool, name=name) for name in TOOLS}
    readers["status line"] = lambda root: status_line(gauges(root), ())
    readers |= {f"plateau {line}": partial(verb, line=line) for line in WRITING_VERBS}
    for name, fields in EVENTS:
        readers[f"hook {name} {fields.get('source', '')}"] = partial(hook, name=name, **fields)
    return readers


def read_everything(root):
    return {name: reader(root) for name, reader in every_reader().items()}


def verb(root, line):
    output, before = io.StringIO(), os.getcwd()
    arguments = mock.patch.object(sys, "argv", ["plateau", *line.split()])
    os.chdir(root)
    try:
        with arguments, contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            run(build_app(line.split()[0]), "plateau")
    except SystemExit as ended:
        assert ended.code in (0, 1, 2)
    finally:
        os.chdir(before)
    return output.getvalue()


def hook(root, name, **fields):
    transcript = str(Transcript(root, SESSION).path)
    usual = {"session_id": SESSION, "cwd": str(root), "transcript_path": transcript}
    event = read_event(
        {**usual, "hook_event_name": name, **fields}, {"CLAUDE_PID": str(os.getpid())}
    )
    with mock.patch.object(hook_log, "failure", wraps=hook_log.failure) as failure:
        answer = Answer(run_steps(event).render())
    errors = [call.args[2] for call in failure.call_args_list]
    for error in errors:
        if not isinstance(error, (PlateauError, OSError)):
            raise error
    if not answer.output:
        return answer.stdout
    return "\n".join([answer.context, answer.message, answer.refusal])


def _tool(root, name):
    try:
        return as_reply(getattr(Tools(root, threading.Event()), name)(*TOOLS[name]))
    except (PlateauError, OSError) as error:
        return str(error)


def _section(root, kind):
    section = kind(lambda view: None, lambda change: None, threading.Event())
    section.question = 4 if kind in (DetailSection, LineageSection) else section.question
    try:
        view = section.load(ViewScope(root, session=SESSION))
        list(section.needs(view)), list(section.badges(view))
        return "\n".join(map(str, section.problems(view)))
    except (PlateauError, OSError) as error:
        return str(error)
    finally:
        section.close()


def _sections():
    FEATURES.all_actions(), FEATURES.background_sections()  # between them, they import every view
    found, waiting = [], [Section]
    while waiting:
        waiting += (kinds := waiting.pop().__subclasses__())
        found += [kind for kind in kinds if kind.__module__.startswith("plateau_tui.")]
    return sorted((kind for kind in found if kind.load is not Section.load), key=repr)
