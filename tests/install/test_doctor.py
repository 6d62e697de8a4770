import json
import os
import sqlite3
import time
from types import SimpleNamespace

import pytest

from plateau_bridge.hosts.claude_code import settings as host_settings
from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.json_settings import hook_groups
from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_bridge.install import program as installed
from plateau_bridge.install.doctor import check_git, check_mount, check_programs
from plateau_bridge.install.host_checks import (
    check_hooks_answer,
    check_host_settings,
    check_registration,
    check_silence,
)
from plateau_bridge.install.register import install_hooks
from plateau_tui.demo.sandbox import sandbox
from tests.support.hooks import Agent
from tests.support.transcripts import Transcript

LOCAL = ".claude/settings.local.json"


def lines(check, project):
    return "\n".join(map(str, check(project.root)))


def register(project, command, name=LOCAL):
    project.write(name, json.dumps({"hooks": hook_groups(EVENTS, command)}))


def test_a_healthy_project_passes_and_shows_firings_and_settings(project):
    token = "ghp_" + "a1" * 18
    project.write("bridge.toml", "[gatekeeper]\nmax_blocks = 4\n")
    project.write(".plateau/config.toml", f'private_ring.remote = "https://{token}@example.com/r"')
    install_hooks(project.root)
    Agent(project).start()

    done = project.plateau("doctor")

    assert done.returncode == 0, done.stdout
    for line in ("PASS: trial", "PASS: SessionStart: last fired", "yet: UserPromptSubmit, "):
        assert line in done.stdout
    assert done.stdout.endswith("Nothing failed.\n")
    assert "gatekeeper.max_blocks = 4 bridge.toml:2" in " ".join(done.stdout.split())
    assert token not in done.stdout


def test_without_hooks_it_fails_and_leaves_nothing_behind(project):
    report = project.plateau_json("doctor")

    assert not report["ok"]
    assert [check["name"] for check in report["checks"] if check["status"] == "FAIL"] == [
        "registered"
    ]
    assert report["settings"]["gates.timeout"] == {"value": 600, "origin": "default"}
    assert not (project.root / ".plateau").exists()


def test_a_command_that_a_clone_registers_is_named_and_never_run(project):
    program = project.write("tools/plateau-hook", f"#!/bin/sh\ntouch {project.root}/ran\n")
    program.chmod(0o755)
    register(project, str(program), ".claude/settings.json")

    assert "tools/plateau-hook is not this install" in project.plateau("doctor").stdout
    assert not (project.root / "ran").exists()


def test_a_removed_install_and_a_missing_event_fail(project):
    register(project, "/gone/plateau-hook || true")
    assert "/gone/plateau-hook is gone" in lines(check_registration, project)

    install_hooks(project.root)
    project.write(LOCAL, project.read(LOCAL).replace('"Stop"', '"Notification"'))
    assert f"FAIL: registered: {LOCAL}: nothing on Stop;" in lines(check_registration, project)


@pytest.mark.parametrize(
    ("text", "cause"), [('{"disableAllHooks": true}', "sets disableAllHooks"), ("{,}", "not valid")]
)
def test_settings_that_silence_the_hooks_fail(project, text, cause):
    project.write(".claude/settings.json", text)

    assert "FAIL: host settings: .claude/settings.json" in lines(check_host_settings, project)
    assert cause in lines(check_host_settings, project)


def test_the_trial_fails_on_a_broken_install(project, monkeypatch):
    broken = project.write("plateau-hook", "#!/bin/sh\necho 'No module named x' >&2; exit 1\n")
    broken.chmod(0o755)
    monkeypatch.setattr(installed, "hook_program", lambda: broken)

    assert lines(check_hooks_answer, project) == (
        "FAIL: trial: the SessionStart hook did not run: No module named x"
    )


def test_a_session_from_before_init_or_of_another_project_is_no_fault(project):
    earlier = Transcript(project.root)
    earlier.say("before")
    os.utime(earlier.path, (1e9, 1e9))
    install_hooks(project.root)
    Transcript(f"{project.root}-old").say("next door")

    assert lines(check_silence, project).startswith("SKIP")


@pytest.mark.parametrize("tracked", [True, False])
def test_a_transcript_that_grows_while_the_hooks_are_silent_fails(project, tracked):
    install_hooks(project.root)
    transcript = Transcript(project.root, "s1", start=time.time() + 60)
    if tracked:
        Agent(project).start()
        transcript.say("one reply may still be on its way to a hook")
        assert lines(check_silence, project).startswith("PASS")

    transcript.say("another")
    os.utime(transcript.path, (time.time() + 60,) * 2)

    assert lines(check_silence, project).startswith("FAIL: transcripts: session s1")


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-hooks.json"])
def test_managed_settings_that_allow_no_hook_of_ours_fail(project, monkeypatch, name):
    monkeypatch.setattr(host_settings, "MANAGED_FOLDERS", (str(project.root / "etc"),))
    project.write(f"etc/{name}", '{"allowManagedHooksOnly": true}')
    assert f"FAIL: host settings: etc/{name} sets allowManaged" in lines(
        check_host_settings, project
    )

    ours = {
        "allowManagedHooksOnly": True,
        "hooks": hook_groups(EVENTS, installed.hook_command(DEFAULT_HOST)),
    }
    project.write(f"etc/{name}", json.dumps(ours))
    assert lines(check_host_settings, project) == ""


def test_a_repository_that_git_refuses_is_not_called_no_repository(project, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in lines(check_git, project)
    assert "safe.directory" in project.plateau("changes", "--since", "HEAD").stderr
    assert "safe.directory" in project.run("plateau-agency", "--repo", project.root).stderr


def test_a_mount_on_which_the_stores_log_cannot_work_is_named(project, monkeypatch):
    project.write(".plateau/.gitignore", "*")
    assert lines(check_mount, project) == ""

    connect = sqlite3.connect  # This variant of SQLite's file layer has no shared memory.
    monkeypatch.setattr(
        sqlite3, "connect", lambda path: connect(f"file:{path}?vfs=unix-dotfile", uri=True)
    )
    mount = SimpleNamespace(mountpoint=str(project.root), fstype="nfs4")
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [mount])
    said = lines(check_mount, project)
    assert "this is a nfs4 mount" in said and "FAIL: mount: SQLite's write-ahead log" in said


def test_the_demos_own_programs_draw_no_warning():
    with sandbox() as root:
        assert list(check_programs(root)) == []


def test_hooks_that_lack_only_the_interrupt_still_work(project):
    older = {name: event for name, event in EVENTS.items() if name != "Interrupt"}
    project.write(
        LOCAL, json.dumps({"hooks": hook_groups(older, installed.hook_command(DEFAULT_HOST))})
    )
    assert lines(check_registration, project).startswith("WARN: registered")


def test_hooks_that_start_python_for_every_call_work_and_could_be_faster(project):
    plain = f"{installed.hook_program()} || true"
    project.write(LOCAL, json.dumps({"hooks": hook_groups(EVENTS, plain)}))

    usual, slow = check_registration(project.root)
    assert (usual.status, slow.status) == ("PASS", "WARN")
    assert slow.detail.endswith("run `plateau init` to make the hooks faster")
