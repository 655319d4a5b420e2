"""Related pairs among distinct sequences, however many each has."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from protassay.alignment.comparison import Comparison
from protassay.alignment.engine import Sensitivity
from protassay.alignment.peptides import PeptideIndex
from protassay.alignment.relation import Relation
from protassay.alignment.residues import Indices, Residues
from protassay.alignment.searcher import Searcher, rounds
from protassay.core.progress import begin_stage

_ALWAYS_ALIGNED = 16
_QUERIES_A_ROUND = 500
_NO_PAIRS = np.empty((0, 2), np.int64)


def pairs_within(
    sequences: Residues, relation: Relation, searcher: Searcher, *, presume: bool
) -> tuple[Indices, Indices]:
    """Return the related pairs, and those only presumed to be.

    The search is a quick one: a pair that it misses is mostly joined through others.

    Large families make most pairs. With `presume`, a sequence's likeliest candidates are aligned, and further ones
    that are already connected to it are not: the components come out the same.
    """
    peptides, link = PeptideIndex(sequences), partial(_links, relation, presume)
    advance = begin_stage("Relating the sequences", len(sequences))
    component = np.arange(len(sequences))
    related, presumed = [_NO_PAIRS], [_NO_PAIRS]
    # Components change only between rounds, so the workers' timing decides nothing.
    for numbers, proposed in rounds(
        searcher.engine.earlier_candidates(sequences, "quick", searcher.workers), _QUERIES_A_ROUND
    ):
        comparisons, certain = _prepared(sequences, numbers, sequences, proposed, peptides, searcher)
        links = searcher.workers.map(
            link, comparisons, [component[targets] for targets in proposed], [component[known] for known in certain]
        )
        found = []
        for query, targets, known, (aligned, skipped) in zip(numbers, proposed, certain, links, strict=True):
            found.append(_pairs(query, np.append(known, targets[aligned])))
            presumed.append(_pairs(query, targets[skipped]))
            advance(1)
        related.append(np.concatenate(found))
        joins = sparse.coo_array(
            (np.ones(len(related[-1])), tuple(component[related[-1]].T)), shape=(len(component),) * 2
        )
        component = csgraph.connected_components(joins, directed=False)[1][component]
    return np.concatenate(related), np.concatenate(presumed)


def pairs_between(
    sequences: Residues,
    first: Indices,
    second: Indices,
    relation: Relation,
    searcher: Searcher,
    sensitivity: Sensitivity,
) -> Indices:
    """Return rows of one sequence from `first` and a related one from `second`."""
    queries, targets = sequences.take(first), sequences.take(second)
    peptides, pairs = PeptideIndex(targets), [_NO_PAIRS]
    advance = begin_stage("Checking between the sides", len(queries))
    for numbers, proposed in rounds(searcher.engine.candidates(queries, targets, sensitivity, searcher.workers)):
        comparisons, certain = _prepared(queries, numbers, targets, proposed, peptides, searcher)
        found = searcher.workers.map(partial(_relatives, relation), comparisons, [each.places for each in comparisons])
        for query, candidates, known, aligned in zip(numbers, proposed, certain, found, strict=True):
            pairs.append(_pairs(first[query], second[np.append(known, candidates[aligned])]))
            advance(1)
    return np.concatenate(pairs)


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
    relation: Relation, presume: bool, comparison: Comparison, components: Indices, joined: Indices
) -> tuple[Indices, Indices]:
    """Return the places of the related candidates, and of those presumed to be.

    `components` are the candidates', and `joined` those that the query is known to be related to.
    """
    likeliest, rest = np.split(comparison.places, [_ALWAYS_ALIGNED if presume else len(components)])
    found = _relatives(relation, comparison, likeliest)
    connected = np.isin(components[rest], np.append(joined, components[found]))
    return np.append(found, _relatives(relation, comparison, rest[~connected])), rest[connected]


def _relatives(relation: Relation, comparison: Comparison, places: Indices) -> Indices:
    if not len(places):
        return places
    length, ends = len(comparison.plain), comparison.ends(places)
    shorter = np.minimum(comparison.lengths(places), length)
    # An alignment that ends early on both sides cannot cover enough, wherever it starts.
    possible = (ends[:, 0] >= relation.least_scores(shorter)) & (ends[:, 1:].max(axis=1) / shorter >= relation.coverage)
    places = places[possible]
    aligned = zip(comparison.alignments(places, ends[possible]), comparison.lengths(places).tolist(), strict=True)
    close = [relation.is_close(alignment, length, other) for alignment, other in aligned]
    return np.compress(close, places)
