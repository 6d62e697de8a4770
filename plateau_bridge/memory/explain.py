"""`plateau why`: one node, what it descends from and what came of it."""

from __future__ import annotations

from dataclasses import dataclass
from sqlite3 import Connection

from plateau_bridge.memory.ancestry import Relative, ancestors, descendants
from plateau_bridge.memory.freshness import STALE, UNCHECKED, Disk
from plateau_bridge.memory.graph import Node, get_nodes, key_of, parse_key
from plateau_bridge.model.events import EDIT
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import get_receipt, is_edited_after
from plateau_core.errors import PlateauError, StrPath
from plateau_core.text import clip

_DESCENDANTS_SHOWN = 10


@dataclass(frozen=True)
class Explanation:
    node: Node
    ancestors: list[Relative]
    descendants: list[Relative]
    is_cut: bool  # there are more ancestors than the limit
    freshness: dict[int, str]

    def as_json(self) -> dict[str, object]:
        return {
            "node": self._node_json(self.node),
            "ancestors": [self._relative_json(each) for each in self.ancestors],
            "descendants": [self._relative_json(each) for each in self.descendants],
            "truncated": self.is_cut,
        }

    def _node_json(self, node: Node) -> dict[str, object]:
        return {
            "key": node.key,
            "kind": node.kind,
            "text": node.label,
            "session": node.session,
            "agent": node.agent,
            "file": node.file or None,
            "state": node.state or None,
            "freshness": self.freshness[node.id] or None,
        }

    def _relative_json(self, relative: Relative) -> dict[str, object]:
        arrow = relative.arrow
        return self._node_json(relative.node) | {
            "depth": relative.depth,
            "arrow": {
                "from": key_of(arrow.parent),
                "to": key_of(arrow.child),
                "kind": arrow.kind,
                "inferred": arrow.inferred,
                "basis": arrow.basis,
                "reason": arrow.stated or None,
            },
        }

    def render(self) -> str:
        lines = [self._line(self.node)]
        said = next((each.arrow.stated for each in self.ancestors if each.depth == 1), "")
        lines += [f"  said: {clip(said, 300)}"] if said else []
        lines.append("descends from:" if self.ancestors else "descends from nothing on record")
        for each in self.ancestors:
            how = (
                f"{key_of(each.arrow.child)}: {each.arrow.basis}"
                + ", inferred" * each.arrow.inferred
            )
            lines.append(f"  {each.depth} {self._line(each.node)}  ({how})")
        lines += ["  … and more; raise --limit"] if self.is_cut else []
        children = [each for each in self.descendants if each.depth == 1]
        lines += ["led to:"] if children else []
        lines += [f"  {self._line(each.node)}" for each in children[:_DESCENDANTS_SHOWN]]
        lines += ["  … and more; see --json"] if children[_DESCENDANTS_SHOWN:] else []
        return "\n".join(lines)

    def _line(self, node: Node) -> str:
        is_whole = node.is_stated and node.kind != memory_tables.REQUEST
        notes = "".join(f" [{note}]" for note in (node.state, self.freshness[node.id]) if note)
        return f"{node.key} {node.kind} {node.label if is_whole else clip(node.label, 160)}{notes}"


def explain(root: StrPath, key: str, limit: int = 50, session: str | None = None) -> Explanation:
    wanted = parse_key(key)
    with reading(root) as db:
        node = get_nodes(db, [wanted]).get(wanted)
        if node is None or session not in (None, node.session):
            place = " in that session" if node else ""
            raise PlateauError(
                f"there is no {key.strip()}{place}", fix="`plateau receipts` lists the calls"
            )
        above, below = ancestors(db, wanted, limit + 1), descendants(db, wanted, limit)
        disk = Disk(root)
        nodes = [node, *(each.node for each in above + below)]
        freshness = {each.id: freshness_of(db, disk, each) for each in nodes}
    return Explanation(node, above[:limit], below, len(above) > limit, freshness)


def freshness_of(db: Connection, disk: Disk, node: Node) -> str:
    """What an edit wrote is not stale just because the session went on to edit the file again."""
    found = disk.freshness(node.file, node.file_hash)
    if found != STALE:
        return found
    source = get_receipt(db, node.receipt)
    is_own_work = source is not None and source.kind == EDIT and source.file == node.file
    is_rewritten = is_own_work and is_edited_after(db, node.session, node.file, node.receipt)
    return UNCHECKED if is_rewritten else STALE
