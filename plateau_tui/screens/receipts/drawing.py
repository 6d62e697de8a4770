"""How a node of the graph reads: in a row, and in full."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator

from rich.cells import cell_len
from textual.content import Content

from plateau_bridge.memory import freshness
from plateau_bridge.store import memory_tables
from plateau_bridge.store.receipts import Receipt
from plateau_tui import look
from plateau_tui.screens.receipts.view import Detail, GraphRow, Neighbour
from plateau_tui.widgets.text import dotted, heading, line, lines, marked, text

_KNOWLEDGE = {
    memory_tables.REQUEST: (look.REQUEST, "request"),
    memory_tables.DECISION: (look.DECISION, "decided"),
    memory_tables.DEAD_END: (look.DECISION, "dead end"),
    memory_tables.NEXT: (look.ASSERTED, "next"),
    memory_tables.CLAIM: (look.ASSERTED, "stated"),
    memory_tables.ERROR: (look.ERROR, "error"),
    memory_tables.SYMBOL: (look.Mark("▪", look.MUTED), "symbol"),
    memory_tables.FACT: (look.Mark("▪", look.MUTED), "fact"),
}
_LONGEST_SUBJECT = 200
_LEADING_CD = re.compile(r"""^cd (?:"[^"]*"|'[^']*'|[^\s;]+) ?(?:&&|;) (?=\S)""")
_FAILED_CALL = look.Mark(look.FAIL.glyph, look.BAD)
_SETTLED_ERROR = look.Mark(look.ERROR.glyph, look.MUTED)
_FRESHNESS_TONES = {freshness.LIVE: look.FAINT, freshness.STALE: look.WARN}
_FRESHNESS_MEANS = {
    freshness.LIVE: "is as it was then",
    freshness.STALE: "has changed since",
    freshness.GONE: "no longer exists",
}


def mark_of(entry: GraphRow) -> look.Mark:
    node = entry.node
    if entry.receipt:
        return _FAILED_CALL if node.state == "fail" else look.CALL
    if node.kind == memory_tables.ERROR and node.state != memory_tables.OPEN:
        return _SETTLED_ERROR
    return _KNOWLEDGE[node.stored_kind][0]


def label_of(entry: GraphRow) -> Content:
    """`r12 edit`, or `decided`."""
    if entry.receipt is None:
        return text((_KNOWLEDGE[entry.node.stored_kind][1], mark_of(entry).tone))
    return text((f"{entry.node.key} ", look.MUTED), verb_of(entry.receipt))


def verb_of(receipt: Receipt) -> Content:
    return line({"command": "run", "search": "find"}.get(receipt.kind, receipt.kind), look.INFO)


def subject_of(entry: GraphRow, room: int = _LONGEST_SUBJECT) -> Content:
    """A path that is longer than `room` loses its folders, and keeps its name."""
    receipt = entry.receipt
    if receipt is None:
        quiet = not entry.node.is_stated and entry.node.state != memory_tables.OPEN
        return line(entry.node.text, look.MUTED if quiet else "")
    return call_subject(receipt, room)


def call_subject(receipt: Receipt, room: int) -> Content:
    agent = receipt.agent.partition(":")[2]
    needs_tool = receipt.kind == "tool" or not receipt.target
    tool = receipt.tool if needs_tool and receipt.tool != receipt.target else ""
    prefix = text(line(agent, look.ACCENT), (" › ", look.FAINT)) if agent else Content.empty()
    if prefix.cell_length > room // 3:
        prefix = text(("› ", look.ACCENT))
    target = target_of(receipt, room - prefix.cell_length)
    return text(prefix, line(f"{tool} {target}"))


def target_of(receipt: Receipt, room: int) -> str:
    """A command that is longer than `room` loses the `cd` before it."""
    if cell_len(receipt.target) <= room:
        return receipt.target
    if receipt.target != receipt.file:
        return _LEADING_CD.sub("", receipt.target)
    parts = receipt.target.split("/")
    tails = ("/".join(["…", *parts[start:]]) for start in range(1, len(parts)))
    return next((tail for tail in tails if cell_len(tail) <= room), parts[-1])


def state_of(entry: GraphRow) -> Content:
    """The one word that matters most."""
    state = entry.node.state
    if state in ("fail", memory_tables.OPEN):
        return text(("failed" if state == "fail" else state, look.BAD))
    if state in (memory_tables.RESOLVED, memory_tables.SUPERSEDED):
        return text(
            ("fixed", look.GOOD) if state == memory_tables.RESOLVED else ("old", look.MUTED)
        )
    return text((entry.freshness, _FRESHNESS_TONES.get(entry.freshness, look.WARN)))


def detail_text(detail: Detail) -> Content:
    return lines(_detail_lines(detail))


def _detail_lines(detail: Detail) -> Iterator[Content]:
    entry, node, receipt = detail.entry, detail.entry.node, detail.entry.receipt
    when = time.strftime("%b %d %H:%M:%S", time.localtime(node.time))
    about = (receipt.tool if receipt else node.key, node.agent.replace(":", " "), when)
    yield marked(mark_of(entry), dotted(label_of(entry), *(line(a, look.MUTED) for a in about)))
    yield text((receipt.target if receipt else node.label, look.STRONG))
    if receipt:
        outcome = ("failed", look.BAD) if node.state == "fail" else ("ok", look.GOOD)
        yield _field("Result", dotted(outcome, receipt.detail))
        yield _field("Reason", text(receipt.reason or ("none was stated", look.MUTED)))
        yield _field("Request", line(detail.request) or text(("not recorded", look.MUTED)))
    elif node.state:
        yield _field("State", text(node.state))
    if entry.freshness:
        tone = look.GOOD if entry.freshness == freshness.LIVE else look.WARN
        means = f"{node.file} {_FRESHNESS_MEANS[entry.freshness]}"
        yield _field("File", dotted((entry.freshness, tone), means))
    for title, neighbours in (("Because of", detail.causes), ("Led to", detail.effects)):
        if neighbours:
            yield text("\n", heading(title))
            yield from (_neighbour(each, own=node.id) for each in neighbours)
    if detail.has_more_effects:
        yield text(("and more: enter shows the lineage", look.MUTED))


def _field(name: str, value: Content) -> Content:
    return text(heading(name), " " * (8 - len(name)), value)


def _neighbour(neighbour: Neighbour, own: int) -> Content:
    entry, arrow = neighbour.entry, neighbour.arrow
    subject = subject_of(entry).truncate(_LONGEST_SUBJECT, ellipsis=True)
    name = marked(mark_of(entry), label_of(entry), " ", dotted(subject, state_of(entry)))
    kind = ("╌╌ inferred: ", look.WARN) if arrow.inferred else ("── ", look.FAINT)
    # This node's own reason is above already.
    stated = line(f"“{arrow.stated}”") if arrow.stated and arrow.child != own else ""
    return lines([name, text("  ", kind, dotted(line(arrow.basis, look.MUTED), stated))])
