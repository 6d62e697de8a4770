"""The keys that open a diff, and the evidence."""

from __future__ import annotations

from plateau_tui.feature import Feature, lazy_beside
from plateau_tui.runtime.cockpit import UNLISTED, Action

lazy = lazy_beside(__name__)

_ACTIONS = [
    Action(
        "changes",
        "d",
        "diff",
        "Review the diff of what changed",
        lazy("screen:show_changes"),
        footer=78,
    ),
    Action(
        "evidence",
        "E",
        "evidence",
        "Show the evidence, to copy into a pull request",
        lazy("evidence:show_evidence"),
    ),
    Action("changes-of-turn", "", "", "A turn's diff", lazy("screen:show_turn"), UNLISTED),
    Action("changes-of-receipt", "", "", "An edit's diff", lazy("screen:show_receipt"), UNLISTED),
    Action("changes-kept", "", "", "A diff that was kept", lazy("screen:show_kept"), UNLISTED),
]

FEATURE = Feature(_ACTIONS, screens={"changes": lazy("actions:ACTIONS")})
