"""How matched rows vote on labels."""

from typing import NamedTuple

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.metrics.metric import Floats, ratio
from protassay.retrieval.labels import Labels


class Features(NamedTuple):
    """What one kind of evidence says. Each array has a value for each candidate label."""

    votes: Floats
    """A row for each way to weigh the voters: the share of them that have the label. The first is the soundest."""
    support: list[Floats]
    """More of these can only speak for a label."""
    context: list[Floats]
    """These describe the query. The first is how close the closest voter is."""


class Voters:
    """Reference rows, which vote on the candidate labels in the groups that they are annotated in."""

    def __init__(self, labels: Labels, rows: Indices, candidates: Indices) -> None:
        self._holders, self._held = labels.holdings(rows, candidates)
        self._covers = labels.covered[rows].astype(float)
        self._groups = labels.groups[candidates]

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return for each label the summed weights of its holders, and of all its voters."""
        holders = np.bincount(self._held, weights[self._holders], len(self._groups))
        return np.asarray(holders, float), (weights @ self._covers)[self._groups]

    def votes(self, *weightings: Floats) -> Floats:
        return np.array([ratio(*self.sums(weights)) for weights in weightings])

    def highest(self, values: Floats) -> tuple[Floats, Floats]:
        """Return for each label the highest value among its holders, and among all its voters."""
        holders = np.zeros(len(self._groups))
        np.maximum.at(holders, self._held, values[self._holders].astype(float))
        return holders, (self._covers * values[:, None]).max(axis=0, initial=0)[self._groups]
