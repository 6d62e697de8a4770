"""A whole proof of everyday changes, beside one run of the gate that it proves."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench.harness import Figure, scratch
from plateau_core.presence import Presence
from plateau_core.tasks.approval import approve, request_approval
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from plateau_core.tasks.verify import verify

MODULES, FUNCTIONS = 30, 10
_PLAN = "- [ ] T1 | do the work | - | GATE: python -m pytest -q | EXPECT: exit0\n"
_TARGET = 5.0


def measure(scale: int) -> Iterator[Figure]:
    ratios = []
    with scratch() as folder:
        for number, (name, change) in enumerate(_CHANGES.items()):
            root = folder / str(number)
            _repository(root, MODULES * scale)
            gate, proof, runs = _prove(root, change)
            ratios.append(proof / gate)
            detail = f"{proof:.1f} s in {runs} runs; the gate = {gate:.1f} s"
            yield Figure(f"proof of {name}", ratios[-1], "x the gate", detail=detail)
    yield Figure("proof, the median", statistics.median(ratios), "x the gate", _TARGET)


def _function(name: str, step: int) -> str:
    return f"\n\ndef {name}(count):\n    return count * {step} + 1\n"


def _test(module: int, name: str, step: int) -> str:
    return f"\n\ndef test_{name}():\n    assert part{module}.{name}(3) == {3 * step + 1}\n"


def _module(module: int, **steps: int) -> dict[str, str]:
    """A module and its tests, with these functions added or changed."""
    steps = {f"rate{each}": each + 2 for each in range(FUNCTIONS)} | steps
    code = "".join(_function(name, step) for name, step in steps.items())
    tests = "".join(_test(module, name, step) for name, step in steps.items())
    return {
        f"shop/part{module}.py": f'"""Part {module}."""\n{code}',
        f"tests/test_part{module}.py": f"from shop import part{module}\n{tests}",
    }


def _fix_with_a_test() -> dict[str, str]:
    files = _module(0)
    files["shop/part0.py"] = files["shop/part0.py"].replace("count * 2 +", "abs(count) * 2 +")
    files["tests/test_part0.py"] += "\n\ndef test_refund():\n    assert part0.rate0(-3) == 7\n"
    return files


def _feature_in_new_files() -> dict[str, str]:
    return {
        "shop/part_new.py": _function("tax", 20).lstrip(),
        "tests/test_new.py": "from shop.part_new import tax\n\n\n"
        "def test_tax():\n    assert tax(3) == 61\n",
    }


def _refactoring() -> dict[str, str]:
    return {"shop/part0.py": _module(0)["shop/part0.py"].replace("count * 2 +", "2 * count +")}


_CHANGES = {
    "a fix with a test": _fix_with_a_test(),
    "a feature in new files": _feature_in_new_files(),
    "a new function with a test": _module(0, tax=20),
    "three functions in three files": _module(0, tax=20) | _module(1, fee=30) | _module(2, tip=40),
    "a refactoring": _refactoring(),
}


def _write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def _repository(root: Path, modules: int) -> None:
    _write(root, {".gitignore": "__pycache__/\n.pytest_cache/\n", "shop/__init__.py": ""})
    for module in range(modules):
        _write(root, _module(module))
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        subprocess.run(["git", *arguments], cwd=root, check=True)


def _prove(root: Path, change: Mapping[str, str]) -> tuple[float, float, int]:
    """The seconds of the gate, those from its result to the end of the proof, and the runs."""
    task = control_task(root)
    approve(request_approval(task, _PLAN), Presence("bench"))
    verify(task)  # As in real use, the gate has run before, so its caches are warm.
    _write(root, change)
    passed_at: list[float] = []
    [result] = verify(task, on_result=lambda _: passed_at.append(time.perf_counter())).results
    seconds = time.perf_counter() - passed_at[0]
    status = task_status(task)
    if not (proof := status.experiments) or not proof.is_complete or proof.findings:
        raise AssertionError(f"the task is {status.label}: {status.reason}")
    return result.seconds, seconds, proof.runs
