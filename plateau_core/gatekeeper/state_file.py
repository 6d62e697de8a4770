"""`STATE.json` and the journal: the verdict, for people and scripts. We never read them."""

from __future__ import annotations

from plateau_core.authority.arming import ALLOW_WAITING, BLOCK, Arming
from plateau_core.clock import iso_time
from plateau_core.files import write_json
from plateau_core.gatekeeper.assess import task_info
from plateau_core.gatekeeper.model import Counters
from plateau_core.tasks.journal import journal, output_path
from plateau_core.tasks.model import TaskStatus

_VERSION = 1


def publish(status: TaskStatus, arming: Arming, started: float) -> None:
    counters = Counters.of(arming)
    originals_keys = {
        "ts": iso_time(arming.judged_at),
        "unchecked": len(status.gates) - len(status.done),
        "verdict": arming.verdict,
        "strict": 1,
        "blocks": counters.streak if arming.verdict == BLOCK else 0,
        "fingerprint": task_info(status),
        "started": round(started, 2),
    }
    ours = {
        "version": _VERSION,
        "session": arming.session,
        "reason": arming.reason,
        "total_blocks": counters.blocks,
    }
    if arming.verdict != ALLOW_WAITING:
        journal(status.task, "VERIFY", f"gatekeeper: {arming.verdict}", arming.reason)
    write_json(output_path(status.task, "STATE.json"), originals_keys | ours)
