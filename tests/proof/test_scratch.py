"""The scratch copy runs as the project does, on its own files, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from pathlib import Path

import pytest

from plateau_core.content.scanner import measure
from plateau_core.proof.scratch.copy import ScratchFile, scratch_copy
from plateau_core.proof.snapshot import keep_snapshot, present_snapshot, read_snapshot, snapshot_at
from tests.support.project import Project
from tests.support.waiting import wait_for

WHO = 'python -c "import shop; print(shop.NAME)"'
ALTERED = {"src/shop/__init__.py": ScratchFile(b"NAME = 'copy'\n")}


@pytest.fixture(autouse=True)
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def present(project):
    return present_snapshot(str(project.root), measure(project.root))


@contextmanager
def copied(project, overlay=None, products=(), **env):
    with scratch_copy(present(project), {**os.environ, **env}, products) as copy:
        copy.lay(overlay or {})
        yield copy


def run(copy, command):
    argv = ["bash", "-ec", copy.moved(command)]
    done = subprocess.run(argv, cwd=copy.root, env=copy.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def installed_editable(project, environment, hook=False):
    """As pip and uv leave it: a path or a finder in site-packages, and scripts with a shebang."""
    project.write(".gitignore", ".venv\n")
    project.write("src/shop/__init__.py", "NAME = 'real'\n")
    venv.create(environment, symlinks=True)
    packages = next(environment.glob("lib/*/site-packages"))
    if hook:
        (packages / "shop.pth").write_text("import __editable___shop\n")
        (packages / "__editable___shop.py").write_text(
            "import sys, importlib.util as u\n"
            f"MAPPING = {{'shop': '{project.root}/src/shop'}}\n"
            "class F:\n"
            "    def find_spec(n, *_):\n"
            "        if n in MAPPING:\n"
            "            return u.spec_from_file_location(n, MAPPING[n] + '/__init__.py')\n"
            "sys.meta_path.append(F)\n"
        )
    else:
        (packages / "shop.pth").write_text(f"{project.root}/src\n")
    (info := packages / "shop-1.dist-info").mkdir()
    (info / "direct_url.json").write_text(f'{{"url": "{project.root.as_uri()}"}}')
    (info / "RECORD").write_text("shop.pth,,\n__editable___shop.py,,\n")
    script = environment / "bin/who"
    script.write_text(f"#!{environment}/bin/python\nimport shop; print(shop.NAME)\n")
    script.chmod(0o755)
    return {"PATH": f"{environment}/bin:{os.environ['PATH']}"}


@pytest.mark.parametrize("hook", [False, True], ids=["path", "finder"])
@pytest.mark.parametrize("place", ["shop/.venv", "elsewhere"])
def test_an_editable_install_loads_the_copy(project, place, hook):
    environment = project.root.parent / place
    env = installed_editable(project, environment, hook)
    with copied(project, ALTERED, **env) as copy:
        for command in (WHO, "who", f"{environment}/bin/who", f"PYTHONPATH= {WHO}"):
            assert run(copy, command) == "copy", command


@pytest.mark.parametrize("hook", [False, True], ids=["path", "finder"])
def test_so_does_one_in_a_python_that_is_not_copied(project, tmp_path, hook):
    installed_editable(project, tmp_path / "conda", hook)
    with copied(project, ALTERED) as copy:
        assert run(copy, f"{tmp_path}/conda/bin/who") == "copy"


def test_a_workspace_link_leads_into_the_copy_and_packages_are_shared(project):
    project.write(".gitignore", "node_modules\n")
    project.write("packages/core/name", "real")
    project.write("node_modules/.pnpm/left@1/node_modules/left/name", "left")
    (project.root / "node_modules/left").symlink_to(".pnpm/left@1/node_modules/left")
    (project.root / "node_modules/@shop").mkdir()
    (project.root / "node_modules/@shop/core").symlink_to("../../packages/core")
    with copied(project, {"packages/core/name": ScratchFile(b"copy")}) as copy:
        assert run(copy, "cat node_modules/@shop/core/name node_modules/left/name") == "copyleft"
        assert Path(copy.root, "node_modules/left").resolve().is_relative_to(project.root)


@pytest.mark.parametrize("store", ["", ".pnpm/plugin@1/node_modules/"], ids=["npm", "pnpm"])
def test_an_installed_package_that_imports_a_workspace_package_gets_the_copy(project, store):
    project.write(".gitignore", "node_modules\n")
    project.write("core/name", "real")
    plugin = f"node_modules/{store}plugin"
    project.write(f"{plugin}/package.json", '{"peerDependencies": {"@shop/core": "*"}}')
    (scope := project.root / f"node_modules/{store}@shop").mkdir()
    (scope / "core").symlink_to(os.path.relpath(project.root / "core", scope))
    with copied(project, {"core/name": ScratchFile(b"copy")}) as copy:
        assert run(copy, f"cd -P {plugin}; cat ../@shop/core/name") == "copy"


@pytest.mark.parametrize("store", ["", ".pnpm/%s@1/node_modules/"], ids=["npm", "pnpm"])
def test_so_does_one_that_imports_it_through_others(project, store):
    project.write(".gitignore", "node_modules\n")
    project.write("core/name", "real")
    beside = {
        name: project.root / "node_modules" / store.replace("%s", name)
        for name in ("app", "preset", "plugin", "other")
    }
    for name, needed in {"app": "preset", "preset": "plugin", "plugin": "core"}.items():
        manifest = f'{{"dependencies": {{"{needed}": "*"}}}}'
        project.write(beside[name] / name / "package.json", manifest)
        if store or needed == "core":
            place = beside.get(needed, project.root) / needed
            (beside[name] / needed).symlink_to(os.path.relpath(place, beside[name]))
    project.write(beside["other"] / "other/package.json", "{}")
    with copied(project, {"core/name": ScratchFile(b"copy")}) as copy:
        start, other = (beside[name].relative_to(project.root) / name for name in ("app", "other"))
        route = f"cd -P {start}; cd -P ../preset; cd -P ../plugin; cat ../core/name"
        assert run(copy, route) == "copy"
        assert Path(copy.root, other).resolve().is_relative_to(project.root)


def test_ignored_files_neighbours_and_submodules_are_there(project, tmp_path):
    library = Project.create(tmp_path / "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib")
    project.write(".gitignore", ".env\n")
    project.write(".env", f"DATA={project.root}/data\n")
    project.commit()
    with copied(project) as copy:
        assert run(copy, ". ./.env; echo $DATA") == f"{copy.root}/data"
        assert run(copy, "cat lib/README.md ../library/README.md") == "# shop\n# shop"
        assert run(copy, "git status --short; git rev-parse HEAD") == project.git(
            "rev-parse", "HEAD"
        )


def test_nothing_that_runs_there_reaches_the_project(project, temporary):
    project.write(".gitignore", "build\nnode_modules\n")
    project.write("build/out", "built")
    project.write("node_modules/.cache/kept", "cached")
    project.write("node_modules/left/index.js", "")
    (project.root / "linked").symlink_to(project.root / "README.md")
    project.commit()
    before = everything_in(project.root)
    with copied(project) as copy:
        run(copy, f"echo x | tee README.md linked build/out {project.root}/new $TMPDIR/litter")
        run(copy, "rm -r node_modules; git add -A; git commit -m x; git branch b; git push || true")
        run(copy, "echo y > README.md; git stash; mkdir build/locked; chmod 0 build/locked")
    assert everything_in(project.root) == before
    assert list(temporary.iterdir()) == []


def test_a_mixture_inherits_nothing_from_the_last_one(project):
    project.write("pkg/new.py", "")
    with copied(project, products=["made"]) as copy:
        run(copy, "echo formatted > README.md; touch made; mkdir pkg/__pycache__")
        copy.lay({"pkg/new.py": None, "old.sh": ScratchFile(b"", executable=True)})
        assert run(copy, "./old.sh; cat README.md; ls") == "# shop\nREADME.md\nold.sh"
        copy.lay({})
        assert run(copy, "ls . pkg").split() == [".:", "README.md", "pkg", "pkg:", "new.py"]


def test_a_kill_leaves_nothing(project, temporary):
    script = (
        "import os, time\n"
        "from plateau_core.content.scanner import measure\n"
        "from plateau_core.proof.scratch.copy import scratch_copy\n"
        "from plateau_core.proof.snapshot import present_snapshot\n"
        "with scratch_copy(present_snapshot(os.getcwd(), measure('.')), os.environ):\n"
        "    print(flush=True); time.sleep(60)\n"
    )
    argv = [sys.executable, "-c", script]
    with subprocess.Popen(argv, cwd=project.root, stdout=-1, start_new_session=True) as child:
        child.stdout.readline()
        assert len(list(temporary.iterdir())) == 1
        os.killpg(child.pid, signal.SIGKILL)
    wait_for(lambda: not list(temporary.iterdir()))


def test_two_copies_at_once_are_apart_and_an_abandoned_one_is_swept(project, temporary):
    with copied(project) as first, copied(project) as second:
        assert first.root != second.root
    Path(first.root).mkdir(parents=True)
    with copied(project) as third:
        assert third.root == first.root
    assert list(temporary.iterdir()) == []


def test_a_snapshot_outlives_its_files_and_their_commit(project, tmp_path):
    project.write("draft.txt", "never committed")
    keep_snapshot(present(project), str(tmp_path / "kept"), "first")
    subprocess.run(["rm", "-rf", ".git", "draft.txt", "README.md"], cwd=project.root, check=True)
    kept = read_snapshot(str(project.root), str(tmp_path / "kept"), "first")
    assert (kept.read("draft.txt"), kept.read("README.md")) == (b"never committed", b"# shop\n")


def test_a_revision_is_read_without_a_checkout(project):
    project.write("run.sh", "one").chmod(0o755)
    (project.root / "link").symlink_to("run.sh")
    project.commit()
    then = present(project)
    project.write("run.sh", "two")
    project.write("new.txt", "")
    (project.root / "link").unlink()
    project.commit()
    base = snapshot_at(present(project), "HEAD~1")
    assert base.files == then.files
    assert base.read("run.sh") == b"one"


def test_a_whole_copy_can_be_installed_into(project):
    project.write(".gitignore", "node_modules\n")
    project.write("node_modules/left/index.js", "real")
    with scratch_copy(present(project), os.environ, whole=True) as copy:
        assert run(copy, "echo copy | tee node_modules/left/index.js") == "copy"
    assert project.read("node_modules/left/index.js") == "real"


def test_a_temporary_folder_inside_the_project_is_not_copied_into_itself(project, monkeypatch):
    project.write(".gitignore", "tmp\n")
    monkeypatch.setattr(tempfile, "tempdir", str(project.write("tmp/old", "").parent))
    with copied(project) as copy:
        assert run(copy, "ls tmp; cat README.md") == "# shop"
