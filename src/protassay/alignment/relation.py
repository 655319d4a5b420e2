"""Alignment statistics, and when two sequences count as related."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.alignment.traceback import Alignment

# Karlin-Altschul parameters of BLOSUM62 with gaps that cost 11 + n.
_LAMBDA, _K = 0.267, 0.041
MAX_HIT_EVALUE = 1e-3
# A fixed size, so that the relation depends on the pair alone.
_RELATION_RESIDUES = 10_000_000


def bit_score(score: Indices) -> NDArray[np.float64]:
    return (_LAMBDA * score - math.log(_K)) / math.log(2)


def evalue(score: int, query_length: int, database_residues: int) -> float:
    return _K * query_length * database_residues * math.exp(-_LAMBDA * score)


def score_with_evalue(log_evalues: NDArray[np.float64], query_length: int, database_residues: int) -> Indices:
    """Return the BLOSUM62 scores that are as significant as these natural logarithms of E-values."""
    scores = (math.log(_K * query_length * max(database_residues, 1)) - log_evalues) / _LAMBDA
    return np.asarray(np.rint(scores).clip(1), np.int64)


def min_hit_score(query_length: int, database_residues: int, max_evalue: float = MAX_HIT_EVALUE) -> float:
    return math.log(_K * query_length * max(database_residues, 1) / max_evalue) / _LAMBDA


def min_score(cells: Indices, max_evalue: float) -> NDArray[np.float64]:
    """Return the score with that E-value, in a search whose query length times target residues is `cells`."""
    scores: NDArray[np.float64] = np.log(_K * cells / max_evalue) / _LAMBDA
    return scores


@dataclass(frozen=True)
class Relation:
    identity: float
    min_shorter_coverage: float = 0.5
    max_evalue: float = MAX_HIT_EVALUE

    def with_margin(self) -> "Relation":
        """Return a slightly wider relation. Aligners differ at the edge, and a split must satisfy them all."""
        return Relation(self.identity - 0.02, self.min_shorter_coverage - 0.05, self.max_evalue * 10)

    def min_scores(self, shorter_lengths: Indices) -> NDArray[np.float64]:
        """Return the score at which each pair's alignment is significant."""
        scores: NDArray[np.float64] = np.log(_K * _RELATION_RESIDUES / self.max_evalue * shorter_lengths) / _LAMBDA
        return scores

    def is_close(self, alignment: Alignment, query_length: int, target_length: int) -> bool:
        """Judge a significant alignment of two masked sequences: identical enough, over enough of the shorter."""
        return (
            alignment.identity >= self.identity
            and alignment.shorter_coverage(query_length, target_length) >= self.min_shorter_coverage
        )
