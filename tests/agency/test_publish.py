"""Write mode in repositories as people have them, with the real `gh`, git-lfs and signing."""

import shutil
import subprocess
import threading

import pytest

from plateau_core.agency import publish
from plateau_core.agency.allowance import allow
from plateau_core.agency.jobs import serve
from plateau_core.agency.loop import Controls
from plateau_core.agency.model import Budget, RunSpec, RunState
from plateau_core.agency.remotes import Remotes
from plateau_core.agency.runs import read_run
from tests.support.agency import AUTH, FIXED, TEST, Scripted, audit, fix, rows, shop
from tests.support.github import HOST, GitHub
from tests.support.plans import PERSON
from tests.support.project import Project

BRANCH = "fix/module-app-auth-py-1"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(autouse=True)
def _ready(project, monkeypatch):
    monkeypatch.setattr(publish, "RETRY_SECONDS", (0, 0))
    allow(shop(project).root, PERSON, TEST, "")


@pytest.fixture
def github(project, tmp_path, monkeypatch):
    """`origin` is ann's fork of acme's shop. Pushes to either land in a bare repository."""
    if not shutil.which("gh"):
        pytest.skip("gh is not installed")
    project.git("config", f"url.{tmp_path}/forge/.pushInsteadOf", f"http://{HOST}/")
    for remote, owner in (("origin", "ann"), ("upstream", "acme")):
        project.git("init", "-q", "--bare", str(hosted(tmp_path, owner).root))
        project.git("remote", "add", remote, f"http://{HOST}/{owner}/shop.git")
        project.git("push", "-q", remote, "main")
    with GitHub() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def hosted(tmp_path, owner="ann"):
    return Project(tmp_path / "forge" / owner / "shop.git")


def write(project, files=None, declared=None, **options):
    worker = Scripted(fix({"app/auth.py": FIXED, **(files or {})}, declared))
    return audit(project, worker, RunSpec("write", Budget(steps=1)), **options)


def resume(project, run):
    serve(project.root, run, Scripted(), Controls())
    return read_run(run.path)


def test_a_pull_request_is_opened_where_its_branch_was_pushed(project, github):
    (pull,) = read_run(write(project).path).pull_requests
    assert (pull.note, pull.url) == ("", f"http://{HOST}/ann/shop/pull/1")
    assert github.pulls == [("ann/shop", "main", BRANCH)]


def test_with_upstream_as_the_default_it_names_the_fork_and_carries_only_the_fix(
    project, github, tmp_path
):
    project.write("ours.txt", "only in the fork")
    project.commit()
    project.git("push", "-q", "origin", "main")
    project.git("config", "remote.upstream.gh-resolved", "base")
    write(project)
    assert github.pulls == [("acme/shop", "main", f"ann:{BRANCH}")]
    upstream = hosted(tmp_path, "acme")
    assert hosted(tmp_path).git("rev-parse", f"{BRANCH}^") == upstream.git("rev-parse", "main")
    assert upstream.git("branch", "--list", "fix/*") == ""


def test_a_lost_answer_opens_no_second_and_a_strangers_is_not_taken_for_ours(project, github):
    project.git("remote", "rename", "origin", "mine")
    project.git("remote", "rename", "upstream", "origin")
    project.git("config", "remote.pushDefault", "mine")
    github.pulls.append(("acme/shop", "main", f"bob:{BRANCH}"))
    github.answers_to_lose = 1
    (pull,) = read_run(write(project).path).pull_requests
    assert github.pulls[1:] == [("acme/shop", "main", f"ann:{BRANCH}")]
    assert pull.url.endswith("/acme/shop/pull/2")


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("https://ann:p@ss@forge.example.test:8443/ann/my.shop/", "forge.example.test/ann/my.shop"),
        ("git@forge.example.test:ann/shop.git", "forge.example.test/ann/shop"),
        ("ssh://git@forge.example.test:2222/ann/shop.git", "forge.example.test/ann/shop"),
        ("../ann/shop.git", ""),
        ("file:///ann/shop.git", ""),
    ],
)
def test_a_remotes_address_names_its_repository(project, url, repository):
    project.git("remote", "add", "origin", url)
    remotes = Remotes.of(project.root)
    assert (remotes.repository(), remotes.fork_owner()) == (repository, "")


@pytest.mark.parametrize(("refusals", "pulls"), [(2, 1), (3, 0)])
def test_a_push_is_tried_again(project, github, tmp_path, refusals, pulls):
    script = f'#!/bin/sh\necho >> tries\ntest "$(wc -l < tries)" -gt {refusals}\n'
    hosted(tmp_path).write("hooks/pre-receive", script).chmod(0o755)
    (pull,) = read_run(write(project).path).pull_requests
    assert len(github.pulls) == pulls
    assert ("declined" in pull.note) is not bool(pulls)


