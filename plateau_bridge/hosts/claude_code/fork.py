"""One question to a copy of a session, and the most that its answer can cost."""

from __future__ import annotations

import json
import os
import re
import tempfile
import threading
from dataclasses import replace

from plateau_bridge.hosts.claude_code.cli import HeadlessCall, call_claude
from plateau_bridge.hosts.json_lines import read_lines
from plateau_bridge.model.headless import HeadlessResult
from plateau_core.errors import StrPath

ANSWER_SECONDS = 120
_ANSWER_TOKENS = 600
_OUTPUT_PRICE_FACTOR = 5
# The question, the last reply, and whatever the host adds when it resumes.
_EXTRA_TOKENS = 5000
_MARGIN = 1.25
_LONG_CONTEXT = 200_000  # past which some models charge double
# Dollars for a million input tokens: the highest list price that we know in each family.
_PRICES = (
    (r"3-opus|opus-4(?:-[01]\b|-20|$)", 15.0),
    (r"opus", 5.0),
    (r"sonnet", 3.0),
    (r"haiku", 1.0),
)
_UNKNOWN_PRICE = 15.0
# The host checks its budget after each reply, so the least budget buys exactly one.
_ONE_REPLY_USD = 0.0001
_ONE_PLAIN_REQUEST = {
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(_ANSWER_TOKENS),
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "MAX_THINKING_TOKENS": "0",
    "DISABLE_COMPACT": "1",
    "DISABLE_PROMPT_CACHING": "1",  # writing a cache that nobody reads costs extra
}


def most_usd(model: str, context: int) -> float:
    """An upper bound, at list prices, on one `ask_fork` of a session this large."""
    price = next((usd for family, usd in _PRICES if re.search(family, model)), _UNKNOWN_PRICE)
    tokens = (context + _EXTRA_TOKENS) * _MARGIN
    if tokens > _LONG_CONTEXT:
        price *= 2
    return (tokens + _ANSWER_TOKENS * _OUTPUT_PRICE_FACTOR) * price / 1_000_000


def ask_fork(
    root: StrPath, transcript: str, size: int, model: str, question: str, cancel: threading.Event
) -> HeadlessResult:
    """Ask the session as it stood at `size` bytes. The host never opens the real transcript."""
    with tempfile.TemporaryDirectory(prefix="plateau-") as folder:
        copy = os.path.join(folder, "fork.jsonl")
        _copy(transcript, size, copy)
        call = HeadlessCall(
            question,
            root,
            model=model,
            max_turns=1,
            max_usd=_ONE_REPLY_USD,
            timeout=ANSWER_SECONDS,
            settings={"env": _ONE_PLAIN_REQUEST, "fastMode": False},
            resume=copy,
            transcript=True,
            env=_ONE_PLAIN_REQUEST,
        )
        result = call_claude(call, cancel)
    # A call that ends on its budget has no final text, so the reply is read from its stream.
    answer = result.transcript.rpartition("assistant: ")[2] if result.tokens else ""
    return replace(result, text=answer)


def _copy(transcript: str, size: int, copy: str) -> None:
    """Less its running cost, which the fork would report as its own."""
    with open(copy, "w", encoding="utf-8") as file:
        for line in read_lines(transcript):
            if line.end > size:
                break
            if line.row and line.row.get("type") != "cost-state":
                file.write(json.dumps(line.row, separators=(",", ":")) + "\n")
