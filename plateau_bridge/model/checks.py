"""The tests, builds, lints and type checks in a shell command line. On the hook path."""

from __future__ import annotations

import os
from functools import lru_cache

from plateau_core.shell.parser import Command
from plateau_core.shell.wrappers import layers

TEST, BUILD, LINT, TYPES = "test", "build", "lint", "types"


def _table(**words_by_kind: str) -> dict[str, str]:
    return {word: kind for kind, words in words_by_kind.items() for word in words.split()}


_PROGRAMS = _table(
    test="pytest py.test unittest tox nox jest vitest mocha ava rspec phpunit pest ctest bats"
    " gotestsum prove",
    types="tsc tsgo vue-tsc svelte-check mypy pyright basedpyright pyre phpstan psalm",
    lint="eslint oxlint stylelint standard markdownlint markdownlint-cli2 yamllint flake8 pylint"
    " rubocop standardrb phpcs shellcheck hadolint actionlint staticcheck swiftlint ktlint detekt"
    " clang-tidy cppcheck",
    build="gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc ninja msbuild webpack rollup"
    " esbuild tsup py_compile compileall",
)
_FORMATTERS = frozenset(("prettier", "black", "isort", "rustfmt"))  # a check with `--check`
# What a tool's subcommand, a package's script or a Makefile's target is, by its first word.
_GOALS = _table(
    test="test tests nextest",
    types="typecheck typechecks type types tsc mypy pyright dialyzer",
    lint="lint vet clippy credo analyze check eslint rubocop precommit",
    build="build compile assemble",
)
_SPECIAL_GOALS = {
    **dict.fromkeys(("cargo check", "cmake --build", "make", "make all", "xcodebuild"), BUILD),
    **dict.fromkeys(("deno check", "ty check", "pyrefly check", "astro check", "srb tc"), TYPES),
    **dict.fromkeys(("golangci-lint run", "pre-commit run", "biome ci"), LINT),
    **dict.fromkeys(("mvn package", "mvn install", "mvn verify"), BUILD),
}
_SCRIPT_RUNNERS = frozenset(
    ("uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "npm", "pnpm", "yarn", "bun", "mise")
) | {"turbo", "nx", "lerna", "composer"}
_MANY_GOALS = frozenset(("make", "mvn", "gradle", "xcodebuild"))
_TOOLS = _SCRIPT_RUNNERS | {
    *(*_MANY_GOALS, "go", "cargo", "mix", "just", "task", "deno", "dotnet", "swift", "zig", "dart"),
    *("flutter", "sbt", "bazel", "rake", "rails", "stack", "cabal", "playwright", "manage.py"),
    *("artisan", "next", "vite", "ng", "nuxt", "astro", "docusaurus", "docker", "meson", "cmake"),
    *("ruff", "biome", "ultracite", "golangci-lint", "pre-commit", "ty", "pyrefly", "srb"),
}
_ALIASES = {"mvnw": "mvn", "gradlew": "gradle", "gmake": "make"}
_INTERPRETERS = ("coverage", "php", "bash", "sh", "rtk")
_PLACES = ("--filter", "-F", "--prefix", "-C", "--dir", "--cwd", "--workspace", "workspace")
_TEST_SCRIPTS = ("test_", "run_tests", "run-tests", "test.", "runtests")
_NO_RUN = frozenset(("--version", "--help", "--init", "--showConfig", "--watch", "--dry-run"))
_ONLY_COUNTS = ("wc", "grep -c", "grep -q")


class Check:
    __slots__ = ("command", "folder", "is_masked", "is_unseen", "kind", "needs", "outcome")

    def __init__(self, kind: str, command: str, folder: str) -> None:
        self.kind = kind  # test, build, lint or types
        self.command = command  # its own words: no `cd`, pipe or redirection. Not redacted.
        self.folder = folder
        self.is_masked = False  # its exit status is not the line's
        self.is_unseen = False  # its output went to a file, or was only counted
        self.needs: Check | None = None  # it runs only if that one's status is 0
        self.outcome = ""  # "ok", "fail", or empty when the call does not show it


def checks_in(commands: list[Command]) -> list[Check]:
    found: list[Check] = []
    last = max((n for n, each in enumerate(commands) if each.words), default=0)
    unbroken = None  # the last check, while only `&&` has followed it
    for index, each in enumerate(commands):
        kinds = (check_kind(words) for words, _ in layers(each.words)) if each.words else ()
        if kind := next(filter(None, kinds), ""):
            check = Check(kind, " ".join(map(_as_one_word, each.words)), each.cwd)
            check.is_masked = each.nested or not all(map(_passes_status, commands[index:last]))
            check.is_unseen = each.nested or _hides_output(commands, index)
            check.needs, unbroken = unbroken, check
            found.append(check)
        unbroken = unbroken if _passes_status(each) else None
    return found


def _as_one_word(word: str) -> str:
    """`-k "a or b"` must run the same again. A glob or a variable stays as it was written."""
    if set(word).isdisjoint(" |&;<>") or "$" in word:
        return word
    return "'" + word.replace("'", "'\\''") + "'"


def _passes_status(command: Command) -> bool:
    return command.then in ("&&", ")", "")


def _hides_output(commands: list[Command], index: int) -> bool:
    stage = commands[index]
    for later in commands[index + 1 : index + 9]:
        stage = later if later.piped_from is stage else stage
    is_counted = " ".join(stage.words[:2]).startswith(_ONLY_COUNTS)
    logs = {name for name in stage.outputs if name != "/dev/null"}
    is_read_back = any(logs.intersection(later.words) for later in commands[index + 1 : index + 9])
    return is_counted or stage.then == "&" or (bool(logs) and not is_read_back)


def check_kind(words: list[str]) -> str:
    """What kind of check a simple command is, or nothing."""
    program, arguments = _program(words[0]), words[1:]
    operands = [word for word in arguments if not word.startswith("-")]
    if not _NO_RUN.isdisjoint(arguments):
        return ""
    if program in _PROGRAMS:
        return _PROGRAMS[program]
    if program in _TOOLS:
        return _kind_of_goals(program, arguments)
    if program in _FORMATTERS:
        return LINT if "--check" in arguments else ""
    if program == "node":
        return TEST if "--test" in arguments else ""
    if program == "ruby":
        return TEST if any(word.endswith("_test.rb") for word in operands) else ""
    if program.startswith(("python", "pypy")) or program in _INTERPRETERS:
        rest = operands[1:] if operands[:1] == ["run"] else operands
        return check_kind(words[words.index(rest[0], 1) :][:8]) if rest else ""
    return TEST if program.startswith(_TEST_SCRIPTS) else ""


@lru_cache(maxsize=256)
def _program(word: str) -> str:
    """`./gradlew`, `tsc.cmd` and `eslint@9` by their usual names."""
    name = os.path.basename(word).partition("@")[0].removesuffix(".exe").removesuffix(".cmd")
    return _ALIASES.get(name, name)


def _kind_of_goals(tool: str, arguments: list[str]) -> str:
    pairs = zip(["", *arguments], arguments, strict=False)
    words = [word for before, word in pairs if before not in _PLACES and word not in _PLACES]
    goals = [word for word in words if word[:1] not in "-+" and "=" not in word]
    goals = ["--build"] if "--build" in words and tool == "cmake" else goals
    if tool in _SCRIPT_RUNNERS:
        goals = goals[1:] if goals[:1] in (["run"], ["exec"], ["dlx"], ["run-script"]) else goals
        if goals and (kind := check_kind(words[words.index(goals[0]) :][:8])):
            return kind
    if goals[:1] in (["fmt"], ["format"]):
        return LINT if any(word.startswith(("--check", "--verify")) for word in words) else ""
    goals = [goal for goal in goals if not goal.isdecimal()]  # `make -j 8`
    kinds = [
        _SPECIAL_GOALS.get(f"{tool} {goal}".strip()) or _kind_of_name(goal)
        for goal in (goals if tool in _MANY_GOALS else goals[:1]) or [""]
    ]
    return TEST if TEST in kinds else next(filter(None, kinds), "")


def _kind_of_name(goal: str) -> str:
    """`test:unit`, `:app:test`, `css:build`, `type-check`, `compileJava`."""
    parts = goal.replace("-", ":").replace(".", ":").strip(":").split(":")
    if "watch" in parts or "dev" in parts[:1]:
        return ""
    if parts[0] == "check" and parts[-1] in _GOALS:
        return _GOALS[parts[-1]]
    task = goal.rpartition(":")[2]
    verb = next((task[:n] for n, letter in enumerate(task) if letter.isupper()), task)
    return _GOALS.get(parts[0]) or _GOALS.get(verb, "")
