"""E-values of the sensitive search: how many targets would reach a score by chance, for this query among these targets.

Two proteins that are rich in the same rare residues score higher than others, and their scores spread more. So each
pair has its own exponential tail, from the two compositions and lengths, and an E-value is the sum over all targets.
That rises as the score falls, and so keeps the order of a query's hits.

The constants are maximum-likelihood fits to the best four chance hits of shuffled Swiss-Prot proteins (of usual
composition, and rich in cysteine, hydrophobic or charged residues), of random sequences, and of SCOPe40 domains among
other folds. `benchmarks/evalues.py` checks them on other queries.
"""

import math

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.alignment.profiles import LETTERS, Scores, Targets
from protassay.alignment.ranking import USUAL_LENGTH, Floats
from protassay.alignment.residues import cut

# An unrelated pair of the usual length and composition scores over x with probability exp(-_DECAY * (x - _BITS)).
_BITS, _DECAY = 16.1, 1.13
# The ranking takes more off for length than chance adds.
_BITS_PER_DOUBLING, _BITS_PER_LENGTH_RATIO = -1.07, -1.82
# A pair's bias runs from -1 to 1. It levels off, since the ranking subtracts a strong bias itself.
_BIAS_PER_BIT, _LENGTH_POWER = 7.1, 0.84
_BITS_FOR_BIAS, _SPREAD_FOR_BIAS = 3.0, 0.72
_BIAS_STEPS = 16
_DECAYS = _DECAY * np.exp(-_SPREAD_FOR_BIAS * np.linspace(0, 1, _BIAS_STEPS + 1, dtype=np.float32))
_RESIDUES_AT_ONCE = 1_000_000


class ChanceScores:
    def __init__(self, targets: Targets, copies: Indices, offset: float) -> None:
        """`copies` says how many rows each target stands for. `offset` is what the search adds to every score."""
        # In single precision and by letter, numpy is faster on each query's row of all the targets.
        self._compositions = np.ascontiguousarray(_compositions(targets).T)
        self._doublings = np.log2(np.diff(targets.starts) / USUAL_LENGTH).astype(np.float32)
        self._copies, self._offset = copies.astype(float), offset

    def log_evalues(self, profile: Scores, scores: Floats, max_fitted: float) -> Floats:
        """Return natural logarithms. Past `max_fitted`, each bit halves the E-value, as for any score in bits."""
        if not len(scores):
            return scores
        own = math.log2(len(profile) / USUAL_LENGTH)
        shorter, ratios = np.minimum(self._doublings, own), np.abs(self._doublings - own)
        # The mean odds of a residue of the query against one of the target, which are 1 for usual compositions.
        odds = np.einsum("lt,l->t", self._compositions, np.exp2(profile - self._offset).mean(axis=0))
        bias = np.tanh(_BIAS_PER_BIT / math.log(2) * np.log(odds) * np.exp(_LENGTH_POWER * math.log(2) * shorter))
        bits = _BITS_FOR_BIAS * bias + _BITS_PER_DOUBLING * shorter + _BITS_PER_LENGTH_RATIO * ratios
        # Targets with about the same decay are summed first.
        steps = np.rint(np.maximum(bias, 0) * _BIAS_STEPS).astype(np.int64)
        weights = np.bincount(steps, self._copies * np.exp(_DECAYS.take(steps) * bits), len(_DECAYS))
        fitted = np.minimum(scores, max_fitted)
        log_evalues = np.log(np.exp(-np.outer(fitted.clip(0) - _BITS, _DECAYS)) @ weights)
        return np.asarray(np.minimum(log_evalues - math.log(2) * (scores - fitted), math.log(self._copies.sum())))


def _compositions(targets: Targets) -> NDArray[np.float32]:
    """Return a row for each target, with the share of each letter."""
    lengths = np.diff(targets.starts)
    shares = np.empty((len(lengths), LETTERS), np.float32)
    for block in cut(targets.starts, _RESIDUES_AT_ONCE):
        count = block.stop - block.start
        codes = targets.codes[targets.starts[block.start] : targets.starts[block.stop]]
        cells = np.repeat(np.arange(count) * LETTERS, lengths[block]) + codes
        shares[block] = np.bincount(cells, minlength=count * LETTERS).reshape(count, LETTERS) / lengths[block, None]
    return shares
