"""Just enough Markdown to find sections and list items in files that people and agents wrote."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import takewhile

from plateau_core.fences import Place, fence_mark, places_of

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\u3000]+(?=\S)")
_MARKER = re.compile(r"(?:>\s?){0,4}(?:[-*+・]\s+|\d{1,3}[.)]\s+)?(?:\[[ xX]\]\s*)?[✅⏳🚩\s]*")
_COMMENT = re.compile(r"(?ms)^<!--(?:(?!<!--).)*?-->$")
_BULLET = re.compile(r"\s{0,20}(?:[-*+・]|\d{1,3}[.)])\s")
_INDENTED_PROSE = re.compile(rf"(?!{_BULLET.pattern})\s+[^\s|>]")
_STARS = re.compile(
    r"(?a)(?P<literal>`[^`]{0,500}`|(?<!\*)/\*\*(?!\w)|(?<![^\s(])\*\*/|\w\*\*(?=\w))|\*\*"
)
_RULE = re.compile(r"[-|:=*_\s]+")
_NOTHING = re.compile(r"(?i)(?:なし|特になし|none|n/a|-)[.。]?(?:\s?[（(].*)?")


@dataclass(frozen=True)
class MarkdownLine:
    """One line of a file. `level` is a heading's depth, and 0 for any other line."""

    text: str
    start: int
    number: int
    fenced: bool = False
    level: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def title(self) -> str:
        return self.text.strip().lstrip("#").strip()


def rows_of(text: str) -> list[MarkdownLine]:
    """Every line. Front matter counts as fenced, and so do the fences themselves."""
    lines = text.replace("\xa0", " ").split("\n")  # pasted from a browser; offsets stay
    front = _front_matter_length(lines)
    places = [Place.FENCE] * front + places_of(lines[front:])
    rows, start = [], 0
    for number, (line, place) in enumerate(zip(lines, places, strict=True), 1):
        fenced = place is not Place.TEXT
        heading = None if fenced else _HEADING.match(line)
        rows.append(MarkdownLine(line, start, number, fenced, len(heading[1]) if heading else 0))
        start += len(line) + 1
    return rows


def _front_matter_length(lines: list[str]) -> int:
    if lines[0].rstrip() != "---":
        return 0
    return next((n for n, line in enumerate(lines[1:], 2) if line.startswith("---")), 0)


def label_key(label: str) -> str:
    """A heading or label as it is compared: no emphasis, remark in brackets, spaces or case."""
    bare = re.split(r"[（(]", label[:200], maxsplit=1)[0]
    return re.sub(r"[\W_]+", "", bare).casefold()


def _bare_item(line: str) -> str:
    """A line less its bullet, box, status glyph and bold, and a table row less its outer bars."""
    stripped = line.strip()
    if is_table_row(stripped):
        stripped = stripped[1:-1].strip()
    marker = _MARKER.match(stripped)
    return _without_bold(stripped[marker.end() if marker else 0 :]).strip()


def _without_bold(words: str) -> str:
    """The stars of `src/**/*.py`, `2**8` and `**kwargs` are not emphasis."""
    if words.count("**") == 1 and re.search(r"\*\*[A-Za-z_]", words):
        return words
    return _STARS.sub(lambda match: match["literal"] or "", words)


def items_of(text: str) -> tuple[str, ...]:
    """The lines that say something. `none`, rules and table headers do not."""
    return tuple(item for _, item in item_rows(text) if not says_nothing(item))


def item_rows(text: str) -> list[tuple[list[MarkdownLine], str]]:
    """Each item's lines, with its words. A bullet that is wrapped has several lines."""
    shown = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    items = [
        rows
        for rows in unwrapped(rows_of(shown))
        if rows[0].text.strip() and not fence_mark(rows[0].text)
    ]
    following = [*(rows[0].text for rows in items[1:]), ""]
    return [
        (rows, words)
        for rows, after in zip(items, following, strict=False)
        if not (_RULE.fullmatch(rows[0].text) or is_table_rule(after)) and (words := words_of(rows))
    ]


def unwrapped(rows: list[MarkdownLine]) -> list[list[MarkdownLine]]:
    """Each line on its own, except that a bullet takes the indented prose right under it."""
    groups: list[list[MarkdownLine]] = []
    for row in rows:
        is_prose = _INDENTED_PROSE.match(row.text) and not (row.fenced or row.level)
        if is_prose and groups and _BULLET.match(groups[-1][0].text):
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def words_of(rows: list[MarkdownLine]) -> str:
    return _bare_item(" ".join(row.text.strip() for row in rows))


def says_nothing(item: str) -> bool:
    return _NOTHING.fullmatch(item) is not None


def is_table_row(line: str) -> bool:
    return line.lstrip().startswith("|") and line.rstrip().endswith("|")


def is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and _RULE.fullmatch(line) is not None


def section_items(text: str, *titles: str) -> tuple[str, ...]:
    """The items under the first heading that starts with one of `titles`, subsections included.

    A subheading goes before each of its items: under `Non-goals` they mean the opposite.
    """
    keys = tuple(label_key(title) for title in titles)
    rows = rows_of(text)
    for index, row in enumerate(rows):
        if row.level > 1 and label_key(row.title).lstrip("0123456789").startswith(keys):
            return tuple(
                item if label_key(title) in ("", keys[0]) else f"{title}: {item}"
                for title, lines in _subsections(rows[index + 1 :], row.level)
                for item in items_of("\n".join(lines))
            )
    return ()


def _subsections(rows: list[MarkdownLine], level: int) -> list[tuple[str, list[str]]]:
    parts: list[tuple[str, list[str]]] = [("", [])]
    for row in takewhile(lambda row: not 0 < row.level <= level, rows):
        if row.level:
            parts.append((row.title, []))
        else:
            parts[-1][1].append(row.text)
    return parts
