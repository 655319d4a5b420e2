"""Intervals by resampling groups of examples, as in the cluster bootstrap (Field and Welsh, 2007)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from protassay.metrics.metric import Floats

RESAMPLES = 1000
MIN_GROUPS = 10
"""Resampling fewer says little about the groups that were not drawn."""
SIGNIFICANCE = 0.05
_RESAMPLES_AT_ONCE = 200
_POWER = 0.8


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Bootstrap:
    """The resamples depend on the seed and the groups' names alone: results pair up, in any order of the rows."""

    def __init__(self, groups: Sequence[str], seed: int) -> None:
        _, self.group_numbers, sizes = np.unique(np.array(groups, object), return_inverse=True, return_counts=True)
        self.groups, self._seed, self._shares = len(sizes), seed, sizes / len(groups)

    @property
    def has_enough_groups(self) -> bool:
        return self.groups >= MIN_GROUPS

    def weights(self) -> Iterator[Floats]:
        """Yield blocks of rows that say how often each example is drawn. The first row is the examples as they are."""
        yield np.ones((1, len(self.group_numbers)))
        random = np.random.default_rng(self._seed)
        for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE if self.has_enough_groups else 0):
            draws = random.integers(self.groups, size=(_RESAMPLES_AT_ONCE, self.groups))
            cells = draws + self.groups * np.arange(_RESAMPLES_AT_ONCE)[:, None]
            drawn = np.bincount(cells.ravel(), minlength=draws.size).reshape(draws.shape)
            yield drawn.astype(float).take(self.group_numbers, axis=1)

    def interval(self, values: Floats, bounds: tuple[float, float]) -> Interval:
        """Return the observed value with its 95% interval; with too few groups, that is all that `bounds` allow.

        `values` has one for each row of the weights, and NaN where the metric is not defined.
        """
        low, high = bounds
        if len(resampled := values[1:][~np.isnan(values[1:])]):
            ends = np.quantile(resampled, [SIGNIFICANCE / 2, 0.5, 1 - SIGNIFICANCE / 2])
            low, _, high = np.clip(ends[1] + self._widening * (ends - ends[1]), *bounds)
        # The last digits of a matrix product vary with the BLAS build and its thread count.
        return Interval._make((np.round([values[0], low, high], 12) + 0.0).tolist())

    def p_value(self, difference: Interval) -> float:
        """Return the level at which the interval would just reach zero."""
        value, low, high = difference
        margin = value - low if value > 0 else high - value
        if not value or margin <= 0:
            return float(low <= 0 <= high)
        return float(2 * stdtr(self._freedom, -self._critical * abs(value) / margin))

    def detectable(self, difference: Interval) -> float:
        """Return the true difference that would leave zero outside such an interval four times in five."""
        return (difference.high - difference.low) / 2 * (1 + float(stdtrit(self._freedom, _POWER)) / self._critical)

    @property
    def _freedom(self) -> float:
        """Kish's effective number of groups, less one: a few large groups count for fewer than they are."""
        return max(1 / float(self._shares @ self._shares) - 1, 1)

    @property
    def _critical(self) -> float:
        return float(stdtrit(self._freedom, 1 - SIGNIFICANCE / 2))

    @property
    def _widening(self) -> float:
        """Percentiles of few groups are too narrow (Hesterberg, 2015). With hundreds of groups this is nearly 1.

        A group pulls the mean towards itself, and so hides some of its own spread. And that spread is only estimated.
        """
        squares = self._shares**2
        seen = squares @ (1 - 2 * self._shares + squares.sum())
        return float(np.sqrt(squares.sum() / seen) * self._critical / ndtri(1 - SIGNIFICANCE / 2))


def holm(p_values: Sequence[float]) -> list[bool]:
    """Say which tests stay significant when all of them together may err one time in twenty (Holm, 1979).

    >>> holm([0.04, 0.001, 0.03])
    [False, True, False]
    """
    significant = [False] * len(p_values)
    for rank, test in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[test] >= SIGNIFICANCE / (len(p_values) - rank):
            break
        significant[test] = True
    return significant
