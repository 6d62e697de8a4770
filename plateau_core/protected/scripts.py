"""The files that a gate's command names as its own judges."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from plateau_core.content.kinds import is_source
from plateau_core.protected.names import CHECKERS, is_expectation, is_test
from plateau_core.root import relative
from plateau_core.shell.parser import Command, simple_commands
from plateau_core.shell.pipelines import Stage, stage_of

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
_RUNS_FILES = _INTERPRETERS | _TEST_RUNNERS | {"make", "npm", "pnpm", "yarn"}
# To these a script is data: the work that is being judged, and free to change.
_RUNS_NO_SCRIPT = {
    *CHECKERS,
    *_COMPARERS,
    *_FILE_OPTIONS,
    *(".", "[", "[[", "test", "echo", "printf", "cat", "head", "tail", "wc", "sort", "ls", "stat"),
    *("grep", "egrep", "fgrep", "rg", "git", "cp", "mv", "rm", "touch", "chmod", "file", "tee"),
    *("black", "isort", "prettier", "biome", "shellcheck", "shfmt", "sha256sum", "esbuild"),
}
_SCRIPT_NAME = re.compile(r"\.(?:sh|bash|zsh|fish|bats|py|[cm]?[jt]s|rb|pl|php|lua|exs|ps1|[Rr])$")
_HANDED_OVER = re.compile(r"\$\{?\w+\}?|\{\}|<\(.*")  # `$check`, xargs's `{}`, `<(cat a.sh)`
_MAX_NESTING = 3
_HERE = ("$PWD/", "${PWD}/", "$(pwd)/", "`pwd`/")
_TOP = "$(git rev-parse --show-toplevel)/"


def named_scripts(root: str, command: str) -> list[str]:
    """The scripts, tests and configuration that the command names, whether they exist or not.

    Behind a program that we do not know, it is every script of the project that is named. Where a
    shell is handed its script, as in a loop, it is every one that the whole command names.
    """
    found = []
    for folder, stage in stages(root, command):
        unsure = () if _is_known(stage.program) else _scripts_among(folder, stage.words)
        if _is_handed_its_script(stage):
            unsure = _scripts_among(folder, [command])
        for word in (*_judging_words(stage), *unsure):
            path = os.path.normpath(os.path.join(folder, word.partition("::")[0]))
            is_pattern = "*" in word and "**" not in word
            found += glob.glob(path) if is_pattern else [path]
    inside = [relative(root, path) for path in found if not os.path.isdir(path)]
    return [
        path
        for path in dict.fromkeys(inside)
        if not os.path.isabs(path) and not re.search("[$*<>]", path)
    ]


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
    for each in simple_commands(command, folder, {}):
        stage, moved = stage_of(each)
        if stage.words and stage.program != "cd":
            here = os.path.normpath(os.path.join(each.cwd, moved)) if moved else each.cwd
            words = (_spelt_out(word, each.cwd, folder) for word in _with_its_input(stage, each))
            yield from _stages_within(here, replace(stage, words=tuple(words)), depth)


def _with_its_input(stage: Stage, command: Command) -> tuple[str, ...]:
    """`sh < a.sh` and `cat a.sh | sh` as `sh a.sh`."""
    is_interpreter = stage.program in _INTERPRETERS or _PYTHON.fullmatch(stage.program)
    if not is_interpreter or not all(word.startswith("-") for word in stage.words[1:]):
        return stage.words
    piped = command.piped_from.words if command.piped_from else []
    script = command.input or (piped[-1] if piped[:1] == ["cat"] and piped[1:] else "")
    return (stage.words[0], script) if script else stage.words


def _spelt_out(word: str, here: str, top: str) -> str:
    for start, folder in (*((start, here) for start in _HERE), (_TOP, top)):
        if word.startswith(start):
            return os.path.join(folder or ".", word.removeprefix(start))
    return word


def _stages_within(folder: str, stage: Stage, depth: int) -> Iterator[tuple[str, Stage]]:
    if inner := _inline_commands(stage):
        if depth < _MAX_NESTING:
            yield from stages(folder, inner, depth + 1)
    elif stage.program == "make" and "-C" in stage.words[:-1]:
        at = stage.words.index("-C")
        there, words = stage.words[at + 1], stage.words[:at] + stage.words[at + 2 :]
        yield os.path.normpath(os.path.join(folder, there)), replace(stage, words=words)
    else:
        yield folder, stage
        # A program that we do not know may be a wrapper, of one that we do.
        runners = (at for at, word in enumerate(stage.words) if at and _runs_files(word))
        if not _is_known(stage.program) and (at := next(runners, 0)):
            yield from _stages_within(folder, replace(stage, words=stage.words[at:]), depth)


def _inline_commands(stage: Stage) -> str:
    """The text after `sh -c`, `bash -ec` or `eval`."""
    if stage.program == "eval":
        return " ".join(stage.words[1:])
    pairs = pairwise(stage.words) if stage.program in _SHELLS else ()
    return next((text for option, text in pairs if re.fullmatch(r"-[a-z]{0,6}c", option)), "")


def _runs_files(program: str) -> bool:
    return program != "." and (program in _RUNS_FILES or bool(_PYTHON.fullmatch(program)))


def _is_known(program: str) -> bool:
    return _runs_files(program) or program in _RUNS_NO_SCRIPT


def _is_handed_its_script(stage: Stage) -> bool:
    script = next((word for word in stage.words[1:] if not word.startswith("-")), "")
    return stage.program in _SHELLS and (not script or bool(_HANDED_OVER.fullmatch(script)))


def _scripts_among(folder: str, words: Sequence[str]) -> Iterator[str]:
    """The files named anywhere in the words, `--run=a.sh` and `'sh a.sh'` too, that can be run."""
    for name in dict.fromkeys(re.split(r"[\s=,:;&|()'\"]+", " ".join(words)) + list(words)):
        is_pattern = "*" in name and "**" not in name and "\0" not in name
        for path in glob.glob(name, root_dir=folder or None) if is_pattern else [name]:
            if _is_script(os.path.join(folder, path)):
                yield path


def _is_script(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with suppress(OSError), open(path, "rb") as file:
        return bool(_SCRIPT_NAME.search(path)) or file.read(2) == b"#!"
    return False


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
