"""`plateau init`: adding our hooks to a settings file, and taking them out again."""

from __future__ import annotations

import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_bridge.hosts.claude_code.settings import (
    hooks_disabled_by,
    local_settings,
    read_settings,
    registrations,
    registrations_in,
    user_settings,
)
from plateau_bridge.install.entries import Settings, hook_command, with_our_hooks, without_our_hooks
from plateau_bridge.install.on_path import path_warning
from plateau_bridge.install.status_entry import (
    has_our_status_line,
    with_our_status_line,
    without_our_status_line,
)
from plateau_core.authority.arming import armed_anywhere, is_armed
from plateau_core.diffs import unified_diff
from plateau_core.errors import PlateauError
from plateau_core.files import append_line, decode, read_bytes, write_atomic
from plateau_core.git import git_value
from plateau_core.presence import Presence
from plateau_core.redact import redact
from plateau_core.root import relative, writable_path

BACKUP_SUFFIX = ".plateau.bak"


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
    settings: Settings

    @classmethod
    def read(cls, root: Path, user_wide: bool) -> _SettingsFile:
        path = Path(user_settings() if user_wide else local_settings(root))
        try:
            return cls(root, path, user_wide, read_bytes(path), read_settings(path))
        except PlateauError as error:
            fault, fix = error.problem, "repair it, then try again (nothing was changed)"
            raise PlateauError(fault.message, file=path, line=fault.line, fix=fix) from error

    @property
    def name(self) -> str:
        return relative(self.root, self.path)

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + BACKUP_SUFFIX)

    def format(self, settings: Settings) -> bytes:
        """In the indentation and line ends that the file has."""
        old = self.data or b""
        indent = re.search(rb'^([ \t]+)"', old, re.MULTILINE)
        text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
        data = text.encode("utf-8", "backslashreplace") + b"\n"
        return data.replace(b"\n", b"\r\n") if b"\r\n" in old else data

    def write(self, data: bytes | None) -> None:
        """A linked file stays linked, but a project's link cannot lead out of the project."""
        target = self.path if self.user_wide else writable_path(self.root, self.name)
        if data is None:
            os.unlink(target)
            with suppress(OSError):  # the folder goes only if it held nothing else
                os.rmdir(os.path.dirname(target))
        else:
            write_atomic(os.path.realpath(target), data)

    def back_up(self) -> None:
        """Keep what a person wrote. Our own earlier entries never replace that copy."""
        modes = [found.mode for found in registrations_in(self.name, self.settings)]
        if self.data is not None and (all(modes) or not self.backup.exists()):
            if not self.user_wide:
                writable_path(self.root, self.name)
            write_atomic(self.backup, self.data, 0o600)

    def outcome(self, new: bytes | None, summary: str, *warnings: str) -> InstallResult:
        diff = unified_diff(decode(self.data or b""), decode(new or b""), self.name, context=1)
        return InstallResult(self.path, new != self.data, redact(diff), summary, warnings)


def hooks_installed(root: Path) -> bool:
    """Whether a Stop in this worktree would reach the gatekeeper."""
    return not hooks_disabled_by(root) and any(
        found.event == "Stop" and found.mode in ("", "gatekeeper") and shutil.which(found.program)
        for found in registrations(root)
    )


def holds_a_session(root: Path, *, user_wide: bool = False) -> bool:
    """Whether a gatekeeper is armed in a project that these hooks serve."""
    return is_armed(root) or (user_wide and armed_anywhere())


def install_hooks(
    root: Path,
    *,
    user_wide: bool = False,
    dry_run: bool = False,
    parent: bool | None = None,
    status_line: bool | None = None,
) -> InstallResult:
    """An extra that is None stays as the file has it."""
    file = _SettingsFile.read(root, user_wide)
    if parent is None:
        parent = any(found.parent for found in registrations_in(file.name, file.settings))
    if status_line is None:
        status_line = has_our_status_line(file.settings)
    wanted = with_our_hooks(file.settings, hook_command(user_wide=user_wide, parent=parent))
    if status_line:
        wanted = with_our_status_line(wanted, None if user_wide else root)
    else:
        wanted = without_our_status_line(wanted)
    extras = ["the parent's rules"] * parent + ["the status line"] * status_line
    place = f"{file.name}, with {' and '.join(extras)}" if extras else file.name
    warnings = _obstacles(root)
    if wanted == file.settings:
        return file.outcome(file.data, f"The hooks are already in {place}.", *warnings)
    new = file.format(wanted)
    if dry_run:
        return file.outcome(new, f"Would register the hooks in {place}.", *warnings)
    file.back_up()
    file.write(new)
    if not user_wide:
        _keep_out_of_git(root, file.name)
    return file.outcome(new, f"Registered the hooks in {place}.", *warnings)


def uninstall_hooks(
    root: Path, *, user_wide: bool = False, dry_run: bool = False, presence: Presence | None = None
) -> InstallResult:
    """While `holds_a_session`, this frees an agent, so it takes a person."""
    file = _SettingsFile.read(root, user_wide)
    wanted = without_our_status_line(without_our_hooks(file.settings))
    elsewhere = {found.file for found in registrations(root)} - {str(file.path)}
    note = "".join(f" They are still in {relative(root, other)}." for other in sorted(elsewhere))
    if wanted == file.settings:
        return file.outcome(file.data, f"There are no hooks of ours in {file.name}.{note}")
    new = _as_before(file, wanted)
    if dry_run:
        return file.outcome(new, f"Would remove the hooks from {file.name}.{note}")
    if presence is None and holds_a_session(root, user_wide=user_wide):
        raise PlateauError("the gatekeeper is armed", file=file.path, fix="a person must do this")
    file.write(new)
    return file.outcome(new, f"Removed the hooks from {file.name}.{note}")


def _obstacles(root: Path) -> list[str]:
    file = hooks_disabled_by(root)
    disabled = file and f"{relative(root, file)} sets disableAllHooks, so no hook will run"
    return [warning for warning in (disabled, path_warning()) if warning]


def _as_before(file: _SettingsFile, wanted: Settings) -> bytes | None:
    """The very bytes from before `init` if nothing else has changed; None if it made the file."""
    try:
        backup = read_bytes(file.backup)
        if backup is None and not wanted and not file.path.is_symlink():
            return None
        if backup is not None and read_settings(file.backup) == wanted:
            return backup
    except PlateauError:
        pass  # a damaged backup only costs the file's old layout
    return file.format(wanted)


def _keep_out_of_git(root: Path, name: str) -> None:
    """The file names a path on this machine, and its backup may hold keys."""
    exclude = git_value(root, "rev-parse", "--git-path", "info/exclude")
    for private in (name, name + BACKUP_SUFFIX):
        if exclude and not git_value(root, "check-ignore", "--no-index", private):
            try:
                append_line(root / exclude, f"/{private}")
            except PlateauError:
                return  # the hooks are registered, which is what was asked
