"""E-values count the hits that chance gives."""

import random

import numpy as np
import pytest

from protassay.alignment.sensitive import SensitiveIndex
from protassay.core.example import Protein
from tests.support.tables import AMINO_ACIDS

USUAL = "AAAACDDDEEEFFGGGGHIIIKKKLLLLLMNNPPQQRRRSSSTTTVVVWY"


@pytest.mark.parametrize("letters", [USUAL, AMINO_ACIDS, USUAL + "CCCC"], ids=["usual", "all alike", "cysteine-rich"])
def test_a_query_has_about_one_chance_hit_at_an_e_value_of_one_and_keeps_its_order(searcher, letters):
    chance = random.Random(0)
    sequences = ["".join(chance.choices(letters, k=chance.randint(60, 200))) for _ in range(340)]
    index = SensitiveIndex([Protein(str(at), each) for at, each in enumerate(sequences[40:])], searcher)
    found = list(index.search(sequences[:40], top=25))
    evalues = np.array([[hits.evalue(place) for place in range(25)] for hits in found])
    assert 0.4 < (evalues <= 1).sum() / len(found) < 2.5
    assert (evalues <= 0.01).sum() <= 3
    assert (np.diff(evalues) >= 0).all()
    as_ranked = index.search(sequences[:5], top=25, calibrated=False)
    assert [hits.rows.tolist() for hits in as_ranked] == [hits.rows.tolist() for hits in found[:5]]
