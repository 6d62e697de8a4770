"""`plateau init --host gemini`, and a settings file that a person has written comments in."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.install.register import install_hooks, uninstall_hooks
from plateau_core.commented_json import blank_comments, comments_in, edited
from plateau_core.errors import PlateauError

GEMINI, FILE = host_named("gemini"), ".gemini/settings.json"
THEIRS = '{"hooks": [{"type": "command", "command": "lint"}]}'
COMMENTED = [
    '// mine\n{\n    "ui": {"theme": "http://dark"} // at night\n}\n',
    f'{{\r\n\t"hooks": {{\r\n\t\t/* a */ "AfterAgent": [\r\n{THEIRS} // b\r\n]\r\n}}\r\n}}',
    '{\n  "hooks": {\n    "enabled": true // as early releases had it\n  }\n}\n',
    "{\n  // nothing yet\n}\n",
]


@pytest.mark.parametrize("text", COMMENTED)
def test_comments_outlive_init_and_uninstalling(project, text):
    path = project.write(FILE, text)

    install_hooks(project.root, host=GEMINI)

    assert comments_in(path.read_text()) == comments_in(text)
    assert len(GEMINI.setup.registrations(project.root)) == len(GEMINI.hooks.EVENTS)
    assert not install_hooks(project.root, host=GEMINI).changed

    path.write_bytes(b"/* added since */" + path.read_bytes())
    uninstall_hooks(project.root, host=GEMINI)

    assert path.read_bytes().decode() == "/* added since */" + text


VALUES = st.recursive(
    st.sampled_from([1, 2, "//", "a,b", None]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(VALUES, VALUES)
def test_an_edit_gives_exactly_what_was_wanted(old, wanted):
    text = json.dumps({"a": old}, indent=1).replace("\n", " // x, y\n")

    assert json.loads(blank_comments(edited(text, {"a": wanted}, " "))) == {"a": wanted}


def test_a_damaged_file_is_named_by_its_line_and_left_alone(project):
    path = project.write(FILE, '/* one\ntwo */\n{"ui": }\n')

    with pytest.raises(PlateauError, match=r"settings\.json:3"):
        install_hooks(project.root, host=GEMINI)

    assert path.read_text() == '/* one\ntwo */\n{"ui": }\n'


def test_timeouts_are_in_milliseconds_and_a_removed_install_blocks_nothing(project):
    install_hooks(project.root, host=GEMINI)
    (entry,) = json.loads(project.read(FILE))["hooks"]["AfterAgent"][0]["hooks"]

    done = subprocess.run(["bash", "-c", f"/gone{entry['command']}"], capture_output=True)

    assert (entry["timeout"], done.returncode, done.stdout) == (900_000, 0, b"")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
        (
            "settings.json",
            '{"hooksConfig": {"disabled": ["plateau"]}}',
            "hooksConfig.disabled",
        ),
        ("trustedFolders.json", '{"/": "TRUST_FOLDER", "ROOT": "DO_NOT_TRUST"}', "not to trust"),
        ("trustedFolders.json", '{"/": "DO_NOT_TRUST", "ROOT/x": "TRUST_PARENT"}', ""),
    ],
)
def test_what_keeps_the_hooks_from_running_is_said(project, home, name, content, words):
    (home / ".gemini").mkdir()
    (home / ".gemini" / name).write_text(content.replace("ROOT", str(project.root)))

    found = [obstacle.message for obstacle in GEMINI.setup.obstacles(project.root)]

    assert [words in message for message in found] == [True] * bool(words)


def test_doctor_proves_the_hooks_and_says_what_the_host_cannot_do(project):
    install_hooks(project.root, host=GEMINI)

    done = project.plateau("doctor", "--host", "gemini")

    assert done.returncode == 0 and "scripted events ran" in done.stdout
    assert all(sentence[:40] in done.stdout for sentence in GEMINI.cannot.values())


@pytest.mark.parametrize("text", ['{"hooks":{}}', '{"hooks": {"AfterAgent": [], "Other": []}}'])
def test_hooks_that_were_empty_come_back_as_they_were(project, text):
    project.write(FILE, text)

    install_hooks(project.root, host=GEMINI)
    uninstall_hooks(project.root, host=GEMINI)

    assert project.read(FILE) == text
