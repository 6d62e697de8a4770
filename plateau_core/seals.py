"""A hash-chained manifest that shows whether records changed after they were sealed."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plateau_core.errors import PlateauError, StrPath, from_os_error
from plateau_core.files import (
    FileLock,
    hash_bytes,
    hash_file,
    parse_json,
    read_json,
    read_text,
    write_atomic,
    write_json,
)
from plateau_core.root import authority_dir, authority_home, is_inside

MANIFEST = "manifest.jsonl"
GENESIS = "sha256:genesis"
_BODY = ("rel_path", "file_hash", "kind", "ts", "prev")


@dataclass(frozen=True)
class SealCheck:
    entries: int
    head: str
    chain_faults: tuple[str, ...] = ()
    intact: tuple[str, ...] = ()
    tampered: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    unlisted: tuple[str, ...] = ()  # named, but no fault

    @property
    def ok(self) -> bool:
        return not (self.chain_faults or self.tampered or self.missing)


def seal(
    files: Iterable[StrPath],
    manifest: StrPath,
    *,
    base: StrPath | None = None,
    kind: str = "raw",
    now: float | None = None,
) -> str:
    """List `files` in the manifest, make them read-only and return the chain's new head.

    Paths are stored relative to `base`, by default the manifest's folder. All are sealed or none.
    """
    manifest = Path(manifest)
    base = Path(base or manifest.parent).resolve()
    given = [files] if isinstance(files, str) else files  # or each letter would be a file
    paths = list(dict.fromkeys(Path(file).resolve() for file in given))
    with _lock(manifest):
        text = read_text(manifest)
        entries, faults = ([], []) if text is None else _read_chain(text, manifest)
        if faults:
            raise PlateauError(faults[0], file=manifest, fix="seal into a new manifest")
        listed = {entry["rel_path"] for entry in entries}
        for path in paths:
            body = _body(path, base, manifest, listed)
            moment = round(time.time(), 3) if now is None else now
            body |= {"kind": kind, "ts": moment, "prev": _head(entries)}
            entries.append({**body, "entry_hash": _entry_hash(body)})
        write_atomic(manifest, "".join(json.dumps(row, sort_keys=True) + "\n" for row in entries))
        write_json(_head_file(manifest), {"version": 1, "head": _head(entries)})
    for path in paths:
        with suppress(OSError):  # the hash is the seal; the mode only prevents accidents
            path.chmod(0o444)
    return _head(entries)


def check_seal(manifest: StrPath, *, base: StrPath | None = None, head: str = "") -> SealCheck:
    """Check the chain and every listed file. `head` is a head that the chain must have reached."""
    manifest = Path(manifest)
    base = Path(base or manifest.parent).resolve()
    text = read_text(manifest)
    if text is None:
        raise PlateauError("no such file", file=manifest)
    entries, faults = _read_chain(text, manifest, head)
    if not entries and not faults:
        faults.append("it lists no file")
    intact, tampered, missing = [], [], []
    for entry in entries:
        name = entry["rel_path"]
        found = hash_file(base / name)
        if found is None:
            missing.append(name)
        elif found == entry["file_hash"]:
            intact.append(name)
        else:
            tampered.append(name)
    listed = {os.path.normpath(entry["rel_path"]) for entry in entries}
    unlisted = _files_under(base) - listed - {os.path.relpath(manifest.resolve(), base)}
    return SealCheck(
        len(entries),
        _head(entries),
        chain_faults=tuple(faults),
        intact=tuple(intact),
        tampered=tuple(tampered),
        missing=tuple(missing),
        unlisted=tuple(sorted(unlisted)),
    )


def _body(path: Path, base: Path, manifest: Path, listed: set[str]) -> dict[str, Any]:
    if path == manifest.resolve():
        raise PlateauError("a manifest cannot seal itself", file=path)
    if not is_inside(base, path):
        raise PlateauError(f"not under {base}", file=path, fix="choose a folder with --base")
    name, digest = path.relative_to(base).as_posix(), hash_file(path)
    if digest is None:
        raise PlateauError("not a readable file", file=path)
    if name in listed:
        raise PlateauError(f"already sealed in {manifest.name}", file=path)
    return {"rel_path": name, "file_hash": digest}


def _read_chain(
    text: str, manifest: Path, head: str = ""
) -> tuple[list[dict[str, Any]], list[str]]:
    entries: list[dict[str, Any]] = []
    faults = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        entry = _parse_entry(line)
        if entry is None:
            faults.append(f"line {number} is not a manifest entry")
            continue
        if entry["entry_hash"] != _entry_hash(entry):
            faults.append(f"line {number} ({entry['rel_path']}) was altered")
        elif entry["prev"] != _head(entries):
            faults.append(f"line {number} ({entry['rel_path']}) does not follow the line before")
        entries.append(entry)
    # A chain that was cut short or rebuilt is whole in itself: only a head kept elsewhere tells.
    reached = {entry["entry_hash"] for entry in entries}
    for expected in filter(None, {head, _remembered_head(manifest)}):
        if expected not in reached:
            faults.append(f"it was shortened or rebuilt: it no longer reaches {expected}")
    return entries, faults


def _parse_entry(line: str) -> dict[str, Any] | None:
    try:
        entry = parse_json(line)
    except PlateauError:
        return None
    if not isinstance(entry, dict) or not all(key in entry for key in _BODY):
        return None
    return entry if all(isinstance(entry.get(k), str) for k in ("rel_path", "entry_hash")) else None


def _entry_hash(entry: dict[str, Any]) -> str:
    body = {key: entry[key] for key in _BODY}
    return hash_bytes(json.dumps(body, sort_keys=True, separators=(",", ":")).encode())


def _head(entries: list[dict[str, Any]]) -> str:
    return str(entries[-1]["entry_hash"]) if entries else GENESIS


def _head_file(manifest: Path) -> Path:
    return Path(authority_home(), "seals", os.path.basename(authority_dir(manifest)) + ".json")


def _remembered_head(manifest: Path) -> str:
    stored = read_json(_head_file(manifest))
    return str(stored.get("head", "")) if isinstance(stored, dict) else ""


def _lock(manifest: Path) -> FileLock:
    path = _head_file(manifest).with_suffix(".lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise from_os_error(error) from error
    return FileLock(path)


def _files_under(base: Path) -> set[str]:
    names = set()
    for folder, subfolders, files in os.walk(base):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        names |= {os.path.relpath(os.path.join(folder, name), base) for name in files}
    return names
