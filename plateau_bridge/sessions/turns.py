"""An account of each turn: what was asked, and what was said, changed, checked and committed."""

from __future__ import annotations

import json
import os
import re
import shlex
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from sqlite3 import Connection

from plateau_bridge.model.checks import checks_in
from plateau_bridge.model.events import TEST
from plateau_bridge.sessions.claims import claim_in
from plateau_core.shell.parser import simple_commands

OK, FAIL, UNKNOWN = "ok", "fail", "unknown"
_Span = tuple[str, int]  # a session, and the receipt after which its calls count
_NOT_CODE = (".md", ".mdx", ".txt", ".rst", ".adoc", ".svg", ".png", ".gitignore")
_CODE_AS_TEXT = ("CMakeLists.txt", "requirements.txt", "constraints.txt")
_ASSIGNMENTS = r"""(?:\w+=(?:'[^']*'|"[^"]*"|[^\s'"])*\s+)*"""
_SETS_UP = (["export"], ["source"], ["."])


@dataclass(frozen=True)
class SeenCheck:
    """A test, build or lint that the session ran. We saw it, and did not measure it."""

    receipt: int
    time: float
    kind: str  # test, build, lint or types
    command: str
    folder: str  # empty for the root
    outcome: str  # OK, FAIL, or UNKNOWN when the call does not show it
    detail: str
    edited_since: tuple[str, ...] = ()  # code files; only `latest_checks` fills it
    line: str = ""  # the whole call that ran it

    def as_run_from_the_root(self) -> str:
        """With the folder, the variables and the virtualenv that its call gave it."""
        move = [f"cd {shlex.quote(self.folder)}"] if self.folder else []
        set_up: list[tuple[str, str]] = []
        for each in (each for each in simple_commands(self.line, "", {}) if not each.nested):
            written = self.line[each.start : each.end]
            if each.words[:1] in _SETS_UP:
                set_up.append((written, each.cwd))
            elif [check.command for check in checks_in([each])] == [self.command]:
                before = [words for words, cwd in set_up if cwd != each.cwd]
                after = [words for words, cwd in set_up if cwd == each.cwd]
                variables = re.findall(_ASSIGNMENTS, written)[0]
                return " && ".join([*before, *move, *after, variables + self.command])
        return " && ".join([*move, self.command])


@dataclass(frozen=True)
class Commit:
    hash: str  # empty where git was quiet
    subject: str


@dataclass(frozen=True)
class Edit:
    time: float
    receipt: int
    file: str
    is_code: bool  # a check could depend on it


@dataclass
class Turn:
    request: int  # its row in `requests`; 0 for the work before the first
    time: float
    text: str
    reply: str = ""  # the main agent's last words
    replied: float = 0.0
    rewound: bool = False
    answers: dict[str, str] = field(default_factory=dict)  # the person's, by the agent's question
    calls: int = 0
    failures: int = 0
    last_call: float = 0.0  # by the main agent
    edits: list[Edit] = field(default_factory=list)
    checks: list[SeenCheck] = field(default_factory=list)  # every run, in order
    commits: list[Commit] = field(default_factory=list)
    refused_stops: list[str] = field(default_factory=list)  # the reasons
    edited_since_check: bool = False  # as it ended, code was newer than the session's last check
    # "done" or "tests pass", if it ends so with no passing check after the last code edit.
    unbacked_claim: str = ""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(edit.file for edit in self.edits))

    @property
    def ended_on_reply(self) -> bool:
        return bool(self.reply) and self.replied >= self.last_call


def _place(call: Edit | SeenCheck) -> tuple[float, int]:
    return call.time, call.receipt


def list_turns(db: Connection, session: str) -> list[Turn]:
    """One for each of the person's requests, oldest first, less those that they rewound."""
    return [turn for turn in all_turns(db, session) if turn.request and not turn.rewound]


def all_turns(db: Connection, session: str, after: int = 0) -> list[Turn]:
    """With the rewound ones, and one for any calls before the first request.

    Calls up to the receipt `after` are left out, so an early turn may hold only its words.
    """
    turns = _turns_after(db, session, after, -1)
    return turns if turns[0].calls else turns[1:]


