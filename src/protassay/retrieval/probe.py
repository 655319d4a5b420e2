"""A ridge regression from a sequence's make-up, and its embedding, to the common labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.embeddings.embedder import Vectors
from protassay.metrics.metric import Floats
from protassay.retrieval.evidence.embedding import Embeddings, neighbours_in
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.labels import Labels
from protassay.retrieval.reference import ReferenceSet

_MAX_PROTEINS, _MAX_LABELS, _MIN_HOLDERS = 50_000, 1000, 10
_MIXTURES = 300
_PENALTY = 500
# So large that the penalty hardly touches the intercept.
_CONSTANT = 100

_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_CODES = np.full(256, len(_AMINO_ACIDS), np.uint8)
_CODES[list(_AMINO_ACIDS.encode())] = range(len(_AMINO_ACIDS))
_IS_HYDROPHOBIC = np.array([letter in "AILMFVW" for letter in _AMINO_ACIDS + "X"])
_HELIX, _MIN_IN_A_SPAN = 19, 13
_SEQUENCES_AT_ONCE = 2000
# How much each column counts beside the others: the whole, three terminal stretches, then four summaries.
EMPHASIS = np.array([*[1] * 20, *[0.35] * 60, 2, 1.5, 1.5, 1.5], np.float32)


@dataclass(frozen=True)
class _Fit:
    fitted: NDArray[np.bool_]
    """For each reference row, whether it took part."""
    labels: Indices
    inverse: Floats
    coefficients: Floats


class Probe:
    def __init__(self, reference: ReferenceSet, labels: Labels, embeddings: Embeddings | None = None) -> None:
        self._labels = labels
        labelled = np.flatnonzero(labels.covered.any(axis=1))
        self._rows = labelled[:: max(1, math.ceil(len(labelled) / _MAX_PROTEINS))]
        self._embedded = embeddings.index if embeddings else None
        sequences = [reference.proteins[row].sequence for row in self._rows]
        plain = self._plain(sequences, self._embedded.vectors[self._rows] if self._embedded else None)
        self._mean, self._spread = plain.mean(axis=0), plain.std(axis=0) + 1e-3
        # Random mixtures let a linear model bend. RandomState's stream never changes, and stored rankers rely on it.
        random = np.random.RandomState(0)
        self._mixing = random.normal(size=(len(EMPHASIS), _MIXTURES)) * EMPHASIS[:, None] / np.linalg.norm(EMPHASIS)
        self._offsets = random.normal(0, 0.7, _MIXTURES)
        self._inputs = self._expanded(plain)
        self._fits = [self._fit(group) for group in range(labels.covered.shape[1])]

    def estimate(self, found: Sequence[Evidence]) -> Iterator[Floats]:
        """Yield each query's estimates, exactly as if its hidden rows had not been fitted; 0 for a rare label."""
        vectors = None
        if self._embedded:
            vectors = np.array([each.vector for each in map(neighbours_in, found) if each is not None], np.float32)
        inputs = self._expanded(self._plain([each.sequence for each in found], vectors))
        by_group = [(fit, self._estimates(fit, found, inputs)) for fit in self._fits if len(fit.labels)]
        for number in range(len(found)):
            estimates = np.zeros(len(self._labels.names))
            for fit, estimated in by_group:
                estimates[fit.labels] = estimated[number]
            yield estimates

    def _estimates(self, fit: _Fit, found: Sequence[Evidence], inputs: Floats) -> Floats:
        """Take out how far each query's hidden rows moved its estimates, by the Woodbury identity."""
        hidden = [each.hidden[fit.fitted[each.hidden]] for each in found]
        distinct = np.unique(np.concatenate(hidden))
        theirs = self._inputs[np.searchsorted(self._rows, distinct)]
        influences, moved, shares = theirs @ fit.inverse, inputs.copy(), []
        places = [np.searchsorted(distinct, rows) for rows in hidden]
        for number, own in enumerate(places):
            influence, rows = influences[own], theirs[own]
            shares.append(np.linalg.solve(np.eye(len(own)) - influence @ rows.T, influence @ inputs[number]))
            moved[number] += shares[-1] @ rows
        bounds = np.cumsum([0, *map(len, places)])
        weights = sparse.csr_array(
            (np.concatenate(shares), np.concatenate(places), bounds), (len(found), len(distinct))
        )
        pulled = (weights @ self._labels.matrix[distinct][:, fit.labels]).toarray()
        # The last digits vary with BLAS's thread count, and a tree could split on them.
        return np.asarray(np.round(moved @ fit.coefficients - pulled, 4))

    def _fit(self, group: int) -> _Fit:
        proteins = np.flatnonzero(self._labels.covered[self._rows, group])
        holders = np.where(self._labels.groups == group, self._labels.holders, 0)
        common = np.argsort(-holders, kind="stable")[:_MAX_LABELS]
        common = np.sort(common[holders[common] >= _MIN_HOLDERS])
        inputs, held = self._inputs[proteins], self._labels.matrix[self._rows[proteins]][:, common].astype(bool)
        inverse = np.asarray(np.linalg.inv(inputs.T @ inputs + _PENALTY * np.eye(inputs.shape[1])), float)
        fitted = np.isin(np.arange(len(self._labels.covered)), self._rows[proteins])
        return _Fit(fitted, common, inverse, inverse @ (held.T @ inputs).T)

    @staticmethod
    def _plain(sequences: Sequence[str], vectors: Vectors | None) -> Floats:
        described = describe(sequences)
        return (described if vectors is None else np.column_stack([described, vectors])).astype(float)

    def _expanded(self, plain: Floats) -> Floats:
        scaled = (plain - self._mean) / self._spread
        mixtures = np.maximum(scaled[:, : len(EMPHASIS)] @ self._mixing + self._offsets, 0)
        return np.column_stack([scaled, 1.5 * mixtures, np.full(len(plain), _CONSTANT)])


