"""The search by structure, which aligns amino acids and 3Di letters at once, and when two structures are related.

3Di (van Kempen et al., 2024) describes each residue by how it lies against its nearest neighbour in space.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.exhaustive import ExhaustiveIndex, Letters, batches, encoded
from protassay.alignment.index import Hits
from protassay.alignment.profiles import AMINO_ACIDS, Gaps, Substitutions, Targets
from protassay.alignment.ranking import Method, Ranked, Ranker
from protassay.alignment.searcher import Searcher
from protassay.alignment.ungapped import UNITS_PER_BIT, ungapped_scores
from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.progress import begin_stage

_IN_DOMAINS = (47, 36, 29, 138, 35, 56, 23, 34, 38, 23, 70, 23, 11, 28, 78, 64, 21, 25, 24, 197)
_THREE_DI = replace(Substitutions.from_matrix("3DI", 2, _IN_DOMAINS), weight=0.7, composition_weight=0.7)
BY_STRUCTURE = Method(
    (AMINO_ACIDS, _THREE_DI),
    Gaps(7, 0.4),
    bits_per_doubling=5,
    bits_per_length_ratio=2,
    free_reverse_bits=25,
    reverse_weight=1.15,
    chance_bits=20.5,
    chance_decay=0.2,
    first_candidates=48,
    further_candidates=64,
    bits_per_long_residue=0.03,
    profile_bits=77,
)

MIN_RELATED_BITS, MIN_RELATED_UNGAPPED_BITS = 74, 28
"""Two structures are related if the longer, as the query, scores this much with the other. Copies always are."""
# A hit's score has the query in the longer one's place, so it only says which hits are worth the test.
_RELATED_MARGIN, _MAX_RELATED_TESTS = 10, 16


class StructureIndex(ExhaustiveIndex):
    def __init__(self, proteins: Sequence[Protein], searcher: Searcher, *, tests_relation: bool = True) -> None:
        """Without `tests_relation`, a search is a little faster, and `related` is always False."""
        self._tests_relation = tests_relation
        super().__init__(BY_STRUCTURE, proteins, list(map(_letters, proteins)), searcher)

    def search(
        self, queries: Sequence[Protein], *, top: int, hidden: Sequence[Indices] | None = None
    ) -> Iterator[Hits]:
        """Yield each query's hits, in input order and best first: the best 25, and any others with E <= 10.

        A protein without a structure neither gets nor gives a hit. Query i does not see the rows `hidden[i]`.
        `related` says whether a target is structurally related.
        """
        return self._search(list(map(_letters, queries)), top, hidden)

    def _is_related(self, query: Letters, found: Ranked) -> bool:
        if not self._tests_relation:
            return False
        likely = found.numbers[found.scores >= MIN_RELATED_BITS - _RELATED_MARGIN][:_MAX_RELATED_TESTS]
        if len(found.numbers) and self.distinct[found.numbers[0]] == query:
            return True
        return any(_are_related(query, self.distinct[number]) for number in likely.tolist())


def related_structure_pairs(proteins: Sequence[Protein], searcher: Searcher) -> Indices:
    """Return rows of two positions, the lower first, that join all structurally related proteins.

    Of several copies of one protein, the others are paired with the first only.
    """
    index = StructureIndex(proteins, searcher)
    firsts = np.array([rows[0] for rows in index.copies], np.int64)
    pairs = [np.array([(rows[0], row) for rows in index.copies for row in rows[1:]], np.int64).reshape(-1, 2)]
    spans = batches([len(letters[0]) for letters in index.distinct])
    advance = begin_stage("Relating the structures", len(firsts))
    for found in searcher.executor.map(partial(_earlier_relatives, index.ranker), spans):
        for number, relatives in found:
            pairs.append(np.stack([np.full(len(relatives), firsts[number]), firsts[relatives]], axis=1))
        advance(len(found))
    return np.sort(np.concatenate(pairs), axis=1)


def _letters(protein: Protein) -> Letters:
    if protein.structure and len(protein.structure) != len(protein.sequence):
        raise InputError(f"{protein.id} has {len(protein.sequence)} residues but {len(protein.structure)} 3Di letters")
    return (protein.sequence, protein.structure) if protein.structure else ()


def _are_related(*pair: Letters) -> bool:
    ordered = sorted(pair, key=lambda each: (len(each[0]), each))
    [(_, relatives)] = _earlier_relatives(Ranker(BY_STRUCTURE, encoded(ordered)), slice(1, 2))
    return bool(len(relatives))


def _earlier_relatives(ranker: Ranker, span: slice) -> list[tuple[int, Indices]]:
    """Return each of these targets' relatives among those before it, which are no longer than it is."""
    (codes, starts), numbers = ranker.targets, range(span.start, span.stop)
    profiles = [BY_STRUCTURE.profile(codes[starts[number] : starts[number + 1]]) for number in numbers]
    scanned, found = ungapped_scores(profiles, Targets(codes, starts[: span.stop])), []
    for number, profile, ungapped in zip(numbers, profiles, scanned, strict=True):
        candidates = np.flatnonzero(ungapped[:number] >= MIN_RELATED_UNGAPPED_BITS * UNITS_PER_BIT)
        found.append((number, ranker.at_least(profile, candidates, MIN_RELATED_BITS).numbers))
    return found
