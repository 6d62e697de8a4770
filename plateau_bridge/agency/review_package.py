"""All that an independent reviewer is given: what was asked, the handoff, the diff, the files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.model import Kind, Part, line
from plateau_bridge.handoff.story import read_story
from plateau_bridge.review.spans import REVISION, ChangeReader, ChangeSet, Span
from plateau_bridge.store.connection import reading
from plateau_core.changes.patch import FileDiff
from plateau_core.checkpoint.task_info import TaskInfo, look_at
from plateau_core.errors import PlateauError
from plateau_core.files import write_atomic
from plateau_core.git import branch_point
from plateau_core.host_paths import INSTRUCTION_FILES, PROJECT_SETTINGS
from plateau_core.plan.model import Row
from plateau_core.proof.snapshot import Snapshot
from plateau_core.redact import redact
from plateau_core.tasks.model import Binding
from plateau_core.tasks.task import Task
from plateau_core.text import clip, encodable, inert

DIFF_FILE = "PLATEAU-REVIEW.diff"
_MAX_DIFF_CHARS = 120_000
_MAX_LINE_CHARS = 500
_MAX_ROW_CHARS = 2000
_MOST_REQUESTS = 20
# The goal, the branch's name and the ticks may be the implementer's. The rest name what the copy
# does not have.
_LEFT_OUT = ("goal", "worktree", "steps", "next action", "binding", "done means", "diff", "changed")
_NO_REQUEST = "No request is on record. Judge whether the change is complete and does what it says."


@dataclass(frozen=True)
class ReviewPackage:
    task: Task
    rows: Mapping[str, str]  # what each asks for
    handoff: str
    changes: ChangeSet
    content: Snapshot

    @property
    def diff(self) -> str:
        """As many whole files as fit. `DIFF_FILE` has them all."""
        shown, left_out, room = [], [], _MAX_DIFF_CHARS
        for file in self.changes.files:
            if len(text := _numbered(file)) <= room:
                shown.append(text)
                room -= len(text)
            else:
                left_out.append(file.path)
        if left_out:
            shown.append(
                f"Left out for room, and in {DIFF_FILE}: {clip(', '.join(left_out), 4000)}"
            )
        return inert("\n".join(shown))

    def copy_to(self, folder: Path) -> None:
        """Text files alone: no history or journal, no link to them, nothing that steers a host."""
        for path in self.content.files:
            if path in PROJECT_SETTINGS or path.rpartition("/")[2] in INSTRUCTION_FILES:
                continue
            if (data := self.content.read(path)) is not None and b"\0" not in data[:8000]:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)
        write_atomic(folder / DIFF_FILE, encodable("\n".join(map(_numbered, self.changes.files))))


def review_package(task: Task, session: str, span: Span) -> ReviewPackage:
    """Measured now. It raises if there is nothing to review."""
    task_info = look_at(task)
    with reading(task.root) as db:
        reader = ChangeReader(db, task_info.status, session)
        changes = reader.read(span)
        if not (changes.files or span.kind) and (fork := branch_point(task.root)):
            changes = replace(reader.read(Span(REVISION, fork[1])), title=f"since {fork[0]}")
    if not changes.files:
        fix = "say where the work begins with --since"
        raise PlateauError(
            f"nothing changed {changes.title}, so there is nothing to review", fix=fix
        )
    rows = dict(_rows(task_info)) or {"request": _requests(task.root, changes) or _NO_REQUEST}
    return ReviewPackage(task, rows, _handoff(task_info), changes, reader.present)


def _rows(task_info: TaskInfo) -> Iterator[tuple[str, str]]:
    """As approved, since the implementer can edit the plan. A tick is its claim: none is shown."""
    status = task_info.status
    rows = [each if isinstance(each, Row) else each.row for each in status.in_plan_order]
    if status.approval:
        rows = sorted([*status.approval.rows, *status.approval.steps], key=lambda row: row.line)
    for row in rows:
        parts = [row.action, row.deliverable and f"deliverable: {row.deliverable}"]
        parts.append(row.command and f"gate: {row.command}")
        yield row.id, clip(redact(" | ".join(filter(None, parts))), _MAX_ROW_CHARS)
    if not rows and (criteria := task_info.contents.criteria):
        yield from ((f"AC{n}", clip(redact(c), _MAX_ROW_CHARS)) for n, c in enumerate(criteria, 1))


def _requests(root: Path, changes: ChangeSet) -> str:
    """What the person said in the sessions that made these changes."""
    turns = sorted((t for turns in changes.turns.values() for t in turns), key=lambda t: t.time)
    said = []
    for session in dict.fromkeys(turn.session for turn in turns):
        story = read_story(root, session)
        said += [turn.text for turn in story.asked if not story.is_dropped(turn.text)]
    kept = [*said[:1], *said[1:][-_MOST_REQUESTS:]]
    listed = [f"  - {clip(redact(words), _MAX_ROW_CHARS)}" for words in kept]
    lead = "What the person asked for, oldest first. Later words outrank earlier ones."
    return "\n".join([lead, *listed]) if listed else ""


def _handoff(task_info: TaskInfo) -> str:
    handoff = build_handoff(task_info.task, kind=Kind.REVIEW)
    goal = task_info.contents.goal
    # A gate's line has the plan's present words.
    left_out = (*_LEFT_OUT, "gate") if task_info.status.binding is Binding.DRIFTED else _LEFT_OUT
    lines = [line(Part.AIM, f"goal: {goal}")] if goal else []
    lines += [
        each
        for each in handoff.lines
        if each.part not in (Part.READ, Part.HEADER) and each.topic not in left_out
    ]
    return replace(handoff, lines=tuple(lines), left_out=0).text.partition("\n<plateau_handoff")[0]


def _numbered(file: FileDiff) -> str:
    """Each line with its number, since a model cannot be relied on to count."""
    facts = [file.status, file.old_path and f"from {file.old_path}", "binary" * file.binary]
    rows = [f"=== {file.path} ({', '.join(filter(None, [*facts, file.note]))})"]
    for hunk in file.hunks:
        rows.append(f"@@ {hunk.heading}".rstrip())
        rows += [
            f"{each.new or each.old:>5} {each.sign}{each.text[:_MAX_LINE_CHARS]}"
            for each in hunk.lines
            if each.sign in " +-"
        ]
    return redact("\n".join(rows))
