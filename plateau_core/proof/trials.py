"""Running a gate's command on a mixture: once for each content, within a budget."""

from __future__ import annotations

import json
import os
import re
import threading
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from plateau_core.content.digests import EXECUTABLE, short_hash
from plateau_core.errors import PlateauError
from plateau_core.files import hex_digest, names_in, read_bytes, remove, write_atomic
from plateau_core.gates.runner import run_gates
from plateau_core.proof.model import Case
from plateau_core.proof.reports.model import TestReport, TestResult
from plateau_core.proof.reports.probe import watch_tests
from plateau_core.proof.scratch.copy import Overlay, ScratchCopy, ScratchFile, scratch_copy
from plateau_core.proof.snapshot import LINK
from plateau_core.protected.recipes import commands_behind
from plateau_core.text import clip

# A mixture may hang. It gets this many times the control's time, and some seconds more.
_SLOWDOWN, _SPARE_SECONDS = 5, 30.0
_INSTALLER = re.compile(
    r"\b(?:pip3?|uv|poetry|pdm|pipenv|npm|pnpm|yarn|bun)\b[^;&|]*\s(?:install|sync|ci|i|add|rebuild)(?!\S)"
    r"|\b(?:tox|nox|patch-package|prisma generate)\b|\byarn\s*(?:$|[;&]|--)"
)


class Stopped(Exception):
    """The budget is spent, or the caller cancelled."""


@dataclass(frozen=True)
class Trial:
    passed: Mapping[str, bool]  # for each `expect` of the rows that share the command
    exit_code: int
    timed_out: bool
    seconds: float
    output: str
    report: TestReport

    @property
    def passes(self) -> bool:
        return all(self.passed.values())

    @property
    def why(self) -> str:
        """What failed, in a line."""
        if self.report.failed:
            return self.report.failed[0].describe()
        ending = "timed out" if self.timed_out else f"exit {self.exit_code}"
        detail = self.report.broken[0] if self.report.broken else _telling_line(self.output)
        return clip(f"{ending}: {detail}".removesuffix(": "), 200)


class Trials(ExitStack):
    """Makes the scratch copy when a run first needs it, and removes it on the way out."""

    def __init__(
        self,
        case: Case,
        budget: float,
        cache: str,
        cancel: threading.Event | None,
        on_progress: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._case, self._cache, self._cancel = case, cache, cancel
        self._deadline = time.monotonic() + budget
        self._copy: ScratchCopy | None = None
        self._whole = any(_installs(case.present.root, command) for command in case.commands)
        self._seen: dict[str, Trial] = {}
        self.on_progress = on_progress
        self.controls: dict[str, Trial] = {}
        self.runs = 0

    def run_controls(self) -> str | None:
        """The first command that fails on the present content, if one does.

        These never come from the cache: it is this very copy that must be shown to work.
        """
        for command in self._case.commands:
            trial = self._run(command, {}, (), self._case.gate_timeout)
            self.controls[command] = self._seen[self._key(command, {}, ())] = trial
            if trial.passes:
                continue
            if trial.timed_out or not (self._copy and self._copy.shares_packages):
                return command
            self.close()  # Some tools refuse a package that lies outside the project.
            self._copy, self._whole = None, True
            return self.run_controls()
        return None

    def run(
        self, command: str, overlay: Overlay, only: Sequence[TestResult] = (), *, each: bool = False
    ) -> Trial:
        """With `only`, just those tests need run, and unless `each` the first failure ends it."""
        key = self._key(command, overlay, only) + "e" * each
        trial = self._seen.get(key) or self._stored(key)
        if trial is None:
            limit = _SLOWDOWN * self.controls[command].seconds + _SPARE_SECONDS
            limit = min(limit, self._case.gate_timeout or limit)
            trial = self._run(command, overlay, only, limit, fail_fast=bool(only) and not each)
            self._store(key, trial)
        self._seen[key] = trial
        return trial

    def present_with(self, path: str, text: str) -> ScratchFile:
        return ScratchFile(text.encode(), self._case.present.files[path].endswith(EXECUTABLE))

    def forget_unused(self) -> None:
        for name in set(names_in(self._cache) if self._cache else ()).difference(self._seen):
            remove(os.path.join(self._cache, name))

    def _check(self) -> None:
        if time.monotonic() >= self._deadline or (self._cancel and self._cancel.is_set()):
            raise Stopped

    def _run(
        self,
        command: str,
        overlay: Overlay,
        only: Sequence[TestResult],
        limit: float | None,
        fail_fast: bool = False,
    ) -> Trial:
        self._check()
        case = self._case
        if self._copy is None:
            made = scratch_copy(
                case.present, case.env, case.products, self._check, whole=self._whole
            )
            self._copy = self.enter_context(made)
        copy = self._copy
        copy.lay(overlay)
        left = self._deadline - time.monotonic()
        with watch_tests(
            copy.root, copy.env, only=only, fail_fast=fail_fast, folder=copy.new_folder()
        ) as probe:
            watched = probe.command(copy.moved(command))
            rows = [replace(row, command=watched) for row in case.rows if row.command == command]
            timeout = min(limit or left, left)
            results = run_gates(rows, copy.root, probe.env, timeout, cancel=self._cancel)
            if not results or (results[0].timed_out and timeout == left):
                raise Stopped
            report = probe.report()
        self.runs += 1
        first, failed = results[0], report.failed
        kept = (t for t in report.tests if t.key not in case.excused)
        report = replace(report, tests=tuple(kept))
        is_excused = bool(failed) and not (report.failed or report.broken or first.timed_out)
        return Trial(
            passed={result.expect: result.passed or is_excused for result in results},
            exit_code=first.exit_code,
            timed_out=first.timed_out,
            seconds=first.seconds,
            output="" if first.passed else first.output.replace(f"{copy.root}/", ""),
            report=report,
        )

    def _key(self, command: str, overlay: Overlay, only: Sequence[TestResult]) -> str:
        files = dict(self._case.present.files)
        for path, file in overlay.items():
            if file is None:
                files.pop(path, None)
            elif file.is_link:
                files[path] = LINK + os.fsdecode(file.data)
            else:
                files[path] = short_hash(file.data) + EXECUTABLE * file.executable
        expected = sorted({row.expect for row in self._case.rows if row.command == command})
        parts = (sorted(files.items()), command, expected, [test.key for test in only])
        return hex_digest(json.dumps(parts))[:32]

    def _stored(self, key: str) -> Trial | None:
        with suppress(PlateauError, zlib.error, ValueError, TypeError, KeyError):
            if self._cache and (packed := read_bytes(os.path.join(self._cache, key))):
                fields = json.loads(zlib.decompress(packed))
                return Trial(**{**fields, "report": TestReport.from_json(fields["report"])})
        return None

    def _store(self, key: str, trial: Trial) -> None:
        if self._cache and not trial.timed_out:
            text = json.dumps({**vars(trial), "report": trial.report.as_json()})
            with suppress(PlateauError):  # It will only be run again.
                write_atomic(os.path.join(self._cache, key), zlib.compress(text.encode()), 0o600)


def _installs(root: str, gate: str) -> bool:
    """An installer would write through the links to shared packages."""
    return any(_INSTALLER.search(line) for line in (gate, *commands_behind(root, gate)))


def _telling_line(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"(?i)error|not found|no such|cannot", line)]
    return (errors[:1] or lines[-1:] or [""])[0]
