"""The app's memory over an hour's live updates, at one a second, played without the pauses."""

from __future__ import annotations

from collections.abc import Iterator

from bench.harness import BIN, Figure, scratch
from bench.terminal import Terminal
from plateau_core.signal.store import set_goal
from plateau_core.tasks.verify import verify
from tests.support.plans import approved, row
from tests.support.project import Project
from tests.support.transcripts import Transcript

ONLY_WHEN_NAMED = True  # it takes a quarter of an hour
UPDATES = 3600
_WARM_UP = 3600  # until Textual's and Rich's caches are full


def measure(scale: int) -> Iterator[Figure]:
    with scratch() as folder:
        project = Project.create(folder / "shop")
        task = approved(project, row("T1", "cat README.md"))
        transcript = Transcript(project.root)
        transcript.prompt("begin")

        def update(app: Terminal, number: int) -> None:
            """A call and a step. Now and then also an edit, a gate's run, a goal, a compaction."""
            if number % 10 == 0:
                project.write("README.md", f"edit {number}\n")
                set_goal(project.root, f"goal {number}")
            if number % 30 == 5:
                verify(task)
            if number % 150 == 149:
                transcript.compact()
                transcript.prompt(f"request {number}")
            transcript.bash(f"make part-{number}", failed=number % 7 == 0)
            app.seconds_until(f"part-{number}", since=0)

        with Terminal([BIN / "plateau-tui"], project.root) as app:
            app.seconds_until("do the work", since=0)
            count, megabytes = UPDATES * scale, []
            for stretch in (range(_WARM_UP), range(_WARM_UP, _WARM_UP + count)):
                for number in stretch:
                    update(app, number)
                megabytes.append(app.megabytes())
        growth = megabytes[-1] - megabytes[0]
        detail = f"{megabytes[0]:.1f} MB, then {megabytes[-1]:.1f} MB"
        yield Figure(f"growth over {count:,} live updates", growth, "MB", 5, detail)
