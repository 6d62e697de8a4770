"""The labels of a handoff's requests, and what its next session inherits from those lines."""

from __future__ import annotations

from plateau_bridge.handoff.model import Handoff, Part
from plateau_bridge.sessions.standing_requests import StandingRequests
from plateau_bridge.sessions.wording import says_something

PINNED, EARLIER, THEN, LATEST = "standing instruction", "earlier", "recently", "latest request"
OPENING = " (the first request"


def passed_on(handoff: Handoff) -> StandingRequests:
    """What the next session inherits. It is read from the text, so a dropped line stays out."""

    def said(*labels: str) -> tuple[str, ...]:
        pairs = (each.text.partition(': "') for each in handoff.lines if each.part is Part.ASKED)
        return tuple(words.removesuffix('"') for label, _, words in pairs if label in labels)

    goals = (each.text for each in handoff.lines if each.text.startswith('goal: "'))
    first = next(goals, "").removeprefix('goal: "').rpartition(f'"{OPENING}')[0]
    goal = first or next(iter(said("first request")), "")
    earlier = tuple(filter(says_something, said(EARLIER, THEN, LATEST)))
    return StandingRequests(said(PINNED), (), goal, earlier)
