"""Listening to the test runners that a command starts, however it reaches them.

The command itself says little: `make test` may end in any runner. So the environment carries the
files of `injected/` to wherever one starts, and each writes what it saw into the probe's folder.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from plateau_core.errors import StrPath
from plateau_core.proof.reports.events import read_report
from plateau_core.proof.reports.model import TestReport, TestResult

_INJECTED = Path(__file__).with_name("injected")
_SHIMMED = ("python", "python3", "pytest", "uv", "poetry", "node", "go", "cargo")
_SETS_PYTHONPATH = re.compile(r"(?:^|(?<=[\s;&(]))PYTHONPATH=")
# A recipe such as `NODE_OPTIONS=--experimental-vm-modules jest` drops our variables: put them back.
_SHIM = """#!{bash}
probe={folder} name=${{0##*/}}
real=$(PATH=${{PATH#*"$probe/bin:"}}; type -P "$name")
if [[ -z $real || $real == "$probe"/* ]]; then echo "$name: command not found" >&2; exit 127; fi
[[ $PYTHONPATH == *"$probe"* ]] || export PYTHONPATH=$probe/python${{PYTHONPATH:+:$PYTHONPATH}}
[[ $NODE_OPTIONS == *"$probe"* ]] || export NODE_OPTIONS="$NODE_OPTIONS "{preload}
case $name in go | cargo) PATH=${{PATH/"$probe/bin:"/}}; esac  # Their caches may depend on it.
[[ $PLATEAU_PROBE_TAKEN == "$probe" ]] || case "$name $* " in
  node*" --test "* | go*" test "* | cargo*" test "* | "cargo t "*)
    exec {python} -I -S "$probe/wrapper.py" "$name" "$real" "$@"
esac
exec "$real" "$@"
"""
_ENTRY_POINT = {
    "METADATA": "Metadata-Version: 2.1\nName: plateau-probe\nVersion: 1\n",
    "entry_points.txt": "[pytest11]\nplateau_probe = plateau_pytest\n",
}


class RunnerProbe:
    def __init__(self, root: str, folder: Path, env: Mapping[str, str]) -> None:
        self._root, self._folder = root, folder
        self.env = {
            **env,
            "PATH": _before(folder / "bin", env.get("PATH", os.defpath)),
            "PYTHONPATH": _before(folder / "python", env.get("PYTHONPATH", "")),
            "NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} {_preload(folder)}".lstrip(),
        }

    def command(self, command: str) -> str:
        """`command`, with the probe kept on any import path that it sets."""
        if not re.fullmatch(r"[\w./-]+", str(self._folder)):
            return command
        return _SETS_PYTHONPATH.sub(f"PYTHONPATH={self._folder}/python:", command)

    def report(self) -> TestReport:
        return read_report(self._folder / "events", self._root)


@contextmanager
def watch_tests(
    root: StrPath,
    env: Mapping[str, str],
    only: Iterable[TestResult] = (),
    fail_fast: bool = False,
    folder: StrPath | None = None,
) -> Iterator[RunnerProbe]:
    """A probe for one run in `root`. With `only`, at least those tests run, and maybe more."""
    root = os.path.realpath(root)
    with tempfile.TemporaryDirectory(
        prefix="plateau-probe-", dir=folder, ignore_cleanup_errors=True
    ) as made:
        home = Path(made).resolve()
        _install(home, env)
        wanted = [
            {"runner": test.runner, "file": os.path.join(root, test.file), "name": test.family[1]}
            for test in only
        ]
        (home / "request.json").write_text(json.dumps({"only": wanted, "fail_fast": fail_fast}))
        yield RunnerProbe(root, home, env)


def _install(home: Path, env: Mapping[str, str]) -> None:
    metadata = home / "python" / "plateau_probe-1.dist-info"
    for made in (metadata, home / "bin", home / "events"):
        made.mkdir(parents=True)
    for name, text in _ENTRY_POINT.items():
        (metadata / name).write_text(text)
    for file in _INJECTED.glob("[!_]*.*"):
        is_imported = file.suffix == ".py" and file.stem != "wrapper"
        shutil.copyfile(file, home / ("python" if is_imported else "") / file.name)
    shim = _SHIM.format(
        bash=shutil.which("bash", path=env.get("PATH")) or "/bin/bash",
        folder=shlex.quote(str(home)),
        preload=shlex.quote(_preload(home)),
        python=shlex.quote(sys.executable),
    )
    for name in _SHIMMED:
        if shutil.which(name, path=env.get("PATH")):
            (home / "bin" / name).write_text(shim)
            (home / "bin" / name).chmod(0o700)


def _preload(folder: Path) -> str:
    return "--require " + json.dumps(str(folder / "preload.cjs"), ensure_ascii=False)


def _before(first: Path, rest: str) -> str:
    return f"{first}{os.pathsep}{rest}" if rest else str(first)
