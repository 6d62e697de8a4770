"""Reading a gate's command line well enough to name its programs and find its pipes."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
      | (?P<operator>&&|\|\||\|&|[|;()]|&(?!>))
      | (?:\\. | '[^']*' | "(?:\\.|[^"\\])*" | `[^`]*` | [<>]&|&>|>\|
         | [$<>]\((?:[^()]|\([^()]*\))*\) | \$\{[^{}]*\} | [^\s|&;()])+""",
    re.VERBOSE,
)
_OPENERS = frozenset({"(", "{", "if", "for", "while", "until"})
_CLOSERS = frozenset({")", "}", "fi", "done"})
_SEPARATORS = frozenset({";", "&", "&&", "||", "!", "then", "else", "elif", "do", "time"})
_ASSIGNMENT = re.compile(r"\w+=")
_WRAPPERS = frozenset({"env", "exec", "command", "nice", "nohup", "timeout", "npx", "xvfb-run"})
_LAUNCHERS = frozenset({"uv", "poetry", "pdm", "pipenv", "hatch", "bundle", "pnpm", "coverage"})


@dataclass(frozen=True)
class Stage:
    """One member of a pipeline. A group or a loop has no `words`, only stages of its own."""

    start: int
    end: int
    words: tuple[str, ...]

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""


class _Level:
    """The pipeline being read at one depth of nesting."""

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.start: int | None = None
        self.end = 0
        self.words: list[str] = []

    def extend(self, token: re.Match[str]) -> None:
        self.start = token.start() if self.start is None else self.start
        self.end = token.end()

    def end_stage(self) -> None:
        if self.start is not None:
            self.stages.append(Stage(self.start, self.end, _program_and_arguments(self.words)))
        self.start, self.words = None, []

    def end_pipeline(self) -> list[list[Stage]]:
        self.end_stage()
        stages, self.stages = self.stages, []
        return [stages] if stages else []


def pipelines(command: str) -> list[list[Stage]]:
    """Every pipeline of the command, nested ones too. A lone command is a pipeline of one."""
    found: list[list[Stage]] = []
    levels = [_Level()]
    for token in _TOKEN.finditer(command):
        text, level = token[0], levels[-1]
        is_syntax = bool(token["operator"]) or not level.words
        if token["comment"]:
            break
        if is_syntax and text in _OPENERS:
            level.extend(token)
            levels.append(_Level())
        elif is_syntax and text in _CLOSERS and len(levels) > 1:
            found += levels.pop().end_pipeline()
            levels[-1].extend(token)
        elif text in ("|", "|&"):
            level.end_stage()
        elif is_syntax and text in _SEPARATORS:
            found += level.end_pipeline()
        else:
            level.extend(token)
            level.words.append(text)
    return found + levels[-1].end_pipeline()


def commands(command: str) -> list[Stage]:
    """The simple commands, each from its real program on: past `X=1`, `env` and `uv run`."""
    return [stage for pipeline in pipelines(command) for stage in pipeline if stage.words]


def _program_and_arguments(raw: list[str]) -> tuple[str, ...]:
    words = [_unquoted(word) for word in raw]
    first = 0
    while first < len(words):
        word = words[first]
        if word in _LAUNCHERS and words[first + 1 : first + 2] in (["run"], ["exec"]):
            if word == "coverage":
                return ("python", *words[first + 2 :])
            first += 2
        elif word in _WRAPPERS or _ASSIGNMENT.match(word) or (first and _is_option(word)):
            first += 1
        else:
            break
    return tuple(words[first:])


def _is_option(word: str) -> bool:
    return word.startswith("-") or word[:1].isdigit()


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
