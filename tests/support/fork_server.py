"""A program that imports the product once, then forks a process for each command it is sent.

See `warm_start.py`. A request is four descriptors: a socket, stdin, stdout and stderr. The socket
brings the command as JSON, and takes back the process id and then the exit status.
"""

import atexit
import gc
import io
import json
import os
import pkgutil
import runpy
import socket
import sys
import threading
import time
from contextlib import redirect_stdout, suppress
from importlib import import_module


def preload():
    gc.disable()
    for name in ("plateau_core", "plateau_bridge"):
        for module in pkgutil.walk_packages(import_module(name).__path__, f"{name}."):
            if not {"mcp", "__main__"} & set(module.name.split(".")):
                with suppress(Exception):  # the command that needs it will show the error
                    import_module(module.name)
    with suppress(Exception), redirect_stdout(io.StringIO()):
        from plateau_tui.cli.main import build_app

        # Typer imports what checks arguments and draws help only when it first needs them.
        for arguments in (["version"], ["version", "--help"]):
            build_app()(arguments, standalone_mode=False)
    gc.freeze()
    gc.enable()


def serve(requests):
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            try:
                requests.close()
                supervise(*descriptors)
            finally:
                os._exit(1)
        close(descriptors)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def supervise(channel, *streams):
    with open(channel, closefd=False) as request:
        command = json.loads(request.readline())
    if (pid := os.fork()) == 0:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        close([channel, *streams])
        become(**command)
        os._exit(run_script())
    close(streams)
    os.write(channel, b"%d\n" % pid)
    os.write(channel, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def become(argv, cwd, env, new_session):
    """Take on what a new interpreter would have found."""
    if new_session:
        os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv, sys.path[0] = argv, os.path.dirname(argv[0])
    sys.stdout.reconfigure(line_buffering=os.isatty(1))


def run_script():
    """Ends as the interpreter does, without taking its modules apart."""
    status = 0
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        status = end.code or 0
        if not isinstance(status, int):
            print(status, file=sys.stderr)
            status = 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


def close(descriptors):
    for descriptor in descriptors:
        os.close(descriptor)


if __name__ == "__main__":
    sys.path[0] = os.path.dirname(sys.executable)  # as for a script, and not our neighbours
    preload()
    serve(socket.socket(fileno=int(sys.argv[1])))