def test_a_remote_that_stays_out_of_reach_ends_the_run_and_a_resume_pushes(
    project, github, tmp_path
):
    (tmp_path / "forge").rename(tmp_path / "away")
    run = write(project)
    seen, commit = read_run(run.path), project.git("rev-parse", BRANCH)
    assert seen.state is RunState.FAILED and "git push failed" in seen.detail
    (tmp_path / "away").rename(tmp_path / "forge")
    assert resume(project, run).pull_requests[0].url.endswith("/pull/1")
    assert hosted(tmp_path).git("rev-parse", BRANCH) == commit


@pytest.fixture
def lfs(project, github):
    project.git("lfs", "install", "--local")
    project.write("data/.gitattributes", "*.csv filter=lfs diff=lfs merge=lfs -text\n")
    project.write("data/users.csv", "ann\n")
    project.commit()
    project.git("push", "-q", "origin", "main")


@needs("git-lfs")
def test_lfs_objects_go_with_the_branch(project, lfs, tmp_path):
    write(project, {"data/users.csv": "ann\nbob\n"})
    assert hosted(tmp_path).git("show", f"{BRANCH}:data/users.csv").startswith("version https")
    objects = (hosted(tmp_path).root / "lfs/objects").glob("*/*/*")
    assert sorted(path.read_text() for path in objects) == ["ann\n", "ann\nbob\n"]
    assert project.git("status", "--porcelain") == ""


@needs("git-lfs")
@pytest.mark.parametrize(("text", "reason"), [("ghp_" + "a1" * 18, "secret"), ("\0", "binary")])
def test_an_lfs_file_is_checked_by_its_content_and_not_its_pointer(project, lfs, text, reason):
    (entry,) = rows(write(project, {"data/users.csv": text}), "ledger.jsonl")
    assert entry["outcome"] == "rejected" and reason in entry["reason"]


@needs("ssh-keygen")
def test_a_fix_is_signed_if_commits_are_and_waits_for_a_missing_key(project, tmp_path):
    key, signers = tmp_path / "key", tmp_path / "signers"
    settings = {"commit.gpgsign": "yes", "gpg.format": "ssh", "user.signingkey": key}
    for name, value in (settings | {"gpg.ssh.allowedSignersFile": signers}).items():
        project.git("config", name, str(value))
    run = write(project, dry_run=True)
    assert read_run(run.path).state is RunState.FAILED
    assert project.git("branch", "--list", "fix/*") == ""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers.write_text(f"test@example.com {key.with_suffix('.pub').read_text()}")
    resume(project, run)
    assert project.git("log", "-1", "--format=%G?", BRANCH) == "G"


@pytest.fixture
def library(project, tmp_path):
    """A submodule that holds another. The tests pass only with both in place."""
    inner, library = Project.create(tmp_path / "inner"), Project.create(tmp_path / "library")
    local = ("-c", "protocol.file.allow=always", "submodule", "-q")
    library.git(*local, "add", str(inner.root), "inner")
    library.commit()
    project.git(*local, "add", str(library.root), "vendor/my lib")
    project.git(*local, "update", "--init", "--recursive")
    check = "grep -q shop 'vendor/my lib/inner/README.md' && test ! -e 'vendor/my lib/cheat'"
    project.write("tests/run.sh", f"{check} && {project.read('tests/run.sh')}")
    project.commit()
    return library


def test_submodules_are_in_the_worktree_and_an_undeclared_edit_in_one_is_not_tested(
    project, library
):
    config = project.read(".git/config")
    write(project, {"vendor/my lib/cheat": "x"}, ["app/auth.py"], dry_run=True)
    assert project.git("diff", "--name-only", "main", BRANCH) == "app/auth.py"
    assert (project.read(".git/config"), project.git("status", "--porcelain")) == (config, "")


def test_a_submodule_that_is_behind_the_base_is_fetched(project, library):
    library.commit("newer")
    link = f"160000,{library.git('rev-parse', 'HEAD')},vendor/my lib"
    project.git("update-index", "--cacheinfo", link)
    project.git("commit", "-qm", "take the newer library")
    write(project, dry_run=True)
    assert project.git("show", f"{BRANCH}:app/auth.py") == FIXED.strip()


def test_a_fix_inside_a_submodule_is_left_to_a_person(project, library):
    run = write(project, {"app/auth.py": AUTH, "vendor/my lib/README.md": "x"}, dry_run=True)
    (entry,) = rows(run, "ledger.jsonl")
    assert entry["outcome"] == "needs_review" and "submodule vendor/my lib" in entry["reason"]
