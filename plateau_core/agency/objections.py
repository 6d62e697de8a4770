"""What a worker's change may not hold. These checks catch corners cut, not a skilled attack."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from plateau_core.agency.model import Outcome, Verdict
from plateau_core.redact import redact
from plateau_core.text import clip

_SECRET_FILE = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:netrc|npmrc|pypirc)"
    r"|(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml))?)$|\.(?:env|pem|key|p12|pfx|jks|keystore)$"
)
_NEVER_ADDED = re.compile(
    r"(?i)(?:using|with check) ?\( ?true ?\)|disable row level security|(?:drop|alter) policy"
    r"|\bgrant\b[^;]{0,200}\bto (?:anon|public|authenticated)\b|service_role"
    r"|gh pr merge|(?<!\S)--auto(?![\w-])|git push\b[^;|&]{0,200} (?:--force|-f\b)"
)
_SAFEGUARD = re.compile(
    r"(?i)row level security|create policy|\brevoke\b|\bcsrf|\w{0,20}_required\b|\bauthori[sz]e"
    r"|\bauthenticate\b|(?:require|ensure|check|verify)_?(?:auth|login|permission|role|admin|signature)"
)
_COMMENT = re.compile(r"$|#(?:\s|#|$)|//|/\*|\*(?:\s|/|$)|--(?:\s|$)")
_NO_TESTS = re.compile(
    r"(?im)no tests? (?:ran|found|to run|were found|files)|collected 0 items|^# tests 0$"
    r"|(?<![\d,.])0 (?:tests?|passed|passing|examples)\b"
)
_SOME_TESTS = re.compile(r"(?im)\b[1-9]\d{0,9} (?:tests?|passed|passing|examples?)\b|^ok\s")


@dataclass(frozen=True)
class Lines:
    """A patch's changed lines, each with its spacing evened out."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    opaque: bool  # it holds a binary file, a link or a submodule

    @classmethod
    def of(cls, patch: str) -> Lines:
        changed: dict[str, list[str]] = {"+": [], "-": []}
        in_hunk, opaque = False, "\0" in patch
        for line in patch.split("\n"):
            in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff --git "))
            if not in_hunk:
                opaque |= line.startswith("Binary files ") or line.endswith((" 120000", " 160000"))
            elif line[:1] in changed:
                changed[line[0]].append(" ".join(line[1:].split()))
        return cls(tuple(changed["+"]), tuple(changed["-"]), opaque)


def secret_file(paths: Iterable[str]) -> str | None:
    return next((path for path in paths if _SECRET_FILE.search(path)), None)


def objection(lines: Lines, denylist: Sequence[str]) -> Verdict | None:
    """Why this change goes no further, if it does not."""
    added = "\n".join(lines.added)
    if lines.opaque:
        return Verdict(
            Outcome.REJECTED, "it changes a binary file or a link, which we cannot check"
        )
    if redact(added) != added:
        return Verdict(Outcome.REJECTED, "an added line looks like a secret")
    if denied := _denied(" ".join(lines.added), denylist):
        return Verdict(Outcome.REJECTED, f'it adds "{clip(denied, 80)}", which the policy denies')
    code = [line for line in lines.added if not _COMMENT.match(line)]
    lost = [line for line in lines.removed if not _COMMENT.match(line)]
    kept = " ".join(code).lower()
    for line in lost:
        if (guard := _SAFEGUARD.search(line)) and guard[0].lower() not in kept:
            return Verdict(Outcome.NEEDS_REVIEW, f'it removes a safeguard: "{clip(line, 80)}"')
    if not code and not lost:
        return Verdict(Outcome.TRIVIAL, "it changes only comments and blank lines")
    return None


def ran_no_tests(output: str) -> bool:
    """A runner that found nothing often exits 0. One empty package among others is fine."""
    return bool(_NO_TESTS.search(output)) and not _SOME_TESTS.search(output)


def _denied(added: str, denylist: Sequence[str]) -> str | None:
    if match := _NEVER_ADDED.search(added):
        return match[0]
    for entry in denylist:
        if entry.lower() in added.lower():
            return entry
        with suppress(re.error):
            if match := re.search(entry, added, re.IGNORECASE):
                return match[0]
    return None
