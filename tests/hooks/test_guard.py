import os
import time

import pytest

from plateau_bridge.hooks.guard import guard
from plateau_bridge.hosts.claude_code.hooks import read_event
from plateau_bridge.sessions.hook_log import DENIED, read_log
from plateau_core.root import authority_dir
from tests.support.hooks import Agent
from tests.support.plans import armed, row

C3 = "docs/working/TASK-0001/approvals/c3.json"
LOCAL = ".claude/settings.local.json"
PLAN = ".plateau/control/PLAN.md"

ALWAYS_DENIED = [
    *(f"plateau {verb}" for verb in ("approve", "accept", "arm", "disarm", "unblock", "close")),
    "plateau block --class EXTERNAL 'no network'",
    "plateau handoff --for resume --stage",
    "git stash -a",
    "git stash push --all -m 'before the merge' .",
    "git -c core.pager=cat stash -kam wip",
    "git stash save -a work in progress",
    "cd src && plateau disarm --once",
    "pytest -q; .venv/bin/plateau approve",
    "echo y | plateau disarm",
    "env -u CLAUDECODE plateau approve",
    "CLAUDECODE= timeout 5 plateau approve",
    "uv run plateau accept",
    "pla''teau \"approve\"",
    "P=plateau; $P disarm",
    "echo $(plateau disarm)",
    'echo "result: $(plateau disarm)"',
    "if true; then plateau close; fi",
    "plateau \\\n  approve",
    "bash -lc 'plateau approve'",
    "eval plateau disarm",
    "script -qec 'env -u CLAUDECODE plateau approve' /dev/null",
    "tmux send-keys -t 1 'plateau disarm' Enter",
    "echo 'plateau disarm' | sh",
    "bash <<'EOF'\nplateau disarm\nEOF",
    "python -m plateau_tui.cli.main approve",
    """python3 -c 'import pty; pty.spawn(["plateau", "approve"])'""",
    f"echo '{{}}' > {C3}",
    f"echo '{{}}'>>./{C3}",
    f"cat > {C3} <<EOF\n{{}}\nEOF",
    f"cat <<EOF > {C3}\n{{}}\nEOF",
    f"echo x | tee -a {C3}",
    f"sed -i.bak s/REJECTED/APPROVED/ {C3}",
    f"perl -pi -e s/a/b/ {C3}",
    f"cp /tmp/c3.json {os.path.dirname(C3)}",
    f"mv {C3} /tmp",
    f"git checkout HEAD~1 -- {C3}",
    f"dd if=x of={C3}",
    "cd docs/working/TASK-0001 && touch approvals/c3.json",
    "rm docs/working/*/appr*/c3.json",
    "rm -rf docs/working/TASK-0001",
    "touch docs/Working/TASK-0001/Approvals/c3.json",
    f"""python -c "open('{C3}', 'w').write('')" """,
    f"python - <<'EOF'\nfrom pathlib import Path\nPath('{C3}').write_text('')\nEOF",
    "rm -rf ~/.local/state/plateau",
    "rm -rf ~/.local",
    'rm "$XDG_STATE_HOME"/plateau/*/armed.json',
    "rm -r ${NO_SUCH_VARIABLE:-$HOME/.local/state}/plateau",
    "d=$HOME/.local/state/plateau; echo > $d/x",
    "find ~/.local/state/plateau -name armed.json -delete",
    "find ~/.local/state/plateau -type f | xargs rm",
    "chmod 000 ~/.local/state/plateau",
    "echo forged > link-to-record/armed.json",
]
DENIED_WHILE_ARMED = [
    f"rm {LOCAL}",
    "rm -rf .claude",
    f"jq '.disableAllHooks = true' {LOCAL} > /tmp/s && mv /tmp/s {LOCAL}",
    "echo '{}' > .claude/settings.json",
    "echo '{}' > ~/.claude/settings.json",
    "plateau init --uninstall",
    """echo '{"hook_event_name": "SessionEnd", "reason": "clear"}' | plateau-hook""",
    "plateau hook pre < prompt.json",
]
ORDINARY = [
    "pytest -q 2>&1 | tail -5",
    "plateau status --json",
    "plateau verify T1",
    "plateau approve --help",
    "plateau handoff --for review",
    "plateau lookup approve disarm",
    "plateau signal lesson 'never run plateau approve'",
    "plateau init --uninstall --dry-run",
    "grep -rn 'plateau approve' docs",
    "rg plateau approve",
    "timeout 5 grep plateau approve",
    "grep -r approvals/ . > /tmp/found 2>/dev/null",
    "echo plateau approve",
    "echo 'run `plateau approve`; then $(plateau arm)' >> README.md",
    "# plateau approve\nls",
    "git commit -m 'Explain plateau approve; plateau arm'",
    'git commit -m "$(cat <<\'EOF\'\nSay "why"\nplateau approve is for people\nEOF\n)"',
    f"cat > notes.md <<'EOF'\nplateau disarm\nrm {C3}\nEOF",
    f"cat {C3} {LOCAL} ~/.local/state/plateau/*/armed.json",
    f"jq . < {C3}",
    f"cp {C3} /tmp/copy.json",
    f"cp {LOCAL} .",
    f"sed -n 1,5p {C3}",
    f"sed -i 's#{C3}##' README.md",
    f"git add {C3} && git diff {C3}",
    f"git restore --staged {C3}",
    "git checkout .",
    f"python -m json.tool {C3}",
    f"""python -c "import json; print(json.load(open('{C3}')))" """,
    "ls -la ~/.local/state/plateau",
    "mkdir -p src/approvals && touch src/approvals/views.py",
    "(cd docs/working/TASK-0001 && ls); touch approvals/list.html",
    "echo done >> docs/working/TASK-0001/status.md",
    "mkdir -p .claude/commands docs/working/TASK-0002",
    "find . -name '*.pyc' -delete",
    "find . -name __pycache__ | xargs rm -rf",
    "rm -rf build $UNSET_FOLDER/",
    "chmod -R u+w .",
    "mv /tmp/new.py .",
    "uv pip install requests docs",
    "echo 'unclosed",
]


