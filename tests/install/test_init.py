import json
import os
import shlex
import shutil
import subprocess

import pytest

from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_bridge.install import program as installed
from plateau_bridge.install.register import hooks_installed, install_hooks, uninstall_hooks
from plateau_core.errors import PlateauError
from tests.support.hooks import Agent
from tests.support.plans import armed, as_person, row
from tests.support.project import BIN

LOCAL = ".claude/settings.local.json"
FOREIGN = {"type": "command", "command": "notify-send 'plateau-hook ran'"}
THEIRS = {
    "permissions": {"allow": ["Bash(ls:*)"]},
    "hooks": {"Stop": [{"hooks": [FOREIGN]}], "SubagentStart": [], "Later": ["a new shape"]},
    "env": {"GREETING": "こんにちは"},
}


def commands(path, event):
    groups = json.loads(path.read_text())["hooks"][event]
    return [entry["command"] for group in groups for entry in group["hooks"]]


def test_init_registers_every_event_by_absolute_path_and_out_of_git(project):
    (project.root / "src").mkdir()
    assert not hooks_installed(project.root)

    assert project.plateau("init", cwd="src").returncode == 0

    for event in EVENTS:
        assert commands(project.root / LOCAL, event) == [f"{BIN}/plateau-hook-quick || true"]
    assert hooks_installed(project.root)
    assert project.git("status", "--porcelain") == ""


def test_init_keeps_foreign_entries_backs_up_and_changes_nothing_the_second_time(project):
    text = json.dumps(THEIRS, indent=4, ensure_ascii=False)
    path = project.write(LOCAL, text)

    install_hooks(project.root)
    written = path.stat().st_mtime_ns
    again = install_hooks(project.root)

    merged = json.loads(path.read_text())
    assert {**merged, "hooks": THEIRS["hooks"]} == THEIRS
    assert commands(path, "Stop")[0] == FOREIGN["command"]
    assert (merged["hooks"]["SubagentStart"], merged["hooks"]["Later"]) == ([], ["a new shape"])
    assert '\n    "env"' in path.read_text() and "こんにちは" in path.read_text()
    assert project.read(LOCAL + ".plateau.bak") == text
    assert (again.changed, path.stat().st_mtime_ns) == (False, written)


@pytest.mark.parametrize("before", [None, "", "{}", json.dumps(THEIRS, separators=(",", ":"))])
def test_uninstall_leaves_the_file_as_it_was(project, before):
    path = project.root / LOCAL if before is None else project.write(LOCAL, before)
    install_hooks(project.root)

    assert project.plateau("init", "--uninstall").returncode == 0

    assert (path.read_text() if path.exists() else None) == before
    assert path.parent.exists() == (before is not None)
    assert not uninstall_hooks(project.root).changed


def test_what_was_added_after_init_survives_both_directions(project):
    install_hooks(project.root)
    settings = json.loads(project.read(LOCAL))
    settings["hooks"]["Stop"].append({"hooks": [FOREIGN]})
    settings["hooks"]["SessionEnd"][0]["hooks"].append(FOREIGN)
    project.write(LOCAL, json.dumps(settings))

    install_hooks(project.root)
    assert not install_hooks(project.root).changed
    uninstall_hooks(project.root)

    theirs = [{"hooks": [FOREIGN]}]
    assert json.loads(project.read(LOCAL)) == {"hooks": {"Stop": theirs, "SessionEnd": theirs}}


def test_entries_of_the_original_or_of_a_moved_install_are_replaced(project):
    old = ["plateau hook handoff --print", "'/old place/plateau-hook' || true"]
    group = {"hooks": [{"type": "command", "command": command} for command in old]}
    path = project.write(LOCAL, json.dumps({"hooks": {"Stop": [group]}}))

    install_hooks(project.root)

    assert commands(path, "Stop") == [installed.hook_command(DEFAULT_HOST)]
    assert "plateau hook handoff" in project.read(LOCAL + ".plateau.bak")


