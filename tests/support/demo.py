"""Playing the demo under Pilot, as the person who approves and arms."""

from contextlib import asynccontextmanager

from plateau_tui.demo.run import DemoApp
from plateau_tui.demo.sandbox import sandbox
from tests.support.app import SMALL, look_again, press, running, type_code, until

SCENE_SECONDS = 120


@asynccontextmanager
async def demo(size=SMALL, **options):
    with sandbox() as root:
        async with running(root, size, app_class=DemoApp, pace=0, **options) as pilot:
            yield pilot


async def told(pilot, words):
    """Wait for the narration to say `words`, and for the panes to catch up."""
    await until(pilot, lambda: words in pilot.app.narration.cue.story, SCENE_SECONDS)
    await look_again(pilot)
    assert pilot.app.narration.size.height == 2, "the narration wraps, and the panes jump"


async def approve_and_arm(pilot):
    await told(pilot, "It wrote a plan")
    await press(pilot, "a")
    await type_code(pilot)
    await press(pilot, "y", "enter")


async def go_on(pilot, until_told):
    await press(pilot, "space")
    await told(pilot, until_told)
