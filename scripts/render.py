"""Draw a screen of the app as a PNG. Needs `rsvg-convert`.

    python scripts/render.py PROJECT out.png --size 80x24 --theme light 2 z

From a Pilot test, call `save_png(pilot.app, "out.png")`.
"""

from __future__ import annotations

import argparse
import asyncio
import html
import re
import subprocess
import sys
from pathlib import Path

from rich.cells import cell_len
from textual.app import App

_RUN_OF_TEXT = re.compile(
    r'<text class="([^"]+)" x="([\d.]+)" y="([\d.]+)" textLength="[\d.]+"[^>]*>([^<]*)</text>'
)
_CELL_WIDTH = 12.2


def on_the_grid(svg: str) -> str:
    """Each character in its own cell: librsvg ignores the `textLength` that would keep it there."""

    def cells(run: re.Match[str]) -> str:
        style, x, y, placed = run[1], float(run[2]), run[3], []
        for character in html.unescape(run[4]):
            if character.strip():
                where = f'class="{style}" x="{x:.1f}" y="{y}"'
                placed.append(f"<text {where}>{html.escape(character)}</text>")
            x += cell_len(character) * _CELL_WIDTH
        return "".join(placed)

    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "DejaVu Sans Mono, DejaVu Sans, monospace")
    return _RUN_OF_TEXT.sub(cells, svg)


def save_png(app: App, path: str | Path, zoom: float = 1.0) -> None:
    svg = on_the_grid(app.export_screenshot())
    command = ["rsvg-convert", "--zoom", str(zoom), "--output", str(path)]
    subprocess.run(command, input=svg.encode(), check=True)


async def _render(options: argparse.Namespace) -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent))
    from tests.support.app import press, running

    width, height = map(int, options.size.split("x"))
    async with running(options.project.resolve(), (width, height), theme=options.theme) as pilot:
        await press(pilot, *options.keys)
        save_png(pilot.app, options.png)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Draw a screen of the app as a PNG.")
    parser.add_argument("project", type=Path)
    parser.add_argument("png", type=Path)
    parser.add_argument("keys", nargs="*", help="keys to press first")
    parser.add_argument("--size", default="80x24")
    parser.add_argument("--theme", choices=("dark", "light"), default="dark")
    asyncio.run(_render(parser.parse_intermixed_args()))
