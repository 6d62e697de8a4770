"""Install the Claude Code that the host tests run, from npm into the project's cache."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

VERSION = "2.1.358"
CACHE = Path(__file__).resolve().parents[1] / ".cache" / "claude-code"


def installed_binary() -> Path | None:
    """The native program, taken from its platform's package so that no install script is needed."""
    return next(iter(sorted(CACHE.glob("node_modules/@anthropic-ai/claude-code-*/claude"))), None)


def is_pinned_version() -> bool:
    binary = installed_binary()
    if binary is None:
        return False
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [binary, "--version"], env={"HOME": home}, capture_output=True, text=True
        )
    return done.stdout.split()[:1] == [VERSION]


def main() -> None:
    if not is_pinned_version():
        if shutil.which("npm") is None:
            sys.exit("The host tests need npm, to install Claude Code; install Node.js.")
        CACHE.mkdir(parents=True, exist_ok=True)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]
        package = f"@anthropic-ai/claude-code@{VERSION}"
        subprocess.run(["npm", "install", "--prefix", CACHE, *options, package])
        if not is_pinned_version():
            sys.exit(f"Claude Code {VERSION} does not run from {CACHE}; delete it and try again.")
    print(f"Claude Code {VERSION}: {installed_binary()}")


if __name__ == "__main__":
    main()
