"""The gate: a claim becomes a fact, and stays one, only while its measurement holds."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from plateau_core.errors import StrPath
from plateau_core.redact import redact
from plateau_core.signal.measure import why_not
from plateau_core.signal.model import Fact, Signal, parse_signal
from plateau_core.text import one_line, without_colour

MAX_CLAIM_CHARS = 400

_FILLER = frozenset(
    """present exists exist existing is are was on disk file written created added there available
    found ok done the a an now in at repo and path sha256 hash with""".split()  # noqa: SIM905
)
_HASHES = re.compile(r"(?i)(?:sha256|sha1|md5)\W{0,3}[0-9a-f]{6,}|\b[0-9a-f]{12,}\b")
_TASK_DONE = re.compile(r"(?i)\W{0,8}(?:task |gate )?[\w.-]{1,64}\W{1,8}(?:is )?done\W{0,8}")


@dataclass(frozen=True)
class Rejection:
    """A claim that was refused at the gate, or a fact that has gone stale."""

    fact: Fact
    reason: str


@dataclass(frozen=True)
class GateResult:
    admitted: tuple[Fact, ...] = ()
    refused: tuple[Rejection, ...] = ()


@dataclass(frozen=True)
class Grounded:
    """A signal that holds only what verifies now, and what was left out of it."""

    signal: Signal
    stale: tuple[Rejection, ...] = ()


def gate(proposals: Iterable[Fact], root: StrPath = ".") -> GateResult:
    """Admit each proposal that says something and whose measurement holds now."""
    admitted, refused = [], []
    for proposal in proposals:
        fact = replace(proposal, claim=one_line(redact(without_colour(proposal.claim))))
        if reason := _refusal(fact, root):
            refused.append(Rejection(fact, reason))
        else:
            admitted.append(fact)
    return GateResult(tuple(admitted), tuple(refused))


def ground(signal: Signal, root: StrPath = ".") -> Grounded:
    """Measure every fact again."""
    live, stale = [], []
    for fact in signal.verified_facts:
        if claims_a_task(fact.claim):
            continue
        if reason := why_not(fact.grounding, root):
            stale.append(Rejection(fact, reason))
        else:
            live.append(fact)
    return Grounded(replace(signal, verified_facts=tuple(live)), tuple(stale))


def inflate(blob: str, root: StrPath = ".") -> Grounded:
    """The signal that `emit` wrote, measured again before any of it is believed."""
    return ground(parse_signal(blob), root)


def claims_a_task(claim: str) -> bool:
    """`T2 done` is ours to say, from a gate that we ran. No file's hash can stand in for that."""
    letters = unicodedata.normalize("NFKC", claim[:MAX_CLAIM_CHARS])
    visible = "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
    return _TASK_DONE.fullmatch(one_line(visible)) is not None


def _refusal(fact: Fact, root: StrPath) -> str | None:
    if claims_a_task(fact.claim):
        return "a task is done only when its gate passes; run `plateau verify`"
    if len(fact.claim) > MAX_CLAIM_CHARS:
        return f"longer than {MAX_CLAIM_CHARS} characters; state one thing"
    if reason := why_not(fact.grounding, root):
        return reason
    if _is_contentless(fact):
        return "it says only that the file exists; say what the file establishes"
    return None


def _is_contentless(fact: Fact) -> bool:
    about_the_file = _FILLER.union(_words(fact.source))
    return about_the_file.issuperset(_words(_HASHES.sub(" ", fact.claim)))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
