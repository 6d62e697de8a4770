"""Whether a starting session may have a handoff waiting for it: one stat. On the hook path."""

from __future__ import annotations

import os

from plateau_core.root import authority_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

STAGED_FILE = "staged-handoff.json"
# Both are set for a session that we launch. The second alone is the original's way.
TICKET_VARIABLE = "PLATEAU_HANDOFF"
RESUME_VARIABLE = "PLATEAU_RESUME_FROM"


def may_be_waiting(root: str, environ: Mapping[str, str]) -> bool:
    launched = environ.get(TICKET_VARIABLE) or environ.get(RESUME_VARIABLE)
    return bool(launched) or os.path.exists(os.path.join(authority_dir(root), STAGED_FILE))
