"""Stands in for `go test`, `cargo test` and `node --test`: NAME PROGRAM ARGUMENT...

Each is asked for its full report, which is kept, and prints what it would have printed.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_MAX_NAMES = 500
_GO_NOISE = re.compile(r"=== \w+ |PASS$|coverage: |testing: warning: no tests")


def main(runner: str, program: str, *given: str) -> int:
    arguments = list(given)
    with open(os.path.join(_FOLDER, "request.json")) as file:
        request = json.load(file)
    names = sorted({test["name"] for test in request["only"] if test["runner"] == runner})
    names = names if len(names) <= _MAX_NAMES else []
    verb = _verb_position(arguments)
    if runner == "node":
        os.environ["NODE_OPTIONS"] += _node_reporters(program, arguments)
    elif verb is not None and not {"-c", "-list", "--list", "--no-run", "-h"} & {*arguments}:
        run = _go if runner == "go" else _cargo
        return run([program, *arguments[: verb + 1]], arguments[verb + 1 :], names, request)
    return os.execv(program, [program, *arguments])


def _verb_position(arguments: list[str]) -> int | None:
    for position, word in enumerate(arguments):
        if not word.startswith(("-", "+")) and arguments[position - 1] not in ("-C", "--color"):
            return position if word in ("test", "t") else None
    return None


def _node_reporters(program: str, arguments: list[str]) -> str:
    """Reporters pair with destinations in order, and those in `NODE_OPTIONS` come first."""
    version = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    major = int(version.lstrip("v").partition(".")[0] or 0)
    given = " ".join([os.environ["NODE_OPTIONS"], *arguments])
    if major < 20 or "--test-reporter" in os.environ["NODE_OPTIONS"]:
        return ""
    reporter = json.dumps(os.path.join(_FOLDER, "node_reporter.cjs"), ensure_ascii=False)
    options = f" --test-reporter={reporter} --test-reporter-destination=stdout"
    if "--test-reporter" not in given:
        options += f" --test-reporter={'tap' if major < 23 else 'spec'}"
    if "--test-reporter-destination" not in given:
        options += " --test-reporter-destination=stdout"
    return options


def _go(start: list[str], rest: list[str], names: list[str], request: dict[str, object]) -> int:
    flags = {word.lstrip("-").partition("=")[0] for word in rest if word.startswith("-")}
    flags |= {word.lstrip("-") for word in os.environ.get("GOFLAGS", "").split()}
    added = ["-json", *["-failfast"] * bool(request["fail_fast"])]
    added += [f"-run=^({'|'.join(names)})$"] if names else []
    # `-C` has to come first. A `-run` of the command's own comes later, and wins.
    lead = 2 if rest[:1] == ["-C"] else 0
    run = _Run("go", [*start, *rest[:lead], *added, *rest[lead:]])
    held: dict[tuple[str, str], str] = {}
    for line in run.lines():
        record = json.loads(line) if line.startswith('{"') and "json" not in flags else None
        text = line if record is None else record.get("Output", "")
        if record is None or flags & {"v", "bench"}:
            print(text, end="", flush=True)
            continue
        # Without `-v`, Go prints a test's output only if it fails.
        key = record.get("Package", ""), record.get("Test", "")
        held[key] = held.get(key, "") + ("" if _GO_NOISE.match(text) else text)
        if record["Action"] in ("pass", "skip") and key[1]:
            del held[key]
        elif record["Action"] == "fail" or not key[1]:
            print(held.pop(key), end="", flush=True)
    print(*held.values(), sep="", end="")
    return run.exit_code


def _cargo(start: list[str], rest: list[str], names: list[str], request: dict[str, object]) -> int:
    # Quiet runs print dots in place of names.
    start, rest = ([w for w in words if w not in ("-q", "--quiet")] for words in (start, rest))
    if not request["fail_fast"] and "--no-fail-fast" not in rest:
        start.append("--no-fail-fast")
    if names and not any(name.endswith("(doctest)") for name in names):
        rest += ["--"] * ("--" not in rest) + names
    run, stream = _Run("cargo", [*start, *rest]), sys.stderr
    for line in run.lines():
        stream = sys.stdout if re.match(r"running \d+ test", line) else stream
        print(line, end="", file=stream, flush=True)
        stream = sys.stderr if line.startswith("test result: ") else stream
    return run.exit_code


class _Run:
    def __init__(self, runner: str, argv: list[str]) -> None:
        self._runner, self._argv = runner, argv
        self.exit_code = 1

    def lines(self) -> Iterator[str]:
        path = os.path.join(_FOLDER, "events", f"{time.time():.3f}-{os.getpid()}")
        moved = self._argv[self._argv.index("-C") + 1] if "-C" in self._argv else "."
        start = {"event": "start", "runner": self._runner, "cwd": os.path.realpath(moved)}
        env = {**os.environ, "PLATEAU_PROBE_TAKEN": _FOLDER}
        child = subprocess.Popen(
            self._argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        with child, open(path, "wb", buffering=0) as log:
            log.write(json.dumps(start).encode() + b"\n")
            for line in child.stdout or ():
                log.write(line)
                yield line.decode("utf-8", "replace")
        self.exit_code = child.returncode if child.returncode >= 0 else 128 - child.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
