"""Denies the few calls that would take a person's authority. It never grants anything."""

from __future__ import annotations

import os

from plateau_bridge.hooks.effects import Effects, effects_of
from plateau_bridge.hosts.registry import Host, host_named
from plateau_bridge.model.hook_events import HookEvent, HookReply
from plateau_bridge.sessions import hook_log
from plateau_core.checks.calls import has_checks
from plateau_core.gates.agent_calls import note_call
from plateau_core.host_paths import inherited_settings, plugin_folders, settings_files
from plateau_core.root import authority_home, is_inside, relative, state_path

PERSON_ONLY = ("approve", "accept", "arm", "disarm", "block", "unblock", "close")
_PERSON_ONLY_WITH = {
    "handoff": ("--stage",),
    "sync": ("promote", "withdraw", "settle"),
    "checks": ("add", "remove"),
}
_ASK = "Ask the person to do it, in plateau-tui or in a terminal of their own."


def guard(event: HookEvent) -> HookReply | None:
    effects = _effects(event)
    matters = any(vars(effects).values())
    reason = (_always(event.root, effects) or _while_held(event, effects)) if matters else ""
    if not reason:
        note_call(event.root, [*effects.written, *effects.removed])
        return None
    from plateau_bridge.hooks.claims import claim

    # Every registration denies the call, and one of them logs it.
    if claim(event, f"{event.session} {event.call_id}".encode(), ["denial"]):
        hook_log.write(event, hook_log.DENIED, "guard", reason)
    return HookReply(refusal=f"Plateau: {reason}")


def _effects(event: HookEvent) -> Effects:
    if event.shell_command:
        return effects_of(event.shell_command, event.cwd or event.root, event.environ)
    effects = Effects()
    effects.written += event.edited_files
    return effects


def _always(root: str, effects: Effects) -> str:
    for verb, *options in filter(None, effects.plateau_calls):
        words = [word for word in _PERSON_ONLY_WITH.get(verb, ()) if word in options]
        if (verb in PERSON_ONLY or words) and "--help" not in options:
            return f"only a person may run `plateau {' '.join([verb, *words])}`. {_ASK}"
    if _touches(effects, authority_home()):
        return f"the authority record holds what a person has decided; no agent edits it. {_ASK}"
    if _touches_approvals(root, effects):
        return f"only a person approves a plan, so no agent edits `approvals/`. {_ASK}"
    if any(is_inside(folder, state_path(root)) for folder in effects.stashed):
        return (
            "`git stash --all` would take .plateau/ and the hooks. Some of it is written again at "
            "once, so the stash could not be popped. Use `git stash -u`, or name the paths."
        )
    return ""


def _while_held(event: HookEvent, effects: Effects) -> str:
    from plateau_core.authority.arming import read_arming

    arming = read_arming(event.root) if event.session else None
    is_armed = arming is not None and arming.session == event.session
    host = host_named(event.host)
    for verb, *options in filter(None, effects.plateau_calls):
        only_looks = "--help" in options or "--dry-run" in options
        if (verb == "hook" or (verb == "init" and "--uninstall" in options)) and not only_looks:
            why = "the gatekeeper is armed" if is_armed else "this repository has standing checks"
            if is_armed or has_checks(event.root):
                return f"{why}, so only {host.title} may run or drop the hooks. {_ASK}"
    if arming is None or not is_armed:
        return ""
    for file in hosts_files(event.root, host):
        if _touches(effects, file):
            name = relative(event.root, file)
            return f"the gatekeeper is armed, and {name} controls its hooks. {_ASK}"
    own = host.setup.own_settings(event.root, user_wide=False)
    losing = (*effects.swept, *effects.stashed)
    for local in (own, *inherited_settings(event.root)):
        if any(is_inside(folder, local) for folder in losing) and os.path.exists(local):
            kept = relative(event.root, own).partition(os.sep)[0]
            fix = f"Add `-e {kept} -e .plateau`." if effects.swept else _ASK
            name = relative(event.root, local)
            return f"the gatekeeper is armed, and this would delete its hooks in {name}. {fix}"
    task_folder = os.path.dirname(arming.plan_path)
    edits_the_work = any(
        is_inside(event.root, path) and not is_inside(task_folder, path)
        for path in (*effects.written, *effects.removed)
    )
    if edits_the_work and arming.plan_drifted():
        return (
            f"{relative(event.root, arming.plan_path)} is no longer the plan that was approved, "
            "so edits outside its folder wait. Restore it, or stop and ask the person to approve "
            "it again."
        )
    return ""


def hosts_files(root: str, host: Host) -> list[str]:
    """Every host's, since the work and its arming may be handed to another."""
    pinned = [os.path.join(root, name) for name in settings_files(root)]
    plugins = [folder for file in pinned for folder in plugin_folders(file)]
    return [*host.setup.settings_files(root), *pinned, *plugins]


def _touches(effects: Effects, guarded: str) -> bool:
    named = (*effects.written, *effects.suspected, *effects.removed)
    return any(is_inside(guarded, path) for path in named) or (
        any(is_inside(path, guarded) for path in effects.removed) and os.path.exists(guarded)
    )


def _touches_approvals(root: str, effects: Effects) -> bool:
    """A task's `approvals/` only: a project may well have source in a folder of that name."""
    for path in (*effects.written, *effects.suspected, *effects.removed):
        # In lower case, since macOS takes any case for the same file.
        match relative(root, os.path.realpath(path)).lower().split(os.sep):
            case ["docs", "working", _, "approvals", *_] | [".plateau", "control", "approvals", *_]:
                return True
    working = os.path.join(root, "docs", "working")
    if not (effects.removed and os.path.isdir(working)):
        return False
    folders = [os.path.join(working, task, "approvals") for task in os.listdir(working)]
    holding = [folder for folder in folders if os.path.isdir(folder) and os.listdir(folder)]
    removed = tuple(os.path.join(os.path.realpath(path), "") for path in effects.removed)
    return any(folder.startswith(removed) for folder in holding)
