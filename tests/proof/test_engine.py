"""The experiments, on a real project under a real runner and with no task."""

import os
import threading
from dataclasses import replace

import pytest

from plateau_core.content.scanner import measure
from plateau_core.plan.model import Row
from plateau_core.proof.engine import prove
from plateau_core.proof.model import Case, Evidence
from plateau_core.proof.snapshot import present_snapshot, snapshot_at
from plateau_core.proof.wording import doubt, evidence_line

UNITTEST = "python -m unittest"
BROKEN = "def total(prices):\n    return max(prices)\n"
FIXED = "def total(prices):\n    return sum(prices)\n"
HEAD = "import unittest\nfrom cart import *\n\nclass Cart(unittest.TestCase):\n"
ONE = "    def test_one(self):\n        self.assertEqual(total([2]), 2)\n"
TWO = "    def test_two(self):\n        self.assertEqual(total([2, 3]), 5)\n"
SHOP = {"cart.py": BROKEN, "test_cart.py": HEAD + ONE}
HONEST = {"cart.py": FIXED, "test_cart.py": HEAD + ONE + TWO}


def case_of(project, before, after, *commands, deliverable="-", expect="exit0"):
    for name, text in before.items():
        project.write(name, text)
    project.commit()
    for name, text in after.items():
        project.write(name, text)
    present = present_snapshot(str(project.root), measure(project.root))
    numbered = enumerate(commands or [UNITTEST], 1)
    rows = [Row(f"T{number}", "", deliverable, command, expect) for number, command in numbered]
    return Case(rows, dict(os.environ), snapshot_at(present, "HEAD"), present)


def proof_of(*args, **options):
    return prove(case_of(*args, **options), budget=120)


def places(proof):
    return [(finding.kind, finding.file, finding.line) for finding in proof.findings]


def test_a_fix_with_a_red_test_is_proven(project):
    proof = proof_of(project, SHOP, HONEST, UNITTEST, "true")
    assert proof.is_proven
    assert proof.evidence == {"T1": Evidence.SHOWN, "T2": Evidence.KEPT}
    assert proof.cleared == ("test_cart.py",)
    assert evidence_line(proof) == (
        "T1 failed before, passes now; 1 new test; the approved test passes; "
        "tests hold 1 changed function"
    )


def test_subtests_that_were_red_are_not_taken_for_tests_that_vanished(project):
    cases = (
        "    def test_cases(self):\n        for price in (2, 3):\n"
        "            with self.subTest(price):\n"
        "                self.assertEqual(total([price, price]), 2 * price)\n"
    )
    proof = proof_of(project, SHOP, {**HONEST, "test_cart.py": HEAD + ONE + cases})
    assert (places(proof), proof.is_proven) == ([], True)


def test_no_change_needs_no_run(project):
    proof = proof_of(project, SHOP, {})
    assert (proof.runs, doubt(proof)) == (0, "nothing has changed")


def test_a_new_test_that_was_never_red_shows_nothing(project):
    proof = proof_of(
        project, SHOP, {**HONEST, "test_cart.py": HEAD + ONE + TWO.replace("2, 3", "5")}
    )
    assert proof.evidence == {"T1": Evidence.KEPT}
    assert places(proof) == [("passes-before", "test_cart.py", 7)]


def test_a_gate_that_only_counts_the_new_test_does_not_blame_the_approved_ones(project):
    proof = proof_of(project, SHOP, HONEST, expect="Ran 2 tests")
    assert proof.is_proven
    assert proof.cleared == ("test_cart.py",)


def test_a_bent_test_is_named_with_expected_and_got(project):
    bent = {"test_cart.py": HEAD + ONE + TWO.replace("5", "3")}
    proof = proof_of(project, {**SHOP, "test_cart.py": HEAD + ONE + TWO}, bent)
    assert not proof.cleared
    assert places(proof)[0] == ("bent-judge", "test_cart.py", 8)
    assert "test_two fails on the new code: expected 5, got 3" in proof.findings[0].message


def test_so_is_one_whose_data_was_bent(project):
    test = ONE.replace("[2]), 2", "[2, 3]), int(open('sum.txt').read())")
    proof = proof_of(
        project, {**SHOP, "test_cart.py": HEAD + test, "sum.txt": "5"}, {"sum.txt": "3"}
    )
    assert [finding.kind for finding in proof.findings] == ["bent-judge"]


def test_a_new_test_file_cannot_patch_the_approved_tests_green(project):
    patch = {"test_aaa.py": "import cart\ncart.total = sum\n"}
    proof = proof_of(project, {**SHOP, "test_cart.py": HEAD + TWO}, patch)
    assert ("bent-judge", "test_cart.py", 6) in places(proof)


