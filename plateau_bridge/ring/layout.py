"""The ring's files. Each member writes only its own folder, so no two syncs conflict."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from plateau_bridge.ledger.row import LedgerRow, parse_row
from plateau_bridge.ring.destination import Destination
from plateau_bridge.ring.entry import TEAM, SharedEntry, checked
from plateau_bridge.ring.remote import FILE_MODE, MOST_BYTES, Remote, TreeEntry
from plateau_bridge.ring.uses import checked_uses, latest
from plateau_core.clock import DAY
from plateau_core.errors import NewerFormat, PlateauError, Problem
from plateau_core.files import MAX_FILE_BYTES, parse_json
from plateau_core.text import clip

VERSION = 1
MARKER = "plateau-ring.json"
LEDGER, ENTRIES, USES = "ledger.jsonl", "entries.jsonl", "uses.jsonl"
MOST_ENTRIES = 500
_MOST_PROBLEMS = 20
_LONGEST_LINE = 256 * 1024
# What a host puts in a new repository, and the folders of the original's ring.
_HARMLESS = r"(?i)(readme|licen[cs]e)(\.\w+)?|\.git(ignore|attributes|keep)|[0-9a-f]{64}"


@dataclass
class Share:
    """One member's folder."""

    rows: list[LedgerRow] = field(default_factory=list)
    entries: list[SharedEntry] = field(default_factory=list)
    uses: dict[str, str] = field(default_factory=dict)


@dataclass
class RingContents:
    """One project's part of the ring, by member."""

    shares: dict[str, Share] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @property
    def uses(self) -> dict[str, str]:
        return latest(*(share.uses for share in self.shares.values()))

    def skip(self, file: str, cause: str, line: int | None = None) -> None:
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(Problem(f"ring:{clip(file, 120)}", f"{cause}; skipped", line))


def files_of(share: Share, destination: Destination, member: str) -> dict[str, str]:
    """Every byte that a sync writes."""
    folder = f"projects/{destination.project}/{member}"
    return {
        MARKER: _lines([{"version": VERSION}]),
        f"{folder}/{LEDGER}": _lines(row.as_json() for row in share.rows),
        f"{folder}/{ENTRIES}": _lines(entry.as_line() for entry in share.entries),
        f"{folder}/{USES}": _lines({entry_id: day} for entry_id, day in share.uses.items()),
    }


def _lines(values: Iterable[Mapping[str, object]]) -> str:
    return "".join(json.dumps(value, ensure_ascii=False, sort_keys=True) + "\n" for value in values)


def read_contents(
    remote: Remote, commit: str | None, destination: Destination, member: str, now: float
) -> RingContents:
    contents = RingContents()
    if commit is None:
        return contents
    _check_marker(remote, remote.items(commit), destination.address)
    folder = f"projects/{destination.project}"
    files = dict(_readable(remote.items(commit, folder), folder, contents))
    if sum(item.size for item in files.values()) > MOST_BYTES:
        raise PlateauError(
            f"this project's part of the ring is over {MOST_BYTES:,} bytes",
            file=destination.address,
            fix=f"delete the folders of former members under {folder}",
        )
    for name, text in zip(files, remote.read(list(files.values())), strict=True):
        _read_file(contents, name, text, now, is_ours=name.startswith(f"{member}/"))
    return contents


def _check_marker(remote: Remote, top: list[TreeEntry], address: str) -> None:
    marker = next((item for item in top if item.name == MARKER), None)
    if marker is None:
        if other := next((item for item in top if not re.fullmatch(_HARMLESS, item.name)), None):
            raise PlateauError(
                f"it holds {clip(other.name, 60)} and no {MARKER}, so it is not a ring",
                file=address,
                fix="use an empty repository",
            )
        return
    is_readable = marker.mode == FILE_MODE and marker.size < _LONGEST_LINE
    data = _value(remote.read([marker])[0], f"ring:{MARKER}") if is_readable else None
    version = data.get("version") if isinstance(data, dict) else None
    if type(version) is not int:
        raise PlateauError(f"its {MARKER} names no version", file=address, fix="restore that file")
    if version > VERSION:
        raise NewerFormat(address, version)


def _readable(
    items: list[TreeEntry], folder: str, contents: RingContents
) -> Iterator[tuple[str, TreeEntry]]:
    for item in items:
        name = item.name.removeprefix(f"{folder}/")
        member, _, file = name.partition("/")
        if item.mode not in (FILE_MODE, "100755"):
            contents.skip(name, "a link, not a file")
        elif re.fullmatch(r"[0-9a-f]{16}", member) and file in (LEDGER, ENTRIES, USES):
            if item.size > MAX_FILE_BYTES:
                contents.skip(name, f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
            else:
                yield name, item


def _read_file(contents: RingContents, name: str, text: str, now: float, is_ours: bool) -> None:
    member, _, file = name.partition("/")
    share = contents.shares.setdefault(member, Share())
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            _add(share, file, _value(line), now)
        except PlateauError as error:
            if is_ours and isinstance(error, NewerFormat):
                raise  # writing our folder would drop that row
            contents.skip(name, error.problem.message.removesuffix("; delete it"), number)


def _value(text: str, file: str = "") -> Any:
    if len(text) > _LONGEST_LINE:
        raise PlateauError(f"a line of over {_LONGEST_LINE:,} characters", file=file)
    return parse_json(text.lstrip("\ufeff"), file)


def _add(share: Share, file: str, value: object, now: float) -> None:
    if not isinstance(value, dict):
        raise PlateauError("not a JSON object")
    if file == LEDGER:
        share.rows.append(parse_row(value))
    elif file == USES:
        share.uses |= checked_uses(value, now)
    elif len(share.entries) == MOST_ENTRIES:
        raise PlateauError(f"past the limit of {MOST_ENTRIES} entries for one member")
    else:
        entry = checked(value)
        if entry.visibility != TEAM:
            raise PlateauError("a private entry, which should never have been shared")
        if entry.time > now + DAY:
            raise PlateauError("dated in the future")
        share.entries.append(entry)
