"""A team: clones of one project, and a bare repository that is their ring."""

import json
import time

from plateau_bridge.ring import curation
from plateau_bridge.ring.destination import find_destination
from plateau_bridge.ring.records import vouch
from plateau_bridge.ring.sync import sync
from tests.support.plans import PERSON
from tests.support.project import Project
from tests.support.work import Work


class Team:
    def __init__(self, project):
        self.project = project
        self.ring = Project(project.root.parent / "ring.git")
        project.write("export.py", "SEPARATOR = ';'\n")
        project.commit()
        project.git("init", "-q", "--bare", str(self.ring.root))

    def member(self, name, vouched=True):
        clone = Project(self.project.root.parent / name.lower() / "shop")
        self.project.git("clone", "-q", ".", str(clone.root))
        clone.git("config", "user.name", name)
        point_at(clone, self.ring.root, vouched=vouched)
        return clone

    def everything(self):
        """Every byte that the ring has ever held."""
        return self.ring.git("log", "--all", "-p", "--format=fuller")

    def lines(self, name):
        paths = self.ring.git("ls-tree", "-r", "--name-only", "main").split()
        texts = [self.ring.git("show", f"main:{path}") for path in paths if path.endswith(name)]
        return [json.loads(line) for text in texts for line in text.splitlines()]

    def checkout(self):
        """The ring as someone with plain git has it."""
        copy = Project(self.ring.root.parent / "by-hand")
        self.project.git("clone", "-q", str(self.ring.root), str(copy.root))
        return copy


def push(copy):
    copy.commit()
    copy.git("push", "-q", "origin", "HEAD")


def point_at(clone, remote, key="", vouched=True):
    values = f"remote = {json.dumps(str(remote))}\nkey = {json.dumps(key)}\n"
    clone.write(".plateau/.gitignore", "*\n")
    clone.write(".plateau/config.toml", f"[private_ring]\n{values}")
    if vouched:
        vouch(clone.root, find_destination(clone.root), PERSON)


def synced(clone, now=None):
    return sync(clone.root, find_destination(clone.root), now or time.time())


def promoted(clone, text, visibility="team", now=None, **parts):
    candidate = curation.amended(clone.root, curation.WRITTEN, text=text, **parts)
    proposal = curation.propose(clone.root, candidate, visibility, now or time.time())
    curation.promote(clone.root, proposal, PERSON)
    return proposal.entry


def worked(clone, session="s1"):
    """A scripted session with one fix, one decision and one repeated command."""
    work = Work(clone, session)
    work.prompt("Fix the export")
    work.bash("pytest -q", "FAILED tests/test_export.py::test_commas - unquoted comma", failed=True)
    work.say("DECISION: write the export with the csv module")
    work.edit("export.py", "';'", "','", reason="Quote fields that hold a comma")
    work.bash("pytest -q", "1 passed")
    for _ in range(3):
        work.bash("make fixtures")
        work.bash("git status")
    work.stop()
    return work
