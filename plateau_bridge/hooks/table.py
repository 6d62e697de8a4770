"""Which steps run on which event. `plateau init` and the plugin both register from this table."""

from __future__ import annotations

from plateau_bridge.hosts.claude_code.payloads import ACTING_TOOLS

# Step -> (module in this package, function). A module is imported only when its step runs.
STEPS = {
    "session": ("sessions", "track"),
    "guard": ("guard", "guard"),
    "gatekeeper": ("gatekeeper", "gatekeeper"),
    "signal": ("signal", "carry_signal"),
    "queues": ("signal", "gate_proposals"),
    "receipt": ("receipt", "receipt"),
    "request": ("receipt", "request"),
    "finish": ("receipt", "finish"),
    "lift": ("memory", "lift"),
    "snapshot": ("memory", "snapshot"),
    "inject": ("memory", "inject"),
    "deliver": ("handoff", "deliver"),
    "notice": ("handoff", "notice"),
    "save": ("handoff", "save"),
    "warn_stale": ("handoff", "warn_stale"),
    "draw": ("lab", "note_draw"),
    "verdict": ("lab", "note_verdict"),
    "probe": ("lab", "start_probe"),
    "ledger": ("lab", "write_rows"),
    "parent": ("parent", "give_rules"),
    "waiting": ("waiting", "note_waiting"),
}

# `PLATEAU_HOOKS=off` is for workers. An agent can set it too, so it spares what holds an agent.
SWITCH = "PLATEAU_HOOKS"
ALWAYS_ON = ("guard", "gatekeeper")
# Running these twice for one event changes nothing, so they skip the cost of a claim.
REPEATABLE = ("guard", "receipt")


class Hook:
    __slots__ = ("steps", "timeout", "tools")

    def __init__(self, *steps: str, timeout: int, tools: tuple[str, ...] = ()) -> None:
        self.steps = steps
        self.timeout = timeout  # seconds that the host waits
        self.tools = tools  # the only tools that it is called for; none means all


HOOKS = {
    "SessionStart": Hook(
        "session", "gatekeeper", "deliver", "parent", "inject", "draw", timeout=30
    ),
    "UserPromptSubmit": Hook("session", "gatekeeper", "signal", "request", timeout=30),
    "PreToolUse": Hook("guard", timeout=10, tools=ACTING_TOOLS),
    "PermissionRequest": Hook("waiting", timeout=10),
    "Notification": Hook("waiting", timeout=10),
    "PostToolUse": Hook("receipt", timeout=10),
    "PostToolUseFailure": Hook("receipt", timeout=10),
    "PreCompact": Hook("snapshot", "warn_stale", timeout=30),
    "Stop": Hook(
        "session", "queues", "lift", "gatekeeper", "verdict", "probe", "notice", timeout=900
    ),
    "StopFailure": Hook("session", timeout=10),
    "SubagentStop": Hook("lift", "save", timeout=30),
    "SessionEnd": Hook("session", "finish", "save", "ledger", timeout=20),
}

# The modes in the original's settings -> (its event if the payload names none, its steps).
# Those settings have no mode that tracks sessions, so one mode on each event does that too.
_ORIGINAL_MODES = {
    "inject": ("SessionStart", ("session", "gatekeeper", "deliver", "inject", "draw")),
    "pre": ("UserPromptSubmit", ("session", "gatekeeper", "signal", "request")),
    "snapshot": ("PreCompact", ("snapshot", "warn_stale")),
    "post": ("Stop", ("session", "queues")),
    "lift": ("Stop", ("lift", "probe")),
    "gatekeeper": ("Stop", ("gatekeeper", "verdict")),
    "handoff": ("Stop", ("notice", "save")),
    "ledger": ("SessionEnd", ("session", "finish", "ledger")),
}
MODES: dict[str, tuple[str, tuple[str, ...]]] = {
    **{step: (event, (step,)) for event, hook in reversed(HOOKS.items()) for step in hook.steps},
    **_ORIGINAL_MODES,
}
