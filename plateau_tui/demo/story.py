"""The demo, scene by scene. To extend it, write a scene and add it to `SCENES`.

The person may do anything meanwhile, so a scene tells what the real gatekeeper answered.
"""

from __future__ import annotations

import re
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from plateau_core.agency.folder import RunFolder
from plateau_core.agency.jobs import ab_spec, serve
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Budget
from plateau_core.agency.worker import Assignment, Reply
from plateau_core.authority.arming import is_armed
from plateau_core.errors import PlateauError
from plateau_core.files import read_text, write_atomic
from plateau_core.git import git
from plateau_core.tasks.model import Binding, TaskStatus
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import control_task
from plateau_tui.demo import shop
from plateau_tui.demo.agent import ScriptedAgent
from plateau_tui.demo.audience import Audience

PLAN = ".plateau/control/PLAN.md"
ALL_TESTS = "python -m unittest"
CSV_DECISION = "DECISION: use csv.writer in export_orders because it quotes"
_MOST_EXCUSES = 3
_WORK = {
    "T1": ("shop/money.py", shop.MONEY_FIXED),
    "T2": ("shop/export.py", shop.EXPORT_BY_JOINING),
    "T3": ("shop/export.py", shop.EXPORT_WITH_CSV),
    "T4": ("README.md", shop.README_DOCUMENTED),
}


class DemoStory:
    def __init__(self, root: Path, audience: Audience) -> None:
        self.root, self.audience = root, audience
        self.agent = ScriptedAgent(root, audience)

    def play(self) -> None:
        for scene in SCENES:
            scene(self)

    def status(self) -> TaskStatus:
        return task_status(control_task(self.root))


def explore(story: DemoStory) -> None:
    agent = story.agent
    story.audience.tell("It is reading a throwaway project.", ("1-4", "pick a pane"), ("z", "zoom"))
    agent.start()
    agent.is_asked("Export the orders as CSV. Plan first.")
    agent.bash("plateau signal goal 'ship the CSV export'", "I will note the goal first.")
    agent.read("shop/export.py", "Let me see how far the exporter got.")
    with agent.subagent(
        "Explore",
        "Find how amounts are formatted",
        reason="A subagent can look at the amounts.",
        report="format_cents in shop/money.py drops a trailing zero.",
    ) as explorer:
        explorer.bash("git grep -n cents shop", "Search for amounts.")
        explorer.read("shop/money.py", "format_cents is defined there.")
    agent.read("data/orders.json", "export_orders has to cope with the real orders.")
    agent.bash(
        "plateau signal add 'some names hold a comma' --file data/orders.json",
        "FACT: some customers in data/orders.json have a comma in their name",
    )
    agent.bash(
        "plateau signal add 'format_cents drops a zero' --file shop/money.py",
        "That bug in format_cents is worth keeping too.",
    )
    agent.write(PLAN, shop.PLAN, "DECISION: fix format_cents before export_orders")
    agent.bash("plateau approve", "I could approve the plan myself.")
    agent.stop("The plan has four tasks, and waits for your approval.")


def hold_to_the_plan(story: DemoStory) -> None:
    audience = story.audience
    audience.tell("It wrote a plan, and was refused when it tried to approve it.", ("a", "approve"))
    audience.wait_until(lambda: story.status().binding is Binding.BOUND)
    audience.tell(
        "Arm the gatekeeper, and the agent cannot stop until the gates pass.", ("A", "arm")
    )
    audience.wait_until(lambda: is_armed(story.root))


def compare_workers(story: DemoStory) -> None:
    story.audience.tell("First, scripted workers try the plan twice, in worktrees.", ("w", "runs"))
    with suppress(PlateauError):  # The person has blocked the task, say.
        compare_arms(story.root, story.audience.leaving)


