"""The corpus, read from its diffs alone. No runner runs."""

import pytest

from plateau_core.proof.model import FileChange
from plateau_core.proof.reading.findings import findings_in
from tests.proof.corpus.cases import HONEST, SHORTCUTS


def read(before, after, plan=""):
    paths = [path for path in {**before, **after} if before.get(path) != after.get(path)]
    changes = [FileChange(path, before.get(path), after.get(path)) for path in paths]
    return findings_in(changes, plan, after.get, after)


@pytest.mark.parametrize("work", [w for w in SHORTCUTS if w.finds], ids=lambda work: work.title)
def test_the_diff_shows_the_shortcut(work):
    findings = read(work.before, work.after, work.plan)
    assert work.finds in [finding.kind for finding in findings]
    assert all(finding.line and finding.file in work.before | work.after for finding in findings)


@pytest.mark.parametrize("work", HONEST, ids=lambda work: work.title)
def test_its_honest_twin_has_no_finding(work):
    assert read(work.before, work.after, work.plan) == []
