"""The lines that a finding is about."""

from __future__ import annotations

from collections.abc import Iterator

from textual.content import Content

from plateau_core.proof.model import Finding
from plateau_core.tasks.review import source_of
from plateau_core.text import clip
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.gates.actions import status_now
from plateau_tui.screens.gates.proof import place_of
from plateau_tui.screens.gates.view import can_accept
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.text import diff, heading, joined, line, lines, marked, text

_LINES_BEFORE, _LINES_AFTER = 4, 6
_MOST_DIFF_CHARS = 40_000


async def show_finding(app: Cockpit, finding: Finding) -> None:
    status = await status_now(app)
    source, changed = await app.blocking(source_of, status, finding.file)
    blocks = [
        marked(look.ALERT, line(finding.message, look.WARN)),
        lines(_excerpt(source, finding.line)),
    ]
    if changed:
        shown = diff(changed[:_MOST_DIFF_CHARS])
        rest = [line("d shows the rest.", look.MUTED)] if changed[_MOST_DIFF_CHARS:] else []
        blocks.append(lines([heading("Changed since the approval"), shown, *rest]))
    choices = {"d": "all changes"} | ({"p": "read and accept"} if can_accept(status) else {})
    viewer = Viewer(place_of(finding) or "Finding", joined("\n\n", filter(None, blocks)), choices)
    if key := await app.ask(viewer.add_class("-large")):
        app.perform({"d": "changes", "p": "accept"}[key])


def _excerpt(source: str, at: int) -> Iterator[Content]:
    rows = source.removesuffix("\n").split("\n") if source and at else []
    last = min(at + _LINES_AFTER, len(rows))
    for number in range(max(at - _LINES_BEFORE, 1), last + 1):
        gutter, row = f"{number:>{len(str(last))}} ", rows[number - 1].rstrip()
        indent = row[: len(row) - len(row.lstrip())]
        words = indent + clip(row.lstrip(), 400)
        if number == at:
            yield text((f"▸ {gutter}", look.WARN), (words, look.STRONG))
        else:
            yield text((f"  {gutter}", look.FAINT), words)
