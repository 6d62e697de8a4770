"""A person's comments on lines, each of which a session gets once.

They wait in the authority record, so that neither a clone nor an edit can speak for the person.
"""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace

from plateau_core.authority.storage import read_record, record_lock, record_path, write_record
from plateau_core.changes.patch import DiffLine
from plateau_core.errors import PlateauError, StrPath
from plateau_core.redact import redact
from plateau_core.text import clip, inert, one_line, plain

_FILE = "comments.json"
WAITING, SENT, COPIED = "waiting", "sent", "copied"
MAX_COMMENT_CHARS = 1500
_QUOTED_CHARS = 160
_KEPT_DELIVERED = 200
_INTRO = "The person reviewed your changes and commented on these lines. Address each one."


@dataclass(frozen=True)
class LineComment:
    session: str
    file: str
    line: int  # 0 for the file as a whole
    removed: bool  # it is on a line of the old version
    code: str
    text: str
    time: float
    state: str = WAITING

    @property
    def place(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return clip(where, 300) + (" (a removed line)" if self.removed else "")


def quoted_code(line: DiffLine) -> str:
    """As a comment keeps it, and finds it again once it has moved."""
    return clip(redact(line.text[:4000]), _QUOTED_CHARS)


def read_comments(root: StrPath) -> list[LineComment]:
    path = record_path(root, _FILE)
    return read_record(path, lambda data: [LineComment(**each) for each in data["comments"]]) or []


def comment_fault(text: str) -> str:
    over = len(text) > MAX_COMMENT_CHARS
    return f"A comment holds at most {MAX_COMMENT_CHARS:,} characters" if over else ""


def add_comment(
    root: StrPath, session: str, file: str, line: DiffLine | None, text: str
) -> LineComment:
    """With no `session`, the caller copies it."""
    if fault := comment_fault(text):
        raise PlateauError(fault, fix="split it in two")
    line = line or DiffLine(" ", "")
    number, words = line.new or line.old, plain(redact(text)).strip()
    comment = LineComment(
        session,
        file,
        number,
        line.sign == "-",
        quoted_code(line),
        words,
        time.time(),
        WAITING if session else COPIED,
    )
    with _editing(root) as comments:
        comments.append(comment)
    return comment


def withdraw_comment(root: StrPath, comment: LineComment) -> None:
    with _editing(root) as comments:
        if comment not in comments:
            raise PlateauError("the session has already got that comment")
        comments.remove(comment)


def take_comments(root: StrPath, sessions: Collection[str], room: int) -> tuple[str, int]:
    """The waiting comments that fit in `room` bytes of JSON, and their number. The rest wait on."""
    taken: list[LineComment] = []
    with _editing(root) as comments:
        for index, comment in enumerate(comments):
            if comment.state == WAITING and comment.session in sessions:
                if len(json.dumps(_block([*taken, comment]), ensure_ascii=False).encode()) > room:
                    continue
                taken.append(comment)
                comments[index] = replace(comment, state=SENT)
    return _block(taken) if taken else "", len(taken)


def mark_copied(root: StrPath, copied: Collection[LineComment]) -> None:
    with _editing(root) as comments:
        comments[:] = [replace(each, state=COPIED) if each in copied else each for each in comments]


def comments_text(comments: Sequence[LineComment]) -> str:
    entries = []
    for comment in comments:
        quote = [f"  > {one_line(comment.code)}"] if comment.code else []
        entries += [f"- {comment.place}", *quote, "  " + comment.text.replace("\n", "\n  ")]
    return "\n".join(entries)


def _block(comments: Sequence[LineComment]) -> str:
    return f"{_INTRO}\n{inert(comments_text(comments))}"


@contextmanager
def _editing(root: StrPath) -> Iterator[list[LineComment]]:
    with record_lock(root, "review"):
        comments = read_comments(root)
        before = list(comments)
        yield comments
        if comments != before:
            dropped = [each for each in comments if each.state != WAITING][:-_KEPT_DELIVERED]
            kept = [asdict(each) for each in comments if each not in dropped]
            write_record(record_path(root, _FILE), {"comments": kept})
