"""Average precision, pooled over all the examples' scored items, as scikit-learn computes it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from protassay.metrics.metric import Floats, Totals, ratio

_MAX_THRESHOLDS = 200


def ranking_columns(
    size: int, owners: NDArray[np.int64], scores: Floats, true: Floats, false: Floats
) -> dict[str, Floats]:
    """Return each example's counts by threshold, from groups of true and false items that share a score.

    Only the scores of true items matter as thresholds. Of many, a sample is kept, and each example also carries what
    its items lose by that. So the whole set's value is exact, and those of groups and resamples very nearly.
    """
    exact = np.unique(scores[true > 0])[::-1]
    kept = (
        exact[np.unique(np.linspace(len(exact) - 1, 0, _MAX_THRESHOLDS).round().astype(int))] if len(exact) else exact
    )

    def precisions(thresholds: Floats) -> tuple[NDArray[np.int64], Floats]:
        """Return the first threshold that each group reaches, and the precision there."""
        places = np.searchsorted(-thresholds, -scores)
        right, named = (np.bincount(places, each, _MAX_THRESHOLDS).cumsum() for each in (true, true + false))
        return places, ratio(right, named)[places]

    places, coarse = precisions(kept)

    def by_threshold(counts: Floats) -> Floats:
        table = np.zeros((size, len(kept) + 1))
        np.add.at(table, (owners, places), counts)
        return table

    return {
        "ranked_true": by_threshold(true),
        "ranked_all": by_threshold(true + false),
        "ranked_rest": np.bincount(owners, true * (precisions(exact)[1] - coarse), size).astype(float),
    }


def _curve(totals: Totals) -> tuple[Floats, Floats]:
    right = totals["ranked_true"].cumsum(axis=1)
    return ratio(right, right[:, -1:]), ratio(right, totals["ranked_all"].cumsum(axis=1))


def average_precision(totals: Totals) -> Floats:
    """Return 0 where nothing is true.

    >>> scores, true, false = np.array([[0.9, 0.5, 0], [1, 0, 1], [0, 2, 4]])
    >>> columns = ranking_columns(1, np.zeros(3, int), scores, true, false)
    >>> average_precision(Totals(columns, np.ones((1, 1)))).tolist()
    [0.625]
    """
    summed = (totals["ranked_true"] * _curve(totals)[1]).sum(axis=1) + totals["ranked_rest"]
    return ratio(summed, totals["ranked_true"].sum(axis=1)).clip(0, 1)


def precision_recall_curve(title: str, totals: Totals) -> Mapping[str, tuple[Floats, Floats]]:
    recall, precision = _curve(totals)
    return {title: (recall[0, :-1], precision[0, :-1])}
