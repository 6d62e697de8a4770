"""A worker with no model, for trying the plumbing. What it says means nothing."""

from __future__ import annotations

import threading

from plateau_core.agency.findings import readings
from plateau_core.agency.worker import Assignment, Reply


class StubWorker:
    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        name = assignment.file
        lines = enumerate(next(iter(readings(assignment.folder, name)), []), 1)
        number, line = next((row for row in lines if any(map(str.isalnum, row[1]))), (1, ""))
        answer = {
            "class": "audit",
            "finding": f"placeholder: no model read {name}",
            "evidence": [{"location": f"{name}:{number}", "observed": line[:200]}],
            "recommendation": "run again without --stub",
            "pattern_key": "stub",
            "carry": f"stub step on {name}",
        }
        return Reply(answer)
