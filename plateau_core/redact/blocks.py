"""Secrets that span lines: private keys, and the data of a Kubernetes Secret."""

from __future__ import annotations

import re

from plateau_core.redact.values import MASK, is_placeholder, replace_spans

_BEGIN = r"(?i)-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-{0,5}|Private-Lines: \d+"
_END = r"(?i)-{4,5} ?END [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,9}-{0,5}"
_BASE64 = r"[A-Za-z0-9+/=]{20,}"
# Between two lines of a key may stand a line number, a file's name, quotes or a header.
_GAP = 160
# What `cat -n`, grep or a diff puts before a line.
_MARGIN = r"(?:[ \t]{0,9}\d{1,7}[\t→:-]|[+-])?"


def mask_blocks(text: str) -> str:
    text = replace_spans(text, _keys(text))
    text = replace_spans(text, _headless_keys(text))
    return _mask_secret_data(text) if "kind: Secret" in text else text


def _keys(text: str) -> list[tuple[int, int]]:
    """A key ends at its END line or, if it was cut short, with its last line of base64."""
    spans, position = [], 0
    while begin := re.compile(_BEGIN).search(text, position):
        position = _body_end(text, begin.end())
        if closing := re.compile(_END).search(text, position, position + _GAP + 60):
            position = closing.end()
        elif cut := re.compile(r"\n[A-Za-z0-9+/=]{1,19}\Z").match(text, position):
            position = cut.end()
        if position > begin.end():
            spans.append((begin.start(), position))
    return spans


def _headless_keys(text: str) -> list[tuple[int, int]]:
    """The tail of an output may begin in the middle of a key."""
    spans, position = [], 0
    for closing in re.finditer(_END, text):
        if size := _body_end(text[position : closing.start()][::-1], 0):
            spans.append((closing.start() - size, closing.end()))
        position = closing.end()
    return spans


def _body_end(text: str, start: int) -> int:
    end, position, runs = start, start, re.compile(_BASE64)
    while run := runs.search(text, position, end + _GAP + 20):
        whole = runs.match(text, run.start()) or run
        position = whole.end()
        # A path or a commit's hash is made of the same characters.
        capitals = sum(map(str.isupper, whole[0]))
        if 6 * capitals >= len(whole[0]):
            end = position
    return end


def _mask_secret_data(text: str) -> str:
    documents = text.split("\n---")
    return "\n---".join(_mask_data(each) if "kind: Secret" in each else each for each in documents)


def _mask_data(document: str) -> str:
    lines, depth = document.split("\n"), None
    for number, line in enumerate(lines):
        entry = re.match(rf"({_MARGIN})( *)([\w.-]{{1,253}}): *(.*)", line)
        if entry is None:
            continue
        if depth is None or len(entry[2]) <= depth:
            depth = len(entry[2]) if entry[3] in ("data", "stringData") else None
        elif not is_placeholder(entry[4]):
            lines[number] = line[: entry.start(4)] + MASK
    return "\n".join(lines)
