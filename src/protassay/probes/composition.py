"""Vectors that need no model: the share of each amino acid in a protein, or around each of its residues."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.embeddings.embedder import Vectors
from protassay.embeddings.tokens import AMINO_ACIDS

_CODES = np.full(256, len(AMINO_ACIDS))
_CODES[list(AMINO_ACIDS.encode())] = range(len(AMINO_ACIDS))
_REACHES = (0, 3, 15)


class Composition:
    """Has the two methods of a model's vectors."""

    def __init__(self, sequences: Sequence[str]) -> None:
        self._sequences = sequences

    def means(self) -> Vectors:
        return composition(self._sequences)

    def residues(self, numbers: Iterable[int]) -> Iterator[tuple[int, Vectors]]:
        return ((number, local_composition(self._sequences[number])) for number in numbers)


def composition(sequences: Sequence[str]) -> Vectors:
    """Return the share of each amino acid in each sequence.

    >>> composition(["AACX"])[0, :3].tolist()
    [0.5, 0.25, 0.0]
    """
    counts = np.array([np.bincount(_codes(sequence), minlength=len(AMINO_ACIDS) + 1) for sequence in sequences])
    return np.asarray(counts[:, :-1] / counts.sum(axis=1, keepdims=True), np.float32)


def local_composition(sequence: str) -> Vectors:
    """Return for each residue which amino acid it is, and the shares in the 7 and the 31 residues around it."""
    seen = np.zeros((len(sequence) + 1, len(AMINO_ACIDS)))
    seen[1:] = np.cumsum(_codes(sequence)[:, None] == np.arange(len(AMINO_ACIDS)), axis=0)
    positions, shares = np.arange(len(sequence)), []
    for reach in _REACHES:
        starts, stops = np.maximum(positions - reach, 0), np.minimum(positions + reach + 1, len(sequence))
        shares.append((seen[stops] - seen[starts]) / (stops - starts)[:, None])
    return np.hstack(shares, dtype=np.float32)


def _codes(sequence: str) -> Indices:
    return _CODES.take(np.frombuffer(sequence.encode(), np.uint8))
