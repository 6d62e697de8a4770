"""The evaluation as a job: a fresh call for each item in each arm, kept and sealed unscored."""

from __future__ import annotations

from pathlib import Path

from plateau_core.agency.evaluation.paper import EVAL_ARMS, PAPER, read_paper
from plateau_core.agency.evaluation.scores import call_file, score_run
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.job import Job, Step
from plateau_core.agency.model import Ending, Item, Outcome, RunState, Verdict
from plateau_core.agency.progress import Progress
from plateau_core.agency.worker import Access, Assignment, Reply
from plateau_core.files import write_json
from plateau_core.loose import as_text
from plateau_core.seals import MANIFEST, check_seal, seal


class EvalJob(Job):
    """`empty` is where its workers run: away from the project's instructions and the answers."""

    def __init__(self, root: Path, run: RunFolder, empty: Path) -> None:
        super().__init__(root)
        self._run, self._empty, self._paper = run, empty, read_paper(run.path)
        self._is_priced = not run.spec().command
        # Item by item, so that a run that is cut short has whole items to score.
        self._calls = {
            f"item {number}, {arm}": (call_file(number, arm), arm, question)
            for number, question in enumerate(self._paper.questions, 1)
            for arm in EVAL_ARMS
        }

    def items(self) -> list[Item]:
        return [Item(name, "question") for name in self._calls]

    def start(self, progress: Progress) -> None:
        self._seal(progress)
        score_run(self._run.path)  # a broken seal is found before more is spent

    def assign(self, step: Step) -> Assignment:
        _, arm, question = self._calls[step.item.id]
        return Assignment(self._paper.prompt(arm, question), self._empty, Access.NONE)

    def judge(self, step: Step, reply: Reply) -> Verdict:
        """A wrong answer covers its item too: asking again would pick the luckier reply."""
        text = as_text(reply.answer.get("text"))
        if not text.strip():
            return Verdict(Outcome.REJECTED, "the reply is empty")
        cost = reply.cost_usd if self._is_priced else None
        call = {"prompt": self.assign(step).prompt, "reply": text, "cost_usd": cost}
        write_json(self._run.writable(*self._calls[step.item.id][0].split("/")), call)
        return Verdict(Outcome.GATED, "answered")

    def finish(self, progress: Progress, ending: Ending) -> Ending:
        self._seal(progress)
        if ending.state is not RunState.FINISHED:
            return ending
        scores = score_run(self._run.path)
        if not scores.items:
            return Ending(RunState.BLOCKED, scores.conclusion)
        right = ", ".join(f"{name} {arm.correct}" for name, arm in scores.arms.items())
        return Ending(ending.state, f"right of {scores.items}: {right}; {scores.conclusion}")

    def _seal(self, progress: Progress) -> None:
        manifest = self._run.writable(MANIFEST)
        names = [PAPER, *(self._calls[entry.item.id][0] for entry in progress.having("covered"))]
        if manifest.exists():
            unlisted = set(check_seal(manifest).unlisted)
            names = [name for name in names if name in unlisted]
        if names:
            seal([self._run.path / name for name in names], manifest)
