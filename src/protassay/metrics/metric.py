"""A metric is a function of per-example counts, and of how often each example is drawn.

So the score of the whole set, of a part of it and of a resample all come from one table of counts.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = dict[str, float]

AS_LIST = "list_"
"""Marks the twin of a count, for the same result as a plain list with no scores."""


class Totals(Mapping[str, Floats]):
    """Each count's weighted sum, with a row for each draw of the examples. `examples` is the sum of the weights.

    A metric that is no function of sums, such as a rank correlation, reads `columns` and `weights` itself.

    >>> Totals({"right": np.array([1.0, 0.0])}, np.array([[1.0, 1.0], [2.0, 0.0]]))["right"].tolist()
    [1.0, 2.0]
    """

    def __init__(self, columns: Mapping[str, Floats], weights: Floats) -> None:
        """A column has a row for each example. `weights` has a row for each draw, and a column for each example."""
        self.columns, self.weights = columns, weights
        self._sums: dict[str, Floats] = {}

    @classmethod
    def whole(cls, columns: Mapping[str, Floats]) -> "Totals":
        return cls(columns, np.ones((1, len(columns["examples"]))))

    @classmethod
    def each_alone(cls, columns: Mapping[str, Floats]) -> "Totals":
        from scipy import sparse  # Late, since a reward has no use for it.

        return cls(columns, sparse.eye_array(len(columns["examples"]), format="csr"))

    def __getitem__(self, name: str) -> Floats:
        if name not in self._sums:
            self._sums[name] = self.weights @ self.columns[name]
        return self._sums[name]

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


@dataclass(frozen=True)
class Metric:
    name: str
    compute: Callable[[Totals], Floats]
    """Gives NaN where the examples leave the metric undefined."""
    per_example: bool = True
    """Whether it says something about one example alone."""
    lower_is_better: bool = False
    bounds: tuple[float, float] = (0, 1)
    """The lowest and the highest value that it can have."""
    by_threshold: Sequence[str] = ()
    """If it chooses a threshold in hindsight, the counts that have a column for each threshold."""
    meaning: str = ""
    """One sentence for the report, without the direction."""
    curve: Callable[[Totals], Mapping[str, tuple[Floats, Floats]]] | None = None
    """Gives recall and precision at each threshold, under a title for each panel of a figure. Totals have one row."""

    @property
    def reads_scores(self) -> bool:
        """Whether a result with scores gains from it what a plain list cannot."""
        return bool(self.by_threshold)


def as_list(totals: Totals) -> Totals:
    twins = {name.removeprefix(AS_LIST): column for name, column in totals.columns.items() if name.startswith(AS_LIST)}
    return Totals({**totals.columns, **twins}, totals.weights)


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
