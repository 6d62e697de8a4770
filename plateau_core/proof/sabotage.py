"""Experiments that take one thing out of the work: a function's body, or a checker's silencers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from plateau_core.content.kinds import is_under
from plateau_core.proof.mixtures import Mixtures
from plateau_core.proof.model import FileChange, Finding
from plateau_core.proof.reports.model import TestResult
from plateau_core.proof.source.comments import without_added_any, without_added_comments
from plateau_core.proof.source.functions import Function, changed_functions, emptied, functions_in
from plateau_core.proof.trials import Trial, Trials
from plateau_core.syntax import parse
from plateau_core.text import clip

# No test is expected to hold what is in these, unless the plan names the file.
_NOT_THE_PRODUCT = frozenset(
    {"example", "examples", "docs", "doc", "bench", "benches", "benchmarks", "scripts", "demo"}
)
_RUNS_A_TOOL = re.compile(
    r"(?:^|/)(?:[\w.-]+\.config\.[cm]?[jt]s|gulpfile\.\w+|noxfile\.py)$|^(?:setup\.py|build\.rs)$"
)
_DESCRIBES = re.compile(r"\b(?:__repr__|__str__|String|GoString|Error|toString|fmt)$")
_GIVES_A_FIELD = re.compile(r"(?:return )?(?:& )?\w+ \. #?\w+")


@dataclass(frozen=True)
class ChangedFunction:
    change: FileChange
    function: Function

    def __str__(self) -> str:
        return self.function.name

    @property
    def unheld(self) -> Finding:
        message = f"the gates still pass with {self} emptied, so no test holds it"
        return Finding("untested-function", self.change.path, self.function.line, message)


def functions_to_empty(mixtures: Mixtures) -> list[ChangedFunction]:
    """Less the boilerplate, unless it is the whole work."""
    # One that only moved to another file is not the work.
    olds = (parse(change.path, change.old or "") for change in mixtures.text_changes)
    earlier = {(old.name, old.code) for source in olds for old in functions_in(source)}
    changed = [
        ChangedFunction(change, function)
        for change in the_work(mixtures)
        for function in changed_functions(change.path, change.old or "", change.new or "")
        if not (function.is_new and (function.name, function.code) in earlier)
    ]
    return [each for each in changed if not _is_boilerplate(each.function)] or changed


def _is_boilerplate(function: Function) -> bool:
    """It words an object for people, or is a new method that only hands out a field."""
    is_a_new_method = function.is_new and function.name != function.short_name
    is_a_getter = is_a_new_method and _GIVES_A_FIELD.fullmatch(" ".join(function.code))
    return bool(is_a_getter or _DESCRIBES.search(function.name))


def the_work(mixtures: Mixtures) -> list[FileChange]:
    """The files that were written, less the judges and what no test is expected to hold."""
    return [
        change
        for change in mixtures.text_changes
        if change.new and change.path not in mixtures.judges
        if change.path in mixtures.deliverables or _is_the_product(change.path)
    ]


def _is_the_product(path: str) -> bool:
    configures = _RUNS_A_TOOL.search(path) and not is_under(path, frozenset({"src"}))
    return not (configures or is_under(path, _NOT_THE_PRODUCT))


def is_held(
    changed: ChangedFunction,
    trials: Trials,
    commands: Sequence[str],
    concerned: Mapping[str, Sequence[TestResult]],
) -> bool | None:
    """Whether a gate fails without its body. None if no emptied form of it would build."""
    path = changed.change.path
    narrowed = [(command, tests) for command, tests in concerned.items() if tests]
    # The tests that the change concerns nearly always tell. Only all of them can say no.
    runs = [*narrowed, *((command, ()) for command in commands)]
    for text in emptied(path, changed.change.new or "", changed.function):
        overlay = {path: trials.present_with(path, text)}
        for command, tests in runs:
            trial = trials.run(command, overlay, tests)
            if caught(trial, trials.controls[command]):
                return True
            if trial.report.broken or not (tests or trial.passes):
                break
        else:
            return False
    return None


def caught(trial: Trial, control: Trial) -> bool:
    if not control.report.known:
        return not trial.passes
    crashed = trial.report.ended_early and not trial.report.broken
    return bool(trial.report.failed) or trial.timed_out or (crashed and trial.exit_code != 0)


def silencers(
    mixtures: Mixtures, trials: Trials, commands: Sequence[str], *, every: bool
) -> Iterator[Finding]:
    """Added directives and ignore rules, or `every` added comment, without which a gate fails."""
    changes = mixtures.text_changes if commands else ()
    suspects = {change.path: found for change in changes if (found := _without(change, every))}
    return _needed(suspects, "comment", trials, commands)


def dropped_types(mixtures: Mixtures, trials: Trials, checkers: Sequence[str]) -> Iterator[Finding]:
    """Old lines that were only given the type `any`, without which a checker fails."""
    suspects = {
        change.path: found
        for change in (mixtures.text_changes if checkers else ())
        if (found := without_added_any(change.path, change.old or "", change.new or ""))[1]
    }
    return _needed(suspects, "`any` type", trials, checkers)


def _needed(
    suspects: Mapping[str, tuple[str, list[int]]],
    silencer: str,
    trials: Trials,
    commands: Sequence[str],
) -> Iterator[Finding]:
    """`suspects` has each file's text without its silencers, and their lines."""
    overlay = {path: trials.present_with(path, text) for path, (text, _) in suspects.items()}
    for command in commands if overlay else ():
        if (trial := trials.run(command, overlay)).passes or trial.timed_out:
            continue
        alone = (path for path in overlay if not trials.run(command, {path: overlay[path]}).passes)
        path = next(alone, next(iter(overlay)))
        lines = suspects[path][1]
        line = next((n for n in lines if _mentions(trial, path, n)), lines[0])
        what = "ignore rule" if _is_ignore_file(path) else silencer
        message = f"`{clip(command, 60)}` passes only because of the {what} added here"
        yield Finding("silenced-checker", path, line, message)


def adds_directives(mixtures: Mixtures) -> bool:
    return any(_without(change, every=False) for change in mixtures.text_changes)


def _without(change: FileChange, every: bool) -> tuple[str, list[int]] | None:
    if change.new is None:
        return None
    old = change.old or ""
    if _is_ignore_file(change.path):
        known = {"", *old.splitlines()}
        numbered = enumerate(change.new.splitlines(), 1)
        text, lines = old, [n for n, rule in numbered if rule not in known and rule[0] != "#"]
    else:
        text, lines = without_added_comments(change.path, old, change.new, every)
    return (text, lines) if lines else None


def _mentions(trial: Trial, path: str, line: int) -> bool:
    """A checker names the silenced line, which is the comment's own or the next."""
    places = (f"{path}{mark}{n}{end}" for mark, end in ("::", "(,") for n in (line, line + 1))
    return any(place in trial.output for place in places)


def _is_ignore_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(".") and name.endswith("ignore")
