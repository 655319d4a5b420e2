"""The rows that a probe's settings are tried on, where the data has no validation rows.

They must be unrelated to the rows that are fitted, or the setting that best learns families by heart would win.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from protassay.alignment.index import SequenceIndex
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Protein
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.core.progress import begin_stage
from protassay.formats.cache import cached, content_digest
from protassay.probes.problem import Split
from protassay.retrieval.saved_hits import engine_version

ENOUGH_HELD, MAX_HELD = 800, 2000
_FOLDS = 5
_SEARCHED_IN_TURN, _MAX_RELATIVES = (150, 450), 100


def hold_out(parts: Sequence[Sequence[Hashable]], groups: Iterable[Sequence[Hashable]], enough: int) -> list[Split]:
    """Hold out a fifth of the groups at a time, until `enough` rows have been tried.

    A row has parts: its sequences, or its mutated positions. It is tried if all of them are held out, and fitted if
    none is. A part that is in no group is never held out.
    """
    size = max(len({part for row in parts for part in row}) // _FOLDS, 1)
    folds: list[set[Hashable]] = [set()]
    for group in groups:
        if len(group) <= size:
            if len(folds[-1]) >= size:
                folds.append(set())
            folds[-1].update(group)
    splits: list[Split] = []
    for fold in folds:
        fit = np.flatnonzero([fold.isdisjoint(row) for row in parts])
        held = np.flatnonzero([bool(row) and fold.issuperset(row) for row in parts])
        if len(fit) and len(held):
            splits.append(Split(fit, held[:MAX_HELD]))
        if sum(len(split.held) for split in splits) >= enough:
            break
    return splits


def each_alone(parts: Sequence[Sequence[Hashable]]) -> list[list[Hashable]]:
    return [[part] for part in dict.fromkeys(part for row in parts for part in row)]


def related_groups(sequences: Sequence[str], searcher: Searcher) -> list[list[str]]:
    """Return the first few of these distinct sequences with their relatives, in groups that share none."""
    digest = content_digest([engine_version(searcher.engine_name), *sequences])
    relatives = cached(f"groups/tuning {digest}", lambda: _relatives(sequences, searcher))
    joined = DisjointSet(range(len(relatives)))
    for searched, its_relatives in enumerate(relatives):
        for relative in its_relatives:
            joined.add(relative)
            joined.merge(searched, relative)
    # Of a larger family, some members were not found, and would stay behind.
    too_large = {joined[searched] for searched, found in enumerate(relatives) if len(found) >= _MAX_RELATIVES}
    roots: Mapping[int, None] = dict.fromkeys(joined[searched] for searched in range(len(relatives)))
    return [[sequences[member] for member in joined.subset(root)] for root in roots if root not in too_large]


def _relatives(sequences: Sequence[str], searcher: Searcher) -> list[list[int]]:
    proteins = [Protein(str(number), sequence) for number, sequence in enumerate(sequences)]
    index = SequenceIndex(proteins, searcher, Relation(DEFAULT_IDENTITY))
    advance = begin_stage("Finding unrelated rows to tune the probe on", None)
    relatives: list[list[int]] = []
    for count in _SEARCHED_IN_TURN:
        searched = sequences[len(relatives) : len(relatives) + count]
        grouped = {member for found in relatives if len(found) < _MAX_RELATIVES for member in found}
        if not searched or len(grouped) >= ENOUGH_HELD:
            break
        for hits in index.search(searched, top=_MAX_RELATIVES, sensitivity="quick"):
            relatives.append(hits.rows[hits.identity >= DEFAULT_IDENTITY].tolist())
            advance(1)
    return relatives
