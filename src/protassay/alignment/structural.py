"""The search by structure, which aligns amino acids and 3Di letters at once, and when two structures are related.

3Di (van Kempen et al., 2024) describes each residue by how it lies against its nearest neighbour in space.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.exhaustive import ExhaustiveIndex, Letters, Query, batches, by_length, encoded
from protassay.alignment.index import Hits
from protassay.alignment.profiles import AMINO_ACIDS, Gaps, Profile, Substitutions, Targets
from protassay.alignment.ranking import Floats, Method, Ranker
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
_BATCHES_A_ROUND = 8
# Some folds look alike, so SCOPe40's domains have this many times more hits in other folds than `Method` expects.
_LOOK_ALIKES = 4


class StructureIndex(ExhaustiveIndex):
    def __init__(self, proteins: Sequence[Protein], searcher: Searcher) -> None:
        super().__init__(BY_STRUCTURE, proteins, list(map(_letters, proteins)), searcher)

    def search(
        self, queries: Sequence[Protein], *, top: int, hidden: Sequence[Indices] | None = None, calibrated: bool = True
    ) -> Iterator[Hits]:
        """Yield each query's hits, in input order and best first: the best 25, and any others with E <= 10.

        A protein without a structure neither gets nor gives a hit. Query i does not see the rows `hidden[i]`.
        `related` is always False: see `closest_relatives`.
        """
        return self._search(list(map(_letters, queries)), top, hidden, calibrated=calibrated)

    def closest_relatives(self, queries: Sequence[Protein]) -> Iterator[int | None]:
        """Yield for each query the best of its hits that is related to it, if any is. It need not be the best hit."""
        for found in self._ranked(list(map(_letters, queries)), 1, None, self._first_relative, None):
            yield None if found is None else self.copies[found][0]

    def _log_evalues(self, profile: Profile, scores: Floats) -> Floats:
        return BY_STRUCTURE.log_evalues(scores, self._searched) + math.log(_LOOK_ALIKES)

    def _first_relative(self, query: Query) -> int | None:
        found = query.ranked
        likely = found.numbers[found.scores >= MIN_RELATED_BITS - _RELATED_MARGIN][:_MAX_RELATED_TESTS]
        if len(found.numbers) and self.distinct[found.numbers[0]] == query.letters:
            return int(found.numbers[0])
        return next((each for each in likely.tolist() if _are_related(query.letters, self.distinct[each])), None)


def related_targets(queries: Sequence[Protein], targets: Sequence[Protein], searcher: Searcher) -> dict[int, int]:
    """Return the position of every target that is structurally related to a query, with that of one such query."""
    asked, known = StructureIndex(queries, searcher), StructureIndex(targets, searcher)
    advance = begin_stage("Relating the structures", len(asked.distinct) + len(known.distinct))
    found: dict[int, int] = {}
    # Of each pair, the longer is the query of the test.
    spans = batches([len(letters[0]) for letters in known.distinct])
    for relatives in searcher.executor.map(partial(_one_shorter_relative, known, asked), spans):
        found |= relatives
    advance(len(known.distinct))
    spans = batches([len(letters[0]) for letters in asked.distinct])
    for first in range(0, len(spans), _BATCHES_A_ROUND):
        work = partial(_new_shorter_relatives, asked, known, list(found))
        for relatives in searcher.executor.map(work, spans[first : first + _BATCHES_A_ROUND]):
            found = relatives | found
    advance(len(asked.distinct))
    return {row: asked.copies[query][0] for target, query in found.items() for row in known.copies[target]}


def _one_shorter_relative(longer: StructureIndex, shorter: StructureIndex, span: slice) -> dict[int, int]:
    found = {}
    for number, profile, candidates in _shorter_candidates(longer, shorter, span):
        if (copy := shorter.number_of.get(longer.distinct[number])) is not None:
            found[number] = copy
            continue
        for step in np.split(candidates, [_MAX_RELATED_TESTS]):
            if len(related := shorter.ranker.at_least(profile, step, MIN_RELATED_BITS).numbers):
                found[number] = int(related[0])
                break
    return found


def _new_shorter_relatives(
    longer: StructureIndex, shorter: StructureIndex, known: list[int], span: slice
) -> dict[int, int]:
    """Return each relative that is not yet known, with the first of the longer ones that it is related to."""
    found: dict[int, int] = {}
    is_new = np.isin(np.arange(len(shorter.distinct)), known, invert=True)
    for number, profile, candidates in _shorter_candidates(longer, shorter, span):
        related = shorter.ranker.at_least(profile, candidates[is_new[candidates]], MIN_RELATED_BITS).numbers
        found |= dict.fromkeys(related.tolist(), number)
        is_new[related] = False
    return found


def _shorter_candidates(
    longer: StructureIndex, shorter: StructureIndex, span: slice
) -> Iterator[tuple[int, Profile, Indices]]:
    counts = [bisect_left(shorter.distinct, by_length(letters), key=by_length) for letters in longer.distinct[span]]
    return _candidates(longer.ranker.targets, span, shorter.ranker.targets, counts)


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
    ordered = sorted(pair, key=by_length)
    [(_, relatives)] = _earlier_relatives(Ranker(BY_STRUCTURE, encoded(ordered)), slice(1, 2))
    return bool(len(relatives))


def _earlier_relatives(ranker: Ranker, span: slice) -> list[tuple[int, Indices]]:
    """Return each of these targets' relatives among those before it, which are no longer than it is."""
    proposed = _candidates(ranker.targets, span, ranker.targets, range(span.start, span.stop))
    return [
        (number, ranker.at_least(profile, candidates, MIN_RELATED_BITS).numbers)
        for number, profile, candidates in proposed
    ]


def _candidates(
    queries: Targets, span: slice, targets: Targets, counts: Sequence[int]
) -> Iterator[tuple[int, Profile, Indices]]:
    """Yield each query of the span, with those of so many first targets that may be related, the likeliest first."""
    (codes, starts), numbers = queries, range(span.start, span.stop)
    profiles = [BY_STRUCTURE.profile(codes[starts[number] : starts[number + 1]]) for number in numbers]
    scanned = ungapped_scores(profiles, Targets(targets.codes, targets.starts[: counts[-1] + 1]))
    for number, profile, ungapped, count in zip(numbers, profiles, scanned, counts, strict=True):
        candidates = np.flatnonzero(ungapped[:count] >= MIN_RELATED_UNGAPPED_BITS * UNITS_PER_BIT)
        yield number, profile, candidates[np.argsort(~ungapped[candidates], kind="stable")]
