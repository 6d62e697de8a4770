"""The standing checks' steps. On the hook path: with no checks, each looks for one file."""

from __future__ import annotations

import os
import time

from plateau_bridge.model.hook_events import AFTER_CALL, SWITCH, TURN_END, HookEvent, HookReply
from plateau_core.checks.calls import has_checks, log_call, turn_path
from plateau_core.repository import main_checkout
from plateau_core.root import find_root, is_inside, is_linked_worktree, relative

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from plateau_core.gatekeeper.model import StopDecision

_MOST_PATHS = 200


def writes(event: HookEvent) -> None:
    """Before and after a call, so that a stop can tell this session's changes from others'."""
    may_write = event.shell_command or event.edited_files
    if not (may_write and event.session) or event.blocked or not has_checks(event.root):
        return
    root, (named, is_open) = checkout_of(event), _written(event)
    inside = [relative(root, os.path.realpath(path)) for path in named if is_inside(root, path)]
    paths = [path for path in inside if not os.path.isabs(path)][:_MOST_PATHS]
    if not (paths or is_open):
        return
    # The check may be newer than the turn, or the session may have moved into this worktree.
    if os.path.exists(turn_path(root, event.session)) or _begin(event, root):
        has_ended = event.kind == AFTER_CALL
        call = (event.session, event.call_id, paths)
        late = (event.happened_at, event.copies) if event.happened_at else None
        log_call(root, *call, is_open=is_open, has_ended=has_ended, late=late)


def checks(event: HookEvent) -> HookReply | None:
    if not event.session or event.agent_id or not has_checks(event.root):
        return None
    if event.kind == TURN_END:
        return _judge(event, checkout_of(event))
    if event.source != "compact":
        _begin(event, checkout_of(event))
    return None


def checkout_of(event: HookEvent) -> str:
    top = find_root(event.cwd or event.root)
    has_moved = top != event.root and is_linked_worktree(top)
    return top if has_moved and main_checkout(top) == main_checkout(event.root) else event.root


def _written(event: HookEvent) -> tuple[list[str], bool]:
    """The paths that a call names, and whether it may write others."""
    if not event.shell_command:
        return list(event.edited_files), False
    from plateau_bridge.hooks.effects import effects_of
    from plateau_bridge.model.command_purpose import may_write

    cwd = event.cwd or event.root
    effects = effects_of(event.shell_command, cwd, event.environ)
    return [*effects.written, *effects.removed], may_write(event.shell_command, cwd)


def _begin(event: HookEvent, root: str) -> bool:
    """A run's workers have gates of their own. A turn that has begun is judged all the same."""
    if event.environ.get(SWITCH) == "off":
        return False
    from pathlib import Path

    from plateau_core.checks.turns import note_prompt

    note_prompt(Path(root), event.session, time.time() - event.age, from_person=event.from_person)
    return True


def _judge(event: HookEvent, checkout: str) -> HookReply | None:
    from pathlib import Path

    from plateau_core.checks.turns import has_called, read_turn

    for late in event.unnoted_calls:
        paths = [relative(checkout, path) for path in late[1] if is_inside(checkout, path)]
        log_call(checkout, event.session, "", paths, is_open=True, has_ended=False, late=late)
    root = Path(checkout)
    turn = read_turn(root, event.session)
    if event.blocked or not (turn and has_called(root, turn.session, turn.watched_from)):
        return None
    from plateau_bridge.hooks.gatekeeper import stop_of
    from plateau_core.checks.judge import judge_turn

    decision = judge_turn(root, turn, stop_of(event), _gatekeepers(event, root))
    if decision.blocks:
        return HookReply(refusal=decision.instructions)
    from plateau_core.checks.wording import notice

    return HookReply(message=notice(decision))


def _gatekeepers(event: HookEvent, root: Path) -> StopDecision | None:
    """The verdict on this very stop, if a plan holds the session too."""
    from plateau_core.authority.arming import last_arming
    from plateau_core.gatekeeper.model import StopDecision

    arming = last_arming(root)
    if arming and arming.session == event.session and arming.judged_at >= time.time() - event.age:
        return StopDecision(arming.verdict, arming.reason)
    return None
