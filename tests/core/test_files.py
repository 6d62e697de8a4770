import os
import subprocess
import sys
import threading

import pytest

from plateau_core.errors import PlateauError
from plateau_core.files import (
    FileLock,
    LockBusy,
    append_line,
    decode,
    hash_file,
    read_bytes,
    read_json,
    read_text,
    write_atomic,
)
from plateau_core.root import authority_dir, find_root, writable_path, writable_state_path


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    text = "# Plan\ncafé 計画\n"
    assert decode(text.replace("\n", line_end).encode(encoding)) == text


def test_western_windows_text_is_read_and_other_code_pages_are_named():
    assert decode("déjà vu – ok".encode("cp1252")) == "déjà vu – ok"
    with pytest.raises(PlateauError, match=r"PLAN.md:2: not UTF-8.*save it as UTF-8"):
        decode("# Plan\n計画を書く".encode("shift_jis"), "PLAN.md")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("text", ["", "{}", "café", "£5", "élève à l’été", "\x1b[31mred", "“a”"])
def test_a_short_text_is_not_taken_for_another_language(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "data",
    [
        "# Plan\nсделать всё".encode("cp1251"),
        "# Plan\ncafé ".encode() + b"caf\xe9",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    ],
)
def test_what_would_read_as_nonsense_is_refused(data):
    with pytest.raises(PlateauError, match="not UTF-8"):
        decode(data)


def test_plain_utf8_loads_no_library():
    code = "import sys, plateau_core.files as f; f.decode('é'.encode()); print(*sys.modules)"
    assert b"charset_normalizer" not in subprocess.check_output([sys.executable, "-c", code])


def test_what_is_not_an_ordinary_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "big").write_bytes(b"x" * 11)
    with pytest.raises(PlateauError, match="pipe: not a regular file"):
        read_text(tmp_path / "pipe")
    with pytest.raises(PlateauError, match="big: larger than the limit of 10 bytes"):
        read_bytes(tmp_path / "big", 10)
    assert read_text(tmp_path / "absent") is None
    assert [hash_file(tmp_path / name) for name in ("pipe", "absent", ".", "a\0b")] == [None] * 4


@pytest.mark.parametrize(
    ("text", "message"), [('{\n"a": }', "a.json:2: not valid JSON"), ("[" * 10**6, "nested")]
)
def test_bad_json_names_the_file(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(PlateauError, match=message):
        read_json(tmp_path / "a.json")


def test_a_reader_never_sees_half_a_write(tmp_path):
    path, versions = tmp_path / "file", [letter * 200_000 for letter in "ab"]
    write_atomic(path, versions[0], 0o600)
    writer = threading.Thread(target=lambda: [write_atomic(path, v) for v in versions * 20])
    writer.start()
    while writer.is_alive():
        assert path.read_text() in versions
    assert os.listdir(tmp_path) == ["file"]
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_append_closes_a_torn_line(tmp_path):
    (tmp_path / "log").write_text("whole\nto")
    append_line(tmp_path / "log", "next")
    assert (tmp_path / "log").read_text() == "whole\nto\nnext\n"


def test_a_held_lock_is_reported(tmp_path):
    with FileLock(tmp_path / "lock"), pytest.raises(LockBusy), FileLock(tmp_path / "lock", 0):
        pass


def test_the_root_is_the_same_from_any_subfolder(project, tmp_path):
    (project.root / "a/.plateau").mkdir(parents=True)
    assert find_root(project.root / "a") == str(project.root)
    project.git("worktree", "add", "-q", str(tmp_path / "other"))
    assert find_root(tmp_path / "other") == str(tmp_path / "other")
    assert authority_dir(tmp_path / "other") != authority_dir(project.root)


def test_without_git_the_root_is_the_nearest_state_folder_but_never_home(home):
    for folder in (".plateau", "notes/.plateau", "notes/deep", "bare"):
        (home / folder).mkdir(parents=True)
    assert find_root(home / "notes/deep") == str(home / "notes")
    assert find_root(home / "bare") == str(home / "bare")


def test_the_state_folder_is_private_and_ignores_itself(project):
    write_atomic(writable_state_path(project.root, "control", "PLAN.md"), "x")
    assert project.git("status", "--porcelain") == ""
    assert (project.root / ".plateau").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("link", [".plateau", ".plateau/control", ".plateau/control/PLAN.md"])
def test_a_cloned_link_cannot_lead_a_write_outside(project, tmp_path, link):
    (tmp_path / "outside").mkdir()
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(tmp_path / "outside")
    with pytest.raises(PlateauError, match="leads outside the project"):
        writable_path(project.root, ".plateau/control/PLAN.md")
    assert os.listdir(tmp_path / "outside") == []


def test_a_small_file_is_hashed_without_loading_openssl(tmp_path):
    (tmp_path / "a").write_text("hi\n")
    script = (
        "import sys; from plateau_core.files import hash_file;"
        "print(hash_file('a'), 'hashlib' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == [hash_file(tmp_path / "a"), "False"]