def recent_start(db: Connection, session: str, calls: int) -> tuple[float, int]:
    """When the turns that hold its last `calls` calls began, and a receipt before all of theirs.

    The latest request that was not rewound is always among them. Zeros for a shorter session.
    """
    (time,) = db.execute(
        """SELECT max(time) FROM requests WHERE session = :id AND NOT rewound AND time <=
        (SELECT time FROM receipts WHERE session = :id ORDER BY id DESC LIMIT 1 OFFSET :calls)""",
        {"id": session, "calls": calls},
    ).fetchone()
    if time is None:
        return 0, 0
    # From the start: an import can record a late call before an early one.
    query = "SELECT min(id) FROM receipts WHERE session = ? AND time >= ?"
    return time, db.execute(query, (session, time)).fetchone()[0] - 1


def last_turns(db: Connection, session: str, calls: int) -> list[Turn]:
    """Those that began within its last `calls` calls; none if it has made no more than that."""
    query = "SELECT id, time FROM receipts WHERE session = ? ORDER BY id DESC LIMIT 1 OFFSET ?"
    before = db.execute(query, (session, calls)).fetchone()
    return _turns_after(db, session, *before)[1:] if before else []


def _turns_after(db: Connection, session: str, receipt: int, time: float) -> list[Turn]:
    """The first holds the calls after `receipt` that belong to no request after `time`."""
    span = (session, receipt)
    rows = db.execute(
        "SELECT id, time, text, reply, replied, rewound, answers FROM requests"
        " WHERE session = ? AND time > ? ORDER BY time, id",
        (session, time),
    )
    turns = [Turn(0, 0, "")]
    for request, asked, text, reply, replied, rewound, answers in rows:
        given = json.loads(answers) if answers else {}
        turns.append(Turn(request, asked, text, reply, replied, rewound, given))
    known = defaultdict(lambda: turns[0], {turn.request: turn for turn in turns})
    for request, calls, failures, first, last in db.execute(
        """SELECT request, count(*), sum(outcome = 'fail'), min(time),
            max(CASE agent_id WHEN '' THEN time ELSE 0 END)
        FROM receipts WHERE session = ? AND id > ? GROUP BY request""",
        span,
    ):
        turn = known[request]
        turn.calls, turn.failures, turn.last_call = calls, failures, last
        turn.time = turn.time or first
    checks = sorted(_checks(db, span), key=lambda pair: _place(pair[1]))
    for request, check in checks:
        known[request].checks.append(check)
    for request, edit in _edits(db, span, {check.folder for _, check in checks}):
        known[request].edits.append(edit)
    for request, *commit in db.execute(
        "SELECT request, c.hash, subject FROM commits c JOIN receipts r ON r.id = receipt"
        " WHERE c.session = ? AND receipt > ? ORDER BY time, receipt, position",
        span,
    ):
        known[request].commits.append(Commit(*commit))
    _add_refusals(db, session, turns)
    _mark_unchecked(turns)
    return turns


def shown_turns(turns: Sequence[Turn]) -> list[Turn]:
    """A rewound turn that made calls may have left its mark on the project."""
    return [turn for turn in turns if turn.calls or not turn.rewound]


def last_runs(checks: Iterable[SeenCheck]) -> list[SeenCheck]:
    """Each command's last run, oldest first."""
    return sorted({(each.command, each.folder): each for each in checks}.values(), key=_place)


def latest_checks(turns: Sequence[Turn], most: int | None = None) -> list[SeenCheck]:
    """Each command's last run, newest first, with the code that was edited after it."""
    edits = {edit.file: _place(edit) for turn in turns for edit in turn.edits if edit.is_code}

    def edited_since(ran: tuple[float, int]) -> tuple[str, ...]:
        return tuple(file for file, place in edits.items() if place > ran)

    return [
        replace(each, edited_since=edited_since(_place(each)))
        for each in last_runs(check for turn in turns for check in turn.checks)[::-1][:most]
    ]