@pytest.mark.parametrize("flags", [[], ["--uninstall"]])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n  "env": {},\n}', "not valid JSON"),
        ("// mine\n{}", "not valid JSON"),
        ("[]", "not a JSON object"),
        ('{"hooks": []}', '"hooks" is not an object'),
        ('{"hooks": {"Stop": {}}}', '"hooks.Stop" is not a list'),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_untouched(project, text, cause, flags):
    path = project.write(LOCAL, text)

    done = project.plateau("init", *flags)

    assert done.returncode == 2
    assert LOCAL in done.stderr and cause in done.stderr and done.stderr.count("\n") == 1
    assert (path.read_text(), list(path.parent.iterdir())) == (text, [path])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_merged(project, encoding):
    project.write(LOCAL, json.dumps(THEIRS, indent=2).replace("\n", "\r\n").encode(encoding))

    install_hooks(project.root)

    assert json.loads(project.read(LOCAL))["env"] == THEIRS["env"]


def test_a_dry_run_shows_the_change_and_writes_nothing(project):
    done = project.plateau("init", "--dry-run")

    assert '+    "PreToolUse": [' in done.stdout
    assert sorted(path.name for path in project.root.iterdir()) == [".git", "README.md"]


def test_global_writes_the_users_file_through_its_link(project, home):
    real = project.write("../dotfiles/settings.json", "{}")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(real)

    assert project.plateau("init", "--global").returncode == 0

    assert commands(real, "Stop") == [f"{BIN}/plateau-hook-quick --global || true"]
    assert hooks_installed(project.root) and not (project.root / ".claude").exists()
    assert "still in" in uninstall_hooks(project.root).summary


def test_a_cloned_link_cannot_lead_init_outside_the_project(project):
    outside = project.write("../outside/settings.local.json", "{}")
    (project.root / ".claude").symlink_to(outside.parent)

    with pytest.raises(PlateauError, match="leads outside the project"):
        install_hooks(project.root)

    assert (outside.read_text(), list(outside.parent.iterdir())) == ("{}", [outside])


def test_a_path_with_spaces_works_and_a_removed_install_blocks_nothing(project, monkeypatch):
    program = project.root.parent / "Ana's tools é" / "plateau-hook"
    program.parent.mkdir()
    program.symlink_to(BIN / "plateau-hook")
    monkeypatch.setattr(installed, "hook_program", lambda: program)
    install_hooks(project.root)
    (command,) = commands(project.root / LOCAL, "PreToolUse")
    call = {"tool_name": "Bash", "tool_input": {"command": "plateau approve"}}

    def fire():
        payload = Agent(project).payload("PreToolUse", **call)
        done = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True)
        return done.returncode, "deny" in done.stdout

    assert (fire(), hooks_installed(project.root)) == ((0, True), True)
    program.unlink()
    assert (fire(), hooks_installed(project.root)) == ((0, False), False)
    assert uninstall_hooks(project.root).changed


@pytest.mark.parametrize("scope", [[], ["--global"]])
def test_uninstalling_while_armed_takes_a_person(project, scope):
    project.plateau("init", *scope)
    armed(project, "s1", row("T1", "false"))
    elsewhere = ".." if scope else "."

    refused = project.plateau("init", "--uninstall", *scope, stdin="y\n", cwd=elsewhere)
    assert (refused.returncode, hooks_installed(project.root)) == (2, True)
    assert as_person(project, "init", "--uninstall", *scope).returncode == 0
    assert not hooks_installed(project.root)


@pytest.mark.parametrize("stranger", [False, True])
def test_an_agent_that_could_not_run_plateau_is_warned_of_and_given_the_path(
    project, tmp_path, stranger
):
    armed(project, "s1", row("T1", "false"))
    if stranger:
        project.write("../other/plateau", "#!/bin/sh\n").chmod(0o755)
    others = [folder for folder in os.get_exec_path() if not shutil.which("plateau", path=folder)]
    env = {"PATH": os.pathsep.join([str(tmp_path / "other"), *others])}
    fault = "on PATH is another program" if stranger else "is not on PATH"

    assert f"Warning: `plateau` {fault}" in project.plateau("init", env=env).stdout
    assert f"WARN: programs: `plateau` {fault}" in project.plateau("doctor", env=env).stdout
    assert (
        f"`{shlex.quote(str(BIN / 'plateau'))} verify T1`" in Agent(project, env=env).stop().refusal
    )
    assert "`plateau verify T1`" in Agent(project).stop_again().refusal


def test_it_warns_only_of_what_would_keep_the_hooks_from_working(project):
    assert install_hooks(project.root).warnings == ()

    project.write(".claude/settings.json", '{"disableAllHooks": true}')

    assert "Warning: .claude/settings.json sets disableAllHooks" in project.plateau("init").stdout
