"""The digests of the last survey. They are only a saving: a missing or bad file is passed over."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress

from plateau_bridge.board.digest import Digest
from plateau_core.errors import PlateauError
from plateau_core.files import object_or_empty, write_atomic
from plateau_core.root import authority_home
from plateau_core.version import VERSION

_MAX_BYTES = 256 * 1024 * 1024


def kept_digests() -> dict[str, Digest]:
    """Another release may read a transcript differently, so its digests do not count."""
    stored = object_or_empty(_path(), _MAX_BYTES)
    try:
        digests = stored["digests"] if stored.get("release") == VERSION else {}
        return {path: Digest(**fields) for path, fields in digests.items()}
    except (KeyError, TypeError, AttributeError):
        return {}


def keep_digests(digests: Mapping[str, Digest]) -> None:
    stored = {"release": VERSION, "digests": {path: vars(each) for path, each in digests.items()}}
    with suppress(PlateauError):
        write_atomic(_path(), json.dumps(stored), mode=0o600)


def _path() -> str:
    return os.path.join(authority_home(), "board.json")
