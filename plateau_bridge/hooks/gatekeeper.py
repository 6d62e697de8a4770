"""The gatekeeper's step: it follows the armed session, and judges that session's stop."""

from __future__ import annotations

import os
from contextlib import suppress

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.model.hook_events import SESSION_START, TURN_END, HookEvent, HookReply
from plateau_bridge.sessions import hook_log
from plateau_bridge.sessions.registry import read_session
from plateau_bridge.sessions.teammates import any_working
from plateau_core.authority.arming import edit_arming, read_arming
from plateau_core.errors import PlateauError, problem_of
from plateau_core.root import find_root, is_inside, is_linked_worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plateau_core.gatekeeper.model import Stop

_HOLDS = "Plateau: the gatekeeper holds this session to the approved plan"
_ORIGINAL_TIMEOUT = 150.0  # what the original's settings give `plateau hook gatekeeper`
_CLOSING_SECONDS = 20.0  # to end the gates, record the verdict and run the steps after this one


def gatekeeper(event: HookEvent) -> HookReply | None:
    arming = read_arming(event.root) if event.session else None
    if arming is None:
        is_start = event.kind == SESSION_START and event.source != "compact"
        return _follow_into_worktree(event) if event.session and is_start else None
    if event.kind == SESSION_START:
        return _take_over(event)
    if arming.session != event.session or event.agent_id:
        return None
    if event.kind == TURN_END:
        try:
            return _judge(event)
        except (PlateauError, OSError) as error:
            hook_log.failure(event, "gatekeeper", error)
            cause = problem_of(error).relative_to(event.root)
            return HookReply(
                message=f"Plateau: released unverified: the gates went unchecked: {cause}"
            )
    from pathlib import Path

    from plateau_core.gatekeeper.judge import note_prompt

    reminder = note_prompt(Path(event.root), event.session, from_person=event.from_person)
    return HookReply(context=reminder)


def prepare(event: HookEvent) -> None:
    """Takes the look at the files that a stop is judged on, while git is busy with its own."""
    with suppress(PlateauError):  # `gatekeeper` meets it again, and reports it
        arming = read_arming(event.root)
        if arming and arming.session == event.session and not event.agent_id:
            from pathlib import Path

            from plateau_core.tasks.status import task_status
            from plateau_core.tasks.task import find_task

            task_status(find_task(Path(event.root), arming.task))


def _take_over(event: HookEvent) -> HookReply | None:
    """A starting session takes an arming that waits for it, or that its `/clear` left behind."""
    session = read_session(event.root, event.session)
    predecessor = session.predecessor if session and event.source == "clear" else ""
    with edit_arming(event.root) as arming:
        if arming is None or event.source == "compact":
            return None
        if not (arming.awaits(event.host) or (predecessor and arming.session == predecessor)):
            return None
        arming.session = event.session
    return HookReply(message=f"{_HOLDS}.")


def _follow_into_worktree(event: HookEvent) -> HookReply | None:
    """Another worktree may wait for "the next session". This one is held, or is told why not."""
    from plateau_core.repository import worktrees_of

    for origin in worktrees_of(event.root):
        if (arming := read_arming(origin)) is None or not arming.awaits(event.host):
            continue
        from pathlib import Path

        from plateau_core.tasks.worktree import follow_session

        try:
            follow_session(Path(origin), arming, Path(event.root), event.session)
        except PlateauError as error:
            return HookReply(
                message=f"Plateau: this session is not held. The gatekeeper waits for the next "
                f"session in {origin}, but {error.problem.message}. To hold it, run `plateau arm` "
                f"in {event.root}."
            )
        return HookReply(message=f"{_HOLDS}, which it has brought from {origin}.")
    return None


def stop_of(event: HookEvent) -> Stop:
    from plateau_bridge.install.program import plateau_command
    from plateau_core.gatekeeper.model import Stop

    return Stop(
        session=event.session,
        time_limit=_time_limit(event),
        subagent_running=event.subagent_running or any_working(event),
        planning=event.planning,
        last_message=event.last_message,
        other_worktree=_other_worktree(event),
        command=plateau_command(),
    )


def _judge(event: HookEvent) -> HookReply | None:
    from pathlib import Path

    from plateau_core.gatekeeper.judge import judge
    from plateau_core.gatekeeper.wording import notice

    decision = judge(
        Path(event.root), stop_of(event), lambda error: hook_log.failure(event, "gatekeeper", error)
    )
    if decision is None:
        return None
    if decision.blocks:
        return HookReply(refusal=decision.instructions)
    return HookReply(message=notice(decision))


def _time_limit(event: HookEvent) -> float:
    """What is left of the shortest timeout under which the host may have started us."""
    host = host_named(event.host)
    timeouts = [
        found.timeout
        for found in host.setup.registrations(event.root)
        if found.event == event.name and found.mode == event.mode
    ]
    usual = _ORIGINAL_TIMEOUT if event.mode else host.hooks.EVENTS[event.name].timeout
    timeout = min(timeouts, default=usual)
    return max(timeout - min(_CLOSING_SECONDS, timeout / 2) - event.age, 0.1)


def _other_worktree(event: HookEvent) -> str:
    """Where the session now works, if that is another checkout. A submodule is part of this one."""
    top = find_root(event.cwd or event.root)
    if top == event.root or not os.path.exists(os.path.join(top, ".git")):
        return ""
    return top if is_linked_worktree(top) or not is_inside(event.root, top) else ""
