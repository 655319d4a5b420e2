"""Scores and ends against pyopal's, around the scores at which an alignment moves into wider numbers."""

import numpy as np
import pyopal
import pytest

from protassay.alignment.residues import plain_codes
from protassay.alignment.smith_waterman import find_ends
from tests.support.tables import evolved, protein

ORACLE = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)


def scores_of(query, targets):
    return [result.score for result in ORACLE.align(query, pyopal.Database(targets), algorithm="sw")]


def check(query, targets):
    starts = np.cumsum([0, *map(len, targets)])
    ends = find_ends(plain_codes(query), plain_codes("".join(targets)), starts, np.arange(len(targets)))
    assert ends[:, 0].tolist() == scores_of(query, targets)
    for target, (score, query_stop, target_stop) in zip(targets, ends.tolist(), strict=True):
        assert scores_of(query[:query_stop], [target[:target_stop]]) == [score]
        assert scores_of(query[: query_stop - 1], [target[:target_stop]]) < [score]
    return ends[:, 0]


@pytest.mark.parametrize("length", [70, 400, 9000])
def test_a_gap_may_lie_anywhere_around_the_end_of_the_bytes(length):
    query = protein("query", length)
    targets = []
    for cut in range(36, 60):
        targets += [query[:cut], query[:cut] + query[cut + 3 : 200], query[:cut] + "PPPP" + query[cut:200]]
        targets.append(query[:cut] + query[cut + 150 : 300])
    scores = check(query, targets)
    assert scores.min() < 240 < 260 < scores.max()


def test_one_gap_may_follow_the_other():
    before, after = protein("before", 60), protein("after", 60)
    [score] = check(before + "W" * 20 + after, [before + "D" * 20 + after])
    assert score == scores_of(before + after, [before + after])[0] - 2 * (11 + 20)


@pytest.mark.slow
def test_a_score_may_pass_16_bits():
    query = protein("giant", 13_000)
    scores = check(query, [query[:50], query[:6000] + query[6040:], evolved(query, 0.8, 0)])
    assert scores[1] > 2**16 > scores[2] > 2**15
