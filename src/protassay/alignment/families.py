"""Sorting sequences into families: those that are related at any identity, directly or through others.

Joining all that align would chain a proteome into one family, through proteins with several domains. So each sequence
is anchored at the position that most of its alignments cover, and an alignment of parts must span both anchors.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from protassay.alignment.alphabet import Indices
from protassay.alignment.builtin import BuiltinEngine
from protassay.alignment.comparison import Comparison
from protassay.alignment.composition import composition_scales
from protassay.alignment.engine import Sensitivity, scattered
from protassay.alignment.peptides import PeptideIndex
from protassay.alignment.relation import min_score
from protassay.alignment.residues import Residues, encode
from protassay.alignment.searcher import Searcher, rounds
from protassay.core.progress import begin_stage
from protassay.core.text import positions_by

_MAX_EVALUE = 0.05
# Among fewer sequences, that E-value would admit alignments that are plainly chance.
_MIN_SEARCHED, _MIN_SEARCHED_WITH_A_LABEL = 500, 50
_MAX_RESIDUES_TO_ALIGN_ALL = 100_000
_MAX_SEQUENCES_TO_SEARCH_THOROUGHLY = 5000
_MAX_CANDIDATES, _MAX_LINKS = 64, 16
_WHOLE_LENGTH = 0.7
_MIN_LINKED_SHARE = 0.3
# A shared domain may join this share of the sequences, or this many.
_MAX_DOMAIN_SHARE, _MAX_DOMAIN_MEMBERS = 0.1, 10

# The columns of a table of links.
_SEQUENCES, _SCORE, _STARTS, _STOPS = [0, 1], 2, [3, 5], [4, 6]


class Membership(NamedTuple):
    family: int
    overlap: float
    """The size of the other families that the sequence aligns with, as a multiple of its own family's."""


def find_families(sequences: Sequence[str], labels: Sequence[str], searcher: Searcher) -> list[Membership]:
    """Return for each sequence the number of its family. The order of the sequences decides nothing.

    Those with one label are also searched among themselves, where a fainter alignment is significant.
    """
    label_of = dict(sorted(zip(sequences, labels, strict=True)))
    distinct = sorted(label_of, key=lambda sequence: hashlib.sha256(sequence.encode()).digest())
    residues = encode(distinct, searcher.workers, lightly=True)
    found = _links(residues, [label_of[sequence] for sequence in distinct], searcher)
    links = np.concatenate([np.empty((0, 7), np.int64), *found])
    families = _join(links, residues)
    memberships = dict(zip(distinct, map(Membership, families, _overlaps(links, np.array(families))), strict=True))
    return [memberships[sequence] for sequence in sequences]


def _overlaps(links: Indices, families: Indices) -> list[float]:
    sizes, pairs = np.bincount(families), np.concatenate([links[:, _SEQUENCES], links[:, _SEQUENCES[::-1]]])
    sequences, others = np.unique(np.stack([pairs[:, 0], families[pairs[:, 1]]]), axis=1)
    reached = np.bincount(sequences, sizes[others] * (others != families[sequences]), len(families))
    return list((reached / sizes[families]).round(3).tolist())


def _links(residues: Residues, labels: Sequence[str], searcher: Searcher) -> Iterator[Indices]:
    """Yield each sequence's significant alignments with earlier ones."""
    advance, peptides = begin_stage("Grouping the examples", len(residues)), PeptideIndex(residues)
    members = {label: np.array(numbers) for label, numbers in positions_by(labels).items()}
    for numbers, proposed in rounds(_candidates(residues, searcher), 250):
        comparisons, searched = [], []
        for number, found in zip(numbers, proposed, strict=True):
            alike = members[labels[number]]
            candidates = np.union1d(found, scattered(alike[: np.searchsorted(alike, number)], _MAX_LINKS, number))
            comparisons.append(Comparison(*residues.sequence(number), residues, candidates))
            sizes = max(len(alike), _MIN_SEARCHED_WITH_A_LABEL), max(len(residues), _MIN_SEARCHED)
            searched.append(np.where(np.isin(candidates, alike), *sizes))
        aligned = searcher.workers.map(_significant, comparisons, numbers, searched)
        matched = peptides.matches([each.plain for each in comparisons], searcher.executor)
        for number, comparison, links, matches in zip(numbers, comparisons, aligned, matched, strict=True):
            links[:, 1] = comparison.candidates[links[:, 1]]
            yield links
            for other in scattered(np.array([each for each in matches if each < number]), _MAX_LINKS, number):
                yield np.array([[number, other, matches[other].score, *matches[other][4:]]])
            advance(1)


