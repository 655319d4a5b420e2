"""Finding every target that is related to some query, without aligning every related pair.

A family with many members on both sides has too many pairs. One related query is enough for each target.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.comparison import Aligned, Comparison
from protassay.alignment.relation import Relation

_GROWTH = 4


def further_relatives(
    comparisons: Sequence[Comparison], is_found: NDArray[np.bool_], relation: Relation, workers: Executor
) -> list[list[Aligned]]:
    """Return for each query some of its related targets, so that all which are not yet found come up. Mark those.

    A target is tried with one query that proposes it, then with four more, and so on until one is related.
    """
    found: list[list[Aligned]] = [[] for _ in comparisons]
    waiting, max_tries = dict(enumerate(each.candidates for each in comparisons)), 1
    while waiting:
        tries, turn = np.zeros(len(is_found), np.int64), {}
        for query, candidates in list(waiting.items()):
            candidates = candidates[~is_found[candidates]]
            is_tried = tries[candidates] < max_tries
            tries[candidates[is_tried]] += 1
            if is_tried.any():
                turn[query] = replace(comparisons[query], candidates=candidates[is_tried])
            waiting[query] = candidates[~is_tried]
        for query, related in zip(turn, workers.map(partial(_related, relation), turn.values()), strict=True):
            for place, alignment, _ in related:
                target = int(turn[query].candidates[place])
                is_found[target] = True
                found[query].append((target, alignment, True))
        waiting = {query: candidates for query, candidates in waiting.items() if len(candidates)}
        max_tries *= _GROWTH
    return found


def _related(relation: Relation, comparison: Comparison) -> list[Aligned]:
    length, lengths = len(comparison.plain), comparison.lengths(comparison.places)
    ends = comparison.ends(comparison.places)
    places = np.flatnonzero(ends[:, 0] >= relation.min_scores(np.minimum(lengths, length)))
    aligned = zip(places.tolist(), comparison.alignments(places, ends[places]), strict=True)
    return [(place, each, True) for place, each in aligned if relation.is_close(each, length, int(lengths[place]))]
