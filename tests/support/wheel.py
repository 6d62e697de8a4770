"""The built wheel, installed where the checkout cannot be imported."""

import subprocess
import sys
import sysconfig
from pathlib import Path

TOP = Path(__file__).parents[2]


def install_wheel(folder, source=TOP):
    """Returns the environment's `bin`. A second call upgrades it in place.

    No index is asked: dependencies are the tests' own.
    """
    python, wheels = folder / "venv/bin/python", folder / "wheels" / source.name
    _run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels, cwd=source)
    _run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    (wheel,) = wheels.glob("*.whl")
    install = ("install", "--no-index", "--no-deps", "--no-compile", "--force-reinstall", wheel)
    _run(sys.executable, "-m", "pip", "--python", python, *install)
    # A folder named in a .pth file is searched, but its own .pth files, which lead to the
    # checkout, are not read.
    (packages,) = folder.glob("venv/lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib") + "\n")
    found = _run(python, "-c", "import plateau_tui; print(plateau_tui.__file__)", cwd=folder)
    assert Path(found.strip()).resolve().is_relative_to(packages.resolve())
    return python.parent


def _run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