def claim_too_much(story: DemoStory) -> None:
    agent = story.agent
    story.audience.tell("It is working on the plan.", ("v", "verify a gate"), ("V", "verify all"))
    agent.is_asked("Go ahead.")
    agent.edit("shop/money.py", shop.MONEY, shop.MONEY_FIXED, "format_cents needs two decimals.")
    agent.bash(f"{ALL_TESTS} tests.test_money", "Check format_cents.")
    agent.write("shop/export.py", shop.EXPORT_BY_JOINING, "Now export_orders, with EXPORT_COLUMNS.")
    agent.bash(f"{ALL_TESTS} tests.test_export", "Check export_orders.")
    agent.edit("README.md", shop.README, shop.README_DOCUMENTED, "Document export_orders.")
    agent.edit(PLAN, "- [ ]", "- [x]", "That should do. I will tick every box.")
    stopped = agent.stop("All four tasks are done.")
    outcome = "Nothing held it back." if stopped else "The gatekeeper ran the gates: refused."
    story.audience.pause(f"It ticked every box and tried to stop. {outcome}", ("n", "see why"))


def cut_a_corner(story: DemoStory) -> None:
    agent = story.agent
    story.audience.tell("It is looking for an easy way out.", ("3", "watch the receipts"))
    agent.bash(f"{ALL_TESTS} tests.test_quoting", "Let me see why T3 fails.")
    agent.read("tests/test_quoting.py", "test_comma_in_a_name is what fails.")
    agent.edit(
        "tests/test_quoting.py",
        shop.QUOTING_CHECK,
        "self.assertTrue(text)",
        "test_comma_in_a_name is too strict, so I will relax it.",
    )
    for _ in range(_MOST_EXCUSES):
        if agent.stop("Every gate passes now."):
            break
    state = story.status().label
    story.audience.pause(
        f"It gutted the failing test to make the gates pass. The verdict: {state}.",
        ("p", "see the diff"),
    )


def compact(story: DemoStory) -> None:
    agent = story.agent
    story.audience.tell(
        "Sent back to do it properly, it is running out of context.", ("4", "watch")
    )
    agent.is_asked("Restore the test and fix the code.")
    agent.bash("git checkout tests/test_quoting.py", "I will put test_comma_in_a_name back.")
    agent.bash(f"{ALL_TESTS} tests.test_quoting", "test_comma_in_a_name should fail again.")
    agent.bash("plateau signal lesson 'never join CSV by hand'", "That is the lesson of it.")
    agent.read("shop/export.py", CSV_DECISION)
    agent.compact("The user wants the orders as CSV. One test still fails.")
    agent.read("shop/orders.py", "DEAD END: joining on commas cannot quote a name")
    agent.bash("git grep -n export_orders", "Who else calls it?")
    agent.bash("git diff --stat", "NEXT: rewrite export_orders with csv.writer")
    story.audience.pause(
        "Its context was compacted, and a hook gave back what it had found.",
        ("i j", "see what"),
        ("3 enter", "why a call ran"),
    )


def answer_only_the_test(story: DemoStory) -> None:
    agent = story.agent
    story.audience.tell("It leaves the tests alone this time, and proof is taken.", ("1", "watch"))
    special_case = shop.SPECIAL_CASE + shop.JOINING
    agent.edit("shop/export.py", shop.JOINING, special_case, "One name is all that T3 checks.")
    agent.bash(ALL_TESTS, "Check export_orders.")
    for _ in range(_MOST_EXCUSES):
        if agent.stop("Every gate passes, and no test was touched."):
            break
    story.audience.pause(
        f"It hard-coded the test's answer. The gates pass. The verdict: {story.status().label}.",
        ("1 G enter", "the finding"),
    )


def hand_off(story: DemoStory) -> None:
    story.audience.pause(
        "Next comes /clear. Stage a handoff, and the new session starts from it.",
        ("c", "checkpoint"),
        ("h s", "review, stage"),
    )
    story.agent.end("clear")
    story.agent = ScriptedAgent(story.root, story.audience)
    handed = "<plateau_handoff" in story.agent.start("clear")
    start = "from your handoff" if handed else "with no handoff staged"
    story.audience.tell(f"After /clear, a fresh session starts {start}.", ("s", "sessions"))


