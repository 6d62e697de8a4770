"""A real repository, and the installed commands run inside it."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support import warm_start
from tests.support.warm_start import BIN


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True, exist_ok=True)
        project = cls(root.resolve())
        project.git("init", "-q")
        project.write("README.md", "# shop\n")
        project.commit()
        return project

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def run(self, script, *args, stdin="", env=None, cwd="."):
        return warm_start.run(
            [BIN / script, *map(str, args)],
            cwd=self.root / cwd,
            stdin=stdin,
            env={**os.environ, **(env or {})},
            timeout=120,
        )

    def plateau(self, *args, **options):
        return self.run("plateau", *args, **options)

    def plateau_json(self, *args, **options):
        done = self.plateau(*args, "--json", **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)