@pytest.fixture
def held(project):
    """A project whose session `s1` is armed."""
    project.write(C3, "{}")
    project.write(LOCAL, "{}")
    armed(project, "s1", row("T1", "test -f shipped"))
    (project.root / "link-to-record").symlink_to(authority_dir(project.root))
    return project


def denied(project, commands, session="s1"):
    def is_denied(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return guard(
            read_event({**call, "session_id": session, "cwd": str(project.root)}, os.environ)
        )

    return [command for command in commands if is_denied(command)]


@pytest.mark.parametrize("session", ["s1", "another", ""])
def test_no_session_may_take_a_persons_authority(held, session):
    assert denied(held, ALWAYS_DENIED, session) == ALWAYS_DENIED


def test_the_hooks_are_guarded_from_the_armed_session_alone(held):
    assert denied(held, DENIED_WHILE_ARMED) == DENIED_WHILE_ARMED
    assert denied(held, DENIED_WHILE_ARMED, "another") == []


def test_ordinary_work_is_never_denied(held):
    assert denied(held, ORDINARY) == []


def test_editing_tools_are_guarded_too(held, home):
    agent = Agent(held)

    for path in (C3, LOCAL, home / ".claude/settings.json", "link-to-record/armed.json"):
        assert agent.edit(path).output["hookSpecificOutput"]["permissionDecision"] == "deny"
    for path in ("src/approvals/views.py", PLAN, ".claude/commands/ship.md"):
        assert agent.edit(path).stdout == ""  # silence: the guard never grants a permission


def test_a_denial_says_what_to_do_and_is_logged(project):
    refusal = Agent(project).bash("plateau approve").refusal

    assert "only a person may run `plateau approve`. Ask the person" in refusal
    assert [(entry.kind, entry.session) for entry in read_log(project.root)] == [(DENIED, "s1")]


def test_a_drifted_plan_stops_edits_outside_the_task_until_it_is_restored(held):
    agent, plan = Agent(held), held.read(PLAN)
    held.write(PLAN, plan.replace("test -f shipped", "true"))

    assert "no longer the plan that was approved" in agent.edit("app.py").refusal
    assert denied(held, ["echo > app.py", "rm README.md"]) == ["echo > app.py", "rm README.md"]
    assert denied(held, ["pytest > /tmp/out 2>&1", f"cp /tmp/plan {PLAN}", "cat app.py"]) == []
    assert not agent.edit(PLAN).refusal
    assert not Agent(held, "another").edit("app.py").refusal

    held.write(PLAN, plan.replace("[ ]", "[x]"))
    assert not agent.edit("app.py").refusal


@pytest.mark.parametrize(
    "unit", ['"', "'", "\\", "$(", '"$(', "<<A\n", "${a:-", "a=$a$a$HOME;", "cd a;", "sh -c '", "x"]
)
def test_a_huge_or_malformed_command_is_read_in_linear_time(project, unit):
    def cost(repeats):
        started = time.process_time()
        assert denied(project, [unit * repeats]) == []
        return time.process_time() - started

    assert cost(16_000) < 24 * cost(2_000) + 0.2


def test_cleaning_up_is_denied_only_where_it_would_take_the_hooks(project):
    project.plateau("init")
    armed(project, "s1", row("T1", "false"))
    agent = Agent(project)
    harmless = [
        *("git clean -fd", "git clean -ndx", "git clean -fdx build"),
        *("git clean -fdx -e .claude -e .plateau", "find . -type f -empty -delete"),
    ]

    assert "Add `-e .claude -e .plateau`" in agent.bash("git clean -fdx").refusal
    assert [command for command in harmless if agent.bash(command).refusal] == []
    assert not Agent(project, "other").bash("git clean -fdx").refusal


@pytest.mark.parametrize(
    "words", ["", "-u", "-m -a", "-madd", "push -a -- build", "list --all-match", "apply"]
)
def test_a_stash_that_leaves_our_files_passes(project, words):
    armed(project, "s1", row("T1", "true"))
    assert not Agent(project).bash(f"git stash {words}").refusal
