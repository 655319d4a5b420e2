"""The sensitive search: each query's best targets by sequence, however weak they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from protassay.alignment.exhaustive import ExhaustiveIndex
from protassay.alignment.index import Hits
from protassay.alignment.profiles import AMINO_ACIDS, Gaps, JointCodes, Profile, join_codes
from protassay.alignment.ranking import Method
from protassay.alignment.repeats import mask_repeats
from protassay.alignment.residues import Indices
from protassay.alignment.searcher import Searcher
from protassay.core.example import Protein

MAX_SENSITIVE_CELLS = 2 * 10**12
"""The query residues times target residues that are worth comparing unasked: about half a minute on two cores."""
_MASKING_CERTAINTY = 0.9

BY_SEQUENCE = Method(
    (replace(AMINO_ACIDS, offset=-0.15),),
    Gaps(6.8, 0.35),
    bits_per_doubling=1.75,
    bits_per_length_ratio=1.5,
    free_reverse_bits=22,
    reverse_weight=1.5,
    chance_bits=14.7,
    chance_decay=0.9,
    first_candidates=32,
    further_candidates=128,
)


class SensitiveIndex(ExhaustiveIndex):
    def __init__(self, proteins: Sequence[Protein], searcher: Searcher) -> None:
        letters = [(protein.sequence,) if protein.sequence else () for protein in proteins]
        super().__init__(BY_SEQUENCE, proteins, letters, searcher)

    def search(self, sequences: Sequence[str], *, top: int, hidden: Sequence[Indices] | None = None) -> Iterator[Hits]:
        """Yield each query's hits, in input order and best first: the best 25, and any others with E <= 10.

        Query i does not see the rows `hidden[i]`. Bits and E-values are corrected for length and composition.
        `related` is always False: the plain search decides that.
        """
        return self._search([(sequence,) for sequence in sequences], top, hidden)

    def _profile(self, query: JointCodes) -> Profile:
        masked = mask_repeats(query.astype(np.uint8), np.array([0, len(query)]), _MASKING_CERTAINTY)
        return super()._profile(join_codes([masked]))
