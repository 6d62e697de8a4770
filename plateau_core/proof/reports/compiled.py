"""What `go test -json` and `cargo test` printed, as a probe's events."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from plateau_core.content.kinds import BUILD_FOLDERS, VENDOR_FOLDERS
from plateau_core.files import text_or_empty
from plateau_core.loose import as_text

Event = Mapping[str, Any]

_OUTCOMES = {
    "pass": "passed",
    "fail": "failed",
    "skip": "skipped",
    "ok": "passed",
    "FAILED": "failed",
    "ignored": "skipped",
}
_GO_PLACE = re.compile(r"^\s+([\w.-]+\.go):(\d+): ?((?s:.*))", re.MULTILINE)
_GO_FRAME = re.compile(r"^\s*(?:=== \w+|--- \w+:) .*\n?", re.MULTILINE)
_GO_VALUES = (
    re.compile(r"expected: (?P<expected>.*)\n\s*actual +: (?P<got>.*)"),
    re.compile(r"(?:\bgot:?| =) (?P<got>.+?)[,;]?\s+(?:want(?:ed)?|expected):? (?P<expected>.+)"),
    re.compile(
        r"(?i)\b(?:want|expected):? (?![\w ]+[.:] (?:want|expected)\b)"  # Not "the expected text."
        r"(?P<expected>.+?)[,;]?\s+(?:but )?got:? (?P<got>.+)"
    ),
)
_GO_COMPILER = re.compile(r"\S+\.go:\d+:\d+: .*")
_CARGO_TARGET = re.compile(r"\s+Running (?:unittests )?(\S+) \(.*?([\w-]+)-\w+\)")
_CARGO_TEST = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)")
_CARGO_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\)")
_CARGO_PANIC = re.compile(r"panicked at (\S+):(\d+):\d+:\n((?s:.*?))(?:\nnote: |\nstack back|\Z)")
_CARGO_SIDES = re.compile(r"`left == right`(?s:.*?)\n +left: (?P<left>.*)\n +right: (?P<right>.*)")
_CARGO_COMPILER = re.compile(r"^error(?:\[\w+\])?: (.*)\n +--> (\S+)", re.MULTILINE)


def go_events(records: Sequence[Event], cwd: str) -> Iterator[Event]:
    output: dict[tuple[str, str], list[str]] = defaultdict(list)
    running, files = set(), cache(lambda package: _go_test_files(package, cwd))
    for record in records:
        package, test, action = (as_text(record.get(key)) for key in ("Package", "Test", "Action"))
        text = as_text(record.get("Output"))
        output[package, test].append(text)
        if not package and (error := _GO_COMPILER.match(text)):
            yield {"event": "broken", "message": error[0]}
        elif not test and re.match(r"FAIL\s.*\[(?:build|setup) failed\]", text):
            yield {"event": "broken", "message": text}
        elif test and action == "run" and not test.startswith("Benchmark"):
            running.add((package, test))
        elif action == "pass" and "--- PASS" not in "".join(output[package, test]):
            continue  # Go passes a test whose process exits with 0 in the middle of it.
        elif test and action in _OUTCOMES:
            running.discard((package, test))
            title = test.partition("/")[0]
            file = files(package).get(title, "")
            said = _go_failure("".join(output[package, test]), file) if action != "pass" else {}
            yield {**_test(file, test, action), "title": title, **said}
    if not running:
        yield {"event": "end"}


def _go_failure(output: str, file: str) -> Event:
    output = _GO_FRAME.sub("", output)
    place = _GO_PLACE.search(output)
    values = next(filter(None, (pattern.search(output) for pattern in _GO_VALUES)), None)
    return {
        "line": place[2] if place and place[1] == os.path.basename(file) else 0,
        "message": place[3] if place else output,
        **(values.groupdict() if values else {}),
    }


def _go_test_files(package: str, cwd: str) -> dict[str, str]:
    """The file of each test. A package's folder is some tail of its path, under its module."""
    here = Path(cwd)
    module = next((up for up in (here, *here.parents) if (up / "go.mod").is_file()), here)
    parts = package.split("/")
    for folder in (module.joinpath(*parts[start:]) for start in range(len(parts) + 1)):
        if found := {
            name: str(file)
            for file in sorted(folder.glob("*_test.go"))
            for name in re.findall(r"(?m)^func (\w+)\(", text_or_empty(file))
        }:
            return found
    return {}


def cargo_events(lines: Sequence[str], root: str) -> Iterator[Event]:
    text = "\n".join(lines)
    for message, place in _CARGO_COMPILER.findall(text) if "could not compile" in text else ():
        yield {"event": "broken", "message": f"{place}: {message}"}
    if unbuilt := re.search(r"(?m)^error: (?:could not compile|failed to).*", text):
        yield {"event": "broken", "message": unbuilt[0]}
    sections = re.split(r"(?m)^---- (.+) stdout ----$", text)
    failures = dict(zip(sections[1::2], sections[2::2], strict=True))
    functions = _rust_functions(root)
    target, crate, waiting, unfinished = "", "", "", 0
    for line in lines:
        if running := _CARGO_TARGET.match(line):
            target, crate = running.groups()
        unfinished += bool(re.fullmatch(r"running \d+ tests?", line))
        unfinished -= line.startswith("test result: ")
        # With `--nocapture`, what a test prints comes between its name and its outcome.
        named = _CARGO_TEST.fullmatch(line)
        waiting, said = named.groups() if named else (waiting, line)
        if waiting and (word := said.partition(",")[0]) in _OUTCOMES:
            test = _rust_test(waiting, word, functions, target, crate)
            yield {**test, **_rust_failure(failures.get(waiting, ""), test["file"])}
            waiting = ""
    if unfinished <= 0:
        yield {"event": "end"}


def _rust_test(
    name: str, word: str, functions: Mapping[str, list[str]], target: str, crate: str
) -> Event:
    if doctest := _CARGO_DOCTEST.fullmatch(name):
        return {**_test(doctest[1], f"{doctest[2]} (doctest)".lstrip(), word), "line": doctest[3]}
    *modules, title = name.split("::")

    def likeness(file: str) -> tuple[int, bool]:
        parts = file.removesuffix(".rs").replace("-", "_").split("/")
        return sum(part in parts for part in (*modules, crate)), file.endswith(target)

    file = max(functions.get(title, [target]), key=likeness)
    return {**_test(file, name, word), "title": title}


def _rust_failure(output: str, file: str) -> Event:
    panic = _CARGO_PANIC.search(output)
    if not panic:
        return {"message": output.partition("\nfailures:")[0]}
    sides = _CARGO_SIDES.search(panic[3])
    line = {"line": panic[2]} if file.endswith(panic[1]) else {}
    return {
        "message": panic[3].partition("\n\n")[0],
        **line,
        **(sides.groupdict() if sides else {}),
    }


def _rust_functions(root: str) -> dict[str, list[str]]:
    """The files that define each function with an attribute, as every test has."""
    found, others = defaultdict(list), BUILD_FOLDERS | VENDOR_FOLDERS
    for folder, below, names in os.walk(root):
        below[:] = sorted(name for name in below if name[0] != "." and name not in others)
        for path in (os.path.join(folder, name) for name in sorted(names) if name.endswith(".rs")):
            for name in re.findall(r"\]\s*(?:pub )?(?:async )?fn (\w+)", text_or_empty(path)):
                found[name].append(os.path.relpath(path, root))
    return found


def _test(file: str, name: str, word: str) -> Event:
    return {"event": "test", "file": file, "name": name, "outcome": _OUTCOMES[word]}
