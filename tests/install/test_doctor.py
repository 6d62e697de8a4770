import json
import os
import time

import pytest

from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.json_settings import hook_groups
from plateau_bridge.install import program as installed
from plateau_bridge.install.host_checks import (
    check_hooks_answer,
    check_host_settings,
    check_registration,
    check_silence,
)
from plateau_bridge.install.register import install_hooks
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
