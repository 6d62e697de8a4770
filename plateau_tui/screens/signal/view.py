"""The signal, measured now, and what the followed session was asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from plateau_core.errors import Problem
from plateau_core.signal.store import SignalReport, inspect_signal
from plateau_core.text import one_line
from plateau_tui.runtime.section import Section, Trigger, ViewScope

if TYPE_CHECKING:  # The first frame needs this module, and not the story.
    from plateau_bridge.handoff.story import Story

_MOST_REQUESTS = 200


@dataclass(frozen=True)
class SignalPart:
    kind: str
    """A key of the pane's `_KINDS`."""
    text: str
    note: str = ""
    source: str = ""
    body: str = ""
    """What the detail shows in place of `text`."""

    @property
    def is_request(self) -> bool:
        return self.kind in ("opening", "pinned", "forbade", "asked", "dropped")

    @property
    def is_stored(self) -> bool:
        """In `signal.json`, so it can be edited."""
        return self.kind in ("goal", "stance", "lesson", "pointer", "fact", "stale")


class SignalSection(Section[SignalReport]):
    # A fact may rest on a git-ignored file, which is not watched; the tick covers those.
    wakes_on = Trigger.STATE | Trigger.SOURCE | Trigger.SESSION | Trigger.TICK

    def load(self, scope: ViewScope) -> SignalReport:
        return inspect_signal(scope.root, scope.session or "")

    def problems(self, view: SignalReport) -> Iterable[Problem]:
        return view.problems


class AskedSection(Section[tuple[SignalPart, ...]]):
    wakes_on = Trigger.STATE | Trigger.STORE | Trigger.SESSION
    on_demand = True
    reports_in = "receipts"

    def load(self, scope: ViewScope) -> tuple[SignalPart, ...]:
        from plateau_bridge.handoff.story import read_story

        return tuple(_parts(read_story(scope.root, scope.session))) if scope.session else ()


def _parts(story: Story) -> Iterator[SignalPart]:
    """What binds comes first, then where the work stands, then the rest, newest first."""
    from plateau_bridge.handoff.story import plan_title
    from plateau_bridge.sessions.wording import forbids, says_something

    standing, opening = story.standing, one_line(story.current or story.opening)
    said = [*standing.earlier, *(turn.text for turn in story.asked[-_MOST_REQUESTS:])]
    whole = {one_line(words): words for words in reversed(said)}
    shown = {opening, *standing.pinned, *standing.dropped}
    others = [words for words in whole if words not in shown and says_something(words)]

    def requests(kind: str, texts: Iterable[str]) -> Iterator[SignalPart]:
        return (SignalPart(kind, words, body=whole.get(words, "")) for words in texts)

    yield from requests("opening", [opening] if opening and opening not in standing.pinned else [])
    yield from requests("pinned", standing.pinned)
    yield from requests("forbade", filter(forbids, others))
    asked = [words for words in others if not forbids(words)]
    yield from requests("asked", asked[:1])
    if story.plan:
        yield SignalPart("plan", plan_title(story.plan), body=story.plan)
    elif story.plan_file:
        yield SignalPart("plan file", story.plan_file.rpartition("/")[2], body=story.plan_file)
    for status, kind in (("in_progress", "doing"), ("pending", "to do")):
        yield from (SignalPart(kind, todo.text) for todo in story.todos if todo.status == status)
    yield from (SignalPart("decided", words) for words in reversed(story.decisions))
    yield from (SignalPart("dead end", words) for words in reversed(story.dead_ends))
    yield from requests("asked", asked[1:])
    yield from (SignalPart("ticked", t.text) for t in story.todos if t.status == "completed")
    yield from requests("dropped", standing.dropped)
