import numpy as np
import pytest

from protassay.alignment.pairs import pairs_within
from protassay.alignment.relation import Relation
from protassay.alignment.residues import encode
from protassay.alignment.searcher import open_searcher
from protassay.datasets.splits.graph import RelationGraph
from tests.support.tables import mutated, protein


@pytest.mark.slow
def test_presuming_links_saves_alignments_and_changes_no_component(monkeypatch):
    monkeypatch.setattr("protassay.alignment.pairs._QUERIES_A_ROUND", 10)
    # Three families that share a domain too short to relate them.
    sequences = [mutated(protein("domain", 50) + protein(number % 3, 550), 0.9, number) for number in range(120)]
    with open_searcher("builtin", 2) as searcher:
        residues = encode(sequences, searcher.executor)
        (some, presumed), (every, none) = (
            pairs_within(residues, Relation(0.3), searcher, presume=on) for on in (True, False)
        )
    assert (len(every), len(none)) == (3 * 40 * 39 // 2, 0)
    assert len(some) < len(every) == len(some) + len(presumed)
    components = RelationGraph(np.ones(120, int), some).components()
    assert [component.tolist() for component in components] == [list(range(start, 120, 3)) for start in range(3)]
