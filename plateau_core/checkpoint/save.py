"""Writing a checkpoint: first the exact changes, to be shown, and then those changes."""

from __future__ import annotations

import codecs
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from plateau_core.checkpoint.copies import (
    copies_folder,
    keep_copies,
    note_as_ours,
    written_by_others,
)
from plateau_core.checkpoint.decisions import read_decision_log, refuse_unappendable_log
from plateau_core.checkpoint.draft import (
    Checkpoint,
    goal_of,
    marked_phase,
    proving_gate,
    trusted_position,
)
from plateau_core.checkpoint.files import (
    ASSERTED,
    DECISION_LOG,
    PENDING,
    Stamp,
    evidence_path,
    short,
    unmarked,
)
from plateau_core.checkpoint.freshness import NO_NEXT_ACTION
from plateau_core.checkpoint.rewrite import Kept, Values, rewrite
from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.diffs import unified_diff
from plateau_core.errors import PlateauError
from plateau_core.files import FileLock, append_line, decode, read_bytes, write_atomic
from plateau_core.git import head_commit
from plateau_core.plangate.labels import PositionField
from plateau_core.plangate.phases import Phase, phase_of
from plateau_core.plangate.position import CURRENT_STATE, INDEX, MAX_DOCUMENT_BYTES, OUTDATED
from plateau_core.plangate.slots import Slot
from plateau_core.redact import mask_personal, redact
from plateau_core.root import relative, writable_state_path
from plateau_core.signal.store import set_goal
from plateau_core.tasks.task import Task
from plateau_core.text import one_line
from plateau_core.worktree_copies import CHECKPOINTS, keep_worktree_copies

MAX_NEXT_ACTION_CHARS = 4000
Originals = Mapping[str, bytes | None]
_JAPANESE = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")


class EditedMeanwhile(PlateauError):
    """A position file changed between the draft and the save."""


@dataclass(frozen=True)
class Update:
    """Everything that saving will write. `gaps` keep the task from being called resumable."""

    task: Task
    originals: Originals
    texts: Mapping[str, str]
    log_lines: tuple[str, ...]
    new_goal: str | None
    gaps: tuple[str, ...]
    copies: Mapping[str, bytes]  # of the files that someone else wrote or edited
    session: str = ""  # the new goal's owner

    @property
    def copies_note(self) -> str:
        return f"A copy of what was written by hand is kept in {copies_folder(self.task)}/."

    @property
    def files(self) -> list[str]:
        names = [*self.texts, *([DECISION_LOG] if self.log_lines else [])]
        return [relative(self.task.root, self.task.folder / name) for name in names]

    @property
    def diff(self) -> str:
        parts = [
            self._diff(name, decode(self.originals[name] or b""), text)
            for name, text in self.texts.items()
        ]
        return "".join(parts) + self._diff(DECISION_LOG, "", "\n".join(self.log_lines))

    def _diff(self, name: str, before: str, after: str) -> str:
        path = relative(self.task.root, self.task.folder / name)
        return unified_diff(before, after, path, context=2)


def read_originals(task: Task) -> Originals:
    """Take these before drafting, so that any later edit is noticed."""
    names = (CURRENT_STATE, INDEX)
    return {name: read_bytes(task.folder / name, MAX_DOCUMENT_BYTES) for name in names}


def prepare_update(
    task_info: TaskInfo, checkpoint: Checkpoint, originals: Originals, now: float
) -> Update:
    task = task_info.task
    if sum(map(len, checkpoint.next_action)) > MAX_NEXT_ACTION_CHARS:
        cause = f"the next action is over {MAX_NEXT_ACTION_CHARS:,} characters"
        raise PlateauError(cause, fix="put the detail in a file and name it")
    values = _values(task_info, checkpoint, now)
    in_index = {
        field: values[field]
        for field in (PositionField.UPDATED, PositionField.PHASE, PositionField.NEXT)
    }
    phase = phase_of(checkpoint.phase)
    log = read_decision_log(task.folder)
    decisions = [replace(each, text=_safe(each.text)) for each in checkpoint.decisions]
    phase_word = phase.english if phase else _safe(checkpoint.phase)
    kept = _kept_lines(task_info, values)
    return Update(
        task,
        originals,
        texts={
            name: _rewritten(task, name, originals[name], its_values, kept)
            for name, its_values in ((CURRENT_STATE, values), (INDEX, in_index))
        },
        log_lines=tuple(
            decision.log_line(now, phase_word, task.id)
            for decision in dict.fromkeys(decisions)
            if decision.text and not log.holds(decision)
        ),
        new_goal=checkpoint.goal if checkpoint.goal != goal_of(task_info) else None,
        gaps=values[PositionField.GAPS],
        copies=written_by_others(task, originals),
        session=task_info.session,
    )


def save_update(update: Update) -> None:
    """current-state.md goes last: if we are killed half way, the checkpoint reads as stale."""
    task = update.task
    paths = {name: task.writable(name) for name in (DECISION_LOG, INDEX, CURRENT_STATE)}
    for path in paths.values():
        if path.is_symlink():
            raise PlateauError("is a link", file=path, fix="make it a file of its own")
    with FileLock(writable_state_path(task.root, "checkpoint.lock")):
        for name, present in read_originals(task).items():
            if present != update.originals[name]:
                cause = "edited while the checkpoint was being made, so nothing was written"
                raise EditedMeanwhile(cause, file=paths[name], fix="checkpoint again")
        if update.log_lines:
            refuse_unappendable_log(task.folder)
        new = {
            name: _encoded_like(update.originals[name], text) for name, text in update.texts.items()
        }
        keep_copies(task, update.copies)
        note_as_ours(task, new.values())
        if update.new_goal is not None:
            set_goal(task.root, update.new_goal, update.session)
        if update.log_lines:
            append_line(paths[DECISION_LOG], "\n".join(update.log_lines))
        for name in (INDEX, CURRENT_STATE):
            write_atomic(paths[name], new[name])
        kept = (*paths.values(), task.plan_path)
        keep_worktree_copies(task.root, f"{CHECKPOINTS}/{task.id}", kept)


