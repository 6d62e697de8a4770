"""Install the agents that the host tests run, from npm into the project's cache.

With no arguments, all of them; otherwise those named, such as `codex`.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

CACHE = Path(__file__).resolve().parents[1] / ".cache"


class Pin(NamedTuple):
    folder: str
    package: str
    version: str
    # Under node_modules. A native one comes from its platform's package: no install script runs.
    program: str


PINS = {
    "claude": Pin(
        "claude-code",
        "@anthropic-ai/claude-code",
        "2.1.358",
        "@anthropic-ai/claude-code-*/claude",
    ),
    "codex": Pin("codex", "@openai/codex", "0.177.3", "@openai/codex-*/vendor/*/bin/codex"),
    "gemini": Pin("gemini", "@google/gemini-cli", "0.72.0", ".bin/gemini"),
    "opencode": Pin("opencode", "opencode-ai", "1.19.5", "opencode-*-*/bin/opencode"),
}


def installed_binary(host: str = "claude") -> Path | None:
    """None unless it is there in the pinned version."""
    pin = PINS[host]
    modules = CACHE / pin.folder / "node_modules"
    manifest = modules / pin.package / "package.json"
    if not manifest.exists() or json.loads(manifest.read_bytes())["version"] != pin.version:
        return None
    return min(modules.glob(pin.program), key=lambda path: len(str(path)), default=None)


def install(host: str) -> None:
    pin = PINS[host]
    if installed_binary(host) is None:
        if shutil.which("npm") is None:
            sys.exit(f"The host tests need npm, to install {pin.package}; install Node.js.")
        folder = CACHE / pin.folder
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
        package = f"{pin.package}@{pin.version}"
        subprocess.run(["npm", "install", "--prefix", folder, *options, "--save-exact", package])
        if installed_binary(host) is None:
            sys.exit(f"{package} did not install into {folder}; delete it and try again.")
    print(f"{host} {pin.version}: {installed_binary(host)}")


if __name__ == "__main__":
    for name in sys.argv[1:] or PINS:
        if name not in PINS:
            sys.exit(f"Unknown host {name!r}; name one of: {', '.join(PINS)}.")
        install(name)
