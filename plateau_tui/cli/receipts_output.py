"""Receipts, sessions and curves as the command line prints them."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from plateau_bridge.hosts.reading import programs, transcript_homes
from plateau_bridge.sessions.curve import Curve
from plateau_bridge.sessions.hosts import labels_hosts
from plateau_bridge.store.receipts import Receipt
from plateau_bridge.store.sessions import Session
from plateau_core.clock import iso_time
from plateau_core.text import clip, compact_number, counted, short_id
from plateau_tui.cli.common import (
    project_root,
    say,
    say_json,
)

_BARS = "▁▂▃▄▅▆▇█"
_SHOWN_JUMPS = _SHOWN_ELSEWHERE = 5


def nothing_yet(root: Path | None = None) -> str:
    from plateau_bridge.board.project import sessions_elsewhere  # slow, and seldom needed

    if elsewhere := sessions_elsewhere(project_root(root))[:_SHOWN_ELSEWHERE]:
        found = (
            f"  {short_id(s.id)}  {clip(s.title, 50)}  in {s.checkout.root}" for s in elsewhere
        )
        opening = "This repository's sessions are in its other worktrees. Give one as --root:"
        return "\n".join((opening, *found))
    return f"No session of this project was found in {transcript_homes()}. Run {programs()} here."


def _width() -> int:
    return shutil.get_terminal_size((160, 24)).columns


def stream_json(receipts: Iterable[Receipt]) -> None:
    """One receipt a line, so that a million never sit in memory."""
    opening = "["
    for receipt in receipts:
        print(opening + "\n  " + json.dumps(vars(receipt)), end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def show_receipts(receipts: Iterable[Receipt], hosts: Mapping[str, str]) -> bool:
    session, width, labelled = None, _width(), labels_hosts(hosts.values())
    for receipt in receipts:
        if receipt.session != session:
            session = receipt.session
            host = f"  {hosts.get(session, '')}" * labelled
            say(f"session {clip(session, 40)}{host}  {iso_time(receipt.time)}")
        who = f"[{receipt.agent.removeprefix('subagent:')}] " if receipt.agent_id else ""
        tool = (
            f"{receipt.tool} " if receipt.kind == "tool" and receipt.tool != receipt.target else ""
        )
        head = f"  r{receipt.id:<5} {receipt.outcome:<4} {receipt.kind:<7} "
        say(head + clip(who + tool + receipt.target, max(width - len(head), 20)))
        if receipt.failed:
            say(" " * len(head) + clip(f"↳ {receipt.detail}", max(width - len(head), 20)))
    return session is not None


def show_sessions(root: Path, sessions: list[Session], as_json: bool) -> None:
    if as_json:
        say_json([asdict(session) for session in sessions])
        return
    labelled = labels_hosts(each.host for each in sessions)
    for each in sessions:
        name = f"{clip(each.id, 36):<36}  {each.host:<8}" if labelled else clip(each.id, 36)
        head = f"{name}  {iso_time(each.updated)}  {counted(each.receipts, 'receipt')}  "
        say(head + clip(each.title, max(_width() - len(head), 20)))
    if not sessions:
        say(nothing_yet(root))


def curve_json(curve: Curve) -> dict[str, Any]:
    return {
        "session": curve.session or None,
        "model": curve.model or None,
        "points": curve.points,
        "compactions": curve.compactions,
        "slope": curve.slope,
        "window": curve.limit and curve.limit.window,
        "threshold": curve.limit and curve.limit.tokens,
        "window_source": curve.limit and curve.limit.source,
        "steps_left": curve.steps_left,
        "largest": [
            {
                "step": jump.position,
                "added": jump.added,
                "receipt": jump.receipt and jump.receipt.id,
                "target": jump.receipt and jump.receipt.target,
            }
            for jump in curve.largest
        ],
    }


def show_curve(root: Path, curve: Curve, host: str) -> None:
    if not curve.points:
        say("No reply of the model has been recorded yet." if curve.session else nothing_yet(root))
        return
    label = host * labels_hosts([host])
    facts = [curve.session, label, curve.model, counted(len(curve.points), "step")]
    if curve.compactions:
        facts.append(counted(len(curve.compactions), "compaction"))
    say(" · ".join(clip(fact, 60) for fact in facts if fact))
    say(_sparkline(curve, min(_width(), 80)))
    if curve.current is None:
        say("now      just compacted; known again at the next reply")
    else:
        say(f"now      {compact_number(curve.current)} tokens, {curve.slope:+,.0f} a step")
    if curve.limit is None:
        say("limit    not known yet; set context.limit for a forecast")
    else:
        say(f"limit    {compact_number(curve.limit.tokens)}, {curve.limit.describe()}")
    if curve.steps_left is not None:
        say(f"left     about {counted(curve.steps_left, 'step')}")
    for index, jump in enumerate(curve.largest[:_SHOWN_JUMPS]):
        call = jump.receipt
        cause = f"r{call.id} {call.kind} {call.target}" if call else f"step {jump.position}"
        head = f"{'' if index else 'largest':<9}{'+' + compact_number(jump.added):<7}"
        say(head + clip(cause, max(_width() - len(head), 20)))


def _sparkline(curve: Curve, width: int) -> str:
    """Each column is the highest of its steps; `┊` marks a compaction."""
    span = -(-len(curve.points) // max(width - min(len(curve.compactions), width // 2), 1))
    top, marks = max(*curve.points, 1), {position // span for position in curve.compactions}
    line = ""
    for column, start in enumerate(range(0, len(curve.points), span)):
        height = max(curve.points[start : start + span]) * (len(_BARS) - 1) // top
        line += "┊" * (column in marks) + _BARS[height]
    return line[:width]
