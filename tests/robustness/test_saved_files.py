"""Files as editors and Windows save them read the same as clean ones, or are refused by name."""

import codecs
import json
import re
import shutil
from pathlib import Path

import pytest

from plateau_bridge.hosts.claude_code.transcript_files import folder_name, projects_dir
from tests.robustness.readers import RUN, verb
from tests.robustness.scene import SESSION, fill

WORDS = "café 日本語 слово"
SAVES = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "BOM and CRLF": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines at the end": lambda text: f"{text}\n\n \n".encode(),
}
# A file, and a verb whose answer rests on it.
READERS = {
    ".plateau/control/PLAN.md": "status --json",
    ".plateau/control/BLOCKED.md": "status",
    ".plateau/control/current-state.md": "tasks --json",
    ".plateau/signal.json": "signal --json",
    ".plateau/pending_carry.json": "signal gate",
    ".plateau/pending_facts.json": "signal gate",
    "bridge.toml": "handoff --for worker",
    "docs/working/TASK-0042/approvals/c3.json": "status --task TASK-0042 --json",
    "docs/working/TASK-0042/current-state.md": "handoff --task TASK-0042",
    f"{RUN}/kpis.jsonl": f"compare {RUN} {RUN} --json",
    "transcript": "curve {path} --json",
}
CHANGING = re.compile(r"\d+s ago|\([0-9a-f]{8}\)")  # an age, and the hash of bridge.toml's bytes


def unescaped(text):
    """JSON as an editor leaves it: with its letters, not their escapes."""
    return re.sub(r"\\u(?!00[01])[0-9a-f]{4}", lambda found: json.loads(f'"{found[0]}"'), text)


@pytest.mark.parametrize("name", READERS)
def test_a_file_reads_the_same_however_it_was_saved(project, tmp_path, name):
    fill(project, WORDS, blocked=name.endswith("BLOCKED.md"))
    transcript = Path(projects_dir(), folder_name(project.root), f"{SESSION}.jsonl")
    path = transcript if name == "transcript" else project.root / name
    text = unescaped(path.read_text())
    state, kept = project.root / ".plateau", tmp_path / "kept"
    shutil.copytree(state, kept)

    def answer(data):
        if "pending" in name:  # reading a queue empties it
            shutil.rmtree(state)
            shutil.copytree(kept, state)
        path.write_bytes(data)
        return CHANGING.sub("", verb(project.root, READERS[name].format(path=path)))

    clean = answer(text.encode())
    for how, save in SAVES.items():
        if name == "transcript" and how.startswith("UTF-16"):  # it is read by byte offsets
            assert f"{path}: saved as UTF-16" in answer(save(text))
        else:
            assert answer(save(text)) == clean, how
    assert answer(b"") != clean, "the verb does not read this file"
