"""A detached driver: `python -m plateau_bridge.agency ROOT RUN`."""

import sys
from pathlib import Path

from plateau_bridge.agency.driver import StopOnSignal, drive
from plateau_core.agency.folder import RunFolder
from plateau_core.errors import PlateauError

if __name__ == "__main__":
    root = Path(sys.argv[1])
    try:
        drive(root, RunFolder.open(root, sys.argv[2]), StopOnSignal())
    except PlateauError as error:
        sys.exit(str(error))
