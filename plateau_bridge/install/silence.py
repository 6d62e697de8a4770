"""Noticing a session whose transcript grows while no hook fires."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from pathlib import Path

from plateau_bridge.hosts.claude_code import transcript_files as files
from plateau_bridge.hosts.claude_code.settings import registrations
from plateau_bridge.hosts.claude_code.transcript_lines import read_lines
from plateau_bridge.hosts.claude_code.transcript_rows import Conversation
from plateau_bridge.install.check import Check
from plateau_bridge.model.events import ModelStep
from plateau_bridge.sessions.hook_log import last_fired
from plateau_bridge.sessions.registry import read_session
from plateau_core.clock import ago

_TAIL_BYTES = 4 * 1024 * 1024
# A hook follows every reply, except one that is still being written or that the person cut short.
_REPLIES_WITHOUT_A_HOOK = 1


def check_silence(root: Path) -> Iterator[Check]:
    registered = [os.path.getmtime(found.file) for found in registrations(root)]
    since = max([*registered, *last_fired(root).values()], default=0.0)
    paths = [
        path for folder in files.project_folders(root) for path in files.transcripts_in(folder)
    ]
    written = {path: os.path.getmtime(path) for path in paths if os.path.isfile(path)}
    for path in sorted(written, key=written.__getitem__, reverse=True):
        if written[path] > since and (session := _silent_session(root, path, since)):
            detail = (
                f"session {session[:8]} wrote {ago(written[path], time.time())}, and the hooks "
                "were silent; restart Claude Code, and look for them under /hooks"
            )
            yield Check("transcripts", "FAIL", detail)
            return
    if last_fired(root):
        yield Check("transcripts", "PASS", "no session has worked since the last hook")
    else:
        yield Check("transcripts", "SKIP", "no session has run here with the hooks yet")


def _silent_session(root: Path, path: str, since: float) -> str:
    heading = files.Heading(path)
    if not files.belongs_to(root, path, heading):
        return ""
    if read_session(root, heading.session) is None:
        return heading.session
    conversation = Conversation(heading.session, "", "", os.path.getmtime(path))
    lines = read_lines(path, max(os.path.getsize(path) - _TAIL_BYTES, 0))
    events = (event for line in lines for event in conversation.read(line.row or {}, line.start))
    replies = {
        event.step for event in events if isinstance(event, ModelStep) and event.time > since
    }
    return heading.session if len(replies) > _REPLIES_WITHOUT_A_HOOK else ""
