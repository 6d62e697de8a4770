"""Errors, and whether they have since been resolved. On the hook path."""

from __future__ import annotations

from plateau_bridge.memory.knowledge import add_terms, reveal
from plateau_bridge.memory.observe import Observation, Observed
from plateau_bridge.memory.terms import is_common, term_of
from plateau_bridge.model.events import EDIT, READ, SEARCH, TEST, Call
from plateau_bridge.store.memory_tables import BLAMED, ERROR, OPEN, RESOLVED, SUPERSEDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_MAX_ERRORS_A_CALL = 4
_MAX_UNRESOLVED = 200
_SLIP = "slip "  # starts the command of an error that says nothing about the project
_ONE_OF_SEVERAL = ("FAILED ", "--- FAIL:", "FAIL ", "not ok ", "error[", "rspec ./")
# Tried again with another message or flag, each of these is still the same attempt.
_GIT_ACTS = ("git commit", "git push", "git pull", "git merge", "git rebase")
_NARROWING_FLAGS = (
    "--lf",
    "--last-failed",
    "--failed",
    "--only",
    "--onlyFailures",
    "--collect-only",
)


def command_of(kind: str, target: str) -> str:
    """What was attempted, less how it was shown: `cd app && pytest -q x | tail` is `pytest x`."""
    if kind in (READ, EDIT):
        return f"{kind} {target}"
    steps = [step.partition("|")[0].split() for step in target.replace(";", "&&").split("&&")]
    acts = [" ".join(step[:2]) for step in steps if " ".join(step[:2]) in _GIT_ACTS]
    if acts and kind != TEST:
        return acts[0]
    kept = [word for step in steps if step[:1] not in (["cd"], ["echo"]) for word in step]
    if kind == TEST and kept[1:2] == ["-m"] and "python" in kept[0]:
        kept = kept[2:]
    plain = (word for word in kept if word[0] != "-" or word in _NARROWING_FLAGS or kind != TEST)
    return " ".join(word for word in plain if ">" not in word)


def learn_outcome(db: Connection, receipt: int, call: Call, seen: Observation) -> None:
    command = command_of(call.kind, call.target)
    # Any error that this call can settle holds its last word, which spares looking at the rest.
    last_word = command.rpartition(" ")[2].rstrip("./")
    unresolved = db.execute(
        "SELECT id, command, path, text FROM (SELECT * FROM knowledge"
        " INDEXED BY knowledge_unresolved WHERE session = ? AND state != 'resolved'"
        " AND last_receipt < ? ORDER BY last_receipt DESC LIMIT ?)"
        " WHERE instr(command || ' ' || path, ?) OR (state = 'open' AND instr(command, ?) = 1)",
        (call.session, receipt, _MAX_UNRESOLVED, last_word, _SLIP),
    ).fetchall()
    output = " ".join(seen.output.split()) if call.failed else ""
    for node, failed, path, text in () if call.was_stopped else unresolved:
        if call.failed:
            if command == failed and text.rstrip("…") not in output:
                _set_state(db, node, SUPERSEDED)
        elif _covers(call.kind, command, failed.removeprefix(_SLIP), path):
            _set_state(db, node, RESOLVED)
        elif failed.startswith(_SLIP):
            _set_state(db, node, SUPERSEDED)
    if call.failed and not command.startswith("plateau lookup"):  # exit 1 is its "no match"
        command = _SLIP * _is_slip(call) + command
        for line in _error_lines(call, seen.output):
            _open_error(
                db, receipt, call, Observed(ERROR, _blamed(call, seen, line), line, line), command
            )


def _is_slip(call: Call) -> bool:
    """A denied call, a missing file, an edit that did not apply: nobody runs those again."""
    return (
        call.was_stopped or call.kind in (READ, SEARCH) or (call.kind == EDIT and not call.command)
    )


def _covers(kind: str, passed: str, failed: str, path: str) -> bool:
    """Whether a success settles a failure: the same attempt, or a test run that includes it."""
    if passed == failed or (kind == EDIT and failed == f"{READ} {passed.partition(' ')[2]}"):
        return True
    if kind != TEST or passed.split()[:1] != failed.split()[:1]:
        return False
    tried = [*failed.split(), path]
    return all(
        any(
            other == word or other.startswith((f"{word.rstrip('./')}/", f"{word}:"))
            for other in tried
        )
        or word in (".", "./...")
        for word in passed.split()
    )


def _set_state(db: Connection, node: int, state: str) -> None:
    db.execute("UPDATE knowledge SET state = ? WHERE id = ?", (state, node))


def _error_lines(call: Call, output: str) -> list[str]:
    lines = dict.fromkeys(line.strip()[:240] for line in output.splitlines())
    several = [line for line in lines if line.startswith(_ONE_OF_SEVERAL) or ": error" in line]
    if len(several) > 1:
        return several[:_MAX_ERRORS_A_CALL]
    return [call.detail or f"{call.target} failed"]


def _blamed(call: Call, seen: Observation, line: str) -> str:
    """The file that an error is about: the one that it names, else the first in the output."""
    paths = [*call.files, *(each.path for each in seen.sightings if each.how == BLAMED)]
    named = (path for path in paths if path.rpartition("/")[2] in line)
    return next(named, paths[0] if paths else "")


def _open_error(db: Connection, receipt: int, call: Call, error: Observed, command: str) -> None:
    if not error.path:  # `Exit code 1` from two commands is two errors
        error.name = f"{command}\n{error.name}"
    node = reveal(db, call, receipt, error, call.hashes.get(error.path))
    db.execute("UPDATE knowledge SET state = ?, command = ? WHERE id = ?", (OPEN, command, node))
    stem = error.path.rpartition("/")[2].partition(".")[0]
    add_terms(db, call.session, node, [term_of(stem)] if stem and not is_common(stem) else [])
