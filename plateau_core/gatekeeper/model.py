"""What the gatekeeper is asked, what it answers, and what it remembers in between."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields

from plateau_core.authority.arming import BLOCK, Arming


@dataclass(frozen=True)
class Stop:
    """An agent that wants to end its turn."""

    session: str
    time_limit: float  # seconds that the gates may take in all
    subagent_running: bool = False  # or a workflow, or a teammate that is not idle
    planning: bool = False  # its host lets it edit nothing
    last_message: str = ""
    other_worktree: str = ""  # where it now works, if it has left the root
    command: str = "plateau"  # how its shell can run us


@dataclass(frozen=True)
class StopDecision:
    verdict: str
    reason: str  # one line, for the person
    instructions: str = ""  # for the agent, when it is sent back
    # Two blocks with the same cause show that nothing moved between them.
    cause: str = ""

    @property
    def blocks(self) -> bool:
        return self.verdict == BLOCK


@dataclass(frozen=True)
class Counters:
    """Kept in the authority record, out of the agent's reach. A person's action resets them."""

    blocks: int = 0
    streak: int = 0  # blocks in a row with the same cause
    cause: str = ""
    drift_was_blocked: bool = False
    report: str = ""  # the report of a blocker that has had its release
    doubt: str = ""  # what the agent was last told is unproven
    told_this_turn: bool = False
    asked: bool = False  # a stop that ended on a question has been refused since the person spoke
    situation: str = ""  # the task's fingerprint at the last verdict; the name is a stored key

    @classmethod
    def of(cls, arming: Arming) -> Counters:
        stored = arming.memo.get("counters", {})
        return cls(**{key.name: stored[key.name] for key in fields(cls) if key.name in stored})

    def save(self, arming: Arming) -> None:
        arming.memo["counters"] = asdict(self)
