"""The command that runs a repository's tests: all of them, once, and changing no source."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from plateau_core.drafting.commands import harm, runs_tests
from plateau_core.drafting.recipes import (
    COMPOSER,
    DENO,
    TASK_RUNNERS,
    package_scripts,
    read_toml,
)
from plateau_core.files import names_in, object_or_empty, text_or_empty
from plateau_core.loose import as_list, as_mapping, as_text

_TEST_TASKS = ("test", "tests")
# These count only if they are seen to run tests: many a `check` only lints.
_OTHER_TASKS = ("test:ci", "test:run", "test-all", "test:all", "check", "test:unit", "test-unit")
_NODE_LOCKS = {
    "pnpm-workspace.yaml": "pnpm",
    "pnpm-lock.yaml": "pnpm",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "yarn.lock": "yarn",
}
_NODE_WORKSPACES = {
    "npm": "npm test --workspaces --if-present",
    "pnpm": "pnpm -r test",
    "bun": "bun run --filter '*' test",
    "yarn": "yarn workspaces foreach -A run test",
}
_NODE_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}
_PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "manage.py")
_PYTHON_TESTS = (
    *(f"{folder}/**/test*.py" for folder in ("tests", "test", "testing")),
    *("tests/**/*_test.py", "test_*.py", "*_test.py"),
)
_PACKAGED_PYTHON_TESTS = ("*/tests/**/test*.py", "src/**/test_*.py", "*/tests.py", "*/test_*.py")
# A file's name, and the command that follows from it. The first match wins.
_BY_MANIFEST = (
    (r"gradlew", "./gradlew test"),
    (r"build\.gradle(?:\.kts)?", "gradle test"),
    (r"mvnw", "./mvnw -q test"),
    (r"pom\.xml", "mvn -q test"),
    (r"build\.sbt", "sbt test"),
    (r"project\.clj", "lein test"),
    (r"mix\.exs", "mix test"),
    (r"gleam\.toml", "gleam test"),
    (r"rebar\.config", "rebar3 eunit"),
    (r"Package\.swift", "swift test"),
    (r".*\.(?:slnx?|[cf]sproj)", "dotnet test"),
    (r"build\.zig", "zig build test"),
    (r"stack\.yaml", "stack test"),
    (r".*\.cabal|cabal\.project", "cabal test all"),
    (r"dune-project", "dune test"),
)
_NOT_A_PART = re.compile(
    r"(?i)[._].*|node_modules|vendor|third.party|docs?|website|examples?|samples?|templates?"
    r"|tests?|e2e|scripts|tools|bench(?:marks?)?|fuzz|build|dist|target|venv"
)
_MOST_PARTS = 6


def detect_test_command(root: Path) -> str | None:
    """The root's own, else those of the projects just below it, such as `backend/`."""
    if command := _of_folder(root):
        return command
    parts = [name for name in names_in(root) if not _NOT_A_PART.fullmatch(name)]
    found = {name: command for name in parts if (command := _of_folder(root / name, part=True))}
    if len(found) > _MOST_PARTS:
        return None
    return _in_each(found) or _python_runner(root, _PACKAGED_PYTHON_TESTS)


def _of_folder(folder: Path, part: bool = False) -> str | None:
    if not folder.is_dir():
        return None
    for runner in TASK_RUNNERS:
        recipes = runner.recipes(folder)
        names = [name for name in (*_TEST_TASKS, *_OTHER_TASKS) if recipes.get(name)]
        if command := _first_fit(folder, {name: f"{runner.command} {name}" for name in names}):
            return command
    if commands := [command for detect in _ECOSYSTEMS if (command := detect(folder))]:
        # A package script often wraps the other language's tests.
        wraps = commands[0] == _node(folder) and _wraps_another_language(folder)
        return commands[0] if wraps else " && ".join(commands)
    return None if part else _python_runner(folder, _PYTHON_TESTS)


def _first_fit(folder: Path, tasks: dict[str, str]) -> str | None:
    for name, command in tasks.items():
        if (name in _TEST_TASKS or runs_tests(folder, command)) and not harm(folder, command):
            return command
    return None


def _in_each(commands: dict[str, str]) -> str:
    placed = [f"cd {shlex.quote(folder)} && {command}" for folder, command in commands.items()]
    return placed[0] if len(placed) == 1 else " && ".join(f"({each})" for each in placed)


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def _wraps_another_language(folder: Path) -> bool:
    script = as_text(package_scripts(folder).get("test"))
    return bool(re.search(r"pytest|unittest|(?:cargo|go|mix|dotnet) test|rspec|phpunit", script))


