"""A metric is a function of per-example counts summed over examples.

So corpus-level scores, scores of subgroups and bootstrap resamples all come from one table of counts.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = dict[str, float]
Totals = Mapping[str, Floats]
"""Each count's sum, and `examples`, with one row for each sample of the examples."""

AS_LIST = "list_"
"""Marks the twin of a count, for the same result as a plain list with no scores."""

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 100


@dataclass(frozen=True)
class Metric:
    name: str
    compute: Callable[[Totals], Floats]
    """Gives NaN where the examples leave the metric undefined."""
    per_example: bool = True
    """Whether it says something about one example alone."""
    lower_is_better: bool = False
    reads_scores: bool = False
    """Whether it chooses a threshold in hindsight, which a result with scores gains from and a plain list cannot."""
    meaning: str = ""
    """One sentence for the report, without the direction."""
    curve: Callable[[Totals], Mapping[str, tuple[Floats, Floats]]] | None = None
    """Gives recall and precision at each threshold, under a title for each panel of a figure. Totals have one row."""


def as_list(totals: Totals) -> Totals:
    return {**totals, **{name.removeprefix(AS_LIST): sums for name, sums in totals.items() if name.startswith(AS_LIST)}}


def mean_metric(name: str, meaning: str = "") -> Metric:
    """Return the mean over examples of the count with that name."""
    return Metric(name, lambda totals: totals[name] / totals["examples"], meaning=meaning)


def as_columns(counts: Sequence[Counts]) -> dict[str, Floats]:
    """Return the table of counts: a row for each example."""
    columns = {name: np.array([row[name] for row in counts], dtype=float) for name in counts[0]}
    return columns | {"examples": np.ones(len(counts))}


def ratio(numerator: Floats, denominator: ArrayLike) -> Floats:
    """Divide, giving 0 where the denominator is 0."""
    quotient: Floats = np.divide(
        numerator, denominator, out=np.zeros(numerator.shape), where=np.not_equal(denominator, 0)
    )
    return quotient


def harmonic_mean(precision: Floats, recall: Floats) -> Floats:
    return ratio(2 * precision * recall, precision + recall)


def resample(columns: Mapping[str, Floats], seed: int) -> Totals:
    """Sum each column over the examples as they are (element 0), then over each resample.

    The resamples depend on the seed and the number of examples alone, so two results' differences pair up.
    """
    size = len(columns["examples"])
    random = np.random.default_rng(seed)
    blocks = {name: [np.ones((1, size)) @ column] for name, column in columns.items()}
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = random.integers(size, size=(_RESAMPLES_AT_ONCE, size))
        cells = draws + size * np.arange(_RESAMPLES_AT_ONCE)[:, None]
        weights = np.bincount(cells.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
        for name, column in columns.items():
            blocks[name].append(weights @ column)
    return {name: np.concatenate(sums) for name, sums in blocks.items()}


def interval(values: Floats) -> tuple[float, float, float]:
    """Return the observed value and its 95% interval, over the resamples in which the metric is defined."""
    # The last digits of a matrix product vary with the BLAS build and its thread count.
    value, low, high = np.round([values[0], *np.nanquantile(values[1:], [0.025, 0.975])], 12).tolist()
    return value, min(low, value), max(high, value)
