"""A program on a pseudo-terminal, timed by what it draws."""

from __future__ import annotations

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>$ ]*[A-Za-z]")
_PATIENCE_SECONDS = 120


class Terminal:
    def __init__(self, argv: Sequence[str | Path], cwd: Path) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.started = time.perf_counter()
        self._child = subprocess.Popen(argv, cwd=cwd, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        helpers = psutil.Process(self._child.pid).children() if self._child.poll() is None else []
        for process in (*helpers, self._child):
            with suppress(psutil.NoSuchProcess):  # so that none runs on into the next timing
                process.kill()
        self._child.wait()
        os.close(self._ours)

    def seconds_until(self, *texts: str, since: float) -> float:
        """Read until every text has been drawn."""
        drawn = b""
        while not all(text.encode() in _ESCAPES.sub(b"", drawn) for text in texts):
            if not select.select([self._ours], [], [], _PATIENCE_SECONDS)[0]:
                raise TimeoutError(f"{texts} never appeared")
            drawn += os.read(self._ours, 1 << 16)
        return time.perf_counter() - since

    def wait_until_quiet(self, seconds: float = 0.1) -> None:
        while select.select([self._ours], [], [], seconds)[0]:
            os.read(self._ours, 1 << 16)

    def press(self, key: str, draws: str) -> float:
        self.wait_until_quiet()
        pressed = time.perf_counter()
        os.write(self._ours, key.encode())
        return self.seconds_until(draws, since=pressed)

    def cpu_seconds(self) -> float:
        stat = Path(f"/proc/{self._child.pid}/stat")
        if stat.exists():
            user, system = stat.read_text().rpartition(")")[2].split()[11:13]
            return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
        minutes, seconds = self._ps("time").split(":")
        return int(minutes) * 60 + float(seconds)

    def megabytes(self) -> float:
        return int(self._ps("rss")) / 1024

    def _ps(self, column: str) -> str:
        command = ["ps", "-o", f"{column}=", "-p", str(self._child.pid)]
        return subprocess.check_output(command, text=True).strip()
