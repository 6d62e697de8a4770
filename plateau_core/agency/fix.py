"""Write mode: each worker edits a worktree of its own, and a fix that passes becomes a PR."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from plateau_core.agency import publish
from plateau_core.agency.allowance import allowed_environment, run_allowed
from plateau_core.agency.audit import ANSWER, AuditJob, audit_task
from plateau_core.agency.change import changed_paths, check_out, judges_among, size_of, stage
from plateau_core.agency.config import AuditOptions
from plateau_core.agency.findings import AuditFinding
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.job import Step
from plateau_core.agency.log import StepLog
from plateau_core.agency.model import TIERS, Ending, Item, Outcome, Verdict
from plateau_core.agency.objections import Lines, objection, ran_no_tests, secret_file
from plateau_core.agency.progress import Progress, Record
from plateau_core.agency.worker import Access, Assignment, Reply
from plateau_core.agency.worktrees import (
    add_worktree,
    fill_submodules,
    remove_worktree,
    submodules,
    workspace,
)
from plateau_core.authority.storage import read_record, write_record
from plateau_core.errors import PlateauError
from plateau_core.files import remove, write_atomic, write_json
from plateau_core.loose import as_list, as_text
from plateau_core.plan.model import Plan, Row
from plateau_core.proof.wording import doubt, evidence_line
from plateau_core.redact import mask_personal, redact
from plateau_core.root import relative
from plateau_core.tasks.proving import ProofSince
from plateau_core.text import clip

_WEAK_TESTS = ("passes-before", "untested-function", "no-assertion", "mocked-subject", "any-error")
_TASK = """
If a small change fixes the defect, make it, use the class "fix", and list each file that you
changed in edited_files. Quote evidence as it was before your change, at its old line. You may add
new tests, but not change existing tests or any configuration. You cannot run anything: `{test}`
is run after you finish. Otherwise edit nothing, and use the class "audit"."""


@dataclass(frozen=True)
class _Note:
    """How far a fix has got, so that a new driver does no part of it twice."""

    tree: str = ""
    commit: str = ""
    branch: str = ""
    asked_for_pr: bool = False
    proof: str = ""  # what the tests showed, in a sentence


class _Refused(Exception):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class FixJob(AuditJob):
    def __init__(self, root: Path, options: AuditOptions, run: RunFolder) -> None:
        super().__init__(root, options)
        self._run, self._workspace = run, workspace(root, run.id)
        self._publishing = threading.Lock()
        self._opened = 0
        # The user's checkout may be dirty or on another branch, so all is read from the base.
        self.sources = self._workspace / "base"

    def items(self) -> Sequence[Item]:
        add_worktree(self.root, self.sources, self.options.commit)
        return super().items()

    def start(self, progress: Progress) -> None:
        super().start(progress)
        self._opened = progress.pull_requests

    def assign(self, step: Step) -> Assignment:
        worktree = self._worktree(step.number)
        remove(self._note_path(step.number))
        add_worktree(self.root, worktree, self.options.commit)
        task = audit_task(step.item) + _TASK.format(test=self.options.config.test_command)
        return Assignment(step.prompt(task), worktree, Access.EDIT, ANSWER, step.item.file)

    def judge(self, step: Step, reply: Reply) -> Verdict:
        verdict = self.weigh(step.item, reply.answer, self._worktree(step.number))
        finding = verdict.finding
        if finding is None or reply.answer.get("class") != "fix":
            return verdict
        try:
            note = self._commit(step, reply, finding)
        except _Refused as refusal:
            refused = refusal.verdict
            label = "needs-review" if refused.outcome is Outcome.NEEDS_REVIEW else "finding"
            unfixed = replace(
                finding, label=label, text=f"{finding.text} (Not fixed: {refused.reason}.)"
            )
            return replace(
                verdict,
                outcome=refused.outcome,
                reason=refused.reason,
                feedback=refused.feedback,
                finding=unfixed,
            )
        return replace(
            verdict,
            outcome=Outcome.GATED,
            finding=replace(finding, label="fixed"),
            pull_request=self._publish(step, note, finding),
        )

    def recorded(self, record: Record) -> None:
        remove_worktree(self.root, self._worktree(record.step))
        remove(self._note_path(record.step))

    def finish(self, progress: Progress, ending: Ending) -> Ending:
        """A step whose reply is still to be judged keeps its worktree, for the resume."""
        kept = {str(step.number) for step in StepLog(self._run).open_steps() if step.reply}
        for worktree in filter(Path.is_dir, list(self._workspace.iterdir())):
            if worktree.name not in kept:
                remove_worktree(self.root, worktree)
        if not kept:
            shutil.rmtree(self._workspace, ignore_errors=True)
        return ending

    def _commit(self, step: Step, reply: Reply, finding: AuditFinding) -> _Note:
        path = str(self._note_path(step.number))
        note = read_record(path, lambda stored: _Note(**stored)) or _Note()
        if not note.tree:
            note = self._keep(step, _Note(self._checked_tree(step, reply)))
        if not note.commit:
            note = replace(note, proof=self._test(step, note.tree, finding))
            message = f"{_title(step, finding)}\n\n{_public(finding.text)}\n"
            commit = publish.commit(self.root, note.tree, self.options.commit, message)
            branch = publish.free_branch(self.root, step.item.id, step.number, self._run.id)
            note = self._keep(step, replace(note, commit=commit, branch=branch))
        publish.create_branch(self.root, note.branch, note.commit)
        return note

    def _checked_tree(self, step: Step, reply: Reply) -> str:
        worktree, config = self._worktree(step.number), self.options.config
        if not worktree.is_dir():
            raise _Refused(Verdict(Outcome.REJECTED, "its worktree is gone"))
        changed = changed_paths(worktree, self.options.commit)
        names = map(as_text, as_list(reply.answer.get("edited_files")))
        declared = {relative(worktree, name).removeprefix("./") for name in names}
        commands = (config.test_command, config.setup_command)
        if secret := secret_file(changed):
            raise _Refused(Verdict(Outcome.QUARANTINED, f"it touches {secret}, a file for secrets"))
        for folder in submodules(worktree):
            if any(name.startswith(f"{folder}/") for name in declared):
                reason = f"it edits the submodule {folder}, which is another repository"
                raise _Refused(Verdict(Outcome.NEEDS_REVIEW, reason))
        if not declared.intersection(changed):
            raise _Refused(Verdict(Outcome.REJECTED, "a fix, but none of its edited_files changed"))
        change = stage(worktree, self.options.commit, declared.intersection(changed))
        write_atomic(self._step_file(step, "change.diff"), redact(change.patch))
        if judges := judges_among(changed, self.tracked, worktree, commands):
            reason = f"it edits {judges[0]}, which judges the work"
            raise _Refused(Verdict(Outcome.NEEDS_REVIEW, reason))
        if verdict := objection(Lines.of(change.patch), config.denylist):
            raise _Refused(verdict)
        return change.tree

    def _test(self, step: Step, tree: str, finding: AuditFinding) -> str:
        worktree, config = self._worktree(step.number), self.options.config
        check_out(worktree, tree)
        fill_submodules(self.root, worktree)  # afresh: an edit in one is no part of the commit
        if config.setup_command:
            setup = run_allowed(self.root, config.setup_command, worktree, step.cancel)
            if setup and not setup.passed:
                reason = f"the set-up command failed ({setup.summary})"
                raise _Refused(Verdict(Outcome.REJECTED, reason, setup.output))
        pending = ProofSince(worktree, self.options.commit, settings=self.root)
        result = run_allowed(self.root, config.test_command, worktree, step.cancel)
        if result is None:
            raise _Refused(Verdict(Outcome.REJECTED, "the tests were interrupted"))
        empty = ran_no_tests(result.output)
        files, lines = size_of(worktree, self.options.commit, tree)
        report = {
            "kind": step.item.kind,
            "cmd": result.command,
            "exit_code": result.exit_code,
            "normalized_pass": result.passed and not empty,
            "empty_suite": empty,
            "files_changed": files,
            "loc_changed": lines,
            # Any other change was refused before its tests.
            "touches_logic": True,
            "touches_config": False,
            "output_tail": result.output[-2000:],
        }
        write_json(self._step_file(step, "result.json"), report)
        if empty or not result.passed:
            reason = "no test ran" if empty else f"the tests failed ({result.summary})"
            raise _Refused(
                Verdict(Outcome.REJECTED, f"{reason}; the edit was undone", result.output)
            )
        return self._prove(step, pending, finding)

    def _prove(self, step: Step, pending: ProofSince, finding: AuditFinding) -> str:
        """A fix that its tests hold only weakly is offered, and says so. A shortcut is not."""
        plan = Plan((Row("test", "", "", self.options.config.test_command),))
        env = allowed_environment(self.root, self._worktree(step.number))
        proof = pending.take(plan, env, text=finding.text, cancel=step.cancel)
        if step.cancel.is_set():
            raise _Refused(Verdict(Outcome.REJECTED, "the tests were interrupted"))
        if shortcuts := [found for found in proof.findings if found.kind not in _WEAK_TESTS]:
            raise _Refused(Verdict(Outcome.NEEDS_REVIEW, f"proof found {shortcuts[0]}"))
        if proof.is_proven:
            return f"Proven: {evidence_line(proof)}."
        return f"UNPROVEN: the tests pass, but {doubt(proof)}."

    def _publish(self, step: Step, note: _Note, finding: AuditFinding) -> dict[str, Any]:
        options, title = self.options, _title(step, finding)
        body = self._step_file(step, "pr_body.md")
        write_atomic(body, _body(finding, options.config.test_command, note.proof))
        request = {"branch": note.branch, "base": options.base, "title": title, "opened": False}
        request |= {"commit": note.commit, "body_path": str(body), "dry_run": options.dry_run}
        if options.dry_run:
            return request | {"reason": "dry run: committed locally"}
        with self._publishing:
            url = publish.existing_pull_request(self.root, note.branch) if note.asked_for_pr else ""
            if not url and self._opened >= options.pr_cap:
                return request | {"reason": f"over the cap of {options.pr_cap}: committed locally"}
            try:
                if not url:
                    publish.push_branch(self.root, note.branch, step.cancel)
                    self._keep(step, replace(note, asked_for_pr=True))
                    url = publish.open_pull_request(
                        self.root, note.branch, options.base, title, body, step.cancel
                    )
            except publish.RemoteUnreachable:
                raise  # the run ends with this step open, and a resume pushes it
            except PlateauError as error:
                return request | {"reason": error.problem.message}
            self._opened += 1
        number = url.rpartition("/")[2]
        return request | {
            "opened": True,
            "url": url,
            "number": int(number) if number.isdecimal() else None,
        }

    def _keep(self, step: Step, note: _Note) -> _Note:
        write_record(str(self._note_path(step.number)), asdict(note))
        return note

    def _worktree(self, step: int) -> Path:
        return self._workspace / str(step)

    def _note_path(self, step: int) -> Path:
        return self._workspace / f"{step}.json"

    def _step_file(self, step: Step, name: str) -> Path:
        return self._run.writable(str(step.number), name)


def _public(text: str) -> str:
    return clip(mask_personal(redact(text)), 1000)


def _title(step: Step, finding: AuditFinding) -> str:
    return f"fix({TIERS[step.item.tier]}): {clip(_public(finding.text), 60)}"


def _body(finding: AuditFinding, test: str, proof: str) -> str:
    evidence = [f"    {row.location}: {_public(row.observed)}" for row in finding.evidence]
    parts = [
        _public(finding.text),
        "Evidence, checked against the base:",
        "\n".join(evidence),
        f"`{_public(test)}` passed on this commit. {_public(proof)}".strip(),
        "A model wrote this change, under plateau-agency. No person has reviewed it.",
    ]
    return "\n\n".join(parts) + "\n"
