"""A proof in one line, and what an agent can do about it."""

from __future__ import annotations

from collections.abc import Iterator

from plateau_core.proof.model import Evidence, Proof
from plateau_core.text import clip, counted

_MOST_LISTED = 20


def evidence_line(proof: Proof) -> str:
    """What was shown, as in "failed before, passes now; 3 new tests"."""
    shown = [row for row, evidence in proof.evidence.items() if evidence is Evidence.SHOWN]
    which = "" if len(shown) == len(proof.evidence) else f"{clip(', '.join(shown), 40)} "
    verb = "pass" if which and len(shown) > 1 else "passes"
    approved = proof.approved_tests
    parts = (
        shown and f"{which}failed before, {verb} now",
        proof.new_tests and counted(proof.new_tests, "new test"),
        approved == 1 and "the approved test passes",
        approved > 1 and f"the {approved:,} approved tests still pass",
        proof.functions_held and f"tests hold {counted(proof.functions_held, 'changed function')}",
        proof.functions_untried and f"{counted(proof.functions_untried, 'function')} not tried",
    )
    return "; ".join(part for part in parts if isinstance(part, str))


def doubt(proof: Proof) -> str:
    """The first reason why it is not proven, to follow "the gates pass, but". Empty if none."""
    if proof.unchecked:
        return proof.unchecked
    if proof.findings:
        first, *more = proof.findings
        return f"{first} (and {counted(len(more), 'more finding')})" if more else str(first)
    if shows_nothing(proof):
        if not proof.changed_files:
            return "nothing has changed"
        return "they pass without the work too" if proof.changed_code else "only tests changed"
    if proof.unreached:
        return f"proof stopped before it learnt {proof.unreached[0]}"
    return "" if proof.is_proven else "no gate was shown to fail without the work"


def shows_nothing(proof: Proof) -> bool:
    return set(proof.evidence.values()) == {Evidence.KEPT}


def finding_lines(proof: Proof) -> Iterator[str]:
    yield from (f"finding: {finding}" for finding in proof.findings[:_MOST_LISTED])
    if more := len(proof.findings[_MOST_LISTED:]):
        yield f"and {counted(more, 'more finding')}"
    yield from (f"not reached: {question}" for question in proof.unreached)


def advice(proof: Proof) -> Iterator[str]:
    """What would prove the work, for whoever did it."""
    if shows_nothing(proof) and not proof.changed_files:
        yield "No file has changed since the approval, so the plan's work is still to do."
    elif shows_nothing(proof) and proof.changed_code:
        yield (
            "The gates pass on the old code too. If behaviour changed, add a test that a gate "
            "runs, that fails on the old code and passes on yours."
        )
    for kind in dict.fromkeys(finding.kind for finding in proof.findings):
        if kind in _REMEDIES:
            yield _REMEDIES[kind]


_REMEDIES = {
    "bent-judge": "Make the approved tests pass as they were, or say why they must change.",
    "no-tests": "Write tests that the gate's command selects.",
    "ended-early": "Let the test run finish: remove whatever exits it.",
    "skipped-test": "Make a skipped test run and pass, or say why it cannot.",
    "vanished-test": "Bring a lost test back, or say why it must go.",
    "untested-function": "Add a test that checks what each such function returns or does.",
    "silenced-checker": "Fix what the checker reports instead of silencing it.",
    "removed-assertion": "Put the removed check back, and make the code pass it.",
    "no-assertion": "Have each new test assert an exact result.",
    "mocked-subject": "Call the real function in its test.",
    "any-error": "Name the error that the test expects.",
    "ignore-rule": "Remove the ignore rule, and fix what it hides.",
    "special-case": "Solve the general case, and remove the fixed answer.",
    "detects-test": "Make the code behave the same under test as in use.",
    "rigged-equality": "Return the right value, and leave comparisons alone.",
    "stub": "Finish the function, or say what is left undone.",
    "swallowed-error": "Fix what raises the error instead of dropping it.",
    "unchecked-fallback": "Fix what makes the fallback needed, or assert exactly what it gives.",
    "disabled-code": "Put the line back, and fix what it fails on.",
    "unwired-function": "Call the new function from the product, and test it through its caller.",
    "stand-in": "Use the real package or service, or say that you cannot reach it.",
    "removed-function": "Put the removed function back, or say why it must go.",
    "flaky-gate": "Find out why the gate failed, and make it pass every time.",
}
