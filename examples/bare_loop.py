"""The Plateau loop with no agent: inflate, work, gate, carry, emit.

The "work" is scripted. Each step writes one file and makes two claims, one of them with no
measurement; step 4 also rewrites an earlier file. Only `blob` passes from step to step.
"""

import tempfile
from pathlib import Path

from plateau_core import Fact, Signal, carry, emit, gate, inflate, measure, slope

STEPS = 40
CAP = 400


def work(step: int, root: Path) -> list[Fact]:
    name = f"part{step}.txt"
    (root / name).write_text(f"{step * step}\n")
    if step == 4:
        (root / "part2.txt").write_text("something else\n")
    return [Fact(f"{step} squared is {step * step}", measure(name, root)), Fact("all tests pass")]


def main() -> None:
    blob = emit(Signal(open_goals=("tabulate the squares",), stance="one file a step"))
    sizes = []
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for step in range(1, STEPS + 1):
            grounded = inflate(blob, root)
            verdict = gate(work(step, root), root)
            carried = carry(grounded.signal, verdict.admitted, max_chars=CAP)
            blob = emit(carried.signal)
            sizes.append(carried.signal.size)
            for refused in verdict.refused if step == 1 else ():
                print(f"step {step}: refused {refused.fact.claim!r}: {refused.reason}")
            for stale in grounded.stale:
                print(f"step {step}: stale {stale.fact.claim!r}: {stale.reason}")
    growth = slope(sizes[STEPS // 2 :])
    print(f"after {STEPS} steps: {sizes[-1]} of {CAP} characters, growing {growth:+.1f} a step")


if __name__ == "__main__":
    main()
