"""Finding Gemini CLI's chat logs, and the project that each belongs to."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from itertools import islice

from plateau_bridge.hosts.gemini import NAME
from plateau_bridge.hosts.line_reader import began_in
from plateau_bridge.model.events import Heading
from plateau_bridge.model.windows_paths import portable
from plateau_core.clock import parse_time
from plateau_core.errors import StrPath
from plateau_core.files import (
    file_stamp,
    hex_digest,
    names_in,
    object_or_empty,
    open_regular,
    text_or_empty,
)
from plateau_core.host_paths import host_config_dir
from plateau_core.loose import object_of
from plateau_core.root import is_inside

WORKER = "plw_"  # begins the id of a worker's session, which is none of the person's
_SUFFIXES = (".jsonl", ".json")  # until spring 2026 a log was one JSON document
_HEAD_BYTES, _SEARCHED_BYTES = 4096, 256 * 1024
_PATHS_TRIED = 200
_DIGEST = re.compile(r"[0-9a-f]{64}")
_PATH = re.compile(r'(?<![\w/.])/[^"\\\n]{1,400}')


def home() -> str:
    return os.path.join(host_config_dir(NAME), "tmp")


def project_folders(root: StrPath) -> list[str]:
    """The host keeps a folder for each place that it was started in."""
    own = {hex_digest(os.fspath(root)), hex_digest(os.path.realpath(root))}
    places = ((name, _place_of(os.path.join(home(), name))) for name in names_in(home()))
    names = (name for name, place in places if name in own or (place and is_inside(root, place)))
    return [os.path.join(home(), name) for name in names]


def candidates(root: StrPath) -> list[str]:
    return _logs_in(project_folders(root))


def every_transcript() -> list[str]:
    return _logs_in([os.path.join(home(), name) for name in names_in(home())])


def _logs_in(projects: list[str]) -> list[str]:
    """An upgrade copies a folder named by digest to one named by slug, and a resume converts."""
    logs = {}
    for project in sorted(projects, key=lambda each: not _DIGEST.fullmatch(each[-64:])):
        for name in names_in(os.path.join(project, "chats")):  # `.json` sorts before `.jsonl`
            if name.startswith("session-") and name.endswith(_SUFFIXES) and WORKER not in name:
                logs[os.path.splitext(name)[0]] = os.path.join(project, "chats", name)
    return list(logs.values())


def named(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path] if read_heading(path).is_transcript else []
    logs = {}
    for folder, children, names in os.walk(path):
        children[:] = sorted(set(children) - {".git", "node_modules"})
        for file in (os.path.join(folder, name) for name in sorted(names)):
            if file.endswith(_SUFFIXES) and os.path.isfile(file) and _opening(file)[0]:
                logs[os.path.splitext(file)[0]] = file
    return [file for file in logs.values() if not is_subagents(file)]


def read_heading(path: str) -> Heading:
    session, head = _opening(path)
    heading = Heading(NAME, path, session)
    if session:
        heading.is_transcript = not is_subagents(path)
        heading.cwd = folder_of_log(path)
        heading.opened = parse_time(_field(head, "startTime")) or 0.0
        heading.is_fork = _field(head, "id").startswith("import-")  # by `--session-file`
    return heading


def belongs_to(root: StrPath, heading: Heading) -> bool:
    if heading.cwd or not heading.is_transcript:
        return heading.is_transcript and began_in(root, heading.cwd)
    return os.path.dirname(os.path.dirname(heading.path)) in project_folders(root)


def subagent_files(path: str) -> list[str]:
    session = _session_of(path, file_stamp(path)[:1])
    folder = os.path.join(os.path.dirname(path), re.sub(r"[^\w-]", "_", session))
    names = names_in(folder) if session else []
    return [os.path.join(folder, name) for name in names if name.endswith(".jsonl")]


def stamp(path: str) -> object:
    return [file_stamp(file) for file in (path, *subagent_files(path))]


def is_subagents(path: str) -> bool:
    """A document states its kind last, and a line log first."""
    end = max((file_stamp(path) or (0,))[-1] - 400, 0)
    text = _text_of(path, 400, end) if path.endswith(".json") else _text_of(path, 1000)
    return _field(text if path.endswith(".json") else text.partition("\n")[0], "kind") == "subagent"


def folder_of_log(path: str) -> str:
    """A log holds only the digest of the folder where its session began."""
    chats = os.path.dirname(path)
    chats = chats if os.path.basename(chats) == "chats" else os.path.dirname(chats)
    if place := _place_of(os.path.dirname(chats)):
        return portable(place)
    text = _text_of(path, _SEARCHED_BYTES)
    digest = _field(text, "projectHash")
    mentioned = (found[0] for found in islice(_PATH.finditer(text), _PATHS_TRIED))
    for folder in (*_registered(home(), _registry_stamp(home())).values(), *mentioned):
        while folder != "/" and os.path.isabs(folder) and not folder.startswith("//"):
            if hex_digest(folder) == digest:
                return folder
            folder = os.path.dirname(folder)
    return ""


def _place_of(project: str) -> str:
    top, name = os.path.split(project)
    if place := _registered(top, _registry_stamp(top)).get(name):
        return place
    return text_or_empty(os.path.join(project, ".project_root")).strip().replace("\0", "")


def _registry_stamp(top: str) -> tuple[int, ...]:
    return file_stamp(os.path.join(os.path.dirname(top), "projects.json"))


@lru_cache(maxsize=8)
def _registered(top: str, _stamp: object) -> dict[str, str]:
    """A project's folder, by its slug or by its digest -> the project."""
    registry = object_or_empty(os.path.join(os.path.dirname(top), "projects.json"))
    slugs = object_of(registry, "projects")
    places = [place for place, slug in slugs.items() if isinstance(slug, str) and "\0" not in place]
    return {name: place for place in places for name in (slugs[place], hex_digest(place))}


def _opening(path: str) -> tuple[str, str]:
    """The session, if the file begins as a chat log does, and that beginning."""
    head = _text_of(path, _HEAD_BYTES)
    fields = head.partition('"messages"')[0] if "}\n{" not in head else head.partition("\n")[0]
    is_log = head.lstrip("\ufeff \t\r\n").startswith("{") and _field(fields, "projectHash")
    return _field(fields, "sessionId") if is_log else "", head


@lru_cache(maxsize=4096)
def _session_of(path: str, _inode: object) -> str:
    return _opening(path)[0]


def _field(text: str, name: str) -> str:
    """The first of that name. A document is too large to parse for its heading."""
    found = re.search(rf'"{name}"\s*:\s*"([^"\\\0]{{1,200}})"', text)
    return found[1] if found else ""


def _text_of(path: str, size: int, offset: int = 0) -> str:
    file = open_regular(path)
    if file is None:
        return ""
    with file:
        file.seek(offset)
        return file.read(size).decode("utf-8", "replace")
