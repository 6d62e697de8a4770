"""Running a function in a child of the test, where it can be starved, watched or killed."""

import contextlib
import ctypes
import faulthandler
import os
import pickle
import resource
import signal
import sys
import traceback
import warnings

from tests.robustness.readers import every_reader

PATIENCE_SECONDS = 150
_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGES = ("os.remove", "os.rmdir", "os.mkdir", "os.rename", "os.utime", "sqlite3.connect")


class Child:
    """`function(tell)` in a fork, which has our imports already. It may `tell` us values."""

    def __init__(self, function):
        self._ours, theirs = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # about xdist's idle thread
            self.pid = os.fork()
        if not self.pid:
            _serve(function, theirs)
        os.close(theirs)

    def finish(self):
        """What it told us. `killed` then says whether a signal ended it."""
        told = []
        with open(self._ours, "rb") as pipe, contextlib.suppress(EOFError):
            while True:
                told.append(pickle.load(pipe))
        _, status, usage = os.wait4(self.pid, 0)
        self.killed, self.seconds = os.WIFSIGNALED(status), usage.ru_utime + usage.ru_stime
        assert self.killed or not status, told[-1] if os.WEXITSTATUS(status) == 2 else "it hung"
        return told


def _serve(function, pipe):
    def tell(value):
        os.write(pipe, pickle.dumps(value))

    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True, file=sys.__stderr__)
        function(tell)
    except BaseException:
        tell(traceback.format_exc())
        os._exit(2)
    os._exit(0)


def apart(function):
    """`function()`'s value, from a child."""
    (value,) = Child(lambda tell: tell(function())).finish()
    return value


def read_apart(root, *hardships):
    """What each reader shows under the hardships. A crash of any fails the test."""
    readers = every_reader()

    def read():
        for hardship in hardships:
            hardship()
        shown, crashes = {}, {}
        for name, reader in readers.items():
            try:
                shown[name] = reader(root)
            except Exception:
                crashes[traceback.format_exc(-4)] = name
        assert not crashes, "\n".join(f"{name}: {crash}" for crash, name in crashes.items())
        return shown

    return apart(read)


def no_room(size=0):
    """A full disk, for this process alone: no file can be written past `size` bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def obey_permissions():
    """Root writes to read-only folders, so under root this process gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


def on_each_write(react):
    """From now on `react(path)` runs just before this process changes a file."""

    def hook(event, args):
        writes = args[2] & _WRITING if event == "open" else event in _CHANGES
        if writes and not isinstance(args[0], int) and args[0] not in (os.devnull, ":memory:"):
            react(os.fsdecode(args[0]))

    sys.addaudithook(hook)
