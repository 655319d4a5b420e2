"""Ridge regression in closed form: for numbers, and for an ontology's thousands of terms at the cost of one."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from protassay.alignment.alphabet import Indices
from protassay.embeddings.embedder import Vectors
from protassay.probes.problem import Fit, Problem, gram, principal_axes

# For each row. The last leaves the mean alone, which is best for vectors that say nothing.
_PENALTIES = (*np.logspace(-5, 3, 17).tolist(), 1e9)
_DEFAULT_PENALTY = 1.0
_MAX_COLUMNS, _COLUMNS_TO_TUNE = 2000, 100


class _Sums(NamedTuple):
    """All that a fit needs to know of some rows. Those of a part can be taken from those of the whole."""

    rows: int
    vectors: NDArray[np.float64]
    targets: NDArray[np.float64]
    squares: NDArray[np.float64]
    products: NDArray[np.float32]

    def without(self, part: "_Sums") -> "_Sums":
        return _Sums._make(map(operator.sub, self, part))


class _Centred(NamedTuple):
    centre: Vectors
    means: Vectors
    covariance: Vectors
    with_targets: Vectors

    @classmethod
    def of(cls, sums: _Sums) -> "_Centred":
        rows = max(int(sums.rows), 1)
        centre, means = (sums.vectors / rows).astype(np.float32), (sums.targets / rows).astype(np.float32)
        covariance = ((sums.squares - np.outer(sums.vectors / rows, sums.vectors)) / rows).astype(np.float32)
        return cls(centre, means, covariance, np.subtract(sums.products / rows, np.outer(centre, means), dtype="f4"))


class _Path:
    """The fits to some rows at every penalty, from one eigendecomposition."""

    def __init__(self, rows: _Centred) -> None:
        self._centre, self._means = rows.centre, rows.means
        variances, self._axes = linalg.eigh(rows.covariance, driver="evd")
        self._variances = np.maximum(variances, 0)
        self._slopes = self._axes.T @ rows.with_targets

    def rotated(self, vectors: Vectors) -> Vectors:
        return np.asarray((vectors - self._centre) @ self._axes)

    def estimate(self, rotated: Vectors, penalty: float, columns: Indices | slice = slice(None)) -> Vectors:
        return np.asarray(rotated / (self._variances + penalty) @ self._slopes[:, columns] + self._means[columns])


def _fit_at(rows: _Centred, penalty: float) -> Callable[[Vectors], Vectors]:
    """At one penalty, Cholesky's method takes a third of a path's time."""
    try:
        factor = linalg.cho_factor(rows.covariance + penalty * np.eye(len(rows.centre), dtype=np.float32))
    except linalg.LinAlgError:
        # Where dimensions repeat one another, rounding can outweigh the penalty.
        path = _Path(rows)
        return lambda vectors: path.estimate(path.rotated(vectors), penalty)
    slopes, centre, means = linalg.cho_solve(factor, rows.with_targets), rows.centre, rows.means
    return lambda vectors: (vectors - centre) @ slopes + means


def fit_ridge(problem: Problem) -> Fit:
    """Each group of columns is fitted on the rows that are known in it. Only its commonest columns are estimated."""
    axes = principal_axes(problem) if problem.vectors.shape[1] > problem.training else None
    if axes is not None:
        problem = replace(problem, vectors=problem.vectors @ axes)
    targets = problem.targets
    held_out, fits = np.zeros((len(problem.held), len(targets.groups)), np.float32), []
    # Most rows are known in several groups, and are multiplied out only once.
    patterns, pattern_of = np.unique(targets.known[: problem.training], axis=0, return_inverse=True)
    squares = [gram(problem, np.flatnonzero(pattern_of.ravel() == number)) for number in range(len(patterns))]
    for group in np.unique(targets.groups).tolist():
        its_squares = np.sum([squares[number] for number in np.flatnonzero(patterns[:, group]).tolist()], axis=0)
        columns = np.flatnonzero(targets.groups == group)
        columns = columns[targets.columns(columns).commonest(_MAX_COLUMNS)]
        fit = _fit_group(replace(problem, targets=targets.columns(columns)), group, its_squares)
        held_out[:, columns] = fit.held_out
        fits.append((columns, fit))

    def estimate(vectors: Vectors) -> Vectors:
        vectors = vectors if axes is None else vectors @ axes
        estimates = np.zeros((len(vectors), len(targets.groups)), np.float32)
        for columns, fit in fits:
            estimates[:, columns] = fit.estimate(vectors)
        return estimates

    return Fit(estimate, held_out, fits[0][1].setting)


def _fit_group(problem: Problem, group: int, squares: NDArray[np.float64]) -> Fit:
    training = np.flatnonzero(problem.targets.known[: problem.training, group])
    whole = _Centred.of(sums := _sums(problem, training, squares))
    if not problem.splits:
        return Fit(_fit_at(whole, _DEFAULT_PENALTY), np.empty((0, len(whole.means)), np.float32), _DEFAULT_PENALTY)
    tuned = problem.targets.commonest(_COLUMNS_TO_TUNE)
    targets, errors, trials = problem.targets.columns(tuned), np.zeros(len(_PENALTIES)), []
    for split in problem.splits:
        left_out = np.setdiff1d(training, split.fit)
        path = _Path(_Centred.of(sums.without(_sums(problem, left_out, gram(problem, left_out)))))
        rotated = path.rotated(problem.vectors[split.held])
        errors += [targets.error(split.held, path.estimate(rotated, penalty, tuned)) for penalty in _PENALTIES]
        trials.append((path, rotated))
    # Of equals, the strongest.
    penalty = _PENALTIES[::-1][errors[::-1].argmin()]
    held_out = np.concatenate([path.estimate(rotated, penalty) for path, rotated in trials])
    return Fit(_fit_at(whole, penalty), held_out, penalty)


def _sums(problem: Problem, rows: Indices, squares: NDArray[np.float64]) -> _Sums:
    def of_block(block: slice) -> tuple[NDArray[np.float64], Vectors]:
        vectors = problem.vectors[rows[block]]
        return vectors.sum(axis=0, dtype=float), problem.targets.values[rows[block]].T @ vectors

    width, columns = problem.vectors.shape[1], len(problem.targets.groups)
    total, products = np.zeros(width), np.zeros((columns, width), np.float32)
    for its_total, its_products in problem.in_blocks(of_block, len(rows), 256):
        total += its_total
        products += its_products
    targets = problem.targets.values[rows].sum(axis=0, dtype=float)
    return _Sums(len(rows), total, targets, squares, products.T)