def _node(folder: Path) -> str | None:
    manifest = object_or_empty(folder / "package.json")
    if not manifest:
        return None
    manager = _package_manager(folder)
    if command := _node_script(folder, manager) or _node_workspace(folder, manager):
        return command
    installed = {*as_mapping(manifest.get("devDependencies"))}
    run = {"npm": "npx", "pnpm": "pnpm exec", "bun": "bunx"}.get(manager, manager)
    for package, command in _NODE_RUNNERS.items():
        if package in installed:
            return f"{run} {command}"
    patterns = ("*.test.[jt]s", "src/**/*.test.[jt]s", "test*/**/*.test.[jt]s")
    return "bun test" if manager == "bun" and _first_file(folder, patterns) else None


def _package_manager(folder: Path) -> str:
    manifest = object_or_empty(folder / "package.json")
    engine = as_mapping(as_mapping(manifest.get("devEngines")).get("packageManager"))
    declared = as_text(manifest.get("packageManager") or engine.get("name")).partition("@")[0]
    if declared in _NODE_WORKSPACES:
        return declared
    return next((name for lock, name in _NODE_LOCKS.items() if _has(folder, lock)), "npm")


def _node_script(folder: Path, manager: str) -> str | None:
    scripts = package_scripts(folder)
    tasks = {}
    for name in (*_TEST_TASKS, *_OTHER_TASKS):
        script = as_text(scripts.get(name))
        if re.fullmatch(r"(?:echo [^&;]*|true|exit \d|[&; ])*", script):
            continue
        # `bun test` is Bun's own runner, not the script.
        command = f"{manager} {name if name == 'test' and manager != 'bun' else f'run {name}'}"
        if re.search(r"(?:react-scripts|craco|react-app-rewired) test", script):
            command = f"CI=true {command}"
        elif re.search(r"\bng test(?!.*watch)", script):
            command += " -- --watch=false" if manager == "npm" else " --watch=false"
        tasks[name] = command
    return _first_fit(folder, tasks)


def _node_workspace(folder: Path, manager: str) -> str | None:
    members = list(_members(folder))
    fit = {member: command for member in members if (command := _node_script(member, manager))}
    with_script = [member for member in members if "test" in package_scripts(member)]
    is_classic_yarn = manager == "yarn" and not _has(folder, ".yarnrc.yml")
    if fit and not is_classic_yarn and with_script == [m for m in fit if fit[m].endswith(" test")]:
        return _NODE_WORKSPACES[manager] if with_script else None
    each = {str(member.relative_to(folder)): command for member, command in fit.items()}
    return f"({_in_each(each)})" if len(each) == 1 else _in_each(each) or None


def _members(folder: Path) -> Iterator[Path]:
    declared = object_or_empty(folder / "package.json").get("workspaces")
    patterns = as_list(declared) or as_list(as_mapping(declared).get("packages"))
    listed = text_or_empty(folder / "pnpm-workspace.yaml")
    for pattern in map(as_text, patterns or re.findall(r"""(?m)^ *- *["']?([^\s"']+)""", listed)):
        if re.match(r"(?:\./)?[\w@]", pattern) and ".." not in pattern:
            found = folder.glob(re.sub(r"\*+", "*", pattern) + "/package.json")
            yield from sorted(path.parent for path in found)


def _rust(folder: Path) -> str | None:
    if not _has(folder, "Cargo.toml"):
        return None
    is_workspace = "workspace" in read_toml(folder / "Cargo.toml")
    return "cargo test --workspace" if is_workspace else "cargo test"


def _go(folder: Path) -> str | None:
    """`./...` stops at a module's edge, so a workspace names each module."""
    work = text_or_empty(folder / "go.work")
    modules = re.findall(r"(?m)^(?:use)?[ \t]*(\.(?:/[\w./-]*)?)[ \t]*(?://.*)?$", work)
    modules = modules or ["."] * _has(folder, "go.mod")
    return " ".join(["go test", *(f"{m.rstrip('/')}/..." for m in modules)]) if modules else None


