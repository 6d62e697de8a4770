"""A changed file as a row of the list, and as the remarks in its diff."""

from __future__ import annotations

from collections.abc import Iterator

from textual.content import Content

from plateau_core.changes.comments import COPIED, SENT, WAITING, LineComment
from plateau_core.changes.marks import CHANGED_AGAIN, READ, UNREAD
from plateau_core.changes.patch import ADDED, DELETED, LETTERS, RENAMED, FileDiff
from plateau_core.text import clip, counted, one_line
from plateau_tui import look
from plateau_tui.screens.changes.diff_list import Remark
from plateau_tui.screens.changes.view import ChangesView
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.text import dotted, joined, line, lines, marked, text

COMMENT = look.Mark("»", look.ACCENT)
OPINION = look.Mark(look.ASSERTED.glyph, look.SECOND)
_MOST_IN_BANNER = 2
_MARKS = {UNREAD: look.UNRUN, READ: look.PASS, CHANGED_AGAIN: look.STALE}
_STATUS_TONES = {ADDED: look.GOOD, DELETED: look.BAD, RENAMED: look.ACCENT}
_FATES = {WAITING: "waits for the session", SENT: "sent", COPIED: "copied"}


def size(added: int, removed: int) -> Content:
    counts = [(f"+{added:,}", look.GOOD)] * bool(added) + [(f"−{removed:,}", look.BAD)] * bool(
        removed
    )
    return joined(" ", counts)


def file_row(view: ChangesView, index: int, width: int) -> ListRow:
    """A long path loses its start, since its end names the file."""
    file, state = view.changes.files[index], view.marks[index]
    findings, comments = view.changes.findings_in(file), comments_on(view, file)
    opinions = view.changes.opinions_in(file)
    last = view.changes.turns.get(file.path, ())[-1:]
    notes = [
        (state if state == CHANGED_AGAIN else "", look.WARN),
        (f"{look.ALERT.glyph}{len(findings)}" if findings else "", look.WARN),
        (f"{OPINION.glyph}{len(opinions)}" if opinions else "", OPINION.tone),
        (f"{COMMENT.glyph}{len(comments)}" if comments else "", COMMENT.tone),
        (view.changes.turn_name(last[0], id_chars=4) if last else "", look.MUTED),
    ]
    counts = text(("binary", look.MUTED)) if file.binary else size(file.added, file.removed)
    right = joined(
        " ", [*(note for note in notes if note[0]), counts.pad_left(max(9 - len(counts), 0))]
    )
    path, room = one_line(file.path), max(width - right.cell_length - 8, 12)
    folder, slash, name = (path if len(path) <= room else f"…{path[1 - room :]}").rpartition("/")
    left = marked(
        _MARKS[state],
        (f"{LETTERS[file.status]} ", _STATUS_TONES.get(file.status, look.WARN)),
        (folder + slash, look.MUTED),
        (name, look.MUTED if state == READ else ""),
    )
    return ListRow(file.path, left, right)


def file_title(view: ChangesView, index: int) -> Content:
    file, state = view.changes.files[index], view.marks[index]
    return dotted(
        text((f"{index + 1}/{len(view.marks)} ", look.MUTED), line(file.path, look.STRONG)),
        size(file.added, file.removed),
        "" if state == UNREAD else marked(_MARKS[state], (state, _MARKS[state].tone)),
    )


def comments_on(view: ChangesView, file: FileDiff) -> list[LineComment]:
    """Those that wait, and those that were made during this span of work."""
    since = view.changes.since
    ours = (comment for comment in view.comments if comment.file == file.path)
    return [comment for comment in ours if comment.state == WAITING or comment.time >= since]


def remarks(view: ChangesView, file: FileDiff) -> Iterator[Remark]:
    changes, quiet = view.changes, look.Mark("·", look.MUTED)
    turns = changes.turns.get(file.path, ())
    if turns:
        *earlier, last = changes.turn_names(file.path)
        before = f" (after {clip(', '.join(reversed(earlier)), 60)})" if earlier else ""
        yield Remark(look.REQUEST, f"{last}{before}: {clip(turns[-1].text, 110)}")
    facts = [
        f"renamed from {file.old_path}" * bool(file.old_path),
        "binary" * file.binary,
        file.note,
    ]
    if any(facts) or not file.hunks:
        yield Remark(quiet, ", ".join(filter(None, facts)) or "an empty file")
    for finding in changes.findings_in(file):
        yield Remark(look.ALERT, finding.message, finding.line, file.status == DELETED)
    for opinion in changes.opinions_in(file):
        words = f"{'stale ' * changes.review_is_stale}opinion on {opinion.row}: {opinion.message}"
        yield Remark(OPINION, words, opinion.line, opinion.removed)
    for comment in comments_on(view, file):
        words = f"{comment.text} ({_FATES.get(comment.state, comment.state)})"
        yield Remark(COMMENT, words, comment.line, comment.removed, comment)


def banner(view: ChangesView) -> Content:
    """What the diff cannot show: its caveat, the review, and findings in unchanged files."""
    changes = view.changes
    shown = {path for file in changes.files for path in (file.path, file.old_path or None)}
    elsewhere = [finding for finding in changes.findings if finding.file not in shown]
    rows = [line(changes.caveat, look.MUTED)] if changes.caveat else []
    if elsewhere:
        more = f" (and {counted(len(elsewhere) - 1, 'more finding')})" if elsewhere[1:] else ""
        rows.append(marked(look.ALERT, line(clip(str(elsewhere[0]), 200) + more, look.WARN)))
    if changes.review:
        rows.append(marked(OPINION, line(changes.review_line, look.MUTED)))
        others = changes.other_opinions
        rows += [text("  ", line(clip(str(each), 150))) for each in others[:_MOST_IN_BANNER]]
        if more_opinions := others[_MOST_IN_BANNER:]:
            rows.append(text("  ", line(f"and {len(more_opinions)} more in its run", look.MUTED)))
    return lines(rows)
