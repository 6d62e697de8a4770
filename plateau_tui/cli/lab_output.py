"""The lab's passages as the command line prints them."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterable

from plateau_bridge.lab.passage import GLYPHS, Passage, PassageLine
from plateau_tui.cli.common import say

_WIDEST = 100


def _width() -> int:
    return min(max(shutil.get_terminal_size((_WIDEST, 24)).columns, 40), _WIDEST)


def say_wrapped(words: str) -> None:
    say("\n" + textwrap.fill(words, _width()))


def say_passages(passages: Iterable[Passage]) -> None:
    say("\n\n".join(map(_passage_text, passages)))


def _passage_text(passage: Passage) -> str:
    gutter = max((len(line.label) + 2 for line in passage.lines if line.label), default=0)
    title = " · ".join(filter(None, (passage.title, passage.aside)))
    return "\n".join([title, *(_line_text(line, gutter) for line in passage.lines)])


def _line_text(line: PassageLine, gutter: int) -> str:
    words = " ".join(filter(None, (GLYPHS.get(line.tone), line.text, line.aside)))
    first, rest = f"  {line.label:<{gutter}}", " " * (gutter + 2)
    return textwrap.fill(
        words, _width(), initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
