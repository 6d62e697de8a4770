"""Every parser of text that we wrote, as a function of one string, and the marks they look for."""

import contextlib
import json
from pathlib import Path

from plateau_bridge.hosts.faults import reset_time
from plateau_bridge.memory import definitions, markers, names
from plateau_bridge.model import command_purpose, outcomes
from plateau_bridge.model.events import Call, Origin
from plateau_bridge.ring.entry import shareable
from plateau_core import redact, text
from plateau_core.agency import findings, objections
from plateau_core.checkpoint.files import parse_stamp
from plateau_core.checkpoint.rewrite import rewrite
from plateau_core.drafting.draft import draft_from_markdown
from plateau_core.errors import PlateauError
from plateau_core.files import decode
from plateau_core.gates.pipes import tolerate_early_readers
from plateau_core.plan.binding import bound_text
from plateau_core.plan.parser import parse_plan
from plateau_core.plan.warnings import plan_warnings
from plateau_core.plangate import contents, markdown, phases
from plateau_core.plangate.labels import PositionField
from plateau_core.protected import parts, rust, scripts
from plateau_core.shell.parser import simple_commands
from plateau_core.shell.pipelines import pipelines
from plateau_core.signal.model import parse_signal

POSITION = {PositionField.PHASE: ("exec",), PositionField.BLOCKERS: ("one", "two")}


def _gate(command):
    plan = parse_plan(f"- [ ] T1 | act | out.txt | GATE: {command} | EXPECT: exit0\n")
    return plan_warnings(plan, "")


def _judging_part(name):
    return lambda source: parts.judging_part(parts.part_reader(name, False), source, ())


def _ran(command, output):
    call = Call(Origin("s1", "hook", "/nowhere"), 0, "c1", "Bash")
    call.command, call.output = command, output
    command_purpose.describe_command(call)


PARSERS = {
    "plan": lambda source: parse_plan(source, allow_todos=True),
    "plan row": lambda source: parse_plan(f"- [ ] T1 | {source}"),
    "plan binding": bound_text,
    "checklist": lambda source: draft_from_markdown(Path("/nowhere"), f"- [ ] Run: {source}"),
    "gate warnings": _gate,
    "gate pipelines": pipelines,
    "gate readers": tolerate_early_readers,
    "gate checkers": scripts.checkers_in,
    "guarded command": lambda source: list(simple_commands(source, "/nowhere", {})),
    "command purpose": lambda source: _ran(source, ""),
    "failed tests": lambda source: _ran("tsc | tail; jest | tail", source),
    "error line": outcomes.error_line,
    "tally line": outcomes.tally_line,
    "no tests": objections.ran_no_tests,
    "definitions": lambda source: definitions.definitions(source, 100),
    "marked lines": markers.marked_lines,
    "code names": lambda source: names.code_names(source, 100),
    "file names": lambda source: names.file_names(source, 100),
    "searched names": names.searched_names,
    "without paths": names.without_paths,
    "position": lambda source: rewrite(source, POSITION, japanese=False, is_index=False),
    "position value": lambda source: rewrite(
        f"## Blockers\n\n- {source}", POSITION, japanese=True, is_index=True
    ),
    "items": markdown.items_of,
    "todos": lambda source: contents.read_todos(f"- [ ] {source}"),
    "mode": contents.declared_mode,
    "phase": phases.phase_of,
    "stamp": parse_stamp,
    "findings": findings.parse_findings,
    "rust tests": rust.inline_tests,
    "pyproject.toml": _judging_part("pyproject.toml"),
    "setup.cfg": _judging_part("setup.cfg"),
    "package.json": _judging_part("package.json"),
    "signal": parse_signal,
    "signal fields": lambda source: parse_signal(json.dumps({"lessons": [source]})),
    "usage limit": lambda source: reset_time(f"limit resets {source}", 1_800_000_000.0),
    "secrets": lambda source: redact.redact(f"curl mysql token bearer :// eyJ sk- {source}"),
    "personal data": redact.mask_personal,
    "shareable": shareable,
    "block text": text.inert,
    "colour": text.without_colour,
    "encodings": lambda source: decode(source.encode("utf-16", "surrogatepass")[1:]),
}
MARKS = (
    *" \t\n\r\\|&;<>()[]{}$`'\"*_#:=/.,-~!?@%\0\x1b\ufeff\ud800　：（é²İ",
    *("a", "A", "1", "a ", "a.", "a/", "a_", "aB", "$(", "${", "[[", "<<", "<<E\n", "2>&1", "**"),
    *("```", "<!--", "-->", "---\n", "- ", "- [ ] ", "- [x] ", "1. ", "## ", "> ", "| a ", "/*"),
    *("T1", "GATE:", "EXPECT:", "exit0", "DECISION:", "NEXT:", "Phase:", "フェーズ", "Blockers"),
    *("case ", "cd ", "sh -c ", "env ", "eval ", "xargs ", "git ", "grep ", "sed -n ", "| head"),
    *("def ", "class ", "fn ", "#[test]", "Error: ", "FAILED ", " failed", "token=", "eyJ"),
    *("3pm", "25:61", "Feb 30", "(UTC)", "9" * 30),
)


def parse(name, source):
    """A parser may refuse in our own words. Anything else that it raises is a crash."""
    with contextlib.suppress(PlateauError):
        PARSERS[name](source)
