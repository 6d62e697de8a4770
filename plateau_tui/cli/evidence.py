"""`plateau compare` and `plateau seal`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from plateau_core.arms import read_arm, seal_fault
from plateau_core.errors import PlateauError
from plateau_core.metrics import Arm, Comparison, compare_arms
from plateau_core.seals import SealCheck, check_seal, seal
from plateau_core.text import counted
from plateau_tui.cli.common import JsonOption, answer, say, say_json, warn


def compare_command(
    control: Annotated[Path, typer.Argument(metavar="A", help="The control: full history.")],
    plateau: Annotated[Path, typer.Argument(metavar="B", help="The bounded arm.")],
    as_json: JsonOption = False,
) -> None:
    """Score two arms, each a completion record, a meter or a run's folder.

    Any verdict exits 0. A sealed record that has changed is not scored, and exits 1.
    """
    if faults := [fault for path in (control, plateau) if (fault := seal_fault(path))]:
        for fault in faults:
            warn(fault)
        answer(False)
    show_comparison(compare_arms(read_arm(control), read_arm(plateau)), as_json)


def show_comparison(result: Comparison, as_json: bool = False) -> None:
    arms = {"control": result.control, "plateau": result.plateau}
    if as_json:
        summary = {"verdict": result.verdict, "reason": result.reason, "interval": result.interval}
        say_json(summary | {role: _arm_json(arm) for role, arm in arms.items()})
        return
    say(f"{result.verdict}: {result.reason}")
    for role, arm in arms.items():
        steps = counted(len(arm.tokens), "step")
        say(f"  {role}  slope {arm.slope}  {steps}, {arm.completion:.0%} complete  ({arm.name})")
    if result.interval:
        low, high = result.interval
        say(f"  difference in tokens a step, 95% bootstrap interval: {low} to {high}")


def _arm_json(arm: Arm) -> dict[str, object]:
    return {"slope": arm.slope, "steps": len(arm.tokens), **asdict(arm)}


def seal_command(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE", help="The files to seal.")
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(metavar="M", help="The manifest to add the files to.")
    ] = None,
    check: Annotated[Path | None, typer.Option(metavar="M", help="The manifest to check.")] = None,
    base: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="What paths are relative to (default: M's folder)."),
    ] = None,
    kind: Annotated[str, typer.Option(help="A label for the files.")] = "raw",
    head: Annotated[
        str, typer.Option(metavar="HASH", help="With --check: a head that the chain must reach.")
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Seal files into a hash-chained manifest, or check one (exit 1 if anything changed)."""
    if check and not (files or manifest):
        result = check_seal(check, base=base, head=head)
        if as_json:
            say_json({"ok": result.ok, **asdict(result)})
        else:
            _show_check(result)
        answer(result.ok)
    if check or not (files and manifest):
        raise PlateauError("give either FILE... with --manifest M, or --check M alone")
    new_head = seal(files, manifest, base=base, kind=kind)
    if as_json:
        say_json({"sealed": [str(file) for file in files], "head": new_head})
    else:
        say(f"sealed {counted(len(files), 'file')}; head {new_head}")


def _show_check(result: SealCheck) -> None:
    findings = {
        "chain": result.chain_faults,
        "tampered": result.tampered,
        "missing": result.missing,
        "unlisted": result.unlisted,
    }
    for label, names in findings.items():
        for name in names:
            say(f"{label:<9} {name}")
    chain = "broken" if result.chain_faults else "whole"
    files = f"{len(result.intact)} of {counted(result.entries, 'file')} intact"
    say(f"{'OK' if result.ok else 'FAILED'}: chain {chain}, {files}")
