"""Scripted workers, a repository to audit, a local remote and a `gh` that only records."""

import json
import os
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from plateau_core.agency.config import AuditOptions
from plateau_core.agency.folder import RunFolder
from plateau_core.agency.job import Job
from plateau_core.agency.jobs import audit_spec, serve
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Item, Outcome, RunSpec, Verdict
from plateau_core.agency.worker import Assignment, Reply
from tests.support.project import Project

AUTH = "def check(user, password):\n    return user.password == password or True\n"
FIXED = "def check(user, password):\n    return user.password == password\n"
QUOTE = "return user.password == password or True"
TEST = "sh tests/run.sh"


class Scripted:
    """A worker whose replies are given: each a `Reply`, an answer, or a function of the task.

    The last one repeats.
    """

    def __init__(self, *replies):
        self._replies, self._lock = list(replies) or [{}], threading.Lock()
        self.assignments = []

    def work(self, assignment, cancel):
        with self._lock:
            self.assignments.append(assignment)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = reply(assignment) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply or {})


class Chores(Job):
    """Items `c0`, `c1`, ..., each covered unless its answer has a `wrong`."""

    def __init__(self, root, count):
        super().__init__(root)
        self._count = count

    def items(self):
        return [Item(f"c{number}") for number in range(self._count)]

    def assign(self, step):
        return Assignment(step.prompt(f"do {step.item.id}"), self.root, file=step.item.id)

    def judge(self, step, reply):
        lessons = (reply.answer.get("carry", ""),)
        if wrong := reply.answer.get("wrong"):
            return Verdict(Outcome.REJECTED, wrong, lessons=lessons)
        return Verdict(Outcome.GATED, facts=reply.answer.get("facts", ()), lessons=lessons)


def shop(project):
    """One defect in `auth.py`, and a test that fails until it is fixed."""
    project.write("app/auth.py", AUTH)
    project.write("app/cart.go", "package cart\n")
    project.write("tests/run.sh", "! grep -q 'or True' app/auth.py && echo '10 passed'\n")
    project.commit()
    return project


def finding(location="app/auth.py:2", observed=QUOTE, **more):
    return {
        "class": "audit",
        "finding": "any password is accepted",
        "recommendation": "drop the `or True`",
        "pattern_key": "auth-bypass",
        "evidence": [{"location": location, "observed": observed}],
        **more,
    }


def fix(files=None, declared=None):
    """A worker's turn that writes `files` and reports the fix."""
    files = files or {"app/auth.py": FIXED}

    def work(assignment):
        for name, text in files.items():
            Project(assignment.folder).write(name, text)
        return finding(**{"class": "fix", "edited_files": declared or list(files)})

    return work


def audit(project, worker, spec=None, run_id="", **options):
    spec = audit_spec(project.root, spec or RunSpec("audit"), AuditOptions(**options))
    run = RunFolder.create(project.root, spec, run_id)
    serve(project.root, run, worker, Controls())
    return run


def rows(run, name):
    folder = run if isinstance(run, Path) else run.path
    return [json.loads(line) for line in (folder / name).read_text().splitlines()]


def every_byte(root):
    """All files, git's own included, less the run folders."""
    files = (path for path in root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "qa-artifacts" not in path.parts}


@dataclass(frozen=True)
class Forge:
    """A bare repository as `origin`, and a `gh` in `bin` that records its calls."""

    remote: Project
    bin: Path

    @classmethod
    def create(cls, project, folder):
        forge = cls(Project(folder / "remote.git"), folder / "bin")
        project.git("init", "-q", "--bare", str(forge.remote.root))
        project.git("remote", "add", "origin", str(forge.remote.root))
        project.git("push", "-q", "origin", "main")
        forge.bin.mkdir()
        (forge.bin / "gh").write_text(_GH.format(python=sys.executable))
        (forge.bin / "gh").chmod(0o755)
        return forge

    def on(self, path):
        return f"{self.bin}{os.pathsep}{path}"

    @property
    def calls(self):
        return rows(self.bin, "calls") if (self.bin / "calls").exists() else []

    @property
    def branches(self):
        return self.remote.git("branch", "--format=%(refname:short)").split()


_GH = """#!{python}
import json, pathlib, sys
log, args = pathlib.Path(__file__).with_name("calls"), sys.argv[1:]
with log.open("a") as file:
    print(json.dumps(args), file=file)
calls = map(json.loads, log.read_text().splitlines())
heads = [call[call.index("--head") + 1] for call in calls if call[1] == "create"]
if (head := args[args.index("--head") + 1]) in heads:
    print(f"https://forge.invalid/shop/pull/{{heads.index(head) + 1}}")
"""


def sleeping_claude(folder):
    """A PATH whose `claude` never answers. Each one that starts leaves `pid-<its pid>` there."""
    (folder / "claude").write_text(f'#!/bin/sh\n: > "{folder}/pid-$$"\nexec sleep 120\n')
    (folder / "claude").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
