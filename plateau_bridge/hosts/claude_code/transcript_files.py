"""Finding a project's transcripts, and the files that make up one session."""

from __future__ import annotations

import os
import re

from plateau_bridge.hosts.claude_code import NAME
from plateau_bridge.hosts.json_lines import read_lines
from plateau_bridge.hosts.line_reader import began_in
from plateau_bridge.model.events import Heading
from plateau_core.clock import parse_time
from plateau_core.errors import StrPath
from plateau_core.files import file_stamp, names_in
from plateau_core.host_paths import host_config_dir
from plateau_core.loose import name_of, system_text

SUFFIX = ".jsonl"
_AGENT_PREFIX = "agent-"
_NAME_CHARS = 200  # the host cuts a longer folder name here and adds a hash
_HEAD_LINES = 200
# The host's own errands: their files repeat the parent's lines.
_ERRANDS = ("agent-acompact-", "agent-aprompt_suggestion-")


def projects_dir() -> str:
    return os.path.join(host_config_dir(NAME), "projects")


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


def candidates(root: StrPath) -> list[str]:
    return [path for folder in project_folders(root) for path in transcripts_in(folder)]


def stamp(path: str) -> object:
    return [file_stamp(file) for file in (path, *subagent_files(path))]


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


def read_heading(path: str) -> Heading:
    heading = Heading(NAME, path, os.path.splitext(os.path.basename(path))[0])
    # The host names a file for its session, and a fork's copied lines may name another.
    named = len(heading.session) == 36 and heading.session.count("-") == 4
    for _, line in zip(range(_HEAD_LINES), read_lines(path, ahead=1), strict=False):
        row = line.row or {}
        if not named and (session := name_of(row, "sessionId")):
            heading.session, named = session, True
        heading.is_transcript |= "type" in row and (
            "sessionId" in row or (isinstance(row.get("message"), dict) and "session_id" not in row)
        )
        if time := parse_time(row.get("timestamp")):
            heading.opened = heading.opened or time
            heading.is_fork |= time < heading.opened  # lines copied from an earlier time
        heading.cwd = system_text(row, "cwd")
        if heading.cwd and heading.is_transcript:
            break
    return heading


def belongs_to(root: StrPath, heading: Heading) -> bool:
    """Folder names are ambiguous (`shop-old` and `shop/old`), so the session's own word decides."""
    if not heading.cwd:
        return os.path.basename(os.path.dirname(heading.path)) == folder_name(root)
    return began_in(root, heading.cwd)


def named(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path] if read_heading(path).is_transcript else []
    found = []
    for folder, children, _ in os.walk(path):
        children[:] = sorted(set(children) - {"subagents", ".git", "node_modules"})
        found += [file for file in transcripts_in(folder) if _is_session(file)]
    return found


def _is_session(path: str) -> bool:
    return os.path.isfile(path) and read_heading(path).is_transcript