def describe(sequences: Sequence[str]) -> Vectors:
    starts = range(0, len(sequences), _SEQUENCES_AT_ONCE)
    blocks = [_describe(sequences[start : start + _SEQUENCES_AT_ONCE]) for start in starts]
    return np.concatenate([np.empty((0, len(EMPHASIS)), np.float32), *blocks])


def _describe(sequences: Sequence[str]) -> Vectors:
    shares = [
        _shares([sequence[part] for sequence in sequences])
        for part in (slice(None), slice(25), slice(25, 60), slice(-30, None))
    ]
    lengths = np.array([len(sequence) for sequence in sequences])
    spans = _hydrophobic_windows(sequences)
    at_start = _hydrophobic_windows([sequence[:50] for sequence in sequences])[0]
    return np.column_stack([*shares, np.log(lengths), spans[0], at_start, spans[1] / lengths]).astype(np.float32)


def _shares(parts: Sequence[str]) -> Vectors:
    lengths, letters = np.array([len(part) for part in parts]), len(_AMINO_ACIDS) + 1
    cells = (
        np.repeat(np.arange(len(parts)) * letters, lengths) + _CODES[np.frombuffer("".join(parts).encode(), np.uint8)]
    )
    counts = np.bincount(cells, minlength=len(parts) * letters).reshape(-1, letters)[:, :-1]
    return np.asarray(np.sqrt(counts / np.maximum(lengths, 1)[:, None]), np.float32)


def _hydrophobic_windows(sequences: Sequence[str]) -> Vectors:
    """Return for each sequence the most hydrophobic residues in a helix's length, and how many windows have many."""
    gap = "X" * _HELIX
    seen = np.cumsum(_IS_HYDROPHOBIC[_CODES[np.frombuffer(f"{gap}{gap.join(sequences)}{gap}".encode(), np.uint8)]])
    in_window = seen[_HELIX:] - seen[:-_HELIX]
    starts = np.cumsum([0, *(len(sequence) + _HELIX for sequence in sequences[:-1])])
    most, many = np.maximum.reduceat(in_window, starts), np.add.reduceat(in_window >= _MIN_IN_A_SPAN, starts)
    return np.array([most, many], np.float32)
