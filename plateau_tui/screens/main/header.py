"""The lines at the top: where we are, what needs the person, and the tabs of the panes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from plateau_tui import look
from plateau_tui.runtime.section import Badge, Need
from plateau_tui.widgets.text import dotted, fit, joined, key_hint, line, marked, spread, text

_GAP = 2
_LONGEST_NAME = 24


@dataclass
class ActionClicked(Message):
    action_id: str


class Header(Widget):
    ALLOW_SELECT = False

    def __init__(self, project: str) -> None:
        super().__init__()
        self._project = project
        self._branch = ""
        self._badges: Sequence[Badge] = ()

    def show(self, branch: str, badges: Sequence[Badge]) -> None:
        if (branch, badges) != (self._branch, self._badges):
            self._branch, self._badges = branch, badges
            self.refresh()

    def _titles(self) -> list[Content]:
        """The title in ever shorter forms."""
        brand = text(("plateau", look.KEY))
        project = line(self._project, look.STRONG).truncate(_LONGEST_NAME, ellipsis=True)
        branch = line(self._branch, look.MUTED).truncate(_LONGEST_NAME, ellipsis=True)
        return [dotted(brand, project, branch), dotted(project, branch), project]

    def _fitting(self) -> tuple[Content, list[Badge]]:
        """Shorten badges, then the title, then drop badges, until the line fits."""
        titles, badges = self._titles(), list(self._badges)
        while badges and _width(titles[0], badges) > self.size.width:
            if long := [badge for badge in badges if badge.short]:
                badge = min(long, key=lambda badge: badge.priority)
                badges[badges.index(badge)] = replace(badge, text=badge.short, short="")
            elif len(titles) > 1:
                titles.pop(0)
            else:
                badges.remove(min(badges, key=lambda badge: badge.priority))
        return titles[0], badges

    def render(self) -> Content:
        title, badges = self._fitting()
        gap = " " * self._gap(title, badges)
        return fit(joined(gap, [title, *map(_drawn, badges)]), self.size.width)

    def _gap(self, title: Content, badges: Sequence[Badge]) -> int:
        return _GAP + (_width(title, badges) + len(badges) <= self.size.width)

    def on_click(self, event: events.Click) -> None:
        title, badges = self._fitting()
        edge, gap = self.gutter.left + title.cell_length, self._gap(title, badges)
        for badge in badges:
            start, edge = edge + gap, edge + gap + _drawn(badge).cell_length
            if start <= event.x < edge and badge.action:
                self.post_message(ActionClicked(badge.action))


def _drawn(badge: Badge) -> Content:
    if badge.filled:
        return text(" ", line(badge.text), " ").stylize(f"bold $background on {badge.tone}")
    return line(badge.text, badge.tone)


def _width(title: Content, badges: Sequence[Badge]) -> int:
    return title.cell_length + sum(_GAP + _drawn(badge).cell_length for badge in badges)


class NeedsLine(Widget):
    """Always one line high, so that the panes never jump."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._needs: Sequence[Need] | None = None
        self._is_new = self._is_reachable = False

    @property
    def opens_on_enter(self) -> Need | None:
        """A new need has Enter until the person does something else."""
        return self._needs[0] if self._needs and self._is_new and self._is_reachable else None

    def show(self, needs: Sequence[Need], *, reachable: bool) -> None:
        """It is not `reachable` by Enter while a pane has a better use for that key."""
        if (needs, reachable) != (self._needs, self._is_reachable):
            if needs and not (self._needs and self._needs[0].text == needs[0].text):
                self._is_new = True
            self._needs, self._is_reachable = needs, reachable
            self.set_class(bool(needs), "-waiting")
            self.refresh()

    def give_up_enter(self) -> None:
        if self._is_new:
            self._is_new = False
            self.refresh()

    def render(self) -> Content:
        if not self._needs:
            return text(("" if self._needs is None else "Nothing needs you", look.FAINT))
        first, more = self._needs[0], len(self._needs) - 1
        left = marked(first.mark, ("Needs you: ", f"bold {first.mark.tone}"), line(first.text))
        keys = [key_hint("enter", "open")] if self.opens_on_enter else []
        if more or not keys:
            keys.append(key_hint("n", f"+{more} more" if more else "open"))
        return spread(left, joined("  ", keys), self.size.width)

    def on_click(self) -> None:
        self.post_message(ActionClicked("needs"))


class Banner(Widget):
    """Lines of its own under the header, which the demo uses."""

    def go_on(self) -> None:
        """The person pressed the space bar."""


class PaneTabs(Widget):
    """The names of the panes, shown while only one of them is."""

    ALLOW_SELECT = False

    @dataclass
    class Picked(Message):
        number: int

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._labels = [f" {number} {title} " for number, title in enumerate(titles, 1)]
        self._current = 0

    def show(self, current: int) -> None:
        self._current = current
        self.refresh()

    def render(self) -> Content:
        lit = f"{look.KEY} on $cursor"
        tones = [
            lit if index == self._current else look.MUTED for index in range(len(self._labels))
        ]
        return text(*zip(self._labels, tones, strict=True))

    def on_click(self, event: events.Click) -> None:
        edge = self.gutter.left
        for number, label in enumerate(self._labels, 1):
            edge += len(label)
            if event.x < edge:
                self.post_message(self.Picked(number))
                return
