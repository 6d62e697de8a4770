"""Every test runs in a throwaway home, outside any agent or CI, with this install first on PATH."""

import gc
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.project import BIN, Project

KEPT_VARIABLES = (
    "PATH",
    "TMPDIR",
    "PYTEST_",
    "PLATEAU_REFERENCE_DATA",
    "PLATEAU_TEST_",
    "TEXTUAL_",
)
AGENTS = ("claude", "codex", "gemini", "opencode")
MEMORY_FOLDER, ROOM_NEEDED = "/dev/shm", 8 * 1024**3

# Where PYTHONDONTWRITEBYTECODE is set, every run would compile the product and the tests again.
sys.dont_write_bytecode = False
# As in the app: importing and drawing make many objects and few cycles.
gc.set_threshold(100_000, 2, 2)


def pytest_configure(config):
    """Tests make, sync and delete many small files, which a folder in memory does far faster."""
    if "TMPDIR" in os.environ or not os.access(MEMORY_FOLDER, os.W_OK):
        return
    if config.option.markexpr == "host":  # the host's sandbox has a /dev of its own
        return
    disk = os.statvfs(MEMORY_FOLDER)
    if disk.f_bavail * disk.f_frsize > ROOM_NEEDED and not disk.f_flag & os.ST_NOEXEC:
        os.environ["TMPDIR"] = tempfile.tempdir = MEMORY_FOLDER


def pytest_xdist_auto_num_workers(config):
    """Two to a core, since a test of the app or of a child process spends half its time waiting."""
    usual_tests = config.option.markexpr.startswith("not host")
    if usual_tests and "PYTEST_XDIST_AUTO_NUM_WORKERS" not in os.environ:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        return min(2 * cores, 16)
    return None


def pytest_collection_finish():
    gc.freeze()  # Modules and collected tests stay, so no collection need look at them.


@pytest.fixture(scope="session")
def path_without_agents(tmp_path_factory):
    """PATH, with each folder that holds a developer's own agent replaced by links to the rest."""
    folders = []
    for folder in map(Path, os.environ["PATH"].split(os.pathsep)):
        if any(os.path.exists(folder / name) for name in AGENTS):
            programs, folder = folder.iterdir(), tmp_path_factory.mktemp("bin")
            for program in programs:
                if program.name not in AGENTS:
                    (folder / program.name).symlink_to(program)
        folders.append(str(folder))
    return os.pathsep.join(folders)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, path_without_agents):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        "[maintenance]\nauto = false\n"  # or each commit and fetch starts one more process
    )
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    environment = {
        "HOME": home,
        "XDG_STATE_HOME": home / ".local/state",
        "CLAUDE_CONFIG_DIR": home / ".claude",
        "GIT_CONFIG_NOSYSTEM": "1",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "TZ": "UTC",
        "PATH": f"{BIN}{os.pathsep}{path_without_agents}",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    return home


@pytest.fixture
def project(tmp_path):
    """A git repository with one commit."""
    return Project.create(tmp_path / "shop")


@pytest.fixture
def reference_data(tmp_path):
    """`reference_data(name)` is a writable copy of that real input. Skips without the data."""
    folder = os.environ.get("PLATEAU_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PLATEAU_REFERENCE_DATA is not set")

    def copy(name):
        source, target = Path(folder, name), tmp_path / "reference" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
        for path in (target, *target.rglob("*")):
            path.chmod(path.stat().st_mode | 0o200)
        return target

    return copy
