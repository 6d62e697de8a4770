"""The files that runners left in a probe's folder, as one report.

A file is one run of one runner, a JSON object a line: `start`, then `test` and `broken` events,
then `end`. Go and Cargo leave their own output after the first line, which is translated here.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from plateau_core.files import text_or_empty
from plateau_core.loose import as_mapping, as_number, as_text
from plateau_core.proof.reports.compiled import Event, cargo_events, go_events
from plateau_core.proof.reports.model import CaseOutcome, TestReport, TestResult
from plateau_core.redact import redact
from plateau_core.root import relative
from plateau_core.text import clip, without_colour

_KEPT_CHARS, _LINE_CHARS, _LEAD_CHARS = 400, 80, 20
# They point at the line above, which makes no sense once the message is one line.
_DIFF_MARKS = re.compile(r"(?m)^\s*\? [-+^ \t]*$")
_OUTCOMES = {outcome.value: outcome for outcome in CaseOutcome}
_LITERAL_FIRST = re.compile(
    r"""(?:assert\s+|(?:Equal|_eq!)\(\s*)(?:[-\d"'\[{]|vec!|(?:None|Some|Ok|[Tt]rue|[Ff]alse)\b)"""
)


def read_report(folder: Path, root: str) -> TestReport:
    runners, tests, broken, ended_early = {}, [], {}, False
    source = cache(lambda file: text_or_empty(os.path.join(root, file)))
    for path in sorted(folder.iterdir()):
        events = list(_events(path, root))
        runner = as_text(events[0].get("runner")) if events else ""
        if not runner:
            continue
        runners[runner] = True
        ended_early |= events[-1].get("event") != "end"
        for event in events:
            if event.get("event") == "test" and as_text(event.get("outcome")) in _OUTCOMES:
                tests.append(_result(runner, event, root, source))
            elif event.get("event") == "broken":
                broken[clip(_cleaned(event.get("message"), root), _KEPT_CHARS)] = True
    return TestReport(tuple(runners), tuple(tests), ended_early, tuple(broken))


def _events(path: Path, root: str) -> Iterator[Mapping[str, Any]]:
    first, *lines = path.read_text("utf-8", "replace").split("\n")
    start = _parsed(first)
    yield start
    cwd = as_text(start.get("cwd"))
    if start.get("runner") == "cargo":
        yield from cargo_events([without_colour(line) for line in lines], root)
    elif start.get("runner") == "go":
        yield from go_events([_parsed(line) or {"Output": line} for line in lines], cwd)
    else:
        yield from filter(None, map(_parsed, lines))


def _parsed(line: str) -> Event:
    with suppress(ValueError, RecursionError):
        return as_mapping(json.loads(line))
    return {}


def _result(runner: str, event: Event, root: str, source: Callable[[str], str]) -> TestResult:
    file = relative(root, as_text(event.get("file")))
    line = int(as_number(event.get("line"))) or _line_of(as_text(event.get("title")), source(file))
    expected, got = event.get("expected"), event.get("got")
    if "left" in event:
        # `==` has no expected side. By custom it is the right one, unless the left is a literal.
        statement = " ".join(source(file).split("\n")[line - 1 : line])
        sides = event.get("left"), event.get("right")
        expected, got = sides if _LITERAL_FIRST.search(statement) else sides[::-1]
    return TestResult(
        runner,
        file,
        as_text(event.get("name")).replace(root + os.sep, ""),
        _OUTCOMES[event["outcome"]],
        line,
        clip(_DIFF_MARKS.sub("", _cleaned(event.get("message"), root)), _KEPT_CHARS),
        *_near_the_difference(_cleaned(expected, root), _cleaned(got, root)),
    )


def _line_of(title: str, text: str) -> int:
    for form in ("def {}(", "func {}(", "fn {}(", "'{}'", '"{}"', "`{}`") if title else ():
        if (position := text.find(form.format(title))) >= 0:
            return text.count("\n", 0, position) + 1
    return 0


def _cleaned(value: object, root: str) -> str:
    text = without_colour(as_text(value)).replace(root + os.sep, "")
    return redact(text) if text else ""


def _near_the_difference(*sides: str) -> list[str]:
    """Two long values that begin alike would be clipped to the same words."""
    alike = len(os.path.commonprefix(sides))  # noqa: RUF071
    is_late = (
        alike > 2 * _LEAD_CHARS and sides[0] != sides[1] and max(map(len, sides)) > _LINE_CHARS
    )
    return [clip(f"…{s[alike - _LEAD_CHARS :]}" if is_late else s, _KEPT_CHARS) for s in sides]
