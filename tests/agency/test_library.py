import re
import subprocess
import sys
from pathlib import Path

import pytest

import plateau_core
from tests.support.agency import Chores, Scripted


def test_the_example_in_the_docs_runs(project):
    page = (Path(__file__).parents[2] / "docs/library.md").read_text()
    *_, example = re.findall(r"(?s)```python\n(.*?)```", page)
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=project.root, text=True)
    assert printed == "backlog drained 1\n"


def test_every_path_may_be_a_str(project):
    root = str(project.root)
    readme, manifest = f"{root}/README.md", f"{root}/manifest.jsonl"
    head = plateau_core.seal([readme], manifest, base=root)
    assert plateau_core.check_seal(manifest, base=root, head=head).intact == ("README.md",)
    plateau_core.seal(readme, f"{root}/second.jsonl")
    assert plateau_core.check_seal(f"{root}/second.jsonl").intact == ("README.md",)
    fact = plateau_core.Fact("it has a README", plateau_core.measure("README.md", root))
    assert plateau_core.gate([fact], root).admitted == (fact,)
    assert plateau_core.Assignment("do it", root).folder == project.root
    run = plateau_core.RunFolder.create(root, run_id="one")
    assert plateau_core.RunFolder.open(root, "one") == plateau_core.RunFolder(str(run.path)) == run
    assert plateau_core.serve_forever(Chores(root, 1), Scripted(), run).covered == 1
    with pytest.raises(plateau_core.PlateauError, match="exists"):
        plateau_core.RunFolder.create(root, run_id="one")
