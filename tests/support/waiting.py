"""Waiting for another process without a fixed sleep."""

import subprocess
import time

PATIENCE_SECONDS = 90


def wait_for(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{describe()}"
        time.sleep(0.03)
    return value


def is_running(pid):
    """False for a zombie too: a container may have nobody to reap it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")
