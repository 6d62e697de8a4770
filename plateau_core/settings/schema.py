"""Every setting: its default, its bounds and its meaning. docs/settings.md is held to this."""

from __future__ import annotations

Value = bool | int | float | str

_NO_LIMIT = float("inf")


class Key:
    __slots__ = ("cap", "default", "high", "low", "meaning", "personal")

    def __init__(
        self,
        default: Value,
        meaning: str,
        low: float = 0,
        high: float = _NO_LIMIT,
        *,
        personal: bool = False,
        cap: int | None = None,
    ) -> None:
        self.default = default
        self.meaning = meaning
        self.low = low
        self.high = high
        # It spends money or sends data, so a file that the team commits cannot set it.
        self.personal = personal
        # More is no mistake, since the original's files hold more, but it has no effect.
        self.cap = cap

    def effective(self, value: Value) -> Value:
        return value if self.cap is None else min(int(value), self.cap)

    def fault(self, value: object) -> str | None:
        """Why `value` will not do, or None."""
        if isinstance(self.default, bool):
            return None if isinstance(value, bool) else "must be true or false"
        if isinstance(self.default, str):
            return None if isinstance(value, str) else "must be text in quotes"
        whole = isinstance(self.default, int)
        if isinstance(value, bool) or not isinstance(value, int if whole else (int, float)):
            return "must be a whole number" if whole else "must be a number"
        if self.low <= value <= self.high and value < 1e15:
            return None
        if self.high == _NO_LIMIT:
            return f"must be {self.low:g} or more"
        return f"must be from {self.low:g} to {self.high:g}"


_WEIGHTS = {
    "symbol": 1.4,
    "decided": 1.4,
    "error": 1.3,
    "read": 1.2,
    "test": 1.2,
    "file": 0.7,
    "command": 0.6,
    "search": 0.3,
    "tool": 0.0,
}

KEYS = {
    "version": Key("3.0", "Name of this set of settings; the lab groups sessions by it"),
    "bridge.enabled": Key(True, "Record and inject; the signal and gatekeeper work either way"),
    "gates.timeout": Key(600.0, "Seconds that one gate may run", 0.1),
    "gatekeeper.max_blocks": Key(10, "Blocks in all before the agent is let go", 1, 1000),
    "proof.enabled": Key(True, "Run passing gates on altered copies, to learn what they show"),
    "proof.skip": Key("", "Rows whose gates never run on a copy, such as `T3, T5`"),
    "proof.budget": Key(600.0, "Seconds that one proof may take", 0.1),
    "signal.max_chars": Key(6000, "Size of the whole signal", 1200, 9000),
    "context.limit": Key(0, "Tokens that the forecast counts down to; 0 uses what was observed"),
    "budget.compaction_chars": Key(
        8000, "Size of the index after a compaction (8,000 at most)", cap=8000
    ),
    "budget.startup_chars": Key(6000, "Size of the index in a session that takes work over"),
    "selector.tau_turns": Key(3.0, "Turns over which recency fades"),
    "selector.degree_cap": Key(3, "Uses beyond which a line ranks no higher"),
    "selector.bridge_quota": Key(0.4, "Share of lines kept for what earlier compactions saw", 0, 1),
    "selector.sticky": Key(True, "Favour lines that the last index held"),
    "selector.lexical": Key(True, "Favour lines that share names with the open request"),
    **{
        f"selector.weights.{kind}": Key(weight, f"Weight of `{kind}` lines; 0 leaves them out")
        for kind, weight in _WEIGHTS.items()
    },
    "nodes.read_facts": Key(True, "Learn names from files that the agent reads"),
    "nodes.decided_facts": Key(True, "Keep the agent's `DECISION:` and `FACT:` lines"),
    "continuum.carry": Key(True, "Carry what the open request descends from"),
    "compaction.steer_summary": Key(True, "Tell the host's summariser what to keep"),
    "compaction.window": Key(0, "Another name for `context.limit`"),
    "retention.days": Key(90, "Days that an idle session is kept; 0 keeps all"),
    "handoff.expiry_hours": Key(12.0, "Hours that a staged handoff waits", 0.001),
    "lab.holdout_rate": Key(0.0, "Share of compactions that get no index", 0, 1),
    "lab.canary_share": Key(0.2, "Share of sessions that use `bridge.canary.toml`, if any", 0, 1),
    "lab.shadow_probes": Key(False, "Ask a forked session what it remembers", personal=True),
    "lab.shadow_probe_every_turns": Key(4, "Turns between probes", 1),
    "lab.probe_budget_usd": Key(10.0, "Dollars that probes may spend in all", personal=True),
    "private_ring.remote": Key("", "Git URL or path that `plateau sync` uses", personal=True),
    "private_ring.key": Key("", "Name of the variable that holds its token", personal=True),
    "private_ring.project": Key("", "Name of the project in the ring; by default, from `origin`"),
    "private_ring.keep_days": Key(90, "Days that an unused shared entry is kept", 1),
}

# The original's files hold these. They steer features that we do not have, and are no mistake.
IGNORED = frozenset(
    {
        "budget.prompt_chars",
        "compaction.enabled",
        "compaction.mid_task",
        "compaction.deliver",
        "compaction.hard_pct",
        "compaction.soft_pct",
    }
)
