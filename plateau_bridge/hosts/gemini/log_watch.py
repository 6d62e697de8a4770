"""What a hook learns from the chat log, because no payload tells it. On the hook path."""

from __future__ import annotations

import fcntl
import json
import os

from plateau_bridge.hosts.gemini.messages import (
    DELEGATORS,
    SNAPSHOT,
    parts_of,
    summary_in,
    words_in,
)
from plateau_bridge.model.hook_events import AFTER_CALL, PROMPT, SESSION_START, HookEvent
from plateau_core.errors import PlateauError
from plateau_core.files import file_stamp, hex_digest, open_regular
from plateau_core.loose import count_of, json_object, name_of, object_of, objects_in
from plateau_core.root import authority_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

SENT_BACK = "Agent execution blocked: "
_TAIL_BYTES = 256 * 1024
_LONGEST_RESULT = 30_000  # the host cuts a result and our context, together, at 40,000
_SESSIONS_KEPT = 50


def missed_start(event: HookEvent) -> str:
    """The source of a start whose context is due with this event. Each is given out once.

    No event follows a compression, so each prompt and call looks at what the log has gained.
    """
    if not event.session:
        return ""
    folder = authority_dir(event.root)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with open(os.path.join(folder, "gemini-logs.json"), "a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # calls run side by side
        file.seek(0)
        watches, key = json_object(file.read()), hex_digest(event.session)[:16]
        watch = object_of(watches, key)
        source = _advance(watch, event)
        watches.pop(key, None)
        file.truncate(0)
        file.write(json.dumps(dict([*watches.items(), (key, watch)][-_SESSIONS_KEPT:])).encode())
    return source


def _advance(watch: dict[str, Any], event: HookEvent) -> str:
    inode, _, size = file_stamp(event.transcript) or (0, 0, 0)
    if event.kind == SESSION_START:
        watch["owed"] = event.source if event.starts_late else ""
    # A start may name no log, or a stub that is then deleted. What a log held before is not news.
    if event.kind == SESSION_START or watch.get("inode") != inode:
        watch |= {"inode": inode, "read": size}
    offset, watch["read"] = count_of(watch, "read"), size
    if offset < size and (mark := _last_mark(event.transcript, offset)):
        if mark != watch.get("mark"):  # some releases write the whole history again
            watch["owed"] = "compact"
        watch["mark"] = mark
    if watch.get("owed") and _reaches_main_agent(event):
        owed, watch["owed"] = name_of(watch, "owed"), ""
        return owed
    event.is_owed = bool(watch.get("owed"))
    return ""


def _last_mark(path: str, offset: int) -> str:
    mark, needle = "", SNAPSHOT.encode()
    for row in (json_object(line) for line in _lines(path, offset) if needle in line):
        for message in (row, *objects_in(object_of(row, "$set").get("messages"))):
            mark = name_of(message, "id") if summary_in(message) else mark
    return mark


def _reaches_main_agent(event: HookEvent) -> bool:
    if event.kind != AFTER_CALL:
        return event.kind == PROMPT
    response = object_of(event.payload, "tool_response")
    if response.get("error") or len(words_in(response.get("llmContent"))) > _LONGEST_RESULT:
        return False
    # A subagent's calls look like its parent's, whose last reply is then still waiting for it.
    replies = (row for row in _last_messages(event.transcript) if row.get("type") == "gemini")
    calls = objects_in(next(replies, {}).get("toolCalls"))
    return event.tool in DELEGATORS or not any(
        call.get("name") in DELEGATORS and not call.get("result") for call in calls
    )


def last_words(path: str) -> str:
    """The model's last reply, unless it has been sent something since."""
    for message in _last_messages(path):
        if message.get("type") in ("user", "gemini"):
            return words_in(message.get("content")) if message["type"] == "gemini" else ""
    return ""


def was_sent_back(path: str, prompt: str) -> bool:
    """Whether the prompt is another hook's refusal, as the person has just been told."""
    for message in _last_messages(path):
        if message.get("type") in ("user", "gemini"):
            break
        if {"text": SENT_BACK + prompt} in parts_of(message.get("content")):
            return True
    return False


def _last_messages(path: str) -> Iterator[dict[str, Any]]:
    """The newest first."""
    size = (file_stamp(path) or (0,))[-1]
    lines = list(_lines(path, max(size - _TAIL_BYTES, 0)))
    return (row for row in map(json_object, reversed(lines)) if "type" in row)


def _lines(path: str, offset: int) -> Iterator[bytes]:
    try:
        file = open_regular(path)
    except PlateauError:
        return
    if file:
        with file:
            file.seek(offset)
            yield from file
