"""Matches between sequences too short for seeds and E-values, judged by identity alone."""

from collections.abc import Iterator

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import LCSseq

from protassay.alignment.residues import Codes, Residues, letters
from protassay.alignment.smith_waterman import find_ends
from protassay.alignment.traceback import Alignment, trace

_PEPTIDE_LENGTH = 30
_PARTNER_LENGTH = 60
_IDENTITY = 0.8


def is_peptide_match(alignment: Alignment, query_length: int, target_length: int) -> bool:
    shorter, longer = sorted((query_length, target_length))
    return shorter < _PEPTIDE_LENGTH and longer < _PARTNER_LENGTH and alignment.identical / shorter >= _IDENTITY


class PeptideIndex:
    def __init__(self, targets: Residues) -> None:
        self._targets = Residues(targets.plain, targets.plain, targets.starts)
        self._numbers = np.flatnonzero(targets.lengths < _PARTNER_LENGTH)
        self._lengths = targets.lengths[self._numbers]
        self._letters = [letters(targets.sequence(number)[0]) for number in self._numbers.tolist()]

    def matches(self, query: Codes) -> Iterator[tuple[int, Alignment]]:
        """Yield every target that the peptide rule relates to the query. Nothing is masked."""
        if len(query) >= _PARTNER_LENGTH or not self._letters:
            return
        # No alignment has more identities than the longest common subsequence, which is far cheaper.
        most_identical = process.cdist([letters(query)], self._letters, scorer=LCSseq.similarity)[0]
        shorter = np.minimum(self._lengths, len(query))
        numbers = self._numbers[(shorter < _PEPTIDE_LENGTH) & (most_identical / shorter >= _IDENTITY)]
        ends = find_ends(query, self._targets.plain, self._targets.starts, numbers)
        numbers, ends = numbers[ends[:, 0] > 0], ends[ends[:, 0] > 0]
        for number, alignment in zip(numbers.tolist(), trace(query, query, self._targets, numbers, ends), strict=True):
            if alignment.identical / min(len(query), self._targets.lengths[number]) >= _IDENTITY:
                yield number, alignment
