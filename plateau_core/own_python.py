"""Starting one of our own functions in a new interpreter."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable


def start_python(function: Callable[[], None]) -> subprocess.Popen[bytes]:
    """With pipes for its input and output.

    Isolated and given our own path, it cannot import a file of the project that it starts in.
    """
    load = f"import sys; sys.path[:] = sys.argv[1:]; import {function.__module__} as own"
    return subprocess.Popen(
        [sys.executable, "-Ic", f"{load}; own.{function.__name__}()", *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
