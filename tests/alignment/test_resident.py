import pytest

from protassay.alignment import builtin, diagonals
from protassay.alignment.index import SequenceIndex
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import open_searcher
from protassay.core.example import Protein
from tests.support.tables import mutated, protein


@pytest.mark.parametrize("max_matches", [diagonals._MAX_MATCHES, 8300], ids=["usual", "out of room"])
def test_kept_seeds_give_the_same_hits_one_query_at_a_time(monkeypatch, max_matches):
    monkeypatch.setattr(builtin, "_KEPT_BLOCK", 2000)
    monkeypatch.setattr(diagonals, "_MAX_MATCHES", max_matches)
    families = [mutated(protein(family), 0.4 + 0.1 * turn, turn) for family in range(6) for turn in range(6)]
    crowd = [mutated(protein(6), 0.99, turn) for turn in range(40)]
    targets = [Protein(str(number), sequence) for number, sequence in enumerate(families + crowd)]
    queries = [*map(protein, range(8)), "M", "X" * 99]
    with open_searcher("builtin", 2) as searcher:
        usual, resident = (SequenceIndex(targets, each, Relation(0.3)) for each in (searcher, searcher.resident()))
        expected = [(hits.rows.tolist(), hits.alignments.tolist()) for hits in usual.search(queries, top=50)]
        found = [hits for query in queries for hits in resident.search([query], top=50)]
    assert [(hits.rows.tolist(), hits.alignments.tolist()) for hits in found] == expected
    assert [len(hits) > 3 for hits in found] == [True] * 7 + [False] * 3
