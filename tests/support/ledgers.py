"""Simulated sessions, with whatever effect a test puts in. None of these figures is measured."""

import random
from dataclasses import replace

from plateau_bridge.ledger.ledger import save_team_rows
from plateau_bridge.ledger.notes import digest
from plateau_bridge.ledger.row import AfterCompaction, LedgerRow, Probe

ALPHA = 0.9
LOSSES = (0.0, 0.3, 0.7)


def simulate(seed, count, *, role="incumbent", version="3.0", pi=0.3, cost=1.0, **holdout):
    """Sessions that differ widely in length, cost and habit, as real ones do."""
    draw = random.Random(f"{seed}:{role}")
    return [
        replace(
            _session(draw, pi, cost, **holdout),
            id=digest(f"{seed}:{role}:{number}", ""),
            session=digest(f"{seed}:{role}:{number}"),
            role=role,
            bridge_version=version,
        )
        for number in range(count)
    ]


def _session(draw, pi, cost, *, holdout=0.5, cut=0.0, spread=0.5, probes=9, rereads=0.1):
    """The index takes the share `cut` off re-reading, and gives back `pi` of what is forgotten."""
    turns, habit = draw.randint(4, 40), rereads * draw.lognormvariate(0, spread)
    compactions = [_compaction(draw, holdout, habit, cut) for _ in range(draw.randint(1, 4))]
    return LedgerRow(
        "",
        "",
        model="claude-simulated",
        turns=turns,
        steps=turns * 8,
        receipts=turns * 10,
        tokens_in=int(turns * 400_000 * cost * draw.lognormvariate(-(spread**2) / 2, spread)),
        injections=sum(each.index == "given" for each in compactions),
        injection_chars=6000 * sum(each.index == "given" for each in compactions),
        rederivations=round(turns * habit * 10),
        compactions=tuple(compactions),
        probes=tuple(_probe(draw, number % 3, holdout, pi) for number in range(probes)),
    )


def _compaction(draw, holdout, habit, cut):
    given, calls = draw.random() >= holdout, draw.randint(30, 150)
    again = sum(draw.random() < habit * (1 - cut * given) for _ in range(calls))
    return AfterCompaction("given" if given else "withheld", round(100 * holdout), calls, again)


def _probe(draw, bucket, holdout, pi):
    index = "none" if bucket == 0 else "given" if draw.random() >= holdout else "withheld"
    recall = ALPHA * (1 - LOSSES[bucket] * (1 - pi * (index == "given")))
    verdict = "exact" if draw.random() < recall else "wrong"
    return Probe("read", verdict, (5_000, 40_000, 90_000)[bucket], bucket, index)


def trial(project, *, pi=0.8, count=24, version="wide"):
    """A project whose teammates have tried a canary. With the usual `pi` it earns promotion."""
    project.write("bridge.toml", 'version = "3.0"\n\n[lab]\nholdout_rate = 0.5\n')
    project.write(
        "bridge.canary.toml",
        f'version = "{version}"\n\n[lab]\nholdout_rate = 0.5\n\n[selector]\ntau_turns = 6\n',
    )
    steady = {"spread": 0.02, "probes": 30, "cut": 0.4}
    rows = simulate(1, count, **steady)
    rows += simulate(1, count, role="canary", version=version, pi=pi, **steady)
    save_team_rows(project.root, rows)
    return rows
