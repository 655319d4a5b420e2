from itertools import pairwise

import pyopal
import pytest

from protassay.alignment.alphabet import ALIGNER, BLOSUM62, GAP_EXTEND, GAP_OPEN
from protassay.alignment.columns import align_pair, paired_positions
from protassay.alignment.residues import plain_codes
from tests.support.tables import evolved, protein


@pytest.mark.parametrize("seed", range(20))
def test_the_paired_residues_earn_opal_s_optimal_score(seed):
    texts = protein(-seed - 1, seed) + evolved(protein(seed, 400), 0.5 + seed / 40, seed), protein(seed, 400)
    query, target = map(plain_codes, texts)
    alignment = align_pair(query, target)
    paired = enumerate(paired_positions(query, target, alignment), alignment.query_start)
    pairs = [pair for pair in paired if pair[1] >= 0]
    gaps = [after[side] - before[side] - 1 for before, after in pairwise(pairs) for side in (0, 1)]
    score = sum(int(BLOSUM62[query[ours], target[theirs]]) for ours, theirs in pairs)
    [best] = ALIGNER.align(texts[0], pyopal.Database([texts[1]]), algorithm="sw")
    assert score - sum(GAP_OPEN + GAP_EXTEND * gap for gap in gaps if gap) == best.score
