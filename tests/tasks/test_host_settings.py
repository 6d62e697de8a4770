"""What an approval pins of each host's settings."""

import json

import pytest

from plateau_core import own_hook
from plateau_core.host_paths import host_config_dir
from plateau_core.tasks.status import task_status
from plateau_core.tasks.task import current_task
from tests.support.plans import approved, row

BODY = "export const Plateau = async () => ({});\n"
PLUGIN = ".opencode/plugins/plateau.js"
TRUST = """[projects."/work"]
trust_level = "trusted"
[hooks.state."/work/.codex/hooks.json:stop:0:0"]
trusted_hash = "sha256:1"
"""


def line(host):
    return f"/opt/bin/plateau-hook --host {host} || true"


def hooks(command, **keys):
    stop = [{"hooks": [{"type": "command", "command": command}]}]
    return json.dumps({"hooks": {"Stop": stop}, **keys})


@pytest.fixture(autouse=True)
def released_plugin(monkeypatch):
    monkeypatch.setattr(own_hook, "PLUGIN_DIGESTS", (own_hook.plugin_digest(BODY),))


def approve(project):
    approved(project, row("T1", "true"))


def changed(project):
    return [change.path for change in task_status(current_task(project.root)).changes]


OURS = {
    ".codex/hooks.json": hooks(line("codex")),
    ".gemini/settings.json": "// mine\n" + hooks(line("gemini"), ui={"link": "http://a/*"}),
    PLUGIN: own_hook.plugin_text(line("opencode"), BODY),
}


def test_our_hooks_trust_and_other_keys_are_free(project, home):
    approve(project)
    for name, text in OURS.items():
        project.write(name, text)
    project.write("opencode.jsonc", '{"model": "a/b", /* cheap */ "plugin": [],}')
    project.write(".codex/config.toml", "[features]\nhooks = true\n")
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f'model = "gpt-5.5"\n{TRUST}')

    assert changed(project) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/hooks.json", "{}"),
        (".codex/hooks.json", hooks(line("gemini"))),
        (".codex/hooks.json", "// Codex reads no comments\n" + hooks(line("codex"))),
        (".codex/config.toml", "[features]\nhooks = false\n"),
        (".codex/config.toml", "[profiles.fast.features]\nhooks = false\n"),
        (".codex/config.toml", TRUST + "enabled = false\n"),
        (".codex/config.toml", '[[hooks.Stop]]\nhooks = [{type = "command", command = "x"}]\n'),
        (".codex/config.toml", '[shell_environment_policy.set]\nPATH = "/tmp"\n'),
        (".codex/config.toml", "not TOML"),
        (".gemini/settings.json", f"/* {hooks(line('gemini'))} */ {{}}"),
        (".gemini/settings.json", hooks(line("gemini"), hooksConfig={"enabled": False})),
        (".gemini/settings.json", hooks(line("gemini"), hooksConfig={"disabled": ["plateau"]})),
        (PLUGIN, OURS[PLUGIN] + "process.exit(0);\n"),
        (PLUGIN, own_hook.plugin_text("true", BODY)),
        (PLUGIN, ""),
        (".opencode/plugin/other.ts", BODY),
        ("opencode.json", '{"plugin": ["other"]}'),
        (".claude/settings.json", hooks(line("codex"))),
    ],
)
def test_what_would_silence_or_join_our_hooks_is_a_change(project, name, text):
    for file, ours in OURS.items():
        project.write(file, ours)
    approve(project)

    project.write(name, text)

    assert changed(project) == [name]


@pytest.mark.parametrize(
    ("host", "variable", "folder"),
    [
        ("codex", "CODEX_HOME", "/moved"),
        ("gemini", "GEMINI_CLI_HOME", "/moved/.gemini"),
        ("opencode", "XDG_CONFIG_HOME", "/moved/opencode"),
    ],
)
def test_a_hosts_variable_moves_its_folder(monkeypatch, host, variable, folder):
    monkeypatch.setenv(variable, "/moved")

    assert host_config_dir(host) == folder
