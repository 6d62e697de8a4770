"""A first plan, drafted from what the repository already has. A draft runs nothing."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from plateau_core.errors import PlateauError
from plateau_core.fences import Place
from plateau_core.files import text_or_empty
from plateau_core.plan.markdown import PlanLine, read_lines
from plateau_core.plan.model import Row
from plateau_core.plan.parser import MAX_PLAN_BYTES, parse_plan
from plateau_core.plan.steps import steps_of
from plateau_core.protected.names import is_configuration, is_test
from plateau_core.text import clip

# A file, what it must hold, and the test command that follows. The first match wins.
_DECLARED_COMMANDS = (
    ("Makefile", r"(?m)^test\s*:(?!=)", "make test"),
    ("Makefile", r"(?m)^check\s*:(?!=)", "make check"),
    ("justfile", r"(?m)^test\b.*:", "just test"),
    ("package.json", r'"test"\s*:\s*"(?!echo \\"Error: no test)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("gradlew", "", "./gradlew test"),
    ("pom.xml", "", "mvn -q test"),
    ("mix.exs", "", "mix test"),
    (".rspec", "", "bundle exec rspec"),
    ("Package.swift", "", "swift test"),
)
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test"}
_PYTHON_LOCKS = {"uv.lock": "uv run pytest -q", "poetry.lock": "poetry run pytest -q"}
_CHECK_COMMAND = re.compile(
    r"(?:pytest|make|just|tox|ruff|mypy|jest|vitest|tsc|npx|(?:npm|pnpm|yarn|bun) (?:run|test)"
    r"|(?:cargo|go|mix|dotnet|swift) (?:test|check|vet|build)|(?:uv|poetry) run"
    r"|python3? -m (?:pytest|unittest))(?: .*)?"
)
_CODE_SPAN = re.compile(r"`([^`]+)`")
_MAX_CHECKLISTS = 200


def detect_test_command(root: Path) -> str | None:
    for name, pattern, command in _DECLARED_COMMANDS:
        if (text := text_or_empty(root / name, MAX_PLAN_BYTES)) and re.search(pattern, text):
            return (command == "npm test" and _by_lock_file(root, _NODE_LOCKS)) or command
    return _python_test_command(root)


def draft_from_tests(root: Path) -> str | None:
    command = detect_test_command(root)
    return _plan_text("PLAN", [Row("T1", "the tests pass", "-", command)]) if command else None


def find_checklists(root: Path) -> list[Path]:
    """Markdown files near the top of the project that have an open box, newest first."""
    found = [*root.glob("*.md"), *root.glob("docs/*.md"), *root.glob("plans/*.md")]
    checklists = [
        path
        for path in found[:_MAX_CHECKLISTS]
        if any(
            line.boxed and not line.ticked for line in _prose(text_or_empty(path, MAX_PLAN_BYTES))
        )
    ]
    return sorted(checklists, key=lambda path: -path.stat().st_mtime)


def draft_from_markdown(text: str, command: str = "") -> str:
    """A row for each checkbox, else each step, else each section. A plan is left as it is.

    A row's gate is the check that its item names, else `command`. With neither it is left
    empty, which the parser reports until someone fills it in.
    """
    if parse_plan(text).rows:
        return text
    lines = _prose(text)
    if not lines:
        raise PlateauError("there is no text to draft a plan from")
    title = next((line.text[2:] for line in lines if line.text.startswith("# ")), "PLAN")
    steps = enumerate(steps_of(lines, lambda line: bool(_checks(line))), 1)
    return _plan_text(title, [_row(f"T{number}", step, command) for number, step in steps])


def _python_test_command(root: Path) -> str | None:
    patterns = ("tests/**/test*.py", "test/**/test*.py", "test_*.py", "*/tests/test*.py")
    first = next((path for pattern in patterns for path in root.glob(pattern)), None)
    if first is None:
        return None
    if command := _by_lock_file(root, _PYTHON_LOCKS):
        return command
    for folder in (".venv", "venv"):
        if (root / folder / "bin/pytest").exists():
            return f"{folder}/bin/python -m pytest -q"
    python = "python" if shutil.which("python") else "python3"
    if shutil.which("pytest") or "unittest" not in text_or_empty(first, MAX_PLAN_BYTES):
        return f"{python} -m pytest -q"
    top = first.relative_to(root).parts[0]
    needs_start = top in ("tests", "test") and not (root / top / "__init__.py").exists()
    return f"{python} -m unittest" + (f" discover -s {top}" if needs_start else "")


def _by_lock_file(root: Path, commands: dict[str, str]) -> str | None:
    return next((command for name, command in commands.items() if (root / name).exists()), None)


def _prose(text: str) -> list[PlanLine]:
    """The lines that hold text, with a wrapped list item as one."""
    lines: list[PlanLine] = []
    for line in read_lines(text):
        if line.place is not Place.TEXT or not line.text:
            continue
        last = lines[-1] if lines else None
        if last and last.is_item and not line.is_item and line.indent > last.indent:
            lines[-1] = replace(last, text=f"{last.text} {line.text}"[:2000])
        else:
            lines.append(line)
    return lines


def _checks(step: PlanLine) -> list[str]:
    return [span for span in _CODE_SPAN.findall(step.text) if _CHECK_COMMAND.fullmatch(span)]


def _row(row_id: str, step: PlanLine, command: str) -> Row:
    # Naming a test as the deliverable would exempt it, which only a person should choose to do.
    files = [
        span
        for span in _CODE_SPAN.findall(step.text)
        if re.fullmatch(r"[\w./-]+\.[a-z]{1,5}", span)
        and not (is_test(span) or is_configuration(span))
    ]
    action = clip(re.sub("[|｜]", "/", step.text.lstrip("# ").replace("**", "")), 200)
    gate = " && ".join(_checks(step)) or command
    return Row(row_id, action, ", ".join(files) or "-", gate, ticked=step.ticked)


def _plan_text(title: str, rows: Iterable[Row]) -> str:
    return f"# {title}\n\n" + "".join(f"{row.as_text()}\n" for row in rows)
