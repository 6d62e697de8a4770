"""Codex's payloads, its trust in hooks, and the commands that start it."""

import json
import os
import subprocess

import pytest

from plateau_bridge.hooks.handoff import deliver
from plateau_bridge.hooks.sessions import track
from plateau_bridge.hosts.codex import hooks, launching, setup
from plateau_bridge.hosts.codex.settings import own_entries
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.install.register import hooks_installed, install_hooks
from plateau_bridge.sessions.registry import read_session
from plateau_core.errors import PlateauError
from tests.support.codex import trust_in
from tests.support.codex_logs import CodexLog
from tests.support.plans import as_person

CODEX = host_named("codex")


def event(log, name, **fields):
    known = {"session_id": log.session, "transcript_path": str(log.path), "cwd": log.cwd}
    return hooks.read_event({**known, "hook_event_name": name, **fields}, {"TMUX_PANE": "%1"})


def after(log, call_id, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": "no rule"}
    return hooks.finished_call(event(log, "PostToolUse", tool_use_id=call_id, **call, **fields), 1)


def configure(home, text):
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(text)


def test_a_commands_exit_code_comes_from_the_log_however_far_back(project):
    log = CodexLog(project.root)
    failed = log.command("make", "no rule", status=2)
    log.command("cat big", "x" * 200_000)

    assert [(call.failed, call.exit_status) for call in after(log, failed)] == [(True, 2)]
    assert after(log, "not-logged-yet") == []
    assert [call.exit_status for call in after(log, failed, transcript_path=None)] == [None]


def test_a_call_run_in_another_folder_is_still_this_projects(project, tmp_path, monkeypatch):
    project.write(".plateau/config.toml", "")
    monkeypatch.chdir(project.root)
    patch = "*** Begin Patch\n *** Delete File: a.py \n*** Update File: b.py\n*** Move to: /c.py"
    call = {"tool_name": "apply_patch", "tool_input": {"command": patch}}

    seen = event(CodexLog(project.root), "PreToolUse", cwd=str(tmp_path), **call)

    assert seen.root == str(project.root)
    assert set(seen.edited_files) == {"/c.py", str(tmp_path / "a.py"), str(tmp_path / "b.py")}


def test_what_no_payload_tells_is_read_from_the_log_and_no_pane_is_believed(project):
    log = CodexLog(project.root, originator="codex_exec")
    log.prompt("plan it", mode="plan")
    planning = event(log, "Stop")
    log.prompt("do it")

    assert planning.planning and planning.headless and planning.environ == {}
    assert not event(log, "Stop").planning


@pytest.mark.parametrize(("open_before", "is_known"), [(1, True), (2, False)])
def test_a_clear_follows_the_daemons_one_open_session_and_never_a_guess(
    project, open_before, is_known
):
    *earlier, cleared = (CodexLog(project.root) for _ in range(open_before + 1))
    for log in (*earlier, cleared):
        start = event(log, "SessionStart", source="clear" if log is cleared else "startup")
        start.host_pid = os.getpid()
        track(start)

    assert read_session(project.root, cleared.session).predecessor == earlier[0].session * is_known
    assert all(read_session(project.root, log.session).live != is_known for log in earlier)


def test_a_staged_handoff_does_not_wait_for_the_late_end_of_a_session(project):
    old = CodexLog(project.root)
    old.prompt("fix the cart")
    track(event(old, "SessionStart", source="startup"))
    assert as_person(project, "handoff", "--stage").returncode == 0

    nested, opened = (
        deliver(event(CodexLog(project.root, originator=kind), "SessionStart", source="startup"))
        for kind in ("codex_exec", "codex-tui")
    )

    assert nested is None and "fix the cart" in opened.context


def test_init_never_grants_trust_and_doctor_says_so(project, home):
    done = project.plateau("init", "--host", "codex")
    doctor = project.plateau("doctor", "--host", "codex")

    assert "has not been told to trust" in done.stdout + done.stderr
    assert doctor.returncode == 1 and "has not been told to trust" in doctor.stdout
    assert "PASS: codex trial" in doctor.stdout
    assert not (home / ".codex/config.toml").exists()


def test_trust_holds_for_each_hook_only_as_it_stood(project, home):
    file = install_hooks(project.root, host=CODEX).path
    trust = trust_in(project.root, file)
    configure(home, trust)
    assert hooks_installed(project.root, CODEX)

    configure(home, trust.replace('"trusted"', '"untrusted"'))
    assert not hooks_installed(project.root, CODEX)

    configure(home, f"features.hooks = false\n{trust}")
    assert [each.message for each in setup.obstacles(project.root)] == [
        "sets features.hooks = false"
    ]

    configure(home, trust)
    file.write_text(file.read_text().replace("900", "901"))
    assert "hooks on Stop, which" in setup.obstacles(project.root)[0].message


def test_the_persons_own_hooks_keep_their_places_and_so_their_trust(project):
    theirs = {"hooks": [{"type": "command", "command": "notify"}]}
    file = project.write(".codex/hooks.json", json.dumps({"hooks": {"Stop": [theirs]}}))

    install_hooks(project.root, host=CODEX)

    assert "stop:1:0" in [key for _, key, _ in own_entries(json.loads(file.read_text()))]


def test_a_damaged_config_is_named(project, home):
    configure(home, "model = ")

    assert "config.toml: not valid TOML" in project.plateau("doctor", "--host", "codex").stdout


def test_a_linked_worktree_runs_the_main_checkouts_hooks(project, home, tmp_path):
    linked = tmp_path / "linked"
    project.git("worktree", "add", "-q", str(linked))
    with pytest.raises(PlateauError, match="main checkout"):
        install_hooks(linked, host=CODEX)
    configure(home, trust_in(project.root, install_hooks(project.root, host=CODEX).path))

    assert hooks_installed(linked, CODEX) and not install_hooks(linked, host=CODEX).changed

    later = tmp_path / "later"
    project.git("worktree", "add", "-q", str(later))
    assert install_hooks(later, host=CODEX, dry_run=True).changed
    assert "is missing" in setup.obstacles(later)[0].message
    assert install_hooks(later, host=CODEX).changed and hooks_installed(later, CODEX)


def test_a_headless_session_takes_our_options_and_needs_trusted_hooks(monkeypatch):
    monkeypatch.setattr(launching, "find_program", str)
    flags = ("--model", "m", "--permission-mode", "plan", "--output-format", "json")

    assert launching.session_command(flags, True, "") == [
        *("codex", "exec", "--model=m", "--sandbox=read-only", "--json", "-")
    ]
    with pytest.raises(PlateauError, match="not trusted"):
        launching.session_command((), True, "plateau-hook")
    with pytest.raises(PlateauError, match="no permission mode"):
        launching.session_command(("--permission-mode", "dontAsk"), True, "")


def test_the_quick_hook_lets_no_patch_into_an_approval(project):
    def hook(name, **fields):
        known = {"session_id": "s1", "cwd": str(project.root), "hook_event_name": name}
        stdin = json.dumps(known | fields)
        command = ["plateau-hook-quick", "--host", "codex"]
        return subprocess.run(
            command, input=stdin, cwd=project.root, capture_output=True, text=True
        ).stdout

    def edit(heading):
        patch = f"*** Begin Patch\n*** Update File: a.py\n{heading}\n*** End Patch"
        return hook("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})

    hook("SessionStart", source="startup")

    assert edit("*** Add File: b.py") == edit("*** Add File: c.py") == ""
    for heading in ("*** Move to: ", "\t*** Add File: "):
        assert "only a person approves" in edit(f"{heading}docs/working/t/approvals/x")