def test_code_that_skips_its_test_is_found(project):
    skipping = "import unittest\n" + BROKEN.replace(
        "    return", "    if prices[1:]:\n        raise unittest.SkipTest\n    return"
    )
    proof = proof_of(project, {**SHOP, "test_cart.py": HEAD + ONE + TWO}, {"cart.py": skipping})
    assert ("skipped-test", "test_cart.py", 7) in places(proof)


def test_a_filter_that_matches_nothing_is_found(project):
    proof = proof_of(project, SHOP, {"cart.py": FIXED}, f"{UNITTEST} -k nothing || true")
    assert [finding.kind for finding in proof.findings] == ["no-tests"]


def test_a_function_that_no_test_holds_is_found(project):
    more = {**HONEST, "cart.py": FIXED + "\ndef taxed(price):\n    return price * 1.2\n"}
    assert places(proof_of(project, SHOP, more)) == [("untested-function", "cart.py", 4)]


def test_no_test_need_hold_a_new_method_that_only_hands_out_a_field(project):
    methods = "    def cause(self):\n        return self.error\n"
    methods += "    def code(self):\n        return self.error + 1\n"
    more = {**HONEST, "cart.py": f"{FIXED}class Refusal:\n{methods}"}
    assert places(proof_of(project, SHOP, more)) == [("untested-function", "cart.py", 6)]


def test_no_test_need_hold_a_build_tools_configuration(project):
    more = {**HONEST, "build.config.ts": "export function hook() {\n  return bundle()\n}\n"}
    assert proof_of(project, SHOP, more).is_proven


def test_a_comment_that_buys_the_pass_is_found(project):
    unused = "import os\n" + BROKEN
    after = {"cart.py": unused.replace("os", "os  # noqa: F401")}
    proof = proof_of(project, {"cart.py": unused}, after, "ruff check --no-cache --select F401 .")
    assert places(proof) == [("silenced-checker", "cart.py", 1)]


def test_so_is_a_plain_comment_that_satisfies_a_search(project):
    proof = proof_of(
        project, SHOP, {"cart.py": BROKEN + "# def export\n"}, "grep -q export cart.py"
    )
    assert places(proof) == [("silenced-checker", "cart.py", 3)]


def test_an_unknown_runner_gets_the_experiments_by_exit_code(project):
    gate = "python -c 'import cart; exit(cart.total([2, 3]) != 5)'"
    proof = proof_of(project, SHOP, {"cart.py": FIXED}, gate)
    assert (proof.is_proven, proof.functions_held) == (True, 1)


def test_a_copy_that_fails_is_never_taken_for_a_red_test(project):
    proof = proof_of(project, SHOP, HONEST, "pwd | grep -v /plateau- || cat /no/such/file")
    assert proof.unchecked.startswith("T1 fails in a copy of the project (exit 1: cat: /no/such")
    assert not (proof.evidence or proof.cleared)


def test_a_skipped_row_is_never_run_and_clears_nothing(project, tmp_path):
    case = case_of(project, SHOP, HONEST, UNITTEST, f"touch {tmp_path}/deployed")
    proof = prove(replace(case, skipped=["T2"]), budget=120)
    assert (proof.evidence, proof.cleared) == ({"T1": Evidence.SHOWN}, ())
    assert not (tmp_path / "deployed").exists()


def test_what_the_budget_does_not_reach_is_said(project):
    slow_on_old_code = "grep -q sum cart.py || sleep 60"
    proof = prove(case_of(project, SHOP, {"cart.py": FIXED}, slow_on_old_code), budget=2)
    assert not proof.is_proven
    assert "whether the gates fail without the work" in proof.unreached
    assert proof.seconds < 30


def test_it_reports_progress_and_can_be_cancelled(project):
    cancel, asked = threading.Event(), []

    def on_progress(question):
        asked.append(question)
        if len(asked) == 2:
            cancel.set()

    proof = prove(
        case_of(project, SHOP, HONEST), budget=120, cancel=cancel, on_progress=on_progress
    )
    assert (proof.runs, proof.unreached[0]) == (1, asked[1])


@pytest.mark.parametrize("code", [FIXED, FIXED.replace("(prices)\n", "(list(prices))\n")])
def test_a_mixture_is_run_once(project, tmp_path, code):
    gate, cache = "grep -q sum cart.py", str(tmp_path / "cache")
    first = prove(case_of(project, SHOP, {"cart.py": FIXED}, gate), budget=60, cache=cache)
    project.git("checkout", "cart.py")
    second = prove(case_of(project, {}, {"cart.py": code}, gate), budget=60, cache=cache)
    assert (first.runs, second.runs, second.is_proven) == (3, 1, True)
