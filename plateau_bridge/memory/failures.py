"""Errors, and whether they have since been resolved. On the hook path."""

from __future__ import annotations

import re

from plateau_bridge.memory.knowledge import add_terms, reveal
from plateau_bridge.memory.observe import Observation, Observed
from plateau_bridge.memory.terms import is_common, term_of
from plateau_bridge.model.events import COMMAND, EDIT, READ, SEARCH, TEST, Call
from plateau_bridge.store.memory_tables import BLAMED, ERROR, OPEN, RESOLVED, SUPERSEDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection
    from typing import Any

    from plateau_bridge.model.checks import Check

_MAX_ERRORS_A_CALL = 4
_MAX_UNRESOLVED = 60
_LONGEST = 20_000  # of a command
# Calls after which an error expires: any command's, one that blames a file, and a check's.
_INCIDENTAL_CALLS, _PROGRAM_CALLS, _CHECK_CALLS = 8, 25, 60
_OUR_OWN = r"(?:^|[\n;&|(]|\brun )\s{0,9}(?:\S{0,200}/)?plateau [a-z]"
_NEVER_RAN = r"(?i)(?:command|\") not found|unrecognized|missing script|no such command"
_MISTYPED = (
    r"(?i)un(?:known|recognized) (?:flag|option|subcommand)|no matches found: |missing script"
    r'|Command "[^"]*" not found|^(?:\S+ )?(?:ls|cat|cd): .*no such file'
)
_LAUNCHERS = ("npx", "npm", "pnpm", "yarn", "bun", "bunx", "uv", "poetry", "bundle", "run", "exec")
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


class _Unresolved:
    def __init__(self, row: tuple[Any, ...]) -> None:
        self.node, self.command, self.path, self.text, self.receipt, self.state = row[:6]
        self.folder: str | None = row[6]  # None unless a check gave it


def learn_outcome(db: Connection, receipt: int, call: Call, seen: Observation) -> None:
    """A call that was refused or interrupted says nothing about the project, either way."""
    if call.was_stopped:
        return
    # Only a check's verdict settles a superseded error, and those pile up in a long session.
    has_verdict = any(check.outcome for check in call.checks)
    unsettled = "state != 'resolved'" if has_verdict else "state = 'open'"
    rows = db.execute(
        "SELECT id, command, path, text, last_receipt, state, (SELECT folder FROM checks"
        "  WHERE session = knowledge.session AND receipt = last_receipt AND outcome = 'fail')"
        f" FROM knowledge WHERE session = ? AND {unsettled} AND last_receipt < ?"
        " ORDER BY last_receipt DESC LIMIT ?",
        (call.session, receipt, _MAX_UNRESOLVED),
    ).fetchall()
    if rows:
        _settle(db, receipt, call, seen, [_Unresolved(row) for row in rows])
    if call.failed and (command := _failed_command(call)):
        for line in _error_lines(call, seen.output):
            error = Observed(ERROR, _blamed(call, seen, line), line, line)
            _open_error(db, receipt, call, error, command)


def _failed_command(call: Call) -> str:
    """What must pass for the error to close. Nothing for our own verbs: exit 1 is their "no"."""
    if re.search(_MISTYPED, call.detail):
        return _SLIP + command_of(call.kind, call.target)
    for check in call.checks:
        if check.outcome == "fail":
            return _command_of_check(check)
    if re.search(_OUR_OWN, call.command[:2000]):
        return ""
    # A missing file, a search, another tool's refusal: nobody runs those again.
    is_slip = call.kind in (READ, SEARCH) or not call.command
    target = call.files[0] if call.files and not call.command else call.target
    return _SLIP * is_slip + command_of(call.kind, target)


def _command_of_check(check: Check) -> str:
    return command_of(TEST if check.kind == TEST else COMMAND, check.command)


