"""A call made fit to store: no secrets, bounded text, project paths, hashes. On the hook path."""

from __future__ import annotations

import os
from functools import lru_cache

from plateau_bridge.model.events import HOOK, TRANSCRIPT, Call
from plateau_bridge.model.windows_paths import portable
from plateau_bridge.store.connection import STORE_FILE
from plateau_core.files import MAX_FILE_BYTES, changed_after, hash_file
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.text import clip, encodable, plain

TARGET_CHARS = 500
DETAIL_CHARS = 200
REASON_CHARS = 600
REQUEST_CHARS = 4000
REPLY_CHARS = 4000
PLAN_CHARS = 64_000
FOLDER_CHARS = 4096
_LONGEST_REDACTED = 200_000
_MOST_RESULTS = 20
# Redaction reads this far past the cut, so that a secret which straddles it is seen whole.
_OVERSCAN = 4000


def safe_line(text: str, limit: int) -> str:
    return clip(redact(text[: limit + _OVERSCAN]), limit) if text else ""


def safe_text(text: str, limit: int) -> str:
    """As `safe_line`, but keeping its lines."""
    whole = plain(redact(text[: limit + _OVERSCAN])).strip()
    return whole if len(whole) <= limit else whole[: limit - 1] + "…"


def safe_reply(text: str) -> str:
    """A long one loses its middle: a report opens with its result and ends with its question."""
    whole, half = safe_text(text, _LONGEST_REDACTED), REPLY_CHARS // 2 - 2
    return whole if len(whole) <= REPLY_CHARS else f"{whole[:half]}\n…\n{whole[-half:]}"


def make_storable(call: Call, root: str, folder: str) -> None:
    """`folder` is where the session began, which names the files of one recorded elsewhere."""
    names = {path: _project_name(path, root, folder) for path in call.files}
    if call.source in (HOOK, TRANSCRIPT):
        digests = (
            (name, _hash_then(os.path.join(root, path), call)) for path, name in names.items()
        )
        call.hashes = {name: digest for name, digest in digests if digest}
    target = ", ".join(names.values()) if call.target in names else call.target  # a patch has many
    call.target = safe_line(target, TARGET_CHARS)
    call.files = tuple(names.values())
    call.detail = safe_line(call.detail, DETAIL_CHARS)
    call.reason = safe_line(call.reason, REASON_CHARS)
    call.description = safe_line(call.description, DETAIL_CHARS)
    del call.checks[_MOST_RESULTS:]
    for check in call.checks:
        check.command = safe_line(check.command, TARGET_CHARS)
        check.folder = _project_name(os.path.join(check.folder, "x"), root, folder)[:-2]
    if "commit" in call.command and "git" in call.command:
        from plateau_bridge.model.commits import commits_of

        made = commits_of(call)[:_MOST_RESULTS]
        call.commits = [(name, safe_line(subject, DETAIL_CHARS)) for name, subject in made]


def _project_name(path: str, root: str, folder: str) -> str:
    path, folder = os.path.normpath(portable(path)), portable(folder)
    name = relative(root, path)
    if os.path.isabs(name) and folder and not _are_related(root, folder):
        name = relative(folder, path)
    if os.path.isabs(name):
        linked = relative(root, os.path.realpath(path))
        name = name if os.path.isabs(linked) else linked
    return redact(encodable(name[:4096]))


@lru_cache(maxsize=64)
def _are_related(root: str, folder: str) -> bool:
    first, second = os.path.join(root, ""), os.path.join(os.path.realpath(folder), "")
    return first.startswith(second) or second.startswith(first)


def _hash_then(path: str, call: Call) -> str | None:
    """The file's hash when the call ended. Later than that, only if it has not changed since."""
    if os.path.basename(path).startswith(STORE_FILE):
        return None  # closing it would drop the locks that SQLite holds in this process
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if status.st_size > MAX_FILE_BYTES or (call.source != HOOK and status.st_ctime > call.time):
        return None
    digest = hash_file(path)
    return None if call.is_late and changed_after(path, call.time) else digest
