"""The current task, for flows that act on it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from plateau_core.tasks.model import TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task

if TYPE_CHECKING:
    from plateau_tui.app import PlateauApp


async def status_now(app: PlateauApp) -> TaskStatus:
    """Measured afresh: a person decides on what is true, not on the last frame."""
    return await app.blocking(lambda: task_status(current_task(app.root, app.scope.task_id)))
