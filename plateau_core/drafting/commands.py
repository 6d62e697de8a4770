"""What a command is for, and whether it can be a gate, judged by reading it."""

from __future__ import annotations

import re
from pathlib import Path

from plateau_core.drafting.recipes import lines_behind
from plateau_core.shell.pipelines import commands

_TEST_RUNNER = (
    r"pytest|py\.test|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|pest|bats|ctest|gotestsum"
    r"|python[\d.]* (?:-m (?:pytest|unittest)|manage\.py test)|node\b.* --test|cargo nextest"
    r"|(?:cargo|go|mix|dotnet|swift|deno|bun|dart|flutter|playwright|rails|rake|sbt|stack|cabal"
    r"|bazel|zig build|php artisan)(?: \+\S+)? test|(?:mvnw?|gradlew?|xcodebuild)\b.*[ :]test\w*"
)
_CHECKER = (
    r"ruff|mypy|pyright|flake8|pylint|tsc|vue-tsc|eslint|biome|golangci-lint|rubocop|shellcheck"
    r"|phpstan|swiftlint|python[\d.]* -m (?:mypy|ruff)|openspec validate|git diff --check"
    r"|(?:cargo|go|mix|dotnet|swift|deno|dart|flutter|vite|next|mvnw?|gradlew?)"
    r" (?:check|clippy|vet|build|compile|credo|lint|analyze|verify)"
    r"|(?:cargo|deno|mix|black|prettier)\b.* --check\S*"
    r"|(?:make|just|task|mise|npm|pnpm|yarn|bun|composer|turbo|nx|deno task)\b.*"
    r"[ :](?:test|check|lint|type-?check|build|verify|validate|e2e|ci(?<!npm ci))\S*"
    r"|(?:(?:ba)?sh )?\S*(?:test|check|verify)\S*\.sh"
)
_RUNS_TESTS = re.compile(rf"(?<![\w.-])(?:{_TEST_RUNNER})(?![\w./-])")
_CHECK = re.compile(rf"(?:{_TEST_RUNNER}|{_CHECKER})(?: |$)")
_PROGRAM = re.compile(
    r"python[\d.]*|node|deno|bunx?|tsx|ruby|php|perl|java|(?:ba|z)?sh|npm|pnpm|yarn|make|just|task"
    r"|cargo|go|mix|dotnet|swift|uvx?|cmake|docker|git|grep|rg|test|diff|cmp|jq|curl|cat|ls|wc|find"
)
_ONLY_SHOWS = re.compile(
    r"(?:cd|cat|ls|head|tail|wc|echo|find|tree|sed|sort|open|git (?:status|log|show|branch)"
    r"|git diff(?!.* --(?:check|quiet|exit-code)))(?: |$)"
)
_FORMATTER = re.compile(
    r"(?<![\w./-])(?:(?:ruff|mix|dotnet|dart) format|(?:go|cargo(?: \+\S+)?|deno|terraform|zig) fmt"
    r"|black|isort|rustfmt|pre-commit run|php-cs-fixer fix|phpcbf|pint|go mod tidy|cargo fix)"
    r"(?![\w.=-])(?!.*(?:--check|--diff|--dry-run|--verify|--test|--set-exit| -check| -diff))"
)
_FIXER = re.compile(
    r" --(?:fix|write|apply|autocorrect|auto-correct|in-place|update-?[sS]napshots?"
    r"|snapshot-update)(?![\w=-]*(?:dry-run|=false))|spotless:?[aA]pply"
    r"|\b(?:gofmt|gofumpt|goimports|prettier|shfmt)\b.* -w\b|\b(?:jest|vitest)\b.* -u\b"
    r"|\brubocop\b.* -[aA]\b|\b(?:sed|clang-format|yapf|autopep8)\b.* -i\b"
)
_NEVER_ENDS = re.compile(
    r" --(?:watch(?:All)?|ui|serve)(?![\w-]|[= ]false)|\b(?:cargo[ -]watch|vitest (?:watch|dev)"
    r"|watchexec|nodemon|ptw|cypress open|uvicorn|runserver|http\.server|tail -f|flask run"
    r"|(?:rails|mix) (?:phx\.)?server|compose up(?!.* (?:-d|--wait|--abort|--exit)))\b"
)
_SERVES = re.compile(
    r"\b(?:npm|pnpm|yarn|bun|make|just|task|next|vite|tauri|wrangler)(?: run)?"
    r" (?:dev|start|serve|preview|watch)\b"
)
_ACTS = re.compile(
    r"(?:rm|mv|cp|mkdir|chmod|touch|kill|pkill|sudo|ssh|gh|kubectl|terraform|npm (?:ci|i)"
    r"|git (?!diff|grep|status|log|show|ls-files|check-ignore)\S+"
    r"|(?:\S+ ){1,3}(?:db:)?(?:install|add|init|sync|deploy|publish|release|migrate|push|generate"
    r"|upgrade|up|down))(?:[ :]|$)"
)
_MESSAGE = re.compile(r"""\b(?:echo|printf) (?:"[^"]*"|'[^']*'|[^;&|])*""")
_PLACEHOLDER = re.compile(r"<[A-Za-z][\w -]*>|(?<!\S)\.\.\.(?!\S)|…|/?path/to/")


