import shutil

from plateau_core.repository import branch_at, common_dir, main_checkout, worktrees_of


def test_worktrees_are_one_repository_and_a_clone_is_another(project, tmp_path):
    main, side, clone = (str(path) for path in (project.root, tmp_path / "side", tmp_path / "copy"))
    project.git("worktree", "add", "-q", "-b", "fix/till", side)
    project.git("clone", "-q", ".", clone)

    assert common_dir(side) == common_dir(main) != common_dir(clone)
    assert [main_checkout(root) for root in (main, side, clone)] == [main, main, clone]
    assert worktrees_of(side) == worktrees_of(main) == [main, side]
    assert branch_at(side) == "fix/till"

    shutil.rmtree(side)
    assert worktrees_of(main) == [main]


def test_a_bare_repository_has_only_linked_worktrees(project, tmp_path):
    bare, side = str(tmp_path / "shop.git"), str(tmp_path / "side")
    project.git("clone", "-q", "--bare", ".", bare)
    project.git("-C", bare, "worktree", "add", "-q", "--detach", side)

    assert (main_checkout(side), worktrees_of(side), branch_at(side)) == (bare, [side], "")


def test_a_plain_folder_is_its_own_repository(tmp_path):
    assert (common_dir(tmp_path), worktrees_of(tmp_path)) == (None, [str(tmp_path)])
