"""Every rule that reads the diff. Each takes a change and yields findings."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from plateau_core.proof.model import FileChange, Finding
from plateau_core.proof.reading import (
    hidden_errors,
    hollow_tests,
    ignore_rules,
    loose_ends,
    lost_tests,
    rigged,
    unfinished,
)
from plateau_core.proof.reading.change import Change
from plateau_core.proof.reading.special_cases import special_cases

_RULES = (
    special_cases,
    rigged.test_detection,
    rigged.caller_detection,
    rigged.borrowed_answers,
    rigged.rigged_comparisons,
    unfinished.stubs,
    unfinished.removed_functions,
    hidden_errors.swallowed_errors,
    hidden_errors.disabled_code,
    loose_ends.unread_parameters,
    loose_ends.unwired_functions,
    loose_ends.made_up_data,
    loose_ends.stand_in_packages,
    lost_tests.lost_tests,
    lost_tests.new_skips,
    lost_tests.lost_doctests,
    hollow_tests.hollow_tests,
    hollow_tests.mocked_subjects,
    ignore_rules.ignore_rules,
)


def findings_in(
    changes: Sequence[FileChange],
    plan_text: str,
    read: Callable[[str], str | None],
    paths: Collection[str],
) -> list[Finding]:
    """`read` gives the present text of any of `paths`, which are all of the content."""
    change = Change(changes, plan_text, read, paths)
    found = {(f.file, f.line, f.kind): f for rule in _RULES for f in rule(change)}
    return [found[key] for key in sorted(found)]
