"""Past each stated limit comes a refusal that names the file; huge transcripts just fit."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from plateau_bridge.hosts.json_lines import MAX_LINE_BYTES
from plateau_core.files import MAX_FILE_BYTES
from plateau_core.plan.model import MAX_PLAN_BYTES
from plateau_core.plangate.position import MAX_DOCUMENT_BYTES
from plateau_core.settings.layer import MAX_SETTINGS_BYTES
from plateau_core.signal.queues import MAX_QUEUE_BYTES
from plateau_core.signal.store import MAX_SIGNAL_BYTES
from tests.robustness.readers import verb
from tests.support import plangate
from tests.support.store import stored
from tests.support.transcripts import Transcript

MIB = 1024 * 1024
TASK = "docs/working/TASK-0042"
# A file, its limit, and a verb that reads it.
LIMITS = {
    ".plateau/control/PLAN.md": (MAX_PLAN_BYTES, "status"),
    ".plateau/signal.json": (MAX_SIGNAL_BYTES, "signal"),
    ".plateau/pending_facts.json": (MAX_QUEUE_BYTES, "signal gate"),
    "bridge.toml": (MAX_SETTINGS_BYTES, "doctor"),
    f"{TASK}/current-state.md": (MAX_DOCUMENT_BYTES, "tasks --json"),
    f"{TASK}/approvals/c3.json": (MAX_FILE_BYTES, "status --task TASK-0042"),
    "kpis.jsonl": (MAX_FILE_BYTES, "compare kpis.jsonl kpis.jsonl"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_file_past_its_limit_is_named_with_the_limit(project, name):
    limit, line = LIMITS[name]
    plangate.write_task(project)
    os.truncate(project.write(name, "x"), limit + 1)

    said = verb(project.root, line)

    assert Path(name).name in said and f"{limit:,} bytes" in said


@pytest.mark.parametrize("name", [name for name in LIMITS if not name.endswith(".md")])
def test_nesting_past_the_interpreters_depth_is_named(project, name):
    plangate.write_task(project)
    project.write(name, "a = " * name.endswith(".toml") + "[" * 100_000 + "]" * 100_000)

    said = verb(project.root, LIMITS[name][1])

    assert Path(name).name in said and "nested" in said


def test_the_manual_states_these_limits():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    for name, (limit, _) in LIMITS.items():
        size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // 1024} KiB"
        assert re.search(rf"{re.escape(Path(name).name)}.*\| {size} \|", page), name


def peak_mib_of_import(project):
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, Path(sys.executable).with_name("plateau"), "import"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    return int(done.stdout.split()[-1]) / (MIB if sys.platform == "darwin" else 1024)


def test_a_line_of_50_mb_is_a_receipt_like_any_other(project):
    transcript = Transcript(project.root)
    transcript.bash("cat big.log", 'a "quoted" line\n' * (50 * MIB // 19))
    transcript.bash("make")

    assert peak_mib_of_import(project) < 80
    assert [receipt.target for receipt in stored(project.root)] == ["cat big.log", "make"]


def test_a_transcript_of_2_gb_is_read_in_bounded_memory(project):
    """Its bulk is holes, which take no disk. `make bench ARGS='--scale 10'` writes a real one."""
    transcript = Transcript(project.root)
    for number in range(40):
        transcript.bash(f"make {number}")
        with transcript.path.open("r+b") as file:
            file.seek(13 * MAX_LINE_BYTES, os.SEEK_END)
            file.write(b"\n")
    transcript.bash("make last")

    assert transcript.path.stat().st_size > 2**31
    assert peak_mib_of_import(project) < 80
    assert len(stored(project.root)) == 41
