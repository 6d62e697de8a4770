"""One entry of the curated layer, and the checks that any entry must pass."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from plateau_core.clock import iso_time, parse_time
from plateau_core.errors import PlateauError
from plateau_core.files import hex_digest
from plateau_core.redact import mask_personal, redact
from plateau_core.text import clip, inert

FIX, DECISION, PROCEDURE, COMPLETION = KINDS = ("fix", "decision", "procedure", "completion")
TEAM, PRIVATE = VISIBILITIES = ("team", "private")
LONGEST_TEXT = 1000
MOST_FILES = 12
_MOST_EVIDENCE = 12
_LONGEST_NAME = 60
_LONGEST_PATH = 500

_DONE = "(?:done|completed?|finished|fixed|implemented|resolved|shipped|verified)"
# "Done" says so of the work only where its clause ends: "fixed point" and "verified by" do not.
_CLAUSE_END = r"(?: (?:now|already|successfully))?(?=[.!,;:]|$| (?:and|in|on|as of|[(—-]))"
_CLAIMS_COMPLETION = re.compile(
    rf"(?i)\b(?:is|are|was|were|been|now|all)(?: now| fully)? (?:{_DONE}|green){_CLAUSE_END}"
    r"|\b(?:tests?|gates?|checks?|suite|build|ci)(?: all| now| is| are){0,2} pass(?:es|ed|ing)?\b"
    rf"|(?:^|\b(?:i|we)(?:'ve| have)? ){_DONE}(?<!complete)"
    r"(?: (?:the|an?|all|with|it|t\d+|\w+ing)\b|[:.!]|$)"
    rf"|\b{_DONE}(?: successfully)?(?:[.!,;]|$)|\b(?:works now|now works)\b|完了"
)
_CONDITION = re.compile(r"(?i)\b(?:if|when|once|after|until|unless|before|must|should)\b[^.;,]*")


@dataclass(frozen=True)
class SharedEntry:
    kind: str
    text: str
    subject: str = ""  # the error that a fix cures, or what a decision is about
    command: str = ""  # only ever shown
    evidence: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()  # each path, and its hash when it was promoted
    gate: str = ""  # the gate that had passed for the owner
    owner: str = ""
    visibility: str = PRIVATE
    commit: str = ""
    time: float = 0.0
    id: str = ""

    @property
    def label(self) -> str:
        """One line that stands by itself."""
        return f"{self.subject} → {self.text}" if self.subject else self.text

    @property
    def claims_completion(self) -> bool:
        """By its kind, or by wording that a person chose. A fix cites its own passing run."""
        stated = _CONDITION.sub("", self.text).strip()
        return self.kind == COMPLETION or (
            self.kind != FIX and bool(_CLAIMS_COMPLETION.search(stated))
        )

    def as_line(self) -> dict[str, object]:
        """As the ring holds it. A reader works the id out, so nobody can borrow another's."""
        return {
            "kind": self.kind,
            "subject": self.subject,
            "text": self.text,
            "command": self.command,
            "evidence": list(self.evidence),
            "files": dict(self.files),
            "gate": self.gate,
            "owner": self.owner,
            "visibility": self.visibility,
            "commit": self.commit,
            "time": iso_time(self.time),
        }

    def as_json(self) -> dict[str, object]:
        return {"id": self.id, **self.as_line()}


def digest(value: object, length: int) -> str:
    return hex_digest(json.dumps(value, sort_keys=True))[:length]


def shareable(text: str, limit: int = LONGEST_TEXT) -> str:
    """One line with no secret, address, home folder, control character or tag of ours."""
    return inert(clip(mask_personal(redact(text[: limit + 4000])), limit))


def is_project_path(path: str) -> bool:
    parts = path.casefold().split("/")
    is_plain = path.isprintable() and len(path) <= _LONGEST_PATH and inert(path) == path
    return is_plain and not {"", ".", "..", ".git", ".plateau"} & set(parts)


def entry_of(fields: Mapping[str, Any]) -> SharedEntry:
    """From one of our own records, which hold only entries that `checked` gave."""
    names = ("id", "kind", "subject", "text", "command", "gate", "owner", "visibility", "commit")
    return SharedEntry(
        **{name: fields[name] for name in names},
        evidence=tuple(fields["evidence"]),
        files=tuple(sorted(fields["files"].items())),
        time=parse_time(fields["time"]) or 0.0,
    )


def checked(line: Mapping[str, Any]) -> SharedEntry:
    """The entry that an untrusted line holds, made safe to store and to show."""
    entry = SharedEntry(
        kind=_one_of(line, "kind", KINDS),
        text=shareable(_text(line, "text", required=True)),
        subject=shareable(_text(line, "subject")),
        command=shareable(_text(line, "command")),
        evidence=_evidence(line.get("evidence")),
        files=_files(line.get("files", {})),
        gate=shareable(_text(line, "gate")),
        owner=shareable(_text(line, "owner", required=True), _LONGEST_NAME),
        visibility=_one_of(line, "visibility", VISIBILITIES),
        commit=_text(line, "commit", required=True),
        time=parse_time(line.get("time")) or 0.0,
    )
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", entry.commit):
        raise PlateauError("`commit` is not a commit's id")
    if entry.time <= 0:
        raise PlateauError("`time` is not an ISO 8601 time")
    if entry.claims_completion and not entry.gate:
        raise PlateauError("it claims that work is complete, and cites no passed gate")
    return replace(entry, id=f"s{digest(entry.as_line(), 10)}")


def _text(line: Mapping[str, Any], name: str, required: bool = False) -> str:
    value = line.get(name, "")
    if not isinstance(value, str):
        raise PlateauError(f"`{name}` is not text")
    if required and not value.strip():
        raise PlateauError(f"`{name}` is missing")
    return value


def _one_of(line: Mapping[str, Any], name: str, allowed: tuple[str, ...]) -> str:
    value = _text(line, name)
    if value not in allowed:
        raise PlateauError(f"`{name}` must be one of {', '.join(allowed)}")
    return value


def _evidence(value: object) -> tuple[str, ...]:
    if not (isinstance(value, list) and value and all(isinstance(each, str) for each in value)):
        raise PlateauError("`evidence` must list one or more lines of text")
    return tuple(shareable(each, 300) for each in value[:_MOST_EVIDENCE])


def _files(value: object) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, dict) or len(value) > MOST_FILES:
        raise PlateauError(f"`files` must map at most {MOST_FILES} paths to their hashes")
    for path, file_hash in value.items():
        if not is_project_path(path):
            raise PlateauError("`files` names a path that is not the project's")
        if not (isinstance(file_hash, str) and re.fullmatch(r"(sha256:[0-9a-f]{64})?", file_hash)):
            raise PlateauError("`files` holds something other than a SHA-256")
    return tuple(sorted(value.items()))
