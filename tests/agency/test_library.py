import re
import subprocess
import sys
from pathlib import Path


def test_the_example_in_the_docs_runs(project):
    page = (Path(__file__).parents[2] / "docs/agency.md").read_text()
    (example,) = re.findall(r"(?s)```python\n(.*?)```", page)
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=project.root, text=True)
    assert printed == "backlog drained 1\n"
