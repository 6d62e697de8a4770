"""Play the demo up to the shortcut that proof catches, and save the README's picture.

python scripts/screenshot.py [docs/screenshot.svg]
"""

from __future__ import annotations

import asyncio
import re
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(CHECKOUT))

from scripts.render import on_the_grid  # noqa: E402
from tests.support.app import press  # noqa: E402
from tests.support.demo import approve_and_arm, demo, go_on, told  # noqa: E402

SIZE = (112, 32)


async def screenshot() -> str:
    async with demo(SIZE, theme="dark") as pilot:
        await approve_and_arm(pilot)
        await told(pilot, "ticked every box")
        await go_on(pilot, "gutted")
        await go_on(pilot, "compacted")
        await go_on(pilot, "hard-coded")
        await press(pilot, "3", "k", "k", "1", "G")
        pilot.app.clear_notifications()
        await pilot.pause()
        svg = pilot.app.export_screenshot(title="plateau-tui --demo")
    # It must stand alone: no remote font, and no reliance on a font's own widths.
    return re.sub(r"<!--.*?-->", "", on_the_grid(svg))


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else CHECKOUT / "docs/screenshot.svg"
    target.write_text(asyncio.run(screenshot()), encoding="utf-8")
