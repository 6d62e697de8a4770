"""The handoff's steps. `deliver` and `notice` run often, and load little unless they have work."""

from __future__ import annotations

import os
import time

from plateau_bridge.model.hook_events import SUBAGENT_END, HookEvent, HookReply
from plateau_core.text import compact_number

_TOLD = "handoff notices"
_REMEMBERED = 100
_FULL_SHARE = 0.75  # of the context's limit
_FULL_TOKENS = 120_000  # where that limit is not known


def deliver(event: HookEvent) -> HookReply | None:
    from plateau_bridge.handoff.waiting import may_be_waiting

    is_fresh = event.session and event.source in ("startup", "clear") and not event.agent_id
    if not (is_fresh and may_be_waiting(event.root, event.environ)):
        return None
    from plateau_bridge.handoff import delivery

    return delivery.deliver(event)


def notice(event: HookEvent) -> HookReply | None:
    """One line when the context is getting full, and no more until it has been compacted."""
    from plateau_bridge.store import bookmarks
    from plateau_bridge.store.connection import StoreBusy, reading, store_path, writing

    if event.blocked or not event.session or not os.path.exists(store_path(event.root)):
        return None
    from plateau_bridge.sessions.context_limit import context_now
    from plateau_core.settings.load import load_settings

    settings = load_settings(event.root, event.session)
    with reading(event.root) as db:
        tokens, limit, compactions = context_now(db, event.session, settings)
        told = (bookmarks.get(db, _TOLD) or "").splitlines()
    news = f"{event.session[:100]!a} {compactions}"
    if news in told or tokens < (limit.tokens * _FULL_SHARE if limit else _FULL_TOKENS):
        return None
    try:
        with writing(event.root, wait=0.5) as db:
            bookmarks.put(db, _TOLD, "", "\n".join([*told[-_REMEMBERED:], news]))
    except StoreBusy:
        return None  # the next Stop says it
    how = "h in plateau-tui, or `plateau handoff`"
    return HookReply(message=f"Plateau: context at {compact_number(tokens)}; handoff ready: {how}.")


def save(event: HookEvent) -> None:
    if not event.session or event.is_summariser:
        return
    from pathlib import Path

    from plateau_bridge.handoff.archive import save_at_exit
    from plateau_bridge.handoff.build import build_handoff
    from plateau_bridge.handoff.header import Author
    from plateau_bridge.handoff.waiting import RESUME_VARIABLE
    from plateau_bridge.sessions.registry import read_session
    from plateau_core.tasks.task import current_task

    root, tracked = Path(event.root), read_session(event.root, event.session)
    if event.kind == SUBAGENT_END:
        agent_id = event.agent_id or os.urandom(4).hex()
        author = Author(f"subagent:{event.agent_type}", agent_id, event.session)
    else:
        predecessor = tracked.predecessor if tracked else ""
        parent = event.option("--parent") or predecessor or event.environ.get(RESUME_VARIABLE, "")
        author = Author(parent=parent)
    handoff = build_handoff(current_task(root), event.session, author=author)
    save_at_exit(root, handoff, author.agent_id)


def warn_stale(event: HookEvent) -> HookReply | None:
    from pathlib import Path

    from plateau_core.checkpoint.freshness import compaction_warnings
    from plateau_core.checkpoint.task_info import look_at
    from plateau_core.tasks.task import current_task

    task = current_task(Path(event.root))
    if warnings := compaction_warnings(look_at(task), time.time()):
        fix = "Press c in plateau-tui, or run `plateau checkpoint`."
        checkpoint = task.titled("the checkpoint")
        return HookReply(message=f"Plateau: {checkpoint} {'; '.join(warnings)}. {fix}")
    return None
