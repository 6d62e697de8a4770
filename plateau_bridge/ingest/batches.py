"""A session's unread events, in the portions that are each stored in one transaction."""

from __future__ import annotations

from plateau_bridge.hosts.reading import in_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from plateau_bridge.hosts.protocols import Passage, Reader
    from plateau_bridge.memory.observe import Observation
    from plateau_bridge.model.events import Call
    from plateau_core.errors import Problem

_BATCH_EVENTS = 300
_BATCH_BYTES = 2 * 1024 * 1024


class Batch:
    def __init__(self, passages: list[Passage]) -> None:
        last = {passage.reader: passage for passage in passages}
        self.events = [event for passage in passages for event in passage.events]
        self.size = sum(passage.size for passage in passages)
        self.places = {reader.path: passage.bookmark() for reader, passage in last.items()}
        self.prepared: dict[Call, Observation] = {}  # the calls that were made storable already
        self.problems: list[Problem] = []  # of the whole session so far


def batches_of(readers: list[Reader]) -> Iterator[Batch]:
    """There is always a last one, which may be empty."""

    def batch_of(passages: list[Passage]) -> Batch:
        batch = Batch(passages)
        batch.problems = [problem for reader in readers for problem in reader.problems()]
        return batch

    held: list[Passage] = []
    events = size = 0
    for passage in in_order(readers):
        held.append(passage)
        events, size = events + len(passage.events), size + passage.size
        if events >= _BATCH_EVENTS or size >= _BATCH_BYTES or len(held) >= 10 * _BATCH_EVENTS:
            yield batch_of(held)
            held, events, size = [], 0, 0
    yield batch_of(held)
