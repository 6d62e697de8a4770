"""Driving the real app under Pilot."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual.notifications import Notification

from plateau_core.presence import Presence
from plateau_tui.app import PlateauApp

SMALL, LARGE = (80, 24), (140, 40)
NOW = 1_800_000_000.0

# A toast lasts four seconds, which a busy machine can spend between a key and the assertion.
Notification.time_left = 3600.0


def make_app(root, *, app_class=PlateauApp, now=None, watch=False, **options):
    """`now` freezes the clock. Without `watch`, call `look_again` after changing files."""
    clock = time.time if now is None else lambda: now
    options.setdefault("presence", lambda: Presence("test"))
    return app_class(root, clock=clock, watch=watch, **options)


@asynccontextmanager
async def running(root, size=SMALL, **options):
    """`async with running(project.root) as pilot:` starts with every section loaded."""
    async with make_app(root, **options).run_test(size=size) as pilot:
        await settle(pilot)
        yield pilot


async def until(pilot, condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert not pilot.app.return_code, "the app crashed"
        assert time.monotonic() < deadline, f"never happened; on screen:\n{screen_text(pilot.app)}"
        await asyncio.sleep(0.01)
    return value


async def settle(pilot):
    """Wait until no load and no blocking call is under way, and the screen is drawn."""
    app = pilot.app

    def is_quiet():
        return app.started and app.feed.is_idle and not app.blocking_calls

    while True:
        await until(pilot, is_quiet)
        await pilot.pause()
        if is_quiet():
            return


async def press(pilot, *keys):
    """Press each key, and let what it starts finish."""
    for key in keys:
        await pilot.press(key)
        await settle(pilot)


async def type_text(pilot, text):
    pilot.app.post_message(events.Paste(text))
    await pilot.pause()


async def type_code(pilot):
    """Answer a `TypedCode` dialog."""
    await press(pilot, *pilot.app.screen.code, "enter")


async def look_again(pilot):
    pilot.app.look_again()
    await settle(pilot)


async def see(pilot, text, seconds=30):
    await until(pilot, lambda: text in screen_text(pilot.app), seconds)


def screen_text(app):
    """What the top screen draws; with a dialog open, only the dialog."""
    boxes = app.screen.query("Dialog > .box")
    x, y, right, bottom = (boxes[0].region if boxes else app.size.region).corners
    strips = app.screen._compositor.render_strips()[y:bottom]
    return "\n".join(strip.crop(x, right).text.rstrip() for strip in strips)


def place_of(app, words):
    """The cell where `words` begin, for a click."""
    rows = [strip.text for strip in app.screen._compositor.render_strips()]
    y = next(number for number, text in enumerate(rows) if words in text)
    return rows[y].index(words), y


def toasts(app):
    return [notification.message for notification in app._notifications]


def snapshot(snap_compare, app, size, *keys):
    """`assert snapshot(snap_compare, make_app(root, now=NOW), SMALL, "z")`, in a plain test."""

    async def prepare(pilot):
        await settle(pilot)
        await press(pilot, *keys)

    return snap_compare(app, terminal_size=size, run_before=prepare)