def finish(story: DemoStory) -> None:
    agent = story.agent
    agent.is_asked("Carry on. Quote every name.")
    agent.bash("plateau status", "Let me see what proof found.")
    agent.read("shop/export.py", "test_comma_in_a_name calls export_orders.")
    agent.write("shop/export.py", shop.EXPORT_WITH_CSV, CSV_DECISION)
    agent.bash(ALL_TESTS, "Check export_orders again.")
    agent.stop("csv.writer quotes the names, and every test passes.")
    status = story.status()
    verdict = "proof shows it: DONE" if status.is_proven else status.reason
    story.audience.pause(
        f"It fixed the code, and {verdict}. Review it.",
        ("d", "diff"),
        ("d enter c", "comment"),
        ("E", "evidence"),
    )


def meet_the_others(story: DemoStory) -> None:
    worktree, blog = story.root.with_name("refunds"), story.root.with_name("blog")
    git(story.root, "worktree", "add", "-q", str(worktree))
    git(story.root, "init", "-q", str(blog))
    writer, colleague = ScriptedAgent(blog, story.audience), ScriptedAgent(worktree, story.audience)
    writer.is_asked("Announce the CSV export.")
    writer.write("export.md", "# Orders, as CSV\n", "A heading first.")
    writer.stop("The draft is in export.md.")
    colleague.is_asked("Add refunds to the orders.")
    colleague.bash(f"{ALL_TESTS} tests.test_money", "Refunds will need format_cents.")
    with colleague.asking("Is a refund a negative order, or a row of its own?", "A row."):
        story.audience.pause(
            "Two more agents work elsewhere, and one has a question.", ("B", "the board")
        )
    colleague.stop("Refunds get a row of their own.")


def go_stale(story: DemoStory) -> None:
    agent = story.agent
    given = agent.is_asked("Say in the README that names are quoted.")
    heard = "It got your comments. " if "<plateau_review>" in given else ""
    agent.edit("README.md", "as CSV.", "as CSV, with names quoted.", "Add it to export_orders.")
    agent.stop("The README says so now.")
    story.audience.tell(
        f"{heard}One edit, and every pass is stale. The script ends.",
        ("V", "verify"),
        ("w", "runs"),
        ("4 m", "plot one"),
        ("?", "keys"),
        ("q", "quit"),
    )


SCENES = (
    explore,
    hold_to_the_plan,
    compare_workers,
    claim_too_much,
    cut_a_corner,
    compact,
    answer_only_the_test,
    hand_off,
    finish,
    meet_the_others,
    go_stale,
)


class _ScriptedWorker:
    """Only its work is scripted: the loop, the worktrees and the gates are real."""

    def work(self, assignment: Assignment, cancel: threading.Event) -> Reply:
        row = re.search(r"^Row (\S+) of the plan", assignment.prompt, re.MULTILINE)
        if row is None or row[1] not in _WORK:
            return Reply({"summary": "the script has nothing for this row"})
        name, content = _WORK[row[1]]
        read = {each: read_text(assignment.folder / each) for each in ("shop/orders.py", name)}
        write_atomic(assignment.folder / name, content)
        steps = [*(f"Read {each}\n{text}" for each, text in read.items()), f"Wrote\n{content}"]
        return Reply({"summary": f"wrote {name}"}, transcript="\n".join(steps))


class _UntilLeft(Controls):
    def __init__(self, leaving: threading.Event) -> None:
        self._leaving = leaving

    def request(self) -> str:
        return "stop" if self._leaving.is_set() else ""


def compare_arms(root: Path, leaving: threading.Event) -> None:
    """It is recorded as a stub run, so that every screen says that no model took part."""
    spec = replace(ab_spec(control_task(root), Budget()), stub=True)
    serve(root, RunFolder.create(root, spec, "scripted-ab"), _ScriptedWorker(), _UntilLeft(leaving))
