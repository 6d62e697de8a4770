"""The agent's side of Plateau. Each public method is a tool; the model reads its docstring.

Nothing here takes a proof of presence, so nothing here can approve, arm, accept or stage.
"""

from __future__ import annotations

import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.model import Kind
from plateau_bridge.handoff.session import catch_up_on
from plateau_bridge.hosts.registry import calling_session
from plateau_bridge.ingest.importer import catch_up_briefly
from plateau_bridge.ingest.recorder import Recorder
from plateau_bridge.memory.explain import explain
from plateau_bridge.memory.markers import marked_lines
from plateau_bridge.model.events import HOOK, Origin, Text
from plateau_bridge.ring.recall import search
from plateau_bridge.sessions.registry import live_sessions
from plateau_bridge.store.connection import writing
from plateau_core.errors import PlateauError
from plateau_core.root import relative
from plateau_core.settings.load import load_settings
from plateau_core.signal.render import render_signal
from plateau_core.signal.store import add_fact, inspect_signal
from plateau_core.tasks import blocker
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import Task, current_task
from plateau_core.tasks.verify import verify
from plateau_core.tasks.wording import headline, outcome_lines, result_lines, status_lines
from plateau_core.text import one_line

BlockerClass = Literal["MISSING-INFO", "PERMISSION", "CAPABILITY", "AMBIGUITY", "EXTERNAL"]

_MOST_RELATIVES = 30
# What a client outside any known session records is filed under this session.
_OWN_SESSION = f"mcp-{os.urandom(6).hex()}"


@dataclass(frozen=True)
class Tools:
    root: Path
    cancel: threading.Event

    def status(self) -> str:
        """Where the task stands: its state, each gate, and what needs a person. Runs no gate.

        Only DONE means that the work is finished. A stale gate needs `verify` again.
        """
        return "\n".join(status_lines(task_status(self._task)))

    def lookup(self, words: str) -> str:
        """Search what sessions here have already read, run and decided, before looking again.

        `words` are names, paths or plain words. Each hit has a key (r12, k7) that `why` takes.
        """
        if not words.strip():
            raise PlateauError("there are no words to look up")
        notes = catch_up_briefly(self.root)
        found = search(self.root, words, asker=self._session)
        return "\n".join([*notes, *map(str, found.problems), found.render()])

    def why(self, key: str) -> str:
        """The request, errors and decisions that led to a call, and what came of it.

        `key` is a receipt (r12) or a node (k7), as `lookup` gives them.
        """
        notes = catch_up_briefly(self.root)
        return "\n".join([*notes, explain(self.root, key, _MOST_RELATIVES).render()])

    def signal(self) -> str:
        """The goal, stance, lessons and facts that the work carries, each fact checked now."""
        report, status = inspect_signal(self.root, self._session), task_status(self._task)
        text = render_signal(report.grounded, status.done, status.passed_earlier)
        problems = (f"problem: {problem}" for problem in report.problems)
        return "\n".join([text or "The signal is empty.", *problems])

    def propose_fact(self, claim: str, file: str) -> str:
        """Carry a one-line claim about a file, named from the project's root.

        The file is hashed now, and the claim goes stale when it changes. A hash shows that the
        file is unchanged, not that the claim is true: propose only what you have read there.
        """
        change = add_fact(self.root, claim, file)
        outcome = "\n".join(change.describe())
        if change.refused or change.problems:
            raise PlateauError(outcome)
        return outcome

    def record_decision(self, decision: str) -> str:
        """Record a choice as "X because Y". It survives compaction, and checkpoints offer it."""
        line = f"DECISION: {one_line(decision).removeprefix('DECISION:')}"
        if not marked_lines(line):
            raise PlateauError("the decision is empty")
        session = self._session
        settings = load_settings(self.root, session)
        if settings.role == "off" or not settings.flag("nodes.decided_facts"):
            raise PlateauError("not recorded: this project's settings turn that off")
        said = Text(Origin(session, HOOK, str(self.root)), time.time(), line)
        with writing(self.root) as db:
            Recorder(db, self.root, settings).record([said])
        return "Recorded."

    def verify(self, ids: list[str] | None = None) -> str:
        """Run the gates with these ids (such as T1), or all, and prove them. It needs approval."""
        results = verify(self._task, ids or (), cancel=self.cancel).results
        failures_first = sorted(results, key=lambda result: result.passed)
        lines = [line for result in failures_first for line in result_lines(result)]
        return "\n".join([*outcome_lines(task_status(self._task)), *lines])

    def report_blocker(
        self, blocker_class: BlockerClass, why: str, tried: str = "", action: str = ""
    ) -> str:
        """Tell the person that you cannot go on, then stop. It does not finish the task.

        Say what is in the way, what you `tried` (one attempt a line), and the smallest `action`
        of theirs that would unblock you.
        """
        task = self._task
        blocker.report_blocker(task, blocker_class, why, tried, action)
        report = relative(self.root, task.folder / blocker.REPORT)
        return f"Wrote {report}.\n{headline(task_status(task))}"

    def handoff(
        self, reader: Literal["resume", "worker", "review"] = "resume", row: str = ""
    ) -> str:
        """What a fresh session, a worker on one `row`, or a reviewer needs, checked now."""
        notes: list[str] = []
        session = catch_up_on(self.root, None, notes.append)
        return "\n".join([*notes, build_handoff(self._task, session, Kind(reader), row=row).text])

    @property
    def _task(self) -> Task:
        return current_task(self.root)

    @property
    def _session(self) -> str:
        """The server outlives a `/clear`, so its host's process says more than its environment."""
        hosted = (each.id for each in live_sessions(self.root) if each.pid == os.getppid())
        return next(hosted, "") or calling_session(os.environ) or _OWN_SESSION
