"""Everything that waits for a person, on one screen and for one code."""

from __future__ import annotations

from collections.abc import Iterator

from textual.content import Content

from plateau_core.errors import PlateauError
from plateau_core.tasks.review import Review, accept_review, request_review
from plateau_core.text import counted
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.screens.gates.actions import status_now
from plateau_tui.screens.gates.proof import finding_line, verdict
from plateau_tui.widgets.dialogs.typed_code import TypedCode
from plateau_tui.widgets.text import diff, heading, joined, line, lines, marked

_JUDGES = "Protected files judge the work. Accept only if the gates still test what you meant."
_MOST_WORK_LINES = 2_000


async def accept_all(app: Cockpit) -> None:
    presence = app.presence()
    status = await status_now(app)
    if status.proving:
        raise PlateauError("proof is being taken", fix="wait for its findings")
    review = await app.blocking(request_review, status.task)
    subject = _subject(review)
    dialog = TypedCode(f"Accept {subject}", joined("\n\n", _blocks(review)), "accept")
    if await app.ask(dialog.add_class("-large")):
        await app.change(accept_review, review, presence)
        app.tell(f"Accepted {subject}.")


def _subject(review: Review) -> str:
    counts = {"finding": len(review.findings), "protected change": len(review.changes)}
    listed = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    if not review.covers_work:
        return listed
    return f"the work, with {listed}" if listed else "the work, unproven"


def _blocks(review: Review) -> Iterator[Content]:
    """The doubts come first, so that they are never below the fold."""
    if review.findings:
        yield lines(map(finding_line, review.findings))
    elif review.covers_work:
        yield verdict(review.status)
    if review.changes:
        yield marked(look.ALERT, (_JUDGES, look.WARN))
    for change, shown in review.changes:
        yield _file(f"Protected: {change.path} was {change.kind}", shown)
    room, unshown = _MOST_WORK_LINES, []
    for path, shown in review.work:
        if shown.count("\n") > room:
            unshown.append(line(path))
        else:
            room -= shown.count("\n")
            yield _file(path, shown)
    if unshown:
        title = "Accepted too, but too long to show here; `d` on the main screen shows them"
        yield lines([marked(look.ALERT, (title, look.WARN)), *unshown])


def _file(title: str, shown: str) -> Content:
    """The title stands for the diff's own two lines of names."""
    return lines([heading(title), diff(shown.split("\n", 2)[-1] if shown[:4] == "--- " else shown)])