def _candidates(residues: Residues, searcher: Searcher) -> Iterator[Indices]:
    if len(residues.plain) <= _MAX_RESIDUES_TO_ALIGN_ALL:
        yield from map(np.arange, range(len(residues)))
        return
    sensitivity: Sensitivity = "thorough" if len(residues) <= _MAX_SEQUENCES_TO_SEARCH_THOROUGHLY else "quick"
    # Always this engine, so that runs which search the training rows with another have the same families.
    for number, found in enumerate(BuiltinEngine().earlier_candidates(residues, sensitivity, searcher.workers)):
        yield _best_and_others(found, _MAX_CANDIDATES, number)


def _best_and_others(ranked: Indices, max_count: int, turn: int) -> Indices:
    """The best alone would all lie in one subfamily."""
    return np.append(ranked[: max_count // 4], scattered(ranked[max_count // 4 :], max_count - max_count // 4, turn))


def _significant(comparison: Comparison, number: int, searched: Indices) -> Indices:
    """Return links that name the other sequence by its place among the candidates."""
    ends = comparison.ends(comparison.places)
    needed = min_score(len(comparison.plain) * comparison.lengths(comparison.places) * searched, _MAX_EVALUE)
    places = np.flatnonzero(ends[:, 0] >= needed)
    places = _best_and_others(places[np.argsort(-ends[places, 0], kind="stable")], _MAX_LINKS, number)
    others = [comparison.targets.sequence(each)[1] for each in comparison.candidates[places].tolist()]
    places = places[ends[places, 0] * composition_scales(comparison.masked, others) >= needed[places]]
    alignments = comparison.alignments(places, ends[places]) if len(places) else []
    links = [[number, place, each.score, *each[4:]] for place, each in zip(places, alignments, strict=True)]
    return np.array(links, np.int64).reshape(-1, 7)


def _join(links: Indices, residues: Residues) -> list[int]:
    sequences, starts, stops = links[:, _SEQUENCES], links[:, _STARTS], links[:, _STOPS]
    is_whole = (stops - starts >= _WHOLE_LENGTH * residues.lengths[sequences]).all(axis=1)
    families = DisjointSet(range(len(residues)))
    for first, second in sequences[is_whole].tolist():
        families.merge(first, second)
    anchors = _anchors(links, residues)[sequences]
    partial = links[((starts <= anchors) & (anchors < stops)).all(axis=1) & ~is_whole]
    waiting = partial[np.argsort(-partial[:, _SCORE], kind="stable")][:, _SEQUENCES].tolist()
    while _join_by_domains(families, waiting, max(_MAX_DOMAIN_SHARE * len(residues), _MAX_DOMAIN_MEMBERS)):
        waiting = [pair for pair in waiting if not families.connected(*pair)]
    return [families[number] for number in range(len(residues))]


def _join_by_domains(families: DisjointSet, links: Sequence[Sequence[int]], max_size: float) -> bool:
    """Join two families if enough members of each are linked to the other: one bridge is not. Say if any joined."""
    linked: dict[tuple[int, int], set[int]] = defaultdict(set)
    for first, second in links:
        linked[families[first], families[second]].add(first)
        linked[families[second], families[first]].add(second)
    grown: set[int] = set()
    for (small, large), members in linked.items():
        sizes = families.subset_size(small), families.subset_size(large)
        # The links were counted before any of these joins.
        if small in grown or families.connected(small, large) or sizes[0] > sizes[1] or sum(sizes) > max_size:
            continue
        if min(len(members), len(linked[large, small])) >= _MIN_LINKED_SHARE * sizes[0]:
            families.merge(small, large)
            grown.update((small, large))
    return bool(grown)


def _anchors(links: Indices, residues: Residues) -> Indices:
    """Return for each sequence the middle one of the positions that most of its links cover."""
    starts, stops = links[:, _STARTS].ravel(), links[:, _STOPS].ravel()
    # Alignments overrun their domains, and would make the seam between two the deepest place.
    offsets, margins = residues.starts[links[:, _SEQUENCES].ravel()], (stops - starts) // 4
    depth = np.zeros(len(residues.plain) + 1, np.int32)
    np.add.at(depth, offsets + starts + margins, np.int32(1))
    np.subtract.at(depth, offsets + stops - margins, np.int32(1))
    depths = np.split(np.cumsum(depth, out=depth)[:-1], residues.starts[1:-1])
    deepest = (np.flatnonzero(each == each.max()) for each in depths)
    return np.array([positions[len(positions) // 2] for positions in deepest])
