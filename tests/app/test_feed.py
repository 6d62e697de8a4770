"""Sections load in threads, fail alone, and are not loaded more often than needed."""

import queue
import threading
from unittest.mock import Mock

import pytest

from plateau_core.errors import PlateauError
from plateau_tui.runtime.feed import Feed
from plateau_tui.runtime.section import Alert, Section, Trigger, ViewScope
from tests.support.waiting import wait_for


class FileSection(Section[str]):
    wakes_on = Trigger.SOURCE

    def load(self, scope):
        text = (scope.root / "note").read_text()
        if text == "refuse":
            raise PlateauError("not a note", file=scope.root / "note", line=3)
        if text == "crash":
            raise KeyError("oops")
        return text

    def alerts(self, before, after):
        yield Alert(before, after)


@pytest.fixture
def messages():
    return queue.Queue()


@pytest.fixture
def feed(tmp_path, messages):
    feed = Feed(ViewScope(tmp_path), messages.put)
    yield feed
    feed.stop()


def load_note(feed, messages, text):
    (feed.scope.root / "note").write_text(text)
    feed.wake(Trigger.SOURCE)
    feed.start(FileSection)
    message = messages.get(timeout=30)
    feed.deliver(message.section)
    wait_for(lambda: feed.is_idle)
    return message


@pytest.mark.parametrize(
    ("text", "problem"),
    [("refuse", "note:3: not a note"), ("crash", "unexpected KeyError: 'oops'")],
)
def test_a_failed_load_is_a_named_problem_with_no_view_until_it_recovers(
    feed, messages, text, problem
):
    load_note(feed, messages, "fine")
    load_note(feed, messages, text)
    assert feed.view(FileSection) is None
    assert [str(found) for found in feed.problems()] == [problem]

    load_note(feed, messages, "fine")
    assert (feed.view(FileSection), feed.problems()) == ("fine", [])


def test_a_postponed_section_loads_after_the_first_frame_and_the_feed_is_not_idle_before(
    feed, messages
):
    (feed.scope.root / "note").write_text("late")
    owner, shown = Mock(is_attached=True, is_running=True), []
    feed.follow_later(owner, FileSection, shown.append)
    assert (feed.has_delivered, feed.is_idle) == (True, False)

    feed.start_postponed()
    assert not feed.is_idle
    feed.deliver(messages.get(timeout=30).section)
    wait_for(lambda: feed.is_idle)
    assert [loaded.view for loaded in shown] == ["late"]


def test_an_equal_view_is_dropped(feed, messages):
    load_note(feed, messages, "same")
    feed.wake(Trigger.SOURCE)
    wait_for(lambda: feed.is_idle)
    assert messages.empty()


def test_alerts_are_about_changes_and_never_the_first_load(feed, messages):
    assert load_note(feed, messages, "one").alerts == ()
    assert load_note(feed, messages, "two").alerts == (Alert("one", "two"),)


def test_a_burst_during_a_slow_load_costs_one_more_load_and_delays_no_other(feed, messages):
    entered, release, loads = threading.Event(), threading.Event(), []

    class Slow(Section[int]):
        wakes_on = Trigger.RUNS

        def load(self, scope):
            loads.append(threading.current_thread())
            entered.set()
            release.wait(30)
            return 0

    feed.start(Slow)
    entered.wait(30)
    for _ in range(100):
        feed.wake(Trigger.RUNS)
    (feed.scope.root / "note").write_text("quick")
    feed.start(FileSection)
    assert messages.get(timeout=30).section is FileSection

    release.set()
    wait_for(lambda: len(loads) == 2)
    feed.stop()
    assert len(loads) == 2
    assert threading.main_thread() not in loads
