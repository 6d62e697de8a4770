"""A pytest plugin, found through an entry point on `PYTHONPATH`, or named by `sitecustomize`."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest
from plateau_events import EventLog, is_nested, request  # type: ignore[import-not-found]

_NO_TESTS = 5
_VALUE_CHARS = 20_000


def pytest_configure(config: Any) -> None:
    if __name__ in (asked := os.environ.get("PYTEST_PLUGINS", "")):
        # A pytest that a test starts may have another import path.
        os.environ["PYTEST_PLUGINS"] = asked.replace(__name__, "").rstrip(",")
    is_worker = hasattr(config, "workerinput")
    if is_nested() and not is_worker:
        return
    only, fail_fast = request("pytest")
    if fail_fast:
        config.option.maxfail = 1
    if only:
        config.pluginmanager.register(_Narrower(only))
    config.pluginmanager.register(_Annotator())
    if not is_worker:
        config.pluginmanager.register(_Reporter(str(config.rootdir)))


def _name(node_id: str) -> str:
    return node_id.partition("::")[2] or node_id


class _Narrower:
    def __init__(self, only: set[tuple[str, str]]) -> None:
        self._only = only

    def pytest_sessionstart(self, session: Any) -> None:
        coverage = session.config.pluginmanager.get_plugin("_cov")
        if coverage:
            coverage.options.cov_fail_under = 0

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [
            item
            for item in items
            if (os.path.realpath(item.fspath), _name(item.nodeid).partition("[")[0]) in self._only
        ]

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if exitstatus == _NO_TESTS:  # They may belong to the command's next run.
            session.exitstatus = 0


class _Annotator:
    """Adds to a report what only the process that ran the test knows."""

    def __init__(self) -> None:
        self._sides: dict[str, str] = {}

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        try:
            self._sides = (
                {"left": repr(left)[:_VALUE_CHARS], "right": repr(right)[:_VALUE_CHARS]}
                if op == "=="
                else {}
            )
        except Exception:
            self._sides = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        path, line, _ = item.reportinfo()
        facts = {"line": (line or 0) + 1 if str(path) == str(item.fspath) else 0}
        for entry in call.excinfo.traceback if call.excinfo and report.failed else ():
            if str(entry.path) == str(item.fspath):
                facts["line"] = entry.lineno + 1
        compared = call.excinfo and call.excinfo.errisinstance(AssertionError)
        report.plateau = {"file": str(item.fspath), **facts, **(self._sides if compared else {})}
        self._sides = {}


class _Reporter:
    def __init__(self, root: str) -> None:
        self._root = root
        self._log = EventLog("pytest")
        self._results: dict[str, dict[str, object]] = {}
        self._interrupted = self._broken = False

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._broken = True
            cause = str(report.longrepr).strip().rpartition("\n")[2].lstrip("E ")
            self._log.write("broken", message=f"{report.nodeid}: {cause}")
        elif report.skipped:
            self._log.write("test", **self._result(report), outcome="skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        earlier = self._results.get(report.nodeid, {}).get("outcome")
        if earlier != "failed" and (report.when == "call" or not report.passed):
            outcome = "skipped" if hasattr(report, "wasxfail") and not report.passed else None
            result = {**self._result(report), "outcome": outcome or report.outcome}
            self._results[report.nodeid] = result
        if report.when == "teardown" and report.nodeid in self._results:
            self._log.write("test", **self._results.pop(report.nodeid))

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        self._interrupted = excinfo.typename != "Interrupted" and not self._broken

    def pytest_unconfigure(self) -> None:
        for result in self._results.values():
            self._log.write("test", **result)
        self._log.close(finished=not self._interrupted)

    def _result(self, report: Any) -> dict[str, object]:
        cause = report.longrepr
        if isinstance(cause, tuple):
            cause = cause[2]
        message = getattr(getattr(cause, "reprcrash", None), "message", cause or "")
        facts = {"file": os.path.join(self._root, report.fspath), **getattr(report, "plateau", {})}
        facts["file"] = os.path.realpath(facts["file"])
        return {**facts, "name": _name(report.nodeid), "message": str(message)[:2000]}