def is_check(command: str) -> bool:
    """Whether it runs a known test runner, linter or build, wherever the plan mentions it."""
    return any(_CHECK.match(stage) for stage in _stages(command))


def is_command(text: str) -> bool:
    """Whether text that a plan says to run starts as a command does, and is no name or code."""
    found = commands(text)
    if not found or re.match(r"[\w.]+\(|\w+ (?:=|:=) ", text):
        return False
    words = next((stage for stage in found if stage.program != "cd"), found[0]).words
    if words[0].startswith(("./", "bin/", "scripts/")) or text.startswith(("uv run", "npx ")):
        return True
    has_option = any(re.match(r"--?[a-z]", word) for word in words[1:])
    named = _PROGRAM.fullmatch(words[0]) or (
        has_option and re.fullmatch(r"[a-z][\w./-]*", words[0])
    )
    return is_check(text) or bool(named and len(words) > 1)


def only_shows(command: str) -> bool:
    return all(_ONLY_SHOWS.match(stage) for stage in _stages(command))


def runs_tests(root: Path, command: str) -> bool:
    return any(map(_RUNS_TESTS.search, lines_behind(root, command)))


def harm(root: Path, command: str) -> str:
    """Why it must not run at every stop, counting the recipes that it calls. Else empty."""
    lines = (_MESSAGE.sub("", line) for line in lines_behind(root, command))
    parts = [
        part for line in lines for part in re.split(r"&&|[;|]", line) if "install " not in part
    ]
    if any(_FORMATTER.search(part) or _FIXER.search(part) for part in parts):
        return "it rewrites the source"
    if _SERVES.search(command) or any(map(_NEVER_ENDS.search, parts)):
        return "it does not end by itself"
    return ""


def objection(root: Path, command: str) -> str:
    """Why a command that a plan names cannot be a gate. Else empty."""
    if _PLACEHOLDER.search(re.sub(r"'[^']*'|\"[^\"]*\"", "", command)):
        return "it has a blank to fill in"
    if "<<" in command or "\n" in command:
        return "it takes several lines; put it in a script"
    if re.search(r"""\b(?:cd|-C) ["']?[/~]""", command):
        return "it runs outside the project"
    if any(_ACTS.match(stage) and not _CHECK.match(stage) for stage in _stages(command)):
        return "it changes things"
    if re.search(r"\b(?:curl|wget|http|nc) ", command):
        return "it needs a server"
    return harm(root, command)


def _stages(command: str) -> list[str]:
    return [" ".join((stage.program, *stage.words[1:])) for stage in commands(command)]
