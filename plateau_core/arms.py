"""Reading one arm of a comparison from a completion record or a meter."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from plateau_core.errors import PlateauError, Problem
from plateau_core.files import parse_json, read_text
from plateau_core.loose import as_mapping, as_number
from plateau_core.metrics import Arm
from plateau_core.seals import MANIFEST, check_seal

_FILES_OF_A_RUN = ("completion.json", "kpis.jsonl", "meter.jsonl")
_METER_ENDINGS = (".jsonl", ".ndjson")
_TOKEN_KEYS = ("context_tokens", "prompt_tokens", "worker_prompt_tokens", "orch_signal_tokens")
_COMPLETED = ("gated", "found", "trivial", "duplicate")
_MAX_TOKENS = 1e12


def arm_file(path: Path) -> Path:
    """`path`, or the record inside it if it is a run's folder."""
    if not path.is_dir():
        return path
    for name in _FILES_OF_A_RUN:
        if (path / name).exists():
            return path / name
    raise PlateauError(f"holds none of {', '.join(_FILES_OF_A_RUN)}", file=path)


def seal_fault(path: Path) -> Problem | None:
    """What is wrong with the arm's seal, if a manifest in its folder or the one above lists it."""
    record = arm_file(path).resolve()
    for folder in record.parents[:2]:
        if not (folder / MANIFEST).is_file():
            continue
        check = check_seal(folder / MANIFEST)
        if check.chain_faults:
            return Problem(folder / MANIFEST, check.chain_faults[0])
        if record.relative_to(folder).as_posix() in check.tampered:
            return Problem(path, "changed after it was sealed")
    return None


def read_arm(path: Path) -> Arm:
    """An arm from `{"context": [...], "completion": true}`, or from one JSON row a step.

    A broken row is an error: a verdict on part of a run would look like one on all of it.
    """
    path = arm_file(path)
    text = read_text(path)
    if text is None:
        raise PlateauError("no such file", file=path)
    if path.suffix.lower() in _METER_ENDINGS:
        lines = enumerate(text.split("\n"), 1)
        rows = [parse_json(line, path, number) for number, line in lines if line.strip()]
        return Arm(path.resolve().parent.name, _tokens(rows, path), _share_completed(rows))
    record = parse_json(text, path)
    steps = record.get("context") or record.get("steps") if isinstance(record, dict) else None
    if not isinstance(steps, list):
        raise PlateauError('has no "context" list of tokens per step', file=path)
    return Arm(str(record.get("arm") or path.stem), _tokens(steps, path), _completion(record, path))


def plotted_tokens(path: Path) -> tuple[tuple[float, ...], list[Problem]]:
    """The steps that can be read, and the rows left out: a model may have written the meter."""
    path = arm_file(path)
    text = read_text(path) if path.suffix.lower() in _METER_ENDINGS else None
    rows: dict[int, Any] = {}
    problems = []
    for number, line in enumerate((text or "").split("\n"), 1):
        try:
            if line.strip():
                rows[number] = parse_json(line, path, number)
        except PlateauError:
            problems.append(Problem(path, "not valid JSON; skipped", number))
    key = _token_key(list(rows.values()))
    counts = {number: as_number(as_mapping(row).get(key)) for number, row in rows.items()}
    if not (tokens := tuple(filter(None, counts.values()))):
        return read_arm(path).tokens, []
    lacking = [number for number, count in counts.items() if not count]
    problems += [Problem(path, f"no count in {key}; skipped", number) for number in lacking]
    return tokens, sorted(problems, key=lambda problem: problem.line or 0)


def _token_key(steps: list[Any]) -> str:
    rows = [step for step in steps if isinstance(step, dict)]
    return next((key for key in _TOKEN_KEYS if any(row.get(key) for row in rows)), _TOKEN_KEYS[0])


def _tokens(steps: list[Any], path: Path) -> tuple[float, ...]:
    key = _token_key(steps)
    values = [step.get(key) if isinstance(step, dict) else step for step in steps]
    return tuple(_number(value, f"step {n}", path) for n, value in enumerate(values, 1))


def _completion(record: dict[str, Any], path: Path) -> float:
    stated = record.get("completion")
    if stated is None:
        raise PlateauError('has no "completion"', file=path, fix="give true, false or a share")
    values = stated if isinstance(stated, list) and stated else [stated]
    shares = [float(v) if isinstance(v, bool) else _number(v, "completion", path) for v in values]
    return sum(shares) / len(shares)


def _share_completed(rows: list[Any]) -> float:
    outcomes = [row["outcome"] for row in rows if isinstance(row, dict) and "outcome" in row]
    return sum(outcome in _COMPLETED for outcome in outcomes) / len(outcomes) if outcomes else 1.0


def _number(value: object, what: str, path: Path) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not 0 <= value < _MAX_TOKENS
    ):
        raise PlateauError(f"{what} needs a number, not {value!r:.40}", file=path)
    return value
