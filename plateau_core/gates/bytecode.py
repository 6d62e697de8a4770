"""Python trusts a cached file whose source has the same size and the same second. We do not."""

from __future__ import annotations

import os
from contextlib import suppress

from plateau_core.content.scanner import Content
from plateau_core.files import remove
from plateau_core.root import is_inside, relative


def drop_outdated_bytecode(root: str, content: Content) -> None:
    """Delete each untracked `.pyc` whose source changed after it, so the gate runs today's code."""
    for folder in {os.path.dirname(path) for path in content.digests if path.endswith(".py")}:
        cache = os.path.join(root, folder, "__pycache__")
        with suppress(OSError):
            names = os.listdir(cache)
            for name in names if is_inside(root, cache) else ():
                compiled = os.path.join(cache, name)
                source = os.path.join(root, folder, name.partition(".")[0] + ".py")
                if (
                    _is_outdated(compiled, source)
                    and relative(root, compiled) not in content.tracked
                ):
                    remove(compiled)


def _is_outdated(compiled: str, source: str) -> bool:
    try:
        changed = os.stat(source).st_ctime_ns
        return compiled.endswith(".pyc") and changed >= os.stat(compiled).st_mtime_ns
    except OSError:
        return False
