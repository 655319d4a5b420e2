"""Transfer from the nearest training rows by cosine: a vote, in which the closer ones count for more."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.embeddings.embedder import Vectors
from protassay.probes.problem import Fit, Problem, Targets

_NEIGHBOURS = 32
# A vote is the closest row's distance over the voter's, to this power: at the highest, the closest row decides.
_SHARPNESSES = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 256.0)
_DEFAULT_SHARPNESS = 8.0
_COLUMNS_TO_TUNE = 300
_TIE_BREAK = 1e-6


class _Found(NamedTuple):
    rows: Indices
    distances: Vectors
    closest_by_label: Vectors | None


def fit_neighbours(problem: Problem, *, exclusive: bool) -> Fit:
    """With `exclusive`, labels that get no vote are still ranked, by their closest row, for a choice among a few."""
    index, targets = _Index(problem, exclusive), problem.targets
    found = []
    for split in problem.splits:
        hidden = np.setdiff1d(np.arange(problem.training), split.fit)
        found.append(index.search(problem.vectors[split.held], hidden))
    tuned = targets if exclusive else targets.columns(targets.commonest(_COLUMNS_TO_TUNE))

    def error(sharpness: float) -> float:
        votes = (_vote(each._replace(closest_by_label=None), tuned, sharpness) for each in found)
        return sum(map(tuned.error, (split.held for split in problem.splits), votes))

    # Of equals the sharpest, so that a close relative prevails.
    sharpness = min(reversed(_SHARPNESSES), key=error) if found else _DEFAULT_SHARPNESS
    held_out = [np.empty((0, len(targets.groups)), np.float32), *(_vote(each, targets, sharpness) for each in found)]
    return Fit(lambda vectors: _vote(index.search(vectors), targets, sharpness), np.concatenate(held_out), sharpness)


def likeness(first: Vectors, second: Vectors) -> float:
    """Return the cosine, moved to lie from 0 to 1.

    >>> likeness(np.array([1.0, 0]), np.array([0, 3.0]))
    0.5
    """
    one, other = first.astype(float), second.astype(float)
    cosine = one @ other / (np.linalg.norm(one) * np.linalg.norm(other) or 1)
    return float(np.clip((1 + cosine) / 2, 0, 1))


class _Index:
    def __init__(self, problem: Problem, exclusive: bool) -> None:
        self._problem, self._vectors = problem, problem.vectors[: problem.training]
        self._lengths = _lengths(self._vectors)
        self._by_label = problem.targets.values[: problem.training].tocsc() if exclusive else None

    def search(self, queries: Vectors, hidden: Indices | None = None) -> _Found:
        count = min(_NEIGHBOURS, len(self._vectors) - (0 if hidden is None else len(hidden)))

        def of_block(block: slice) -> _Found:
            cosines = queries[block] @ self._vectors.T
            cosines += 1
            cosines /= self._lengths
            cosines /= _lengths(queries[block])[:, None]
            if hidden is not None:
                cosines[:, hidden] = -2
            rows = np.array([np.sort(np.argpartition(row, -count)[-count:]) for row in cosines])
            return _Found(rows, 1 - np.take_along_axis(cosines, rows, axis=1), self._closest_by_label(cosines))

        blocks = self._problem.in_blocks(of_block, len(queries), len(self._vectors))
        rows, distances, closest = zip(*blocks, strict=True)
        by_label = None if self._by_label is None else np.concatenate(closest)
        return _Found(np.concatenate(rows), np.concatenate(distances), by_label)

    def _closest_by_label(self, cosines: Vectors) -> Vectors | None:
        if self._by_label is None:
            return None
        return np.maximum.reduceat(cosines[:, self._by_label.indices], self._by_label.indptr[:-1], axis=1)


def _lengths(vectors: Vectors) -> Vectors:
    """As if each had one more dimension, of 1. Without it, vectors of very few dimensions would all look alike."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1))


def _vote(found: _Found, targets: Targets, sharpness: float) -> Vectors:
    distances = np.maximum(found.distances, 1e-6).astype(float)
    # Never quite nothing, since a group that the closest rows lack goes by the others.
    votes = np.maximum((distances.min(axis=1, keepdims=True) / distances) ** sharpness, 1e-30)
    votes = (votes * targets.weights[found.rows]).astype(np.float32)
    bounds = np.arange(len(votes) + 1) * votes.shape[1]
    ballots = sparse.csr_array((votes.ravel(), found.rows.ravel(), bounds), (len(votes), len(targets.weights)))
    cast, turnout = (ballots @ targets.values).tocoo(), ballots @ targets.known.astype(np.float32)
    estimates = np.zeros(cast.shape, np.float32)
    estimates[cast.row, cast.col] = cast.data / turnout[cast.row, targets.groups[cast.col]]
    if found.closest_by_label is not None:
        estimates += _TIE_BREAK * (found.closest_by_label + 2)
        estimates /= estimates.sum(axis=1, keepdims=True)
    return estimates
