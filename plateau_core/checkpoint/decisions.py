"""`decision-log.jsonl`: read in any of its real shapes, and appended to in the full one."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from plateau_core.checkpoint.files import DECISION_LOG
from plateau_core.clock import iso_time
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import decode, parse_json, read_bytes
from plateau_core.text import one_line

_BECAUSE = re.compile(r"(?i),? because | — |、?理由[:：] ?")


@dataclass(frozen=True)
class LoggedDecision:
    """`text` is the decision with its reason, as one sentence."""

    text: str
    chosen_by: Literal["agent", "human"] = "agent"

    @property
    def parts(self) -> tuple[str, str]:
        decision, *reason = _BECAUSE.split(self.text, maxsplit=1)
        return decision.strip(), "".join(reason).strip()

    def log_line(self, now: float, phase: str, task: str) -> str:
        decision, reason = self.parts
        record = {
            "ts": iso_time(now),
            "phase": phase,
            "task": task,
            "type": "other",
            "decision": decision,
            "reason": reason,
            "alternatives": [],
            "chosen_by": self.chosen_by,
        }
        return json.dumps(record, ensure_ascii=False)


@dataclass(frozen=True)
class DecisionLog:
    decisions: tuple[LoggedDecision, ...] = ()
    lines: int = 0
    problems: tuple[Problem, ...] = ()

    @cached_property
    def _settled(self) -> frozenset[str]:
        return frozenset(decision.parts[0] for decision in self.decisions)

    def holds(self, decision: LoggedDecision) -> bool:
        return decision.parts[0] in self._settled


def read_decision_log(folder: Path) -> DecisionLog:
    """Never raises. A line that is not a JSON object is a problem; the rest are still read."""
    path = folder / DECISION_LOG
    try:
        data = read_bytes(path) or b""
        data = decode(data, path).encode() if _is_wide(data) else data
    except PlateauError as error:
        return DecisionLog(problems=(error.problem,))
    decisions, problems = [], []
    lines = [(number, line) for number, line in enumerate(data.splitlines(), 1) if line.strip()]
    for number, line in lines:
        try:
            record = parse_json(line.decode("utf-8-sig"), path, number)
        except UnicodeDecodeError:
            problems.append(Problem(path, "not UTF-8 text", number))
            continue
        except PlateauError as error:
            problems.append(error.problem)
            continue
        if not isinstance(record, dict):
            problems.append(Problem(path, "not a JSON object", number))
        elif isinstance(record.get("decision"), str):
            decisions.append(_decision_of(record))
    return DecisionLog(tuple(decisions), len(lines), tuple(problems))


def refuse_unappendable_log(folder: Path) -> None:
    path = folder / DECISION_LOG
    if _is_wide(read_bytes(path) or b""):
        cause = "is not UTF-8, so one more line would spoil it"
        raise PlateauError(cause, file=path, fix="save it as UTF-8")


def _is_wide(data: bytes) -> bool:
    """UTF-16 or UTF-32, as a Windows shell writes with `>>`."""
    return b"\0" in data[:4] and any(data[:4])


def _decision_of(record: dict[str, object]) -> LoggedDecision:
    reason = record.get("reason")
    text = f"{record['decision']} — {reason}" if reason else str(record["decision"])
    by_a_person = record.get("chosen_by", record.get("by")) == "human"
    return LoggedDecision(one_line(text), "human" if by_a_person else "agent")
