"""`plateau init`: adding our hooks to a settings file, and taking them out again."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.hosts.registry import (
    DEFAULT_HOST,
    SETUP,
    STATUS_LINE,
    Host,
    host_named,
    hosts_with,
)
from plateau_bridge.install.program import hook_command, init_command, path_warning
from plateau_bridge.model.hook_events import TURN_END, Registration
from plateau_bridge.sessions.hosts import hosts_seen
from plateau_core.authority.arming import armed_anywhere, is_armed
from plateau_core.diffs import unified_diff
from plateau_core.errors import PlateauError, Problem
from plateau_core.files import append_line, decode, read_bytes, write_atomic
from plateau_core.git import git_value
from plateau_core.host_paths import inherited_settings
from plateau_core.presence import Presence
from plateau_core.redact import redact
from plateau_core.repository import made_at, worktrees_of
from plateau_core.root import relative, writable_path

BACKUP_SUFFIX = ".plateau.bak"
_SHARED = (
    "git does not ignore {}, and the hooks name a path on this machine; "
    "keep them out of your commits, or use `{} --global` instead"
)


@dataclass(frozen=True)
class InstallResult:
    path: Path
    changed: bool  # or would be, in a dry run
    diff: str
    summary: str
    warnings: tuple[str, ...] = ()  # what would keep the registered hooks from working


@dataclass(frozen=True)
class _SettingsFile:
    root: Path
    path: Path
    user_wide: bool
    data: bytes | None
    registered: list[Registration]

    @classmethod
    def read(cls, root: Path, host: Host, user_wide: bool) -> _SettingsFile:
        path = Path(host.setup.own_settings(root, user_wide))
        try:
            registered = host.setup.registrations_in(str(path))
            return cls(root, path, user_wide, read_bytes(path), registered)
        except PlateauError as error:
            fault, fix = error.problem, "repair it, then try again (nothing was changed)"
            raise PlateauError(fault.message, file=path, line=fault.line, fix=fix) from error

    @property
    def name(self) -> str:
        return relative(self.root, self.path)

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + BACKUP_SUFFIX)

    @property
    def is_shared(self) -> bool:
        """The person's own file, which git tracks or is about to. Never a `.local.` one."""
        if self.user_wide or ".local." in self.path.name or self.data is None:
            return False
        is_in_git = git_value(self.root, "rev-parse", "--git-dir")
        return bool(is_in_git) and not git_value(self.root, "check-ignore", self.name)

    def write(self, data: bytes | None) -> None:
        """A linked file stays linked, but a project's link cannot lead out of the project."""
        target = self.path if self.user_wide else writable_path(self.root, self.name)
        if data is None:
            os.unlink(target)
            depth = 1 if self.user_wide else self.name.count(os.sep)
            with suppress(OSError):  # a folder goes only if it held nothing else
                for folder in Path(target).parents[:depth]:
                    folder.rmdir()
        else:
            write_atomic(os.path.realpath(target), data)

    def back_up(self) -> None:
        """Keep what a person wrote. Our own earlier entries never replace that copy."""
        modes = [found.mode for found in self.registered]
        if self.data is not None and (all(modes) or not self.backup.exists()):
            if not self.user_wide:
                writable_path(self.root, self.name)
            write_atomic(self.backup, self.data, 0o600)

    def outcome(self, new: bytes | None, summary: str, *warnings: str) -> InstallResult:
        diff = unified_diff(decode(self.data or b""), decode(new or b""), self.name, context=1)
        return InstallResult(self.path, new != self.data, redact(diff), summary, warnings)


def hooks_installed(root: Path, host: Host | None = None) -> bool:
    """Whether a stop in this worktree would reach the gatekeeper: under `host`, or under any."""
    return any(_reaches_gatekeeper(root, each) for each in ([host] if host else hosts_with(SETUP)))


def hooks_gap(root: Path, host_name: str, so: str) -> str:
    """A warning if no hook would run under that host, or with no name under any; else empty."""
    host = host_named(host_name)
    if hooks_installed(root, host if host_name else None):
        return ""
    for obstacle in host.setup.obstacles(root) if host.setup.registrations(root) else ():
        return f"{in_words(root, obstacle)}, so {so}"
    whose = "" if host is DEFAULT_HOST else f" for {host.title}"
    return f"this worktree has no hooks{whose}, so {so}; run `{init_command(host)}`"


def arming_warnings(root: Path, host: Host | None) -> list[str]:
    """What keeps the gatekeeper from holding a session of `host`, or of whichever comes next."""
    if gap := hooks_gap(root, host.name if host else "", "nothing is held yet"):
        return [gap]
    if host:
        return [sentence for key, sentence in host.cannot.items() if key.endswith("stop")]
    return [
        f"a session of {other.title} would not be held; run `{init_command(other)}`"
        for other in hosts_without_hooks(root)
    ]


def hosts_without_hooks(root: Path) -> list[Host]:
    """Of those that this person uses."""
    seen = hosts_seen(root)
    return [h for h in hosts_with(SETUP) if h in seen and not h.setup.registrations(root)]


def _reaches_gatekeeper(root: Path, host: Host) -> bool:
    stops = host.event_names(TURN_END)
    return any(
        found.event in stops and found.mode in ("", "gatekeeper") and shutil.which(found.program)
        for found in host.setup.registrations(root)
    ) and not host.setup.obstacles(root)


