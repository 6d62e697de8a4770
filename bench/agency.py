"""The loop over 500 steps. The worker is scripted, so this measures the driver and no model."""

from __future__ import annotations

import gc
import json
import subprocess
import sys
import threading
import tracemalloc
from array import array
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Figure, scratch
from plateau_core.agency.audit import AuditJob
from plateau_core.agency.config import AuditOptions
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.loop import Controls, serve_forever
from plateau_core.agency.model import Budget, RunSpec
from plateau_core.agency.progress import Record
from plateau_core.agency.worker import Assignment, Reply
from plateau_core.metrics import slope

STEPS = 500
WARM_UP = 100
_SAMPLE_EVERY = 20


class _Talkative:
    """The worst case for the signal: a finding, a fact and a lesson at every step."""

    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        answer = {
            "class": "audit",
            "finding": f"{assignment.file} trusts its caller",
            "evidence": [{"location": f"{assignment.file}:1", "observed": "value = 1"}],
            "pattern_key": "unchecked-input",
            "carry": f"what was learned from {assignment.file}, " + "at some length " * 6,
        }
        return Reply(answer, tokens=50_000, transcript="x" * 200_000)


class _Meter(Controls):
    """Its own room is taken at the start, so that it is not measured as growth."""

    def __init__(self, steps: int) -> None:
        self.prompts = array("q", [0] * steps)
        self.memory = array("q", [0] * ((steps - WARM_UP) // _SAMPLE_EVERY + 1))

    def on_step(self, record: Record) -> None:
        self.prompts[record.step - 1] = record.prompt_tokens
        if record.step >= WARM_UP and record.step % _SAMPLE_EVERY == 0:
            gc.collect()
            sample = (record.step - WARM_UP) // _SAMPLE_EVERY
            self.memory[sample] = tracemalloc.get_traced_memory()[0]


def _repository(root: Path, files: int) -> None:
    root.mkdir()
    for number in range(files):
        (root / f"module_{number}.py").write_text("value = 1\n")
    for command in ("init", "-q"), ("add", "."):
        subprocess.run(["git", *command], cwd=root, check=True)


def _drive(root: Path, steps: int) -> None:
    meter, run = _Meter(steps), RunFolder.create(root, RunSpec("audit", Budget(steps=steps)))
    report = serve_forever(AuditJob(root, AuditOptions()), _Talkative(), run, meter)
    assert report.covered == steps, report
    print(json.dumps([meter.prompts[WARM_UP:].tolist(), meter.memory.tolist()]))


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        _repository(folder / "repository", STEPS * scale)
        # Traced from its first byte: a table that was made earlier would count as new when resized.
        driver = [sys.executable, "-X", "tracemalloc", "-m", __name__, folder / "repository"]
        output = subprocess.check_output(
            [*driver, str(STEPS * scale)], cwd=Path(__file__).parents[1]
        )
    prompts, memory = json.loads(output)
    detail = (
        f"{min(prompts):,} to {max(prompts):,} tokens over {len(prompts):,} steps; scripted worker"
    )
    yield Figure("agency: prompt slope after warm-up", slope(prompts), "tokens/step", 1, detail)
    detail = f"{memory[0] / 1e6:.2f} MB at step {WARM_UP}, {memory[-1] / 1e6:.2f} MB at the end"
    # What is left is each covered item's pattern key and step number, which the backlog bounds.
    growth = slope(memory) / _SAMPLE_EVERY
    yield Figure("agency: driver's memory after warm-up", growth, "bytes/step", 250, detail)


if __name__ == "__main__":
    _drive(Path(sys.argv[1]), int(sys.argv[2]))
