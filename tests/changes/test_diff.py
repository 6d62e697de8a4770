"""`plateau changes` against git's own account, and the patch format."""

import os

import pytest

from plateau_core.changes.diff import compare
from plateau_core.changes.marks import CHANGED_AGAIN, READ, UNREAD, read_marks, set_read
from plateau_core.changes.patch import parse_patch, patch_text
from plateau_core.content.scanner import measure
from plateau_core.proof.snapshot import present_snapshot, snapshot_at

LINES = "".join(f"line {number}\n" for number in range(1, 41))


def since_head(project):
    present = present_snapshot(str(project.root), measure(project.root))
    return compare(snapshot_at(present, "HEAD"), present)


@pytest.fixture
def changed(project):
    before = {"edit.py": LINES, "gone.py": "a\nb\n", "old.txt": LINES.upper(), "run.sh": "true\n"}
    for name, text in before.items():
        project.write(name, text)
    (project.root / "logo.png").write_bytes(b"\x89PNG\0one")
    project.commit()
    project.write("edit.py", LINES.replace("line 2\n", "two\n").replace("line 39\n", "") + "end")
    project.write("new.py", "print(1)\n")
    (project.root / "gone.py").unlink()
    (project.root / "old.txt").unlink()
    project.write("docs/moved.txt", LINES.upper() + "MORE\n")
    (project.root / "logo.png").write_bytes(b"\x89PNG\0another")
    (project.root / "run.sh").chmod(0o755)
    (project.root / "link").symlink_to("/etc/passwd")
    return project


def test_every_kind_of_change_is_listed(changed):
    index = (changed.root / ".git/index").read_bytes()
    listed = {
        row["file"]: (row["status"], row["added"], row["removed"], row["from"], row["note"])
        for row in changed.plateau_json("changes")
    }
    assert listed == {
        "docs/moved.txt": ("renamed", 1, 0, "old.txt", ""),
        "edit.py": ("modified", 2, 2, None, ""),
        "gone.py": ("deleted", 0, 2, None, ""),
        "link": ("added", 1, 0, None, "a symbolic link"),
        "logo.png": ("modified", 0, 0, None, "8 → 12 bytes"),
        "new.py": ("added", 1, 0, None, ""),
        "run.sh": ("modified", 0, 0, None, "made executable"),
    }
    assert (changed.root / ".git/index").read_bytes() == index


def test_a_patch_reads_back_as_it_was_written(changed):
    for name in ("a b.txt", 'q"uote', "new\nline", "é b/x.txt", "tab\t"):
        changed.write(name, f"-- {name!r}\n@@ -1 +1 @@\ndiff --git a b\n\n\r\n\x0cpage\n")
    changed.write("empty file", "")
    files = since_head(changed)

    def facts(each):
        return each.path, each.old_path, each.status, each.hunks, each.binary, each.note

    assert list(map(facts, parse_patch(patch_text(files)))) == list(map(facts, files))
    assert {file.added for file in files if file.path == "new\nline"} == {6}


def test_lines_carry_their_numbers(changed):
    first, second = next(file for file in since_head(changed) if file.path == "edit.py").hunks
    assert [line for line in first.lines if line.sign != " "] == [
        ("-", "line 2", 2, 0),
        ("+", "two", 0, 2),
    ]
    assert second.lines[-2] == ("+", "end", 0, 40)


def test_the_persons_git_settings_change_nothing(changed):
    changed.git("config", "--global", "diff.noprefix", "true")
    changed.git("config", "--global", "diff.suppressBlankEmpty", "true")
    changed.git("config", "--global", "color.ui", "always")
    done = changed.plateau("changes", "--patch", env={"GIT_EXTERNAL_DIFF": "false"})
    assert "+++ b/edit.py\n@@ -1,5 +1,5 @@\n line 1\n-line 2\n+two\n" in done.stdout


def test_line_ends_that_git_converts_are_no_change(project):
    project.write(".gitattributes", "*.txt text eol=crlf\n")
    for name in ("a.txt", "b.txt"):
        (project.root / name).write_bytes(b"one\r\ntwo\r\n")
    project.commit()
    (project.root / "a.txt").write_bytes(b"one\r\n2\r\n")
    os.utime(project.root / "b.txt", (1, 1))
    assert [(f.path, f.added, f.removed) for f in since_head(project)] == [("a.txt", 1, 1)]


def test_two_revisions_leave_out_the_work_tree(changed):
    changed.commit()
    changed.write("later.py", "x\n")
    names = [row["file"] for row in changed.plateau_json("changes", "--since", "HEAD~1..HEAD")]
    assert "new.py" in names and "later.py" not in names


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--since", "nowhere"], "there is no commit nowhere"),
        (["--since=--output=x"], "there is no commit"),
        (["--since", "approval"], "no plan is approved"),
        (["--since", "session"], "no session is recorded"),
        (["--turn", "2"], "there is no turn 2"),
    ],
)
def test_a_start_that_is_not_there_is_one_line(project, arguments, cause):
    done = project.plateau("changes", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_a_read_file_that_changes_again_says_so(changed):
    def state():
        file = next(file for file in since_head(changed) if file.path == "new.py")
        return file, read_marks(changed.root).state_of(file)

    shown, mark = state()
    assert mark == UNREAD
    set_read(changed.root, [shown])
    assert state()[1] == READ
    changed.write("new.py", "print(2)\n")
    set_read(changed.root, [shown])  # The screen had not caught up.
    assert state()[1] == CHANGED_AGAIN
