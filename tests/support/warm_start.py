"""The installed commands as real processes, forked from one that has done their imports.

Imports are nine tenths of a short command. Arguments, folder, environment, pipes and exit status
stay its own. A command starts cold if its environment steers the interpreter (`PYTHON*`, the
locale), and every command does with `PLATEAU_TEST_COLD=1`.
"""

import atexit
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import PIPE

BIN = Path(sys.executable).parent
_SCRIPTS = {str(BIN / name) for name in ("plateau", "plateau-agency", "plateau-hook")}
_LOCALE = {"LANG": "C.UTF-8"}
# Two servers take turns, so that output which depends on the hash seed still differs between runs.
_TURNS = itertools.cycle((0, 1))


def run(argv, *, cwd, env, stdin, timeout):
    """As `subprocess.run`, with text in and out."""
    if not _can_fork(argv, env):
        options = {"cwd": cwd, "env": env, "input": stdin, "timeout": timeout}
        return subprocess.run(argv, capture_output=True, text=True, **options)
    (source, feed), (output, out), (errors, err) = os.pipe(), os.pipe(), os.pipe()
    try:
        child = _Forked(argv, cwd, env, (source, out, err), new_session=False)
    finally:
        for descriptor in (source, out, err):
            os.close(descriptor)
    pool = ThreadPoolExecutor(3)
    try:
        fed = pool.submit(_write, feed, stdin or "")
        texts = [pool.submit(_read, output), pool.submit(_read, errors)]
        status = child.wait(timeout)
        fed.result(timeout)
        return subprocess.CompletedProcess(argv, status, *(text.result(timeout) for text in texts))
    finally:
        child.kill()
        pool.shutdown(wait=False)


def start_on_terminal(argv, terminal, *, cwd, env):
    """A process in a session of its own, with `wait` and `kill`."""
    if _can_fork(argv, env):
        return _Forked(argv, cwd, env, [terminal] * 3, new_session=True)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    return subprocess.Popen(argv, cwd=cwd, env=env, start_new_session=True, **streams)


class _Forked:
    def __init__(self, argv, cwd, env, streams, new_session):
        self._status = None
        self._channel, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(_server(next(_TURNS)), [b"."], [theirs.fileno(), *streams])
        command = {"argv": argv, "cwd": cwd, "env": env, "new_session": new_session}
        self._channel.sendall(json.dumps(command, default=os.fspath).encode() + b"\n")
        self._replies = self._channel.makefile("rb")
        self.pid = int(self._replies.readline())

    def wait(self, timeout=None):
        if self._status is None:
            self._channel.settimeout(timeout)
            self._status = int(self._replies.readline())
            self._hang_up()
        return self._status

    def kill(self):
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self._status = -signal.SIGKILL
            self._hang_up()

    def _hang_up(self):
        self._replies.close()
        self._channel.close()


def _can_fork(argv, env):
    steering = {name: env[name] for name in env if name.startswith(("PYTHON", "LANG", "LC_"))}
    return str(argv[0]) in _SCRIPTS and steering == _LOCALE and not env.get("PLATEAU_TEST_COLD")


@cache
def _server(_turn):
    """It ends when our end of the socket closes, however we end."""
    ours, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("fork_server.py"), str(theirs.fileno())],
            cwd="/",
            env=_LOCALE,
            pass_fds=[theirs.fileno()],
            stdin=PIPE,  # Python notes at its start whether a stream can seek.
            stdout=PIPE,
            stderr=PIPE,
        )
    atexit.register(server.communicate)
    atexit.register(ours.close)
    return ours


def _write(descriptor, text):
    with suppress(BrokenPipeError), open(descriptor, "w") as pipe:
        pipe.write(text)


def _read(descriptor):
    with open(descriptor) as pipe:
        return pipe.read()
