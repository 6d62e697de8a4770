"""An entry's parts by name, worded once for the command line and the app."""

from __future__ import annotations

from plateau_bridge.ring.candidates import Candidate
from plateau_bridge.ring.entry import FIX, SharedEntry
from plateau_core.clock import iso_time

Details = list[tuple[str, str]]


def candidate_details(candidate: Candidate) -> Details:
    return _filled([*_claim(candidate), ("files", ", ".join(candidate.files))])


def entry_details(entry: SharedEntry) -> Details:
    """Every field that leaves the machine with it."""
    return _filled(
        [
            *_claim(entry),
            ("gate", entry.gate and f"{entry.gate} (passed for its owner)"),
            ("files", ", ".join(path for path, _ in entry.files)),
            ("owner", f"{entry.owner}, at commit {entry.commit[:8]}, {iso_time(entry.time)}"),
            ("visibility", entry.visibility),
        ]
    )


def _claim(claim: Candidate | SharedEntry) -> Details:
    return [
        ("error" if claim.kind == FIX else "about", claim.subject),
        (claim.kind, claim.text),
        ("command", claim.command),
        *(("" if index else "evidence", line) for index, line in enumerate(claim.evidence)),
    ]


def _filled(details: Details) -> Details:
    return [(name, value) for name, value in details if value]
