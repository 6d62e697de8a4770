import json
import subprocess
import sys
from pathlib import Path

import pytest

from plateau_bridge.memory.index import MAX_CHARS
from plateau_core.settings.load import in_share, load_settings
from plateau_core.settings.schema import KEYS


def problems(project):
    return [str(problem) for problem in load_settings(project.root).problems]


def test_later_layers_win_and_say_where_they_are(project, home):
    (home / ".plateau").mkdir()
    (home / ".plateau/bridge.toml").write_text("[gates]\ntimeout = 1\n[retention]\ndays = 7\n")
    project.write("bridge.toml", "[gates]\ntimeout = 2\n[selector]\nweights = { file = 2.5 }\n")
    project.write(".plateau/config.toml", "\ngates.timeout = 3\n")
    settings = load_settings(project.root)
    names = ["gates.timeout", "selector.weights.file", "retention.days", "selector.weights.test"]
    assert [(settings.value(name), settings.origin(name)) for name in names] == [
        (3, ".plateau/config.toml:2"),
        (2.5, "bridge.toml:4"),
        (7, f"{home}/.plateau/bridge.toml:4"),
        (1.2, "default"),
    ]
    assert not settings.problems


def test_the_originals_larger_budget_shows_as_what_applies(project):
    project.write("bridge.toml", "[budget]\ncompaction_chars = 12000\n")
    shown = json.loads(project.plateau("doctor", "--json").stdout)["settings"]
    assert shown["budget.compaction_chars"] == {"value": MAX_CHARS, "origin": "bridge.toml:2"}
    assert problems(project) == []


def test_each_bad_value_is_named_and_the_rest_apply(project):
    project.write(
        "bridge.toml",
        "[gates]\ntimout = 5\n[lab]\nholdout_rate = 10\nshadow_probes = true\n"
        '[retention]\ndays = "7"\n[context]\nlimit = 5000\n[budget]\nprompt_chars = 0\n',
    )
    assert problems(project) == [
        "bridge.toml:2: gates.timout is not a setting; did you mean gates.timeout?",
        "bridge.toml:4: lab.holdout_rate must be from 0 to 1",
        "bridge.toml:5: lab.shadow_probes is ignored: it can spend money or send data, and "
        "the team shares this file; set it in .plateau/config.toml",
        "bridge.toml:7: retention.days must be a whole number",
    ]
    settings = load_settings(project.root)
    assert (settings.integer("context.limit"), settings.flag("lab.shadow_probes")) == (5000, False)


@pytest.mark.parametrize("text", ["\n[gates\n", "\na = " + "[" * 5000])
def test_a_file_that_is_not_toml_leaves_the_defaults(project, text):
    project.write("bridge.toml", text)
    assert "not valid TOML" in problems(project)[0]
    assert load_settings(project.root).role == "incumbent"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(project, encoding):
    project.write("bridge.toml", "[Gates]\r\nTimeout = 5\r\n".encode(encoding))
    assert load_settings(project.root).number("gates.timeout") == 5


def test_the_canary_is_drawn_per_session_with_the_teams_own_share(project):
    assert (in_share("s1", 0.72), in_share("s1", 0.73)) == (False, True)
    project.write("bridge.toml", 'version = "3.0"\n[lab]\ncanary_share = 0.73\n')
    assert load_settings(project.root, "s1").role == "incumbent"
    project.write("bridge.canary.toml", 'version = "3.1"\n')
    settings = load_settings(project.root, "s1")
    assert (settings.role, settings.text("version")) == ("canary", "3.1")
    assert load_settings(project.root).role == "incumbent"


def test_toml_is_parsed_only_when_a_file_has_changed(project):
    script = (
        "import sys; from plateau_core.settings.load import load_settings;"
        "print(load_settings(sys.argv[1]).role, 'tomli' in sys.modules)"
    )

    def load():
        return subprocess.check_output([sys.executable, "-c", script, project.root], text=True)

    project.write(".plateau/config.toml", "[bridge]\nenabled = false\n")
    assert (load(), load()) == ("off True\n", "off False\n")
    project.write(".plateau/config.toml", "[bridge]\nenabled =  true\n")
    assert load() == "incumbent True\n"


def test_a_password_in_a_setting_is_not_copied_to_the_cache(project):
    project.write(".plateau/config.toml", 'private_ring.remote = "https://me:' + 'pw@example.test"')
    load_settings(project.root)
    assert not (project.root / ".plateau/cache").exists()


def test_the_manual_lists_every_setting_with_its_default():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    for name, key in KEYS.items():
        default = f'"{key.default}"' if isinstance(key.default, str) else str(key.default).lower()
        assert f"| `{name}` | `{default}` | {key.meaning} |" in manual


def test_status_names_a_setting_that_is_not_in_effect(project):
    project.write("bridge.toml", '[gates]\ntimeout = "soon"\n')
    assert "bridge.toml:2: " in project.plateau("status").stderr
    (problem,) = json.loads(project.plateau("status", "--json").stdout)["problems"]
    assert (problem["file"], problem["line"]) == ("bridge.toml", 2)
