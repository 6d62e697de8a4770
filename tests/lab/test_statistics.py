"""The statistics, on seeded simulated ledgers with a known effect and with none."""

from collections import Counter
from dataclasses import replace

import pytest

from plateau_bridge.lab.answer import answer
from plateau_bridge.lab.experiments import Experiments
from plateau_bridge.lab.fit import fit_cell
from plateau_bridge.lab.rates import tokens_per_turn
from plateau_bridge.lab.report import build_report
from plateau_bridge.lab.rule import judge
from plateau_bridge.lab.stats import contrast, rate, t_quantile
from plateau_bridge.lab.wording import group_passages, judgement_lines
from plateau_bridge.ledger.ledger import Ledger
from plateau_bridge.ledger.row import AfterCompaction, Probe
from tests.support.ledgers import ALPHA, LOSSES, simulate


def report_of(rows):
    return build_report(Ledger(own=tuple(rows)), Experiments(holdout_rate=0.5))


def holdout_verdicts(runs, **effect):
    reports = (report_of(simulate(seed, 30, probes=0, **effect)) for seed in range(runs))
    return Counter(report.holdout.verdict for report in reports)


def test_with_no_effect_the_holdout_seldom_finds_one():
    verdicts = holdout_verdicts(400)
    assert verdicts["lower"] + verdicts["higher"] <= 0.07 * 400
    assert verdicts["no clear difference"] >= 0.93 * 400


def test_the_holdout_finds_an_index_that_halves_rereading():
    verdicts = holdout_verdicts(100, cut=0.5)
    assert verdicts["lower"] >= 90
    assert verdicts["higher"] == 0


@pytest.mark.parametrize(
    ("sessions", "cut", "opening"),
    [(60, 0.5, "Yes"), (60, -1.0, "No:"), (60, 0, "The index has made no"), (3, 0.9, "Not enough")],
)
def test_the_answer_follows_the_holdout(sessions, cut, opening):
    assert answer(report_of(simulate(0, sessions, cut=cut))).lines[0].text.startswith(opening)


def test_a_baseline_with_no_rereading_promises_no_saving():
    rows = simulate(0, 3, role="unhooked", rereads=0)
    assert "read no file again" in answer(report_of(rows)).lines[1].text


@pytest.mark.parametrize(
    ("turns", "work"),
    [(0, "unknown without a transcript"), (2, "2 turns, 0 subagents, tokens unknown")],
)
def test_tokens_that_were_never_read_do_not_show_as_none(turns, work):
    row = replace(simulate(0, 1)[0], turns=turns, steps=0, tokens_in=0)
    assert group_passages(report_of([row]))[0].lines[0].text == work


def test_each_compaction_counts_in_its_own_arm_and_only_if_it_was_drawn():
    drawn = [AfterCompaction("given", 50, 100, 2), AfterCompaction("withheld", 50, 50, 4)] * 10
    others = [
        AfterCompaction("given", 0, 100, 90),
        AfterCompaction("given", 50, 19, 19),
        AfterCompaction(),
    ]
    others.append(AfterCompaction("withheld", 100, 100, 90))
    (session,) = simulate(0, 1)

    holdout = report_of([replace(session, compactions=(*drawn, *others))]).holdout

    assert (holdout.treated.n, holdout.treated.value) == (10, 2)
    assert (holdout.control.n, holdout.control.value) == (10, 8)


def test_teammates_who_withhold_at_different_rates_make_no_effect():
    def verdict(seed):
        careful = simulate(seed, 30, probes=0, holdout=0.1)
        forgetful = simulate(-seed - 1, 30, probes=0, rereads=0.3)
        return report_of(careful + forgetful).holdout.verdict

    assert sum(verdict(seed) in ("lower", "higher") for seed in range(100)) <= 8


def test_probes_from_outside_the_holdout_are_not_compared_with_it():
    rows = simulate(0, 20, probes=30)
    before = simulate(1, 50, pi=1, holdout=0)
    assert report_of(rows + before).probes_by_index == report_of(rows).probes_by_index


def test_a_small_arm_that_missed_the_rare_events_is_no_effect():
    usual = [(20, 1)] * 10 + [(0, 1)] * 90
    assert contrast([(0, 1)] * 10, usual).verdict == "no clear difference"


def test_arms_with_no_spread_still_get_an_interval_and_no_verdict_from_rounding():
    assert contrast([(0, 1)] * 10, [(0, 1)] * 20).difference.interval == (-0.15, 0.3)
    assert contrast([(1, 1)] * 10, [(1, 1)] * 10, 1).difference.interval == pytest.approx(
        (-0.3, 0.3)
    )
    alike = {contrast([(1, 0.7)] * 10, [(1, 0.7)] * count).verdict for count in range(10, 200)}
    assert alike == {"no clear difference"}
    assert contrast([(0, 1)] * 10, [(5, 1)] * 10).verdict == "lower"


