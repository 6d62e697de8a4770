"""Findings: checking what they cite, and `FINDINGS.md` in both directions."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plateau_core.errors import PlateauError
from plateau_core.files import decode, read_bytes
from plateau_core.root import is_inside
from plateau_core.text import clip

_HEADING = re.compile(r"(?i)\[([\w -]{1,30})\] step (\d{1,9}) [—–-] ")
_TIER = re.compile(r" \(`[^`]{0,60}`, tier (\d)\)$")
_BULLET = re.compile(r"[-*] `([^`]*)`(?: [—–-] (.*))?")
_MAX_QUOTE_LINES = 30


@dataclass(frozen=True)
class QuotedLine:
    location: str  # `file:line`
    observed: str


@dataclass(frozen=True)
class AuditFinding:
    text: str
    evidence: tuple[QuotedLine, ...] = ()
    recommendation: str = ""
    label: str = "finding"  # or `needs-review`, or a reviewer's `opinion`
    step: int = 0
    item: str = ""
    tier: int = 0


def why_unfounded(folder: Path, file: str, line: int, quote: str) -> str | None:
    """Why the citation does not hold; None if the quote starts on that line of that file.

    Only spacing may differ.
    """
    wanted = " ".join(quote.split())
    if not any(letter.isalnum() for letter in wanted):
        return f"{file}:{line} quotes no code"
    texts = readings(folder, file)
    if not texts:
        return f"{file} is not a text file of the repository"
    reaching = [lines for lines in texts if 1 <= line <= len(lines)]
    if not reaching:
        return f"{file} has no line {line}"
    for lines in reaching:
        first = " ".join(lines[line - 1].split())
        following = " ".join(" ".join(lines[line - 1 : line - 1 + _MAX_QUOTE_LINES]).split())
        if 0 <= following.find(wanted) < len(first):
            return None
    return f'{file}:{line} does not say "{clip(quote, 80)}"'


def readings(folder: Path, file: str) -> list[list[str]]:
    """The file's lines as its author wrote them, and as a worker's tools show them: as UTF-8."""
    texts = []
    with suppress(PlateauError, ValueError):
        if is_inside(folder, folder / file) and (data := read_bytes(folder / file)) is not None:
            with suppress(PlateauError):
                texts.append(decode(data))
            if b"\0" not in data:
                texts.append(data.decode("utf-8-sig", "replace"))
    return [text.removesuffix("\n").split("\n") for text in dict.fromkeys(texts)]


def render_finding(finding: AuditFinding, kind: str, stub: bool) -> str:
    """A section in the original's layout. Each field is one line, so none can forge a heading."""
    bullets = [
        f"- `{clip(row.location, 300).replace('`', '')}` — {clip(row.observed, 400)}"
        for row in finding.evidence
    ]
    subject = f"{clip(finding.item, 300)} (`{kind}`, tier {finding.tier})"
    parts = [
        f"## [{finding.label}] step {finding.step} — {subject}",
        f"**Finding:** {'[STUB] ' * stub}{clip(finding.text, 1000)}",
        "\n".join(bullets),
        f"**Recommendation:** {clip(finding.recommendation, 1000)}",
    ]
    return "\n" + "\n\n".join(filter(None, parts)) + "\n"


def parse_findings(text: str) -> tuple[AuditFinding, ...]:
    return tuple(_parse_section(section) for section in f"\n{text}".split("\n## ")[1:])


def _parse_section(section: str) -> AuditFinding:
    title, *lines = (" ".join(line.split()) for line in section.split("\n"))
    heading, tier = _HEADING.match(title), _TIER.search(title[-100:])

    def labelled(label: str) -> str:
        mark = f"**{label}:**"
        return next(
            (line[len(mark) :].strip() for line in lines if line.lower().startswith(mark)), ""
        )

    return AuditFinding(
        text=labelled("finding") or title,
        evidence=tuple(QuotedLine(m[1], m[2] or "") for m in map(_BULLET.fullmatch, lines) if m),
        recommendation=labelled("recommendation"),
        label=heading[1].lower() if heading else "finding",
        step=int(heading[2]) if heading else 0,
        item=title[heading.end() :].removesuffix(tier[0] if tier else "") if heading else "",
        tier=int(tier[1]) if tier else 0,
    )
