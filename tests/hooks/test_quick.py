"""The shell program in front of `plateau-hook`."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from plateau_bridge.hooks import passes
from plateau_bridge.hooks.effects import effects_of
from plateau_bridge.hosts.claude_code.hooks import read_event
from plateau_bridge.sessions.hook_log import firing_path, last_fired, note_firing
from plateau_bridge.store.connection import reading
from plateau_core.checks.approval import add_check, request_check
from plateau_core.checks.calls import approval_path, calls_since, log_call, version_path
from plateau_core.files import hash_bytes
from plateau_core.gates.agent_calls import last_call, start_noting, written_since
from plateau_core.presence import Presence
from plateau_core.root import authority_dir, authority_home
from tests.hooks.test_guard import ALWAYS_DENIED, C3, DENIED_WHILE_ARMED, LOCAL, PLAN, denied
from tests.hooks.test_guard import held as held
from tests.support.hooks import Agent, Answer
from tests.support.plans import armed, row
from tests.support.waiting import wait_for
from tests.support.warm_start import BIN

SCRIPT = Path(passes.__file__).with_name("quick.sh")
DISGUISED = [
    "r''m -rf ~/.local",
    'r"m" -rf ~/.local',
    "r\\m -rf ~/.local",
    "r$'m' -rf ~/.local",
    "r\\\nm -rf ~/.local",
    "# a note\\\nrm -rf ~/.local",
    "/bin/rm -rf ~/.local",
    "ls\n\trm -rf ~/.local",
    "ls;\N{NO-BREAK SPACE}rm -rf ~/.local",
    "a=plat; ${a}eau approve",
    "env -S 'rm -rf docs'",
    "sh -c 'echo x >link-to-record/armed.json'",
    "echo x > 'link-to-record'/armed.json",
    "echo x >| link-to-record/armed.json",
    "echo x &>link-to-record/new/folder/file",
    "echo x 2>&1 > link-to-record/armed.json",
    "echo x > src/../link-to-record/armed.json",
    "echo x > link-to-rec*/armed.json",
    "cd link-to-record && echo x > armed.json",
    "echo x > link-to-file",
    'echo x > "$HOME/link-to-home/x"',
    "HOME=link-to-record; echo x > $HOME/armed.json",
    "sed -Ei s/a/b/ link-to-file",
    "sort -o link-to-file README.md",
    "curl -o link-to-file localhost",
    "git -C . restore link-to-file",
    """node -e "require('fs').writeFileSync('./link-to-file', '')" """,
    """python3.11 -c "open('./link-to-file', 'a')" """,
]
QUICK = [
    "pytest -q 2>&1 | tail -5",
    "git status --short && git diff | head -50",
    "grep -rn 'def main$' src 2>/dev/null",
    "sed -n '1,20p' src/app.py",
    'python -m pytest -k "a and not b" > "$HOME/log" 2>&1',
    "echo 'größer ✓' >> notes.md",
    "cd src && npm test > /dev/null",
]


class Front:
    """The script, beside a stand-in for Python that only says how it was called."""

    def __init__(self, project, folder, session="s1", shell="sh", hook='echo "python $*"'):
        self.project, self.session, self.shell = project, session, shell
        folder.mkdir()
        self.program = shutil.copy(SCRIPT, folder / "plateau-hook-quick")
        (folder / "plateau-hook").write_text(f"#!/bin/sh\n{hook}\n")
        (folder / "plateau-hook").chmod(0o755)

    def give_passes(self):
        for name in ("PreToolUse", "UserPromptSubmit"):
            event = read_event(json.loads(Agent(self.project, self.session).payload(name)), {})
            note_firing(event)
            passes.renew_passes(event)
        return self

    def send(self, payload):
        command = [self.shell, self.program]
        done = subprocess.run(command, input=payload.encode(), capture_output=True, timeout=60)
        assert done.stderr == b""
        return done.stdout.decode()

    def event(self, name, **fields):
        return self.send(Agent(self.project, self.session).payload(name, **fields))

    def call(self, tool, **tool_input):
        return self.event("PreToolUse", tool_name=tool, tool_input=tool_input)

    def let_by(self, commands):
        return [command for command in commands if not self.call("Bash", command=command)]


@pytest.fixture
def front(project, tmp_path):
    return Front(project, tmp_path / "a bin").give_passes()


@pytest.fixture
def whole(project, tmp_path):
    """With the real hook behind it, which takes a receipt only while there is no file `hold`."""
    hold = f'case "$*" in *--ticket*) while [ -e {tmp_path}/hold ]; do sleep 0.02; done;; esac'
    return Front(project, tmp_path / "bin", hook=f'{hold}\nexec {BIN}/plateau-hook "$@"')


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_python_sees_all_that_the_guard_denies(held, home, tmp_path, shell):
    (held.root / "link-to-file").symlink_to(f"{authority_dir(held.root)}/new.json")
    (home / "link-to-home").symlink_to(authority_home())
    (held.root / "src").mkdir()
    free = Front(held, tmp_path / "free", "another", shell).give_passes()
    bound = Front(held, tmp_path / "armed", "s1", shell).give_passes()

    assert denied(held, DISGUISED, "another") == DISGUISED
    assert free.let_by([*ALWAYS_DENIED, *DISGUISED, *QUICK]) == QUICK
    assert bound.let_by([*DENIED_WHILE_ARMED, *QUICK]) == QUICK
    for path in (C3, "link-to-record/armed.json", "link-to-file", "~/link-to-home/x"):
        assert free.call("Write", content='"file_path": "a"', file_path=path) == "python \n"
    for path in ("src/new/app.py", str(held.root / "README.md"), LOCAL):
        assert free.call("Edit", file_path=path, new_string="rm -rf ~") == ""
        assert bool(bound.call("Edit", file_path=path)) == (path == LOCAL)


def test_the_armed_sessions_edits_go_to_python_once_anything_it_rests_on_changes(project, front):
    def is_let_by(path="app.py"):
        return not front.call("Edit", file_path=path)

    armed(project, "s1", row("T1", "test -f shipped"))
    assert not is_let_by() and front.give_passes() and is_let_by()

    (project.root / ".claude").mkdir()
    (project.root / LOCAL).symlink_to(project.write("kept/elsewhere.json", "{}"))
    assert is_let_by() and not is_let_by("kept/elsewhere.json")

    project.write(PLAN, project.read(PLAN).replace("shipped", "README.md"))
    assert not is_let_by() and front.give_passes() and not is_let_by()


def test_no_real_command_with_another_effect_is_let_by(front, reference_data):
    commands = {
        block["input"]["command"]
        for file in reference_data("real-sessions").rglob("*.jsonl")
        for line in file.read_text().splitlines()
        if '"name":"Bash"' in line.replace(" ", "")
        for block in json.loads(line).get("message", {}).get("content", ())
        if isinstance(block, dict) and block.get("name") == "Bash"
    }
    passed = front.let_by(sorted(commands)[::5])

    assert len(passed) > len(commands) / 10
    for command in passed:
        effects = vars(effects_of(command, str(front.project.root), os.environ))
        assert ">" in command or not effects["written"], command
        assert not any(found for name, found in effects.items() if name != "written"), command


def test_what_it_cannot_read_goes_to_python(front):
    usual = Agent(front.project).payload(
        "PreToolUse", tool_name="Bash", tool_input={"command": "x"}
    )

    assert front.send(usual) == front.send(json.dumps(json.loads(usual), indent=1)) == ""
    for payload in (
        "",
        "not JSON",
        usual.replace('"x"', '"\\u0072m -rf ~"'),
        usual.replace('"x"', '"x", "command": "rm -rf ~"'),
        usual.replace('"x"', "7"),
        usual.replace("Bash", "Other"),
        usual.replace('"s1"', '"../s1"'),
        usual.replace(str(front.project.root), "/"),
    ):
        assert front.send(payload).startswith("python"), payload


def test_a_relative_path_with_no_folder_given_goes_to_python(front):
    payload = {"session_id": "s1", "hook_event_name": "PreToolUse", "tool_name": "Write"}
    payload["tool_input"] = {"file_path": "link-to-record/armed.json"}
    passes.renew_passes(read_event(payload, {"CLAUDE_PROJECT_DIR": str(front.project.root)}))

    assert front.send(json.dumps(payload)).startswith("python")


def test_standing_checks_take_effect_at_the_next_call(front):
    assert front.let_by(["make"]) == ["make"]
    Path(approval_path(front.project.root)).parent.mkdir(exist_ok=True)
    Path(approval_path(front.project.root)).touch()

    assert front.let_by(["make"]) == []


def test_the_checks_get_a_files_bytes_from_before_an_edit_however_late(whole, tmp_path):
    root = whole.project.root
    add_check(root, request_check(root, "test -f a.py")[0], Presence("test"))
    edit = {"tool_name": "Edit", "tool_use_id": "1", "tool_input": {"file_path": "a.py"}}
    whole.project.write("a.py", "old = 1")
    whole.event("UserPromptSubmit", prompt="go on")
    whole.call("Bash", command="ls")
    (tmp_path / "hold").touch()

    whole.event("PreToolUse", **edit)
    whole.project.write("a.py", "new = 2")
    whole.event("PostToolUse", **edit)
    assert not calls_since(root, 0)
    (tmp_path / "hold").unlink()
    folder = Path(authority_home(), "passes", "s1")
    wait_for(lambda: not list(folder.glob("ticket.*")))

    (call,) = calls_since(root, 0)
    kept = [Path(version_path(root, side["a.py"])) for side in (call.before, call.after)]
    assert [path.read_text() for path in kept] == ["old = 1", "new = 2"]
    assert not list(folder.glob("copy.*"))


def test_a_check_holds_a_session_whose_background_hooks_were_all_killed(project, tmp_path):
    killed = f'case "$*" in *--ticket*) exit;; esac\nexec {BIN}/plateau-hook "$@"'
    front = Front(project, tmp_path / "bin", hook=killed)
    add_check(project.root, request_check(project.root, "grep old a.py")[0], Presence("test"))
    project.write("a.py", "old = 1")
    front.event("UserPromptSubmit", prompt="go on")
    front.call("Bash", command="ls")

    assert front.call("Bash", command="./rewrite") == "" and not calls_since(project.root, 0)
    project.write("a.py", "new = 2")

    assert "grep old a.py" in Answer(front.event("Stop")).refusal


def test_a_call_that_is_let_by_is_still_noted(front):
    root = front.project.root
    os.makedirs(authority_dir(root), exist_ok=True)
    position = start_noting(root)
    os.utime(firing_path(root, "claude", "PreToolUse"), (0, 0))

    assert front.let_by(["ls"]) and last_call(root) and last_fired(root)["PreToolUse"]
    assert front.call("Edit", file_path="src/app.py") == front.call("Bash", command="ls >a") == ""
    assert written_since(root, position) - {""} == {"src/app.py", "a"}


def test_a_late_receipt_keeps_its_place_and_has_no_hash_of_later_content(whole, tmp_path):
    def edit(name, text):
        target = {"file_path": str(whole.project.write(name, text)), "content": text}
        whole.event("PostToolUse", tool_name="Write", tool_input=target, tool_use_id=text)

    whole.event("UserPromptSubmit", prompt="go on")
    (tmp_path / "hold").touch()
    for name, text in (("a.py", "first"), ("a.py", "second"), ("b.py", "third")):
        edit(name, text)
    whole.project.write("b.py", "by hand, and at once")
    (tmp_path / "hold").unlink()
    folder = Path(authority_home(), "passes", "s1")
    wait_for(lambda: not list(folder.glob("ticket.*")))
    whole.event("SessionEnd")

    with reading(whole.project.root) as db:
        rows = db.execute("SELECT call_id, hash FROM receipts ORDER BY time").fetchall()
    assert rows == [("first", None), ("second", hash_bytes(b"second")), ("third", None)]
    assert not folder.exists()


def test_an_event_waits_for_earlier_receipts_but_not_for_a_killed_one(front, monkeypatch):
    event = read_event({"session_id": "s1", "cwd": str(front.project.root)}, {})
    killed, running = (Path(authority_home(), "passes/s1", f"ticket.{n}") for n in (1, 2))
    killed.touch()
    os.utime(killed, (1, 1))
    running.touch()
    monkeypatch.setattr(time, "sleep", lambda _: running.unlink())

    passes.await_receipts(event)

    assert not running.exists()


def test_the_first_call_is_guarded_and_earns_the_pass(whole):
    assert "only a person" in Answer(whole.call("Bash", command="plateau approve")).refusal
    Path(whole.program).with_name("plateau-hook").unlink()

    assert whole.let_by(["ls"]) == ["ls"]


def test_a_late_end_keeps_no_version_of_later_content(project):
    def log(call, **how):
        log_call(project.root, "s1", call, ["a.py"], is_open=False, **how)

    project.write("a.py", "one = 1")
    log("first", has_ended=False)
    ended = time.time()
    log("second", has_ended=False)
    wait_for(lambda: project.write("a.py", "two = 2").stat().st_ctime > ended)
    log("first", has_ended=True, late=(ended, {}))

    first, second = calls_since(project.root, 0)
    assert (first.ended, first.after) == (ended, {"a.py": ""})
    assert second.ended == float("inf")