def _values(task_info: TaskInfo, checkpoint: Checkpoint, now: float) -> Values:
    root = task_info.task.root
    stamp = Stamp(short(head_commit(root)), task_info.content(), task_info.plan_hash)
    next_action = _asserted(checkpoint.next_action, task_info.position.items(PositionField.NEXT))
    phase = _safe(checkpoint.phase).lstrip("#`~ ") or task_info.phase.english
    gaps = (task_info.binding_fault, "" if next_action else NO_NEXT_ACTION)
    return {
        PositionField.UPDATED: (time.strftime("%Y-%m-%d %H:%M", time.localtime(now)),),
        PositionField.MEASURED: (str(stamp),),
        PositionField.PHASE: (marked_phase(phase, task_info),),
        PositionField.PROGRESS: _progress(task_info),
        PositionField.DONE: tuple(
            _marked_claim(claim, task_info) for claim in _all_safe(checkpoint.done)
        ),
        PositionField.CURRENT: _all_safe(checkpoint.current),
        PositionField.BLOCKERS: _all_safe(checkpoint.blockers),
        PositionField.NEXT: next_action,
        PositionField.DEPARTURE: _all_safe(checkpoint.departure),
        PositionField.DEAD_ENDS: _asserted(checkpoint.dead_ends, ()),
        PositionField.GAPS: tuple(filter(None, gaps)),
    }


def _safe(text: str) -> str:
    return one_line(mask_personal(redact(text)))


def _all_safe(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_safe, unmarked(items)))))


def _asserted(items: Iterable[str], as_written: tuple[str, ...]) -> tuple[str, ...]:
    """Lines that someone wrote by hand, and that still stand, keep their own form."""
    safe = _all_safe(items)
    return safe if safe == as_written else tuple(f"{item} ({ASSERTED})" for item in safe)


def _kept_lines(task_info: TaskInfo, values: Values) -> Kept:
    """Lines that the form did not offer are never replaced by `none`: they are marked outdated."""
    trusted = trusted_position(task_info)

    def kept(slot: Slot) -> tuple[str, ...]:
        if slot.field is PositionField.PHASE:
            return (
                slot.items if _phase_stands(slot, values[PositionField.PHASE][0], task_info) else ()
            )
        if slot.field not in (PositionField.NEXT, PositionField.CURRENT) or values[slot.field]:
            return ()
        offered = unmarked(trusted.items(slot.field))
        return tuple(f"{item} ({OUTDATED})" for item in unmarked(slot.items) if item not in offered)

    return kept


def _phase_stands(slot: Slot, words: str, task_info: TaskInfo) -> bool:
    """A statement that has the phase right keeps its own remarks, unless new words were typed."""
    phase = phase_of(words)
    if phase is None or phase is Phase.DONE or phase_of(" ".join(slot.items)) is not phase:
        return False
    return words in (
        *phase.value,
        *(each.text for each in task_info.position.all_of(PositionField.PHASE)),
    )


def _marked_claim(claim: str, task_info: TaskInfo) -> str:
    if gate_id := proving_gate(claim, task_info):
        return f"{claim} (gate passed: {evidence_path(task_info.task, gate_id)})"
    return f"{claim} ({PENDING})"


def _progress(task_info: TaskInfo) -> tuple[str, ...]:
    gates = task_info.status.gates
    measured = " / ".join(f"{gate.row.id} {gate.state.value}" for gate in gates)
    return (measured,) if gates else task_info.position.items(PositionField.PROGRESS)


def _rewritten(task: Task, name: str, original: bytes | None, values: Values, kept: Kept) -> str:
    is_index = name == INDEX
    text = decode(original or b"", task.folder / name)
    if not text.strip():
        title = f"# {task.id} {'INDEX' if is_index else 'Current State'}\n"
        written = rewrite(title, values, japanese=task.is_plangate, is_index=is_index)
        return written + (_file_map(task) if is_index else "")
    japanese = task.is_plangate and _JAPANESE.search(text) is not None
    return rewrite(text, values, japanese=japanese, is_index=is_index, kept=kept)


def _file_map(task: Task) -> str:
    rows: tuple[str, ...]
    if task.is_plangate:
        head = "## ファイルマップ（読み込み優先度）\n\n| ファイル | フェーズ依存 | 説明 |"
        rows = (
            "current-state.md | L0 | 現在地",
            "pbi-input.md | plan | 要件",
            "plan.md, todo.md, test-cases.md | exec | 計画と検証",
            "evidence/, decision-log.jsonl | 必要時 | 根拠",
        )
    else:
        head = "## What to read\n\n| File | When | What |"
        rows = (
            "current-state.md | first | where the work stands",
            "PLAN.md | next, if there is one | the work and its gates",
            "gates/, decision-log.jsonl | when a question needs it | evidence and reasons",
        )
    return f"\n{head}\n| --- | --- | --- |\n" + "".join(f"| {row} |\n" for row in rows)


def _encoded_like(original: bytes | None, text: str) -> bytes:
    """UTF-8, with the line ends and byte order mark that the file had."""
    before = original or b""
    if before.count(b"\r") * 2 > before.count(b"\n"):
        text = text.replace("\n", "\r\n")
    return (codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b"") + text.encode()
