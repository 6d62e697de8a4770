"""`model.toml`: the recall model for each model and settings version that has enough probes."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tomli

from plateau_bridge.lab.rates import (
    by_model_and_version,
    fit_forgetting,
    mean_grade,
    per_turn,
    sessions_of,
    tokens_per_turn,
)
from plateau_bridge.lab.stats import rate
from plateau_bridge.ledger.row import GIVEN, LedgerRow
from plateau_core.errors import PlateauError, StrPath
from plateau_core.files import read_text, write_atomic
from plateau_core.root import writable_path
from plateau_core.text import counted

MODEL_FILE = "model.toml"
FEWEST_SESSIONS = 5
_OUR_RUN = "plateau fit"
_SEED_TOLERANCE = 0.01
_FITTED = ("alpha", "lambda_by_lag", "pi_by_comp", "recall_by_comp")
_CELL_START = re.compile(r"(?m)^(?=[ \t]*\[\[[ \t]*cell[ \t]*\]\])")

Cell = dict[str, Any]


@dataclass(frozen=True)
class Fit:
    written: tuple[Cell, ...] = ()
    skipped: tuple[str, ...] = ()  # each group that got no cell, and why

    @property
    def summary(self) -> str:
        if self.written:
            return f"Wrote {counted(len(self.written), 'cell')} to {MODEL_FILE}."
        return f"Not enough data to fit anything new; {MODEL_FILE} was left as it was."


def fit_model(root: StrPath, rows: Sequence[LedgerRow], date: str) -> Fit:
    """Other cells, and the comments around them, stay as they were written."""
    path = writable_path(root, MODEL_FILE)
    head, blocks = _read_cells(path)
    written, skipped = [], []
    for (model, version), sessions in by_model_and_version(sessions_of(rows)).items():
        cell = fit_cell(sessions, date)
        place = next((n for n, (old, _) in enumerate(blocks) if _is_same(old, cell)), len(blocks))
        old = blocks[place][0] if place < len(blocks) else None
        if reason := _why_not(cell, old):
            skipped.append(f"{model}, bridge {version}: {reason}")
            continue
        blocks[place : place + 1] = [(cell, _cell_text({**(old or {}), **cell}))]
        written.append(cell)
    if written:
        parts = [head, *(text for _, text in blocks)]
        write_atomic(path, "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n")
    return Fit(tuple(written), tuple(skipped))


def fit_cell(sessions: Sequence[LedgerRow], date: str) -> Cell:
    forgetting = fit_forgetting(sessions)
    crossings = sorted({probe.crossed for session in sessions for probe in session.probes})

    def bridged(crossed: int) -> float | None:
        return mean_grade(
            sessions, lambda p: p.crossed == crossed and (p.index == GIVEN or not crossed)
        )

    return _known(
        {
            "model_id": sessions[0].model,
            "bridge_version": sessions[0].bridge_version,
            "run_id": f"{_OUR_RUN} {date}",
            "sessions": len(sessions),
            "probes": sum(len(session.probes) for session in sessions),
            "alpha": forgetting.alpha,
            "lambda_by_lag": _known({f"l{n}": loss for n, loss in enumerate(forgetting.losses)}),
            "pi_by_comp": _known(
                {f"c{n}": forgetting.restored(bridged(n), n) for n in crossings if n}
            ),
            "recall_by_comp": _known({f"c{n}": bridged(n) for n in crossings}),
            "receipts_per_turn": rate(per_turn(sessions, lambda row: row.receipts)).value,
            "compactions_per_turn": rate(per_turn(sessions, lambda r: len(r.compactions))).value,
            "tokens_per_turn": rate(tokens_per_turn(sessions)).value,
            "last_updated": date,
        }
    )


def _known(values: Mapping[str, Any]) -> Cell:
    return {
        name: round(value, 4) if isinstance(value, float) else value
        for name, value in values.items()
        if value is not None
    }


def _is_same(old: Cell, new: Cell) -> bool:
    return all(old.get(key) == new[key] for key in ("model_id", "bridge_version"))


def _why_not(cell: Cell, old: Cell | None) -> str:
    if cell["sessions"] < FEWEST_SESSIONS:
        return f"{counted(cell['sessions'], 'session')}; needs {FEWEST_SESSIONS}"
    if "alpha" not in cell:
        return "no shadow probe of a fresh fact"
    is_seeded = old is not None and not str(old.get("run_id")).startswith(_OUR_RUN)
    if old and is_seeded and not all(_agree(old.get(key), cell[key]) for key in _FITTED):
        return f"its cell was seeded by hand, and the fit differs by over {_SEED_TOLERANCE}"
    return ""


def _agree(old: object, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(name in new and _agree(value, new[name]) for name, value in old.items())
    if isinstance(old, int | float) and isinstance(new, int | float):
        return round(abs(old - new), 6) <= _SEED_TOLERANCE
    return old is None


def _read_cells(path: str) -> tuple[str, list[tuple[Cell, str]]]:
    """The text before the first cell, and each cell with its own text."""
    text = read_text(path) or ""
    head, *blocks = _CELL_START.split(text)
    try:
        cells = tomli.loads(text).get("cell", [])
        alone = [tomli.loads(block) for block in blocks]
    except (ValueError, RecursionError) as error:
        cause, line = getattr(error, "msg", "nested too deeply"), getattr(error, "lineno", None)
        raise PlateauError(f"not valid TOML ({cause})", file=path, line=line) from error
    if not isinstance(cells, list) or alone != [{"cell": [cell]} for cell in cells]:
        raise PlateauError(
            "holds something other than [[cell]] tables after its first",
            file=path,
            fix="move that above them",
        )
    return head, list(zip(cells, blocks, strict=True))


def _cell_text(cell: Cell) -> str:
    return "\n".join(["[[cell]]", *_assignments(cell)])


def _assignments(table: Mapping[str, object]) -> list[str]:
    return [
        f"{name if name.isidentifier() and name.isascii() else _toml(name)} = {_toml(value)}"
        for name, value in table.items()
    ]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_assignments(value)) + " }" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
