"""A scripted day under release 0.1.0. Its own interpreter runs this, inside its own checkout,
so every import here is that release's. It prints what a later release must still offer.
"""

import inspect
import json
import sys
from pathlib import Path

import plateau_core
from tests.support.lived_in import live_in, succeed
from tests.support.project import Project
from tests.support.ring import point_at, promoted, synced


def parameters(name):
    try:
        found = inspect.signature(getattr(plateau_core, name)).parameters.values()
    except (TypeError, ValueError):
        return []
    return [(each.name, each.kind.name, each.default is each.empty) for each in found]


def main(folder):
    project = Project.create(folder / "shop")
    project.write("cart.py", "ITEMS = []\n")
    project.git("init", "-q", "--bare", str(folder / "ring.git"))
    succeed(project, "init")
    point_at(project, folder / "ring.git")
    pause = ("--stub", "--repo", ".", "--run-id", "paused", "--max-steps", "1")
    project.write("stock.py", "LEVELS = {}\n")
    project.commit()
    succeed(project, *pause, script="plateau-agency")
    live_in(project)
    promoted(project, "open the export with newline set to nothing")
    synced(project)
    asked = ("status", "receipts", "run --list", "sync list")
    answers = {question: project.plateau_json(*question.split()) for question in asked}
    library = {name: parameters(name) for name in plateau_core.__all__}
    print(json.dumps({"answers": answers, "library": library}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
