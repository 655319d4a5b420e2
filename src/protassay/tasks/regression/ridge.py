"""Ridge regression on sparse features of sequences, with its penalty chosen on held-out training rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from protassay.alignment.alphabet import ALPHABET, Indices
from protassay.alignment.residues import plain_codes
from protassay.metrics.metric import Floats
from protassay.tasks.regression.variants import as_letters

FOLDS = 5
_ENOUGH_HELD_OUT = 4000
_PENALTIES = (1000, 100, 30, 10, 3, 1, 0.3, 0.1)
_WORD_LENGTHS = (1, 2, 3)
_TOLERANCE = 1e-3


class Ridge(NamedTuple):
    weights: Floats
    intercept: float

    def predict(self, features: sparse.csr_array) -> Floats:
        predicted: Floats = features @ self.weights + self.intercept
        return predicted


class Tuned(NamedTuple):
    ridge: Ridge
    held_out: Indices
    """The rows that were held out, fold after fold."""
    predicted: Floats
    """For each of those, by a ridge that had not seen its fold."""
    by_fold: Sequence[Ridge]


def one_hot(sequences: Sequence[str], wild_type: str) -> sparse.csr_array:
    """Return one-hot residues less the wild type's. Beside an intercept that is the same model, and it is sparse."""
    letters, wild = as_letters(sequences), as_letters([wild_type])[0]
    rows, positions = np.nonzero(letters != wild)
    residues = np.concatenate([letters[rows, positions], wild[positions]]) - ord("A")
    cells = np.tile(rows, 2), 26 * np.tile(positions, 2) + residues
    return sparse.csr_array((np.repeat([1.0, -1.0], len(rows)), cells), shape=(len(sequences), 26 * len(wild)))


def words(sequences: Sequence[str]) -> sparse.csr_array:
    """Return the composition, the shares of all words of two and three residues, and the logarithm of the length."""
    codes, lengths = plain_codes("".join(sequences)).astype(np.int32), np.array(list(map(len, sequences)))
    owners = np.repeat(np.arange(len(sequences), dtype=np.int32), lengths)
    blocks, numbers = [sparse.csr_array(np.log(lengths[:, None] / 100))], np.zeros(len(codes), np.int32)
    for size in _WORD_LENGTHS:
        # A word is numbered at its last residue.
        numbers = np.roll(numbers, 1) * len(ALPHABET) + codes
        ends = np.flatnonzero(owners[size - 1 :] == owners[: max(len(owners) - size + 1, 0)]) + size - 1
        # Longer words are rarer, and are scaled so that one penalty suits all lengths.
        shares = 30 / size**2 / lengths[owners[ends]]
        shape = len(sequences), len(ALPHABET) ** size
        blocks.append(sparse.csr_array((shares, (owners[ends], numbers[ends])), shape=shape))
    return sparse.hstack(blocks, format="csr")


def fit_ridge(features: sparse.csr_array, values: Floats, penalty: float, start: Ridge | None = None) -> Ridge:
    """Solve by conjugate gradients, as scikit-learn's `Ridge` does for sparse features. The intercept is free."""
    means, transposed = np.asarray(features.mean(axis=0)), features.T

    def normal(weights: Floats) -> Floats:
        product: Floats = transposed @ (features @ weights - means @ weights) + penalty * weights
        return product

    diagonal = np.bincount(features.indices, features.data**2, len(means)) - len(values) * means**2 + penalty
    weights, _ = cg(
        LinearOperator((len(means), len(means)), normal, dtype=float),
        transposed @ (values - values.mean()),
        start.weights if start else None,
        rtol=_TOLERANCE,
        maxiter=500,
        M=sparse.diags_array(1 / diagonal),
    )
    return Ridge(weights, float(values.mean() - means @ weights))


def held_out_folds(folds: Indices) -> Iterator[NDArray[np.bool_]]:
    """Yield the rows of each fold in turn, until enough have been held out to choose by."""
    count = 0
    for fold in np.unique(folds):
        if count < _ENOUGH_HELD_OUT and not (is_held_out := folds == fold).all():
            count += int(is_held_out.sum())
            yield is_held_out


def tune_ridge(features: sparse.csr_array, values: Floats, folds: Indices) -> Tuned:
    """Lower the penalty while the error on held-out folds falls, and then fit all rows."""
    flags = list(held_out_folds(folds))
    parts = [(features[~held_out], values[~held_out], features[held_out]) for held_out in flags]
    rows = np.concatenate([np.empty(0, np.int64), *map(np.flatnonzero, flags)])
    starts = [Ridge(np.zeros(features.shape[1]), 0)] * len(parts)
    chosen, best, least = float(_PENALTIES[0]), np.empty(0), np.inf
    for penalty in _PENALTIES if parts else ():
        fitted = [fit_ridge(ours, known, penalty, start) for (ours, known, _), start in zip(parts, starts, strict=True)]
        predicted = np.concatenate([ridge.predict(part[2]) for ridge, part in zip(fitted, parts, strict=True)])
        if (error := float(((predicted - values[rows]) ** 2).sum())) >= least:
            break
        chosen, best, least, starts = penalty, predicted, error, fitted
    return Tuned(fit_ridge(features, values, chosen, starts[0] if starts else None), rows, best, starts)
