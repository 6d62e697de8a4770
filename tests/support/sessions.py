"""Scripted sessions for the panes to show."""

from plateau_bridge.ingest.importer import catch_up
from tests.support.app import NOW
from tests.support.transcripts import Transcript

SESSION = "5e55104e-0000-4000-8000-000000000001"
EXPORT = "def export_orders(orders):\n    return ','.join(orders)\n"
FAILURE = "FAILED tests/test_export.py::test_comma - AssertionError: unquoted comma\n1 failed"


def export_session(project):
    """r1 read, r2 agent, r3 its search, r4 big read, r5 failing test, r6 edit, r7 passing test."""
    project.write("export.py", EXPORT)
    transcript = Transcript(project.root, SESSION, start=NOW - 600)
    transcript.prompt("fix the export test")
    transcript.read("export.py", reason="Let me see the exporter.", tokens=20_000)
    explorer = transcript.subagent("Explore", "Find the callers", tokens=26_000)
    explorer.bash("grep -rn export_orders .", "cli.py:3:export_orders(orders)")
    transcript.read("data/big.json", "[1, 2, 3]\n" * 2000, tokens=31_000)
    transcript.bash("pytest -q", FAILURE, failed=True, reason="Run the tests.", tokens=62_000)
    transcript.compact()
    reason = "DECISION: use the csv module in export_orders"
    transcript.edit("export.py", "csv.writer", "join", reason=reason, tokens=22_000)
    transcript.bash("pytest -q", "1 passed", reason="Check the fix.", tokens=26_000)
    catch_up(project.root)
    return transcript


def long_session(project, calls):
    transcript = Transcript(project.root, SESSION, start=NOW - 86_400)
    transcript.prompt("count")
    for number in range(1, calls + 1):
        transcript.bash(f"echo call-{number}.", failed=number % 100 == 0)
    catch_up(project.root)
    return transcript
