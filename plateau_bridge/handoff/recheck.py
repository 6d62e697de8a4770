"""A handoff measured again, and a handoff after a person has edited its text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from plateau_bridge.handoff.changes import diff_lines
from plateau_bridge.handoff.measured import measured_lines
from plateau_bridge.handoff.model import (
    HEADINGS,
    NEXT,
    Handoff,
    HandoffLine,
    Kind,
    Part,
    clean,
    fitted,
    line,
    next_action,
)
from plateau_bridge.handoff.reading import reading_lines
from plateau_bridge.handoff.session import SessionFacts, session_facts
from plateau_core.checkpoint.draft import is_finished, open_work_of
from plateau_core.checkpoint.task_info import TaskInfo, look_at
from plateau_core.errors import PlateauError
from plateau_core.files import MAX_FILE_BYTES, hash_file
from plateau_core.git import current_branch, head_commit
from plateau_core.loose import as_list, as_mapping, as_text
from plateau_core.redact import redact
from plateau_core.root import is_inside
from plateau_core.tasks.task import Task, current_task, find_task
from plateau_core.text import counted

_GONE = "no longer confirmed: "
_SAID_UNDER = {HEADINGS[part]: part for part in (Part.ASKED, Part.REPORT)}
_ALWAYS_AFRESH = ("went on", "operation")


def task_of(root: Path, handoff: Handoff) -> Task:
    """The handoff's own task, unless it has gone."""
    try:
        return find_task(root, handoff.task)
    except PlateauError:
        return current_task(root)


def rechecked(root: Path, handoff: Handoff, now: float) -> Handoff:
    """Each measured line as it would read now. Nothing stays verified on a saved file's word."""
    task_info, facts = look_at(task_of(root, handoff)), _facts_if_readable(root, handoff)
    present = [*measured_lines(task_info, facts, now), *reading_lines(task_info, handoff.kind)]
    present += diff_lines(task_info) if handoff.kind is Kind.REVIEW else ()
    by_key = {each.key: each for each in present}
    drift = dict(_header_drift(root, handoff.record, facts))
    lines = [
        replace(each, drifted=each.key in drift, note=drift.get(each.key, ""))
        if each.part is Part.HEADER
        else _as_it_is_now(each, by_key.get(each.key))
        for each in handoff.lines
        if each.key not in _ALWAYS_AFRESH
    ]
    if handoff.kind is Kind.RESUME and handoff.task:
        lines = [_if_finished(each, task_info) for each in lines]
        lines += _went_on(handoff, facts)
        lines += [each for each in present if each.key == "operation"]
    return fitted(replace(handoff, lines=tuple(lines)))


def _if_finished(each: HandoffLine, task_info: TaskInfo) -> HandoffLine:
    """A saved next action, or what takes its place once it is done."""
    if not (each.text.startswith(NEXT) and is_finished(each.text.removeprefix(NEXT), task_info)):
        return each
    words = next(iter(open_work_of(task_info)), "none: the plan has no open work; ask the person")
    return HandoffLine(Part.AIM, next_action(words).text, essential=True, note=f"was: {each.text}")


def _facts_if_readable(root: Path, handoff: Handoff) -> SessionFacts:
    """A damaged store must not cost a starting session its handoff."""
    try:
        return session_facts(root, handoff.session)
    except PlateauError:
        return SessionFacts(handoff.session)


def _went_on(handoff: Handoff, facts: SessionFacts) -> Iterator[HandoffLine]:
    """The person did not see the later words, so they are counted and not quoted."""
    before = handoff.record.get("receipts")
    if isinstance(before, int) and facts.receipts > before:
        later = counted(facts.receipts - before, "more call")
        words = f"caution: the session made {later} after this, so the next action may be done"
        yield HandoffLine(Part.AIM, words, "went on", drifted=True)


def _as_it_is_now(old: HandoffLine, new: HandoffLine | None) -> HandoffLine:
    if new is not None:
        return replace(new, note=old.note if new.text == old.text else f"was: {old.text}")
    if old.key:
        return HandoffLine(Part.STALE, _GONE + old.text.removeprefix(_GONE), old.key)
    return replace(old, part=Part.ASSERTED) if old.part is Part.VERIFIED else old


def _header_drift(
    root: Path, record: Mapping[str, object], facts: SessionFacts
) -> Iterator[tuple[str, str]]:
    """The block describes a moment in a session, so it keeps its words and gets a note."""
    commit, branch = head_commit(root) or "", current_branch(root)
    if not commit.startswith(as_text(record.get("commit"))) or branch != record.get("branch"):
        yield "repo", f"now {branch or 'no branch'} at {commit[:7] or 'no commit'}"
    if facts.receipts and facts.receipts != record.get("receipts"):
        yield "cursor", f"now r{facts.cursor}, {facts.receipts} receipts"
    snapshot = as_mapping(record.get("snapshot"))
    if path := as_text(snapshot.get("path")):
        is_ours = is_inside(root, root / clean(path))
        digest = hash_file(root / path, MAX_FILE_BYTES) if is_ours else None
        if digest != snapshot.get("sha256"):
            yield "snapshot", "the file has changed" if digest else "the file is gone"
    tests = as_list(as_mapping(record.get("open")).get("tests"))
    failing = set(map(clean, facts.failing_tests))
    if facts.receipts and (passed := [str(test) for test in tests if str(test) not in failing]):
        yield "open", f"no longer failing: {', '.join(passed)}"


def edited(handoff: Handoff, text: str) -> Handoff:
    """The handoff that `text` describes. A line that is new or changed is only asserted."""
    rows = list(handoff.rows())
    known = {row.text: row for row in rows if isinstance(row, HandoffLine)}
    frame = {row for row in rows if isinstance(row, str)}
    lines, part = [], Part.AIM
    # A private key spans lines, so the whole text is scanned before it is split.
    for words in filter(None, map(str.strip, redact(text).split("\n"))):
        if words in known:
            lines.append(known[words])
            part = known[words].part
        elif words not in frame:
            lines.append(line(_place_for(words, part), words, essential=True))
        elif words.startswith("<plateau_handoff"):
            part = Part.HEADER
        elif words.startswith(("## ", "</")):
            part = _SAID_UNDER.get(words, Part.ASSERTED)
    if not lines:
        raise PlateauError("the edited text is empty, so the handoff is as it was")
    return fitted(replace(handoff, lines=tuple(lines)))


def _place_for(words: str, after: Part) -> Part:
    if words.startswith(("goal:", "next action")):
        return Part.AIM
    return after if after in (Part.HEADER, Part.AIM, *_SAID_UNDER.values()) else Part.ASSERTED
