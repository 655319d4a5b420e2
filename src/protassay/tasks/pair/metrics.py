"""The metrics of yes and no, under any weights of the examples. They equal scikit-learn's."""

import numpy as np

from protassay.metrics.metric import Floats, Metric, Totals, mean_metric, ratio


def _by_score(totals: Totals) -> tuple[Floats, Floats]:
    """Return the weights of the positive and of the negative pairs at each distinct score, highest first."""
    scores, is_positive = totals.columns["probability"], totals.columns["positive"]
    order = np.argsort(-scores, kind="stable")
    starts = np.flatnonzero(np.diff(scores[order], prepend=np.inf))
    weights = totals.weights.take(order, axis=1)
    positive = np.add.reduceat(weights * is_positive[order], starts, axis=1)
    return positive, np.add.reduceat(weights, starts, axis=1) - positive


def _with_both_classes(totals: Totals, values: Floats) -> Floats:
    return np.where((totals["positive"] > 0) & (totals["positive"] < totals["examples"]), values, np.nan)


def _auroc(totals: Totals) -> Floats:
    positive, negative = _by_score(totals)
    outranked = np.einsum("ij,ij->i", negative, positive.cumsum(axis=1) - positive / 2)
    return _with_both_classes(totals, ratio(outranked, positive.sum(axis=1) * negative.sum(axis=1)))


def _aupr(totals: Totals) -> Floats:
    positive, negative = _by_score(totals)
    precision = ratio(positive.cumsum(axis=1), (positive + negative).cumsum(axis=1))
    return _with_both_classes(totals, ratio(np.einsum("ij,ij->i", positive, precision), totals["positive"]))


def _curve(totals: Totals) -> dict[str, tuple[Floats, Floats]]:
    positive, negative = (each[0].cumsum() for each in _by_score(totals))
    return {"pairs": (ratio(positive, positive[-1]), ratio(positive, positive + negative))}


def _mcc(totals: Totals) -> Floats:
    size, positive, called = totals["examples"], totals["positive"], totals["called"]
    both = totals.weights @ (totals.columns["positive"] * totals.columns["called"])
    spread = positive * (size - positive) * called * (size - called)
    return ratio(both * size - positive * called, np.sqrt(spread.clip(0)))


PAIR_METRICS = (
    Metric(
        "auroc",
        _auroc,
        per_example=False,
        meaning="How often a positive pair gets a higher probability than a negative one: 0.5 for guessing.",
    ),
    Metric(
        "aupr",
        _aupr,
        per_example=False,
        curve=_curve,
        meaning="The average precision of the pairs, ranked by probability. Guessing earns the share of positive ones.",
    ),
    mean_metric("accuracy", "The share of pairs answered rightly, with a probability of 0.5 or more as a yes."),
    Metric(
        "mcc",
        _mcc,
        per_example=False,
        bounds=(-1, 1),
        meaning="Matthews' correlation of the yes and no with the truth: 0 for guessing, 1 at best.",
    ),
)
