"""The evidence for a piece of work, as Markdown for a pull request.

Whatever an agent, a plan or a repository wrote goes through `_Writer.code`, and nothing else does.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from plateau_bridge.memory.notes import statements
from plateau_bridge.review.spans import ChangeSet
from plateau_bridge.sessions.cost import costs_by_request, dollars, total_cost
from plateau_bridge.sessions.turns import FAIL, OK, SeenCheck, all_turns, last_runs, latest_checks
from plateau_bridge.sessions.wording import says_something
from plateau_bridge.store.memory_tables import DECISION
from plateau_bridge.store.sessions import get_session, list_sessions
from plateau_core.changes.patch import MODIFIED, FileDiff, totals
from plateau_core.checkpoint.decisions import LoggedDecision, read_decision_log
from plateau_core.checkpoint.draft import goal_of
from plateau_core.checkpoint.task_info import TaskInfo
from plateau_core.checks.status import ChecksStatus, checks_status
from plateau_core.clock import iso_time
from plateau_core.errors import PlateauError
from plateau_core.proof.model import Evidence
from plateau_core.redact import mask_personal, redact
from plateau_core.tasks.journal import persons_actions
from plateau_core.tasks.model import GateState, GateStatus, ProofState, State, TaskStatus
from plateau_core.text import clip, counted

_MOST_ROWS = 50
_MOST_CHECKS = 10  # of each session
# Agents name folders after a whole path, with dashes for its slashes.
_HOME_IN_A_NAME = re.compile(r"(?<=/)-(?:Users|home)-\w+")
_BEFORE = {Evidence.SHOWN: "fails", Evidence.KEPT: "passes"}
_OUTCOMES = {OK: "passed", FAIL: "**failed**"}
_AFTER = {GateState.PASS: "passes", GateState.FAIL: "**fails**", GateState.STALE: "stale"}
# Code spans silence these on a page, but not for a bot, nor in a squashed commit's message.
_MENTION = (r"(?<![\w/])@(?=\w)", "＠")
_CLOSING = (r"(?i)\b((?:clos|fix|resolv)(?:e[sd]?)?:? [\w./-]{0,99})#(?=\d)", r"\1＃")


@dataclass(frozen=True)
class TaskEvidence:
    goal: str
    verdict: str
    markdown: str


def evidence_of(db: Connection, info: TaskInfo, changes: ChangeSet) -> TaskEvidence:
    status, sessions = info.status, _sessions(db, info.status, changes)
    goal = goal_of(info) or (_asked_for(db, sessions[0], changes.since) if sessions else "")
    standing = _standing(status.task.root)
    writer = _Writer(str(status.task.root))
    decisions = [
        *(decision.text for decision in read_decision_log(status.task.folder).decisions),
        *(n.text for s in sessions for n in statements(db, s, DECISION) if n.time >= changes.since),
    ]
    # A checkpoint logs a session's decisions again, in its own punctuation.
    distinct = {LoggedDecision(text).parts[0]: text for text in decisions}.values()
    blocks = [
        "## Evidence",
        f"**Goal:** {writer.code(goal, 600) if goal else 'none recorded'}",
        f"**Result:** {writer.result(status)}",
        *_section("Gates", writer.gates(status.gates), "| Gate | Command | Before | After |"),
        *_section("Standing checks", writer.standing(standing)),
        *_section("Steps, which only a tick vouches for", writer.steps(status)),
        *_section(
            "Checks that the agent ran, seen and not measured",
            () if status.approval else writer.checks(db, sessions),
        ),
        *_section("Findings", [*writer.findings(status), *writer.doubts(standing, sessions)]),
        *_section("Accepted by a person", writer.accepted(status)),
        *_section("Decisions", (f"- {writer.code(each)}" for each in distinct)),
        *writer.files(changes),
        f"**Cost:** {_cost(db, sessions, changes.since)}",
    ]
    return TaskEvidence(writer.masked(goal, 600), _verdict(status), "\n\n".join(blocks) + "\n")


def _sessions(db: Connection, status: TaskStatus, changes: ChangeSet) -> list[str]:
    """Oldest first: those that changed one of the files, and the one that was held or followed."""
    known = {turn.session for turns in changes.turns.values() for turn in turns}
    if status.arming:
        known.add(status.arming.session)
    if not (status.approval and known):
        known.add(changes.session)
    recent = (s for s in list_sessions(db, 200) if s.id in known and s.updated >= changes.since)
    return [session.id for session in sorted(recent, key=lambda session: session.started)]


def _asked_for(db: Connection, session: str, since: float) -> str:
    """Its title, unless that says nothing or a later request began this work."""
    known, turns = get_session(db, session), all_turns(db, session)
    title = known.title if known else ""
    during = [t for t in turns if max(t.replied, t.last_call, t.time) >= since and not t.rewound]
    requests = [turn.text for turn in during]
    return next(filter(says_something, [title, *requests] if during == turns else requests), title)


def _standing(root: Path) -> ChecksStatus:
    with suppress(PlateauError):  # `plateau checks` says what is wrong with their record.
        return checks_status(root)
    return ChecksStatus()


def _verdict(status: TaskStatus) -> str:
    return f"{status.label}, {status.proof}" if status.is_proven else status.label


def _cost(db: Connection, sessions: Sequence[str], since: float) -> str:
    """Of the turns that ended after the work began."""
    costs: dict[int | None, float | None] = {}
    for session in sessions:
        earlier = {
            t.request for t in all_turns(db, session) if max(t.replied, t.last_call, t.time) < since
        }
        spent = costs_by_request(db, session).items()
        costs |= {request: cost for request, cost in spent if request not in earlier}
    if (total := total_cost(costs)) is None:
        return "unknown"
    about = dollars(total).replace("~", "about ").replace("$", "") + " USD"
    return f"{about} in {counted(len(sessions), 'session')}, estimated at list prices"


def _section(title: str, rows: Iterable[str], header: str = "") -> list[str]:
    listed = list(rows)
    if not listed:
        return []
    top = [header, "|" + "---|" * (header.count("|") - 1)] if header else []
    more = [f"And {len(listed) - _MOST_ROWS:,} more."] if len(listed) > _MOST_ROWS else []
    return [f"### {title}", "\n".join([*top, *listed[:_MOST_ROWS]]), *more]


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


class _Writer:
    def __init__(self, root: str) -> None:
        self._root = re.compile(rf"(?<![\w.]){re.escape(root)}(?![\w.-])")

    def masked(self, text: str, limit: int) -> str:
        text = self._root.sub(".", redact(text[: limit + 4000]))
        return clip(mask_personal(_HOME_IN_A_NAME.sub("-~", text)), limit)

    def code(self, text: str, limit: int = 300, *, is_command: bool = False) -> str:
        """A code span on one line, with more backticks around it than any run inside.

        A command keeps its `@`, as in `--filter @scope/x`, since the reader may copy it.
        """
        text = self.masked(text, limit)
        for pattern, lookalike in [_CLOSING] if is_command else [_MENTION, _CLOSING]:
            text = re.sub(pattern, lookalike, text)
        fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
        return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"

    def result(self, status: TaskStatus) -> str:
        if status.approval is None:
            return "no plan was approved, so no gate was measured"
        verdict = _verdict(status)
        verdict = verdict if status.state is State.DONE else f"not done ({verdict})"
        return f"{verdict}: {self.code(status.reason)}" if status.reason else verdict

    def gates(self, gates: Sequence[GateStatus]) -> Iterator[str]:
        for gate in gates:
            name = self.code(f"{gate.row.id} {gate.row.action}", 120)
            before = _BEFORE.get(gate.evidence, "not measured")
            command = self.code(gate.row.command, is_command=True)
            yield _row(name, command, before, _AFTER.get(gate.state, "not run"))

    def standing(self, standing: ChecksStatus) -> Iterator[str]:
        for check in standing.checks:
            command = self.code(check.row.command, is_command=True)
            yield f"- {command}: {_AFTER.get(check.state, 'not run')}"

    def doubts(self, standing: ChecksStatus, sessions: Sequence[str]) -> Iterator[str]:
        for turn in (each for each in standing.turns if each.session in sessions):
            for finding in turn.findings:
                yield f"- {self.code(finding.kind)} {self.code(str(finding), 400)}"

    def steps(self, status: TaskStatus) -> Iterator[str]:
        for step in status.steps:
            name = self.code(f"{step.id} {step.action}")
            yield f"- {name}: {'ticked' if step.ticked else 'open'}"

    def checks(self, db: Connection, sessions: Sequence[str]) -> Iterator[str]:
        earlier: list[SeenCheck] = []
        for turns in (all_turns(db, session) for session in sessions):
            for check in latest_checks(turns, _MOST_CHECKS):
                outcome = _OUTCOMES.get(check.outcome, "its result was not seen")
                later = ", and code was edited since" if check.edited_since else ""
                yield f"- {self.code(check.command, 200, is_command=True)}: {outcome}{later}"
            earlier += last_runs(each for turn in turns for each in turn.checks)[:-_MOST_CHECKS]
        if earlier:
            failed = sum(check.outcome == FAIL for check in earlier)
            yield f"- and {counted(len(earlier), 'earlier command')}; {failed} failed when last run"

    def findings(self, status: TaskStatus) -> Iterator[str]:
        fate = " (accepted by a person)" if status.proof is ProofState.ACCEPTED else ""
        for finding in status.findings:
            yield f"- {self.code(finding.kind)} {self.code(str(finding), 400)}{fate}"
        for change in status.changes:
            yield f"- {self.code(change.path)} is protected, and nobody has accepted its change"

    def accepted(self, status: TaskStatus) -> Iterator[str]:
        for done in persons_actions(status.task):
            if done.action == "accept":
                yield f"- {iso_time(done.time)}: {self.code(done.detail, 600)}"

    def files(self, changes: ChangeSet) -> list[str]:
        """Less any that a transcript shows outside the project."""
        files = [file for file in changes.files if not os.path.isabs(file.path)]
        if not files:
            return [f"**Files:** {'none changed' if changes.title else 'unknown'}"]
        rows = (_row(self._file(file), f"+{file.added}", f"−{file.removed}") for file in files)
        heading, *table = _section("Files", rows, "| File | Added | Removed |")
        is_ours = re.fullmatch("[a-z ]+", changes.title)
        span = changes.title if is_ours else self.code(changes.title)
        return [heading, f"{totals(files)}, {span}. {changes.caveat}".strip(), *table]

    def _file(self, file: FileDiff) -> str:
        words = [] if file.status == MODIFIED else [file.status]
        if file.old_path:
            words = [f"renamed from {self.code(file.old_path)}"]
        words += ["binary"] * file.binary
        return self.code(file.path) + (f" ({', '.join(words)})" if words else "")
