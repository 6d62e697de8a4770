"""Copying and editing, through programs that record what they were given."""

import os
import shutil

import pytest

from plateau_core.errors import PlateauError
from plateau_tui.runtime.clipboard import copy
from plateau_tui.runtime.editor import edit_text, editor_command
from tests.support.app import running


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Leaves only git on PATH, so that no test reaches a real clipboard."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "cat"):
        os.symlink(shutil.which(name), folder / name)
    monkeypatch.setenv("PATH", str(folder))

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return install


async def test_a_route_that_fails_is_passed_over_and_not_claimed(project, program, monkeypatch):
    monkeypatch.setenv("TMUX", "set")
    program("tmux", "exit 1")
    program("pbcopy", f"cat > '{project.root}/copied'")
    async with running(project.root) as pilot:
        said = await copy(pilot.app, "日本語\x1b")
    assert said == "Copied 4 characters to the clipboard (pbcopy)."
    assert project.read("copied") == "日本語�"


async def test_the_last_resort_does_not_claim_to_have_worked(project, program):
    async with running(project.root) as pilot:
        said = await copy(pilot.app, "hello")
        assert pilot.app.clipboard == "hello"
    assert said == "Sent 5 characters to the terminal (OSC 52), which may ignore them."


async def test_edited_text_comes_back_and_leaves_no_file(project, program, monkeypatch):
    program("my editor", f'echo "$1" >> "$2"; echo "$2" > "{project.root}/edited"')
    monkeypatch.setenv("EDITOR", "'my editor' --wait")
    async with running(project.root) as pilot:
        assert await edit_text(pilot.app, "before\n") == "before\n--wait\n"
    assert not os.path.exists(project.read("edited").strip())


def test_only_editors_known_to_take_a_line_get_one(program, monkeypatch, tmp_path):
    program("vim", "")
    program("code", "")
    assert editor_command(tmp_path, 7) == ["vim", "+7", str(tmp_path)]
    monkeypatch.setenv("VISUAL", "code -w")
    assert editor_command(tmp_path, 7) == ["code", "-w", str(tmp_path)]


@pytest.mark.parametrize(
    ("editor", "cause"), [("", "no editor"), ("ed2", "ed2 is not installed"), ("'vi", "quotes")]
)
def test_a_missing_editor_is_named(program, monkeypatch, tmp_path, editor, cause):
    monkeypatch.setenv("EDITOR", editor)
    with pytest.raises(PlateauError, match=cause):
        editor_command(tmp_path)
