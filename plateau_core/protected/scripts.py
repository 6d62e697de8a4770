"""The files that a gate's command names as its own judges."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plateau_core.content.kinds import is_source
from plateau_core.protected.names import CHECKERS, is_expectation, is_test
from plateau_core.root import relative
from plateau_core.shell.pipelines import Stage, commands

_PYTHON = re.compile(r"(?:python|pypy)[\d.]*")
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "source", "."})
_INTERPRETERS = _SHELLS | {"node", "deno", "bun", "tsx", "ts-node", "ruby", "perl", "php", "lua"}
_TEST_RUNNERS = frozenset({"pytest", "unittest", "jest", "vitest", "mocha", "rspec", "bats"})
_TOOL_MODULES = _TEST_RUNNERS | {"doctest", "coverage", "tox", "nox", "compileall", *CHECKERS}
_IMPORTED_BY = {"pytest": ("_pytest", "pluggy", "iniconfig")}
_COMPARERS = frozenset({"diff", "cmp"})
_CONFIG_OPTIONS = frozenset({"-c", "--config", "--config-file", "--rcfile", "--require"})
_FILE_OPTIONS = {"make": "-f", "awk": "-f", "sed": "-f", "just": "-f", "jq": "-f"}
_TAKES_A_VALUE = frozenset({"-W", "-X", "-o", "-O", "-I", "--import", "--loader"})
_MAX_NESTING = 3


def named_scripts(root: str, command: str) -> list[str]:
    """The scripts, tests and configuration that the command names, whether they exist or not."""
    found = []
    for folder, stage in stages(root, command):
        for word in _judging_words(stage):
            path = os.path.normpath(os.path.join(folder, word.partition("::")[0]))
            is_pattern = "*" in word and "**" not in word
            found += glob.glob(path) if is_pattern else [path]
    inside = [relative(root, path) for path in found if not os.path.isdir(path)]
    return [path for path in inside if not os.path.isabs(path) and not re.search("[$*<>]", path)]


def shadowing_paths(root: str, command: str, search_path: str) -> list[str]:
    """Where in the project a file would stand in for a program or module that the gate runs."""
    folders = [os.path.normpath(os.path.join(root, entry)) for entry in search_path.split(":")]
    found = [os.path.join(folder, "bash") for folder in folders]
    for here, stage in stages(root, command):
        if "/" not in stage.words[0]:
            found += [os.path.join(folder, stage.program) for folder in folders]
        if (module := _module(stage)) in _TOOL_MODULES:
            names = (f"{module}.py", f"{module}/__init__.py", f"{module}/__main__.py")
            found += [os.path.join(here, name) for name in names]
        for name in _IMPORTED_BY.get(module, ()):
            found += [os.path.join(here, name + ending) for ending in (".py", "/__init__.py")]
    return [path for full in found if not os.path.isabs(path := relative(root, full))]


def checkers_in(command: str) -> set[str]:
    found = [stage for _, stage in stages("", command)]
    names = {_module(stage) or stage.program for stage in found}
    names |= {word for stage in found if stage.program == "cargo" for word in stage.words[1:3]}
    return names & CHECKERS.keys()


def stages(folder: str, command: str, depth: int = 0) -> Iterator[tuple[str, Stage]]:
    """Each simple command with the folder it runs in, following `cd`, `make -C` and `bash -c`."""
    for stage in sorted(commands(command), key=lambda stage: stage.start):
        if stage.program == "cd" and len(stage.words) > 1:
            folder = os.path.normpath(os.path.join(folder, stage.words[1]))
        elif stage.program in _SHELLS and (inner := _value_of("-c", stage.words)):
            if depth < _MAX_NESTING:
                yield from stages(folder, inner, depth + 1)
        elif stage.program == "make" and "-C" in stage.words[:-1]:
            at = stage.words.index("-C")
            there, words = stage.words[at + 1], stage.words[:at] + stage.words[at + 2 :]
            yield os.path.normpath(os.path.join(folder, there)), replace(stage, words=words)
        else:
            yield folder, stage


def _judging_words(stage: Stage) -> Iterator[str]:
    program, *arguments = stage.words
    if "/" in program:
        yield program
    module = _module(stage)
    tool = module or stage.program
    if tool in _TEST_RUNNERS or tool in CHECKERS:
        yield from (value for name in _CONFIG_OPTIONS if (value := _value_of(name, arguments)))
    if tool in _TEST_RUNNERS:
        yield from (word for word in arguments if _names_a_test_file(word))
        if tool == "unittest":
            yield from filter(None, map(_test_module_file, arguments))
    elif module:
        if module not in _TOOL_MODULES:
            yield from _module_files(module)
    elif tool in _INTERPRETERS or _PYTHON.fullmatch(tool):
        yield from _script_argument(arguments)
    elif tool in _COMPARERS:
        yield from filter(is_expectation, arguments)
    elif tool in _FILE_OPTIONS and (value := _value_of(_FILE_OPTIONS[tool], arguments)):
        yield value


def _module(stage: Stage) -> str:
    return _value_of("-m", stage.words) if _PYTHON.fullmatch(stage.program) else ""


def _module_files(module: str) -> list[str]:
    path = module.replace(".", "/")
    return [f"{path}.py", f"{path}/__main__.py"]


def _names_a_test_file(word: str) -> bool:
    return not word.startswith("-") and is_source(word.partition("::")[0])


def _test_module_file(word: str) -> str:
    """`tests.test_cart.CartTest` is in `tests/test_cart.py`."""
    if not re.fullmatch(r"[\w.]+", word) or word.endswith(".py"):
        return ""
    parts = word.split(".")
    ends = [n for n, part in enumerate(parts, 1) if re.match(r"test(?!s$)", part)]
    path = "/".join(parts[: ends[0]]) + ".py" if ends else ""
    return path if is_test(path) else ""


def _script_argument(arguments: Sequence[str]) -> list[str]:
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if word in ("-c", "--eval", "-"):
            break
        is_path = is_source(word) or "/" in word or (previous != "-e" and word.isidentifier())
        is_option = word.startswith("-") or previous in _TAKES_A_VALUE
        if is_path and not is_option and word not in ("run", "test") and "(" not in word:
            return [word]
    return []


def _value_of(option: str, words: Sequence[str]) -> str:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == option:
            return following
        if word.startswith(f"{option}="):
            return word.partition("=")[2]
    return ""
