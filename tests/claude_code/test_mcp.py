"""`plateau mcp`, through the SDK's own client."""

import asyncio
import os
import subprocess
import sys
from functools import partial
from typing import get_args

import pytest

from plateau_core.tasks.blocker import CLASSES
from tests.support.plans import approved, row, write_plan
from tests.support.project import BIN
from tests.support.transcripts import Transcript
from tests.support.waiting import is_running, wait_for

mcp = pytest.importorskip("mcp")
from plateau_bridge.mcp.server import MAX_REPLY_CHARS  # noqa: E402
from plateau_bridge.mcp.tools import BlockerClass  # noqa: E402


def connect(project):
    server = mcp.StdioServerParameters(
        command=str(BIN / "plateau"), args=["mcp"], env=dict(os.environ), cwd=project.root
    )
    return mcp.Client(server)


async def ask(client, tool, *, refused=False, **arguments):
    result = await client.call_tool(tool, arguments)
    (block,) = result.content
    assert bool(result.is_error) == refused, block.text
    assert len(block.text) <= MAX_REPLY_CHARS + 100  # the SDK names the tool before an error
    return block.text


async def test_the_agents_side_from_start_to_end(project):
    session = Transcript(project.root)
    session.prompt("fix the export")
    session.bash("pytest tests/test_export.py", "ValueError: unquoted comma", failed=True)
    approved(project, row("T1", "cat shipped"))

    async with connect(project) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {
            *("status", "lookup", "why", "signal", "handoff"),
            *("propose_fact", "record_decision", "verify", "report_blocker"),
        }
        assert "control EXECUTE" in await ask(client, "status")
        assert "unquoted comma" in await ask(client, "lookup", words="test_export")
        assert "fix the export" in await ask(client, "why", key="r1")
        await ask(client, "propose_fact", claim="the project is called shop", file="README.md")
        assert "the project is called shop" in await ask(client, "signal")
        assert "No such file" in await ask(client, "verify", ids=["T1"])
        assert "T1" in await ask(client, "handoff", reader="worker")
        await ask(client, "record_decision", decision="use the csv module\nbecause it quotes")
        assert "use the csv module because it quotes" in await ask(client, "lookup", words="csv")
        blocked = await ask(client, "report_blocker", blocker_class="EXTERNAL", why="no disk")
        assert "BLOCKED: EXTERNAL: no disk" in blocked
        project.write("shipped", "")
        assert (await ask(client, "verify")).startswith("control DONE")
    assert project.plateau("status").returncode == 0
    assert get_args(BlockerClass) == tuple(CLASSES)


async def test_what_it_refuses_it_explains(project):
    write_plan(project, row("T1", "touch ran"))
    async with connect(project) as client:
        assert "a person must run" in await ask(client, "verify", refused=True)
        assert "r99" in await ask(client, "why", key="r99", refused=True)
        propose = partial(ask, client, "propose_fact", refused=True)
        assert "T1 done" in await propose(claim="T1 done", file="README.md")
        assert "it is missing" in await propose(claim="it parses dates", file="gone.py")
        for blank in (" ", "DECISION:"):
            assert "empty" in await ask(client, "record_decision", decision=blank, refused=True)
        await ask(client, "report_blocker", blocker_class="TIRED", why="x", refused=True)
    assert not (project.root / "ran").exists()


async def test_replies_are_bounded_plain_and_free_of_secrets(project):
    secret = "ghp_" + "a1B2" * 9
    project.write("noise", f"\x1b[2J{secret} {'word ' * 150}\n" * 20)
    approved(project, *(row(f"T{n}", f"cat noise; exit {n}") for n in (1, 2)))
    async with connect(project) as client:
        reply = await ask(client, "verify")
    assert reply.startswith("control EXECUTE") and reply.endswith("too long)")
    assert secret not in reply and "\x1b" not in reply


async def test_a_cancelled_call_ends_its_gate_and_the_server_goes_on(project):
    approved(project, row("T1", "echo $$ > .plateau/p; mv .plateau/p .plateau/pid; sleep 200"))
    async with connect(project) as client:
        call = asyncio.create_task(client.call_tool("verify", {}))
        await asyncio.to_thread(wait_for, (project.root / ".plateau/pid").exists)
        assert "running" in await ask(client, "status")
        call.cancel()
        await asyncio.to_thread(wait_for, lambda: not is_running(int(project.read(".plateau/pid"))))
        assert "control EXECUTE" in await ask(client, "status")


def test_without_the_extra_it_says_how_to_get_it(project):
    script = "import sys; sys.modules['mcp'] = None; from plateau_tui.cli.main import main; main()"
    command = [sys.executable, "-c", script, "mcp"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.endswith("pip install '.[mcp]'\n")