def _python(folder: Path) -> str | None:
    if not _has(folder, *_PYTHON_MANIFESTS, *_PYTHON_LOCKS, "requirements.txt"):
        return None
    is_package = _has(folder, *_PYTHON_MANIFESTS)
    return _python_runner(folder, _PYTHON_TESTS + _PACKAGED_PYTHON_TESTS * is_package)


def _python_runner(folder: Path, patterns: tuple[str, ...]) -> str | None:
    first = _first_file(folder, patterns)
    if first is None:
        return None
    prefix = _python_manager(folder)
    venv = next((name for name in (".venv", "venv") if _has(folder, f"{name}/bin/pytest")), "")
    python = f"{venv}/bin/python" if venv else "python" if shutil.which("python") else "python3"
    settings = "".join(
        text_or_empty(path)
        for pattern in ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "requirements*.txt")
        for path in folder.glob(pattern)
    )
    if _has(folder, "manage.py") and "pytest" not in settings:
        return f"{f'{prefix} python' if prefix else python} manage.py test"
    if prefix:
        return f"{prefix} pytest -q"
    if venv or shutil.which("pytest") or "unittest" not in text_or_empty(first):
        return f"{python} -m pytest -q"
    top = first.relative_to(folder).parts[0]
    needs_start = top in ("tests", "test") and not _has(folder, f"{top}/__init__.py")
    return f"{python} -m unittest" + (f" discover -s {top}" if needs_start else "")


def _python_manager(folder: Path) -> str:
    """The prefix that runs a program where pytest is installed."""
    project = read_toml(folder / "pyproject.toml")
    tools = as_mapping(project.get("tool"))
    locked = (name for lock, name in _PYTHON_LOCKS.items() if _has(folder, lock))
    manager = next(locked, "") or next((name for name in ("uv", "poetry") if name in tools), "")
    if manager != "uv":
        return manager and f"{manager} run"
    settings, groups = as_mapping(tools.get("uv")), as_mapping(project.get("dependency-groups"))
    about = as_mapping(project.get("project"))
    defaults = [groups.get(name) for name in as_list(settings.get("default-groups")) or ["dev"]]
    installed = repr([defaults, settings.get("dev-dependencies"), about.get("dependencies")])
    if not re.search("pytest|include-group", installed) and settings.get("default-groups") != "all":
        for option, lists in ("group", groups), ("extra", about.get("optional-dependencies")):
            for name, packages in as_mapping(lists).items():
                if "'pytest" in repr(packages):
                    return f"uv run --{option} {shlex.quote(name)}"
    return "uv run"


def _first_file(folder: Path, patterns: tuple[str, ...]) -> Path | None:
    found = (path for pattern in patterns for path in folder.glob(pattern))
    return next((path for path in found if "node_modules" not in path.parts), None)


def _ruby(folder: Path) -> str | None:
    if _has(folder, ".rspec", "spec/spec_helper.rb"):
        return "bundle exec rspec"
    if _has(folder, "bin/rails"):
        return "bin/rails test"
    return "bundle exec rake test" if _has(folder, "Rakefile") and _has(folder, "test") else None


def _php(folder: Path) -> str | None:
    names = [name for name in (*_TEST_TASKS, "phpunit") if name in COMPOSER.recipes(folder)]
    if command := _first_fit(folder, {name: f"composer {name}" for name in names}):
        return command
    if _has(folder, "tests/Pest.php"):
        return "vendor/bin/pest"
    configured = _has(folder, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
    return "vendor/bin/phpunit" if configured else None


def _deno(folder: Path) -> str | None:
    if not _has(folder, "deno.json", "deno.jsonc") or _node(folder):
        return None
    declared = "test" in DENO.recipes(folder) and not harm(folder, "deno task test")
    return "deno task test" if declared else "deno test"


def _by_manifest(folder: Path) -> str | None:
    names = names_in(folder)
    if "pubspec.yaml" in names:
        is_flutter = "sdk: flutter" in text_or_empty(folder / "pubspec.yaml")
        return "flutter test" if is_flutter else "dart test"
    for pattern, command in _BY_MANIFEST:
        if any(re.fullmatch(pattern, name) for name in names):
            return command
    if re.search(r"(?i)enable_testing|\bCTest\b", text_or_empty(folder / "CMakeLists.txt")):
        return "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure"
    return None


_ECOSYSTEMS: tuple[Callable[[Path], str | None], ...] = (
    _node,
    _deno,
    _rust,
    _go,
    _python,
    _ruby,
    _php,
    _by_manifest,
)
