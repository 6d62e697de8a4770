"""The policy files that hold a worker to its access. None of the host's own modes does.

Its plan mode ends on the model's say-so, and without a terminal it ends in allowing everything.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import tomli

from plateau_bridge.hosts.gemini import NAME
from plateau_bridge.hosts.gemini.messages import EDITORS
from plateau_core.agency.folder import RUNS
from plateau_core.agency.worker import Access, Assignment
from plateau_core.errors import PlateauError
from plateau_core.files import read_text
from plateau_core.host_paths import HOST_FOLDERS, host_config_dir
from plateau_core.loose import objects_in
from plateau_core.plangate.folders import WORKING

Rule = Mapping[str, object]

_READING = ("read_file", "grep_search", "glob", "list_directory")
_TOOLS = {Access.NONE: (), Access.READ: _READING, Access.EDIT: (*_READING, *EDITORS)}
_ESCAPES = ("enter_plan_mode", "exit_plan_mode")
_TOP = 999  # above everything that settings can allow
_PATH = r'\x00"file_path":"'  # as the host spells a call's arguments for a pattern


def policy_paths(assignment: Assignment, scratch: Path) -> list[Path]:
    """Naming any path turns off the person's own folder of policies, so that is passed on."""
    theirs = Path(host_config_dir(NAME), "policies")
    rules = [_rule("deny", _ESCAPES, _TOP), *_edit_rules(assignment)]
    if assignment.access is Access.WORK:
        ours = _written(scratch / "worker.toml", [*rules, _rule("allow", EDITORS, 0)])
        return [ours, theirs] if theirs.is_dir() else [ours]
    tools = _TOOLS[assignment.access]
    rules += [_rule("deny", "*", _TOP - 3), *[_rule("allow", tools, _TOP - 2)] * bool(tools)]
    # In a file of their own, since one bad rule voids a file.
    files = {"worker.toml": rules, "theirs.toml": list(_their_refusals(theirs))}
    return [_written(scratch / name, each) for name, each in files.items() if each]


def _rule(decision: str, tools: object, priority: int, pattern: object = "") -> Rule:
    narrowed = {"argsPattern": pattern} if pattern else {}
    return {"toolName": tools, "decision": decision, "priority": priority, **narrowed}


def _their_refusals(folder: Path) -> Iterator[Rule]:
    """The files that the person keeps from an agent stay kept. Nobody is there to be asked."""
    for file in sorted(folder.glob("*.toml")):
        try:
            rules = objects_in(tomli.loads(read_text(file) or "").get("rule"))
        except tomli.TOMLDecodeError as error:
            raise PlateauError(f"not valid TOML ({error})", file=file) from error
        for rule in rules:
            if rule.get("decision") != "allow" and isinstance(rule.get("argsPattern"), str):
                yield _rule("deny", rule.get("toolName", "*"), _TOP, rule["argsPattern"])


def _edit_rules(assignment: Assignment) -> Iterator[Rule]:
    """The host drops a pattern that looks ahead or behind, or in which a group repeats."""
    folders = dict.fromkeys([str(assignment.folder), os.path.realpath(assignment.folder)])
    inside = "|".join(f"{_literal(folder)}/" for folder in folders)
    if assignment.may_edit and assignment.access in (Access.EDIT, Access.WORK):
        exact = f'{_PATH}(?:|{inside}){_literal(assignment.may_edit)}"'
        yield _rule("allow", EDITORS, _TOP, exact)
    names = (".git", ".plateau", *HOST_FOLDERS, str(RUNS), "opencode.json", "opencode.jsonc")
    tasks = rf'{_literal(str(WORKING))}/[^"]*/(?:plan\.md|approvals)'
    kept = f'(?:{"|".join(map(_literal, names))}|{tasks})[/ "]'
    # The folder's own path may hold such a name, so only what follows it is looked at.
    below = rf'(?:|{inside})(?:|[ @]|[^/"][^"]*/)'
    yield _rule("deny", EDITORS, _TOP - 1, f"{_PATH}{below}{kept}")
    # Other spellings of such a path.
    yield _rule("deny", EDITORS, _TOP - 1, rf'{_PATH}[^"]*(?:\\|%[0-7]|//|\.\./|/\./)')


def _literal(text: str) -> str:
    """A pattern for it. A dotted name matches in any case, as it does on macOS."""
    if text.startswith(".") and text[1:].isalpha():
        return r"\." + "".join(f"[{letter}{letter.upper()}]" for letter in text[1:])
    return re.sub(r"[ -,.:-@\[-^`{-~]", lambda found: rf"\x{ord(found[0]):02x}", text)


def _written(path: Path, rules: list[Rule]) -> Path:
    """JSON's texts, numbers and lists are TOML's too."""
    tables = (
        "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in rule.items())
        for rule in rules
    )
    path.write_text("".join(f"[[rule]]\n{table}\n" for table in tables), encoding="utf-8")
    return path
