"""The index may only spare a search some rows: what is found must be the same without it."""

import pytest

from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.memory.lookup import lookup
from plateau_bridge.store.connection import reading, writing
from plateau_bridge.store.receipts import Filter, count_receipts, page_after, page_before
from plateau_bridge.store.trigrams import MAX_ID, PAGE_ROWS, spans
from tests.support.store import stored
from tests.support.transcripts import Transcript

CALLS = PAGE_ROWS + 40
RARE = {7: "Ünïcode_50%", 900: "zebra crossing", 1500: "ZEBRA 直す", CALLS - 5: "zebras"}


@pytest.fixture
def root(project):
    log = Transcript(project.root, "s1")
    for number in range(1, CALLS + 1):
        log.bash(f"make job{number} {RARE.get(number, '')}")
    catch_up(project.root)
    return project.root


def test_a_search_skips_indexed_rows_and_finds_the_same(root):
    expected = {
        "ebr": [900, 1500, CALLS - 5],
        "Zebra cross": [900],
        "直す": [1500],
        "ïcode_50%": [7],
        "zz": [],
        "job201": [201, *range(2010, 2020)],
    }
    with reading(root) as db:
        assert spans(db, "receipts", ["giraffe"]) == [(PAGE_ROWS, MAX_ID)]
        for words, ids in expected.items():
            only = Filter(words=words)
            assert [each.id for each in stored(root, words=words)] == ids
            assert [each.id for each in page_after(db, only)] == ids
            assert [each.id for each in page_before(db, only)] == ids
            assert count_receipts(db, only) == len(ids)
            assert sorted(hit.node.id for hit in lookup(db, words)) == ids


def test_a_row_that_changes_after_it_was_indexed_is_found(root):
    with writing(root) as db:
        db.execute("UPDATE receipts SET reason = 'feed the giraffe' WHERE id = 100")
        assert [hit.node.id for hit in lookup(db, "giraffe")] == [100]


def test_pruning_takes_the_index_too(root, project):
    assert project.plateau("prune", "--session", "s1").returncode == 0
    with reading(root) as db:
        assert db.execute("SELECT count(*) FROM trigrams").fetchone() == (0,)