def holds_a_session(root: Path, *, user_wide: bool = False) -> bool:
    """Whether a gatekeeper is armed in a project that these hooks serve."""
    served = [str(root)] if made_at(root) else worktrees_of(root)
    return any(map(is_armed, served)) or (user_wide and armed_anywhere())


def install_hooks(
    root: Path,
    *,
    host: Host = DEFAULT_HOST,
    user_wide: bool = False,
    dry_run: bool = False,
    parent: bool | None = None,
    status_line: bool | None = None,
) -> InstallResult:
    """An extra that is None stays as the file has it."""
    file = _SettingsFile.read(root, host, user_wide)
    is_plain = not (user_wide or file.registered or parent or status_line)
    if is_plain and (inherited := _inherited_hooks(root, host)):
        if folder := _missing_folder(root, host):
            return _inherit(root, host, folder, dry_run)
        summary = f"The hooks are already in {inherited}, which this worktree inherits."
        return file.outcome(file.data, summary, *_obstacles(root, host))
    if parent is None:
        parent = any(found.parent for found in file.registered)
    if status_line is None:
        status_line = host.setup.has_status_line(str(file.path))
    elif status_line and not host.can(STATUS_LINE):
        raise PlateauError(host.cannot[STATUS_LINE])
    command = hook_command(host, user_wide=user_wide, parent=parent)
    new = host.setup.with_hooks(str(file.path), command, status_line, None if user_wide else root)
    extras = ["the parent's rules"] * parent + ["the status line"] * status_line
    place = f"{file.name}, with {' and '.join(extras)}" if extras else file.name
    if new == file.data:
        _let_worktrees_inherit(root, host, dry_run)
        summary = f"The hooks are already in {place}."
        return file.outcome(file.data, summary, *_obstacles(root, host))
    shared = [_SHARED.format(file.name, init_command(host))] if file.is_shared else []
    if not dry_run:
        file.back_up()
        file.write(new)
        if not user_wide:
            _keep_out_of_git(root, file.name + BACKUP_SUFFIX, *[file.name] * (not shared))
    _let_worktrees_inherit(root, host, dry_run)
    summary = f"{'Would register' if dry_run else 'Registered'} the hooks in {place}."
    return file.outcome(new, summary, *_obstacles(root, host), *shared)


def uninstall_hooks(
    root: Path,
    *,
    host: Host = DEFAULT_HOST,
    user_wide: bool = False,
    dry_run: bool = False,
    presence: Presence | None = None,
) -> InstallResult:
    """While `holds_a_session`, this frees an agent, so it takes a person."""
    file = _SettingsFile.read(root, host, user_wide)
    new = host.setup.without_hooks(str(file.path), str(file.backup))
    elsewhere = {found.file for found in host.setup.registrations(root)} - {str(file.path)}
    note = "".join(f" They are still in {relative(root, other)}." for other in sorted(elsewhere))
    if new == file.data:
        return file.outcome(file.data, f"There are no hooks of ours in {file.name}.{note}")
    if dry_run:
        return file.outcome(new, f"Would remove the hooks from {file.name}.{note}")
    if presence is None and holds_a_session(root, user_wide=user_wide):
        raise PlateauError("the gatekeeper is armed", file=file.path, fix="a person must do this")
    file.write(new)
    return file.outcome(new, f"Removed the hooks from {file.name}.{note}")


def _inherited_hooks(root: Path, host: Host) -> str:
    """The main checkout's file, if it gives this worktree every hook."""
    files = inherited_settings(root)
    found = [each for each in host.setup.registrations(root) if each.file in files]
    events = {each.event for each in found if not each.mode and shutil.which(each.program)}
    return found[0].file if events >= host.hooks.EVENTS.keys() else ""


def _missing_folder(root: Path, host: Host) -> Path | None:
    """A host may pass over the main checkout's hooks in a worktree with no settings folder."""
    folder = Path(host.setup.own_settings(root, False)).parent
    is_needed = any(Path(each.file) == folder for each in host.setup.obstacles(root))
    return folder if is_needed and not os.path.lexists(folder) else None


def _inherit(root: Path, host: Host, folder: Path, dry_run: bool) -> InstallResult:
    name, so = relative(root, folder), "so that this worktree inherits the main checkout's hooks"
    if dry_run:
        return InstallResult(folder, True, "", f"Would make {name}, {so}.")
    folder.mkdir()
    return InstallResult(folder, True, "", f"Made {name}, {so}.", tuple(_obstacles(root, host)))


def _let_worktrees_inherit(root: Path, host: Host, dry_run: bool) -> None:
    for worktree in () if dry_run else worktrees_of(root):
        if folder := _missing_folder(Path(worktree), host):
            with suppress(OSError):  # it is gone or read-only; its own doctor says so
                folder.mkdir()


def _obstacles(root: Path, host: Host) -> list[str]:
    found = (f"{in_words(root, each)}, so no hook will run" for each in host.setup.obstacles(root))
    return [warning for warning in (*found, path_warning()) if warning]


def in_words(root: Path, obstacle: Problem) -> str:
    return f"{relative(root, obstacle.file)} {obstacle.message}"


def _keep_out_of_git(root: Path, *names: str) -> None:
    """The file names a path on this machine, and its backup may hold keys."""
    exclude = git_value(root, "rev-parse", "--git-path", "info/exclude")
    for private in sorted(names):
        if exclude and not git_value(root, "check-ignore", "--no-index", private):
            try:
                append_line(root / exclude, f"/{private}")
            except PlateauError:
                return  # the hooks are registered, which is what was asked
