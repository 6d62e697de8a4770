"""The files that make up a checkpoint, in either task layout, and the marks on their lines."""

import re
from collections.abc import Iterable

from plateau_core.plangate.position import OUTDATED

DECISION_LOG = "decision-log.jsonl"
ASSERTED = "asserted"
PENDING = "PENDING-VERIFY"
SAVES_STATE_NOT_CODE = "A checkpoint saves state, not code: it commits and stashes nothing."
FROM_BLOCKED_FILE = "BLOCKED.md: "
_MARK = re.compile(rf" \((?:{ASSERTED}|{PENDING}|{OUTDATED}|gate passed: [^()]{{0,200}})\)$")


def unmarked(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(_MARK.sub("", item) for item in items)
