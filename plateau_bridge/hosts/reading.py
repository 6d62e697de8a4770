"""Transcripts, whichever host wrote them."""

from __future__ import annotations

import heapq
import os

from plateau_bridge.hosts.registry import TRANSCRIPTS, host_named, hosts_with
from plateau_core.errors import PlateauError, Problem, StrPath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from plateau_bridge.hosts.protocols import Passage, Reader
    from plateau_bridge.model.events import Event, Heading


def heading_of(path: StrPath) -> Heading | None:
    """By the host that knows it for its own."""
    headings = (host.transcripts.read_heading(os.fspath(path)) for host in hosts_with(TRANSCRIPTS))
    return next((heading for heading in headings if heading.is_transcript), None)


def project_transcripts(root: StrPath) -> list[str]:
    return [
        path
        for transcripts in (host.transcripts for host in hosts_with(TRANSCRIPTS))
        for path in transcripts.candidates(root)
        if transcripts.belongs_to(root, transcripts.read_heading(path))
    ]


def transcript_homes() -> str:
    """Where they are looked for, for a message."""
    return _either([host.transcripts.home() for host in hosts_with(TRANSCRIPTS)])


def programs() -> str:
    """What to run for a session to appear, for a message."""
    return _either([host.name for host in hosts_with(TRANSCRIPTS)])


def _either(words: list[str]) -> str:
    return " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def named_transcripts(paths: Iterable[StrPath]) -> list[Heading]:
    """The transcripts that a person means by each path: that file, or those under that folder."""
    return list({heading.path: heading for path in paths for heading in _named(path)}.values())


def _named(path: StrPath) -> list[Heading]:
    given, hosts = os.path.abspath(path), hosts_with(TRANSCRIPTS)
    found = [
        host.transcripts.read_heading(each)
        for host in hosts
        for each in host.transcripts.named(given)
    ]
    if found:
        return found
    if not os.path.exists(given):
        is_record = "#" in given and os.path.isfile(given.rpartition("#")[0])
        raise PlateauError("no such session" if is_record else "no such file", file=path)
    titles = _either([host.title for host in hosts])
    if os.path.isdir(given):
        raise PlateauError(f"holds no transcript of {titles}", file=path)
    raise PlateauError(f"not a transcript of {titles}", file=path, fix="name a session's log")


def in_order(readers: list[Reader]) -> Iterator[Passage]:
    """The passages of a session's files, woven together by time."""
    return woven(reader.passages() for reader in readers)


def woven(streams: Iterable[Iterator[Passage]]) -> Iterator[Passage]:
    # A line that says nothing has no time of its own, and must not hold its file back.
    return iter(heapq.merge(*streams, key=lambda passage: passage.time if passage.events else 0))


def transcript_events(path: StrPath, problems: list[Problem]) -> Iterator[Event]:
    """Every event of one session, its subagents' among them. Bad lines are added to `problems`."""
    heading = heading_of(path)
    if heading is None:
        return
    transcripts = host_named(heading.host).transcripts
    files = (heading.path, *transcripts.subagent_files(heading.path))
    readers = [transcripts.open_reader(file, heading.session) for file in files]
    for passage in in_order(readers):
        yield from passage.events
    problems += (problem for reader in readers for problem in reader.problems())
