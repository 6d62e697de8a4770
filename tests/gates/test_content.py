import os
import shutil

import pytest

from plateau_core.content import digests, listing, scanner
from plateau_core.content.ignores import present_rules
from plateau_core.content.scanner import differing, measure
from tests.support.project import Project
from tests.support.waiting import wait_for


@pytest.fixture(params=["git", "no git"])
def either(request, project):
    project.write("src/a.py", "x = 1\n")
    project.commit()
    if request.param == "no git":
        shutil.rmtree(project.root / ".git")
    return project


def settled(project, rules=None):
    """A measurement taken once every stamp can be trusted, so that the caches are in use."""
    root = str(project.root)
    wait_for(lambda: None not in scanner.listing_of(root, rules).stamps.values())
    return measure(root, rules)


def changes(project, edit, rules=None):
    before = settled(project, rules)
    edit()
    return differing(before.digests, measure(project.root, rules).digests)


def test_an_edit_that_keeps_size_and_time(either):
    path = either.root / "src/a.py"
    old = path.stat()

    def edit():
        path.write_text("x = 2\n")
        os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))

    assert changes(either, edit) == ["src/a.py"]


def test_new_deleted_and_oddly_named_files(either):
    (either.root / "empty/deep").mkdir(parents=True)
    odd = os.fsdecode(b"empty/deep/a b\n\xe8\xa8\x88.txt")
    assert changes(either, lambda: either.write(odd, "")) == [odd]
    assert changes(either, (either.root / "src/a.py").unlink) == ["src/a.py"]


def test_what_is_not_content(either):
    def edit():
        for folder in (".plateau", ".claude", "qa-artifacts", "docs/working/TASK-0001"):
            either.write(f"{folder}/x.md", "x")
        either.write("src/__pycache__/a.pyc", "x")
        os.mkfifo(either.root / "pipe")
        os.utime(either.root / "src/a.py")

    assert changes(either, edit) == []


def test_a_link_counts_with_the_bytes_behind_it(either, tmp_path):
    (tmp_path / "outside").write_text("1")
    (either.root / "link").symlink_to(tmp_path / "outside")
    (either.root / "loop").symlink_to("loop")
    assert changes(either, lambda: (tmp_path / "outside").write_text("2")) == ["link"]


def test_an_unchanged_tree_is_neither_listed_nor_hashed(project, monkeypatch):
    settled(project)
    before = measure(project.root)
    monkeypatch.setattr(listing, "git", None)
    monkeypatch.setattr(digests, "hash_file", None)
    assert measure(project.root) is before


def test_another_process_reuses_the_digests(project, monkeypatch):
    for number in range(300):
        project.write(f"many/{number}", str(number))
    before = settled(project)
    scanner._scanner.cache_clear()
    monkeypatch.setattr(digests, "hash_file", None)
    assert measure(project.root).id == before.id


def test_committing_changes_nothing(project):
    project.write("new.py", "1")
    (project.root / "README.md").unlink()
    before = settled(project)
    project.commit()
    assert measure(project.root).id == before.id


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_index_flags_hide_nothing(project, flag):
    project.git("update-index", flag, "README.md")
    assert changes(project, lambda: project.write("README.md", "# shoq\n")) == ["README.md"]


def test_the_index_is_never_locked_or_written(project):
    lock, index = project.write(".git/index.lock", ""), project.root / ".git/index"
    written = index.stat().st_mtime_ns
    assert changes(project, lambda: project.write("README.md", "x")) == ["README.md"]
    assert lock.exists() and index.stat().st_mtime_ns == written


@pytest.mark.parametrize("source", [".gitignore", "lib/.gitignore", ".git/info/exclude", "global"])
def test_only_rules_known_at_approval_hide_a_file(project, home, source):
    project.write(".gitignore", "scratch.py\r\n")
    rules = present_rules(str(project.root), [".gitignore"])
    path = home / ".config/git/ignore" if source == "global" else project.root / source
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("helper.py\nnode_modules/\n*.log\n")

    def edit():
        for name in ("lib/helper.py", "scratch.py", "lib/node_modules/x/i.js", "lib/run.log"):
            project.write(name, "x")

    assert changes(project, edit, rules) == ["lib/helper.py"]


def test_a_repository_inside_is_measured_by_its_own_rules(project):
    inner = Project.create(project.root / "inner")
    inner.write(".gitignore", "*.out\n")

    def edit():
        inner.write("README.md", "changed")
        inner.write("x.out", "")

    assert changes(project, edit) == ["inner/README.md"]
    project.commit()
    assert changes(project, lambda: inner.write("b.py", "")) == ["inner/b.py"]


def test_a_sandboxes_placeholders_are_not_content_until_they_hold_something(project):
    before = measure(project.root).id
    for name in (".bashrc", ".mcp.json", ".idea", "web/.vscode", ".env"):
        project.write(name, "").chmod(0o444)
    assert measure(project.root).id == before

    (project.root / ".mcp.json").chmod(0o644)
    project.write(".mcp.json", "{}")
    project.write("conftest.py", "").chmod(0o444)
    project.write(".nojekyll", "")
    assert set(measure(project.root).digests) == {
        "README.md",
        ".mcp.json",
        "conftest.py",
        ".nojekyll",
    }


@pytest.mark.parametrize("old", ["", "a", "ab", "abc", "b"])
@pytest.mark.parametrize("new", ["", "a", "ab", "aB"])
def test_a_manifest_differs_as_the_digests_that_it_holds(old, new):
    before, after = ({name.lower(): name * 2 for name in names} for names in (old, new))
    assert scanner.differing_from(scanner.manifest_of(before), after) == differing(before, after)
