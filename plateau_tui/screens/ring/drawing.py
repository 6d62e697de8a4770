"""How entries, candidates and the ring's state are drawn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from textual.content import Content

from plateau_bridge.ring import recheck
from plateau_bridge.ring.candidates import Candidate
from plateau_bridge.ring.destination import HOW_TO_TURN_ON
from plateau_bridge.ring.details import Details, candidate_details, entry_details
from plateau_bridge.ring.recall import IN_THE_RING, KEPT_PRIVATE, NOT_SYNCED, OTHER_RING, Remembered
from plateau_core.clock import ago, duration
from plateau_core.text import clip
from plateau_tui import look
from plateau_tui.screens.ring.view import RingView
from plateau_tui.widgets.lists import ListRow
from plateau_tui.widgets.reader import Pairs
from plateau_tui.widgets.text import dotted, fit, line, marked, text

# Never a green tick: an unchanged file does not make an entry true.
_MARKS = {
    recheck.UNCHANGED: look.DECISION,
    recheck.STALE: look.STALE,
    recheck.UNVERIFIABLE: look.FAIL,
    recheck.ASSERTED: look.ASSERTED,
}
_OWN = {KEPT_PRIVATE: "private", IN_THE_RING: "you", NOT_SYNCED: "unsent", OTHER_RING: "withheld"}
_KIND_WIDTH = 11


def ring_state(view: RingView, now: float) -> Content:
    if view.held:
        return marked(look.ERROR, ("Held: ", look.BAD), line(view.held))
    if not view.address:
        return text(("The ring is off. To share, ", look.MUTED), (f"{HOW_TO_TURN_ON}.", look.MUTED))
    address = line(view.address, look.SECOND)
    if view.failure and view.vouched:
        return marked(look.ERROR, dotted(line(clip(view.failure, 160), look.BAD), address))
    when = f"synced {ago(view.synced, now)}" if view.synced else "not synced yet"
    state = dotted(when, address)
    if view.skipped and view.synced:
        more = f" (and {len(view.skipped) - 1} more)" if view.skipped[1:] else ""
        return text(state, "\n", marked(look.ALERT, line(clip(str(view.skipped[0]), 160)), more))
    return state


def entry_row(found: Remembered) -> ListRow:
    mark, word = _MARKS[found.check.state], found.check.state
    if found.rivals:
        mark, word = look.ALERT, "disputed"
    elif found.overruled_by:
        mark, word = look.UNRUN, "overruled"
    entry = found.entry
    whose = _OWN[found.source] if found.is_own else clip(entry.owner, 14)
    left = marked(mark, _kind(entry.kind), line(entry.label))
    return ListRow(entry.id, left, dotted((whose, look.MUTED), (word, mark.tone)))


def candidate_row(candidate: Candidate) -> ListRow:
    left = text(("+ ", look.INFO), _kind(candidate.kind), line(candidate.label))
    return ListRow(candidate.id, left, line("candidate", look.MUTED))


def _kind(kind: str) -> Content:
    return fit(line(kind, look.MUTED), _KIND_WIDTH)


def pairs_of(details: Details) -> Pairs:
    return [(name, line(value)) for name, value in details]


def candidate_pairs(candidate: Candidate) -> Pairs:
    hint = line("only here, until you promote it", look.MUTED)
    return [*pairs_of(candidate_details(candidate)), ("visibility", hint)]


def entry_pairs(found: Remembered, others: Mapping[str, Remembered], now: float) -> Pairs:
    claim = pairs_of(entry_details(found.entry))
    said = 2 if found.entry.subject else 1
    life = f"in {duration(found.ends - now)}, unless it is used"
    return [*claim[:said], *_status_pairs(found, others), *claim[said:], ("ages out", line(life))]


def _status_pairs(
    found: Remembered, others: Mapping[str, Remembered]
) -> Iterator[tuple[str, Content]]:
    for rival in found.rivals:
        yield "contradicts", line(quoted(others[rival]), look.WARN)
    if found.overruled_by:
        yield "overruled by", line(quoted(others[found.overruled_by]))
    mark = _MARKS[found.check.state]
    yield "re-check", marked(mark, (found.check.state, mark.tone), line(f": {found.check.detail}"))
    yield "source", line(f"{found.entry.owner} ({found.source})")


def quoted(found: Remembered) -> str:
    return f"{found.entry.owner}: {found.entry.label}"
