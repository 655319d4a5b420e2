"""Correlations for many resamples at once. An example of weight 3 counts as three copies of it."""

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.core.jit import compiled
from protassay.metrics.metric import Floats

_ROUNDING = 1e-12


def spearman(predicted: Floats, truth: Floats, weights: Floats) -> Floats:
    """Return a value for each row of weights: NaN if the truth is constant, and else 0 if the prediction is.

    >>> spearman(np.array([1.0, 3.0, 2.0]), np.array([1.0, 2.0, 3.0]), np.array([[1.0, 1, 1], [2, 1, 0]])).tolist()
    [0.5, 1.0]
    """
    ours, theirs = (np.unique(values, return_inverse=True)[1] for values in (predicted, truth))
    return _from_moments(*_rank_moments(ours, theirs, np.ascontiguousarray(weights)).T)


def pearson(predicted: Floats, truth: Floats, weights: Floats) -> Floats:
    """Return a value for each row of weights, with the same edge cases as `spearman`."""
    ours, theirs = predicted - np.median(predicted), truth - np.median(truth)
    terms = np.column_stack([np.ones(len(ours)), ours, theirs, ours * theirs, ours**2, theirs**2])
    sums = weights @ terms
    our_mean, their_mean, product, our_square, their_square = (sums[:, 1:] / np.maximum(sums[:, :1], 1)).T

    def variance(square: Floats, mean: Floats) -> Floats:
        return np.where(square - mean**2 > _ROUNDING * square, square - mean**2, 0)

    covariance = product - our_mean * their_mean
    return _from_moments(covariance, variance(our_square, our_mean), variance(their_square, their_mean))


def _from_moments(covariance: Floats, our_variance: Floats, their_variance: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        correlation = np.clip(covariance / np.sqrt(our_variance * their_variance), -1, 1)
    return np.where(their_variance > 0, np.where(our_variance > 0, correlation, 0), np.nan)


@compiled
def _rank_moments(ours: Indices, theirs: Indices, weights: Floats) -> Floats:
    """`ours` and `theirs` number each example's value among the distinct ones, in rising order."""
    moments = np.zeros((len(weights), 3))
    our_ranks, their_ranks = np.zeros(len(ours)), np.zeros(len(theirs))
    for draw in range(len(weights)):
        drawn = weights[draw]
        moments[draw, 1], moments[draw, 2] = _rank(ours, drawn, our_ranks), _rank(theirs, drawn, their_ranks)
        product = 0.0
        for example in range(len(drawn)):
            product += drawn[example] * our_ranks[ours[example]] * their_ranks[theirs[example]]
        moments[draw, 0] = product
    return moments


@compiled
def _rank(numbers: Indices, drawn: Floats, ranks: Floats) -> float:
    """Fill in each distinct value's mean rank, less the mean of all ranks. Return the sum of their squares."""
    ranks[:] = 0
    total = 0.0
    for example in range(len(drawn)):
        ranks[numbers[example]] += drawn[example]
        total += drawn[example]
    below, squares = -total / 2, 0.0
    for number in range(len(ranks)):
        copies = ranks[number]
        ranks[number] = below + copies / 2
        below, squares = below + copies, squares + copies * ranks[number] ** 2
    return squares
