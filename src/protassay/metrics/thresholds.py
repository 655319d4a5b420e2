"""Each protein's right and wrong terms at every score threshold, in one pass."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.metrics.metric import Floats, ratio
from protassay.metrics.propagation import Integers, OntologyGraph, TermLevels

_ROWS_AT_ONCE = 50_000
_CELLS_AT_ONCE = 500_000


def thresholds(step: float) -> Floats:
    """Return the multiples of `step` below 1, each the float that its decimal spelling reads as.

    >>> bool(thresholds(0.01)[5] == 0.06), bool(np.arange(0.01, 1, 0.01)[5] == 0.06)
    (True, False)
    """
    exact = Decimal(repr(float(step)))
    return np.array([float(exact * multiple) for multiple in range(1, int(1 / exact) + 1) if exact * multiple < 1])


def levels(scores: Floats, taus: Floats) -> Integers:
    """Return how many thresholds each score reaches."""
    return np.searchsorted(taus, scores, side="right")


class Confusion(NamedTuple):
    """Summed term weights, with a row for each protein and a column for each threshold."""

    right: Floats
    wrong: Floats
    truth: Floats
    with_known: Floats
    """The truth before its known terms were left out."""

    def counts(self) -> dict[str, Floats]:
        """Return what CAFA sums over proteins, under its names."""
        predicted = self.right + self.wrong
        return {
            "n": (predicted > 0).astype(float),
            "tp": self.right,
            "fp": self.wrong,
            "fn": np.maximum(self.truth - self.right, 0),
            "pr": ratio(self.right, predicted),
            "rc": np.minimum(ratio(self.right, self.truth), 1),
        }


class Batch(NamedTuple):
    """Some proteins' annotations in one namespace, with the proteins numbered from 0."""

    size: int
    truth: TermLevels
    predicted: TermLevels
    known: TermLevels
    """These and their ancestors are left out of both sides."""


def batches(
    truth: TermLevels, predicted: TermLevels, known: TermLevels, proteins: int, columns: int
) -> Iterator[Batch]:
    """Cut annotations that are sorted by protein into batches small enough to propagate, in order."""
    cuts = {*range(0, proteins, max(_CELLS_AT_ONCE // columns, 1)), proteins}
    sides = truth, predicted, known
    cuts.update(*(side.proteins[::_ROWS_AT_ONCE].tolist() for side in sides))
    for first, stop in pairwise(sorted(cuts)):
        parts = (side.where(slice(*np.searchsorted(side.proteins, [first, stop]))) for side in sides)
        yield Batch(stop - first, *(part._replace(proteins=part.proteins - first) for part in parts))


def confusions(
    graph: OntologyGraph, batch: Batch, columns: int, weightings: Sequence[Floats], *, prop: str = "max"
) -> list[Confusion]:
    """Propagate both sides, and compare them under each weighting of the terms."""
    truth, predicted = graph.propagate(batch.truth), _propagated(graph, batch.predicted, prop)
    with_known = truth
    if len(batch.known.terms):
        known = graph.propagate(batch.known).pairs
        truth, predicted = (side.where(~_among(side.pairs, known)) for side in (truth, predicted))
    is_right = _among(predicted.pairs, truth.pairs)
    cells = (is_right * batch.size + predicted.proteins) * (columns + 1) + predicted.levels
    results = []
    for weights in weightings:
        at_level = np.bincount(cells, weights[predicted.terms], 2 * batch.size * (columns + 1))
        # A term counts at its own level and at every one below.
        wrong, right = at_level.reshape(2, batch.size, columns + 1)[:, :, :0:-1].cumsum(axis=2, dtype=float)[:, :, ::-1]
        true = (np.bincount(side.proteins, weights[side.terms], batch.size) for side in (truth, with_known))
        results.append(Confusion(right, wrong, *(sums.astype(float)[:, None] for sums in true)))
    return results


def _propagated(graph: OntologyGraph, given: TermLevels, prop: str) -> TermLevels:
    """Under either fill, a term keeps a level of its own. Under `fill-through`, that hides no level below it."""
    closed = graph.propagate(given, fill=prop == "fill-stop")
    if prop == "fill-through":
        own = np.searchsorted(closed.pairs, given.pairs)
        closed.levels[own] = 0
        np.maximum.at(closed.levels, own, given.levels)
    return closed


def _among(pairs: Integers, few: Integers) -> NDArray[np.bool_]:
    """Both are sorted and distinct."""
    found, is_among = np.searchsorted(pairs, few), np.zeros(len(pairs), bool)
    is_among[found[np.append(pairs, -1)[found] == few]] = True
    return is_among
