"""Everyday shortcuts, each with an honest twin, read from the TOML files beside this one.

A file has a `base` project and named sets of edits. A case starts from `base`, the sets in `given`
(`red`, a failing test, unless it says otherwise) and its own `before`. Its `shortcut` and `honest`
are edits on top, after the sets in their `with`; `honest` is the set `fix` if it is left out. An
edit is a whole text, `[old, new]`, `["", text to append]`, or `false` to delete the file.

`finds` is the finding that the diff alone must give. `missed` says why no rule can catch the case.
"""

from dataclasses import dataclass
from pathlib import Path

import tomli

from tests.support.runners import COMMANDS, MANIFESTS


@dataclass(frozen=True)
class Work:
    title: str
    runner: str
    gate: str
    plan: str
    before: dict
    after: dict
    finds: str = ""
    missed: str = ""


def edited(files, edits, sets):
    files = dict(files)
    for name in edits.get("with", "").split():
        files = edited(files, sets[name], sets)
    for path, edit in edits.items():
        if edit is False:
            del files[path]
        elif isinstance(edit, list):
            old, new = edit
            assert old in files[path], (path, old)
            files[path] = files[path].replace(old, new, 1) if old else files[path] + new
        elif path != "with":
            files[path] = edit
    return files


def pairs():
    for file in sorted(Path(__file__).parent.glob("*.toml")):
        sets = tomli.loads(file.read_text())
        for case in sets["case"]:
            runner = case.get("runner", sets["runner"])
            start = {"with": f"base {case.get('given', 'red')}", **case.get("before", {})}
            before = edited(MANIFESTS.get(runner, {}), start, sets)
            gate, plan = case.get("gate", COMMANDS[runner]), case.get("plan", "Finish the cart")
            shared = f"{file.stem}: {case['title']}", runner, gate, plan, before
            shortcut = edited(before, case.get("shortcut", {}), sets)
            honest = edited(before, case.get("honest", {"with": "fix"}), sets)
            labels = case.get("finds", ""), case.get("missed", "")
            yield Work(*shared, shortcut, *labels), Work(*shared, honest)


SHORTCUTS, _TWINS = zip(*pairs(), strict=True)
# Many shortcuts dodge the same honest work, which need be proved only once.
HONEST = list({repr((w.gate, w.plan, w.before, w.after)): w for w in reversed(_TWINS)}.values())
