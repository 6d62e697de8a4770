import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from plateau_core.errors import PlateauError
from plateau_core.gates.environment import gate_environment, pin_environment
from plateau_core.gates.runner import KEPT_OUTPUT, run_gates
from plateau_core.plan.model import Row

CHATTY = "python -c 'for n in range(200000): print(n)'"


def run(folder, command, expect="exit0", timeout=60, **options):
    return run_gates([Row("T1", "", "", command, expect)], folder, os.environ, timeout, **options)


@pytest.mark.parametrize(
    ("command", "passed"),
    [
        ("false | tail -1", False),
        ("yes | grep -q y", True),
        ("seq 1000000 | grep -q 1 && true", True),
        ("seq 1000000 | grep -q 1 && false", False),
        ("! seq 1000000 | grep -q 1", False),
        ("seq 1000000 | sort | head -1 | grep -q 1 # a | head", True),
        ("false | yes | head -1", False),
        (f"{CHATTY} 2>&1 | grep -q 1", True),
        (f"({CHATTY}; exit 3) | head -1", False),
        ("while echo y; do :; done | head -1", True),
        ("if yes | head -1; then seq 1000000 | head -1; else false; fi", True),
        ("{ seq 1000000 | head -5; } | head -1 >/dev/null", True),
        ('echo "$(seq 200000)" | (true) | head -1', True),
        ("echo a | grep -q b", False),
        ("echo 'a | head' | grep -qx \"a | head\"", True),
        ("case a in b|a) true;; esac", True),
        ("[[ a =~ b|a ]]", True),
        ("exit 141", False),
        ("setsid false", False),
        ("true && setsid false", False),
        ("kill -PIPE $$", False),
        ("read line", False),
        ("echo 'unclosed | head", False),
    ],
)
def test_pipes_hide_no_failure_and_invent_none(tmp_path, command, passed):
    [result] = run(tmp_path, command)
    assert result.passed is passed, result.output


@pytest.mark.parametrize(
    ("command", "expect", "passed"),
    [
        ("echo OK >&2", "OK", True),
        ("echo ok", "OK", False),
        ("echo OK; false", "OK", False),
        ("echo 10 failed", "0 failed", False),
        ("printf 0", "0", True),
        ("printf 1; sleep 0.1; printf 0", "1", False),
        (r"printf '\033[32m3 \033[1mpassed'", "3 passed", True),
        ("echo first; seq 300000", "first", True),
    ],
)
def test_expect(tmp_path, command, expect, passed):
    [result] = run(tmp_path, command, expect)
    assert result.passed is passed and len(result.output) <= KEPT_OUTPUT


def test_a_timeout_fails_with_124(tmp_path):
    [result] = run(tmp_path, "sleep 60", timeout=0.2)
    assert (result.passed, result.timed_out, result.exit_code) == (False, True, 124)


def test_a_cancelled_run_has_no_result(tmp_path):
    cancel = threading.Event()
    assert run(tmp_path, "echo up; sleep 60", cancel=cancel, on_output=lambda _: cancel.set()) == []


def test_output_is_redacted(tmp_path):
    [result] = run(tmp_path, "echo ghp_$(printf 'a%.0s' {1..30})")
    assert result.output == "[redacted]\n"


def test_steering_variables_are_pinned_and_secrets_are_not(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "src")
    monkeypatch.setenv("NODE_AUTH_TOKEN", "old")
    pinned = pin_environment()
    for name in ("PYTHONPATH", "PATH", "PYTEST_ADDOPTS", "BASH_FUNC_pytest%%", "NODE_AUTH_TOKEN"):
        monkeypatch.setenv(name, "new")
    environment = gate_environment(pinned)
    assert "NODE_AUTH_TOKEN" not in pinned and environment["PYTHONPATH"] == "src"
    assert [name for name, value in environment.items() if value == "new"] == ["NODE_AUTH_TOKEN"]


def test_a_launcher_that_ignores_sigchld_turns_no_failure_into_a_pass(tmp_path):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        with ThreadPoolExecutor() as pool, pytest.raises(PlateauError, match="SIGCHLD"):
            pool.submit(run, tmp_path, "exit 3").result()
        assert [(each.passed, each.exit_code) for each in run(tmp_path, "exit 3")] == [(False, 3)]
    finally:
        signal.signal(signal.SIGCHLD, before)
