"""Judging the canary, and promoting it. Everything is checked before anything changes."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import tomli

from plateau_bridge.lab.experiments import read_experiments
from plateau_bridge.lab.rates import sessions_of
from plateau_bridge.lab.rule import PROMOTE, Judgement, arms_of, judge
from plateau_bridge.lab.wording import judgement_lines
from plateau_bridge.ledger.row import LedgerRow
from plateau_bridge.store.connection import reading
from plateau_bridge.store.memory_tables import FACT, SYMBOL
from plateau_core.agency import publish
from plateau_core.agency.remotes import Remotes
from plateau_core.diffs import unified_diff
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import hash_bytes, read_text, write_atomic
from plateau_core.git import current_branch, git_value, unhooked_git
from plateau_core.presence import Presence
from plateau_core.redact import mask_personal, redact
from plateau_core.root import writable_path, writable_state_path
from plateau_core.settings.load import CANARY_FILE, TEAM_FILE, load_settings
from plateau_core.text import clip, holds_word

NO_CANARY = f"There is no {CANARY_FILE}, so there is nothing to judge."
_VERSION_LINE = re.compile(r"""(?mi)^[ \t]*["']?version["']?[ \t]*=.*$""")
_SHORTEST = 3
_PRIVATE = """SELECT id FROM sessions UNION SELECT folder FROM sessions
    UNION SELECT file FROM receipts WHERE file IS NOT NULL UNION SELECT target FROM receipts
    UNION SELECT name FROM knowledge WHERE kind IN (?, ?)"""


@dataclass(frozen=True)
class CanaryPromotion:
    """What promoting would write."""

    version: str
    incumbent_text: str
    canary_text: str
    new_text: str
    body: str

    @property
    def body_file(self) -> str:
        return f"proposals/promote-{self.version}.md"

    @property
    def branch(self) -> str:
        return f"plateau/learn-{self.version}"

    @property
    def title(self) -> str:
        return f"Promote the canary's settings to {self.version}"

    @property
    def diff(self) -> str:
        return unified_diff(self.incumbent_text, self.new_text, TEAM_FILE)


def learn(root: Path, rows: Sequence[LedgerRow]) -> tuple[Judgement | None, CanaryPromotion | None]:
    """The verdict, if there is a canary, and its promotion if it earned one. It writes nothing."""
    for problem in load_settings(root).problems:
        if problem.file in (TEAM_FILE, CANARY_FILE):
            raise PlateauError(problem.message, file=problem.file, line=problem.line)
    setup = read_experiments(root)
    if not setup.canary:
        return None, None
    if setup.canary == setup.incumbent:
        raise PlateauError(
            f"has the incumbent's version, {setup.canary}",
            file=CANARY_FILE,
            fix="give it a `version` of its own, or its sessions mix with an earlier canary's",
        )
    sessions = sessions_of(rows)
    judgement = judge(sessions, setup.incumbent, setup.canary)
    if judgement.verdict != PROMOTE:
        return judgement, None
    old, new = arms_of(sessions, setup.incumbent, setup.canary)
    used = {session.session for session in (*old, *new)}
    return judgement, _promotion(root, judgement, [row for row in rows if row.session in used])


def promote(root: Path, promotion: CanaryPromotion, presence: Presence) -> None:
    """The canary goes last, so that a promotion cut short has lost nothing."""
    shown = (promotion.incumbent_text, promotion.canary_text)
    if shown != (read_text(root / TEAM_FILE) or "", read_text(root / CANARY_FILE)):
        raise PlateauError("the settings changed since they were shown", fix="look again")
    body, team = writable_path(root, promotion.body_file), writable_path(root, TEAM_FILE)
    backup = writable_state_path(root, "lab", f"bridge-before-{promotion.version}.toml")
    write_atomic(backup, promotion.incumbent_text)
    write_atomic(body, promotion.body)
    write_atomic(team, promotion.new_text)
    (root / CANARY_FILE).unlink()


def check_can_open_pull_request(root: Path, promotion: CanaryPromotion) -> None:
    publish.check_can_publish(root, "or leave out --open-pr")
    base, remotes = current_branch(root), Remotes.of(root)
    if not base or not git_value(root, "rev-parse", "-q", "--verify", remotes.base_ref(base)):
        raise PlateauError(f"this branch is not on {remotes.base}", fix="push it first")
    if git_value(root, "rev-parse", "-q", "--verify", f"refs/heads/{promotion.branch}"):
        raise PlateauError(f"the branch {promotion.branch} exists", fix="delete or push it")


def open_pull_request(root: Path, promotion: CanaryPromotion) -> str:
    """One commit on what the remote has already, so that no unpushed work leaves with it."""
    base = current_branch(root) or ""
    parent = Remotes.of(root).base_ref(base)
    with tempfile.TemporaryDirectory(prefix="plateau-") as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        unhooked_git(root, "read-tree", parent, **index)
        changed = (TEAM_FILE, CANARY_FILE, promotion.body_file)
        unhooked_git(root, "update-index", "--add", "--remove", "--", *changed, **index)
        tree = unhooked_git(root, "write-tree", **index).strip()
    commit = publish.commit(root, tree, parent, f"{promotion.title}\n")
    publish.create_branch(root, promotion.branch, commit)
    publish.push_branch(root, promotion.branch)
    body = root / promotion.body_file
    return publish.open_pull_request(root, promotion.branch, base, promotion.title, body)


def _promotion(root: Path, judgement: Judgement, rows: list[LedgerRow]) -> CanaryPromotion:
    version, canary = _next_version(judgement.incumbent), read_text(root / CANARY_FILE) or ""
    body = _body(judgement, version, rows)
    boilerplate = _body(replace(judgement, incumbent="", canary=""), "", rows)
    refuse_secrets(canary, CANARY_FILE)
    refuse_secrets(body, "the pull request's body")
    refuse_session_data(root, body, boilerplate, CANARY_FILE)
    incumbent = read_text(root / TEAM_FILE) or ""
    return CanaryPromotion(version, incumbent, canary, _with_version(canary, version), body)


def _next_version(incumbent: str) -> str:
    numbers = re.search(r"(\d{1,9})(?:\.(\d{1,9}))?", incumbent)
    return f"{numbers[1]}.{int(numbers[2] or 0) + 1}" if numbers else "1.1"


def _with_version(text: str, version: str) -> str:
    line = f'version = "{version}"'
    changed, found = _VERSION_LINE.subn(line, text, count=1)
    changed = changed if found else f"{line}\n{text}"
    try:
        tomli.loads(changed)
    except tomli.TOMLDecodeError as error:
        raise PlateauError("`version` must be on one line", file=CANARY_FILE) from error
    return changed


def _body(judgement: Judgement, version: str, rows: list[LedgerRow]) -> str:
    ordered = [row.as_json() for row in sorted(rows, key=lambda row: row.id)]
    seal = hash_bytes(json.dumps(ordered, sort_keys=True).encode())
    table = "\n".join(
        f"| {line.label} | {f'{line.text} {line.aside}'.strip()} |"
        for line in judgement_lines(judgement)
    )
    return (
        f"# Promote the canary's settings to {version}\n\n"
        f"The canary `{judgement.canary}` against the incumbent `{judgement.incumbent}`,"
        " by the fixed rule of `plateau learn`. Ranges are 95% intervals.\n\n"
        f"| Measure | Result |\n|---|---|\n{table}\n\n"
        f"The {len(rows)} ledger rows that were used hash to `{seal}`.\n"
    )


def refuse_secrets(text: str, file: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if mask_personal(redact(line)) != line:
            raise PlateauError(
                "would publish a secret, an address or a home folder",
                file=file,
                line=number,
                fix="take it out; nothing was changed",
            )


def refuse_session_data(root: StrPath, text: str, boilerplate: str, file: str) -> None:
    """Our own wording is no leak, even where the project has a symbol of the same name."""
    for value in _private_values(root):
        is_telling = len(value) >= _SHORTEST and any(map(str.isalpha, value))
        if is_telling and holds_word(text, value) and not holds_word(boilerplate, value):
            raise PlateauError(
                f"the pull request's body would name {clip(value, 80)!r}, seen in your sessions",
                file=file,
                fix="give the settings a plainer `version`; nothing was changed",
            )


def _private_values(root: StrPath) -> Iterator[str]:
    with reading(root) as db:
        values = [value for (value,) in db.execute(_PRIVATE, (SYMBOL, FACT))]
    for value in values:
        yield from (value, os.path.basename(value))