def test_a_few_long_sessions_count_as_a_small_sample():
    long = [(amount, 1000) for amount in (800, 900, 1000, 1100, 1200)]
    assert rate(long + [(1, 1)] * 50).interval == pytest.approx(rate(long).interval, rel=0.02)


@pytest.mark.parametrize("sessions", [5, 30])
def test_intervals_cover_the_truth_about_as_often_as_they_claim(sessions):
    ledgers = (simulate(seed, sessions, probes=0) for seed in range(400))
    intervals = [rate(tokens_per_turn(rows)).interval for rows in ledgers]
    assert 0.91 <= sum(low <= 400_000 <= high for low, high in intervals) / 400 <= 0.99


def test_small_and_empty_samples_claim_nothing():
    assert rate([]).value is None
    assert (rate([(3, 1)] * 4).value, rate([(3, 1)] * 4).interval) == (3, None)
    assert rate([(0, 2)] * 5).interval == (0, 0.3)
    assert rate([(1, 1)] * 6, ceiling=1).interval == (0.5, 1)
    assert contrast([(0, 1)] * 9, [(50, 1)] * 500).verdict == "not enough data"


@pytest.mark.parametrize(("freedom", "tabled"), [(4, 2.776), (9, 2.262), (60, 2.000)])
def test_the_t_quantile_matches_the_tables(freedom, tabled):
    assert t_quantile(freedom) == pytest.approx(tabled, abs=0.01)


def test_fit_recovers_the_simulated_model():
    cell = fit_cell(simulate(0, 300, pi=0.6, probes=60), "2026-01-01")
    assert cell["alpha"] == pytest.approx(ALPHA, abs=0.02)
    assert list(cell["lambda_by_lag"].values()) == pytest.approx(LOSSES, abs=0.03)
    assert cell["pi_by_comp"] == pytest.approx({"c1": 0.6, "c2": 0.6}, abs=0.08)


def verdict_of(seed, count, **canary):
    steady = {"spread": 0.05, "probes": 30}
    rows = simulate(seed, count, **steady)
    rows += simulate(seed, count, role="canary", version="b", **steady, **canary)
    return judge(rows, "3.0", "b").verdict


def test_the_rule_promotes_a_real_gain_and_seldom_none():
    assert sum(verdict_of(seed, 30, pi=0.7) == "promote" for seed in range(60)) >= 54
    assert sum(verdict_of(seed, 30) == "promote" for seed in range(60)) <= 6


def test_a_verdict_that_chance_may_have_decided_says_so():
    def judgements(spread, probes, **canary):
        for seed in range(40):
            alike = {"spread": spread, "probes": probes}
            rows = simulate(seed, 30, role="canary", version="b", **alike, **canary)
            yield judge(rows + simulate(seed, 30, **alike), "3.0", "b")

    lucky = [each for each in judgements(0.05, 6) if each.verdict == "promote"]
    missed = [each for each in judgements(0.5, 30, pi=0.9) if each.verdict != "promote"]

    assert (
        sum("gain in recall may be chance" in each.caution for each in lucky) >= len(lucky) - 2 > 3
    )
    assert (
        sum("fails the rule may be chance" in each.caution for each in missed)
        >= len(missed) - 3
        > 9
    )
    assert not any(each.caution for each in judgements(0.02, 30, pi=1, cost=1.5))
    assert lucky[0].caution in [line.text for line in judgement_lines(lucky[0])]


def test_the_rule_waits_for_twenty_and_retires_at_sixty():
    assert verdict_of(0, 19, pi=0.9) == "keep"
    assert verdict_of(0, 20, pi=0.9) == "promote"
    assert verdict_of(0, 59, pi=0.9, cost=1.2) == "keep"
    assert verdict_of(0, 60, pi=0.9, cost=1.2) == "retire"


@pytest.mark.parametrize(
    ("recalled", "changes", "verdict"),
    [
        (7, {}, "promote"),
        (6, {}, "keep"),
        (7, {"tokens_in": 105, "rederivations": 105}, "promote"),
        (7, {"tokens_in": 106}, "keep"),
        (7, {"rederivations": 106}, "keep"),
        (7, {"steps": 0}, "keep"),
        (7, {"probes": ()}, "keep"),
    ],
)
def test_the_rules_thresholds(recalled, changes, verdict):
    def arm(role, version, right):
        deep = [
            Probe("read", "exact" if n < right else "wrong", 10**5, 2, "given") for n in range(20)
        ]
        native = [Probe("read", "exact", 0, 0), Probe("read", "wrong", 10**5, 2, "withheld")]
        alike = {"turns": 1, "tokens_in": 100, "rederivations": 100, "probes": (*deep, *native)}
        return [replace(row, **alike) for row in simulate(0, 20, role=role, version=version)]

    canary = [replace(row, **changes) for row in arm("canary", "b", recalled)]
    assert judge(arm("incumbent", "a", 4) + canary, "a", "b").verdict == verdict
