"""The plugin's files, and the texts that tell an agent which commands to run."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer

from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.claude_code.settings import PLUGIN
from plateau_bridge.install.register import hooks_installed
from plateau_bridge.sessions.hook_log import read_log
from plateau_core.agency.contract import ROLES, contract
from plateau_core.agency.runs import list_runs
from plateau_core.plan.parser import parse_plan
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from plateau_tui.cli.agency import agency_command
from plateau_tui.cli.main import build_app
from scripts.write_plugin import ROOT, generated_files
from tests.support.hooks import Agent
from tests.support.plans import approved, row

TEXTS = [
    *sorted(ROOT.glob("plugin/**/*.md")),
    *sorted(ROOT.glob("plateau_core/agency/contracts/*.md")),
    ROOT / "docs/claude-code.md",
]
PLUGIN_HOOKS = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
ENABLED = json.dumps({"enabledPlugins": {PLUGIN: True}})
LOCAL = ".claude/settings.local.json"


def test_the_generated_files_are_current():
    stale = [path for path, text in generated_files().items() if (ROOT / path).read_text() != text]
    assert not stale, "run `python scripts/write_plugin.py`"


def test_the_plugin_registers_what_init_does(project):
    def less_commands(hooks):
        return re.sub(r'"command": "(\\.|[^"])*"', "", json.dumps(hooks))

    project.plateau("init")
    assert less_commands(json.loads(project.read(LOCAL))["hooks"]) == less_commands(PLUGIN_HOOKS)


def named_commands(text):
    spans = re.findall(r"(?:`|Bash\(|^)(plateau(?:-agency)? [^`\n]*?)(?:`|:\*\)| +#|$)", text, re.M)
    return [shlex.split(span.removesuffix(" || true")) for span in spans if "·" not in span]


def parse(program, *arguments):
    """As the real command line would, but without running anything."""
    app = build_app(arguments[0]) if program == "plateau" else typer.Typer()
    if program != "plateau":
        app.command()(agency_command)
    command, arguments = typer.main.get_command(app), list(arguments)
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command = command.commands[arguments.pop(0)]
    assert not (arguments and hasattr(command, "commands")), f"no verb {arguments[0]}"
    command.make_context(program, arguments)
    return command


@pytest.mark.parametrize("path", TEXTS, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_command_and_flag_that_a_text_names_exists(path):
    text = path.read_text()
    calls = named_commands(text)
    commands = [parse(*call) for call in calls]
    flags = {flag for c in commands for p in c.params for flag in (*p.opts, *p.secondary_opts)}

    assert set(re.findall(r"`(--[\w-]+)", text)) <= flags
    assert {call[2] for call in calls if call[1] == "contract"} <= set(ROLES)
    for name in re.findall(r"\bplateau:(\w+)", text):
        assert [*ROOT.glob(f"plugin/*/{name}.md"), *ROOT.glob(f"plugin/skills/{name}")], name


@pytest.mark.parametrize("wrong", ["plateau finish", "plateau run --fast", "plateau signal wipe"])
def test_that_check_can_fail(wrong):
    (call,) = named_commands(f"Run `{wrong}`.")
    with pytest.raises((AssertionError, typer.TyperException)):
        parse(*call)


def test_orchestrate_says_where_to_start_in_every_state():
    text = (ROOT / "plugin/commands/orchestrate.md").read_text()
    named = re.findall(r"[A-Z_]{4,}", " ".join(re.findall(r"(?m)^\| (.*?) \|", text)))
    assert sorted(named) == sorted(State)


def test_the_skills_example_is_a_plan():
    skill = (ROOT / "plugin/skills/gates/SKILL.md").read_text()
    plan = parse_plan(skill.split("```")[1].removeprefix("markdown"))
    assert ([each.id for each in plan.rows], plan.problems) == (["T1", "T2", "T4"], ())
    assert [each.id for each in plan.steps] == ["T3"]


def test_a_run_kept_as_the_orchestrator_is_told_shows_in_the_app(project):
    examples = re.findall(r"`([\[{].*?[\]}])`", contract("orchestrator"))
    for name, text in zip(("coverage.json", "signal.json", "meter.jsonl"), examples, strict=False):
        project.write(f"qa-artifacts/orch/night/{name}", text + "\n")
    project.write("qa-artifacts/orch/night/FINDINGS.md", "## [finding] step 1 — ITEM\nIt leaks.\n")

    (run,) = list_runs(project.root)
    assert (run.total, run.points[0].prompt_tokens, len(run.findings)) == (1, 640, 1)
    assert not run.problems


def test_contracts_are_printed_whole(project):
    for role in ROLES:
        assert project.plateau("contract", role).stdout == contract(role) + "\n"
    assert project.plateau("contract", "boss").returncode == 2


def test_the_parents_rules_are_off_until_asked_for_and_stay_until_dropped(project):
    def is_given(source="startup"):
        return contract("parent") in Agent(project).start(source).context

    project.plateau("init")
    assert not is_given()
    project.plateau("init", "--parent")
    project.plateau("init")
    assert [is_given(s) for s in ("startup", "clear", "compact", "resume")] == [1, 1, 1, 0]
    project.plateau("init", "--no-parent")
    assert not is_given()


def test_our_extras_are_no_protected_change(project):
    project.plateau("init")
    task = approved(project, row("T1", "test -f README.md"))
    project.plateau("init", "--parent", "--statusline")
    assert task_status(task).changes == ()


def through_the_plugin(project, event, path=None, root=ROOT / "plugin", **fields):
    done = subprocess.run(
        ["/bin/sh", "-c", PLUGIN_HOOKS[event][0]["hooks"][0]["command"]],
        input=Agent(project).payload(event, **fields),
        env={**os.environ, "PATH": path or os.environ["PATH"], "CLAUDE_PLUGIN_ROOT": str(root)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    return done.stdout


def test_beside_init_an_event_counts_once(project):
    project.plateau("init", "--parent")
    assert "Plateau parent" in through_the_plugin(project, "SessionStart", source="startup")
    assert Agent(project).start().stdout == ""

    call = {"tool_name": "Bash", "tool_input": {"command": "plateau arm"}, "tool_use_id": "t1"}
    assert "deny" in through_the_plugin(project, "PreToolUse", **call)
    assert Agent(project).send("PreToolUse", **call).refusal
    assert len(read_log(project.root)) == 1


def test_without_the_package_it_says_so_once_and_blocks_nothing(project, tmp_path):
    for tool in ("sh", "tr"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    said = {event: through_the_plugin(project, event, str(tmp_path)) for event in EVENTS}

    assert "not on PATH" in json.loads(said.pop("SessionStart"))["systemMessage"]
    assert set(said.values()) == {""}
    assert through_the_plugin(project, "SessionStart", str(tmp_path), source="compact") == ""


def test_a_plugin_whose_files_are_gone_blocks_nothing(project):
    assert through_the_plugin(project, "PreToolUse", root=Path("/no/such/plugin")) == ""


def test_an_enabled_plugin_counts_as_hooks_and_turning_it_off_is_reviewed(project):
    project.write(".claude/settings.json", ENABLED)
    task = approved(project, row("T1", "test -f README.md"))
    verify(task)
    assert (hooks_installed(project.root), task_status(task).state) == (True, "DONE")

    project.write(LOCAL, ENABLED.replace("true", "false"))
    assert (hooks_installed(project.root), task_status(task).state) == (False, "REVIEW")
