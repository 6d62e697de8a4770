"""The diff over a span of work, with the turns and findings of each file. It writes nothing."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from sqlite3 import Connection

from plateau_bridge.review.recorded import edit_receipts, recorded_diffs
from plateau_bridge.review.turns import ChangingTurn, changing_turns
from plateau_bridge.store.receipts import get_receipt
from plateau_bridge.store.sessions import get_session, list_sessions
from plateau_core.changes.diff import compare
from plateau_core.changes.moment_content import snapshot_of
from plateau_core.changes.moments import SESSION as SESSION_START
from plateau_core.changes.moments import START, moments_of
from plateau_core.changes.opinions import IndependentReview, Opinion, read_review
from plateau_core.changes.patch import FileDiff
from plateau_core.checks.turns import judged_turns
from plateau_core.content.scanner import measure
from plateau_core.errors import PlateauError
from plateau_core.gates.history import read_history
from plateau_core.git import git_value, head_commit, raise_if_refused
from plateau_core.proof.model import Finding
from plateau_core.proof.snapshot import Snapshot, present_snapshot, snapshot_at
from plateau_core.root import is_inside
from plateau_core.tasks.journal import persons_actions
from plateau_core.tasks.model import TaskStatus
from plateau_core.tasks.proof_record import baseline_of
from plateau_core.text import clip

APPROVAL, SESSION, TURN, REVISION, RECEIPT = "approval", "session", "turn", "revision", "receipt"
_COMMITTED_WITHIN_SECONDS = 3600  # of its last event, a commit is taken for a session's own work
_SESSIONS_CREDITED = 5
_FROM_TRANSCRIPT = (
    "No hook took a snapshot, so these are the edits in the transcript, one by one. "
    "What a command changed is missing."
)
_FROM_COMMIT = (
    "No snapshot was taken then, so this is since {}, the last commit before. "
    "It may hold earlier work."
)


@dataclass(frozen=True)
class Span:
    """With no `kind`, the first that there is of the approval, the session and HEAD."""

    kind: str = ""
    value: str = ""  # a revision, `A..B`, a request's id or a receipt's
    context: int = 3


@dataclass(frozen=True)
class ChangeSet:
    title: str  # follows "Changes": `since the approval`
    files: tuple[FileDiff, ...] = ()
    caveat: str = ""  # what it cannot show, if anything
    session: str = ""
    since: float = 0.0
    turns: Mapping[str, tuple[ChangingTurn, ...]] = field(default_factory=dict)  # by file
    findings: tuple[Finding, ...] = ()
    review: IndependentReview | None = None
    review_is_stale: bool = False  # the content has changed since

    def turn_names(self, path: str) -> list[str]:
        return [self.turn_name(turn) for turn in self.turns.get(path, ())]

    def turn_name(self, turn: ChangingTurn, id_chars: int = 8) -> str:
        other = "" if turn.session == self.session else f" of {turn.session[:id_chars]}"
        return f"turn {turn.number}{other}"

    def findings_in(self, file: FileDiff) -> list[Finding]:
        return [each for each in self.findings if each.file in (file.path, file.old_path or None)]

    def opinions_in(self, file: FileDiff) -> list[Opinion]:
        """Their lines are those of the version that was reviewed, so another gets none."""
        opinions = self.review.opinions if self.review else ()
        return [
            each for each in opinions if (each.file, each.digest) == (file.path, file.new_digest)
        ]

    @property
    def other_opinions(self) -> list[Opinion]:
        """Those that stand beside no file here, until they go stale."""
        opinions = self.review.opinions if self.review and not self.review_is_stale else ()
        beside = (
            {each for file in self.files for each in self.opinions_in(file)} if opinions else ()
        )
        return [each for each in opinions if each not in beside]

    @property
    def review_line(self) -> str:
        if self.review is None:
            return ""
        stale = " (stale: files have changed since)" * self.review_is_stale
        return f"A model's opinion{stale}, from {self.review.reviewer}: {self.review.summary}"


class ChangeReader:
    """One look at a project, for its task and one session, which may be none."""

    def __init__(self, db: Connection, status: TaskStatus, session: str | None) -> None:
        self._db, self._status, self._session = db, status, session or ""
        self._root = str(status.task.root)

    @cached_property
    def present(self) -> Snapshot:
        approval = self._status.approval
        content = measure(self._root, approval.ignore_rules if approval else None)
        return present_snapshot(self._root, content, self._products)

    @cached_property
    def _products(self) -> frozenset[str]:
        """What the gates' own runs wrote."""
        approval = self._status.approval
        if approval is None:
            return frozenset()
        content = measure(self._root, approval.ignore_rules)
        made = read_history(self._status.task.record_path()).products_in(content)
        return frozenset(made) - content.tracked

    @cached_property
    def turns(self) -> list[ChangingTurn]:
        return changing_turns(self._db, self._session, self.present)

    def read(self, span: Span) -> ChangeSet:
        usual = APPROVAL if self._status.approval else SESSION if self._session else REVISION
        build = {
            APPROVAL: self._since_approval,
            SESSION: self._since_session,
            TURN: self._of_turn,
            REVISION: self._since_revision,
            RECEIPT: self._of_receipt,
        }[span.kind or usual]
        found = build(span)
        found = replace(found, session=self._session, findings=self._findings_of(found.files))
        found = self._with_review(found)
        return found if found.turns else replace(found, turns=self._turns_of(found))

    def _with_review(self, found: ChangeSet) -> ChangeSet:
        review = read_review(self._root)
        if review is None or review.task != self._status.task.id:
            return found
        is_stale = review.content != self.present.id
        if is_stale and review.time < found.since:  # it was of earlier work
            return found
        return replace(found, review=review, review_is_stale=is_stale)

    def _since_approval(self, span: Span) -> ChangeSet:
        approval = self._status.approval
        if approval is None:
            raise PlateauError("no plan is approved", fix="compare with the session, or a revision")
        title, task = "since the approval", self._status.task
        if approval.baseline and (baseline := baseline_of(task)):
            approvals = [done.time for done in persons_actions(task) if done.action == "approve"]
            since = approvals[0] if approvals[1:] else approval.approved_at
            return ChangeSet(title, self._compare(baseline, span), since=since)
        if found := self._since_commit_before(approval.approved_at, title, span):
            return found
        raise PlateauError("this approval has no baseline", fix="compare with a revision")

    def _since_session(self, span: Span) -> ChangeSet:
        if not self._session:
            raise PlateauError("no session is recorded here", fix="compare with a revision")
        title, known = "since the session began", get_session(self._db, self._session)
        first = next(iter(moments_of(self._root, self._session)), None)
        earlier = [turn for turn in self.turns if turn.files and first and turn.time < first.time]
        if first and first.kind in (SESSION_START, START) and all(t.start for t in earlier):
            files = self._compare(snapshot_of(first, self.present), span)
            return ChangeSet(title, files, since=first.time)
        is_local = known and self._began_here() and not self._has_moved_on(known.updated)
        if known and is_local and (found := self._since_commit_before(known.started, title, span)):
            return found
        files = recorded_diffs(self._db, self._root, edit_receipts(self._db, self._session))
        return ChangeSet("in this session", files, _FROM_TRANSCRIPT)

    def _of_turn(self, span: Span) -> ChangeSet:
        turn = next((turn for turn in self.turns if str(turn.request) == span.value), None)
        if turn is None:
            raise PlateauError("this session has no such turn")
        if turn.start:
            end = snapshot_of(turn.end, self.present) if turn.end else None
            files, caveat = self._compare(snapshot_of(turn.start, self.present), span, end), ""
        else:
            receipts = edit_receipts(self._db, self._session, turn.request)
            files, caveat = recorded_diffs(self._db, self._root, receipts), _FROM_TRANSCRIPT
        title = f"in turn {turn.number}: {clip(turn.text, 60)}"
        return ChangeSet(
            title, files, caveat, since=turn.time, turns={f.path: (turn,) for f in files}
        )

    def _of_receipt(self, span: Span) -> ChangeSet:
        receipt = get_receipt(self._db, int(span.value))
        if receipt is None:
            raise PlateauError(f"there is no receipt r{span.value}")
        files = recorded_diffs(self._db, self._root, [receipt])
        turn = next((turn for turn in self.turns if turn.request == receipt.request), None)
        if turn and turn.start and not files[0].hunks:
            caveat = f"The text of r{receipt.id} was not recorded, so this is its whole turn."
            return replace(
                self._of_turn(Span(TURN, str(turn.request), span.context)), caveat=caveat
            )
        return ChangeSet(
            f"by r{receipt.id}",
            files,
            since=receipt.time,
            turns={files[0].path: (turn,) if turn else ()},
        )

    def _since_revision(self, span: Span) -> ChangeSet:
        first, dots, last = (span.value or "HEAD").partition("..")
        if not os.path.lexists(os.path.join(self._root, ".git")):
            fix = "approve a plan or install the hooks, and their snapshots serve instead"
            raise PlateauError("there is no git repository to compare with", fix=fix)
        raise_if_refused(self._root)
        if first == "HEAD" and not dots and head_commit(self._root) is None:
            return ChangeSet("before any commit", self._compare(Snapshot(self._root, {}), span))
        if last.startswith("."):  # `A...B` begins where they parted.
            last = last[1:]
            parted = ("merge-base", "--end-of-options", first or "HEAD", last or "HEAD")
            first = git_value(self._root, *parted) or span.value
        old = snapshot_at(self.present, first or "HEAD")
        new = snapshot_at(self.present, last or "HEAD") if dots else None
        title = f"in {span.value}" if dots else f"since {first}"
        return ChangeSet(title, self._compare(old, span, new), since=self._time_of(old.commit))

    def _since_commit_before(self, moment: float, title: str, span: Span) -> ChangeSet | None:
        before = f"--before=@{int(moment)}"
        commit = git_value(self._root, "rev-list", "-1", "--first-parent", before, "HEAD")
        if commit is None:
            return None
        files = self._compare(snapshot_at(self.present, commit), span)
        return ChangeSet(title, files, _FROM_COMMIT.format(commit[:7]), since=moment)

    def _compare(
        self, old: Snapshot, span: Span, new: Snapshot | None = None
    ) -> tuple[FileDiff, ...]:
        new = new or self.present
        return compare(old.without(self._products), new.without(self._products), span.context)

    def _time_of(self, commit: str) -> float:
        stated = git_value(self._root, "rev-list", "-1", "--timestamp", commit) or "0"
        return float(stated.split()[0])

    def _has_moved_on(self, last_seen: float) -> bool:
        """Whether later work was committed, which a diff up to now would credit to the session."""
        return self._time_of("HEAD") > last_seen + _COMMITTED_WITHIN_SECONDS

    def _began_here(self) -> bool:
        """A transcript from another machine says nothing of this folder's commits."""
        query = "SELECT folder FROM sessions WHERE id = ?"
        return any(is_inside(self._root, at) for (at,) in self._db.execute(query, (self._session,)))

    def _findings_of(self, files: Sequence[FileDiff]) -> tuple[Finding, ...]:
        """Their lines are the present file's, so an earlier version gets none."""
        present = self.present.files
        outdated = {file.path for file in files if file.new_digest != present.get(file.path, "")}
        standing = (each for turn in judged_turns(self._status.task.root) for each in turn.findings)
        found = dict.fromkeys([*self._status.findings, *standing])
        return tuple(each for each in found if each.file not in outdated)

    def _turns_of(self, found: ChangeSet) -> dict[str, tuple[ChangingTurn, ...]]:
        recent = list_sessions(self._db, _SESSIONS_CREDITED) if found.since else []
        others = [s.id for s in recent if s.id != self._session and s.updated >= found.since]
        turns = [
            *self.turns,
            *(t for s in others for t in changing_turns(self._db, s, self.present)),
        ]
        by_path = defaultdict(list)
        for turn in sorted(turns, key=lambda turn: turn.time):
            if min(turn.until, turn.end.time if turn.end else math.inf) >= found.since:
                for path in turn.files:
                    by_path[path].append(turn)
        return {file.path: tuple(by_path[file.path]) for file in found.files}
