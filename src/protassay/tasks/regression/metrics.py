"""Correlations and errors under the bootstrap's weights, each as a mean over assays."""

from collections.abc import Callable
from functools import partial

import numpy as np

from protassay.metrics.metric import Floats, Metric, Totals, mean_metric
from protassay.tasks.regression.numbers import MAX_MAGNITUDE

# An interval of too few groups is as wide as the bounds, and JSON has no infinity.
_MAX_ERROR = 2 * MAX_MAGNITUDE
_Statistic = Callable[[Floats, Floats, Floats], Floats]
"""From one assay's predictions, true values and weights, a value for each row of the weights."""


def with_middle(predicted: Floats, has_number: Floats, assays: Floats) -> Floats:
    """Give an example with no prediction the median of its assay's predictions, which ranks it in the middle.

    >>> with_middle(np.array([1.0, 0.0, 2.0, 9.0]), np.array([1.0, 0.0, 1.0, 1.0]), np.zeros(4)).tolist()
    [1.0, 2.0, 2.0, 9.0]
    """
    filled = predicted.copy()
    for assay in np.unique(assays[has_number == 0]):
        given = predicted[(assays == assay) & (has_number > 0)]
        filled[(assays == assay) & (has_number == 0)] = np.median(given) if len(given) else 0
    return filled


def _over_assays(statistic: _Statistic, totals: Totals) -> Floats:
    """An assay in which the statistic is not defined is left out."""
    predicted, truth, assays = (totals.columns[name] for name in ("predicted", "truth", "assay"))
    if (assays == assays[0]).all():
        return statistic(predicted, truth, totals.weights)
    order = np.argsort(assays, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(assays[order])) + 1)
    values = np.array([statistic(predicted[rows], truth[rows], totals.weights.take(rows, axis=1)) for rows in parts])
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)
    return means


def _correlation(predicted: Floats, truth: Floats, weights: Floats, *, of_ranks: bool) -> Floats:
    # Late, since a reward has no use for the compiler.
    from protassay.tasks.regression.correlation import pearson, spearman

    return (spearman if of_ranks else pearson)(predicted, truth, weights)


def _mean(errors: Floats, weights: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        means: Floats = (weights @ errors) / (weights @ np.ones(len(errors)))
    return means


def _rmse(predicted: Floats, truth: Floats, weights: Floats) -> Floats:
    return np.sqrt(_mean((predicted - truth) ** 2, weights))


def _mae(predicted: Floats, truth: Floats, weights: Floats) -> Floats:
    return _mean(abs(predicted - truth), weights)


def _correlation_metric(name: str, meaning: str, *, of_ranks: bool) -> Metric:
    compute = partial(_over_assays, partial(_correlation, of_ranks=of_ranks))
    return Metric(name, compute, per_example=False, bounds=(-1, 1), meaning=meaning)


def _error_metric(name: str, meaning: str, statistic: _Statistic) -> Metric:
    compute = partial(_over_assays, statistic)
    return Metric(name, compute, per_example=False, lower_is_better=True, bounds=(0, _MAX_ERROR), meaning=meaning)


METRICS = (
    _correlation_metric("spearman", "The rank correlation of predicted and measured values.", of_ranks=True),
    _correlation_metric("pearson", "The linear correlation of predicted and measured values.", of_ranks=False),
    _error_metric("rmse", "The root of the mean squared error, in the measurements' own units.", _rmse),
    _error_metric("mae", "The mean absolute error, in the measurements' own units.", _mae),
    mean_metric("closeness", "1 for the exact value, and half as much for each typical deviation that it is off by."),
)
