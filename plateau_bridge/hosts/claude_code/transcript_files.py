"""Finding a project's transcripts, and the files that make up one session."""

from __future__ import annotations

import os
import re

from plateau_bridge.hosts.claude_code.fields import name_of, text_of
from plateau_bridge.hosts.claude_code.transcript_lines import read_lines
from plateau_core.clock import parse_time
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import names_in
from plateau_core.root import find_root, host_config_dir, is_inside

SUFFIX = ".jsonl"
_AGENT_PREFIX = "agent-"
_NAME_CHARS = 200  # the host cuts a longer folder name here and adds a hash
_HEAD_LINES = 200
# The host's own errands: their files repeat the parent's lines.
_ERRANDS = ("agent-acompact-", "agent-aprompt_suggestion-")


def projects_dir() -> str:
    return os.path.join(host_config_dir(), "projects")


def folder_name(cwd: StrPath) -> str:
    """The host's name for a working folder: a dash for each other UTF-16 unit."""
    return re.sub(
        r"[^A-Za-z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", os.fspath(cwd)
    )


def project_folders(root: StrPath) -> list[str]:
    """The folders that may hold sessions started in the root or under it."""
    name, top = folder_name(root), projects_dir()
    start = (name + "-")[:_NAME_CHARS]
    return [os.path.join(top, entry) for entry in names_in(top) if (entry + "-").startswith(start)]


def transcripts_in(folder: str) -> list[str]:
    names = (name for name in names_in(folder) if name.lower().endswith(SUFFIX))
    return [os.path.join(folder, name) for name in names]


def subagent_files(transcript: str) -> list[str]:
    """The transcripts of a session's subagents, at any depth."""
    top = os.path.join(os.path.splitext(transcript)[0], "subagents")
    return [
        path
        for folder, _, _ in os.walk(top)
        for path in transcripts_in(folder)
        if agent_of(path) and not os.path.basename(path).startswith(_ERRANDS)
    ]


def agent_of(path: str) -> str:
    """The id of the subagent whose file this is, else nothing."""
    stem = os.path.splitext(os.path.basename(path))[0]
    return stem.removeprefix(_AGENT_PREFIX) if stem.startswith(_AGENT_PREFIX) else ""


class Heading:
    """What the first lines of a transcript say of it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.session = os.path.splitext(os.path.basename(path))[0]
        self.cwd = ""
        self.is_transcript = False
        self.opened = 0.0  # the time on its first stamped line
        self.is_fork = False  # lines that it copied from an earlier time follow that one
        # The host names a file for its session, and a fork's copied lines may name another.
        named = len(self.session) == 36 and self.session.count("-") == 4
        for _, line in zip(range(_HEAD_LINES), read_lines(path, ahead=1), strict=False):
            row = line.row or {}
            if not named and (session := name_of(row, "sessionId")):
                self.session, named = session, True
            self.is_transcript |= "type" in row and (
                "sessionId" in row or ("message" in row and "session_id" not in row)
            )
            if time := parse_time(row.get("timestamp")):
                self.opened = self.opened or time
                self.is_fork |= time < self.opened
            self.cwd = text_of(row, "cwd").replace("\0", "")
            if self.cwd and self.is_transcript:
                break


def belongs_to(root: StrPath, path: str, heading: Heading) -> bool:
    """Folder names are ambiguous (`shop-old` and `shop/old`), so the session's own word decides."""
    if not heading.cwd:
        return os.path.basename(os.path.dirname(path)) == folder_name(root)
    if not is_inside(root, heading.cwd):
        return False
    own_root = find_root(heading.cwd)
    is_nested_worktree = os.path.exists(os.path.join(own_root, ".git"))
    return own_root == os.path.realpath(root) or not is_nested_worktree


def named_transcripts(path: StrPath) -> list[str]:
    """The transcripts that a person means by `path`: that file, or those under that folder."""
    given = os.path.abspath(path)
    if not os.path.exists(given):
        raise PlateauError("no such file", file=path)
    if not os.path.isdir(given):
        if not Heading(given).is_transcript:
            raise PlateauError(
                "not a Claude Code transcript", file=path, fix="name a session's .jsonl file"
            )
        return [given]
    found = []
    for folder, children, _ in os.walk(given):
        children[:] = sorted(set(children) - {"subagents", ".git", "node_modules"})
        found += [file for file in transcripts_in(folder) if _is_session(file)]
    if not found:
        raise PlateauError("holds no Claude Code transcript", file=path)
    return found


def _is_session(path: str) -> bool:
    return os.path.isfile(path) and Heading(path).is_transcript
