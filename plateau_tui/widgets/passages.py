"""The lab's passages, laid out to a width."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import cycle

from textual.content import Content
from textual.widgets import Static

from plateau_bridge.lab.passage import BAD, GLYPHS, GOOD, UNKNOWN, Passage, PassageLine
from plateau_core.text import one_line
from plateau_tui import look
from plateau_tui.widgets.labelled import labelled
from plateau_tui.widgets.text import dotted, heading, joined, line, lines, text
from plateau_tui.widgets.wrapping import wrapped

_TONES = {GOOD: look.GOOD, BAD: look.BAD, UNKNOWN: look.WARN}


def passages_text(passages: Iterable[Passage], width: int) -> Content:
    return joined("\n\n", (_passage(passage, width) for passage in passages))


def _passage(passage: Passage, width: int) -> Content:
    body = labelled([(each.label, _line(each)) for each in passage.lines], width)
    if not passage.title:
        return body
    state = line(passage.aside, look.ACCENT if passage.aside.startswith("on:") else look.MUTED)
    return lines([*wrapped(dotted(heading(passage.title), state), width), body])


def _line(each: PassageLine) -> Content:
    glyph = text((GLYPHS[each.tone], _TONES[each.tone])) if each.tone else text()
    tones = cycle((look.STRONG if each.tone and not each.label else "", look.KEY))
    words = text(*zip(one_line(each.text).split("`"), tones, strict=False))  # `commands` stand out
    return joined(" ", filter(None, (glyph, words, line(each.aside, look.MUTED))))


class Passages(Static):
    _passages: Sequence[Passage] = ()

    def show(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self.update(passages_text(passages, max(self.size.width, 20)))

    def on_resize(self) -> None:
        self.show(self._passages)
