"""Script an ordinary session, with no plan and no hooks, and save the README's picture of it.

python scripts/screenshot.py [docs/screenshot.svg]
"""

from __future__ import annotations

import asyncio
import itertools
import re
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(CHECKOUT))

from bench.harness import scratch  # noqa: E402
from scripts.render import on_the_grid  # noqa: E402
from tests.support.app import press, running  # noqa: E402
from tests.support.project import Project  # noqa: E402
from tests.support.transcripts import Transcript  # noqa: E402

SIZE = (112, 25)
SUITE = "pytest -q 2>&1 | tail -20"
FAILURE = "FAILED tests/test_export.py::test_commas - assert 4 == 3\n1 failed, 211 passed in 3.1s"
SOURCES = ("shop/export.py", "shop/orders.py", "shop/cli.py", "tests/test_export.py")
TODOS = {
    "Stream rows instead of building a list": "completed",
    "Add --since to the export command": "in_progress",
    "Describe the columns in the README": "pending",
}


class Session(Transcript):
    """Its context grows unevenly, as a real one's does."""

    _growth = itertools.cycle((1900, 7400, 2600, 1200, 5200, 3100, 9800, 1500))

    def reply(self, *blocks: object, tokens: int | None = None) -> None:
        super().reply(*blocks, tokens=self.tokens + next(self._growth))

    def look_around(self, rounds: int) -> None:
        for name in SOURCES * rounds:
            self.read(name)


def play(project: Project) -> None:
    for name in SOURCES:
        project.write(name, "")
    project.commit()
    project.git("branch", "-M", "main")
    session = Session(project.root, start=time.time() - 420, model="claude-sonnet-4-5")
    session.prompt("Add a CSV export of the orders, one row for each line item.")
    session.look_around(4)
    session.edit("shop/export.py")
    session.edit("tests/test_export.py")
    session.bash(SUITE, "211 passed in 3.0s")
    session.say("Added `shop export`, with three tests.")
    session.prompt("Names with commas come out in two columns. Don't add a dependency.")
    session.look_around(4)
    session.bash(SUITE, FAILURE)
    session.compact()
    session.look_around(2)
    session.edit("shop/export.py")
    session.bash(SUITE, "212 passed in 3.1s")
    session.bash("ruff check .", "All checks passed!")
    session.say("Fixed: rows go through the csv module, which quotes them.")
    session.prompt("It runs out of memory on last year's orders. Stream it, and add --since.")
    todos = [{"content": words, "status": status} for words, status in TODOS.items()]
    session.call("TodoWrite", {"todos": todos})
    session.look_around(3)
    session.bash("mypy shop", "shop/cli.py:41: error: Missing argument [call-arg]", failed=True)
    session.edit("shop/export.py")
    session.edit("shop/cli.py")
    session.say("All done: the export streams, and the tests pass.")


async def screenshot() -> str:
    with scratch() as folder:
        play(project := Project.create(folder / "shop"))
        async with running(project.root, SIZE, theme="dark") as pilot:
            await press(pilot, "3")
            svg = pilot.app.export_screenshot(title="plateau-tui")
    # It must stand alone: no remote font, and no reliance on a font's own widths.
    return re.sub(r"<!--.*?-->", "", on_the_grid(svg))


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else CHECKOUT / "docs/screenshot.svg"
    target.write_text(asyncio.run(screenshot()), encoding="utf-8")
