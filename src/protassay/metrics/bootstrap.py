"""Intervals by resampling groups of examples, as in the cluster bootstrap (Field and Welsh, 2007)."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from protassay.metrics.metric import Floats

RESAMPLES = 1000
MIN_GROUPS = 10
"""Resampling fewer says little about the groups that were not drawn."""
SIGNIFICANCE = 0.05
_RESAMPLES_AT_ONCE = 200
_MAX_EXAMPLES_IN_ONE_BLOCK = 500
_BLOCKS_OF_PAIRS_ALONE = 3
_POWER = 0.8
# For each pair of relatives in a group, up to so many are too remote for the search: see benchmarks/verdicts.py.
_UNFOUND_RELATIVES = 0.5
_MAX_OVERLAP = 1.0


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class FoundGroups(NamedTuple):
    """What is known of groups that a search found, which leave some relatives apart."""

    ids: Sequence[str]
    overlaps: Floats
    """For each example, the size of the other groups that it aligns with, as a multiple of its own group's."""


class Bootstrap:
    """The resamples depend on the seed and the groups' names alone: results pair up, in any order of the rows."""

    def __init__(self, groups: Sequence[str], seed: int, found: FoundGroups | None = None) -> None:
        _, self.group_numbers, sizes = np.unique(np.array(groups, object), return_inverse=True, return_counts=True)
        self.groups, self._seed, self._shares = len(sizes), seed, sizes / len(groups)
        # Single examples are drawn too. What groups add to their spread shows what relatives across groups would.
        self.row_numbers, self._missed = np.empty(0, np.int64), 0.0
        if found and self.groups < len(groups):
            self.row_numbers = np.unique(np.array(found.ids, object), return_inverse=True)[1]
            overlap = round(float(np.average(found.overlaps, weights=sizes[self.group_numbers])), 6)
            self._missed = _UNFOUND_RELATIVES + min(overlap, _MAX_OVERLAP)

    @property
    def design(self) -> object:
        """All that the weights depend on, besides the seed."""
        return self.group_numbers.tolist(), self.row_numbers.tolist()

    @property
    def has_enough_groups(self) -> bool:
        return self.groups >= MIN_GROUPS

    def weights(self) -> Iterator[Floats]:
        """Yield blocks of rows that say how often each example is drawn. The first row is the examples as they are."""
        blocks = self._blocks()
        return iter([np.concatenate(list(blocks))]) if len(self.group_numbers) <= _MAX_EXAMPLES_IN_ONE_BLOCK else blocks

    def _blocks(self) -> Iterator[Floats]:
        yield np.ones((1, len(self.group_numbers)))
        if not self.has_enough_groups:
            return
        random = np.random.default_rng(self._seed)
        for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
            yield _drawn(random, self.groups).take(self.group_numbers, axis=1)
        if len(self.row_numbers):
            yield _drawn(random, len(self.row_numbers)).take(self.row_numbers, axis=1)

    def interval(self, values: Floats, bounds: tuple[float, float]) -> Interval:
        """Return the observed value with its 95% interval; with too few groups, that is all that `bounds` allow.

        `values` has one for each row of the weights, and NaN where the metric is not defined.
        """
        low, high = bounds
        by_group, by_row = (each[~np.isnan(each)] for each in np.split(values[1:], [RESAMPLES]))
        if len(by_group):
            widening = self._widening
            if len(by_row) and by_group.var():
                widening *= np.sqrt(self._variance_factor(by_row.var() / by_group.var()))
            ends = np.quantile(by_group, [SIGNIFICANCE / 2, 0.5, 1 - SIGNIFICANCE / 2])
            low, _, high = np.clip(ends[1] + widening * (ends - ends[1]), *bounds)
        # The last digits of a matrix product vary with the BLAS build and its thread count.
        return Interval._make((np.round([values[0], low, high], 12) + 0.0).tolist())

    def _variance_factor(self, by_row: float) -> float:
        """`by_row` is the variance in the further resamples, as a share of that by group."""
        return 1 + self._missed * max(1 - by_row, 0)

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

    @cached_property
    def _freedom(self) -> float:
        """Kish's effective number of groups, less one: a few large groups count for fewer than they are."""
        return max(1 / float(self._shares @ self._shares) - 1, 1)

    @cached_property
    def _critical(self) -> float:
        return float(stdtrit(self._freedom, 1 - SIGNIFICANCE / 2))

    @cached_property
    def _widening(self) -> float:
        """Percentiles of few groups are too narrow (Hesterberg, 2015). With hundreds of groups this is nearly 1.

        A group pulls the mean towards itself, and so hides some of its own spread. And that spread is only estimated.
        """
        squares = self._shares**2
        seen = squares @ (1 - 2 * self._shares + squares.sum())
        return float(np.sqrt(squares.sum() / seen) * self._critical / ndtri(1 - SIGNIFICANCE / 2))


class PairBootstrap(Bootstrap):
    """Draws the partners' groups, and each pair as often as the product of its two: Owen's pigeonhole bootstrap (2007).

    That counts three times the variance that is a pair's own. So the pairs of groups are drawn alone too, and twice
    their variance is taken off, as in two-way clustering (Cameron, Gelbach and Miller, 2011).
    """

    def __init__(self, groups: Sequence[str], partner_groups: Sequence[str], seed: int) -> None:
        super().__init__([*groups, *partner_groups], seed)
        self._ends = np.sort(self.group_numbers.reshape(2, -1), axis=0)
        self.group_numbers = self._ends[0]
        self.row_numbers = np.unique(self._ends[0] * self.groups + self._ends[1], return_inverse=True)[1]

    @property
    def design(self) -> object:
        return self._ends.tolist()

    def _blocks(self) -> Iterator[Floats]:
        yield np.ones((1, len(self.group_numbers)))
        if not self.has_enough_groups:
            return
        random, (first, second) = np.random.default_rng(self._seed), self._ends
        for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
            drawn = _drawn(random, self.groups)
            yield drawn.take(first, axis=1) * np.where(first == second, 1, drawn.take(second, axis=1))
        for _ in range(_BLOCKS_OF_PAIRS_ALONE):
            drawn = _drawn(random, int(self.row_numbers.max()) + 1)
            yield np.where(first == second, 1, drawn.take(self.row_numbers, axis=1))

    def _variance_factor(self, by_row: float) -> float:
        return max(1 - 2 * by_row, 1 / 3)


def _drawn(random: np.random.Generator, size: int) -> Floats:
    """Draw so many of as many things with replacement, again and again, and count how often each came."""
    cells = random.integers(size, size=(_RESAMPLES_AT_ONCE, size)) + size * np.arange(_RESAMPLES_AT_ONCE)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)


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
