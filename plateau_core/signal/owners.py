"""Which sessions a goal belongs to. A goal that is not listed here is the whole project's.

It is a file of its own because `signal.json` has the original's shape.
"""

from __future__ import annotations

from collections.abc import Collection

from plateau_core.files import object_or_empty, write_json
from plateau_core.loose import as_list
from plateau_core.root import state_path, writable_state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plateau_core.errors import StrPath

_FILE = "goal-sessions.json"


def goal_owners(root: StrPath) -> dict[str, list[str]]:
    stored = object_or_empty(state_path(root, _FILE))
    return {goal: list(map(str, as_list(sessions))) for goal, sessions in stored.items()}


def goals_of_others(root: StrPath, session: str) -> set[str]:
    """Nothing is another's to someone who is in no session."""
    owners = goal_owners(root) if session else {}
    return {goal for goal, sessions in owners.items() if session not in sessions}


def note_owner(root: StrPath, goal: str, session: str, open_goals: Collection[str]) -> None:
    """With no session, the goal becomes the project's. The caller holds the signal's lock."""
    before = goal_owners(root)
    owners = {each: sessions for each, sessions in before.items() if each in open_goals}
    others = owners.pop(goal, [])
    if session and goal:
        owners[goal] = list(dict.fromkeys([*others, session]))
    if owners != before:
        write_json(writable_state_path(root, _FILE), owners)
