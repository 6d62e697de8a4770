"""What a person should know about a plan's gates before approving them."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator

from plateau_core.plan.model import EXIT_ZERO, Plan, Row
from plateau_core.shell.pipelines import Stage, commands
from plateau_core.text import clip, plain

_CANNOT_FAIL = frozenset({"true", ":", "echo", "printf", "sleep", "pwd", "date", "cd", "touch"})
_BUILT_IN = re.compile(
    r"[.:]|\[\[?|cd|source|exit|export|set|unset|test|echo|printf|true|false|read|trap|wait"
    r"|eval|type|umask|ulimit|pushd|popd|shopt|local|kill|case|esac|break|continue"
)
_LAUNCHER = re.compile(r"(npx|bunx|pnpm|yarn|uvx?|poetry|pdm|pipenv|hatch|bundle) ")
_PATTERNS = (
    (r"\|\|\s*(?:true|:|exit 0|echo\b[^;&|]*)\s*$", "its ending hides every failure"),
    (
        r";\s*(?:true|:|exit 0|echo\b[^;&|]*)\s*$",
        "only its last command counts, and that cannot fail",
    ),
    (r"(?<![&>\\])&\s*$", "it runs in the background, so it cannot fail"),
    (r"set \+o pipefail", "it turns pipefail off, so a pipe can hide a failure"),
    (r"--exit-zero|--passWithNoTests|--collect-only", "an option lets it pass without testing"),
)


def plan_warnings(plan: Plan, search_path: str) -> tuple[str, ...]:
    warnings = [f"line {problem.line} will not run: {problem.message}" for problem in plan.problems]
    if not plan.rows:
        warnings.append("the plan has no gate, so the task can never be DONE")
    for row in plan.rows:
        warnings += [f"{row.id} is a weak gate: {cause}" for cause in _weaknesses(row)]
        warnings += [f"{row.id}: {cause}" for cause in _surprises(row, search_path)]
    return (*warnings, *(f"left out: {note}" for note in plan.left_out))


def _weaknesses(row: Row) -> Iterator[str]:
    stages = commands(row.command)
    if all(map(_cannot_fail, stages)):
        yield f"`{clip(row.command, 40)}` cannot fail"
    elif all(_cannot_fail(stage) or _only_looks(stage) for stage in stages):
        yield "it shows only that a file exists"
    else:
        yield from (cause for pattern, cause in _PATTERNS if re.search(pattern, row.command))


def _cannot_fail(stage: Stage) -> bool:
    return stage.program in _CANNOT_FAIL or stage.words in (("exit",), ("exit", "0"))


def _only_looks(stage: Stage) -> bool:
    is_test = stage.program in ("test", "[") and stage.words[1:2] in (("-e",), ("-f",), ("-d",))
    return is_test or stage.program in ("ls", "stat")


def _surprises(row: Row, search_path: str) -> Iterator[str]:
    if plain(row.command) != row.command:
        yield "the command holds control characters, shown here as \ufffd"
    if row.expect != EXIT_ZERO and re.match(r"(?i)\W{0,2}exit\s*(?:code\s*)?0\b", row.expect):
        yield f"EXPECT looks for the text `{clip(row.expect, 40)}`; write `exit0` with nothing else"
    elif re.fullmatch(r"(?i)exit\s*[1-9]\d*", row.expect):
        yield f"EXPECT looks for the text `{row.expect}`; to expect a failure, write `! command`"
    if len(row.expect) > 1 and row.expect[0] == row.expect[-1] and row.expect[0] in "\"'":
        yield "EXPECT's quote marks must be in the output too"
    if re.match(r"`[^`]* [^`]*`\s+(?:\(|and\b|then\b|&&\s*`)", row.command):
        yield "bash runs what the backticks print; put one pair around the whole command, or none"
    if re.search(r"\s\\\|\s", re.sub(r"'[^']*'|\"[^\"]*\"", "", row.command)):
        yield "`\\|` is an argument, not a pipe, so what follows it never runs; write `|`"
    for stage in commands(row.command):
        program = stage.words[0]
        if program in ("source", ".", "export"):
            return  # PATH may be another from here on.
        if launcher := _LAUNCHER.match(row.command, stage.start):
            program = launcher[1]  # which has a path of its own to look in
        is_name = re.fullmatch(r"[\w.+-]+", program) and not _BUILT_IN.fullmatch(program)
        if is_name and not shutil.which(program, path=search_path):
            yield f"`{program}` is not on the PATH that approval pins"
