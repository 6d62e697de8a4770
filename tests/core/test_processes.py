import os
import signal
import subprocess
import sys
import threading

import pytest

from plateau_core.errors import PlateauError
from plateau_core.processes import run_process
from tests.support.waiting import is_running, wait_for


def shell(script, folder, **options):
    return run_process(["sh", "-c", script], cwd=folder, **options)


def test_input_output_and_status(tmp_path):
    done = shell("cat; echo oops >&2; exit 3", tmp_path, stdin="計画")
    assert (done.exit_code, done.stdout, done.stderr) == (3, "計画", "oops\n")


def test_only_the_tail_is_kept(tmp_path):
    assert shell("seq 200000", tmp_path, keep=14).stdout == "199999\n200000\n"


def test_a_background_child_neither_delays_nor_survives_the_run(tmp_path):
    done = shell("sleep 600 & echo $!", tmp_path)
    wait_for(lambda: not is_running(int(done.stdout)))


def test_a_timeout_ends_a_group_that_ignores_the_polite_signal(tmp_path):
    done = shell("trap '' TERM; sleep 600 & echo $!; wait", tmp_path, timeout=1)
    assert done.timed_out
    wait_for(lambda: not is_running(int(done.stdout)))


def test_cancel(tmp_path):
    cancel = threading.Event()
    done = shell("echo up; sleep 600", tmp_path, cancel=cancel, on_output=lambda _: cancel.set())
    assert (done.cancelled, done.timed_out, done.stdout) == (True, False, "up\n")


def test_the_child_ends_when_we_are_killed(tmp_path):
    script = (
        "from plateau_core.processes import run_process;"
        "run_process(['sh', '-c', 'echo $$; sleep 600'], cwd='.', on_output=print)"
    )
    with subprocess.Popen([sys.executable, "-uc", script], stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        parent.kill()
    wait_for(lambda: not is_running(child))


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(PlateauError, match="no-such-program: no such file"):
        run_process(["no-such-program"], cwd=tmp_path)


DETACH = f"{sys.executable} -Sc 'import os, sys; os.%s(); os.execvp(\"sh\", sys.argv[1:])' sh -c"
STAY = "'trap \"\" TERM; echo $$ > pid.new; mv pid.new pid; exec sleep 600'"
STRAYS = {
    "in its own group": f"{DETACH % 'setpgrp'} {STAY} | tail &",
    "in its own session": f"{DETACH % 'setsid'} {STAY} &",
    "a daemon whose parent is gone": f"({DETACH % 'setsid'} {STAY} &);",
    "with an empty environment": f"env -i {DETACH % 'setsid'} {STAY} &",
}
ONCE_STARTED = "until [ -e pid ]; do sleep 0.02; done; cat pid"


@pytest.mark.parametrize("stray", STRAYS)
def test_a_run_that_is_cut_short_leaves_nothing(tmp_path, stray):
    cancel = threading.Event()
    script = f"{STRAYS[stray]} {ONCE_STARTED}; sleep 600"
    done = shell(script, tmp_path, cancel=cancel, on_output=lambda _: cancel.set())
    wait_for(lambda: not is_running(int(done.stdout)))


@pytest.mark.parametrize("end_daemons", [True, False])
def test_a_daemon_outlives_a_whole_run_only_where_it_may(tmp_path, end_daemons):
    script = f"{STRAYS['in its own session']} {ONCE_STARTED}"
    pid = int(shell(script, tmp_path, end_daemons=end_daemons).stdout)
    if not end_daemons:
        assert is_running(pid)
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_running(pid))


def test_a_daemon_ends_when_we_are_killed(tmp_path):
    script = (
        "import sys; from plateau_core.processes import run_process;"
        "run_process(['sh', '-c', sys.argv[1]], cwd='.', on_output=print)"
    )
    gate = f"{STRAYS['a daemon whose parent is gone']} {ONCE_STARTED}; sleep 600"
    command = [sys.executable, "-uc", script, gate]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        daemon = int(parent.stdout.readline())
        parent.kill()
    wait_for(lambda: not is_running(daemon))


def test_a_build_tools_shared_daemon_outlives_a_whole_run(tmp_path):
    daemon = "'echo $$ > pid.new; mv pid.new pid; sleep 600; :' org.gradle.daemon.GradleDaemon"
    script = f"{DETACH % 'setsid'} {daemon} & {ONCE_STARTED}"
    pid = int(shell(script, tmp_path, end_daemons=True).stdout)
    assert is_running(pid)
    os.killpg(pid, signal.SIGKILL)


def test_the_time_limit_holds_while_we_are_suspended(tmp_path):
    script = (
        "import os, signal; from plateau_core.processes import run_process;"
        "stop = lambda pid: (print(pid, end=''), os.kill(os.getpid(), signal.SIGSTOP));"
        "print(run_process(['sh', '-c', 'echo $$; exec sleep 600'], cwd='.', on_output=stop,"
        " timeout=1, end_daemons=True).timed_out)"
    )
    with subprocess.Popen([sys.executable, "-uc", script], stdout=subprocess.PIPE) as parent:
        try:
            child = int(parent.stdout.readline())
            wait_for(lambda: not is_running(child))
        finally:
            parent.send_signal(signal.SIGCONT)
        assert parent.stdout.read() == b"True\n"
