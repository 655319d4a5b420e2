"""What a probe is fitted on, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.embeddings.embedder import Vectors

_Result = TypeVar("_Result")
CUT_OFFS = np.array(sorted([0.01, 0.02, 0.03, *np.arange(2, 39) / 40], key=lambda cut_off: abs(cut_off - 0.5)))
"""Those nearest to a half come first, and so win ties."""
_CELLS_AT_ONCE, _MIN_ROWS_AT_ONCE = 1_000_000, 256


class Split(NamedTuple):
    """Rows to fit on, and rows to try each setting on."""

    fit: Indices
    held: Indices


@dataclass(frozen=True)
class Targets:
    """What is to be predicted for each row: 0 or 1 for each label, or one number."""

    values: sparse.csr_array
    groups: Indices
    """Of each column, such as a GO term's aspect."""
    known: NDArray[np.bool_]
    """Rows by groups. Where it is false, a row's zeros say nothing."""
    weights: Vectors
    """How many rows each stands for, if they are a sample. Their mean is 1."""

    @classmethod
    def of(cls, values: sparse.csr_array | NDArray[np.float64], weights: Vectors | None = None) -> "Targets":
        rows, columns = values.shape
        weights = np.ones(rows, np.float32) if weights is None else weights / weights.mean()
        matrix = sparse.csr_array(values, dtype=np.float32)
        return cls(matrix, np.zeros(columns, np.int64), np.ones((rows, 1), bool), weights)

    def columns(self, chosen: Indices) -> "Targets":
        return replace(self, values=self.values[:, chosen], groups=self.groups[chosen])

    def commonest(self, most: int) -> Indices:
        """Return the columns that the most rows have, in their own order."""
        holders = np.bincount(self.values.indices, minlength=len(self.groups))
        return np.sort(np.argsort(-holders, kind="stable")[:most])

    def error(self, rows: Indices, estimates: Vectors) -> float:
        """Return the sum of squared errors, which for probabilities is Brier's score."""
        errors = (estimates - self.values[rows].toarray()) ** 2
        if self.known.shape[1] > 1:
            errors *= self.known[rows][:, self.groups]
        return float(errors.sum(axis=1, dtype=float) @ self.weights[rows])


@dataclass(frozen=True)
class Problem:
    vectors: Vectors
    """Standardised. The training rows come first, and then any validation rows."""
    targets: Targets
    training: int
    """How many rows the final fit has."""
    splits: Sequence[Split]
    executor: Executor

    @property
    def held(self) -> Indices:
        """The held rows of each split in turn."""
        return np.concatenate([np.empty(0, np.int64), *(split.held for split in self.splits)])

    def in_blocks(self, work: Callable[[slice], _Result], rows: int, width: int) -> Iterator[_Result]:
        """Work on some rows at a time. The blocks are the same for any number of threads, and so are their sums."""
        size = max(_CELLS_AT_ONCE // max(width, 1), _MIN_ROWS_AT_ONCE)
        if rows <= size:
            yield work(slice(0, rows))
            return
        blocks = [slice(start, start + size) for start in range(0, rows, size)]
        # A few at a time, since each result may be as large as the model.
        for first in range(0, len(blocks), 16):
            yield from self.executor.map(work, blocks[first : first + 16])


class Fit(NamedTuple):
    estimate: Callable[[Vectors], Vectors]
    """From standardised vectors to a row of estimates each."""
    held_out: Vectors
    """The estimates for the problem's held rows, each by what was fitted without it."""
    setting: float
    """The value that tuning chose."""


class Standardiser:
    """Gives each dimension the mean 0 and the variance 1 among the training rows."""

    def __init__(self, vectors: Vectors) -> None:
        mean = vectors.mean(axis=0, dtype=float)
        squares = np.zeros_like(mean)
        for start in range(0, len(vectors), _MIN_ROWS_AT_ONCE):
            squares += ((vectors[start : start + _MIN_ROWS_AT_ONCE] - mean) ** 2).sum(axis=0)
        spread = np.sqrt(squares / len(vectors))
        # What varies by no more than rounding does is constant.
        varies = spread > 1e-6 * np.abs(mean) + 1e-30
        self._mean, self._scale = mean.astype(np.float32), (varies / np.where(varies, spread, 1)).astype(np.float32)

    def __call__(self, vectors: Vectors, *, in_place: bool = False) -> Vectors:
        scaled: Vectors = np.subtract(vectors, self._mean, out=vectors if in_place else None)
        scaled *= self._scale
        return scaled


def gram(problem: Problem, rows: Indices) -> NDArray[np.float64]:
    """Return the sums of products of these rows' dimensions."""

    def products(block: slice) -> Vectors:
        vectors = problem.vectors[rows[block]]
        return vectors.T @ vectors

    width = problem.vectors.shape[1]
    sums = np.zeros((width, width))
    for of_block in problem.in_blocks(products, len(rows), 256):
        sums += of_block
    return sums


def principal_axes(problem: Problem) -> Vectors:
    """Return the directions in which the training rows vary, as columns.

    A penalty on squared weights is the same along any axes, so a fit along these is the same fit. They are
    uncorrelated, which speeds a solver up, and no more than there are rows.
    """
    vectors = problem.vectors[: problem.training]
    is_wide = vectors.shape[1] > len(vectors)
    products = (vectors @ vectors.T).astype(float) if is_wide else gram(problem, np.arange(len(vectors)))
    variances, axes = np.linalg.eigh(products)
    kept = variances > 1e-7 * max(variances[-1], 1)
    axes = axes[:, kept].astype(np.float32)
    return np.asarray(vectors.T @ axes / np.sqrt(variances[kept]) if is_wide else axes, np.float32)