def _edits(db: Connection, span: _Span, checked: set[str]) -> Iterator[tuple[int, Edit]]:
    for request, time, receipt, file, others in db.execute(
        """SELECT request, time, id, file, other_files FROM receipts WHERE session = ? AND id > ?
        AND kind = 'edit' AND outcome = 'ok' AND file IS NOT NULL ORDER BY time, id""",
        span,
    ):
        for name in (file, *others.splitlines()):
            yield request, Edit(time, receipt, name, is_code(name, checked))


def is_code(file: str, checked: set[str]) -> bool:
    """Outside the project it is a scratch file, unless checks ran there too, as in a worktree."""
    if file.lower().endswith(_NOT_CODE) and not file.endswith(_CODE_AS_TEXT):
        return False
    if os.path.isabs(file):
        return any(file.startswith(f"{folder}/") for folder in checked if folder.count("/") > 1)
    return not file.startswith((".plateau/", ".git/"))


def _checks(db: Connection, span: _Span) -> Iterator[tuple[int, SeenCheck]]:
    for request, receipt, time, kind, command, folder, outcome, detail, line in db.execute(
        """SELECT request, receipt, time, c.kind, command, folder, c.outcome,
            CASE WHEN c.outcome = r.outcome THEN detail ELSE '' END, target
        FROM checks c JOIN receipts r ON r.id = receipt WHERE c.session = ? AND receipt > ?""",
        span,
    ):
        seen = outcome or UNKNOWN
        yield request, SeenCheck(receipt, time, kind, command, folder, seen, detail, line=line)
    # Without its transcript, a call is only its command and its status.
    for request, receipt, time, target, outcome, detail in db.execute(
        """SELECT request, id, time, target, outcome, detail FROM receipts
        WHERE session = ? AND id > ? AND NOT examined AND kind IN ('test', 'command')""",
        span,
    ):
        found = _checks_named(target)
        for kind, command, is_masked in found:
            is_known = len(found) == 1 if outcome == FAIL else not is_masked
            seen = outcome if is_known else UNKNOWN
            yield request, SeenCheck(receipt, time, kind, command, "", seen, detail, line=target)


@lru_cache(maxsize=4096)
def _checks_named(line: str) -> list[tuple[str, str, bool]]:
    found = checks_in(simple_commands(line, "", {}))
    return [(check.kind, check.command, check.is_masked) for check in found]


def _add_refusals(db: Connection, session: str, turns: list[Turn]) -> None:
    starts = [turn.time for turn in turns[1:]]
    query = "SELECT time, reason FROM refused_stops WHERE session = ? ORDER BY time"
    for time, reason in db.execute(query, (session,)):
        turns[bisect_right(starts, time)].refused_stops.append(reason)


def _mark_unchecked(turns: list[Turn]) -> None:
    edited = checked = never = (0.0, 0)
    since: list[SeenCheck] = []
    is_told = False
    for turn in turns:
        if not turn.calls:
            turn.edited_since_check = edited > checked
            continue
        before = edited
        edited = max([edited, *(_place(edit) for edit in turn.edits if edit.is_code)])
        checked = max([checked, *map(_place, turn.checks)])
        turn.edited_since_check = edited > checked
        since = [each for each in last_runs([*since, *turn.checks]) if _place(each) >= edited]
        # An earlier turn's edit counts once, and not past a commit, whose hooks may check it.
        is_told = edited == before and (is_told or bool(turn.commits))
        is_due = edited != never and not is_told
        if is_due and turn.ended_on_reply and not _backs_a_claim(since):
            turn.unbacked_claim = claim_in(turn.reply)
            is_told = bool(turn.unbacked_claim)


def _backs_a_claim(checks: Sequence[SeenCheck]) -> bool:
    """A clean lint does not make up for tests that fail."""
    passed = {each.kind for each in checks if each.outcome == OK}
    fails_tests = any(each.kind == TEST and each.outcome == FAIL for each in checks)
    return TEST in passed if fails_tests else bool(passed)
