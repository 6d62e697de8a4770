"""The plans that a project already has: where other tools keep them, and their text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from plateau_core.drafting.outline import content_lines, passages
from plateau_core.errors import PlateauError
from plateau_core.files import modified_at, parse_json, read_text
from plateau_core.host_paths import HOST_FOLDERS
from plateau_core.loose import as_list, as_mapping, as_text
from plateau_core.plan.model import MAX_PLAN_BYTES
from plateau_core.text import one_line

_CHECKLIST = "a checklist"
_PLACES = {
    "spec-kit": ("specs/*/tasks.md", ".specify/specs/*/tasks.md"),
    "OpenSpec": ("openspec/changes/*/tasks.md",),
    "Kiro": (".kiro/specs/*/tasks.md", ".kiro/specs/*/*/tasks.md"),
    "superpowers": ("docs/superpowers/plans/*.md",),
    "planning-with-files": ("task_plan.md", ".planning/task_plan.md", ".planning/*/task_plan.md"),
    "Ralph": (
        *(f"{folder}prd*.json" for folder in ("", "ralph/", ".ralph/", "scripts/ralph/", "tasks/")),
        *("plans/prd*.json", "fix_plan.md", "@fix_plan.md", ".ralph/*fix_plan.md"),
        "IMPLEMENTATION_PLAN.md",
    ),
    "a plan": (
        *(f"{folder}/plans/*.md" for folder in ("docs", *HOST_FOLDERS)),
        *("plans/*.md", "PLAN.md", "plan.md"),
    ),
    _CHECKLIST: ("*.md", "docs/*.md", "tasks/*.md"),
}
# Their boxes are a procedure to go through each time, or a form, and not work that is waiting.
_NOT_A_PLAN = re.compile(
    r"(?i)(?:.*[-_])?(?:releas(?:e|es|ing)|publishing|deploy(?:ment|ing)?|review|qa)"
    r"(?:[-_](?:process|checklist|guide|notes|procedure))?"
    r"|readme.*|contribut.*|change(?:log|s)|security|maintain.*|code.of.conduct|.*template.*"
    r"|agents|claude|gemini|skill|testing|onboarding|.*(?:runbook|guide).*|install.*|governance"
)
_STORY_LISTS = ("userStories", "user_stories", "stories", "tasks", "features", "items")
_STORY_CHECKS = re.compile(r"(?i)verif|validat|test_?command|quality_?(?:gate|check)|^checks?$")
_MOST_READ = 60
_MOST_LISTED = 2000


@dataclass(frozen=True)
class FoundPlan:
    path: Path
    kind: str
    open_items: int


def find_plans(root: Path) -> list[FoundPlan]:
    """Those with work still open, newest first."""
    kinds: dict[Path, str] = {}
    for kind, patterns in _PLACES.items():
        for path in islice((p for each in patterns for p in root.glob(each)), _MOST_LISTED):
            if kind != _CHECKLIST or not _NOT_A_PLAN.fullmatch(path.stem):
                kinds.setdefault(path, kind)
    # In a fresh clone all are as new, and names begin with a date or a number.
    order = sorted(kinds, key=lambda path: ((modified_at(path) or 0) // 60, path), reverse=True)
    plans = [path for path in order if kinds[path] != _CHECKLIST][:_MOST_READ]
    others = [path for path in order if kinds[path] == _CHECKLIST][:_MOST_READ]
    # TODO.md is as likely as any plan; another file may only happen to have boxes.
    likely = [path for path in order if path in plans or (path in others and _is_to_do(path))]
    listed = dict.fromkeys((*likely, *others))
    found = (FoundPlan(path, kinds[path], _open_items(path, kinds[path])) for path in listed)
    return [plan for plan in found if plan.open_items]


def read_source(path: Path) -> str:
    """A plan as Markdown. A folder stands for its `tasks.md`."""
    path = path / "tasks.md" if path.is_dir() else path
    text = read_text(path, MAX_PLAN_BYTES)
    if not text or not text.strip():
        raise PlateauError("missing or empty", file=path, fix="name a Markdown file or a prd.json")
    if path.suffix.lower() != ".json" and not re.match(r'\s*(?:\[\s*)?\{\s*"', text):
        return text
    data = parse_json(text, path)
    fields = as_mapping(data)
    stories = as_list(data) or next(
        filter(None, (as_list(fields.get(k)) for k in _STORY_LISTS)), []
    )
    lines = [line for story in map(as_mapping, stories) for line in _story(story)]
    if not lines:
        fix = "give it a `userStories` list, each with a `title`"
        raise PlateauError("there is no story in it", file=path, fix=fix)
    title = _first_text(fields, "description", "name", "project", "branchName") or "PLAN"
    checks = [f"- {check}" for check in _commands(fields)]
    return "\n".join([f"# {title}", *lines, *(["## Verification", *checks] if checks else [])])


def _is_to_do(path: Path) -> bool:
    return bool(re.search(r"(?i)to.?do|task|plan|roadmap|backlog", path.stem))


def _open_items(path: Path, kind: str) -> int:
    try:
        found = passages(content_lines(read_source(path)))
    except PlateauError:
        return 0
    work = [each for each in found if each.is_work and not each.optional]
    return sum(not each.ticked for each in work if each.head.boxed or kind != _CHECKLIST)


def _story(story: Mapping[str, Any]) -> Iterator[str]:
    if not (title := _first_text(story, "title", "name", "description", "story", "id")):
        return
    state = story.get("passes", story.get("status"))
    is_done = str(state).lower() in ("true", "done", "complete", "completed", "passed")
    name = str(story.get("id", ""))
    yield f"- [{'x' if is_done else ' '}] {one_line(name) + ': ' if name else ''}{title}"
    for key in ("acceptanceCriteria", "acceptance_criteria", "acceptance", "criteria", "steps"):
        yield from (f"  - Criterion: {one_line(as_text(each))}" for each in as_list(story.get(key)))
    yield from (f"  - {check}" for check in _commands(story))


def _commands(fields: Mapping[str, Any]) -> Iterator[str]:
    for key, value in fields.items():
        if _STORY_CHECKS.search(key):
            for each in as_list(value) or list(as_mapping(value).values()) or [value]:
                if text := one_line(as_text(each)):
                    yield f"Verify: {text if '`' in text else f'`{text}`'}"


def _first_text(fields: Mapping[str, Any], *keys: str) -> str:
    return one_line(next(filter(None, (as_text(fields.get(key)) for key in keys)), ""))
