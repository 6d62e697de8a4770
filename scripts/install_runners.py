"""Install the Jest and Vitest that the tests run, from npm into the project's cache."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

VERSIONS = {"jest": "30.5.2", "vitest": "4.1.12"}
CACHE = Path(__file__).resolve().parents[1] / ".cache" / "runners"


def is_pinned_version(package: str) -> bool:
    manifest = CACHE / "node_modules" / package / "package.json"
    return manifest.exists() and json.loads(manifest.read_bytes())["version"] == VERSIONS[package]


def main() -> None:
    if not all(map(is_pinned_version, VERSIONS)):
        if shutil.which("npm") is None:
            sys.exit("These tests need npm, to install Jest and Vitest; install Node.js.")
        CACHE.mkdir(parents=True, exist_ok=True)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]
        packages = [f"{package}@{version}" for package, version in VERSIONS.items()]
        subprocess.run(["npm", "install", "--prefix", CACHE, *options, *packages])
        if not all(map(is_pinned_version, VERSIONS)):
            sys.exit(f"Jest and Vitest did not install into {CACHE}; delete it and try again.")
    print(f"Jest and Vitest: {CACHE}")


if __name__ == "__main__":
    main()
