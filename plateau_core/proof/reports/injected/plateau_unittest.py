"""Listens to `unittest`'s text runner, which Django's and `unittest.main()` use too."""

from __future__ import annotations

import os
import sys
import traceback
from typing import Any

_VALUE_CHARS = 20_000
_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def watch(runner_class: Any) -> None:
    run = runner_class.run

    def watched_run(runner: Any, suite: Any) -> Any:
        try:
            import plateau_events as events  # type: ignore[import-not-found]
        except ImportError:  # The project has replaced `sys.path`.
            return run(runner, suite)
        if events.is_nested():
            return run(runner, suite)
        only, fail_fast = events.request("unittest")
        runner.failfast = runner.failfast or fail_fast
        log, result = events.EventLog("unittest"), runner._makeResult()
        failed: set[tuple[str, str]] = set()
        for method in _OUTCOMES:
            _listen(result, method, log, failed)
        runner._makeResult = lambda: result
        finished = False
        try:
            run(runner, _narrowed(suite, only) if only else suite)
            finished = not (result.shouldStop and result.wasSuccessful())
        finally:
            del runner._makeResult
            log.close(finished)
        return result

    runner_class.run = watched_run


def _narrowed(suite: Any, only: set[tuple[str, str]]) -> Any:
    if hasattr(suite, "_tests"):
        suite._tests = [
            _narrowed(test, only)
            for test in suite._tests
            if hasattr(test, "_tests") or _key(test) in only or _did_not_load(test)
        ]
    return suite


def _did_not_load(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def _key(test: Any) -> tuple[str, str]:
    test = getattr(test, "test_case", test)  # A subtest stands for its test.
    module = type(test).__module__
    file = getattr(sys.modules.get(module), "__file__", None)
    if module.startswith(("unittest.", "doctest")) or not file:
        return getattr(getattr(test, "_dt_test", None), "filename", ""), test.id()
    return os.path.realpath(file), test.id().replace(module + ".", "", 1)


def _listen(result: Any, method: str, log: Any, failed: set[tuple[str, str]]) -> None:
    """A test fails once, however many of its subtests and clean-ups do."""
    original = getattr(result, method, None)

    def listener(test: Any, *details: Any) -> Any:
        cause = details[-1] if details else None
        file, name = _key(test)
        facts = _failure(cause, file) if isinstance(cause, tuple) else {"message": cause}
        if _did_not_load(test):
            log.write("broken", message=str(facts["message"]).strip().rpartition("\n")[2])
        elif (cause or method != "addSubTest") and (file, name) not in failed:
            if _OUTCOMES[method] == "failed":
                failed.add((file, name))
            title = name.rpartition(".")[2]
            log.write("test", file=file, name=name, title=title, outcome=_OUTCOMES[method], **facts)
        return original(test, *details) if original else None

    setattr(result, method, listener)


def _failure(error: tuple[Any, ...], file: str) -> dict[str, object]:
    facts: dict[str, object] = {"message": traceback.format_exception_only(*error[:2])[-1][-2000:]}
    for frame, line in traceback.walk_tb(error[2]):
        if os.path.realpath(frame.f_code.co_filename) == file:
            facts["line"] = line
        elif frame.f_code.co_name == "assertEqual" and "second" in frame.f_locals:
            shown = sys.modules["unittest.util"].safe_repr
            sides = (shown(frame.f_locals[side])[:_VALUE_CHARS] for side in ("first", "second"))
            facts["left"], facts["right"] = sides
    return facts
