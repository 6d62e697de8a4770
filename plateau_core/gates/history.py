"""Our own results for one task, and which files have changed under them since."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from plateau_core.authority.storage import write_record
from plateau_core.content.digests import short_hash
from plateau_core.content.kinds import BUILD_FOLDERS, is_by_product, is_source, is_under
from plateau_core.content.scanner import Content, content_id, differing, differing_from
from plateau_core.content.stamps import read_cached
from plateau_core.errors import PlateauError
from plateau_core.files import read_bytes, remove, write_atomic
from plateau_core.gates.result import GateRun
from plateau_core.gates.rewrites import Rewrites
from plateau_core.plan.model import Row
from plateau_core.protected.names import is_test_case

UNKNOWN_FILES = "(some files)"
_FILE = "results.json"
_LISTS = ("disturbed", "rewritten", "failures")
_MANIFESTS = "manifests"
_MAX_MANIFEST_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True, eq=False)
class GateHistory:
    folder: str
    results: Mapping[str, GateRun] = field(default_factory=dict)
    # The files that runs made, each with the digest that the last run left it at.
    products: Mapping[str, str] = field(default_factory=dict)

    def result_for(self, row: Row) -> GateRun | None:
        """The newest result of this very gate, else the last one that this row had."""
        same = [result for result in self.results.values() if result.gate == row.gate]
        newest = max(same, key=lambda result: result.finished_at, default=None)
        return replace(newest, id=row.id) if newest else self.results.get(row.id)

    def stale_files(self, result: GateRun, content: Content) -> tuple[str, ...]:
        """The files that differ from what `result` was measured on. Empty while it is fresh."""
        changed = _changed_since(self.folder, result.content, content)
        edited = (path for path in changed if not self._is_product(path, content))
        return tuple(sorted({*edited, *result.disturbed}))

    def fingerprint(self, content: Content) -> str:
        """Names the content, whatever the runs themselves have written."""
        products = self.products_in(content)
        return _id_without(content, products) if products else content.id

    def products_in(self, content: Content) -> frozenset[str]:
        return frozenset(path for path in self.products if self._is_product(path, content))

    def _is_product(self, path: str, content: Content) -> bool:
        """A file that appeared during a run may be the agent's own, so a later edit counts."""
        if path not in self.products:
            return False
        digest = content.digests.get(path, "")
        cleaned_away = not digest and not is_source(path)
        return digest == self.products[path] or cleaned_away or is_by_product(path)

    def after_run(
        self,
        results: Sequence[GateRun],
        before: Content,
        after: Content,
        by_agent: Set[str],
        rewrites: Rewrites,
    ) -> GateHistory:
        """The history with one run added. A cancelled run has no results, but has products."""
        products = {
            path: left for path, left in self.products.items() if self._is_product(path, before)
        }
        disturbed = []
        for path in differing(before.digests, after.digests):
            if path in by_agent and not is_by_product(path):
                products.pop(path, None)
                disturbed.append(path)
            elif _is_work(path, before) and path not in products:
                disturbed.append(path)
            else:
                products[path] = after.digests.get(path, "")
        restored = (path for path in rewrites.restored(after) if path not in products)
        rewritten = tuple(path for path in restored if path in by_agent or _is_work(path, before))
        disturbed += (p for p in rewritten if p in by_agent or not rewrites.is_harmless(p))
        stamped = {
            run.id: replace(run, content=before.id, disturbed=tuple(disturbed), rewritten=rewritten)
            for run in results
        }
        return GateHistory(self.folder, {**self.results, **stamped}, products)


def read_history(folder: str) -> GateHistory:
    stored = read_cached(os.path.join(folder, _FILE), _from_json)
    return GateHistory(folder, *stored) if stored else GateHistory(folder)


def save_history(history: GateHistory, measured: Content) -> None:
    """Write the history, and the list of files in `measured` that its new results refer to."""
    manifests = os.path.join(history.folder, _MANIFESTS)
    if not os.path.exists(path := os.path.join(manifests, measured.id)):
        write_atomic(path, measured.manifest, mode=0o600)
    results = [asdict(result) for result in history.results.values()]
    write_record(
        os.path.join(history.folder, _FILE), {"results": results, "products": history.products}
    )
    for name in set(os.listdir(manifests)) - {r.content for r in history.results.values()}:
        remove(os.path.join(manifests, name))


def _is_work(path: str, before: Content) -> bool:
    """Tracked, a test, or source code that was there before the run.

    Reports and builds never are: with no `.gitignore` they get committed, yet runs redo them.
    """
    if is_by_product(path) or is_under(path, BUILD_FOLDERS):
        return False
    was_there = path in before.tracked or (path in before.digests and is_source(path))
    return was_there or is_test_case(path)


def _from_json(data: dict[str, Any]) -> tuple[dict[str, GateRun], dict[str, str]]:
    results = [
        GateRun(**{**fields, **{name: tuple(fields.get(name, ())) for name in _LISTS}})
        for fields in data["results"]
    ]
    return {result.id: result for result in results}, dict(data["products"])


@lru_cache(maxsize=4)
def _changed_since(folder: str, earlier: str, content: Content) -> list[str]:
    if earlier == content.id:
        return []
    with suppress(PlateauError, zlib.error, ValueError):
        kept = read_bytes(os.path.join(folder, _MANIFESTS, earlier), _MAX_MANIFEST_BYTES) or b""
        if short_hash(kept) == earlier:
            return differing_from(kept, content.digests)
        return differing(json.loads(zlib.decompress(kept)), content.digests)  # as 0.1.0 kept it
    return [UNKNOWN_FILES]


@lru_cache(maxsize=1)
def _id_without(content: Content, paths: frozenset[str]) -> str:
    return content_id(
        {path: digest for path, digest in content.digests.items() if path not in paths}
    )
