"""Profiles: a query's scores at each of its positions, over amino acids alone or with a second alphabet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scoring_matrices import ScoringMatrix  # type: ignore[attr-defined]

from protassay.alignment.alphabet import ALPHABET, Codes, Indices

STANDARD = 20
LETTERS = STANDARD + 1
"""Of an alphabet: the standard ones, and one for all that are unknown."""
_PRIOR_POSITIONS = 10
_PSEUDOCOUNTS, _INDEPENDENCE = 8, 0.7

Scores = NDArray[np.float32]
"""Bits, with a row for each position of a query and a column for each letter that a target may have there."""
Profile = Sequence[Scores]
"""The scores for each alphabet. A pair of positions scores their sum."""
JointCodes = NDArray[np.uint16]
"""One code for a position's letters: that of the first alphabet, plus `LETTERS` times that of the second."""


class Gaps(NamedTuple):
    """What a gap's first position costs, and each further one, in bits."""

    opening: float
    extending: float


class Targets(NamedTuple):
    """Sequences end to end: sequence i lies between `starts[i]` and `starts[i + 1]`."""

    codes: JointCodes
    starts: Indices


def join_codes(alphabets: Sequence[Codes]) -> JointCodes:
    joint = np.zeros(len(alphabets[0]), np.uint16)
    for codes in reversed(alphabets):
        joint *= LETTERS
        joint += np.minimum(codes, STANDARD)
    return joint


def split_codes(joint: JointCodes, alphabets: int) -> list[JointCodes]:
    return [joint // LETTERS**place % LETTERS for place in range(alphabets)]


def aligned_empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return an array that begins at a cache line, where vectors load fastest."""
    memory = np.empty(size + 64, dtype)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:size]


def striped(parts: Sequence[NDArray[Any]], lanes: int, padding: float, combine: np.ufunc) -> NDArray[Any]:
    """Return a row for each joint code, one after another, in which lane k holds the k-th interval of the profile."""
    segments, rows = -(-len(parts[0]) // lanes), []
    for part in parts:
        padded = np.full((segments * lanes, LETTERS), padding, part.dtype)
        padded[: len(part)] = part
        rows.append(padded.reshape(lanes, segments, LETTERS).T.reshape(LETTERS, -1))
    table = aligned_empty(LETTERS ** len(parts) * segments * lanes, parts[0].dtype)
    if len(rows) == 1:
        table[:] = rows[0].ravel()
    else:
        combine(rows[1][:, None], rows[0], out=table.reshape(LETTERS, LETTERS, -1))
    return table


@dataclass(frozen=True)
class Substitutions:
    """How the letters of one alphabet are scored."""

    background: NDArray[np.float64]
    replacements: NDArray[np.float64]
    """A row for each letter: how often a relative has each standard letter in its place."""
    weight: float = 1
    composition_weight: float = 0
    """How far a letter's score falls for being common in the query: 0 not at all, 1 fully."""
    offset: float = 0
    """Added to every score. Below 0, it keeps the Forward score of chance from growing in step with length."""
    unknown_score: float = 0

    @classmethod
    def from_matrix(cls, name: str, units_per_bit: float, counts: Sequence[float]) -> "Substitutions":
        """`counts` says how common the letters are, in the order of `ALPHABET`."""
        matrix, letters = ScoringMatrix.from_name(name), ALPHABET[:STANDARD]
        background = np.array(counts) / sum(counts)
        odds = np.exp2(np.array([[matrix[first, second] for second in letters] for first in letters]) / units_per_bit)
        return cls(background, np.vstack([odds * background / (odds @ background)[:, None], background]))

    def scores(self, frequencies: NDArray[np.floating], query: JointCodes) -> Scores:
        """Turn the letters that are expected at each position of a query into scores."""
        odds = frequencies / self.background
        if self.composition_weight:
            odds /= ((odds.sum(axis=0) + _PRIOR_POSITIONS) / (len(odds) + _PRIOR_POSITIONS)) ** self.composition_weight
            odds /= (odds @ self.background)[:, None]
        scores = np.full((len(odds), LETTERS), self.unknown_score, np.float32)
        scores[:, :STANDARD] = self.weight * np.log2(odds) + self.offset
        scores[query == STANDARD] = self.unknown_score
        return scores

    def of_sequence(self, letters: JointCodes) -> Scores:
        return self.scores(self.replacements[letters], letters)

    def of_alignment(self, rows: JointCodes) -> Scores:
        """Score by a query's row and its hits', with pseudocounts as in PSI-BLAST. A gap is an unknown letter."""
        length = rows.shape[1]
        counts = np.bincount((rows + LETTERS * np.arange(length)).ravel(), minlength=LETTERS * length)
        seen = counts.reshape(length, LETTERS).astype(float)
        seen[:, STANDARD] = ~seen[:, :STANDARD].any(axis=1)
        depth = seen.sum(axis=1, keepdims=True)
        shares, independent = seen / depth, (depth - 1) ** _INDEPENDENCE
        mixed = independent * shares[:, :STANDARD] + _PSEUDOCOUNTS * shares @ self.replacements
        return self.scores(mixed / (independent + _PSEUDOCOUNTS), rows[0])


# PFASUM (Keul et al., 2017) is counted from Pfam's seed alignments, and finds remote relatives better than BLOSUM62.
_IN_SWISS_PROT = (825, 553, 406, 545, 137, 393, 675, 707, 227, 596, 966, 584, 242, 386, 470, 656, 534, 108, 292, 687)
# Masked regions must cost something, or the paths through them alone would add up to a high Forward score.
AMINO_ACIDS = replace(Substitutions.from_matrix("PFASUM43", 3.04, _IN_SWISS_PROT), unknown_score=-0.4)