def _settle(
    db: Connection, receipt: int, call: Call, seen: Observation, errors: list[_Unresolved]
) -> None:
    command = command_of(call.kind, call.target)
    output = " ".join(seen.output.split()) if call.failed else ""
    checks = [(check, _essence(_command_of_check(check))) for check in call.checks]
    for error in errors:
        rerun = {check.outcome for check, again in checks if _runs_again(check, again, error)}
        if (
            error.folder is None
            and not rerun
            and _holds(call, command, error.command.removeprefix(_SLIP))
        ):
            rerun = {"fail" if call.failed else "ok"}
        if rerun == {"ok"}:
            _set_state(db, error.node, RESOLVED)
        elif error.state != OPEN:
            continue
        elif "fail" in rerun:
            if error.text.rstrip("…") not in output:
                _set_state(db, error.node, SUPERSEDED)
        elif _has_expired(db, receipt, call, error):
            _set_state(db, error.node, SUPERSEDED)


def _holds(call: Call, command: str, failed: str) -> bool:
    """Whether a call makes the failed attempt again, alone or as one step of several."""
    kind, _, file = failed.partition(" ")
    if command == failed or (call.kind == EDIT and kind in (READ, EDIT) and file in call.files):
        return True
    if call.failed or not call.command or failed.rpartition(" ")[2] not in call.command:
        return False
    from plateau_core.shell.parser import simple_commands

    steps = (" ".join(each.words) for each in simple_commands(call.command[:_LONGEST], "", {}))
    return any(command_of(COMMAND, step) == failed for step in steps)


def _runs_again(check: Check, again: list[str], error: _Unresolved) -> bool:
    """Whether a check includes the one that failed: the same tool, over as much or more.

    `again` is the check's essence.
    """
    if error.folder is not None and not _is_under(error.folder, check.folder):
        return False
    if not again or again[0] not in error.command:
        return False
    if again[:1] != (failed := _essence(error.command))[:1]:
        return False
    tried = [*failed, error.path]
    included = [
        word in (".", "./...")
        or any(
            other == word or other.startswith((f"{word.rstrip('./')}/", f"{word}:"))
            for other in tried
        )
        for word in again
    ]
    # A linter is given the files of the moment, so any of the same ones will do.
    paths = [known for word, known in zip(again, included, strict=True) if "/" in word]
    is_linted_again = check.kind != TEST and any(paths) and again[1:2] == failed[1:2]
    return all(included) or is_linted_again


def _is_under(folder: str, other: str) -> bool:
    """`npm test` in `web` says nothing of `npm test` in `api`; at the top it covers both."""
    return other in ("", ".") or f"{folder}/".startswith(f"{other.rstrip('/')}/")


def _essence(command: str) -> list[str]:
    """Its words, less launchers and those flags that do not narrow what it checks."""
    kept = [word for word in command.split() if word[0] != "-" or word in _NARROWING_FLAGS]
    while len(kept) > 1 and (kept[0] in _LAUNCHERS or "python" in kept[0]):
        kept.pop(0)
    return [word.removesuffix(":fix") for word in kept]


def _has_expired(db: Connection, receipt: int, call: Call, error: _Unresolved) -> bool:
    """An error that nobody came back to. A check's lasts until the code has moved on, too."""
    if error.command.startswith(_SLIP):
        return not call.failed
    if receipt - error.receipt < _INCIDENTAL_CALLS:
        return False
    is_check = error.folder is not None and not re.search(_NEVER_RAN, error.text)
    life = _CHECK_CALLS if is_check else _PROGRAM_CALLS if error.path else _INCIDENTAL_CALLS
    if receipt - error.receipt < life:
        return False
    calls, edits = db.execute(
        "SELECT count(*), max(kind = ?) FROM (SELECT kind FROM receipts"
        " WHERE session = ? AND id > ? AND id <= ? ORDER BY id DESC LIMIT ?)",
        (EDIT, call.session, error.receipt, receipt, life),
    ).fetchone()
    return bool(calls >= life and (edits or not is_check))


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
