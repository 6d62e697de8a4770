"""The files that make up a checkpoint, in either task layout. There are no others."""

from plateau_core.plangate.position import CURRENT_STATE, INDEX

DECISION_LOG = "decision-log.jsonl"
CHECKPOINT_FILES = (INDEX, CURRENT_STATE, DECISION_LOG)
ASSERTED = "asserted"
PENDING = "PENDING-VERIFY"
SAVES_STATE_NOT_CODE = "A checkpoint saves state, not code: it commits and stashes nothing."
