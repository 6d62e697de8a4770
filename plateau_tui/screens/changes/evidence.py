"""The evidence, to read before it is copied."""

from __future__ import annotations

from plateau_bridge.review.closing import task_evidence
from plateau_core.tasks.task import current_task
from plateau_tui import look
from plateau_tui.runtime.cockpit import Cockpit
from plateau_tui.widgets.dialogs.viewer import Viewer
from plateau_tui.widgets.text import text


async def show_evidence(app: Cockpit, markdown: str = "") -> None:
    """The current task's, unless a closed one's is given."""
    if not markdown:
        task = await app.blocking(current_task, app.root, app.scope.task_id)
        evidence, _ = await app.blocking(task_evidence, task, app.scope.session)
        markdown = evidence.markdown
    body = text(markdown.rstrip()).highlight_regex(r"(?m)^#.*", style=f"bold {look.SECOND}")
    await app.ask(Viewer("Evidence, as Markdown for a pull request", body))
