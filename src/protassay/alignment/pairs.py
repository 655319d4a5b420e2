"""Related pairs among distinct sequences, however many each has."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.alignment.comparison import Comparison
from protassay.alignment.engine import Sensitivity, scattered
from protassay.alignment.peptides import PeptideIndex
from protassay.alignment.relation import Relation
from protassay.alignment.residues import Residues
from protassay.alignment.searcher import Searcher, rounds
from protassay.core.jit import compiled
from protassay.core.progress import begin_stage

_FIRST_STEP = 3
_MAX_PRESUMED = 48
_QUERIES_A_ROUND = 250
_NO_PAIRS = np.empty((0, 2), np.int32)


def pairs_within(
    sequences: Residues, relation: Relation, searcher: Searcher, *, presume: bool
) -> tuple[Indices, Indices]:
    """Return the related pairs, and those only presumed to be.

    The search is a quick one: a pair that it misses is mostly joined through others.

    Large families make most pairs. With `presume`, candidates that are already connected to a sequence are not
    aligned, and only a sample of them is returned: the components come out the same.
    """
    peptides, link = PeptideIndex(sequences), partial(_links if presume else _all_links, relation)
    advance = begin_stage("Relating the sequences", len(sequences))
    parents = np.arange(len(sequences))
    related, presumed = [_NO_PAIRS], [_NO_PAIRS]
    # Components change only between rounds, so the workers' timing decides nothing.
    for numbers, proposed in rounds(
        searcher.engine.earlier_candidates(sequences, "quick", searcher.workers), _QUERIES_A_ROUND
    ):
        comparisons, certain = _prepared(sequences, numbers, sequences, proposed, peptides, searcher)
        components = ([_roots(parents, targets) for targets in each] for each in (proposed, certain))
        links = searcher.workers.map(link, comparisons, *components, numbers)
        found, skipped = [], []
        for query, targets, known, (aligned, connected) in zip(numbers, proposed, certain, links, strict=True):
            found.append(_pairs(query, np.append(known, targets[aligned])))
            skipped.append(_pairs(query, targets[connected]))
            advance(1)
        related.append(np.concatenate(found, dtype=np.int32))
        presumed.append(np.concatenate(skipped, dtype=np.int32))
        _join(parents, related[-1])
    return np.concatenate(related), np.concatenate(presumed)


def pairs_between(
    sequences: Residues,
    first: Indices,
    second: Indices,
    relation: Relation,
    searcher: Searcher,
    sensitivity: Sensitivity,
    *,
    one_is_enough: bool = False,
) -> Indices:
    """Return rows of one sequence from `first` and a related one from `second`."""
    queries, targets = sequences.take(first), sequences.take(second)
    peptides, pairs = PeptideIndex(targets), [np.empty((0, 2), np.int64)]
    relate = partial(_first_relatives if one_is_enough else _relatives, relation)
    advance = begin_stage("Checking between the splits", len(queries))
    for numbers, proposed in rounds(searcher.engine.candidates(queries, targets, sensitivity, searcher.workers)):
        comparisons, certain = _prepared(queries, numbers, targets, proposed, peptides, searcher)
        found = searcher.workers.map(relate, comparisons, [each.places for each in comparisons])
        for query, candidates, known, aligned in zip(numbers, proposed, certain, found, strict=True):
            pairs.append(_pairs(first[query], second[np.append(known, candidates[aligned])]))
            advance(1)
    return np.concatenate(pairs)


@compiled
def _roots(parents: Indices, members: Indices) -> Indices:
    """Return the sequence that stands for each one's component."""
    roots = members.copy()
    for at in range(len(roots)):
        while parents[roots[at]] != roots[at]:
            parents[roots[at]] = parents[parents[roots[at]]]
            roots[at] = parents[roots[at]]
    return roots


@compiled
def _join(parents: Indices, pairs: NDArray[np.int32]) -> None:
    for pair in pairs:
        roots = _roots(parents, pair.astype(np.int64))
        parents[roots.max()] = roots.min()


def _pairs(query: int, targets: Indices) -> Indices:
    return np.stack([np.full(len(targets), query), targets], axis=1)


def _prepared(
    queries: Residues,
    numbers: range,
    targets: Residues,
    proposed: Sequence[Indices],
    peptides: PeptideIndex,
    searcher: Searcher,
) -> tuple[list[Comparison], list[Indices]]:
    """Return what is to be aligned for each query, and the targets that the peptide rule relates to it."""
    comparisons = [
        Comparison(*queries.sequence(number), targets, candidates)
        for number, candidates in zip(numbers, proposed, strict=True)
    ]
    certain = peptides.matches([each.plain for each in comparisons], searcher.executor)
    return comparisons, [np.array(list(each), np.int64) for each in certain]


def _links(
    relation: Relation, comparison: Comparison, components: Indices, joined: Indices, turn: int
) -> tuple[Indices, Indices]:
    """Return the places of the related candidates, and of some that are presumed to be.

    `components` are the candidates', and `joined` those that the query is known to be related to.
    """
    waiting, size = comparison.places, _FIRST_STEP
    found, connected = [waiting[:0]], [waiting[:0]]
    while len(waiting):
        step, waiting, size = waiting[:size], waiting[size:], 2 * size
        found.append(_relatives(relation, comparison, step))
        joined = np.append(joined, components[found[-1]])
        is_connected = np.isin(components[waiting], joined)
        connected.append(waiting[is_connected])
        waiting = waiting[~is_connected]
    return np.concatenate(found), scattered(np.concatenate(connected), _MAX_PRESUMED, turn)


def _all_links(relation: Relation, comparison: Comparison, *_: object) -> tuple[Indices, Indices]:
    return _relatives(relation, comparison, comparison.places), comparison.places[:0]


def _first_relatives(relation: Relation, comparison: Comparison, places: Indices) -> Indices:
    return _links(relation, comparison, np.zeros_like(places), places[:0], 0)[0]


def _relatives(relation: Relation, comparison: Comparison, places: Indices) -> Indices:
    if not len(places):
        return places
    length, ends = len(comparison.plain), comparison.ends(places)
    shorter = np.minimum(comparison.lengths(places), length)
    # An alignment that ends early on both sides cannot cover enough, wherever it starts.
    possible = (ends[:, 0] >= relation.min_scores(shorter)) & (
        ends[:, 1:].max(axis=1) / shorter >= relation.min_shorter_coverage
    )
    places = places[possible]
    aligned = zip(comparison.alignments(places, ends[possible]), comparison.lengths(places).tolist(), strict=True)
    close = [relation.is_close(alignment, length, other) for alignment, other in aligned]
    return np.compress(close, places)
