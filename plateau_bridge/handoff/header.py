"""The `<plateau_handoff v=1>` block and its JSON, line for line as the original's."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from plateau_bridge.handoff.model import HandoffLine, Kind, Part, clean, line
from plateau_bridge.handoff.session import SessionFacts
from plateau_bridge.store.connection import VERSION, store_path
from plateau_core.git import current_branch, git_value
from plateau_core.loose import as_list, as_mapping
from plateau_core.root import relative
from plateau_core.settings.load import load_settings
from plateau_core.text import clip

_MOST_OPEN = 4
_VALUE_CHARS = 200


@dataclass(frozen=True)
class Author:
    """Whose work is handed on."""

    agent: str = "main"
    agent_id: str = ""
    parent: str = ""


def header_record(root: Path, facts: SessionFacts, author: Author, kind: Kind) -> dict[str, object]:
    """A reviewer gets no way into the implementer's decisions."""
    settings = load_settings(root, facts.id)
    in_git = git_value(root, "rev-parse", "--git-dir") is not None
    if kind is Kind.REVIEW:
        facts = replace(facts, decision_count=0, lookup_words=())
    words = shlex.join(map(clean, facts.lookup_words))
    continues = facts.id and kind is Kind.RESUME
    return {
        "repo": clean(git_value(root, "remote", "get-url", "origin") or str(root))
        if in_git
        else None,
        "branch": current_branch(root),
        "commit": git_value(root, "rev-parse", "-q", "--verify", "--short", "HEAD"),
        "store": relative(root, store_path(root)),
        "schema": VERSION if os.path.exists(store_path(root)) else None,
        "bridge_version": settings.text("version"),
        "bridge_sha": settings.sha or None,
        "session": facts.id or None,
        "parent": author.parent or None,
        "agent": author.agent,
        "agent_id": author.agent_id or None,
        "cursor": facts.cursor,
        "receipts": facts.receipts,
        "compactions": facts.compactions,
        "last_injection": facts.last_injection,
        "snapshot": facts.snapshot,
        "open": {
            "errors": [clean(error.text) for error in facts.errors[:_MOST_OPEN]],
            "tests": [clean(test) for test in facts.failing_tests[:_MOST_OPEN]],
        },
        "decisions": {
            "count": facts.decision_count,
            "last": list(range(facts.decision_count, 0, -1)[:3]),
        },
        "lookup": f"plateau lookup {words}" if words else None,
        "continue": f"plateau resume {shlex.quote(facts.id)}" if continues else None,
    }


def header_lines(record: Mapping[str, object]) -> list[HandoffLine]:
    """Any value may be missing or of the wrong type: the file may be anyone's."""

    def fields(*names: str) -> str:
        return "   ".join(f"{name}: {_shown(record.get(name))}" for name in names)

    snapshot, decisions = as_mapping(record.get("snapshot")), as_mapping(record.get("decisions"))
    still_open = as_mapping(record.get("open"))
    bridge = f"{_shown(record.get('bridge_version'))} ({_shown(record.get('bridge_sha'))[:8]})"
    digest = _shown(snapshot.get("sha256")).removeprefix("sha256:")
    texts = (
        fields("repo", "branch", "commit"),
        f"{fields('store', 'schema')}   bridge: {bridge}",
        fields("session", "parent", "agent"),
        f"cursor: {_shown(record.get('cursor'), 'r')}   {fields('receipts', 'compactions')}",
        f"last_injection: {_injection(as_mapping(record.get('last_injection')))}",
        f"snapshot: {_shown(snapshot.get('path'))}   sha256: {digest}",
        f"open: {_listed(still_open.get('errors'))}, {_listed(still_open.get('tests'))}",
        f"decisions: {_shown(decisions.get('count'))}, last: {_listed(decisions.get('last'), 'd')}",
        fields("lookup"),
        fields("continue"),
    )
    return [line(Part.HEADER, text, text.partition(":")[0], essential=True) for text in texts]


def _shown(value: object, prefix: str = "", limit: int = _VALUE_CHARS) -> str:
    return "none" if value is None else prefix + clip(clean(str(value)), limit)


def _listed(values: object, prefix: str = "") -> str:
    return ", ".join(_shown(value, prefix, 120) for value in as_list(values)[:8]) or "none"


def _injection(injection: Mapping[str, object]) -> str:
    if not injection:
        return "none"
    held_out = "yes" if injection.get("holdout") else "no"
    chars = _shown(injection.get("chars"))
    return f"{_shown(injection.get('rid'), 'r')}, {chars} chars, holdout: {held_out}"
