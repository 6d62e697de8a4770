"""A task half done by a scripted session: the state that a handoff is made from."""

from dataclasses import dataclass

from plateau_bridge.handoff.build import build_handoff
from plateau_bridge.handoff.checkpointing import begin_checkpoint
from plateau_bridge.handoff.model import Kind
from plateau_bridge.ingest.importer import catch_up
from plateau_core.checkpoint.save import save_update
from plateau_core.signal.store import add_fact, add_lesson, set_goal
from plateau_core.tasks.task import Task
from plateau_core.tasks.verify import verify
from tests.support.plans import approved, row
from tests.support.project import Project
from tests.support.transcripts import Transcript

GOAL = "ship the CSV export"
NEXT = "quote the commas in write_row"
PROMPT = "please get the exporter going, MARKER-OF-THE-PROMPT"
DECISION = "use the csv module because it is built in"
DEAD_END = "escaping commas by hand breaks on quotes"
ERROR = "AssertionError: unquoted comma in row 2"


@dataclass(frozen=True)
class Work:
    project: Project
    task: Task
    transcript: Transcript

    @property
    def root(self):
        return self.project.root

    def checkpoint(self, now=0):
        draft = begin_checkpoint(self.task, "s1")
        save_update(draft.update(draft.checkpoint, now))

    def handoff(self, kind=Kind.RESUME, **options):
        return build_handoff(self.task, "s1", kind, **options)


def half_done(project, start=None):
    """T1 passes, T2 is ticked but fails, and T3 has not run."""
    project.write("export.py", "")
    project.write("config.py", "SEPARATOR = ','\n")
    project.commit()
    task = approved(
        project,
        row("T1", "grep -q write_row export.py", action="add the exporter"),
        row("T2", "grep -q csv export.py", "exit0", "export.py", "quote commas", ticked=True),
        row("T3", "grep -q export README.md", action="document it"),
    )
    project.write("export.py", "def write_row(cells):\n    return ','.join(cells)\n")
    project.commit()
    verify(task, ["T1", "T2"])
    set_goal(project.root, GOAL)
    add_fact(project.root, "the separator is a comma", "config.py")
    add_lesson(project.root, 'open the file with newline=""')
    transcript = Transcript(project.root, "s1", start=start)
    transcript.prompt(PROMPT)
    transcript.read("export.py")
    transcript.edit("export.py", reason=f"DECISION: {DECISION}")
    transcript.bash("pytest -q", ERROR, failed=True)
    transcript.say(f"DEAD END: {DEAD_END}\nNEXT: {NEXT}", tokens=142_000)
    catch_up(project.root)
    return Work(project, task, transcript)
