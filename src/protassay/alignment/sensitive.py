"""The sensitive search: each query's best targets by sequence, however weak they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.alignment.chance import ChanceScores
from protassay.alignment.exhaustive import ExhaustiveIndex
from protassay.alignment.index import Hits
from protassay.alignment.profiles import AMINO_ACIDS, STANDARD, Gaps, JointCodes, Profile, Targets, join_codes
from protassay.alignment.ranking import Floats, Method
from protassay.alignment.repeats import mask_repeats
from protassay.alignment.searcher import Searcher
from protassay.alignment.ungapped import ungapped_scores
from protassay.core.example import Protein

_MASKING_CERTAINTY = 0.9
_MIN_FITTED_EVALUE = 1e-4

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
    further_candidates=64,
)


class SensitiveIndex(ExhaustiveIndex):
    def __init__(self, proteins: Sequence[Protein], searcher: Searcher) -> None:
        letters = [(protein.sequence,) if protein.sequence else () for protein in proteins]
        super().__init__(BY_SEQUENCE, proteins, letters, searcher)
        self._halved = _two_residues_a_code(self.ranker.targets)

    def search(
        self, sequences: Sequence[str], *, top: int, hidden: Sequence[Indices] | None = None, calibrated: bool = True
    ) -> Iterator[Hits]:
        """Yield each query's hits, in input order and best first: the best 25, and any others with E <= 10.

        Query i does not see the rows `hidden[i]`. Bits and E-values are corrected for length and composition.
        `related` is always False: the plain search decides that.
        """
        return self._search([(sequence,) for sequence in sequences], top, hidden, calibrated=calibrated)

    def _profile(self, query: JointCodes) -> Profile:
        masked = mask_repeats(query.astype(np.uint8), np.array([0, len(query)]), _MASKING_CERTAINTY)
        return super()._profile(join_codes([masked]))

    @cached_property
    def _chance(self) -> ChanceScores:
        return ChanceScores(self.ranker.targets, self._copy_counts, BY_SEQUENCE.alphabets[0].offset)

    def _log_evalues(self, profile: Profile, scores: Floats) -> Floats:
        return self._chance.log_evalues(profile[0], scores, BY_SEQUENCE.min_score(_MIN_FITTED_EVALUE, self._searched))

    def _scan(self, profiles: Sequence[Profile]) -> NDArray[np.uint8]:
        """Step two residues at a time, as if they were two alphabets. Even and odd diagonals each need a profile."""
        halves = [[scores[first:-1:2], scores[first + 1 :: 2]] for [scores] in profiles for first in (0, 1)]
        found = ungapped_scores(halves, self._halved)
        return np.asarray(np.maximum(found[0::2], found[1::2]))


def _two_residues_a_code(targets: Targets) -> Targets:
    lengths = np.diff(targets.starts)
    codes = np.insert(targets.codes.astype(np.uint8), targets.starts[1:][lengths % 2 == 1], STANDARD)
    return Targets(join_codes([codes[0::2], codes[1::2]]), np.append(0, np.cumsum((lengths + 1) // 2)))
