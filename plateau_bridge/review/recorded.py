"""Edits as a transcript holds them: the text taken out and put in, but not the file around it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from sqlite3 import Connection
from typing import NamedTuple

from plateau_bridge.hosts.reading import transcript_events
from plateau_bridge.model.events import EDIT, Call
from plateau_bridge.store.bookmarks import main_transcript
from plateau_bridge.store.receipts import Filter, Receipt, in_time_order
from plateau_core.changes.diff import hunks_between
from plateau_core.changes.patch import FileDiff, Hunk
from plateau_core.files import text_or_empty
from plateau_core.redact import redact
from plateau_core.root import is_inside

_NO_TEXT = "the transcript does not hold the text of {}"


class _Edit(NamedTuple):
    replaced: str = ""
    written: str = ""


def edit_receipts(db: Connection, session: str, request: int | None = None) -> list[Receipt]:
    """Of the whole session, or of one request."""
    return [
        receipt
        for receipt in in_time_order(db, Filter(session))
        if receipt.kind == EDIT and not receipt.failed and request in (None, receipt.request)
    ]


def recorded_diffs(db: Connection, root: str, receipts: Sequence[Receipt]) -> tuple[FileDiff, ...]:
    """A hunk for each edit, in the order that they were made. The receipts are one session's."""
    if not receipts:
        return ()
    newest = max(receipt.id for receipt in receipts)
    edits = _edits_in(main_transcript(db, receipts[0].session), newest)
    texts = [edits.get(receipt.call_id, _Edit()) for receipt in receipts]
    hunks = hunks_between([(redact(edit.replaced), redact(edit.written)) for edit in texts])
    made = zip(receipts, texts, hunks, strict=True)
    by_file = groupby(sorted(made, key=lambda each: _path(each[0])), lambda each: _path(each[0]))
    files = (_file_diff(root, path, list(group)) for path, group in by_file)
    return tuple(sorted(files, key=lambda file: os.path.isabs(file.path)))


def _path(receipt: Receipt) -> str:
    return receipt.file or receipt.target


@lru_cache(maxsize=1)
def _edits_in(transcript: str, newest_receipt: int) -> dict[str, _Edit]:
    """By call. It is read again only for a newer receipt."""
    calls = (event for event in transcript_events(transcript, []) if isinstance(event, Call))
    return {
        call.call_id: _Edit(call.replaced, call.written)
        for call in calls
        if call.kind == EDIT and not call.command
    }


def _file_diff(
    root: str, path: str, made: list[tuple[Receipt, _Edit, tuple[Hunk, ...]]]
) -> FileDiff:
    full = os.path.join(root, path)
    present = text_or_empty(full) if is_inside(root, full) else ""
    hunks = [hunk for each in made for hunk in _placed(*each, present)]
    unknown = ", ".join([f"r{receipt.id}" for receipt, edit, _ in made if not any(edit)][:5])
    return FileDiff(path, hunks=tuple(hunks), note=_NO_TEXT.format(unknown) if unknown else "")


def _placed(receipt: Receipt, edit: _Edit, hunks: Sequence[Hunk], present: str) -> Iterator[Hunk]:
    """Lines are numbered only if what was written stands just once in the file today."""
    is_found = bool(edit.written) and present.count(edit.written) == 1
    above = present.count("\n", 0, present.find(edit.written))
    heading = f"r{receipt.id} {receipt.tool}" + ("" if edit.replaced else ", written whole")
    for hunk in hunks:
        lines = (
            line._replace(old=0, new=line.new + above if line.new and is_found else 0)
            for line in hunk.lines
        )
        yield replace(hunk, heading=heading, lines=tuple(lines))
