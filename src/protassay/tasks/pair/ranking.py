"""The areas under the ROC and the precision-recall curve, for each of many weightings of the same pairs."""

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.core.jit import compiled
from protassay.metrics.metric import Floats


def areas(scores: Floats, is_positive: Floats, weights: Floats) -> Floats:
    """Return a row of AUROC and a row of average precision; NaN for a weighting that lacks a class."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf)) + 1
    return _areas(np.ascontiguousarray(weights), order, ends, is_positive[order])


@compiled
def _areas(weights: Floats, order: Indices, ends: Indices, is_positive: Floats) -> Floats:
    """`ends` are the places in `order` at which the score falls."""
    found = np.full((2, len(weights)), np.nan)
    for draw in range(len(weights)):
        positives = negatives = outranked = precisions = 0.0
        start = 0
        for end in ends:
            tied = tied_positives = 0.0
            for place in range(start, end):
                weight = weights[draw, order[place]]
                tied += weight
                tied_positives += weight * is_positive[place]
            start = end
            outranked += (tied - tied_positives) * (positives + tied_positives / 2)
            positives += tied_positives
            negatives += tied - tied_positives
            precisions += tied_positives * positives / max(positives + negatives, 1e-300)
        if positives > 0 and negatives > 0:
            found[0, draw], found[1, draw] = outranked / (positives * negatives), precisions / positives
    return found
