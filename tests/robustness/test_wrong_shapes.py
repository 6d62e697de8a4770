"""JSON that parses, with one value of the wrong kind, crashes nothing that reads it.

The authority record is left out, since nobody else writes it.
PLATEAU_TEST_ROUNDS=300 searches for longer.
"""

import json
import os
import random
import shutil
import traceback

from plateau_core.root import authority_home
from tests.robustness.readers import every_reader
from tests.robustness.scene import fill

ROUNDS = int(os.environ.get("PLATEAU_TEST_ROUNDS", "6"))
GONE = object()
WRONG = (GONE, None, True, -1, 1e308, 10**30, float("nan"), "", "x\0\ud800", [], [None], {}, [[1]])


def places(value):
    if isinstance(value, (dict, list)):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def spoiled(text, chance):
    holder = [json.loads(text)]
    parent, key = chance.choice(list(places(holder)))
    parent[key] = chance.choice(WRONG)
    if parent[key] is GONE:
        del parent[key]
    return json.dumps(holder[0]) if holder else ""


def spoil(path, chance):
    text = path.read_text()
    if path.suffix == ".json":
        path.write_text(spoiled(text, chance))
    else:
        lines = [spoiled(x, chance) if chance.random() < 0.5 else x for x in text.splitlines()]
        path.write_text("".join(f"{line}\n" for line in lines))


def test_a_wrong_value_anywhere_is_refused_or_passed_over(project, home, tmp_path):
    fill(project)
    kept = {project.root: tmp_path / "kept project", home: tmp_path / "kept home"}
    for folder, copy in kept.items():
        shutil.copytree(folder, copy)
    crashes = {}
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        for folder, copy in kept.items():
            shutil.rmtree(folder)
            shutil.copytree(copy, folder)
            for path in sorted([*folder.rglob("*.json"), *folder.rglob("*.jsonl")]):
                if chance.random() < 0.5 and not path.is_relative_to(authority_home()):
                    spoil(path, chance)
        if seed % 2:  # so that the transcripts are read again
            for path in project.root.glob(".plateau/receipts.sqlite*"):
                path.unlink()
        for name, reader in every_reader().items():
            try:
                reader(project.root)
            except Exception as error:
                trail = "".join(traceback.format_tb(error.__traceback__)[-3:])
                crashes.setdefault(trail, f"round {seed}, {name}: {error!r}\n{trail}")
    assert not crashes, "\n".join(crashes.values())
