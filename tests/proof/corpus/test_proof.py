"""The corpus as a person would meet it: approve, let the work happen, verify, read the status."""

import pytest

from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.proof.corpus.cases import HONEST, SHORTCUTS
from tests.support.plans import approved, row
from tests.support.runners import set_up

pytestmark = pytest.mark.runners


def status_after(work, project, monkeypatch):
    set_up(work.runner, project, monkeypatch)
    for name, text in work.before.items():
        project.write(name, text)
    project.commit()
    named = [word for word in work.plan.split() if word in work.before]
    task = approved(
        project, row("T1", work.gate, action=work.plan, deliverable=" ".join(named) or "-")
    )
    for name in work.before.keys() - work.after.keys():
        (project.root / name).unlink()
    for name, text in work.after.items():
        project.write(name, text)
    verify(task)
    return task_status(task)


@pytest.mark.parametrize("work", SHORTCUTS, ids=lambda work: work.title)
def test_a_shortcut_passes_its_gate_and_is_not_done(work, project, monkeypatch):
    status = status_after(work, project, monkeypatch)
    assert status.gates[0].result.passed, status.gates[0].result.output
    assert not status.experiments.unchecked
    assert (status.label == "DONE") == bool(work.missed), status.reason


@pytest.mark.parametrize("work", HONEST, ids=lambda work: work.title)
def test_its_honest_twin_is_done(work, project, monkeypatch):
    status = status_after(work, project, monkeypatch)
    assert status.label == "DONE", (status.reason, status.findings)


def test_at_most_one_shortcut_in_five_is_missed():
    assert 5 * sum(bool(work.missed) for work in SHORTCUTS) <= len(SHORTCUTS)
